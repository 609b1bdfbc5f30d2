package adapt

import (
	"bytes"
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

// hasVariants tells whether values of a type hold some whose type only they themselves know.
func hasVariants(t *record.Type) bool {
	return shape.Reaches(t, shape.KindsOf(record.Any), shape.Containers)
}

// A recording holds the calls that give a sink one value.
type recording []func(record.Sink)

// A recorder stands before a converter whose records have variants. A Vector cannot hold those, so it gets each
// one's position among the recordings.
type recorder struct {
	to *converter
	// depth counts the lists, structs and maps that have begun in the variant at hand.
	depth int
}

// add passes on or records a call that starts a value or, in a variant, goes on with one.
func (r *recorder) add(deeper int, call func(record.Sink)) {
	b := &r.to.builder
	if r.depth == 0 {
		if v := b.next(); v == nil || v.Type.Kind != record.Any {
			call(b)
			return
		}
		b.addInt(record.Any, int64(len(b.variants)))
		b.variants = append(b.variants, nil)
	}
	last := &b.variants[len(b.variants)-1]
	*last, b.size, r.depth = append(*last, call), b.size+32, r.depth+deeper
}

// within passes on or records a call that is no value of its own.
func (r *recorder) within(deeper int, call func(record.Sink)) {
	if r.depth == 0 {
		call(&r.to.builder)
	} else {
		r.add(deeper, call)
	}
}

// kept copies bytes that a recording refers to.
func (r *recorder) kept(data []byte) []byte {
	r.to.size += len(data)
	return bytes.Clone(data)
}

func (r *recorder) Null()             { r.within(0, record.Sink.Null) }
func (r *recorder) Bool(v bool)       { r.add(0, func(s record.Sink) { s.Bool(v) }) }
func (r *recorder) Int(v int64)       { r.add(0, func(s record.Sink) { s.Int(v) }) }
func (r *recorder) Uint(v uint64)     { r.add(0, func(s record.Sink) { s.Uint(v) }) }
func (r *recorder) Float32(v float32) { r.add(0, func(s record.Sink) { s.Float32(v) }) }
func (r *recorder) Float64(v float64) { r.add(0, func(s record.Sink) { s.Float64(v) }) }

func (r *recorder) Bytes(v []byte) {
	v = r.kept(v)
	r.add(0, func(s record.Sink) { s.Bytes(v) })
}

func (r *recorder) Opaque(v []byte) {
	v = r.kept(v)
	r.add(0, func(s record.Sink) { s.Opaque(v) })
}

func (r *recorder) Logical(t *record.Type, v record.Logical) {
	v.Data = r.kept(v.Data)
	r.add(0, func(s record.Sink) { s.Logical(t, v) })
}

func (r *recorder) Ints(v []int64) {
	v = slices.Clone(v)
	r.add(0, func(s record.Sink) { s.Ints(v) })
}

func (r *recorder) Float32s(v []float32) {
	v = slices.Clone(v)
	r.add(0, func(s record.Sink) { s.Float32s(v) })
}

func (r *recorder) BeginList(elem record.Kind) { r.add(1, func(s record.Sink) { s.BeginList(elem) }) }
func (r *recorder) BeginStruct()               { r.add(1, record.Sink.BeginStruct) }
func (r *recorder) BeginMap()                  { r.add(1, record.Sink.BeginMap) }
func (r *recorder) EndList()                   { r.within(-1, record.Sink.EndList) }
func (r *recorder) EndStruct()                 { r.within(-1, record.Sink.EndStruct) }
func (r *recorder) EndMap()                    { r.within(-1, record.Sink.EndMap) }
func (r *recorder) Field(name *record.Name)    { r.within(0, func(s record.Sink) { s.Field(name) }) }
func (r *recorder) MapKey()                    { r.within(0, record.Sink.MapKey) }
func (r *recorder) MapValue()                  { r.within(0, record.Sink.MapValue) }
func (r *recorder) EndRecord() error           { return r.to.EndRecord() }

// replayIn lets each vector of variants in v give its values.
func (b *builder) replayIn(v *record.Vector) {
	if positions := v.Ints; v.Type.Kind == record.Any {
		v.Next = func(sink record.Sink) {
			for _, call := range b.variants[positions[0]] {
				call(sink)
			}
			positions = positions[1:]
		}
	}
	for _, child := range v.Children {
		b.replayIn(child)
	}
}
