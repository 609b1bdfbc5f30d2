package selection

import (
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
	"tuskfs/selection/shape"
)

// maxColumnarDepth is how many lists, structs and maps may hold one another in a Columnar view. Arrow's readers
// refuse more than 64 levels, and a map takes two.
const maxColumnarDepth = 30

// Type returns the struct that holds the records of a Columnar view. The caller must not change it.
// A field with Features may be given as a list of at most one value.
func (l *Layout) Type() *record.Type { return l.row.typ }

// columnar plans the values of s, and gives them their one type.
func (p *planner) columnar(s *shape.Shape, outer bool) *plan {
	p.depth++
	defer func() { p.depth-- }()
	n, kinds := &plan{width: 1}, s.Kinds()
	switch {
	case kinds&shape.Containers == 0:
		n.typ = s.ScalarType(p.PreferMicros)
	case s.Recursive || p.depth > maxColumnarDepth:
	case kinds == shape.KindsOf(record.Struct) && len(s.Fields) > 0:
		p.object(n, s, s.Ordered(), outer)
	case kinds == shape.KindsOf(record.List):
		n.elem = p.columnar(s.Elem, false)
		n.typ = &record.Type{Kind: record.List, Elem: n.elem.typ}
	case kinds == shape.KindsOf(record.Map) && s.Key.Nulls == 0:
		if key := p.columnar(s.Key, false); key.keepsValues() && key.typ.Kind != record.Null {
			n.key, n.elem = key, p.columnar(s.Value, false)
			n.typ = &record.Type{Kind: record.Map, Key: key.typ, Elem: n.elem.typ}
		}
	}
	if n.typ == nil {
		p.retypes = true
		return &plan{width: 1, text: true, typ: &record.Type{Kind: record.String}}
	}
	return n
}

// structType returns the type of a struct whose fields have their types and names.
func (p *plan) structType() *record.Type {
	t := &record.Type{Kind: record.Struct}
	var add func(*plan)
	add = func(field *plan) {
		for range field.spread {
			add(field.elem)
		}
		if field.spread == 0 {
			field.typ.Features = field.first
			t.Fields = append(t.Fields, record.Field{Name: p.names[len(t.Fields)], Type: field.typ})
		}
	}
	for _, field := range p.fields {
		add(field)
	}
	return t
}

// keepsValues tells whether the values have the plan's type as they are stored, at every depth.
func (p *plan) keepsValues() bool {
	if p.text || p.spread > 0 || len(p.index) < len(p.fields) {
		return false
	}
	changes := func(inner *plan) bool { return inner != nil && !inner.keepsValues() }
	return !changes(p.elem) && !slices.ContainsFunc(p.fields, changes)
}

func undecidedCells(root *shape.Shape) map[string]cell.Types {
	forms := map[string]cell.Types{}
	for _, field := range root.Fields {
		if field.Untyped && !field.Cells.IsText() {
			forms[field.Name] = field.Cells
		}
	}
	return forms
}

// fitsAsStored tells whether records that root describes have the layout's Type without being selected,
// once the partition columns are appended.
func (l *Layout) fitsAsStored(root *shape.Shape) bool {
	yields := func(f *shape.Shape) bool { return yieldsName(f.Name, l.partitionKeys) }
	return l.options.Form == Columnar && len(l.options.named()) == 0 && l.row.keepsValues() &&
		root.Kinds()&^shape.KindsOf(record.Struct) == 0 && !slices.ContainsFunc(root.Fields, yields)
}
