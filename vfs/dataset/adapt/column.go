// Package adapt shows the records that a data file stores as the rows of a table: with the table's names, order and
// types, with values for the columns that the file lacks, and without deleted rows.
package adapt

import (
	"fmt"
	"strings"

	"tuskfs/decoders/record"
)

// A Column is a field of a table's schema at any depth, or the schema itself.
type Column struct {
	Name string
	// Type is that of the table's values. The kind Any takes the values as they are stored.
	Type *record.Type
	// Children holds a struct's fields, a list's element, or a map's key and value.
	Children []*Column

	// Variant marks an Any that a file must store as a variant.
	Variant bool

	// ID, unless it is 0, finds the column in a file that has field ids. Otherwise one of Stored does.
	ID     int32
	Stored []string
	// AnyCase lets a stored name differ in letter case.
	AnyCase bool
	// Default is the value in a file that lacks the column. Nil is null.
	Default *Constant
}

// Leaf returns a column of a type that has no children.
func Leaf(t record.Type) *Column { return &Column{Type: &t} }

// Variant returns a column whose values each have a type of their own.
func Variant() *Column { return &Column{Type: &record.Type{Kind: record.Any}, Variant: true} }

// Nested returns a struct, list or map of the children.
func Nested(kind record.Kind, children ...*Column) *Column {
	c := &Column{Type: &record.Type{Kind: kind}, Children: children}
	for _, child := range children {
		if kind == record.Struct {
			c.Type.Fields = append(c.Type.Fields, record.Field{Name: record.NewName(child.Name), Type: child.Type})
		} else {
			c.Type.Key, c.Type.Elem = c.Type.Elem, child.Type
		}
	}
	return c
}

// Named gives c a name, by which files know it too, and returns it.
func (c *Column) Named(name string) *Column {
	c.Name, c.Stored = name, []string{name}
	return c
}

// AppendKey appends text that differs for any two columns that would give different values.
func (c *Column) AppendKey(dst []byte) []byte {
	dst = fmt.Appendf(dst, "(%q %s %d %q %t ", c.Name, describe(c.Type), c.ID, c.Stored, c.AnyCase)
	dst = c.Default.AppendKey(dst)
	for _, child := range c.Children {
		dst = child.AppendKey(dst)
	}
	return append(dst, ')')
}

// storedFields finds columns among the fields of a stored struct.
type storedFields struct {
	byID           map[int32]int
	byName, folded map[string]int
}

func newStoredFields(fields []record.Field) storedFields {
	s := storedFields{map[int32]int{}, map[string]int{}, map[string]int{}}
	for i := len(fields) - 1; i >= 0; i-- {
		name := fields[i].Name.String()
		s.byName[name], s.folded[strings.ToLower(name)] = i, i
		if fields[i].ID != 0 {
			s.byID[fields[i].ID] = i
		}
	}
	return s
}

func (s storedFields) find(c *Column) (int, bool) {
	if c.ID != 0 && len(s.byID) > 0 {
		i, ok := s.byID[c.ID]
		return i, ok
	}
	for _, name := range c.Stored {
		if i, ok := s.byName[name]; ok {
			return i, true
		}
		if i, ok := s.folded[strings.ToLower(name)]; ok && c.AnyCase {
			return i, true
		}
	}
	return 0, false
}

// describe names a type without its children.
func describe(t *record.Type) string {
	name := map[record.Kind]string{
		record.Any: "any", record.Null: "null", record.Bool: "boolean", record.Float32: "float",
		record.Float64: "double", record.String: "string", record.Bytes: "binary", record.UUID: "uuid",
		record.Date: "date", record.List: "list", record.Struct: "struct", record.Map: "map", record.Union: "union",
	}[t.Kind]
	switch t.Kind {
	case record.Int:
		return fmt.Sprint("int", t.Bits)
	case record.Uint:
		return fmt.Sprint("uint", t.Bits)
	case record.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case record.Time:
		return fmt.Sprintf("time(1/%d s)", t.PerSecond)
	case record.Timestamp:
		return fmt.Sprintf("timestamp(1/%d s, utc=%t)", t.PerSecond, t.UTC)
	}
	return name
}
