// Package variant gives a record.Sink the values of Parquet's VARIANT type, shredded or not.
//
// parquet-go parses the metadata. Its Decode would not do for the values: it recurses without a limit,
// and expands objects whose fields share bytes exponentially.
package variant

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	spec "github.com/parquet-go/parquet-go/variant"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const maxScale = 38

// primitives gives the size of each primitive type, or of its length, and the meaning of the logical ones.
var primitives = [...]struct {
	size int
	typ  record.Type
}{
	spec.PrimitiveInt8:              {size: 1},
	spec.PrimitiveInt16:             {size: 2},
	spec.PrimitiveInt32:             {size: 4},
	spec.PrimitiveInt64:             {size: 8},
	spec.PrimitiveFloat:             {size: 4},
	spec.PrimitiveDouble:            {size: 8},
	spec.PrimitiveDecimal4:          {size: 1 + 4},
	spec.PrimitiveDecimal8:          {size: 1 + 8},
	spec.PrimitiveDecimal16:         {size: 1 + 16},
	spec.PrimitiveBinary:            {size: 4},
	spec.PrimitiveString:            {size: 4},
	spec.PrimitiveDate:              {4, record.Type{Kind: record.Date}},
	spec.PrimitiveTime:              {8, record.Type{Kind: record.Time, PerSecond: 1e6}},
	spec.PrimitiveTimestamp:         {8, record.Type{Kind: record.Timestamp, PerSecond: 1e6, UTC: true}},
	spec.PrimitiveTimestampNTZ:      {8, record.Type{Kind: record.Timestamp, PerSecond: 1e6}},
	spec.PrimitiveTimestampNanos:    {8, record.Type{Kind: record.Timestamp, PerSecond: 1e9, UTC: true}},
	spec.PrimitiveTimestampNTZNanos: {8, record.Type{Kind: record.Timestamp, PerSecond: 1e9}},
	spec.PrimitiveUUID:              {16, record.Type{Kind: record.UUID}},
}

// decimals holds a type for each scale.
var decimals = func() (types [maxScale + 1]record.Type) {
	for scale := range types {
		types[scale] = record.Type{Kind: record.Decimal, Precision: maxScale, Scale: scale}
	}
	return types
}()

// A decoder reads the binary encoding. After an error it gives null for all that is left.
type decoder struct {
	sink record.Sink
	err  *format.Error
	// metadata is the stored form of keys.
	metadata []byte
	keys     spec.Metadata
	names    map[string]*record.Name
	// unread counts the bytes of the value that no part of it has claimed. It runs out if parts overlap.
	unread int
	depth  int
}

func (d *decoder) fail(kind error, cause string, args ...any) {
	if d.err == nil {
		d.err = format.Errorf(kind, format.NoOffset, "a variant %s", fmt.Sprintf(cause, args...))
	}
}

// useMetadata parses a row's keys, unless the last row had the same.
func (d *decoder) useMetadata(metadata []byte) {
	if len(metadata) > 0 && bytes.Equal(metadata, d.metadata) {
		return
	}
	var err error
	if d.keys, err = spec.DecodeMetadata(metadata); err != nil {
		d.fail(format.ErrMalformed, "has bad metadata: %v", err)
	}
	d.metadata = metadata
}

// take cuts n bytes off *data, or fails and returns nil.
func (d *decoder) take(data *[]byte, n int) []byte {
	if d.unread -= n; n > len(*data) || d.unread < 0 {
		d.fail(format.ErrMalformed, "has fewer bytes than its values need")
	}
	if d.err != nil {
		return nil
	}
	head := (*data)[:n]
	*data = (*data)[n:]
	return head
}

// unsigned reads a little-endian number of up to 8 bytes.
func unsigned(b []byte) (n uint64) {
	for i, c := range b {
		n |= uint64(c) << (8 * i)
	}
	return n
}

func signed(b []byte) int64 { return int64(unsigned(b)) << (64 - 8*len(b)) >> (64 - 8*len(b)) }

// header cuts off a value's first byte, and returns its two parts.
func (d *decoder) header(data *[]byte) (spec.BasicType, byte) {
	first := byte(unsigned(d.take(data, 1)))
	return spec.BasicType(first & 3), first >> 2
}

