package batch

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"tuskfs/decoders/record"
)

// firstStep is how many records of a Vector are copied before anything is known of their size.
const firstStep = 16

// Batch implements record.BatchSink.
func (b *builder) Batch(v *record.Vector) error {
	if v.Type.Kind != record.Struct || len(v.Present) > 0 {
		return v.EmitValues(b)
	}
	rows := copier{builder: b, to: b.root, from: v}
	for done, step := 0, firstStep; done < v.Len; {
		n, before := min(step, v.Len-done), b.size
		b.addConstants(n)
		rows.copyEntries(n)
		perRecord := (b.size-before)/n + 1
		if b.err == nil {
			b.at = b.root
		}
		if err := b.EndRecord(); err != nil {
			return err
		}
		done, step = done+n, min(16*step, (batchSize-b.size)/perRecord+1)
	}
	return nil
}

// A copier adds the entries of a Vector to a Column, some at a time.
type copier struct {
	*builder
	to           *Column
	from         *record.Vector
	entry, value int
	// children is made for the first nested value. missing holds the fields that the Vector lacks.
	children []copier
	missing  []*Column
}

func (c *copier) copyEntries(n int) {
	switch {
	case n == 0 || c.err != nil:
	case c.from.Type.Kind == record.Null:
		c.addNulls(c.to, n)
	case len(c.from.Present) == 0:
		c.copyValues(n)
	default:
		for rest := c.from.Present[c.entry : c.entry+n]; len(rest) > 0 && c.err == nil; {
			alike := slices.Index(rest, !rest[0])
			if alike < 0 {
				alike = len(rest)
			}
			if rest[0] {
				c.copyValues(alike)
			} else {
				c.addNulls(c.to, alike)
			}
			rest = rest[alike:]
		}
	}
	c.entry += n
}

// copyValues copies the next n entries, none of which is null.
func (c *copier) copyValues(n int) {
	from, to, start, end := c.from, c.to, c.value, c.value+n
	c.value = end
	kind, plain := from.Type.Kind, len(from.Codes) == 0
	isText := (kind == record.String || kind == record.Bytes) && (to.kind == record.String || to.kind == record.Bytes)
	switch {
	case isText && plain:
		c.copyStrings(start, end)
	case isText:
		for _, code := range from.Codes[start:end] {
			c.addBytes(to, from.Dictionary.Values.BytesAt(int(code)))
		}
	case kind != to.kind || !plain:
		c.convert(start, end)
	case kind == record.Struct:
		c.copyStructs(n)
	case kind == record.List || kind == record.Map:
		c.copyLists(start, end)
	case kind == record.Float32:
		c.addValues(to, arrow.GetBytes(from.Float32s[start:end]))
	case kind == record.Float64:
		c.addValues(to, arrow.GetBytes(from.Float64s[start:end]))
	case to.Width == 8 && hasSameWords(from.Type, to.Type):
		c.addValues(to, arrow.GetBytes(from.Ints[start:end]))
	case kind == record.Bool:
		out := roomFor[int8](c, n)
		for i := range out {
			out[i] = int8(min(uint64(from.Ints[start+i]), 1))
		}
	case to.Width == 4 && (kind == record.Int || kind == record.Date):
		c.copyInt32s(from.Ints[start:end])
	case kind == record.Timestamp && len(from.Nanos) > 0 && from.Type.UTC == to.Type.UTC:
		c.copyUnitless(from.Ints[start:end], from.Nanos[start:end])
	default:
		c.convert(start, end)
	}
}

// hasSameWords tells whether any 64 bits are the same value in two types of one kind.
func hasSameWords(a, b *record.Type) bool {
	return a.Kind == record.Int || a.Kind == record.Uint ||
		a.Kind == record.Timestamp && a.PerSecond == b.PerSecond && a.UTC == b.UTC
}

// roomFor adds n values to the column, and returns them to be filled. It returns none if the record is too long.
func roomFor[T int8 | int32 | int64](c *copier, n int) []T {
	if !c.admit(n * c.to.Width) {
		return nil
	}
	c.to.Len += n
	return arrow.GetData[T](c.to.extend(n * c.to.Width))
}

