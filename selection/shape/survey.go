package shape

import (
	"fmt"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// MaxFields is the most fields, nested ones included, that a Survey tells apart.
// A field counts once more for every 256 bytes of its name.
const MaxFields = 500_000

var errTooManyFields = fmt.Errorf("%w: the records have more than %d different fields, or %d levels of them",
	format.ErrLimit, MaxFields, record.MaxDepth)

// A Survey learns which fields a view's records have and what they hold. It starts from a schema, and is the
// record.Sink for the records where the schema is not enough. The zero Survey knows nothing, and is ready for
// Merge or UnmarshalBinary. Only reading one is safe for concurrent use.
type Survey struct {
	root Shape
	// fields counts the fields at every depth, and visits the structs that have been looked into.
	fields int
	visits int64

	// at describes the next value, and open the lists, structs and maps around it.
	at   *Shape
	open []openShape
}

// NewSurvey returns a Survey that knows the schema and no records.
func NewSurvey(schema *record.Type) *Survey {
	s := new(Survey)
	s.at, s.root.Nameless, s.root.Titled = &s.root, schema.Nameless, !schema.Nameless
	s.declare(&s.root, schema, map[*record.Type]bool{}, 0)
	return s
}

// Root describes the records. The caller must not change it.
func (s *Survey) Root() *Shape { return &s.root }

// IsBlank tells whether the Survey knows neither a schema nor a record.
func (s *Survey) IsBlank() bool { return s.root.Kinds() == 0 && len(s.root.Types) == 0 }

// Err tells whether there were too many fields. The Survey then lacks some.
func (s *Survey) Err() error {
	if s.fields > MaxFields {
		return errTooManyFields
	}
	return nil
}

func (s *Survey) newVisit() int64 {
	s.visits++
	return s.visits
}

// field is parent.field, and counts the fields that it adds.
func (s *Survey) field(parent *Shape, name string, visit int64) int {
	position, added := parent.field(name, visit)
	if added {
		s.fields += 1 + len(name)/256
	}
	return position
}

// declare adds t to the shape at. It stops at a type that is among its own ancestors.
func (s *Survey) declare(at *Shape, t *record.Type, ancestors map[*record.Type]bool, depth int) {
	if depth > record.MaxDepth {
		s.fields = MaxFields + 1
		return
	}
	switch t.Kind {
	case record.Any:
		at.Open, at.Features = true, at.Features || t.Features
		return
	case record.Union:
		for _, branch := range t.Fields {
			s.declare(at, branch.Type, ancestors, depth)
		}
		return
	}
	if at.Untyped = at.Untyped || t.Untyped; !t.Untyped {
		at.declare(t)
	}
	switch t.Kind {
	case record.List:
		s.declare(ensure(&at.Elem), t.Elem, ancestors, depth+1)
	case record.Map:
		s.declare(ensure(&at.Key), t.Key, ancestors, depth+1)
		s.declare(ensure(&at.Value), t.Elem, ancestors, depth+1)
	case record.Struct:
		if ancestors[t] || s.Err() != nil {
			at.Recursive = true
			return
		}
		ancestors[t] = true
		visit := s.newVisit()
		for _, field := range t.Fields {
			i := s.field(at, field.Name.String(), visit)
			s.declare(at.Fields[i], field.Type, ancestors, depth+1)
		}
		delete(ancestors, t)
	}
}

// Merge adds what other knows, as if its schema and records came after those of s. It leaves other as it is.
func (s *Survey) Merge(other *Survey) {
	s.merge(&s.root, &other.root)
	s.fields = max(s.fields, other.fields)
}

func (s *Survey) merge(into, from *Shape) {
	into.add(&from.Facts)
	visit := s.newVisit()
	for _, field := range from.Fields {
		if s.Err() == nil || into == &s.root {
			i := s.field(into, field.Name, visit)
			s.merge(into.Fields[i], field)
		}
	}
	if from.Elem != nil {
		s.merge(ensure(&into.Elem), from.Elem)
	}
	if from.Key != nil {
		s.merge(ensure(&into.Key), from.Key)
		s.merge(ensure(&into.Value), from.Value)
	}
}

// Merged returns a new shape that holds all that the given ones hold.
func Merged(name string, shapes ...*Shape) *Shape {
	var s Survey
	for _, from := range shapes {
		s.merge(&s.root, from)
	}
	s.root.Name = name
	return &s.root
}
