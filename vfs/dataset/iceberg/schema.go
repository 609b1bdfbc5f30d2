package iceberg

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/table"
)

type object = map[string]any

// schemas holds a table's current schema, and what it takes to find a column that has been dropped.
type schemas struct {
	current *adapt.Column
	// fields has the current fields that are in no list or map, by id.
	fields map[int32]*adapt.Column
	// all is oldest first.
	all []object
	// names has, by id, what a file without field ids calls each field.
	names map[int32][]string
}

// A mappedField is an entry of a name mapping.
type mappedField struct {
	ID     int32         `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []mappedField `json:"fields"`
}

func newSchemas(m *metadata) (s *schemas, err error) {
	s = &schemas{all: m.Schemas, names: map[int32][]string{}, fields: map[int32]*adapt.Column{}}
	if text := m.Properties["schema.name-mapping.default"]; text != "" {
		var mapping []mappedField
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return nil, fmt.Errorf("its name mapping: %w", err)
		}
		s.addNames(mapping)
	}
	current := m.Schema
	for _, schema := range m.Schemas {
		if integer(schema["schema-id"]) == m.CurrentSchemaID {
			current = schema
		}
	}
	if s.current, err = s.structOf(current); err != nil {
		return nil, fmt.Errorf("its current schema: %w", err)
	}
	eachField(s.current, func(c *adapt.Column) { s.fields[c.ID] = c })
	return s, nil
}

func (s *schemas) addNames(mapping []mappedField) {
	for _, field := range mapping {
		s.names[field.ID] = field.Names
		s.addNames(field.Fields)
	}
}

// eachField visits the fields of a struct, and of the structs among them.
func eachField(parent *adapt.Column, visit func(*adapt.Column)) {
	if parent.Type.Kind == record.Struct {
		for _, c := range parent.Children {
			visit(c)
			eachField(c, visit)
		}
	}
}

func integer(node any) int64 {
	number, _ := node.(json.Number)
	n, _ := number.Int64()
	return n
}

func (s *schemas) column(node any) (*adapt.Column, error) {
	if name, ok := node.(string); ok {
		return primitive(name)
	}
	t, _ := node.(object)
	switch t["type"] {
	case "struct":
		return s.structOf(t)
	case "list":
		return table.Collection(record.List, s.column, t["element"])
	case "map":
		return table.Collection(record.Map, s.column, t["key"], t["value"])
	}
	return nil, errors.New("a column has no type")
}

func (s *schemas) structOf(t object) (*adapt.Column, error) {
	fields, ok := t["fields"].([]any)
	if !ok {
		return nil, errors.New("a struct has no fields")
	}
	columns := make([]*adapt.Column, len(fields))
	for i, node := range fields {
		field, _ := node.(object)
		c, err := s.column(field["type"])
		if err != nil {
			return nil, err
		}
		c.Name, _ = field["name"].(string)
		if c.ID = int32(integer(field["id"])); c.ID == 0 {
			return nil, table.Lacking("column %.80q, which has no id above 0", c.Name)
		}
		if c.Default, err = constant(c, field["initial-default"]); err != nil {
			return nil, fmt.Errorf("the default of column %.80q: %w", c.Name, err)
		}
		c.Stored, columns[i] = s.names[c.ID], c
	}
	return adapt.Nested(record.Struct, columns...), nil
}

func primitive(name string) (*adapt.Column, error) {
	kind, _, _ := strings.Cut(strings.ReplaceAll(name, "[", "("), "(")
	t, ok := map[string]record.Type{
		"unknown":        {Kind: record.Null},
		"boolean":        {Kind: record.Bool},
		"int":            {Kind: record.Int, Bits: 32},
		"long":           {Kind: record.Int, Bits: 64},
		"float":          {Kind: record.Float32},
		"double":         {Kind: record.Float64},
		"date":           {Kind: record.Date},
		"time":           {Kind: record.Time, PerSecond: 1e6},
		"timestamp":      {Kind: record.Timestamp, PerSecond: 1e6},
		"timestamptz":    {Kind: record.Timestamp, PerSecond: 1e6, UTC: true},
		"timestamp_ns":   {Kind: record.Timestamp, PerSecond: 1e9},
		"timestamptz_ns": {Kind: record.Timestamp, PerSecond: 1e9, UTC: true},
		"string":         {Kind: record.String},
		"uuid":           {Kind: record.UUID},
		"fixed":          {Kind: record.Bytes},
		"binary":         {Kind: record.Bytes},
		"geometry":       {Kind: record.Bytes},
		"geography":      {Kind: record.Bytes},
	}[kind]
	if kind == "variant" {
		return adapt.Variant(), nil
	} else if !ok {
		return table.Decimal(name)
	}
	return adapt.Leaf(t), nil
}

// constant reads a value of column c from JSON. Nil is null.
func constant(c *adapt.Column, value any) (*adapt.Constant, error) {
	switch kind := c.Type.Kind; {
	case value == nil:
		return nil, nil
	case kind == record.Struct || kind == record.List || kind == record.Map:
		return nestedConstant(c, value)
	case kind == record.Bytes:
		data, err := hex.DecodeString(fmt.Sprint(value))
		if err != nil {
			return nil, err
		}
		return adapt.Parse(c.Type, string(data))
	}
	return adapt.Parse(c.Type, fmt.Sprint(value))
}

func nestedConstant(c *adapt.Column, value any) (*adapt.Constant, error) {
	var members []*adapt.Constant
	var failed error
	add := func(child *adapt.Column, value any) {
		member, err := constant(child, value)
		members, failed = append(members, member), errors.Join(failed, err)
	}
	fields, _ := value.(object)
	keys, _ := fields["keys"].([]any)
	values, _ := fields["values"].([]any)
	switch elements, isList := value.([]any); {
	case c.Type.Kind == record.List && isList:
		for _, element := range elements {
			add(c.Children[0], element)
		}
	case c.Type.Kind == record.Map && fields != nil && len(keys) == len(values):
		for i := range keys {
			add(c.Children[0], keys[i])
			add(c.Children[1], values[i])
		}
	case c.Type.Kind == record.Struct && fields != nil:
		for _, child := range c.Children {
			if value, ok := fields[strconv.Itoa(int(child.ID))]; ok {
				add(child, value)
			} else {
				members = append(members, child.Default)
			}
		}
	default:
		failed = errors.New("it does not have the column's type")
	}
	if failed != nil {
		return nil, failed
	}
	return adapt.Compose(c.Type, members)
}

// keyed returns a schema with only the fields that have the ids, each inside the structs that hold it. A field that
// has been dropped is as the last schema with it had it.
func (s *schemas) keyed(ids []int32) (*adapt.Column, error) {
	found := map[int32]*adapt.Column{}
	for _, id := range ids {
		found[id] = wrap(s.current, id)
	}
	for _, older := range slices.Backward(s.all) {
		if !slices.Contains(slices.Collect(maps.Values(found)), nil) {
			break
		}
		schema, err := s.structOf(older)
		if err != nil {
			return nil, err
		}
		for id, c := range found {
			if c == nil {
				found[id] = wrap(schema, id)
			}
		}
	}
	columns := make([]*adapt.Column, len(ids))
	for i, id := range ids {
		if columns[i] = found[id]; columns[i] == nil {
			return nil, fmt.Errorf("it compares field %d, which the table never had", id)
		}
	}
	return adapt.Nested(record.Struct, columns...), nil
}

// wrap returns the field of parent that is or holds the field with the id, with nothing else in it, or else nil.
func wrap(parent *adapt.Column, id int32) *adapt.Column {
	for _, c := range parent.Children {
		if parent.Type.Kind != record.Struct {
			break
		}
		if c.ID == id {
			return c
		}
		if inner := wrap(c, id); inner != nil {
			outer := adapt.Nested(record.Struct, inner)
			outer.Name, outer.ID, outer.Stored = c.Name, c.ID, c.Stored
			return outer
		}
	}
	return nil
}
