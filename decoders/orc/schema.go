package orc

import (
	"fmt"
	"strconv"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const (
	// maxColumns is the most types that a schema may have, nested ones included.
	maxColumns = 1 << 18
	maxDigits  = 38
	// hiveScale is the scale that Hive and ORC Java give the decimals of Hive 0.11, which declare none.
	hiveScale = 10
)

// A kind is a type's number in the footer.
type kind int64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
	kindGeometry
	kindGeography
	kindCount
)

var kinds = [kindCount]struct {
	name   string
	record record.Type
}{
	kindBoolean:   {"boolean", record.Type{Kind: record.Bool}},
	kindByte:      {"tinyint", record.Type{Kind: record.Int, Bits: 8}},
	kindShort:     {"smallint", record.Type{Kind: record.Int, Bits: 16}},
	kindInt:       {"int", record.Type{Kind: record.Int, Bits: 32}},
	kindLong:      {"bigint", record.Type{Kind: record.Int, Bits: 64}},
	kindFloat:     {"float", record.Type{Kind: record.Float32}},
	kindDouble:    {"double", record.Type{Kind: record.Float64}},
	kindString:    {"string", record.Type{Kind: record.String}},
	kindBinary:    {"binary", record.Type{Kind: record.Bytes}},
	kindTimestamp: {"timestamp", record.Type{Kind: record.Timestamp, PerSecond: 1}},
	kindList:      {"array", record.Type{Kind: record.List}},
	kindMap:       {"map", record.Type{Kind: record.Map}},
	kindStruct:    {"struct", record.Type{Kind: record.Struct}},
	kindUnion:     {"uniontype", record.Type{Kind: record.Union}},
	kindDecimal:   {"decimal", record.Type{Kind: record.Decimal}},
	kindDate:      {"date", record.Type{Kind: record.Date}},
	kindVarchar:   {"varchar", record.Type{Kind: record.String}},
	kindChar:      {"char", record.Type{Kind: record.String}},
	kindInstant:   {"timestamp with local time zone", record.Type{Kind: record.Timestamp, PerSecond: 1, UTC: true}},
	kindGeometry:  {"geometry", record.Type{Kind: record.Bytes}},
	kindGeography: {"geography", record.Type{Kind: record.Bytes}},
}

// A node is a column of the schema. Columns are numbered depth first.
type node struct {
	id       int64
	kind     kind
	record   *record.Type
	children []*node
	// name is that of the nearest struct field, for errors.
	name      string
	maxLength int64
	fieldID   int32
}

// A typeEntry is one element of the footer's list of types.
type typeEntry struct {
	kind                        kind
	children                    []int64
	names                       []string
	maxLength, precision, scale int64
	fieldID                     int32
	// sparkType is set where Spark stores a type that ORC lacks as another.
	sparkType string
}

func (t *typeEntry) parse(message []byte) bool {
	return parse(message, func(f field) bool {
		switch f.id {
		case 1:
			t.kind = kind(f.number)
		case 2:
			return f.appendTo(&t.children)
		case 3:
			t.names = append(t.names, string(f.bytes))
		case 4:
			t.maxLength = f.number
		case 5:
			t.precision = f.number
		case 6:
			t.scale = f.number
		case 7:
			return t.parseAttribute(f.bytes)
		}
		return len(t.names) <= maxColumns
	})
}

func (t *typeEntry) parseAttribute(pair []byte) bool {
	var key, value string
	sound := parse(pair, func(f field) bool {
		switch f.id {
		case 1:
			key = string(f.bytes)
		case 2:
			value = string(f.bytes)
		}
		return true
	})
	if id, err := strconv.ParseInt(value, 10, 32); key == "iceberg.id" && err == nil {
		t.fieldID = int32(id)
	}
	if key == "spark.sql.catalyst.type" {
		t.sparkType = value
	}
	return sound
}

func (t *typeEntry) isSound() bool {
	switch n := len(t.children); t.kind {
	case kindStruct:
		return n == len(t.names)
	case kindUnion:
		return n > 0 && n <= 256
	case kindList:
		return n == 1
	case kindMap:
		return n == 2
	case kindDecimal:
		return n == 0 && t.precision <= maxDigits && t.scale <= maxDigits
	default:
		return n == 0
	}
}

