package selection

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

// MaxColumns is the most columns that a table, or an object that @flat widens, may have.
const MaxColumns = 1_500_000

// maxNameBytes bounds the names of all columns together.
const maxNameBytes = 128 << 20

var errTooWide = fmt.Errorf("%w: the view has more than %d columns, or 128 MiB of their names; "+
	"leave some out with @cols or @drop", format.ErrLimit, MaxColumns)

// A plan tells what becomes of the values of one field, or of a list's elements.
type plan struct {
	// name is that of the stored field, if the plan is for one.
	name string
	// width counts the columns of a table, or the fields of a struct, that the values fill.
	width int
	// optional means that a record which lacks the field is not given a null for it.
	optional bool

	// typ is the one type of the values in a Columnar view, unless they are spread.
	typ *record.Type

	// first replaces a list by its only element.
	first bool
	// spread, unless 0, is how many elements of a list, or of a Spark ML vector, stand side by side.
	spread int
	vector bool
	// These give mixed values one type: bytes become base64, anything its JSON text, integers end in ".0".
	base64, text, fraction bool

	// elem plans a list's elements or a map's values.
	elem *plan
	// key is set for a Columnar map, and only gives its keys their type.
	key *plan
	// fields plans a struct, unless it is nil. index finds them by name, and names has those that they fill.
	fields []*plan
	index  map[string][]int
	names  []*record.Name
	// flattened means that the fields are columns of the table, and so have no names here.
	// rest, if set, plans a column before them for the values that are not structs.
	flattened bool
	rest      *plan
}

// asStored keeps values as they are.
var asStored = new(plan)

func (p *plan) element() *plan { return cmp.Or(p.elem, asStored) }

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
	// members counts the fields of all structs, and nameBytes about how long their names are.
	members, nameBytes int64
	tooWide            bool
	// depth counts the containers around the values that columnar is planning.
	depth int
}

// values plans the values of s. outer means that no list, map or recursive type holds them.
func (p *planner) values(s *shape.Shape, outer bool) *plan {
	if outer && p.Flat {
		if spread := p.spread(s); spread != nil {
			return spread
		}
	}
	if outer && p.Form == Table {
		return p.columns(s)
	}
	return p.nested(s, outer && !s.Recursive)
}

func (p *planner) spread(s *shape.Shape) *plan {
	var length int64
	vector := s.IsVector()
	if vector {
		length = s.Fields[shape.VectorSize].MaxInt
		s = s.Fields[shape.VectorValues]
	} else if s.Kinds() != shape.KindsOf(record.List) || s.MinLen != s.MaxLen {
		return nil
	}
	if length = min(max(length, s.MaxLen), MaxColumns+1); length == 0 {
		return nil
	}
	before := p.nameBytes
	elem := p.values(s.Elem, true)
	p.nameBytes += min(p.nameBytes-before, maxNameBytes)*(length-1) + length*int64(elem.width*len("_0"))
	return &plan{spread: int(length), vector: vector, elem: elem, width: p.limit(length * int64(elem.width))}
}

// limit notes whether the view has become too wide, and returns a width that cannot overflow.
func (p *planner) limit(width int64) int {
	p.tooWide = p.tooWide || width > MaxColumns || p.nameBytes > maxNameBytes
	return int(min(width, MaxColumns))
}

// columns gives each field of a struct its columns, and any other value one column.
func (p *planner) columns(s *shape.Shape) *plan {
	if len(s.Fields) == 0 || s.Recursive {
		cell := p.nested(s, false)
		cell.text = false // A cell has no type.
		return cell
	}
	n := &plan{flattened: true}
	n.width = p.fields(n, s, s.Ordered(), true)
	if rest := s.Without(record.Struct); rest.Kinds() != 0 {
		n.rest = p.columns(rest)
		n.width++
	}
	return n
}

// nested plans values that stay whole.
func (p *planner) nested(s *shape.Shape, outer bool) *plan {
	if p.Form == Columnar {
		return p.columnar(s, outer)
	}
	n, kinds := &plan{width: 1}, s.Kinds()
	if p.Typed {
		n.base64, n.text = s.Binary && !p.KeepBinary, kinds.Mixed()
		n.fraction = !n.text && kinds&shape.Integers != 0 && kinds&shape.Fractions != 0
		p.retypes = p.retypes || n.text || n.fraction
	}
	switch {
	case n.text:
	case kinds.Has(record.Struct) && (p.Typed || p.Flat && outer):
		p.object(n, s, s.Ordered(), outer)
	case p.Typed && kinds.Has(record.List):
		n.elem = p.nested(s.Elem, false)
	case p.Typed && kinds.Has(record.Map):
		n.elem = p.nested(s.Value, false)
	}
	return n
}

// object plans a struct that has the given fields of parent.
func (p *planner) object(n *plan, parent *shape.Shape, fields []*shape.Shape, outer bool) {
	p.members += int64(p.fields(n, parent, fields, outer))
	if p.limit(p.members); !p.tooWide {
		for _, name := range n.uniqueNames() {
			n.names = append(n.names, record.NewName(name))
		}
		if p.Form == Columnar {
			n.typ = n.structType()
		}
	}
}

// fields plans some fields of parent into n, and returns their width.
func (p *planner) fields(n *plan, parent *shape.Shape, fields []*shape.Shape, outer bool) int {
	n.fields, n.index = make([]*plan, len(fields)), make(map[string][]int, len(fields))
	var width int64
	for i, s := range fields {
		first := (p.Typed || p.Form == Table || p.Form == Columnar) && s.IsScalarFeature(parent)
		if first {
			s = s.Unwrapped()
		}
		field := p.values(s, outer)
		field.name, field.first, field.optional = s.Name, first, !p.Typed || outer && p.Form == Table
		n.fields[i], n.index[s.Name] = field, append(n.index[s.Name], i)
		width += int64(field.width)
		p.nameBytes += int64(field.width) * int64(len(s.Name)+1)
	}
	return p.limit(width)
}

// uniqueNames returns a different name for each column or field that the fields fill.
// A field keeps its own name; a made-up or repeated name that is taken gets a number.
func (p *plan) uniqueNames() []string {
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
	if p.spread == 0 && (p.rest != nil || !p.flattened) {
		names = append(names, name)
	}
	if p.flattened {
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
	flags := []bool{p.first, p.vector, p.base64, p.text, p.fraction, p.flattened, p.fields == nil}
	_, _ = fmt.Fprintf(w, "%q%v%d,%d", p.name, flags, p.spread, len(p.fields))
	if p.typ != nil {
		_, _ = io.WriteString(w, shape.TypeName(p.typ))
		p.key.describe(w)
	}
	for _, part := range append([]*plan{p.rest, p.elem}, p.fields...) {
		part.describe(w)
	}
}
