package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/table"
)

type schema struct {
	root *adapt.Column
	// mapping is how files know a column: by its name (none), its physical name (name) or its id.
	mapping string
	// keys holds the partition columns, and the names that the log gives their values.
	keys       []partitionKey
	partitions map[string]*table.Partition
	// physicalNames has what the log calls each field.
	physicalNames map[*adapt.Column]string
}

type partitionKey struct {
	name     string
	column   *adapt.Column
	declared *record.Type
}

type object = map[string]any

func newSchema(m *metadata, p *protocol) (*schema, error) {
	if provider := cmp.Or(m.Format.Provider, "parquet"); !strings.EqualFold(provider, "parquet") {
		return nil, table.Lacking("its data format %.40q", provider)
	}
	s := &schema{mapping: "none", partitions: map[string]*table.Partition{}, physicalNames: map[*adapt.Column]string{}}
	if p.MinReaderVersion == 2 || slices.Contains(p.ReaderFeatures, "columnMapping") {
		s.mapping = strings.ToLower(cmp.Or(m.Configuration["delta.columnMapping.mode"], s.mapping))
	}
	if s.mapping != "none" && s.mapping != "name" && s.mapping != "id" {
		return nil, table.Lacking("its column mapping %.40q", s.mapping)
	}
	var tree object
	err := json.Unmarshal([]byte(m.Schema), &tree)
	if err == nil {
		s.root, err = s.structOf(tree)
	}
	if err != nil {
		return nil, fmt.Errorf("its schema: %w", err)
	}
	return s, s.findKeys(m.PartitionColumns)
}

// findKeys also settles how files know each top-level column.
func (s *schema) findKeys(names []string) error {
	byName := map[string]*adapt.Column{}
	for _, c := range s.root.Children {
		byName[strings.ToLower(c.Name)] = c
	}
	for _, name := range names {
		c := byName[strings.ToLower(name)]
		if c == nil || len(c.Stored) == 0 {
			return fmt.Errorf("its partition column %.80q is not in its schema, or is named twice", name)
		}
		// The log's value holds, even if the file has the column too.
		s.keys = append(s.keys, partitionKey{c.Stored[0], c, new(*c.Type)})
		c.ID, c.Stored = 0, nil
	}
	for _, c := range s.root.Children {
		if s.mapping == "id" {
			c.Stored = nil
		}
	}
	return nil
}

func (s *schema) column(node any) (*adapt.Column, error) {
	if name, ok := node.(string); ok {
		return primitive(name)
	}
	t, _ := node.(object)
	switch t["type"] {
	case "struct":
		return s.structOf(t)
	case "array":
		return table.Collection(record.List, s.column, t["elementType"])
	case "map":
		return table.Collection(record.Map, s.column, t["keyType"], t["valueType"])
	case "udt": // such as a Spark ML vector
		return s.column(t["sqlType"])
	}
	return nil, errors.New("a column has no type")
}

func (s *schema) structOf(t object) (*adapt.Column, error) {
	fields, ok := t["fields"].([]any)
	if !ok {
		return nil, errors.New("a struct has no fields")
	}
	var columns []*adapt.Column
	for _, field := range fields {
		c, err := s.field(field)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return adapt.Nested(record.Struct, columns...), nil
}

func (s *schema) field(node any) (*adapt.Column, error) {
	field, _ := node.(object)
	c, err := s.column(field["type"])
	if err != nil {
		return nil, err
	}
	name, _ := field["name"].(string)
	c.Named(name).AnyCase = true
	if s.physicalNames[c] = name; s.mapping == "none" {
		return c, nil
	}
	metadata, _ := field["metadata"].(object)
	physical, _ := metadata["delta.columnMapping.physicalName"].(string)
	id, _ := metadata["delta.columnMapping.id"].(float64)
	if c.Stored, s.physicalNames[c] = []string{physical}, physical; s.mapping == "id" {
		c.ID = int32(id)
	}
	if physical == "" || s.mapping == "id" && c.ID == 0 {
		return nil, fmt.Errorf("column %.80q has no physical name or no id", name)
	}
	return c, nil
}

func primitive(name string) (*adapt.Column, error) {
	t, ok := map[string]record.Type{
		"boolean":       {Kind: record.Bool},
		"byte":          {Kind: record.Int, Bits: 8},
		"short":         {Kind: record.Int, Bits: 16},
		"integer":       {Kind: record.Int, Bits: 32},
		"long":          {Kind: record.Int, Bits: 64},
		"float":         {Kind: record.Float32},
		"double":        {Kind: record.Float64},
		"decimal":       {Kind: record.Decimal, Precision: 10},
		"string":        {Kind: record.String},
		"binary":        {Kind: record.Bytes},
		"date":          {Kind: record.Date},
		"timestamp":     {Kind: record.Timestamp, PerSecond: 1e6, UTC: true},
		"timestamp_ntz": {Kind: record.Timestamp, PerSecond: 1e6},
		"void":          {Kind: record.Null},
	}[name]
	switch {
	case name == "variant":
		return adapt.Variant(), nil
	case ok:
		return adapt.Leaf(t), nil
	case strings.HasPrefix(name, "char("), strings.HasPrefix(name, "varchar("):
		return primitive("string")
	}
	return table.Decimal(name)
}

// partition returns the one Partition that has the given values.
func (s *schema) partition(texts map[string]string) (*table.Partition, error) {
	if len(s.keys) == 0 {
		return nil, nil
	}
	values := make([]string, len(s.keys))
	for i, key := range s.keys {
		var ok bool
		if values[i], ok = texts[key.name]; !ok {
			values[i] = inAnyCase(texts, key.name)
		}
	}
	id := fmt.Sprintf("%q", values)
	if p := s.partitions[id]; p != nil {
		return p, nil
	}
	p := &table.Partition{Values: adapt.Constants{}}
	for i, key := range s.keys {
		var err error
		if p.Values[key.column] = nil; values[i] == "" {
			continue
		}
		if p.Values[key.column], err = adapt.Parse(key.declared, values[i]); err != nil {
			return nil, fmt.Errorf("its partition column %q: %w", key.column.Name, err)
		}
		// A timestamp without a zone is in that of its writer, which nothing states. So each part has its own type.
		if p.Values[key.column].Type() != key.declared {
			*key.column.Type = record.Type{Kind: record.Any}
		}
	}
	s.partitions[id] = p
	return p, nil
}

func inAnyCase(texts map[string]string, name string) string {
	for key, text := range texts {
		if strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}
