package batch

import (
	"github.com/apache/arrow-go/v18/arrow"

	"tuskfs/decoders/record"
)

func (b *builder) Null() {
	if b.at == b.root {
		b.BeginStruct()
		b.EndStruct()
	} else if b.err == nil {
		b.addNulls(b.at, 1)
	}
}

func (b *builder) addNulls(c *Column, n int) {
	if !b.admit(n * (offsetSize + c.Width)) {
		return
	}
	for i := range n {
		c.Nulls = append(c.Nulls, int32(c.Len+i))
	}
	switch {
	case c.Offsets != nil:
		for range n {
			c.Offsets = append(c.Offsets, c.Offsets[c.Len])
		}
	case c.Width > 0:
		clear(c.extend(n * c.Width))
	default:
		for _, field := range c.Children {
			b.addNulls(field, n)
		}
	}
	c.Len += n
}

// leave ends the value that b is in.
func (b *builder) leave() { b.at, b.in = b.in, b.in.parent }

func (b *builder) BeginStruct() {
	c := b.at
	if c.kind != record.Struct {
		b.misfit()
		return
	}
	b.in, c.next, c.filled = c, 0, 0
	if c == b.root && len(b.constants) > 0 {
		c.filled = len(b.constants)
		b.addConstants(1)
	}
}

func (b *builder) Field(name *record.Name) {
	c := b.in
	if i := c.next; uint(i) < uint(len(c.Children)) {
		if field := c.Children[i]; field.name == name && field.Len == c.Len {
			b.at, c.next, c.filled = field, i+1, c.filled+1
			return
		}
	}
	b.findField(name)
}

// findField is Field for one that is out of order, or whose Name is new.
func (b *builder) findField(name *record.Name) {
	c := b.in
	i, known := c.byName[name.String()]
	if !known || c.Children[i].Len != c.Len { // The struct may have had this field already.
		b.misfit()
		return
	}
	b.at, c.next, c.filled = c.Children[i], i+1, c.filled+1
	b.at.name = name
}

func (b *builder) EndStruct() {
	c := b.in
	if c.filled < len(c.Children) {
		for _, field := range c.Children {
			if field.Len == c.Len {
				b.addNulls(field, 1)
			}
		}
	}
	if b.err == nil {
		c.Len++
		b.leave()
	}
}

func (b *builder) BeginList(elem record.Kind) {
	switch c := b.at; {
	case c.kind == record.List:
		b.in, b.at = c, c.Children[0]
	case c.Type.Features && b.in != c && (c.kind != record.Null || elem == record.Any):
		b.in, c.before = c, c.Len
	default:
		b.misfit()
	}
}

func (b *builder) EndList() {
	switch c := b.in; {
	case c.kind == record.List:
		b.endEntries(c)
	case c.Len == c.before && b.err == nil:
		b.addNulls(c, 1)
	case c.Len > c.before+1:
		b.misfit()
	}
	if b.err == nil {
		b.leave()
	}
}

// endEntries ends a list or map after the entries that its children have.
func (b *builder) endEntries(c *Column) {
	if b.admit(offsetSize) {
		c.Offsets = append(c.Offsets, int32(c.Children[0].Len))
		c.Len++
	}
}

func (b *builder) Ints(v []int64) {
	switch c := b.at; {
	case len(v) == 1 && c.Type.Features && b.in != c:
		b.Int(v[0])
	case c.kind == record.List && c.Children[0].kind == record.Int && c.Children[0].Width == 8:
		b.addValues(c.Children[0], arrow.GetBytes(v))
		b.endEntries(c)
	default:
		b.BeginList(record.Int)
		for _, n := range v {
			b.Int(n)
		}
		b.EndList()
	}
}

func (b *builder) Float32s(v []float32) {
	switch c := b.at; {
	case len(v) == 1 && c.Type.Features && b.in != c:
		b.Float32(v[0])
	case c.kind == record.List && c.Children[0].kind == record.Float32:
		b.addValues(c.Children[0], arrow.GetBytes(v))
		b.endEntries(c)
	default:
		b.BeginList(record.Float32)
		for _, f := range v {
			b.Float32(f)
		}
		b.EndList()
	}
}

func (b *builder) BeginMap() {
	if b.in = b.at; b.in.kind != record.Map {
		b.misfit()
	}
}

func (b *builder) MapKey() {
	if b.err == nil {
		b.at = b.in.Children[0]
	}
}

func (b *builder) MapValue() {
	if b.err == nil {
		b.at = b.in.Children[1]
	}
}

func (b *builder) EndMap() {
	if c := b.in; b.err == nil {
		b.leave()
		b.endEntries(c)
	}
}
