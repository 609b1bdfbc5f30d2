package selection

import (
	"cmp"
	"slices"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
	"tuskfs/selection/where"
)

// wildcard stands for any characters in the last step of a name that no column has.
const wildcard = "*"

// A choice tells which fields of a struct @cols and @drop leave, and in which order. It applies to the structs
// in a list too. The nil choice leaves all.
type choice struct {
	// kept, unless empty, names the only fields that are shown. whole names those of them that are kept with all
	// that they hold.
	kept, whole, dropped nameList
	// inner holds the choices within fields.
	inner map[string]*choice
}

// A nameList holds names and patterns, each with its position.
type nameList struct {
	names    map[string]int
	patterns []pattern
}

type pattern struct {
	// pieces are what lies around the wildcards.
	pieces   []string
	position int
}

func (l *nameList) len() int { return len(l.names) + len(l.patterns) }

func (l *nameList) add(name string, isPattern bool) {
	if l.names == nil {
		l.names = map[string]int{}
	}
	if _, has := l.names[name]; isPattern {
		l.patterns = append(l.patterns, pattern{strings.Split(name, wildcard), l.len()})
	} else if !has {
		l.names[name] = l.len()
	}
}

// position returns that of the name, or else of the first pattern that it matches, or -1.
func (l *nameList) position(name string) int {
	if position, ok := l.names[name]; ok {
		return position
	}
	for _, p := range l.patterns {
		if matches(p.pieces, name) {
			return p.position
		}
	}
	return -1
}

func matchesPattern(text, name string) bool {
	return strings.Contains(text, wildcard) && matches(strings.Split(text, wildcard), name)
}

func matches(pieces []string, name string) bool {
	last := len(pieces) - 1
	name, ok := strings.CutPrefix(name, pieces[0])
	for i := 1; ok && i < last; i++ {
		_, name, ok = strings.Cut(name, pieces[i])
	}
	return ok && strings.HasSuffix(name, pieces[last])
}

// resolve returns the fields on the way to what a name means in s, or nil if it means nothing there.
// The exact name of a field comes first, then a name inside a field, and last a pattern.
func resolve(s *shape.Shape, name string) (path []string, isPattern bool) {
	if s.Named(name) != nil {
		return []string{name}, false
	}
	for _, field := range s.Fields {
		rest, inside := where.Below(name, field.Name)
		for within := field; inside && within != nil; within = within.Elem {
			if path, isPattern = resolve(within, rest); path != nil {
				return append([]string{field.Name}, path...), isPattern
			}
		}
	}
	if slices.ContainsFunc(s.Fields, func(f *shape.Shape) bool { return matchesPattern(name, f.Name) }) {
		return []string{name}, true
	}
	return nil, false
}

// newChoice returns the choice among the fields of row that the options make.
// Dropping a partition column drops its stored namesake too.
func newChoice(o Options, row *shape.Shape, partitionKeys []string) *choice {
	if len(o.named()) == 0 {
		return nil
	}
	top := new(choice)
	for i, name := range o.named() {
		path, isPattern := resolve(row, name)
		if path == nil { // There is no record to tell.
			path = []string{name}
		}
		top.add(path, isPattern, i < len(o.Columns))
	}
	var namesakes []string
	for _, name := range slices.Concat(partitionKeys, o.Drop) {
		if top.dropped.position(name) >= 0 && yieldsName(name, partitionKeys) {
			namesakes = append(namesakes, name+storedSuffix)
		}
	}
	for _, name := range namesakes {
		top.dropped.add(name, false)
	}
	top.widen(false)
	return top
}

func (c *choice) add(path []string, isPattern, keep bool) {
	name := path[0]
	switch {
	case len(path) == 1 && keep:
		c.kept.add(name, isPattern)
		c.whole.add(name, isPattern)
		return
	case len(path) == 1:
		c.dropped.add(name, isPattern)
		return
	case keep:
		c.kept.add(name, false)
	}
	if c.inner == nil {
		c.inner = map[string]*choice{}
	}
	c.inner[name] = cmp.Or(c.inner[name], new(choice))
	c.inner[name].add(path[1:], isPattern, keep)
}

