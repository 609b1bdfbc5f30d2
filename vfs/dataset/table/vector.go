package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tuskfs/decoders/format"
	"tuskfs/internal/panics"
)

// A deletion vector starts with the number of its layout. Iceberg has only the first.
const (
	portableMagic = 1681511377
	nativeMagic   = 1681511376
)

// VectorFraming is how many bytes a file adds to a deletion vector: a length before it and a checksum after it.
const VectorFraming = 8

// StoredVector returns the deletes of a deletion vector that takes size bytes in a file, and deletes that many rows.
// Its length lies at offset. Delta Lake's files and Iceberg's Puffin files agree on this.
func StoredVector(name string, offset, size, rows int64) *Deletes {
	load := func(ctx context.Context, folder *Folder) (Marker, error) {
		var positions *roaring64.Bitmap
		err := folder.read(ctx, name, func(src *source, _ int64) error {
			if size < 0 || size > MaxBytes {
				return format.Errorf(format.ErrMalformed, offset, "a deletion vector cannot take %d bytes", size)
			}
			framed, err := format.ReadDeclared(nil, src, offset, size+VectorFraming, "a deletion vector")
			if err != nil {
				return err
			}
			data := framed[4 : 4+size]
			if int64(binary.BigEndian.Uint32(framed)) != size ||
				crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(framed[4+size:]) {
				return format.Errorf(format.ErrChecksum, offset, "a deletion vector")
			}
			positions, err = ParseVector(data, rows)
			return err
		})
		return MarkAll(positions), err
	}
	return &Deletes{Paths: []string{name}, Load: load}
}

// ParseVector returns the positions in a deletion vector, which must be as many as rows.
func ParseVector(data []byte, rows int64) (*roaring64.Bitmap, error) {
	positions := roaring64.New()
	err := panics.Guard(func() error {
		portable, err := portableBitmap(data)
		if err == nil {
			_, err = positions.ReadPortableFrom(bytes.NewReader(portable))
		}
		if err != nil {
			return err
		}
		if count := positions.GetCardinality(); count != uint64(rows) {
			return fmt.Errorf("it holds %d rows, and the table states %d", count, rows)
		}
		return positions.Validate()
	})
	if err != nil {
		return nil, format.Errorf(format.ErrMalformed, format.NoOffset, "a deletion vector: %v", err)
	}
	return positions, nil
}

// portableBitmap returns a deletion vector's bitmap in Roaring's portable 64-bit layout.
func portableBitmap(data []byte) ([]byte, error) {
	short := errors.New("it ends too early")
	if len(data) < 8 {
		return nil, short
	}
	var order binary.ByteOrder = binary.LittleEndian
	switch {
	case order.Uint32(data) == portableMagic:
		return data[4:], nil
	case binary.BigEndian.Uint32(data) == nativeMagic: // as in the example of Delta Lake's protocol
		order = binary.BigEndian
	case order.Uint32(data) != nativeMagic:
		return nil, errors.New("its layout is unknown")
	}
	// The native layout has a length where the portable one has the upper 32 bits.
	count, rest := order.Uint32(data[4:]), data[8:]
	portable := binary.LittleEndian.AppendUint64(nil, uint64(count))
	for upper := range count {
		if len(rest) < 4 || int64(order.Uint32(rest)) > int64(len(rest)-4) {
			return nil, short
		}
		end := 4 + int(order.Uint32(rest))
		portable = append(binary.LittleEndian.AppendUint32(portable, upper), rest[4:end]...)
		rest = rest[end:]
	}
	return portable, nil
}
