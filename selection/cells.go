package selection

import (
	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
)

// typeCells returns decode with the cells of delimited text converted to their columns' types, if they have any.
func (l *Layout) typeCells(schema *record.Type, decode func(record.Sink) error) func(record.Sink) error {
	if len(l.cellTypes)+len(l.cellForms) == 0 || len(schema.Fields) == 0 || !schema.Fields[0].Type.Untyped {
		return decode
	}
	return func(out record.Sink) error {
		return decode(&cellTyper{Sink: out, types: l.cellTypes, forms: l.cellForms})
	}
}

// A cellTyper converts records that are structs of cells.
type cellTyper struct {
	record.Sink
	types map[string]*record.Type
	// forms, if set, holds the columns whose cells must be checked, because the survey may have missed some.
	forms map[string]cell.Types
	// column is the name of the next value, and next its type or nil.
	column string
	next   *record.Type
	err    error

	// rows is the last Vector once it was converted, and stored the type that it had before.
	rows   record.Vector
	stored *record.Type
}

func (c *cellTyper) Field(name *record.Name) {
	c.column, c.next = name.String(), c.types[name.String()]
	c.Sink.Field(name)
}

// check fails unless the cells leave their column's type as it is.
func (c *cellTyper) check(column string, cells *record.Vector) {
	surveyed, ok := c.forms[column]
	if !ok {
		return
	}
	forms := surveyed
	for i := range cells.Ends {
		forms.See(cells.BytesAt(i))
	}
	if forms.Type() != surveyed.Type() {
		c.err = ErrUnsurveyed
	}
}

func (c *cellTyper) EndRecord() error {
	if c.err != nil {
		return c.err
	}
	return c.Sink.EndRecord()
}

func (c *cellTyper) Bytes(text []byte) {
	c.check(c.column, &record.Vector{Data: text, Ends: []uint32{uint32(len(text))}})
	if c.next == nil {
		c.Sink.Bytes(text)
	} else {
		cell.Emit(c.Sink, c.next, text)
	}
}

// Batch implements record.BatchSink.
func (c *cellTyper) Batch(v *record.Vector) error {
	if c.stored != v.Type {
		c.stored, c.rows = v.Type, *emptyStruct(v, len(v.Children))
		for _, field := range v.Type.Fields {
			column := &record.Vector{Type: c.types[field.Name.String()]}
			if column.Type == nil {
				column.Type = field.Type
			}
			addField(&c.rows, field.Name, column)
		}
	}
	for i, cells := range v.Children {
		if c.check(v.Type.Fields[i].Name.String(), cells); c.err != nil {
			return c.err
		}
		if t := c.rows.Type.Fields[i].Type; t.Untyped {
			c.rows.Children[i] = cells
		} else {
			cell.Convert(c.rows.Children[i], t, cells)
		}
	}
	c.rows.Len = v.Len
	return c.rows.Emit(c.Sink)
}
