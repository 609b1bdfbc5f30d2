// Package batch is what the typed outputs share: it gathers records into columns of one type each.
package batch

import (
	"slices"
	"unicode/utf8"

	"tuskfs/decoders/record"
)

// offsetSize is what an entry takes in Offsets or in Nulls.
const offsetSize = 4

// A Column holds the entries of one field as Arrow lays them out. A null takes the room of a zero or of an empty
// value, and each field of a null struct is null.
type Column struct {
	Type *record.Type
	// Len counts the entries, and Nulls lists those that are null, in order.
	Len   int
	Nulls []int32
	// Data holds values of Width bytes each, in little-endian order, or strings back to back if Width is 0.
	// A Bool takes a byte.
	Data  []byte
	Width int
	// Offsets tells where each string, list or map starts, and then where the last one ends.
	Offsets []int32
	// Children holds a Struct's fields, a List's elements, or a Map's keys and values.
	Children []*Column

	kind record.Kind
	// name is the Name that the field was last given under.
	name   *record.Name
	parent *Column
	// byName finds a Struct's fields.
	byName map[string]int
	// next is where a Struct's next field probably is, and filled counts those that the unfinished struct has.
	next, filled int
	// before is Len at the start of a list that stands for its one value.
	before int
}

func newColumn(t *record.Type, parent *Column) *Column {
	c := &Column{Type: t, Width: Width(t), kind: t.Kind, parent: parent}
	switch t.Kind {
	case record.String, record.Bytes:
		c.Offsets = []int32{0}
	case record.List:
		c.Offsets, c.Children = []int32{0}, []*Column{newColumn(t.Elem, c)}
	case record.Map:
		c.Offsets, c.Children = []int32{0}, []*Column{newColumn(t.Key, c), newColumn(t.Elem, c)}
	case record.Struct:
		c.byName = make(map[string]int, len(t.Fields))
		for i, field := range t.Fields {
			child := newColumn(field.Type, c)
			child.name = field.Name
			c.Children, c.byName[field.Name.String()] = append(c.Children, child), i
		}
	}
	return c
}

// Width returns how many bytes a value of t takes in a Column, or 0 if that is not fixed.
func Width(t *record.Type) int {
	switch k := t.Kind; {
	case k == record.Bool:
		return 1
	case k == record.Int, k == record.Uint:
		return t.Bits / 8
	case k == record.Float32, k == record.Date, k == record.Time && t.PerSecond == 1e3:
		return 4
	case k == record.Float64, k == record.Time, k == record.Timestamp:
		return 8
	case k == record.Decimal && t.Precision > maxDecimal128:
		return 32
	case k == record.Decimal, k == record.UUID:
		return 16
	}
	return 0
}

// Stretches yields the start and end of each stretch of entries that are not null.
func (c *Column) Stretches(yield func(start, end int) bool) {
	start := 0
	for _, null := range c.Nulls {
		if int(null) > start && !yield(start, int(null)) {
			return
		}
		start = int(null) + 1
	}
	if start < c.Len {
		yield(start, c.Len)
	}
}

// extend lengthens Data by n bytes, and returns them to be filled.
func (c *Column) extend(n int) []byte {
	start := len(c.Data)
	if start+n > cap(c.Data) {
		c.Data = slices.Grow(c.Data, max(n, start/2))
	}
	c.Data = c.Data[:start+n]
	return c.Data[start:]
}

// truncate keeps the first n entries.
func (c *Column) truncate(n int) {
	nulls, _ := slices.BinarySearch(c.Nulls, int32(n))
	c.Len, c.Nulls = n, c.Nulls[:nulls]
	if c.Offsets != nil {
		c.Offsets, n = c.Offsets[:n+1], int(c.Offsets[n])
	}
	if c.kind == record.String || c.kind == record.Bytes {
		c.Data = c.Data[:n]
	} else {
		c.Data = c.Data[:n*c.Width]
	}
	for _, child := range c.Children {
		child.truncate(n)
	}
}

// isValid checks what is quicker to check of a whole column: that strings are UTF-8, and that no key is null.
func (c *Column) isValid() bool {
	if c.kind == record.String {
		splitsLetter := func(at int32) bool { return int(at) < len(c.Data) && !utf8.RuneStart(c.Data[at]) }
		return !slices.ContainsFunc(c.Offsets, splitsLetter) && record.IsText(c.Data)
	}
	invalid := func(child *Column) bool { return !child.isValid() }
	return (c.kind != record.Map || len(c.Children[0].Nulls) == 0) && !slices.ContainsFunc(c.Children, invalid)
}

// AppendBits appends a Column's Bools with one bit for each, the first in the lowest.
func AppendBits(dst, bools []byte) []byte {
	for eight := range slices.Chunk(bools, 8) {
		var packed byte
		for i, bit := range eight {
			packed |= bit << i
		}
		dst = append(dst, packed)
	}
	return dst
}
