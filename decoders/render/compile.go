package render

import (
	"slices"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// compile returns the column that writes v as p plans. It fails where the plan changes values.
func (d dialect) compile(p *plan, v *record.Vector) (c column, ok bool) {
	c = column{dialect: d, null: d.null(), op: opScalar}
	kind := v.Type.Kind
	switch {
	case !p.keepsValues():
		return c, false
	case d.isTable() && p.fields == nil && containers.has(kind):
		inner, ok := d.json().compile(p.cell, v)
		c.op, c.children = opCell, []column{inner}
		return c, ok
	case d.isTable() && p.fields == nil:
		return c, kind != record.Union && p.cell.keepsValues()
	case d.isTable() && (kind != record.Struct || p.cell != nil):
		return c, false
	case kind == record.Struct:
		return d.compileStruct(p, v, fieldSources(v))
	case kind == record.Map && d.finite:
		return c, false
	case kind == record.List:
		c.op, p = opList, p.element()
	case kind == record.Map:
		c.op, p = opMap, p.element()
	case kind == record.Union:
		c.op = opUnion
	}
	if c.op == opScalar {
		return c, true
	}
	c.children = make([]column, len(v.Children))
	for i, child := range v.Children {
		if c.children[i], ok = d.compile(p, child); !ok {
			return c, false
		}
		c.children[i].source = i
	}
	return c, true
}

func (p *plan) keepsValues() bool {
	return p == nil || !p.first && p.spread == 0 && !p.base64 && !p.text && !p.fraction
}

func (p *plan) element() *plan {
	if p == nil {
		return nil
	}
	return p.elem
}

// A source is where a field's values come from: a child of the Vector, or else a constant.
type source struct {
	name     *record.Name
	child    int
	constant *string
}

func fieldSources(v *record.Vector) []source {
	sources := make([]source, len(v.Children))
	for i := range sources {
		sources[i] = source{name: v.Type.Fields[i].Name, child: i}
	}
	return sources
}

// compileStruct turns all that is the same in every row into the prefixes of the columns in between.
func (d dialect) compileStruct(p *plan, v *record.Vector, sources []source) (column, bool) {
	c := column{dialect: d, null: d.null(), op: opStruct}
	members, ok := arrange(p, sources)
	c.children = make([]column, 0, len(members)+1)
	text, separator := []byte("{"), ","
	if d.isTable() {
		text, separator = nil, string(d.separator)
		c.null = strings.Repeat(separator, max(p.width-1, 0))
	}
	for _, m := range members {
		if m.name == nil && !d.isTable() && !d.finite {
			continue
		}
		switch text = append(text, m.key...); {
		case m.name == nil && d.isTable():
			text = append(text, strings.Repeat(separator, m.plan.width-1)...)
		case m.name == nil || m.child < 0:
			text = d.appendOptional(text, m.constant)
		default:
			child, compiled := d.compile(m.plan, v.Children[m.child])
			child.source = m.child
			child.setPrefix(string(text))
			c.children, text, ok = append(c.children, child), text[:0], ok && compiled
		}
		text = append(text, separator...)
	}
	if d.isTable() {
		text = text[:max(len(text)-1, 0)]
	} else {
		text = closeWith(text, '}')
	}
	last := column{source: -1}
	last.setPrefix(string(text))
	c.children = append(c.children, last)
	return c, ok
}

// A member is a planned field and its source, which has no name if the Vector lacks the field.
type member struct {
	source
	plan *plan
	key  string
}

// arrange puts sources in the planned order. It fails if one has no place, or if a field is spread.
func arrange(p *plan, sources []source) ([]member, bool) {
	members := make([]member, 0, len(sources))
	if p == nil || p.fields == nil {
		for _, from := range sources {
			members = append(members, member{source: from, key: spell.JSONKey(from.name)})
		}
		return members, true
	}
	for i, field := range p.fields {
		if members = append(members, member{plan: field}); field.spread > 0 {
			return nil, false
		}
		if p.keys != nil {
			members[i].key = p.keys[i]
		}
	}
	filled := make([]int32, len(p.fields))
	for guess, from := range sources {
		slot := p.slot(from.name.String(), guess, filled)
		if slot < 0 {
			return nil, false
		}
		filled[slot], members[slot].source = 1, from
	}
	return members, true
}

func (s *shaper) Batch(v *record.Vector) error {
	if v.Type.Kind != record.Struct || len(v.Present) > 0 || len(s.layout.row.fields) == 0 && s.dialect.isTable() {
		return v.EmitValues(s)
	}
	return s.out.batch.write(v, s, &s.out.output, s.compileRow, func() error {
		s.out.buf = append(s.out.buf, ',')
		return s.endLine()
	})
}

// compileRow does for a Vector what completeRow does for a tape.
func (s *shaper) compileRow(v *record.Vector) ([]column, bool) {
	sources := fieldSources(v)
	for i := range sources {
		sources[i].name = s.shownName(sources[i].name)
	}
	for i, name := range s.partitionNames {
		sources = append(sources, source{name: name, child: -1, constant: s.partitionValues[i]})
	}
	sources = slices.DeleteFunc(sources, func(from source) bool { return !s.layout.shows(from.name.String()) })
	row, ok := s.dialect.compileStruct(s.layout.row, v, sources)
	return []column{row}, ok
}
