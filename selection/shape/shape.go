// Package shape learns which fields records have and what they hold, from their schemas and from the records.
package shape

import (
	"cmp"
	"slices"
	"sort"

	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
)

// FeatureLists names the field of a SequenceExample's record whose lists hold steps and not values.
const FeatureLists = "feature_lists"

// A Shape is what schemas and records have shown about one field, or about the records themselves.
type Shape struct {
	Facts
	Fields []*Shape
	// Elem describes a list's elements, and Key and Value a map's entries.
	Elem, Key, Value *Shape

	// index finds Fields by name. A struct may have several fields of one name.
	index map[string][]int
	// visit numbers the last struct that held this field.
	visit int64
	// arranged means that Fields is in the order to show.
	arranged bool
}

// Facts are the part of a Shape that is not about the values inside its own.
type Facts struct {
	Name string
	// Declared holds the kinds that a schema allows, and Types their full names. Neither counts null.
	Declared Kinds
	Types    []string
	// Seen holds the kinds of the values. Promised holds those that lists announced, even when empty.
	Seen, Promised Kinds
	// Open means that no schema describes the values. Recursive means that a schema repeats itself here.
	Open, Recursive bool
	// Features means that the values are, or are inside, those of a record.Type with Features.
	Features bool
	// Nameless means that some schema is record.Type.Nameless, and Titled that some schema is not.
	Nameless, Titled bool
	// Binary means that some value is not UTF-8.
	Binary bool
	// Untyped means that some schema has cells of delimited text here, and Cells holds their forms.
	// They count among the kinds only once WithCellTypes has given them one.
	Untyped bool
	Cells   cell.Types
	Extent  Extent

	// Nulls, Lists, Structs and Values count what was here. Values counts all but nulls.
	Nulls, Lists, Structs, Values int64
	// MinLen and MaxLen bound the lengths of lists. MaxInt is the greatest integer that stood alone, or 0.
	MinLen, MaxLen, MaxInt int64
}

// add takes in all of other but its name.
func (f *Facts) add(other *Facts) {
	f.Declared |= other.Declared
	f.Seen |= other.Seen
	f.Promised |= other.Promised
	for _, name := range other.Types {
		f.addType(name)
	}
	f.Open = f.Open || other.Open
	f.Recursive = f.Recursive || other.Recursive
	f.Features = f.Features || other.Features
	f.Nameless, f.Titled = f.Nameless || other.Nameless, f.Titled || other.Titled
	f.Binary = f.Binary || other.Binary
	f.Untyped, f.Cells = f.Untyped || other.Untyped, f.Cells|other.Cells
	f.Extent.add(&other.Extent)
	f.Nulls += other.Nulls
	f.Structs += other.Structs
	f.Values += other.Values
	f.addLists(other.Lists, other.MinLen, other.MaxLen)
	f.MaxInt = max(f.MaxInt, other.MaxInt)
}

// addLists counts n lists whose lengths lie between least and most.
func (f *Facts) addLists(n, least, most int64) {
	if n == 0 {
		return
	}
	if f.Lists == 0 || least < f.MinLen {
		f.MinLen = least
	}
	f.Lists, f.MaxLen = f.Lists+n, max(f.MaxLen, most)
}

// declare adds a type, without those inside it.
func (f *Facts) declare(t *record.Type) {
	f.Declared |= KindsOf(t.Kind) &^ KindsOf(record.Null)
	f.addType(TypeName(t))
	f.Extent.allow(t)
}

func (f *Facts) addType(name string) {
	if !slices.Contains(f.Types, name) {
		f.Types = append(f.Types, name)
	}
}

// Kinds returns the kinds that a schema allows or a value had.
func (s *Shape) Kinds() Kinds { return s.Declared | s.Seen }

// Parts returns the shapes inside s: its Fields, and then those of Elem, Key and Value that it has.
func (s *Shape) Parts() []*Shape {
	parts := slices.Concat(s.Fields, []*Shape{s.Elem, s.Key, s.Value})
	return slices.DeleteFunc(parts, func(part *Shape) bool { return part == nil })
}

