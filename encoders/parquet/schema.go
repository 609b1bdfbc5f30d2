package parquet

import (
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/record"
	"tuskfs/encoders/batch"
)

// A schema is a view's type in Parquet's terms.
type schema struct {
	elements []spec.SchemaElement
	// leaves holds what each column's metadata has in every row group.
	leaves []spec.ColumnMetaData
}

func set[T any](v T) thrift.Null[T] { return thrift.Null[T]{V: v, Valid: true} }

func newSchema(t *record.Type) (s schema) {
	s.elements = []spec.SchemaElement{{Name: "schema", NumChildren: set(int32(len(t.Fields)))}}
	for _, field := range t.Fields {
		s.add(nil, field.Name.String(), field.Type, spec.Optional)
	}
	return s
}

// add adds a field of the group at path. Lists and maps have the standard layout.
func (s *schema) add(path []string, name string, t *record.Type, repetition spec.FieldRepetitionType) {
	path = append(slices.Clip(path), name)
	e := elementOf(t)
	e.Name, e.RepetitionType = name, set(repetition)
	s.elements = append(s.elements, e)
	repeated := func(name string, children int32) []string {
		group := spec.SchemaElement{Name: name, RepetitionType: set(spec.Repeated), NumChildren: set(children)}
		s.elements = append(s.elements, group)
		return append(path, name)
	}
	switch t.Kind {
	case record.Struct:
		for _, field := range t.Fields {
			s.add(path, field.Name.String(), field.Type, spec.Optional)
		}
	case record.List:
		s.add(repeated("list", 1), "element", t.Elem, spec.Optional)
	case record.Map:
		pair := repeated("key_value", 2)
		s.add(pair, "key", t.Key, spec.Required)
		s.add(pair, "value", t.Elem, spec.Optional)
	default:
		encodings := []spec.Encoding{spec.Plain, spec.RLE}
		s.leaves = append(s.leaves, spec.ColumnMetaData{Type: e.Type.V, PathInSchema: path, Encoding: encodings})
	}
}

// physicalType returns how values of t, which is not nested, are stored.
func physicalType(t *record.Type) spec.Type {
	const maxInt32Digits, maxInt64Digits = 9, 18
	switch kind, width := t.Kind, batch.Width(t); {
	case kind == record.Bool:
		return spec.Boolean
	case kind == record.Float32:
		return spec.Float
	case kind == record.Float64:
		return spec.Double
	case kind == record.String, kind == record.Bytes:
		return spec.ByteArray
	case width <= 4, kind == record.Decimal && t.Precision <= maxInt32Digits:
		return spec.Int32
	case width == 8, kind == record.Decimal && t.Precision <= maxInt64Digits:
		return spec.Int64
	}
	return spec.FixedLenByteArray
}

var units = map[int64]spec.TimeUnit{
	1e3: {Value: &spec.MilliSeconds{}}, 1e6: {Value: &spec.MicroSeconds{}}, 1e9: {Value: &spec.NanoSeconds{}},
}

// elementOf returns an element without its name and repetition. Older readers know only its converted type.
func elementOf(t *record.Type) (e spec.SchemaElement) {
	annotate := func(logical spec.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, set(converted)
	}
	switch t.Kind {
	case record.Struct:
		return spec.SchemaElement{NumChildren: set(int32(len(t.Fields)))}
	case record.List:
		annotate(&spec.ListType{}, deprecated.List)
		e.NumChildren = set[int32](1)
		return e
	case record.Map:
		annotate(&spec.MapType{}, deprecated.Map)
		e.NumChildren = set[int32](1)
		return e
	case record.Null:
		e.LogicalType.Value = &spec.NullType{}
	case record.String:
		annotate(&spec.StringType{}, deprecated.UTF8)
	case record.UUID:
		e.LogicalType.Value = &spec.UUIDType{}
	case record.Date:
		annotate(&spec.DateType{}, deprecated.Date)
	case record.Int, record.Uint:
		narrowest := map[record.Kind]deprecated.ConvertedType{record.Int: deprecated.Int8, record.Uint: deprecated.Uint8}
		wider := deprecated.ConvertedType(bits.Len(uint(t.Bits / 16)))
		annotate(&spec.IntType{BitWidth: int8(t.Bits), IsSigned: t.Kind == record.Int}, narrowest[t.Kind]+wider)
	case record.Decimal:
		e.Precision, e.Scale = set(int32(t.Precision)), set(int32(t.Scale))
		annotate(&spec.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
	case record.Time:
		e.LogicalType.Value = &spec.TimeType{Unit: units[t.PerSecond]}
	case record.Timestamp:
		e.LogicalType.Value = &spec.TimestampType{IsAdjustedToUTC: t.UTC, Unit: units[t.PerSecond]}
		if t.UTC && t.PerSecond == 1e3 {
			e.ConvertedType = set(deprecated.TimestampMillis)
		} else if t.UTC && t.PerSecond == 1e6 {
			e.ConvertedType = set(deprecated.TimestampMicros)
		}
	}
	if e.Type = set(physicalType(t)); e.Type.V == spec.FixedLenByteArray {
		e.TypeLength = set(int32(batch.Width(t)))
	}
	return e
}
