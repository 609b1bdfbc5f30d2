package text

import (
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// WriteBatch writes each entry of v straight from its slices, and ends it with sink.EndRecord. That gives the same
// bytes as giving sink, which embeds w, the values one by one. If v is a table's rows, gaps holds what comes before
// each field and after the last.
func (w *Writer) WriteBatch(v *record.Vector, sink record.Sink, gaps []string) error {
	if !w.row.bind(v, w.Style, gaps) {
		return v.EmitValues(sink)
	}
	row := []column{w.row}
	for range v.Len {
		w.Buf = append(appendColumns(w.Buf, row, w.Start+w.Limit), ',')
		if err := sink.EndRecord(); err != nil {
			return err
		}
	}
	return nil
}

// bind points c at the first entry of v, and tells whether v can be written as a batch.
func (c *column) bind(v *record.Vector, style spell.Style, gaps []string) bool {
	*c = column{
		style: style, null: style.Null(), children: c.children[:0], words: c.words,
		vector: v, values: v, present: v.Present, codes: v.Codes,
	}
	switch kind := v.Type.Kind; {
	case kind < record.List:
		return c.bindScalars()
	case kind == record.Union:
		c.op = opUnion
	case style.IsCell() && gaps == nil:
		inner := c.addChild()
		ok := inner.bind(v, style.JSON(), nil)
		c.op, inner.present = opCell, nil
		return ok
	case kind == record.List:
		c.op = opList
	case kind == record.Map:
		c.op = opMap
		return c.addChild().bind(v.Children[0], spell.Style{}, nil) && c.addChild().bind(v.Children[1], style, nil)
	default:
		return c.bindFields(gaps)
	}
	for _, child := range v.Children {
		if !c.addChild().bind(child, style, nil) {
			return false
		}
	}
	return true
}

// addChild returns one more child, which may hold the memory of an earlier batch.
func (c *column) addChild() *column {
	c.children = slices.Grow(c.children, 1)[:len(c.children)+1]
	return &c.children[len(c.children)-1]
}

// bindFields gives each field of a struct the text before it as its prefix.
func (c *column) bindFields(gaps []string) bool {
	if gaps == nil {
		gaps = objectGaps(c.vector.Type.Fields)
	}
	c.op, c.children = opStruct, slices.Grow(c.children, len(gaps))
	for i, gap := range gaps {
		child := c.addChild()
		if i == len(c.vector.Children) {
			*child = column{op: opNothing}
		} else if !child.bind(c.vector.Children[i], c.style, nil) {
			return false
		}
		child.prefix = gap
		copy(child.head[:], gap)
	}
	return true
}

func objectGaps(fields []record.Field) []string {
	if len(fields) == 0 {
		return []string{"{}"}
	}
	gaps, before := make([]string, 0, len(fields)+1), "{"
	for _, field := range fields {
		gaps, before = append(gaps, before+spell.JSONKey(field.Name)), ","
	}
	return append(gaps, "}")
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
	case c.op == opBytes && v.IsText():
		if c.op = opText; c.style.IsVerbatim(v.Data) {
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