// ensure returns *at, which it first makes if it is nil.
func ensure(at **Shape) *Shape {
	if *at == nil {
		*at = new(Shape)
	}
	return *at
}

// field returns the position of the first field with this name that this visit to the struct has not met,
// and whether it had to be added. Each visit has a number of its own.
func (s *Shape) field(name string, visit int64) (position int, added bool) {
	if s.index == nil {
		s.index = make(map[string][]int, len(s.Fields))
		for i, field := range s.Fields {
			s.index[field.Name] = append(s.index[field.Name], i)
		}
	}
	// A visit meets the fields of one name in order.
	same := s.index[name]
	if met := sort.Search(len(same), func(n int) bool { return s.Fields[same[n]].visit != visit }); met < len(same) {
		s.Fields[same[met]].visit = visit
		return same[met], false
	}
	s.index[name] = append(s.index[name], len(s.Fields))
	s.Fields = append(s.Fields, &Shape{Facts: Facts{Name: name, Open: s.Open, Features: s.Features}, visit: visit})
	return len(s.Fields) - 1, true
}

// Named returns the first field with this name, or nil.
func (s *Shape) Named(name string) *Shape {
	if i := slices.IndexFunc(s.Fields, func(f *Shape) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// Ordered returns the fields in the order that they were found, but features last and sorted, as in a TFRecord's lines.
func (s *Shape) Ordered() []*Shape {
	var declared, found []*Shape
	for _, field := range s.Fields {
		if s.Features && len(field.Types) == 0 && !s.arranged {
			found = append(found, field)
		} else {
			declared = append(declared, field)
		}
	}
	slices.SortStableFunc(found, func(a, b *Shape) int { return cmp.Compare(a.Name, b.Name) })
	return append(declared, found...)
}

// IsScalarFeature tells whether a field of parent is a TFRecord feature that never holds more than one value.
func (s *Shape) IsScalarFeature(parent *Shape) bool {
	return parent.Features && parent.Name != FeatureLists && !s.Declared.Has(record.List) &&
		s.Lists > 0 && s.MaxLen <= 1 && s.Elem.holdsOnly(^Containers)
}

// Unwrapped returns the shape of a scalar feature once each list is replaced by its element.
func (s *Shape) Unwrapped() *Shape {
	rest := s.Without(record.List)
	rest.Types = slices.Clone(rest.Types)
	rest.add(&s.Elem.Facts)
	return rest
}

// IsVector tells whether every value is a struct as Spark ML stores a vector.
func (s *Shape) IsVector() bool {
	names := []string{"type", "size", "indices", "values"}
	return s.Kinds() == KindsOf(record.Struct) &&
		slices.EqualFunc(s.Fields, names, func(f *Shape, name string) bool { return f.Name == name }) &&
		s.Fields[VectorType].holdsOnly(Integers) && s.Fields[VectorSize].holdsOnly(Integers) &&
		s.Fields[VectorIndices].holdsListsOf(Integers) && s.Fields[VectorValues].holdsListsOf(Fractions)
}

// The positions of a Spark ML vector's fields.
const (
	VectorType = iota
	VectorSize
	VectorIndices
	VectorValues
)

func (s *Shape) holdsOnly(kinds Kinds) bool { return s.Kinds()&^kinds == 0 }

func (s *Shape) holdsListsOf(kinds Kinds) bool {
	return s.Kinds() == KindsOf(record.List) && s.Elem.holdsOnly(kinds)
}

// WithFields returns a shallow copy of s that has other fields, which keep the order that they are given in.
func (s *Shape) WithFields(fields []*Shape) *Shape {
	other := *s
	other.Fields, other.index, other.arranged = fields, nil, true
	return &other
}

// Without returns a shallow copy of s that lacks its lists or its structs.
func (s *Shape) Without(kind record.Kind) *Shape {
	rest := *s
	rest.Declared &^= KindsOf(kind)
	rest.Seen &^= KindsOf(kind)
	if kind == record.List {
		rest.Elem, rest.Lists, rest.MinLen, rest.MaxLen = nil, 0, 0, 0
	} else {
		rest.Fields, rest.index = nil, nil
	}
	return &rest
}