// widen lets a field that is kept whole have all that it holds, though some of that is named too.
func (c *choice) widen(isWhole bool) {
	if isWhole {
		c.kept = nameList{}
	}
	for name, inner := range c.inner {
		inner.widen(isWhole || c.whole.position(name) >= 0)
	}
}

// rank returns where a field comes among those that are shown, or -1 if it is not. Equal ranks keep their order.
func (c *choice) rank(name string) int {
	switch {
	case c == nil:
		return 0
	case c.dropped.position(name) >= 0:
		return -1
	case c.kept.len() == 0:
		return 0
	}
	return c.kept.position(name)
}

func (c *choice) within(name string) *choice {
	if c == nil {
		return nil
	}
	return c.inner[name]
}

// chosen leaves the fields that c shows, in its order.
func chosen[F any](c *choice, fields []F, name func(F) string) []F {
	fields = slices.DeleteFunc(fields, func(f F) bool { return c.rank(name(f)) < 0 })
	if c != nil && c.kept.len() > 1 {
		slices.SortStableFunc(fields, func(a, b F) int { return c.rank(name(a)) - c.rank(name(b)) })
	}
	return fields
}

// shapes returns what c leaves of some fields. It shares the shapes that it does not change.
func (c *choice) shapes(fields []*shape.Shape) []*shape.Shape {
	fields = chosen(c, slices.Clone(fields), func(f *shape.Shape) string { return f.Name })
	for i, field := range fields {
		fields[i] = c.within(field.Name).shape(field)
	}
	return fields
}

func (c *choice) shape(s *shape.Shape) *shape.Shape {
	if c == nil || s == nil {
		return s
	}
	left := s.WithFields(c.shapes(s.Ordered()))
	left.Elem = c.shape(s.Elem)
	return left
}

// vector returns what c leaves of v, sharing its values.
func (c *choice) vector(v *record.Vector) *record.Vector {
	if c == nil {
		return v
	}
	left, t := *v, *v.Type
	left.Type = &t
	switch t.Kind {
	case record.Struct:
		positions := make([]int, len(t.Fields))
		for i := range positions {
			positions[i] = i
		}
		t.Fields, left.Children = nil, nil
		for _, i := range chosen(c, positions, func(i int) string { return v.Type.Fields[i].Name.String() }) {
			name := v.Type.Fields[i].Name
			addField(&left, name, c.within(name.String()).vector(v.Children[i]))
		}
	case record.List:
		left.Children = []*record.Vector{c.vector(v.Children[0])}
		t.Elem = left.Children[0].Type
	case record.Union:
		t.Fields, left.Children = nil, nil
		for i, branch := range v.Children {
			addField(&left, v.Type.Fields[i].Name, c.vector(branch))
		}
	}
	return &left
}

// replayChosen gives s.out what c leaves of value i.
func (s *selector) replayChosen(c *choice, i int32) {
	switch kind := s.values[i].kind; {
	case c != nil && kind == record.List:
		s.out.BeginList(s.values[i].elem)
		for child := range s.children(i) {
			s.replayChosen(c, child)
		}
		s.out.EndList()
	case c != nil && kind == record.Struct:
		start := len(s.positions)
		s.positions = slices.AppendSeq(s.positions, s.children(i))
		fields := s.positions[start:]
		s.out.BeginStruct()
		for _, field := range chosen(c, fields, s.nameOf) {
			s.out.Field(s.names[s.values[field].name])
			s.replayChosen(c.within(s.nameOf(field)), field)
		}
		s.out.EndStruct()
		s.pop(fields)
	default:
		s.replay(asStored, i)
	}
}

func (t *tape) nameOf(field int32) string { return t.names[t.values[field].name].String() }
