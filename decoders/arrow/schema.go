package arrow

import (
	"fmt"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const (
	// maxFields is the most fields that a schema may have, nested ones included.
	maxFields = 1 << 18
	// maxScale bounds the digits of a decimal, of which Arrow stores at most 76.
	maxScale = 1 << 10
)

// A layout is a way to store values in buffers.
type layout uint8

const (
	layoutNull        layout = iota
	layoutBits               // validity, bits
	layoutFixed              // validity, values
	layoutBinary             // validity, offsets, bytes
	layoutView               // validity, views, and any number of buffers of bytes
	layoutList               // validity, offsets
	layoutListView           // validity, offsets, sizes
	layoutFixedList          // validity
	layoutStruct             // validity
	layoutSparseUnion        // type ids
	layoutDenseUnion         // type ids, offsets
	layoutRunEnds
	layoutDictionary // validity, indexes
)

var bufferCounts = [...]int{
	layoutBits: 2, layoutFixed: 2, layoutBinary: 3, layoutView: 2, layoutList: 2, layoutListView: 3,
	layoutFixedList: 1, layoutStruct: 1, layoutSparseUnion: 1, layoutDenseUnion: 2, layoutDictionary: 2,
}

// A field is a column, or a column within one.
type field struct {
	name string
	// typeName is the type as Arrow spells it, without its children.
	typeName string
	typ      *record.Type
	layout   layout
	// width is the size of a fixed value, an offset or an index, or the length of a fixed list.
	width    int64
	children []*field
	// typeIDs holds the id of each branch of a union.
	typeIDs []byte
	// values describes the entries of the dictionary with dictionaryID. unsigned is true of its indexes.
	values       *field
	dictionaryID int64
	unsigned     bool
}

type schema struct {
	root     *field
	metadata map[string][]byte
	// dictionaries gives the field of each dictionary's entries, by id.
	dictionaries map[int64]*field
}

// A schemaParser keeps the first error.
type schemaParser struct {
	*schema
	offset int64
	count  int
	err    error
}

func newSchemaParser(offset int64) *schemaParser {
	return &schemaParser{schema: &schema{dictionaries: map[int64]*field{}}, offset: offset}
}

func (p *schemaParser) fail(kind error, cause string, args ...any) {
	if p.err == nil {
		p.err = format.Errorf(kind, p.offset, cause, args...)
	}
}

// parseSchema reads a Schema table. Numbers of fields and types are those of Arrow's Schema.fbs.
func parseSchema(t table) (*schema, error) {
	if t.at == 0 {
		return nil, malformed(t.offset, "the file has no schema")
	}
	p := newSchemaParser(t.offset)
	if t.int(0, 2, 0) != 0 {
		p.fail(format.ErrUnsupported, "the file is big-endian")
	}
	p.root, p.metadata = structOf(p.fields(t.tables(1), 1)), t.pairs(2)
	if err := t.err(); err != nil {
		return nil, err
	}
	return p.schema, p.err
}

func (p *schemaParser) fields(tables []table, depth int) []*field {
	if p.count += len(tables); p.count > maxFields || depth > record.MaxDepth {
		p.fail(format.ErrLimit, "the schema has more than %d fields or %d levels", maxFields, record.MaxDepth)
	}
	var fields []*field
	for i := 0; i < len(tables) && p.err == nil; i++ {
		fields = append(fields, p.field(tables[i], depth))
	}
	return fields
}

func (p *schemaParser) field(t table, depth int) *field {
	id, name := t.int(2, 1, 0), t.string(0)
	f, children := scalarOf(id, t.table(3)), p.fields(t.tables(5), depth+1)
	if f == nil {
		f = nestedOf(id, t.table(3), children)
	}
	if f == nil {
		p.fail(format.ErrUnsupported, "field %.100q has an unknown or impossible type, of number %d", name, id)
		f = &field{typ: &record.Type{Kind: record.Null}}
	}
	f.extend(string(t.pairs(6)["ARROW:extension:name"]))
	if f.name = name; t.field(4) == 0 {
		return f
	}
	encoding := t.table(4)
	index := integerOf(32, true)
	if stated := encoding.table(1); stated.at != 0 {
		index = integerOf(stated.int(0, 4, 0), stated.int(1, 1, 0) != 0)
	}
	return p.dictionaryOf(encoding.int(0, 8, 0), index, f)
}

// dictionaryOf returns a field that holds indexes into the dictionary of values.
func (p *schemaParser) dictionaryOf(id int64, index, values *field) *field {
	if index == nil || index.typ.Bits == 0 {
		p.fail(format.ErrMalformed, "field %.100q has dictionary indexes that are no integers", values.name)
		return values
	}
	if p.dictionaries[id] == nil {
		p.dictionaries[id] = values
	}
	if shared := p.dictionaries[id]; !shared.sameType(values) {
		p.fail(format.ErrMalformed, "field %.100q shares a dictionary of another type", values.name)
	}
	return &field{
		name: values.name, typeName: "dictionary", typ: values.typ, layout: layoutDictionary,
		width: index.width, values: values, dictionaryID: id, unsigned: index.typ.Kind == record.Uint,
	}
}

func (f *field) sameType(other *field) bool {
	return f.typeName == other.typeName && f.dictionaryID == other.dictionaryID &&
		slices.EqualFunc(f.children, other.children, (*field).sameType)
}

// extend applies the extension types that change how a value reads.
func (f *field) extend(name string) {
	switch {
	case name == "arrow.uuid" && f.typeName == "fixed_size_binary[16]":
		f.typeName, f.typ.Kind = "uuid", record.UUID
	case name == "arrow.bool8" && f.typeName == "int8":
		f.typeName, f.typ = "bool8", &record.Type{Kind: record.Bool}
	}
}

func leafOf(typeName string, stored layout, width int64, typ record.Type) *field {
	return &field{typeName: typeName, layout: stored, width: width, typ: &typ}
}

// scalarOf returns the field of a type without children, or nil.
func scalarOf(id int64, t table) *field {
	text, binary := record.Type{Kind: record.String}, record.Type{Kind: record.Bytes}
	switch id {
	case 1:
		return leafOf("null", layoutNull, 0, record.Type{Kind: record.Null})
	case 2:
		return integerOf(t.int(0, 4, 0), t.int(1, 1, 0) != 0)
	case 3:
		return floatOf(t.int(0, 2, 0))
	case 4:
		return leafOf("binary", layoutBinary, 4, binary)
	case 5:
		return leafOf("string", layoutBinary, 4, text)
	case 6:
		return leafOf("bool", layoutBits, 0, record.Type{Kind: record.Bool})
	case 7:
		return decimalOf(t.int(2, 4, 128), t.int(0, 4, 0), t.int(1, 4, 0))
	case 8:
		return dateOf(t.int(0, 2, 1))
	case 9:
		return timeOf("time", record.Type{Kind: record.Time}, t.int(1, 4, 32)/8, t.int(0, 2, 1))
	case 10:
		return timestampOf(t)
	case 11:
		return intervalOf(t.int(0, 2, 0))
	case 15:
		if width := t.int(0, 4, 0); width >= 0 {
			return leafOf(fmt.Sprintf("fixed_size_binary[%d]", width), layoutFixed, width, binary)
		}
	case 18:
		return timeOf("duration", record.Type{Kind: record.Int, Bits: 64}, 8, t.int(0, 2, 1))
	case 19:
		return leafOf("large_binary", layoutBinary, 8, binary)
	case 20:
		return leafOf("large_string", layoutBinary, 8, text)
	case 23:
		return leafOf("binary_view", layoutView, 0, binary)
	case 24:
		return leafOf("string_view", layoutView, 0, text)
	}
	return nil
}

func integerOf(bits int64, isSigned bool) *field {
	switch {
	case bits == 128 && isSigned: // Only polars writes these.
		return leafOf("int128", layoutFixed, 16, record.Type{Kind: record.Decimal, Precision: 39})
	case bits != 8 && bits != 16 && bits != 32 && bits != 64:
		return nil
	case isSigned:
		return leafOf(fmt.Sprint("int", bits), layoutFixed, bits/8, record.Type{Kind: record.Int, Bits: int(bits)})
	}
	return leafOf(fmt.Sprint("uint", bits), layoutFixed, bits/8, record.Type{Kind: record.Uint, Bits: int(bits)})
}

func floatOf(precision int64) *field {
	switch precision {
	case 0:
		return leafOf("halffloat", layoutFixed, 2, record.Type{Kind: record.Float32})
	case 1:
		return leafOf("float", layoutFixed, 4, record.Type{Kind: record.Float32})
	case 2:
		return leafOf("double", layoutFixed, 8, record.Type{Kind: record.Float64})
	}
	return nil
}

func decimalOf(bits, precision, scale int64) *field {
	if !slices.Contains([]int64{32, 64, 128, 256}, bits) || precision < 0 || max(precision, scale, -scale) > maxScale {
		return nil
	}
	typ := record.Type{Kind: record.Decimal, Precision: int(precision), Scale: int(scale)}
	return leafOf(fmt.Sprintf("decimal%d(%d, %d)", bits, precision, scale), layoutFixed, bits/8, typ)
}

func dateOf(unit int64) *field {
	if unit == 0 {
		return leafOf("date32[day]", layoutFixed, 4, record.Type{Kind: record.Date})
	}
	return leafOf("date64[ms]", layoutFixed, 8, record.Type{Kind: record.Date})
}

// timeOf returns the field of a type that counts in a TimeUnit, or nil.
func timeOf(name string, typ record.Type, width, unit int64) *field {
	if unit < 0 || unit > 3 || width != 4 && width != 8 {
		return nil
	}
	if typ.Kind != record.Int {
		typ.PerSecond = [...]int64{1, 1e3, 1e6, 1e9}[unit]
	}
	if typ.Kind == record.Time {
		name = fmt.Sprint(name, 8*width)
	}
	return leafOf(name+"["+[...]string{"s", "ms", "us", "ns"}[unit]+"]", layoutFixed, width, typ)
}

// timestampOf reads only the first byte of the unit, which is all of it in Feather.
func timestampOf(t table) *field {
	zone := t.string(1)
	f := timeOf("timestamp", record.Type{Kind: record.Timestamp, UTC: zone != ""}, 8, t.int(0, 1, 0))
	if f != nil && zone != "" {
		f.typeName = f.typeName[:len(f.typeName)-1] + ", tz=" + zone + "]"
	}
	return f
}

// intervalOf returns a field whose values read as a struct of their stored parts.
func intervalOf(unit int64) *field {
	part := func(name string, bits int) record.Field {
		return record.Field{Name: record.NewName(name), Type: &record.Type{Kind: record.Int, Bits: bits}}
	}
	of := func(name string, width int64, parts ...record.Field) *field {
		return leafOf(name, layoutFixed, width, record.Type{Kind: record.Struct, Fields: parts})
	}
	switch unit {
	case 0:
		return of("month_interval", 4, part("months", 32))
	case 1:
		return of("day_time_interval", 8, part("days", 32), part("milliseconds", 32))
	case 2:
		return of("month_day_nano_interval", 16, part("months", 32), part("days", 32), part("nanoseconds", 64))
	}
	return nil
}

// nestedOf returns the field of a type with children, or nil.
func nestedOf(id int64, t table, children []*field) *field {
	switch {
	case id == 13:
		return structOf(children)
	case id == 14:
		return unionOf(t, children)
	case id == 22 && len(children) == 2 && children[0].typ.Kind == record.Int && children[0].layout == layoutFixed:
		return &field{typeName: "run_end_encoded", typ: children[1].typ, layout: layoutRunEnds, children: children}
	case len(children) != 1:
		return nil
	}
	listOf := func(name string, stored layout, width int64) *field {
		typ := &record.Type{Kind: record.List, Elem: children[0].typ}
		return &field{typeName: name, typ: typ, layout: stored, width: width, children: children}
	}
	switch entry := children[0]; {
	case id == 12:
		return listOf("list", layoutList, 4)
	case id == 21:
		return listOf("large_list", layoutList, 8)
	case id == 25:
		return listOf("list_view", layoutListView, 4)
	case id == 26:
		return listOf("large_list_view", layoutListView, 8)
	case id == 16 && t.int(0, 4, 0) >= 0:
		return listOf(fmt.Sprintf("fixed_size_list[%d]", t.int(0, 4, 0)), layoutFixedList, t.int(0, 4, 0))
	case id == 17 && entry.layout == layoutStruct && len(entry.children) == 2:
		f := listOf("map", layoutList, 4)
		f.typ = &record.Type{Kind: record.Map, Key: entry.children[0].typ, Elem: entry.children[1].typ}
		return f
	}
	return nil
}

func structOf(children []*field) *field {
	typ := &record.Type{Kind: record.Struct}
	for _, child := range children {
		typ.Fields = append(typ.Fields, record.Field{Name: record.NewName(child.name), Type: child.typ})
	}
	return &field{typeName: "struct", typ: typ, layout: layoutStruct, children: children}
}

func unionOf(t table, children []*field) *field {
	f := &field{typeName: "sparse_union", typ: &record.Type{Kind: record.Union}, layout: layoutSparseUnion}
	if f.children = children; t.int(0, 2, 0) != 0 {
		f.typeName, f.layout = "dense_union", layoutDenseUnion
	}
	stated := t.vector(1, 4)
	if len(children) > 128 || len(stated) != 0 && len(stated) != 4*len(children) {
		return nil
	}
	for i, child := range children {
		f.typ.Fields, f.typeIDs = append(f.typ.Fields, record.Field{Type: child.typ}), append(f.typeIDs, byte(i))
		if len(stated) > 0 {
			f.typeIDs[i] = stated[4*i]
		}
	}
	return f
}

// A description is a field as Info shows it.
type description struct {
	Name       string        `json:"name"`
	Type       string        `json:"type"`
	Dictionary bool          `json:"dictionary,omitempty"`
	Fields     []description `json:"fields,omitempty"`
}

func describe(fields []*field) []description {
	list := make([]description, len(fields))
	for i, f := range fields {
		if list[i].Dictionary = f.values != nil; f.values != nil {
			f = f.values
		}
		list[i].Name, list[i].Type, list[i].Fields = f.name, f.typeName, describe(f.children)
	}
	return list
}
