package avro

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/calendar"
	"tuskfs/decoders/record"
)

// An op is a way to read one value and give it to a Sink.
type op uint8

const (
	opNull op = iota
	opBool
	opInt
	opLong
	opFloat
	opDouble
	opBytes
	opFixed
	opEnum
	opRecord
	opArray
	opMap
	opUnion
	opIntCalendar
	opLongCalendar
	opLegacyDate
	opLegacyInstant
	opBytesDecimal
	opFixedDecimal
	opBigDecimal
	opStringUUID
	opFixedUUID
	opDuration
)

// A node is a compiled schema. Nodes of a recursive schema form a cycle.
type node struct {
	op op
	// empty means that a value takes no bytes, so that the data cannot bound how many there are.
	empty    bool
	size     int64 // of a fixed
	typ      *record.Type
	fields   []field
	elem     *node // of an array or map
	branches []*node
	symbols  [][]byte
	zone     *calendar.Zone // of an opLegacyInstant
}

// hasSymbolWith tells whether an enum in n has a symbol that contains text, which the records do not store.
func (n *node) hasSymbolWith(text []byte, seen map[*node]bool) bool {
	if n == nil || seen[n] {
		return false
	}
	seen[n] = true
	within := func(inner *node) bool { return inner.hasSymbolWith(text, seen) }
	return slices.ContainsFunc(n.symbols, func(symbol []byte) bool { return bytes.Contains(symbol, text) }) ||
		within(n.elem) || slices.ContainsFunc(n.branches, within) ||
		slices.ContainsFunc(n.fields, func(f field) bool { return within(f.node) })
}

type field struct {
	name *record.Name
	node *node
}

// nonFinite matches a JSON string, or one of the bare words that Python writes for a default that is not finite.
var nonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// standardJSON returns the schema with those words quoted.
func standardJSON(schema []byte) json.RawMessage {
	if json.Valid(schema) {
		return schema
	}
	return nonFinite.ReplaceAllFunc(schema, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return fmt.Appendf(nil, "%q", token)
	})
}

// compile turns a writer's schema into a plan for decoding.
//
// Like Java's reader of container files, it looks only at what decides the encoding. Real files have invalid
// defaults, names and logical types, for which twmb/avro refuses the whole schema.
func compile(schema json.RawMessage, metadata map[string][]byte) (*node, error) {
	var tree any
	if err := json.Unmarshal(schema, &tree); err != nil {
		return nil, err
	}
	return compiler{defined: map[string]*node{}, legacy: findLegacy(metadata, tree)}.compile(tree, "")
}

type compiler struct {
	// defined holds the types so far, by full name.
	defined map[string]*node
	legacy  calendar.Legacy
}

type object = map[string]any

func (c compiler) compile(schema any, namespace string) (*node, error) {
	switch schema := schema.(type) {
	case string:
		return c.lookUp(schema, namespace)
	case []any:
		return c.union(schema, namespace)
	case object:
		return c.complex(schema, namespace)
	}
	return nil, fmt.Errorf("a type is expected in place of %v", schema)
}

func leaf(op op, typ record.Type) *node { return &node{op: op, typ: &typ, empty: op == opNull} }

func (c compiler) lookUp(name, namespace string) (*node, error) {
	switch name {
	case "null":
		return leaf(opNull, record.Type{Kind: record.Null}), nil
	case "boolean":
		return leaf(opBool, record.Type{Kind: record.Bool}), nil
	case "int":
		return leaf(opInt, record.Type{Kind: record.Int, Bits: 32}), nil
	case "long":
		return leaf(opLong, record.Type{Kind: record.Int, Bits: 64}), nil
	case "float":
		return leaf(opFloat, record.Type{Kind: record.Float32}), nil
	case "double":
		return leaf(opDouble, record.Type{Kind: record.Float64}), nil
	case "bytes":
		return leaf(opBytes, record.Type{Kind: record.Bytes}), nil
	case "string":
		return leaf(opBytes, record.Type{Kind: record.String}), nil
	}
	for _, namespace := range []string{namespace, ""} {
		if n := c.defined[fullName(name, namespace)]; n != nil {
			return n, nil
		}
	}
	return nil, fmt.Errorf("type %q is not defined", name)
}

