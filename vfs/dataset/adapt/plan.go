package adapt

import (
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A plan makes the vectors of one column from those that one file stores.
type plan struct {
	column *Column
	typ    *record.Type
	// from is the column's position among the children of its stored parent, or absent.
	from     int
	children []*plan
	// cast, if set, changes a leaf's values.
	cast cast
	// constant is the value of a column that is absent.
	constant *Constant
}

const absent = -1

// Constants gives some columns their value in a file that lacks them. A nil value is null.
type Constants map[*Column]*Constant

func (values Constants) plan(c *Column, stored *record.Type) (p *plan, err error) {
	p = &plan{column: c, typ: c.Type}
	switch kind := c.Type.Kind; {
	case c.Variant && stored.Kind != record.Any && stored.Kind != record.Null:
		err = format.Errorf(format.ErrUnsupported, format.NoOffset, "variant column %q is not marked as one in the file", c.Name)
	case kind == record.Any:
		p.typ = stored
	case kind == record.Struct && stored.Kind == kind:
		err = values.planFields(p, stored)
	case kind == record.List && stored.Kind == kind:
		err = values.planElements(p, stored.Elem)
	case kind == record.Map && stored.Kind == kind:
		err = values.planElements(p, stored.Key, stored.Elem)
	case kind == record.Map && isPairs(stored):
		err = values.planElements(p, stored.Elem.Fields[0].Type, stored.Elem.Fields[1].Type)
	case stored.Kind != record.Null:
		var ok bool
		if p.cast, ok = findCast(stored, c.Type); !ok {
			err = format.Errorf(format.ErrUnsupported, format.NoOffset,
				"column %q is stored as %s, and the table says %s", c.Name, describe(stored), describe(c.Type))
		}
	}
	p.retype()
	return p, err
}

// isPairs tells whether t is the list in which Avro keeps a map whose keys are not strings.
func isPairs(t *record.Type) bool {
	return t.Kind == record.List && t.Elem.Kind == record.Struct && len(t.Elem.Fields) == 2
}

func (values Constants) planFields(p *plan, stored *record.Type) error {
	fields := newStoredFields(stored.Fields)
	for _, c := range p.column.Children {
		i, ok := fields.find(c)
		if !ok {
			p.children = append(p.children, values.planAbsent(c))
			continue
		}
		child, err := values.plan(c, stored.Fields[i].Type)
		if err != nil {
			return err
		}
		child.from, p.children = i, append(p.children, child)
	}
	return nil
}

func (values Constants) planAbsent(c *Column) *plan {
	value, given := values[c]
	if !given {
		value = c.Default
	}
	p := &plan{column: c, typ: c.Type, from: absent, constant: value}
	if value != nil && (value.Type().Kind != c.Type.Kind || value.Type().UTC != c.Type.UTC) {
		p.typ = value.Type()
	}
	return p
}

func (values Constants) planElements(p *plan, stored ...*record.Type) error {
	for i, t := range stored {
		child, err := values.plan(p.column.Children[i], t)
		if err != nil {
			return err
		}
		child.from, p.children = i, append(p.children, child)
	}
	return nil
}

// storedPath returns the stored names for a path of fields, or nil unless the values there are spelt as stored.
func (p *plan) storedPath(path []string, stored *record.Type) (names []string) {
	for _, name := range path {
		i := slices.IndexFunc(p.children, func(child *plan) bool { return child.column.Name == name })
		if i < 0 || stored.Kind != record.Struct || p.children[i].from == absent {
			return nil
		}
		p = p.children[i]
		field := stored.Fields[p.from]
		isNamesake := func(other record.Field) bool { return other.Name.String() == field.Name.String() }
		if slices.IndexFunc(stored.Fields, isNamesake) != p.from {
			return nil
		}
		names, stored = append(names, field.Name.String()), field.Type
	}
	if stored.Kind != p.typ.Kind {
		return nil
	}
	return names
}

// retype gives p a type of its own if that of a child is not the table's.
func (p *plan) retype() {
	if slices.ContainsFunc(p.children, func(child *plan) bool { return child.typ != child.column.Type }) {
		p.typ = p.typeOfChildren()
	}
}

func (p *plan) typeOfChildren() *record.Type {
	columns := make([]*Column, len(p.children))
	for i, child := range p.children {
		columns[i] = &Column{Name: child.column.Name, Type: child.typ}
	}
	return Nested(p.typ.Kind, columns...).Type
}

// apply returns the table's values for stored ones, with which they share memory.
func (p *plan) apply(stored *record.Vector) (*record.Vector, error) {
	switch kind := p.column.Type.Kind; {
	case kind == record.Any:
		return stored, nil
	case stored.Type.Kind == record.Null:
		return nulls(p.typ, stored.Len), nil
	case kind == record.Map && stored.Type.Kind == record.List:
		if len(stored.Children[0].Present) > 0 {
			return nil, p.misfit("a null in place of a map's entry")
		}
		return p.applyChildren(stored, stored.Children[0].Children)
	case kind == record.Struct || kind == record.List || kind == record.Map:
		return p.applyChildren(stored, stored.Children)
	}
	out := *stored
	if p.cast != nil && !p.cast(withoutDictionary(&out)) {
		return nil, p.misfit("a value that does not fit " + describe(p.typ))
	}
	out.Type = p.typ
	return &out, nil
}

func (p *plan) misfit(what string) error {
	return format.Errorf(format.ErrMalformed, format.NoOffset, "column %q holds %s", p.column.Name, what)
}

func (p *plan) applyChildren(stored *record.Vector, children []*record.Vector) (_ *record.Vector, err error) {
	out := &record.Vector{Type: p.typ, Len: stored.Len, Present: stored.Present, Ends: stored.Ends}
	out.Children = make([]*record.Vector, len(p.children))
	present := stored.Count()
	for i, child := range p.children {
		switch {
		case child.from != absent:
			if out.Children[i], err = child.apply(children[child.from]); err != nil {
				return nil, err
			}
		case child.constant != nil:
			out.Children[i] = child.constant.repeat(present)
		default:
			out.Children[i] = nulls(child.typ, present)
		}
	}
	return out, nil
}

// nulls returns a Vector of that many nulls.
func nulls(t *record.Type, count int) *record.Vector {
	v := &record.Vector{Type: t, Len: count, Present: make([]bool, count)}
	if t.Kind == record.Any {
		v.Type = &record.Type{Kind: record.Null}
	}
	for _, child := range childTypes(t) {
		v.Children = append(v.Children, nulls(child, 0))
	}
	return v
}

// childTypes returns the types of the children that a Vector of type t has.
func childTypes(t *record.Type) (types []*record.Type) {
	switch t.Kind {
	case record.List:
		return []*record.Type{t.Elem}
	case record.Map:
		return []*record.Type{t.Key, t.Elem}
	}
	for _, field := range t.Fields {
		types = append(types, field.Type)
	}
	return types
}
