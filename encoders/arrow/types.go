package arrow

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"tuskfs/decoders/record"
	"tuskfs/encoders/batch"
)

var (
	plainTypes = map[record.Kind]arrow.DataType{
		record.Null: arrow.Null, record.Bool: arrow.FixedWidthTypes.Boolean, record.Date: arrow.PrimitiveTypes.Date32,
		record.Float32: arrow.PrimitiveTypes.Float32, record.Float64: arrow.PrimitiveTypes.Float64,
		record.String: arrow.BinaryTypes.String, record.Bytes: arrow.BinaryTypes.Binary,
		record.UUID: &arrow.FixedSizeBinaryType{ByteWidth: 16},
	}
	intTypes = map[int]arrow.DataType{
		8: arrow.PrimitiveTypes.Int8, 16: arrow.PrimitiveTypes.Int16,
		32: arrow.PrimitiveTypes.Int32, 64: arrow.PrimitiveTypes.Int64,
	}
	uintTypes = map[int]arrow.DataType{
		8: arrow.PrimitiveTypes.Uint8, 16: arrow.PrimitiveTypes.Uint16,
		32: arrow.PrimitiveTypes.Uint32, 64: arrow.PrimitiveTypes.Uint64,
	}
	units = map[int64]arrow.TimeUnit{1e3: arrow.Millisecond, 1e6: arrow.Microsecond, 1e9: arrow.Nanosecond}
)

func fieldsOf(t *record.Type) []arrow.Field {
	fields := make([]arrow.Field, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = fieldOf(field.Name.String(), field.Type)
	}
	return fields
}

func fieldOf(name string, t *record.Type) arrow.Field {
	field := arrow.Field{Name: name, Type: typeOf(t), Nullable: true}
	if t.Kind == record.UUID {
		keys := []string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName}
		field.Metadata = arrow.NewMetadata(keys, []string{"arrow.uuid", ""})
	}
	return field
}

func typeOf(t *record.Type) arrow.DataType {
	switch kind, width := t.Kind, batch.Width(t); {
	case kind == record.Int:
		return intTypes[t.Bits]
	case kind == record.Uint:
		return uintTypes[t.Bits]
	case kind == record.Decimal && width == arrow.Decimal128SizeBytes:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case kind == record.Decimal:
		return &arrow.Decimal256Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case kind == record.Time && width == arrow.Time32SizeBytes:
		return &arrow.Time32Type{Unit: units[t.PerSecond]}
	case kind == record.Time:
		return &arrow.Time64Type{Unit: units[t.PerSecond]}
	case kind == record.Timestamp && t.UTC:
		return &arrow.TimestampType{Unit: units[t.PerSecond], TimeZone: "UTC"}
	case kind == record.Timestamp:
		return &arrow.TimestampType{Unit: units[t.PerSecond]}
	case kind == record.List:
		return arrow.ListOfField(fieldOf("item", t.Elem))
	case kind == record.Struct:
		return arrow.StructOf(fieldsOf(t)...)
	case kind == record.Map:
		key := fieldOf("key", t.Key)
		key.Nullable = false
		return arrow.MapOfFields(key, fieldOf("value", t.Elem))
	default:
		return plainTypes[kind]
	}
}

// dataOf returns a column as arrow-go holds it, sharing its memory.
func dataOf(t arrow.DataType, c *batch.Column) arrow.ArrayData {
	buffers := []*memory.Buffer{validity(c)}
	if c.Offsets != nil {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(c.Offsets)))
	}
	var children []arrow.ArrayData
	switch t := t.(type) {
	case *arrow.NullType:
	case *arrow.BooleanType:
		buffers = append(buffers, memory.NewBufferBytes(batch.AppendBits(nil, c.Data)))
	case *arrow.ListType:
		children = append(children, dataOf(t.Elem(), c.Children[0]))
	case *arrow.MapType:
		pair := []arrow.ArrayData{dataOf(t.KeyType(), c.Children[0]), dataOf(t.ItemType(), c.Children[1])}
		children = append(children, array.NewData(t.Elem(), c.Children[0].Len, []*memory.Buffer{nil}, pair, 0, 0))
	case *arrow.StructType:
		for i, field := range c.Children {
			children = append(children, dataOf(t.Field(i).Type, field))
		}
	default:
		buffers = append(buffers, memory.NewBufferBytes(c.Data))
	}
	return array.NewData(t, c.Len, buffers, children, len(c.Nulls), 0)
}

func validity(c *batch.Column) *memory.Buffer {
	if len(c.Nulls) == 0 || c.Type.Kind == record.Null {
		return nil
	}
	bits := bytes.Repeat([]byte{0xff}, (c.Len+7)/8)
	bits[len(bits)-1] >>= -c.Len & 7
	for _, null := range c.Nulls {
		bitutil.ClearBit(bits, int(null))
	}
	return memory.NewBufferBytes(bits)
}