func (c *copier) copyInt32s(values []int64) {
	var lost int64
	out := roomFor[int32](c, len(values))
	for i, v := range values[:len(out)] {
		out[i], lost = int32(v), lost|(int64(int32(v))^v)
	}
	if lost != 0 {
		c.misfit()
	}
}

func (c *copier) copyUnitless(seconds []int64, nanos []uint32) {
	out, perSecond := roomFor[int64](c, len(seconds)), c.to.Type.PerSecond
	for i := range out {
		fraction, exact := inUnits(int64(nanos[i]), perSecond)
		units, inRange := record.Units(seconds[i], fraction, perSecond)
		if out[i] = units; !exact || !inRange {
			c.misfit()
		}
	}
}

// convert copies values one by one.
func (c *copier) convert(start, end int) {
	c.at = c.to
	values, t := c.from, c.from.Type
	if len(c.from.Codes) > 0 {
		values = &c.from.Dictionary.Values
	}
	for i := start; i < end; i++ {
		at := i
		if values != c.from {
			at = int(c.from.Codes[i])
		}
		switch t.Kind {
		case record.Bool:
			c.Bool(values.Ints[at] != 0)
		case record.Int:
			c.Int(values.Ints[at])
		case record.Uint:
			c.Uint(uint64(values.Ints[at]))
		case record.Float32:
			c.Float32(values.Float32s[at])
		case record.Float64:
			c.Float64(values.Float64s[at])
		case record.Decimal, record.UUID, record.Date, record.Time, record.Timestamp, record.Number:
			c.Logical(t, values.LogicalAt(at))
		default:
			c.misfit()
		}
	}
}

// copyEnds adds the offsets of some strings, lists or maps, and returns the stretch that they cover in the Vector.
func (c *copier) copyEnds(start, end int) (first, last uint32) {
	if start > 0 {
		first = c.from.Ends[start-1]
	}
	offsets := slices.Grow(c.to.Offsets, end-start)
	shift := offsets[c.to.Len] - int32(first)
	for _, at := range c.from.Ends[start:end] {
		offsets = append(offsets, int32(at)+shift)
	}
	c.to.Offsets, c.to.Len = offsets, c.to.Len+end-start
	c.admit((end - start) * offsetSize)
	return first, c.from.Ends[end-1]
}

func (c *copier) copyStrings(start, end int) {
	if first, last := c.copyEnds(start, end); c.admit(int(last - first)) {
		copy(c.to.extend(int(last-first)), c.from.Data[first:last])
	}
}

func (c *copier) copyLists(start, end int) {
	if c.children == nil {
		for i, child := range c.from.Children {
			c.children = append(c.children, copier{builder: c.builder, to: c.to.Children[i], from: child})
		}
	}
	first, last := c.copyEnds(start, end)
	for i := range c.children {
		c.children[i].copyEntries(int(last - first))
	}
}

func (c *copier) copyStructs(n int) {
	if c.children == nil {
		c.matchFields()
	}
	for i := range c.children {
		c.children[i].copyEntries(n)
	}
	for _, field := range c.missing {
		c.addNulls(field, n)
	}
	c.to.Len += n
}

func (c *copier) matchFields() {
	c.children, c.missing = make([]copier, 0, len(c.from.Children)), slices.Clone(c.to.Children)
	if c.to == c.root {
		for _, constant := range c.constants {
			c.missing[c.to.byName[constant.column.name.String()]] = nil
		}
	}
	for f, field := range c.from.Type.Fields {
		i, known := c.to.byName[field.Name.String()]
		if !known || c.missing[i] == nil {
			c.misfit()
			break
		}
		c.children = append(c.children, copier{builder: c.builder, to: c.missing[i], from: c.from.Children[f]})
		c.missing[i] = nil
	}
	c.missing = slices.DeleteFunc(c.missing, func(field *Column) bool { return field == nil })
}
