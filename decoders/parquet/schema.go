package parquet

import (
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/calendar"
	"tuskfs/decoders/record"
)

// A node is a value in the schema's tree, with the levels that tell which of a leaf's entries belong to it.
type node struct {
	typ *record.Type
	levels
	children []*node
	// leaves are the columns under the node, in order.
	leaves []*leaf
	// stored is the type of a variant's group, and nil for any other node.
	stored *record.Type
}

// An entry starts a value of a node if its repetition level is at most rep and its definition level
// at least slot. That value is null unless the definition level reaches def.
type levels struct {
	rep, slot, def uint32
}

// required returns the levels of a field that is there whenever l's value is not null.
func (l levels) required() levels { return levels{rep: l.rep, slot: l.def, def: l.def} }

// repeated returns the levels of the elements of l's list.
func (l levels) repeated() levels { return levels{rep: l.rep + 1, slot: l.def + 1, def: l.def + 1} }

type schema struct {
	elements *element
	root     *node
	leaves   []*leaf
	offset   int64
	legacy   calendar.Legacy
	err      error
}

func newSchema(f *footer) (*schema, error) {
	elements, err := elementTree(f.Schema, f.offset)
	if err != nil {
		return nil, err
	}
	metadata := f.keyValues()
	markSparkVariants(elements, metadata[sparkSchemaKey])
	s := &schema{elements: elements, offset: f.offset, legacy: f.findLegacy(metadata)}
	s.root = s.structOf(elements, levels{})
	return s, s.err
}

func (s *schema) fail(e *element, kind error, cause string) {
	if s.err == nil {
		s.err = format.Errorf(kind, s.offset, "field %q %s", e.path(), cause)
	}
}

// field returns the node for e inside a parent with the given levels.
func (s *schema) field(e *element, parent levels) *node {
	at := parent.required()
	if !e.hasColumns && e.RepetitionType.V != spec.Required {
		// Only a column's levels could tell whether the group is there.
		return &node{typ: &record.Type{Kind: record.Null}}
	}
	switch e.RepetitionType.V {
	case spec.Required:
	case spec.Optional:
		at.def++
	case spec.Repeated:
		return s.listOf(s.value(e, at.repeated()), at)
	default:
		s.fail(e, format.ErrMalformed, "has an unknown repetition")
	}
	return s.value(e, at)
}

// value returns the node for one value of e, whatever its repetition.
func (s *schema) value(e *element, at levels) *node {
	switch {
	case !e.hasColumns:
	case len(e.children) == 0:
		column := s.newLeaf(e, at)
		return &node{typ: column.typ, levels: at, leaves: []*leaf{column}}
	case e.isVariant():
		return s.variantOf(e, at)
	case len(e.children) == 1 && e.children[0].isRepeated():
		entry := e.children[0]
		switch e.annotation().(type) {
		case *spec.ListType:
			if wrapsElement(entry) {
				return s.listOf(s.field(entry.children[0], at.repeated()), at)
			}
			return s.listOf(s.value(entry, at.repeated()), at)
		case *spec.MapType:
			if len(entry.children) == 1 || len(entry.children) == 2 {
				return s.mapOf(entry, at)
			}
		}
	}
	return s.structOf(e, at)
}

// wrapsElement tells a list's middle level from the layouts in which the repeated field is the element.
// These are the format's rules for backward compatibility.
func wrapsElement(entry *element) bool {
	return len(entry.children) == 1 && !entry.children[0].isRepeated() &&
		entry.Name != "array" && entry.Name != entry.parent.Name+"_tuple"
}

func (s *schema) listOf(elem *node, at levels) *node {
	return s.newNode(&record.Type{Kind: record.List, Elem: elem.typ}, at, elem)
}

// mapOf returns a map, or the list of its keys if it has no values.
func (s *schema) mapOf(entry *element, at levels) *node {
	key := s.field(entry.children[0], at.repeated())
	if len(entry.children) == 1 {
		return s.listOf(key, at)
	}
	value := s.field(entry.children[1], at.repeated())
	return s.newNode(&record.Type{Kind: record.Map, Key: key.typ, Elem: value.typ}, at, key, value)
}

func (s *schema) structOf(e *element, at levels) *node {
	typ := &record.Type{Kind: record.Struct, Fields: make([]record.Field, len(e.children))}
	children := make([]*node, len(e.children))
	for i, child := range e.children {
		children[i] = s.field(child, at)
		typ.Fields[i] = record.Field{Name: record.NewName(child.Name), Type: children[i].typ, ID: child.FieldID}
		if len(children[i].leaves) == 0 {
			continue
		}
		// A name is rendered with each of its values, so the first leaf under it bears that cost.
		if first := children[i].leaves[0]; at.rep == 0 {
			first.rowCost += len(child.Name) + punctuation
		} else {
			first.entryCost += len(child.Name) + punctuation
		}
	}
	return s.newNode(typ, at, children...)
}

// newNode returns the node over the leaves that were added last.
func (s *schema) newNode(typ *record.Type, at levels, children ...*node) *node {
	count := 0
	for _, child := range children {
		count += len(child.leaves)
	}
	return &node{typ: typ, levels: at, children: children, leaves: s.leaves[len(s.leaves)-count:]}
}

// project returns a root that has only the named fields, in that order. Nil keeps all.
func (s *schema) project(names []string) *node {
	if names == nil {
		return s.root
	}
	fields, byName := s.root.typ.Fields, map[string][]int{}
	for i, field := range fields {
		byName[field.Name.String()] = append(byName[field.Name.String()], i)
	}
	root := &node{typ: &record.Type{Kind: record.Struct}}
	for _, name := range names {
		for _, i := range byName[name] {
			root.typ.Fields = append(root.typ.Fields, fields[i])
			root.children = append(root.children, s.root.children[i])
			root.leaves = append(root.leaves, s.root.children[i].leaves...)
		}
		delete(byName, name)
	}
	return root
}
