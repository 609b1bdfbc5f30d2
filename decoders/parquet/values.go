package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

var errShort = errors.New("it holds fewer values than it claims")

// A valueReader appends a page's values in steps. The whole page is checked first, so reading cannot fail
// and a damaged page gives no value.
type valueReader interface {
	read(dst *record.Vector, n int)
}

// checkedValues are a page's values and what checking them showed.
type checkedValues struct {
	valueReader
	// longest is the size of the largest value.
	longest int
	// surplus means that there seem to be more values than the page's header says.
	surplus bool
}

// checkValues checks that data holds n values, n > 0.
func (l *leaf) checkValues(encoding spec.Encoding, data []byte, n int) (_ checkedValues, err error) {
	is := func(types ...spec.Type) bool { return slices.Contains(types, l.physical) }
	switch {
	case encoding == spec.Plain:
		return l.checkPlain(data, n)
	case encoding == spec.RLE && is(spec.Boolean):
		runs, _, ok := cutPrefixed(data)
		if !ok {
			return checkedValues{}, errShort
		}
		return checkBooleans(hybrid{data: runs, width: 1}, n)
	case encoding == spec.DeltaBinaryPacked && is(spec.Int32, spec.Int64):
		numbers, _, err := newDeltas(data, n)
		return checkedValues{valueReader: &deltaInts{deltas: numbers, leaf: l}, longest: l.width}, err
	case encoding == spec.DeltaLengthByteArray && is(spec.ByteArray, spec.FixedLenByteArray):
		return checkDeltaBytes(l, data, n, false)
	case encoding == spec.DeltaByteArray && is(spec.ByteArray, spec.FixedLenByteArray):
		return checkDeltaBytes(l, data, n, true)
	case encoding == spec.ByteStreamSplit && l.width > 0:
		data, err = joinStreams(data, n, l.width)
	case encoding == spec.ALP && is(spec.Float):
		data, err = plainFromALP(new(alp.Encoding).DecodeFloat, data, n)
	case encoding == spec.ALP && is(spec.Double):
		data, err = plainFromALP(new(alp.Encoding).DecodeDouble, data, n)
	default:
		err = unsupported(fmt.Sprintf("it has encoding %d for %v", encoding, l.physical))
	}
	if err != nil {
		return checkedValues{}, err
	}
	return l.checkPlain(data, n)
}

func (l *leaf) checkPlain(data []byte, n int) (checkedValues, error) {
	switch {
	case l.physical == spec.Boolean:
		return checkBooleans(hybrid{width: 1, packed: data, left: 8 * len(data)}, n)
	case l.physical == spec.ByteArray:
		return checkByteArrays(data, n)
	case n > len(data)/l.width:
		return checkedValues{}, errShort
	case l.physical == spec.FixedLenByteArray && len(data) == n*(4+l.width):
		data = dropLengths(data, l.width)
	}
	return checkedValues{&fixedValues{data: data, leaf: l}, l.width, len(data) > n*l.width}, nil
}

// dropLengths closes up values of one width in place, if each has that width before it. parquet-rs has
// written Arrow dictionaries of fixed-size values so.
func dropLengths(data []byte, width int) []byte {
	for entry := range slices.Chunk(data, 4+width) {
		if int(binary.LittleEndian.Uint32(entry)) != width {
			return data
		}
	}
	values := data[:0]
	for entry := range slices.Chunk(data, 4+width) {
		values = append(values, entry[4:]...)
	}
	return values
}

// cutPrefixed cuts off the bytes that a 32-bit length announces.
func cutPrefixed(data []byte) (value, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if end > len(data) {
		return nil, nil, false
	}
	return data[4:end], data[end:], true
}

type fixedValues struct {
	data []byte
	leaf *leaf
}

func (f *fixedValues) read(dst *record.Vector, n int) {
	size := n * f.leaf.width
	f.leaf.convert(dst, f.data[:size])
	f.data = f.data[size:]
}

type booleans struct {
	bits    hybrid
	scratch [256]uint32
}

func checkBooleans(bits hybrid, n int) (checkedValues, error) {
	b := &booleans{bits: bits}
	_, surplus, ok := bits.check(n, 1, b.scratch[:])
	if !ok {
		return checkedValues{}, errShort
	}
	return checkedValues{b, 1, surplus}, nil
}

func (b *booleans) read(dst *record.Vector, n int) {
	for out := range slices.Chunk(columnar.Extend(&dst.Ints, n), len(b.scratch)) {
		b.bits.read(b.scratch[:len(out)])
		for i, bit := range b.scratch[:len(out)] {
			out[i] = int64(bit)
		}
	}
}

type byteArrays struct {
	data []byte
}

func checkByteArrays(data []byte, n int) (checkedValues, error) {
	at, longest := 0, 0
	for range n {
		if at+4 > len(data) {
			return checkedValues{}, errLengths
		}
		length := int(binary.LittleEndian.Uint32(data[at:]))
		at, longest = at+4+length, max(longest, length)
	}
	if at > len(data) {
		return checkedValues{}, errLengths
	}
	return checkedValues{&byteArrays{data: data}, longest, at < len(data)}, nil
}

func (b *byteArrays) read(dst *record.Vector, n int) {
	const short = 32 // A move of constant size is much quicker than a call.
	data, out, at := b.data[:cap(b.data)], dst.Data, 0
	ends := columnar.Extend(&dst.Ends, n)
	for i := range ends {
		length := int(binary.LittleEndian.Uint32(data[at:]))
		if at += 4; length <= short && len(out)+short <= cap(out) {
			*(*[short]byte)(out[len(out) : len(out)+short]) = [short]byte(data[at:])
			out = out[:len(out)+length]
		} else {
			out = appendDoubling(out, data[at:at+length])
		}
		at, ends[i] = at+length, uint32(len(out))
	}
	b.data, dst.Data = b.data[at:], out
}

func appendBytes(dst *record.Vector, value []byte) {
	dst.Data = appendDoubling(dst.Data, value)
	dst.Ends = append(dst.Ends, uint32(len(dst.Data)))
}

// appendDoubling grows in fewer steps than append, which would leave garbage of four times a batch of long texts.
func appendDoubling(dst, value []byte) []byte {
	if len(value) > cap(dst)-len(dst) {
		dst = slices.Grow(dst, max(len(value), min(len(dst), maxSpare)))
	}
	return append(dst, value...)
}

// joinStreams turns BYTE_STREAM_SPLIT into the plain encoding.
func joinStreams(data []byte, n, width int) ([]byte, error) {
	if len(data) != n*width {
		return nil, errLengths
	}
	streams, plain := new(bytestreamsplit.Encoding), make([]byte, 0, len(data)+padding)
	switch width {
	case 4:
		joined, err := streams.DecodeFloat(unsafecast.Slice[float32](plain), data)
		return unsafecast.Slice[byte](joined), err
	case 8:
		joined, err := streams.DecodeDouble(unsafecast.Slice[float64](plain), data)
		return unsafecast.Slice[byte](joined), err
	}
	return streams.DecodeFixedLenByteArray(plain, data, width)
}

func plainFromALP[F float32 | float64](decode func([]F, []byte) ([]F, error), data []byte, n int) ([]byte, error) {
	// The header ends with the count, which decides how much the library allocates.
	if len(data) < 7 || int(binary.LittleEndian.Uint32(data[3:])) != n || n > format.MaxRecord/16 {
		return nil, errShort
	}
	values, err := decode(nil, data)
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, values)
}
