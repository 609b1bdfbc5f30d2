package selection

import (
	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

// Batch passes on a Vector whole where the plan only chooses, orders and names its columns.
// Whatever changes a value goes over the tape.
func (s *selector) Batch(v *record.Vector) error {
	mayRepeatKeys := s.layout.options.Typed && shape.Reaches(v.Type, shape.KindsOf(record.Map), shape.Containers)
	if v.Type.Kind == record.Struct && len(v.Present) == 0 && !mayRepeatKeys {
		rows := s.completeRows(v)
		if rows = arrange(s.layout.row, s.layout.choice.vector(rows)); rows != nil {
			s.selected += v.Len
			return rows.Emit(s.out)
		}
	}
	return v.EmitValues(s)
}

var nullType, stringType = &record.Type{Kind: record.Null}, &record.Type{Kind: record.String}

// completeRows does for a Vector what completeRow does for a tape.
func (s *selector) completeRows(v *record.Vector) *record.Vector {
	rows := emptyStruct(v, len(v.Children)+len(s.partitions))
	for i, child := range v.Children {
		addField(rows, s.shownName(v.Type.Fields[i].Name), child)
	}
	for _, p := range s.partitions {
		column := &record.Vector{Type: nullType, Len: v.Len}
		if p.numbers {
			column = s.layout.origin.numbers(s.selected, v.Len)
		} else if p.value != nil {
			column.Type, column.Codes, column.Dictionary = stringType, make([]uint32, v.Len), p.value
		}
		addField(rows, p.name, column)
	}
	return rows
}

// emptyStruct returns a Vector of structs that are null where those of v are, with room for n fields.
func emptyStruct(v *record.Vector, n int) *record.Vector {
	t := &record.Type{Kind: record.Struct, Fields: make([]record.Field, 0, n)}
	return &record.Vector{Type: t, Len: v.Len, Present: v.Present, Children: make([]*record.Vector, 0, n)}
}

func addField(to *record.Vector, name *record.Name, field *record.Vector) {
	to.Type.Fields = append(to.Type.Fields, record.Field{Name: name, Type: field.Type})
	to.Children = append(to.Children, field)
}

func (p *plan) changesValues() bool {
	return p.first || p.spread > 0 || p.base64 || p.text || p.fraction
}

// arrange returns v as p plans it, sharing its values. It returns nil if that takes more than moving columns.
func arrange(p *plan, v *record.Vector) *record.Vector {
	switch kind := v.Type.Kind; {
	case p.changesValues():
		return nil
	case kind == record.Struct && p.fields != nil:
		if to := emptyStruct(v, len(v.Children)); arrangeFields(to, p, v, p.names) {
			return to
		}
		return nil
	case kind == record.List && p.elem != nil:
		list, elem := *v, arrange(p.elem, v.Children[0])
		if elem == nil {
			return nil
		}
		list.Type, list.Children = &record.Type{Kind: kind, Elem: elem.Type}, []*record.Vector{elem}
		return &list
	case kind == record.Map && p.key != nil && !p.keepsValues():
		return nil
	case kind == record.Union && (p.fields != nil || p.elem != nil):
		return nil
	}
	return v
}

// arrangeFields adds the planned fields of v to a struct, under the first of names.
func arrangeFields(to *record.Vector, p *plan, v *record.Vector, names []*record.Name) bool {
	found, slot := make([]int32, len(p.fields)), -1
	for i, field := range v.Type.Fields {
		if slot = p.slot(field.Name.String(), slot+1, found); slot < 0 {
			return false
		}
		found[slot] = int32(i + 1)
	}
	for f, field := range p.fields {
		switch {
		case found[f] > 0:
			if !arrangeField(to, field, v.Children[found[f]-1], names) {
				return false
			}
		case field.spread > 0:
			return false
		case !field.optional:
			addField(to, names[0], &record.Vector{Type: nullType, Len: to.Count()})
		}
		names = names[field.width:]
	}
	return true
}

func arrangeField(to *record.Vector, p *plan, v *record.Vector, names []*record.Name) bool {
	if p.flattened {
		return v.Type.Kind == record.Struct && p.rest == nil && !p.first && arrangeFields(to, p, nullsMovedIn(v), names)
	}
	if v = arrange(p, v); v != nil {
		addField(to, names[0], v)
	}
	return v != nil
}

// nullsMovedIn returns structs of which none is null: where one of v is, each of its fields is.
func nullsMovedIn(v *record.Vector) *record.Vector {
	if len(v.Present) == 0 {
		return v
	}
	structs := &record.Vector{Type: v.Type, Len: v.Len}
	for _, child := range v.Children {
		field, entry := *child, 0
		field.Len, field.Present = v.Len, make([]bool, v.Len)
		for i, present := range v.Present {
			if present {
				field.Present[i] = len(child.Present) == 0 || child.Present[entry]
				entry++
			}
		}
		structs.Children = append(structs.Children, &field)
	}
	return structs
}
