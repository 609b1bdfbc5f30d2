package arrow

import (
	"encoding/binary"

	"tuskfs/decoders/format"
)

// A flatBuffer is serialized metadata. Google's library does not check it, and panics where this gives zeros.
type flatBuffer struct {
	data   []byte
	offset int64
	what   string
	// room is how many more bytes of vectors and strings may be read. It runs out if tables share them to excess.
	room int64
	bad  bool
}

// A table is an object in a flatBuffer, with fields by number. One at 0 is absent, and has no fields.
type table struct {
	*flatBuffer
	at int64
}

// readFlatBuffer returns the root table of the bytes at offset.
func readFlatBuffer(src format.Source, offset, length int64, what string) (table, error) {
	if length > maxMetadata {
		return table{}, format.Errorf(format.ErrLimit, max(offset, 0), "%s takes more than 64 MiB", what)
	}
	data, err := format.ReadDeclared(nil, src, offset, length, what)
	b := &flatBuffer{data: data, offset: offset, what: what, room: 8 * length}
	return table{b, b.follow(0)}, err
}

// err reports whether anything that was asked for lay outside the bytes.
func (b *flatBuffer) err() error {
	if b.bad {
		return malformed(b.offset, "%s does not parse", b.what)
	}
	return nil
}

// number reads a signed number of 1, 2, 4 or 8 bytes.
func (b *flatBuffer) number(at, size int64) int64 {
	if at < 0 || at+size > int64(len(b.data)) {
		b.bad = true
		return 0
	}
	return signed(b.data[at : at+size])
}

// signed reads a little-endian number of 1, 2, 4 or 8 bytes.
func signed(b []byte) int64 {
	switch len(b) {
	case 8:
		return int64(binary.LittleEndian.Uint64(b))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(b)))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(b)))
	}
	return int64(int8(b[0]))
}

// follow returns where the reference at a position points.
func (b *flatBuffer) follow(at int64) int64 { return at + int64(uint32(b.number(at, 4))) }

// field returns the position of a field, or 0 if the table lacks it.
func (t table) field(number int64) int64 {
	if t.at == 0 {
		return 0
	}
	vtable, slot := t.at-t.number(t.at, 4), 4+2*number
	if slot >= t.number(vtable, 2) {
		return 0
	}
	if distance := int64(uint16(t.number(vtable+slot, 2))); distance != 0 {
		return t.at + distance
	}
	return 0
}

func (t table) int(number, size, fallback int64) int64 {
	if at := t.field(number); at != 0 {
		return t.number(at, size)
	}
	return fallback
}

func (t table) table(number int64) table {
	if at := t.field(number); at != 0 {
		return table{t.flatBuffer, t.follow(at)}
	}
	return table{flatBuffer: t.flatBuffer}
}

// extent returns the start and the end of a vector whose elements have that size.
func (t table) extent(number, size int64) (start, end int64) {
	at := t.table(number).at
	if at == 0 {
		return 0, 0
	}
	length := size * int64(uint32(t.number(at, 4)))
	if t.room -= length; t.room < 0 || at+4+length > int64(len(t.data)) {
		t.bad = true
		return 0, 0
	}
	return at + 4, at + 4 + length
}

// vector returns the bytes of a string, or of a vector of numbers or structs of that size.
func (t table) vector(number, size int64) []byte {
	start, end := t.extent(number, size)
	return t.data[start:end]
}

func (t table) string(number int64) string { return string(t.vector(number, 1)) }

func (t table) tables(number int64) []table {
	var list []table
	for at, end := t.extent(number, 4); at < end && len(list) <= maxFields; at += 4 {
		list = append(list, table{t.flatBuffer, t.follow(at)})
	}
	return list
}

// pairs returns a vector of KeyValue tables.
func (t table) pairs(number int64) map[string][]byte {
	pairs := map[string][]byte{}
	for _, pair := range t.tables(number) {
		pairs[pair.string(0)] = pair.vector(1, 1)
	}
	return pairs
}
