package render

import (
	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// A batch writes the rows of Vectors straight from their slices. It gives the same bytes as going value by value.
type batch struct {
	// row was compiled for Vectors of this type. It is nil if they must go value by value.
	compiledFor *record.Type
	row         []column
}

// write gives out the rows of v, each ended by endLine, or else gives sink their values.
func (b *batch) write(
	v *record.Vector, sink record.Sink, out *output,
	compile func(*record.Vector) ([]column, bool), endLine func() error,
) error {
	if b.compiledFor != v.Type {
		row, ok := compile(v)
		if b.compiledFor, b.row = v.Type, row; !ok {
			b.row = nil
		}
	}
	if b.row == nil || !bind(b.row, []*record.Vector{v}) {
		return v.EmitValues(sink)
	}
	for range v.Len {
		out.buf = appendColumns(out.buf, b.row, out.line+out.limit)
		if err := endLine(); err != nil {
			return err
		}
	}
	return nil
}

// bind points columns at the first entries of their vectors, and tells whether they can be written.
func bind(columns []column, vectors []*record.Vector) bool {
	for i := range columns {
		c := &columns[i]
		if c.source < 0 {
			continue
		}
		v := vectors[c.source]
		c.vector, c.values, c.present, c.codes, c.entry, c.value = v, v, v.Present, v.Codes, 0, 0
		var ok bool
		switch c.op {
		case opCell:
			ok, c.present = bind(c.children, vectors[c.source:]), nil
		case opStruct, opList, opMap, opUnion:
			ok = bind(c.children, v.Children)
		default:
			ok = c.bindScalars()
		}
		if !ok {
			return false
		}
	}
	return true
}

// mostBatchText bounds the text of a Vector whose values are written without being measured first.
const mostBatchText = 64 << 20

func (c *column) bindScalars() bool {
	v := c.vector
	c.op = scalarOp(v.Type.Kind)
	switch {
	case len(v.Codes) > 0:
		c.values = &v.Dictionary.Values
		if len(c.values.Data) > mostBatchText {
			return false
		}
		c.bindDictionary()
	case v.Type.Kind == record.Bool:
		c.bindWords([]word{newWord("false"), newWord("true"), newWord(c.null)})
	case c.op == opBytes && isText(v):
		if c.op = opText; c.dialect.isVerbatim(v.Data) {
			c.op = opVerbatim
		}
	}
	return len(v.Data) <= mostBatchText
}

func scalarOp(kind record.Kind) op {
	switch kind {
	case record.Null:
		return opNull
	case record.Int:
		return opInt
	case record.Float32:
		return opFloat32
	case record.Float64:
		return opFloat64
	case record.String, record.Bytes:
		return opBytes
	}
	return opScalar
}

// isVerbatim tells whether no part of text needs more than copying.
func (d dialect) isVerbatim(text []byte) bool {
	if d.isTable() {
		return !d.excel && !d.needsQuotes(text)
	}
	return !spell.NeedsEscapes(text)
}