// fullName always has a dot, so a name in the null namespace starts with one.
func fullName(name, namespace string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

// define names n, and returns the namespace of what n encloses.
func (c compiler) define(n *node, schema object, namespace string) string {
	if own, ok := schema["namespace"].(string); ok {
		namespace = own
	}
	name, _ := schema["name"].(string)
	name = fullName(name, namespace)
	c.defined[name] = n
	return name[:strings.LastIndexByte(name, '.')]
}

func (c compiler) complex(schema object, namespace string) (*node, error) {
	switch kind, _ := schema["type"].(string); kind {
	case "record", "error":
		return c.record(schema, namespace)
	case "enum":
		return c.enum(schema, namespace)
	case "fixed":
		return c.fixed(schema, namespace)
	case "array":
		return c.collection(leaf(opArray, record.Type{Kind: record.List}), schema["items"], namespace)
	case "map":
		n := leaf(opMap, record.Type{Kind: record.Map, Key: &record.Type{Kind: record.String}})
		return c.collection(n, schema["values"], namespace)
	case "int", "long", "bytes", "string":
		n, err := c.lookUp(kind, namespace)
		n.annotate(kind, schema)
		n.rebase(c.legacy)
		return n, err
	}
	return c.compile(schema["type"], namespace)
}

func (c compiler) record(schema object, namespace string) (*node, error) {
	members, ok := schema["fields"].([]any)
	if !ok {
		return nil, fmt.Errorf("record %v has no fields", schema["name"])
	}
	n, empty := leaf(opRecord, record.Type{Kind: record.Struct}), true
	namespace = c.define(n, schema, namespace)
	for _, member := range members {
		member, _ := member.(object)
		text, ok := member["name"].(string)
		if !ok {
			return nil, fmt.Errorf("a field of record %v has no name", schema["name"])
		}
		value, err := c.compile(member["type"], namespace)
		if err != nil {
			return nil, err
		}
		name := record.NewName(text)
		n.fields = append(n.fields, field{name, value})
		added := record.Field{Name: name, Type: value.typ}
		if id, ok := member["field-id"].(float64); ok && id == float64(int32(id)) {
			added.ID = int32(id)
		}
		n.typ.Fields = append(n.typ.Fields, added)
		empty = empty && value.empty
	}
	n.empty = empty
	return n, nil
}

func (c compiler) enum(schema object, namespace string) (*node, error) {
	n := leaf(opEnum, record.Type{Kind: record.String})
	c.define(n, schema, namespace)
	symbols, _ := schema["symbols"].([]any)
	for _, symbol := range symbols {
		text, ok := symbol.(string)
		if !ok {
			return nil, fmt.Errorf("a symbol of enum %v is not a string", schema["name"])
		}
		n.symbols = append(n.symbols, []byte(text))
	}
	return n, nil
}

func (c compiler) fixed(schema object, namespace string) (*node, error) {
	size, ok := natural(schema["size"])
	if !ok {
		return nil, fmt.Errorf("fixed %v has no size between 0 and 1 GiB", schema["name"])
	}
	n := leaf(opFixed, record.Type{Kind: record.Bytes})
	n.size, n.empty = int64(size), size == 0
	c.define(n, schema, namespace)
	n.annotate("fixed", schema)
	return n, nil
}

// natural returns a JSON value that is a whole number fit for a size or a count of digits.
func natural(value any) (int, bool) {
	number, ok := value.(float64)
	return int(number), ok && number >= 0 && number <= format.MaxRecord && number == float64(int(number))
}

func (c compiler) collection(n *node, elem any, namespace string) (*node, error) {
	var err error
	if n.elem, err = c.compile(elem, namespace); err != nil {
		return nil, err
	}
	n.typ.Elem = n.elem.typ
	return n, nil
}

// union gives a union of one type and null that type, since any value may be null.
func (c compiler) union(branches []any, namespace string) (*node, error) {
	n := leaf(opUnion, record.Type{Kind: record.Union})
	for _, schema := range branches {
		branch, err := c.compile(schema, namespace)
		if err != nil {
			return nil, err
		}
		if branch.op == opUnion {
			return nil, errors.New("a union holds a union")
		}
		if n.branches = append(n.branches, branch); branch.op != opNull {
			n.typ.Fields = append(n.typ.Fields, record.Field{Type: branch.typ})
		}
	}
	switch len(n.typ.Fields) {
	case 0:
		n.typ.Kind = record.Null
	case 1:
		n.typ = n.typ.Fields[0].Type
	}
	return n, nil
}
