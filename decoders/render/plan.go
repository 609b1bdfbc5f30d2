package render

import (
	"fmt"
	"io"
	"strconv"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// MaxColumns is the most columns that a table, or an object that @flat widens, may have.
const MaxColumns = 1_500_000

// maxNameBytes bounds the names of all columns together.
const maxNameBytes = 128 << 20

var errTooWide = fmt.Errorf("%w: the view has more than %d columns, or 128 MiB of their names; "+
	"leave some out with @cols or @drop", format.ErrLimit, MaxColumns)

// A plan tells how to write the values at one place in a record. A nil plan writes them as they are.
type plan struct {
	// name is that of the field, if the place is one.
	name string
	// width counts the table columns, or the members of an object, that the place fills.
	width int

	// first replaces a list by its only element.
	first bool
	// spread, unless 0, is how many elements of a list, or of a Spark ML vector, stand side by side.
	spread int
	vector bool
	// These give mixed values one type: bytes become base64, anything its JSON text, integers end in ".0".
	base64, text, fraction bool

	// cell, in a table, plans the one column for whatever the fields do not take.
	cell *plan
	// elem plans a list's elements or a map's values.
	elem *plan
	// fields plans a struct, unless it is nil. index finds them by name, and keys starts each JSON member.
	fields []*plan
	index  map[string][]int
	keys   []string
}

// slot returns which field has the name and is not yet filled, or -1. It tries guess first.
func (p *plan) slot(name string, guess int, filled []int32) int {
	if guess < len(p.fields) && p.fields[guess].name == name && filled[guess] == 0 && len(p.index) == len(p.fields) {
		return guess
	}
	for _, i := range p.index[name] {
		if filled[i] == 0 {
			return i
		}
	}
	return -1
}

// A planner turns shapes into plans.
type planner struct {
	Options
	// retypes tells that some plan changes how numbers are written.
	retypes bool
	// members counts the keys of all objects, and nameBytes about how long those or a header are.
	members, nameBytes int64
	tooWide            bool
}

// place plans the values of s. outer means that no list, map or recursive type holds them.
func (p *planner) place(s *shape, outer bool) *plan {
	if outer && p.Flat {
		if spread := p.spread(s); spread != nil {
			return spread
		}
	}
	if outer && p.isTable() {
		return p.columns(s)
	}
	return p.json(s, outer && !s.Recursive)
}

func (p *planner) spread(s *shape) *plan {
	var length int64
	vector := s.isVector()
	if vector {
		length = s.Fields[vectorSize].MaxInt
		s = s.Fields[vectorValues]
	} else if s.kinds() != setOf(record.List) || s.MinLen != s.MaxLen {
		return nil
	}
	if length = min(max(length, s.MaxLen), MaxColumns+1); length == 0 {
		return nil
	}
	before := p.nameBytes
	elem := p.place(s.Elem, true)
	p.nameBytes += min(p.nameBytes-before, maxNameBytes) * (length - 1)
	return &plan{spread: int(length), vector: vector, elem: elem, width: p.limit(length * int64(elem.width))}
}

// limit notes whether the view has become too wide, and returns a width that cannot overflow.
func (p *planner) limit(width int64) int {
	p.tooWide = p.tooWide || width > MaxColumns || p.nameBytes > maxNameBytes
	return int(min(width, MaxColumns))
}

// columns gives each field of a struct its columns, and any other value one column.
func (p *planner) columns(s *shape) *plan {
	n, rest := new(plan), s
	if len(s.Fields) > 0 && !s.Recursive {
		n.width = p.fields(n, s, s.ordered(), true)
		if rest = s.without(record.Struct); rest.kinds() == 0 {
			return n
		}
	}
	n.cell = p.json(rest, false)
	n.cell.text = false // A cell has no type.
	n.width++
	return n
}

func (p *planner) json(s *shape, outer bool) *plan {
	n, kinds := &plan{width: 1}, s.kinds()
	if p.Typed {
		n.base64, n.text = s.Binary, kinds.mixed()
		n.fraction = !n.text && kinds&integers != 0 && kinds&fractions != 0
		p.retypes = p.retypes || n.text || n.fraction
	}
	switch {
	case n.text:
	case kinds.has(record.Struct) && (p.Typed || p.Flat && outer):
		p.object(n, s, s.ordered(), outer)
	case p.Typed && kinds.has(record.List):
		n.elem = p.json(s.Elem, false)
	case p.Typed && kinds.has(record.Map):
		n.elem = p.json(s.Value, false)
	}
	return n
}

func (p *planner) object(n *plan, parent *shape, fields []*shape, outer bool) {
	p.members += int64(p.fields(n, parent, fields, outer))
	if p.limit(p.members); !p.tooWide {
		for _, name := range n.names() {
			n.keys = append(n.keys, spell.JSONKey(record.NewName(name)))
		}
	}
}

// fields plans some fields of parent into n, and returns their width.
func (p *planner) fields(n *plan, parent *shape, fields []*shape, outer bool) int {
	n.fields, n.index = make([]*plan, len(fields)), make(map[string][]int, len(fields))
	var width int64
	for i, s := range fields {
		first := (p.Typed || p.isTable()) && s.isScalarFeature(parent)
		if first {
			s = merged(s.Name, s.without(record.List), s.Elem)
		}
		field := p.place(s, outer)
		field.name, field.first = s.Name, first
		n.fields[i], n.index[s.Name] = field, append(n.index[s.Name], i)
		width += int64(field.width)
		p.nameBytes += int64(field.width) * int64(len(s.Name)+1)
	}
	return p.limit(width)
}

// names returns a different name for each column or member that the fields fill.
// A field keeps its own name; a made-up or repeated name that is taken gets a number.
func (p *plan) names() []string {
	var names []string
	owner := map[string]int{}
	for _, field := range p.fields {
		start := len(names)
		names = field.appendNames(names, field.name)
		if _, taken := owner[field.name]; !taken && names[start] == field.name {
			owner[field.name] = start
		}
	}
	for i, name := range names {
		if _, taken := owner[name]; !taken {
			owner[name] = i
		}
	}
	repeats := map[string]int{}
	for i, name := range names {
		for owner[names[i]] != i {
			repeats[name]++
			names[i] = name + "_" + strconv.Itoa(repeats[name]+1)
			if _, taken := owner[names[i]]; !taken {
				owner[names[i]] = i
			}
		}
	}
	return names
}

func (p *plan) appendNames(names []string, name string) []string {
	for i := range p.spread {
		names = p.elem.appendNames(names, name+"_"+strconv.Itoa(i))
	}
	hasColumns := len(p.fields) > 0 && p.keys == nil
	if p.spread == 0 && (p.cell != nil || !hasColumns) {
		names = append(names, name)
	}
	if hasColumns {
		for _, field := range p.fields {
			names = field.appendNames(names, name+"."+field.name)
		}
	}
	return names
}

// describe writes all that tells one plan from another.
func (p *plan) describe(w io.Writer) {
	if p == nil {
		_, _ = io.WriteString(w, ".")
		return
	}
	flags := []bool{p.first, p.vector, p.base64, p.text, p.fraction, p.fields == nil}
	_, _ = fmt.Fprintf(w, "%q%v%d,%d", p.name, flags, p.spread, len(p.fields))
	for _, part := range append([]*plan{p.cell, p.elem}, p.fields...) {
		part.describe(w)
	}
}
