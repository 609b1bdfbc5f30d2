package shape

import (
	"slices"

	"tuskfs/decoders/record"
)

var _ record.BatchSink = (*Survey)(nil)

// An openShape is a list, struct or map that a Survey is inside of.
type openShape struct {
	*Shape
	// before is how many elements had been counted when a list began.
	before int64
	// visit numbers a struct, and next is where its next field probably is.
	visit int64
	next  int
}

func (s *Shape) see(kind record.Kind, n int) {
	if n > 0 {
		s.Seen |= 1 << kind
		s.Values += int64(n)
	}
}

// Null implements record.Sink.
func (s *Survey) Null() { s.at.Nulls++ }

// Bool implements record.Sink.
func (s *Survey) Bool(bool) { s.at.see(record.Bool, 1) }

// Int implements record.Sink.
func (s *Survey) Int(v int64) {
	s.at.see(record.Int, 1)
	s.at.MaxInt = max(s.at.MaxInt, v)
	s.at.measureInt(record.IsFloat(v))
}

// Uint implements record.Sink.
func (s *Survey) Uint(v uint64) {
	s.at.see(record.Uint, 1)
	if !s.at.Declared.Has(record.Uint) {
		s.at.Extent.UintBits = 64
	}
	s.at.Extent.Inexact = s.at.Extent.Inexact || !record.IsFloatUint(v)
}

func (s *Shape) measureInt(isFloat bool) {
	if !s.Declared.Has(record.Int) {
		s.Extent.IntBits = 64
	}
	s.Extent.Inexact = s.Extent.Inexact || !isFloat
}

// Float32 implements record.Sink.
func (s *Survey) Float32(float32) { s.at.see(record.Float32, 1) }

// Float64 implements record.Sink.
func (s *Survey) Float64(float64) { s.at.see(record.Float64, 1) }

// Bytes implements record.Sink.
func (s *Survey) Bytes(v []byte) {
	if s.at.Untyped {
		s.at.Values++
		s.at.Cells.See(v)
	} else {
		s.at.see(record.Bytes, 1)
	}
	s.at.Binary = s.at.Binary || !record.IsText(v)
}

// Opaque implements record.Sink.
func (s *Survey) Opaque([]byte) {
	s.at.see(record.Bytes, 1)
	s.at.Binary = true
}

// Logical implements record.Sink.
func (s *Survey) Logical(t *record.Type, v record.Logical) {
	s.at.see(t.Kind, 1)
	s.at.Extent.allow(t)
	s.at.Extent.measure(t, v)
}

// BeginList implements record.Sink.
func (s *Survey) BeginList(elem record.Kind) {
	list := s.at
	list.see(record.List, 1)
	s.at = ensure(&list.Elem)
	s.at.Promised |= KindsOf(elem) &^ KindsOf(record.Any, record.Null, record.Union)
	s.open = append(s.open, openShape{Shape: list, before: s.at.Nulls + s.at.Values})
}

// EndList implements record.Sink.
func (s *Survey) EndList() {
	length := s.at.Nulls + s.at.Values - s.innermost().before
	s.leave()
	s.at.addLists(1, length, length)
}

// Ints implements record.Sink.
func (s *Survey) Ints(v []int64) {
	s.wholeList(record.Int, len(v))
	if len(v) > 0 {
		s.at.Elem.measureInt(record.IsFloat(slices.Min(v)) && record.IsFloat(slices.Max(v)))
	}
}

// Float32s implements record.Sink.
func (s *Survey) Float32s(v []float32) { s.wholeList(record.Float32, len(v)) }

func (s *Survey) wholeList(elem record.Kind, length int) {
	s.BeginList(elem)
	s.at.see(elem, length)
	s.EndList()
}

// BeginStruct implements record.Sink.
func (s *Survey) BeginStruct() {
	s.at.see(record.Struct, 1)
	s.at.Structs++
	s.open = append(s.open, openShape{Shape: s.at, visit: s.newVisit()})
}

// Field implements record.Sink.
func (s *Survey) Field(name *record.Name) {
	in := s.innermost()
	switch i := in.next; {
	case i < len(in.Fields) && in.Fields[i].Name == name.String() && in.Fields[i].visit != in.visit &&
		len(in.index) == len(in.Fields):
		in.Fields[i].visit = in.visit
	case s.Err() != nil:
		s.at = new(Shape)
		return
	default:
		in.next = s.field(in.Shape, name.String(), in.visit)
	}
	s.at = in.Fields[in.next]
	in.next++
}

// EndStruct implements record.Sink.
func (s *Survey) EndStruct() { s.leave() }

// BeginMap implements record.Sink.
func (s *Survey) BeginMap() {
	s.at.see(record.Map, 1)
	ensure(&s.at.Key)
	ensure(&s.at.Value)
	s.open = append(s.open, openShape{Shape: s.at})
}

// MapKey implements record.Sink.
func (s *Survey) MapKey() { s.at = s.innermost().Key }

// MapValue implements record.Sink.
func (s *Survey) MapValue() { s.at = s.innermost().Value }

// EndMap implements record.Sink.
func (s *Survey) EndMap() { s.leave() }

// EndRecord implements record.Sink.
func (s *Survey) EndRecord() error { return s.Err() }

func (s *Survey) innermost() *openShape { return &s.open[len(s.open)-1] }

func (s *Survey) leave() {
	s.at = s.innermost().Shape
	s.open = s.open[:len(s.open)-1]
}

// Batch implements record.BatchSink.
func (s *Survey) Batch(v *record.Vector) error {
	s.observe(&s.root, v)
	return s.Err()
}

func (s *Survey) observe(at *Shape, v *record.Vector) {
	present := v.Count()
	at.Nulls += int64(v.Len - present)
	if present == 0 {
		return
	}
	at.Extent.allow(v.Type)
	at.Extent.measureAll(v, present)
	switch kind := v.Type.Kind; kind {
	case record.Union:
		for _, branch := range v.Children {
			s.observe(at, branch)
		}
	case record.String, record.Bytes:
		if at.Untyped {
			at.seeCells(v)
		} else {
			at.see(record.Bytes, present)
		}
		at.Binary = at.Binary || !v.IsText()
	case record.Int:
		at.see(kind, present)
		at.MaxInt = max(at.MaxInt, greatestInt(v))
	default:
		at.see(kind, present)
		s.observeChildren(at, v, present)
	}
}

func (s *Survey) observeChildren(at *Shape, v *record.Vector, present int) {
	switch v.Type.Kind {
	case record.Struct:
		at.Structs += int64(present)
		visit := s.newVisit()
		for c, child := range v.Children {
			i := s.field(at, v.Type.Fields[c].Name.String(), visit)
			s.observe(at.Fields[i], child)
		}
	case record.List:
		var start uint32
		for _, end := range v.Ends {
			at.addLists(1, int64(end-start), int64(end-start))
			start = end
		}
		s.observe(ensure(&at.Elem), v.Children[0])
	case record.Map:
		s.observe(ensure(&at.Key), v.Children[0])
		s.observe(ensure(&at.Value), v.Children[1])
	}
}

func greatestInt(v *record.Vector) (greatest int64) {
	if len(v.Codes) == 0 {
		return slices.Max(v.Ints)
	}
	for _, code := range v.Codes {
		greatest = max(greatest, v.Dictionary.Values.Ints[code])
	}
	return greatest
}