type schemaBuilder struct {
	types [][]byte
	next  int64
	at    int64
}

// buildSchema returns the root of the types in the footer at the given offset.
func buildSchema(types [][]byte, at int64) (*node, error) {
	b := schemaBuilder{types: types, at: at}
	root, err := b.build(0, "", 0)
	if err == nil && b.next < int64(len(types)) {
		err = malformed(at, "type %d is no part of the schema", b.next)
	}
	return root, err
}

func (b *schemaBuilder) build(id int64, name string, depth int) (*node, error) {
	var entry typeEntry
	switch {
	case id != b.next || id >= int64(len(b.types)):
		return nil, malformed(b.at, "the schema's types do not form a tree")
	case depth > record.MaxDepth:
		return nil, format.Errorf(format.ErrLimit, b.at, "the schema nests more than %d deep", record.MaxDepth)
	case !entry.parse(b.types[id]) || !entry.isSound():
		return nil, malformed(b.at, "type %d of the schema is impossible", id)
	case entry.kind >= kindCount:
		return nil, format.Errorf(format.ErrUnsupported, b.at, "column %q has the unknown type %d", name, entry.kind)
	}
	b.next++
	n := &node{id: id, kind: entry.kind, name: name, maxLength: entry.maxLength, fieldID: entry.fieldID}
	for i, childID := range entry.children {
		if entry.kind == kindStruct {
			name = entry.names[i]
		}
		child, err := b.build(childID, name, depth+1)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	n.record = n.recordType()
	if n.kind == kindLong && entry.sparkType == "timestamp_ntz" {
		n.record = &record.Type{Kind: record.Timestamp, PerSecond: 1e6}
	}
	if n.kind == kindDecimal {
		n.record.Precision, n.record.Scale = int(entry.precision), int(entry.scale)
		if entry.precision == 0 {
			n.record.Precision, n.record.Scale = maxDigits, hiveScale
		}
	}
	return n, nil
}

func (n *node) recordType() *record.Type {
	t := kinds[n.kind].record
	for _, child := range n.children {
		switch n.kind {
		case kindStruct:
			name := record.NewName(child.name)
			t.Fields = append(t.Fields, record.Field{Name: name, Type: child.record, ID: child.fieldID})
		case kindUnion:
			t.Fields = append(t.Fields, record.Field{Type: child.record})
		default:
			t.Key, t.Elem = t.Elem, child.record
		}
	}
	return &t
}

// project returns the struct with only the named fields, in that order, or n itself if it is no struct.
func (n *node) project(names []string) *node {
	if names == nil || n.kind != kindStruct {
		return n
	}
	byName := map[string][]*node{}
	for _, child := range n.children {
		byName[child.name] = append(byName[child.name], child)
	}
	projected := &node{id: n.id, kind: kindStruct}
	for _, name := range names {
		projected.children = append(projected.children, byName[name]...)
		delete(byName, name)
	}
	projected.record = projected.recordType()
	return projected
}

// walk calls visit with n and each column under it.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

func (n *node) String() string {
	if n.name == "" {
		return fmt.Sprintf("column %d", n.id)
	}
	return fmt.Sprintf("column %d (%.100q)", n.id, n.name)
}

// appendName appends the type as Hive spells it: struct<id:bigint,tags:array<string>>.
func (n *node) appendName(dst []byte) []byte {
	dst = append(dst, kinds[n.kind].name...)
	switch n.kind {
	case kindDecimal:
		return fmt.Appendf(dst, "(%d,%d)", n.record.Precision, n.record.Scale)
	case kindChar, kindVarchar:
		return fmt.Appendf(dst, "(%d)", n.maxLength)
	case kindList, kindMap, kindStruct, kindUnion:
		dst = append(dst, '<')
		for i, child := range n.children {
			if i > 0 {
				dst = append(dst, ',')
			}
			if n.kind == kindStruct {
				dst = append(append(dst, quoteName(child.name)...), ':')
			}
			dst = child.appendName(dst)
		}
		return append(dst, '>')
	default:
		return dst
	}
}

func quoteName(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	if name != "" && strings.Trim(name, plain) == "" {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
