package selection

import (
	"errors"
	"fmt"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

// ErrUnsurveyed means that a Layout was made for other records than it is given.
var ErrUnsurveyed = errors.New("a record does not fit the columns that the survey found")

var errBadVector = fmt.Errorf("%w: @flat met a Spark ML vector whose size, indices and values disagree",
	format.ErrMalformed)

// push returns n positions that are absentValue. Each push is followed by a pop.
func (s *selector) push(n int) []int32 {
	start := len(s.positions)
	s.positions = slices.Grow(s.positions, n)[:start+n]
	clear(s.positions[start:])
	return s.positions[start:]
}

func (s *selector) pop(positions []int32) {
	s.positions = s.positions[:len(s.positions)-len(positions)]
}

// pushFields finds the value for each planned field, if value i is a struct.
func (s *selector) pushFields(p *plan, i int32) []int32 {
	fields, slot := s.push(len(p.fields)), -1
	if s.values[i].kind != record.Struct {
		return fields
	}
	for child := range s.children(i) {
		name := s.names[s.values[child].name].String()
		if slot = p.slot(name, slot+1, fields); slot >= 0 {
			fields[slot] = child
		} else if p != s.layout.row || s.layout.shows(name) {
			s.err = ErrUnsurveyed
		}
	}
	return fields
}

// pushElements finds the p.spread elements of a list or vector, padded with null.
func (s *selector) pushElements(p *plan, i int32) []int32 {
	elements := s.push(p.spread)
	for e := range elements {
		elements[e] = nullValue
	}
	if p.vector && s.values[i].kind == record.Struct {
		var parts [shape.VectorValues + 1]int32
		if s.collect(parts[:], i); s.values[parts[shape.VectorSize]].kind != record.Null {
			s.scatter(elements, parts)
			return elements
		}
		i = parts[shape.VectorValues]
	}
	s.collect(elements, i)
	return elements
}

func (s *selector) collect(positions []int32, i int32) {
	for child := range s.children(i) {
		if len(positions) == 0 {
			s.err = ErrUnsurveyed
			return
		}
		positions[0], positions = child, positions[1:]
	}
}

// scatter puts the values of a sparse vector among zeros.
func (s *selector) scatter(elements []int32, parts [shape.VectorValues + 1]int32) {
	size, indices, values := s.values[parts[shape.VectorSize]].bits, parts[shape.VectorIndices], parts[shape.VectorValues]
	if size > uint64(len(elements)) || s.after(indices)-indices != s.after(values)-values {
		s.err = errBadVector
		return
	}
	for e := range size {
		elements[e] = zeroValue
	}
	for child := range s.children(indices) {
		index := s.values[child]
		if index.kind == record.Null || index.bits >= size || elements[index.bits] != zeroValue {
			s.err = errBadVector
			return
		}
		elements[index.bits] = values + child - indices
	}
}

// unwrap returns the one value of a scalar feature.
func (s *selector) unwrap(p *plan, i int32) int32 {
	switch {
	case !p.first:
		return i
	case s.values[i].kind == wholeInts || s.values[i].kind == wholeFloats:
		s.err = ErrUnsurveyed
		return nullValue
	case s.values[i].kind != record.List:
		return i
	case s.after(i) == i+1:
		return nullValue
	case s.after(i) > s.after(i+1):
		s.err = ErrUnsurveyed
	}
	return i + 1
}
