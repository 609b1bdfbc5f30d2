package tfrecord

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"tuskfs/decoders/internal/varint"
)

// The tags that example.proto and feature.proto use. Any other tag is an unknown field.
const (
	varint1 = 1<<3 | uint64(protowire.VarintType)
	fixed1  = 1<<3 | uint64(protowire.Fixed32Type)
	nested1 = 1<<3 | uint64(protowire.BytesType)
	nested2 = 2<<3 | uint64(protowire.BytesType)
	nested3 = 3<<3 | uint64(protowire.BytesType)

	bytesList, floatList, int64List = uint8(nested1), uint8(nested2), uint8(nested3)
)

// maxPooled is the most values that a pooled example keeps room for.
const maxPooled = 1 << 20

// An example is a parsed Example or SequenceExample. The first is the second without feature lists.
// Its methods report whether their bytes are such a message with no unknown field, and merge as protobuf does.
type example struct {
	sequence bool

	contextKeys, listKeys keys
	context               []feature // one for each of contextKeys
	lists                 []span    // of steps, one for each of listKeys
	steps                 []feature

	ints   []int64
	floats []float32
	blobs  [][]byte
}

type span struct {
	start, end int32
}

// A feature is a span of the values of its kind, which is 0 if it has none.
type feature struct {
	span
	kind uint8
}

var examples = sync.Pool{New: func() any { return new(example) }}

func getExample() *example {
	e, _ := examples.Get().(*example)
	return e
}

func (e *example) release() {
	if cap(e.context)+cap(e.lists)+cap(e.steps)+cap(e.ints)+cap(e.floats)+cap(e.blobs) <= maxPooled {
		e.reset()
		examples.Put(e)
	}
}

// field splits off the first field of b, which is not empty. Its tag is 0 if the field is broken.
// The value of a varint or fixed field is its bytes, and so the same as a packed list of one.
func field(b []byte) (tag uint64, value, rest []byte) {
	if len(b) >= 2 && b[0]&0x87 == byte(protowire.BytesType) && b[1] < 0x80 {
		if end := 2 + int(b[1]); end <= len(b) {
			return uint64(b[0]), b[2:end], b[end:]
		}
	}
	return longField(b)
}

func longField(b []byte) (tag uint64, value, rest []byte) {
	tag, n := protowire.ConsumeVarint(b)
	if n < 0 {
		return 0, nil, nil
	}
	b = b[n:]
	switch tag {
	case nested1, nested2, nested3:
		if value, n = protowire.ConsumeBytes(b); n >= 0 {
			return tag, value, b[n:]
		}
	case varint1:
		if _, n = looseVarint(b); n > 0 {
			return tag, b[:n], b[n:]
		}
	case fixed1:
		if len(b) >= 4 {
			return tag, b[:4], b[4:]
		}
	}
	return 0, nil, nil
}

// looseVarint drops any bits past the 64th, as TensorFlow's protobuf does and Go's does not.
func looseVarint(b []byte) (value uint64, width int) {
	var own [binary.MaxVarintLen64]byte
	n := copy(own[:], b)
	own[len(own)-1] &= 0x81
	return protowire.ConsumeVarint(own[:n])
}

func (e *example) reset() {
	clear(e.blobs) // or they would keep an oversized record alive
	e.sequence = false
	e.contextKeys.reset()
	e.listKeys.reset()
	e.context, e.lists, e.steps = e.context[:0], e.lists[:0], e.steps[:0]
	e.ints, e.floats, e.blobs = e.ints[:0], e.floats[:0], e.blobs[:0]
}

func (e *example) parse(b []byte) bool {
	e.reset()
	for len(b) > 0 {
		tag, entries, rest := field(b)
		if tag != nested1 && tag != nested2 || !e.parseMap(entries, tag == nested2) {
			return false
		}
		e.sequence, b = e.sequence || tag == nested2, rest
	}
	return true
}

// parseMap parses Features, or FeatureLists.
func (e *example) parseMap(b []byte, lists bool) bool {
	for len(b) > 0 {
		tag, entry, rest := field(b)
		if tag != nested1 || !e.parseEntry(entry, lists) {
			return false
		}
		b = rest
	}
	return true
}

func (e *example) parseEntry(b []byte, list bool) bool {
	var (
		key   []byte
		f     feature
		first = len(e.steps)
	)
	for len(b) > 0 {
		tag, value, rest := field(b)
		switch {
		case tag == nested1 && (key == nil || utf8.Valid(key)):
			key = value
		case tag == nested2 && list && e.parseSteps(value):
		case tag == nested2 && !list && e.parseFeature(value, &f):
		default:
			return false
		}
		b = rest
	}
	if list {
		e.lists = append(e.lists, span{int32(first), int32(len(e.steps))})
		return e.listKeys.add(key)
	}
	e.context = append(e.context, f)
	return e.contextKeys.add(key)
}

func (e *example) parseSteps(b []byte) bool {
	for len(b) > 0 {
		var step feature
		tag, value, rest := field(b)
		if tag != nested1 || !e.parseFeature(value, &step) {
			return false
		}
		e.steps, b = append(e.steps, step), rest
	}
	return true
}

// parseFeature adds to f a list of its own kind, and replaces it with a list of another.
func (e *example) parseFeature(b []byte, f *feature) bool {
	for len(b) > 0 {
		var start, end int
		tag, list, rest := field(b)
		ok := false
		switch tag {
		case nested1:
			start = len(e.blobs)
			ok = e.parseBlobs(list)
			end = len(e.blobs)
		case nested2:
			start = len(e.floats)
			ok = e.parseFloats(list)
			end = len(e.floats)
		case nested3:
			start = len(e.ints)
			ok = e.parseInts(list)
			end = len(e.ints)
		}
		if !ok {
			return false
		}
		if f.kind != uint8(tag) {
			f.kind, f.start = uint8(tag), int32(start)
		}
		f.end, b = int32(end), rest
	}
	return true
}

func (e *example) parseBlobs(b []byte) bool {
	for len(b) > 0 {
		tag, value, rest := field(b)
		if tag != nested1 {
			return false
		}
		e.blobs, b = append(e.blobs, value), rest
	}
	return true
}

func (e *example) parseFloats(b []byte) bool {
	for len(b) > 0 {
		tag, packed, rest := field(b)
		if tag != nested1 && tag != fixed1 || len(packed)%4 != 0 {
			return false
		}
		floats := slices.Grow(e.floats, len(packed)/4)
		for ; len(packed) >= 4; packed = packed[4:] {
			floats = append(floats, math.Float32frombits(binary.LittleEndian.Uint32(packed)))
		}
		e.floats, b = floats, rest
	}
	return true
}

func (e *example) parseInts(b []byte) bool {
	for len(b) > 0 {
		tag, packed, rest := field(b)
		if tag != nested1 && tag != varint1 {
			return false
		}
		ints := e.ints
		for len(packed) > 0 {
			v, n := varint.Uint(packed)
			if n <= 0 {
				if v, n = looseVarint(packed); n <= 0 {
					return false
				}
			}
			ints, packed = append(ints, int64(v)), packed[n:]
		}
		e.ints, b = ints, rest
	}
	return true
}
