package selection

import (
	"math"

	"tuskfs/decoders/record"
)

// replay gives s.out value i of the tape, as p plans.
func (s *selector) replay(p *plan, i int32) {
	if (p.text || p.fraction || p.base64) && s.replayRetyped(p, i) {
		return
	}
	switch v := s.values[i]; v.kind {
	case record.Null:
		s.out.Null()
	case record.Bool:
		s.out.Bool(v.bits != 0)
	case record.Int:
		s.out.Int(int64(v.bits))
	case record.Uint:
		s.out.Uint(v.bits)
	case record.Float32:
		s.out.Float32(math.Float32frombits(uint32(v.bits)))
	case record.Float64:
		s.out.Float64(math.Float64frombits(v.bits))
	case record.Bytes:
		s.out.Bytes(sliceOf(s.text, v))
	case opaque:
		s.out.Opaque(sliceOf(s.text, v))
	case wholeInts:
		s.out.Ints(sliceOf(s.ints, v))
	case wholeFloats:
		s.out.Float32s(sliceOf(s.floats, v))
	case record.List:
		s.replayList(p.element(), i)
	case record.Map:
		s.replayMap(p.element(), i)
	case record.Struct:
		if s.bareUnions && s.withoutBranch(i) != i {
			s.replay(p, s.withoutBranch(i))
		} else {
			s.replayStruct(p, i)
		}
	default:
		s.out.Logical(s.logicalAt(v))
	}
}

// withoutBranch returns the position of a union's value if value i shows that union as a struct, and otherwise i.
func (t *tape) withoutBranch(i int32) int32 {
	for t.values[i].kind == record.Struct && t.after(i) > i+1 && t.names[t.values[i+1].name].Branch {
		i++
	}
	return i
}

func (s *selector) replayList(elem *plan, i int32) {
	if elem.changesValues() {
		s.out.BeginList(record.Any)
	} else {
		s.out.BeginList(s.values[i].elem)
	}
	for child := range s.children(i) {
		s.replay(elem, child)
	}
	s.out.EndList()
}

func (s *selector) replayMap(value *plan, i int32) {
	keys := s.pushKeys(i)
	s.out.BeginMap()
	for _, key := range keys {
		if key != absentValue {
			s.out.MapKey()
			s.replay(asStored, key)
			s.out.MapValue()
			s.replay(value, s.after(key))
		}
	}
	s.out.EndMap()
	s.pop(keys)
}

func (s *selector) replayStruct(p *plan, i int32) {
	s.out.BeginStruct()
	if p.fields != nil {
		s.replayFields(p, i, p.names)
	} else {
		for child := range s.children(i) {
			s.out.Field(s.names[s.values[child].name])
			s.replay(asStored, child)
		}
	}
	s.out.EndStruct()
}

// replayFields gives the planned fields of value i under the first of names.
func (s *selector) replayFields(p *plan, i int32, names []*record.Name) {
	values := s.pushFields(p, i)
	for f, field := range p.fields {
		if values[f] != absentValue || !field.optional || field.spread > 0 {
			s.replayField(field, s.unwrap(field, values[f]), names)
		}
		names = names[field.width:]
	}
	s.pop(values)
}

// replayField gives value i under the first p.width of names.
func (s *selector) replayField(p *plan, i int32, names []*record.Name) {
	switch kind := s.values[i].kind; {
	case p.spread > 0:
		elements := s.pushElements(p, i)
		for e, element := range elements {
			s.replayField(p.elem, element, names[e*p.elem.width:])
		}
		s.pop(elements)
	case !p.flattened:
		s.out.Field(names[0])
		s.replay(p, i)
	case kind == record.Null:
	case kind == record.Struct && p.rest != nil:
		s.replayFields(p, i, names[1:])
	case kind == record.Struct:
		s.replayFields(p, i, names)
	case p.rest != nil:
		s.replayField(p.rest, i, names)
	default:
		s.err = ErrUnsurveyed
	}
}