// value gives the sink the value that data starts with.
func (d *decoder) value(data []byte) {
	switch basic, header := d.header(&data); basic {
	case spec.BasicPrimitive:
		d.primitive(spec.PrimitiveType(header), data)
	case spec.BasicShortString:
		d.sink.Bytes(d.take(&data, int(header)))
	case spec.BasicObject:
		object := d.object(header, data)
		d.enter()
		d.sink.BeginStruct()
		for i := 0; i < object.count && d.err == nil; i++ {
			d.sink.Field(d.key(&object, i))
			d.value(object.value(i))
		}
		d.sink.EndStruct()
		d.depth--
	default:
		array := d.container(header&4 != 0, 0, int(header&3)+1, data)
		d.enter()
		d.sink.BeginList(record.Any)
		for i := 0; i < array.count && d.err == nil; i++ {
			d.value(array.value(i))
		}
		d.sink.EndList()
		d.depth--
	}
}

// enter goes one level deeper, and the caller comes back up.
func (d *decoder) enter() {
	if d.depth++; d.depth >= record.MaxDepth {
		d.fail(format.ErrLimit, "nests deeper than %d levels", record.MaxDepth)
	}
}

func (d *decoder) primitive(id spec.PrimitiveType, data []byte) {
	var body []byte
	if int(id) < len(primitives) {
		body = d.take(&data, primitives[id].size)
	} else {
		d.fail(format.ErrUnsupported, "has a value of the unknown type %d", id)
	}
	if d.err != nil {
		id = spec.PrimitiveNull
	}
	switch id {
	case spec.PrimitiveNull:
		d.sink.Null()
	case spec.PrimitiveTrue, spec.PrimitiveFalse:
		d.sink.Bool(id == spec.PrimitiveTrue)
	case spec.PrimitiveInt8, spec.PrimitiveInt16, spec.PrimitiveInt32, spec.PrimitiveInt64:
		d.sink.Int(signed(body))
	case spec.PrimitiveFloat:
		d.sink.Float32(math.Float32frombits(binary.LittleEndian.Uint32(body)))
	case spec.PrimitiveDouble:
		d.sink.Float64(math.Float64frombits(binary.LittleEndian.Uint64(body)))
	case spec.PrimitiveDecimal4, spec.PrimitiveDecimal8, spec.PrimitiveDecimal16:
		d.decimal(body[0], body[1:])
	case spec.PrimitiveBinary, spec.PrimitiveString:
		d.sink.Bytes(d.take(&data, int(unsigned(body))))
	case spec.PrimitiveUUID:
		d.sink.Logical(&primitives[id].typ, record.Logical{Data: body})
	default:
		d.sink.Logical(&primitives[id].typ, record.Logical{Int: signed(body)})
	}
}

func (d *decoder) decimal(scale byte, unscaled []byte) {
	switch {
	case scale > maxScale:
		d.fail(format.ErrMalformed, "has a decimal of scale %d", scale)
		d.sink.Null()
	case len(unscaled) <= 8:
		d.sink.Logical(&decimals[scale], record.Logical{Int: signed(unscaled)})
	default:
		bigEndian := bytes.Clone(unscaled)
		slices.Reverse(bigEndian)
		d.sink.Logical(&decimals[scale], record.Logical{Data: bigEndian})
	}
}

// A container is an object or an array. An array has no ids.
type container struct {
	count, idSize, offsetSize int
	ids, offsets, values      []byte
}

func (d *decoder) object(header byte, data []byte) container {
	return d.container(header&16 != 0, int(header>>2&3)+1, int(header&3)+1, data)
}

func (d *decoder) container(large bool, idSize, offsetSize int, data []byte) container {
	c, countSize := container{idSize: idSize, offsetSize: offsetSize}, 1
	if large {
		countSize = 4
	}
	c.count = int(unsigned(d.take(&data, countSize)))
	c.ids, c.offsets = d.take(&data, c.count*idSize), d.take(&data, (c.count+1)*offsetSize)
	if d.err != nil {
		return container{}
	}
	c.values = data[:min(c.offset(c.count), len(data))]
	return c
}

func (c *container) offset(i int) int {
	return int(unsigned(c.offsets[i*c.offsetSize:][:c.offsetSize]))
}

// value returns bytes that start with value i. An object's values may be stored in any order.
func (c *container) value(i int) []byte { return c.values[min(c.offset(i), len(c.values)):] }

// key returns the name of an object's field i.
func (d *decoder) key(object *container, i int) *record.Name {
	text, err := d.keys.Lookup(int(unsigned(object.ids[i*object.idSize:][:object.idSize])))
	if err != nil {
		d.fail(format.ErrMalformed, "has a key that its metadata lacks")
	}
	name := d.names[text]
	if name == nil {
		name = record.NewName(text)
		d.names[text] = name
	}
	return name
}
