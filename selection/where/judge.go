package where

import (
	"strconv"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// A judge is a Sink for scalars that tells whether any of them meets a condition.
type judge struct {
	record.Sink
	Condition
	holdsNull bool
	// found tells that there was a value, and held that one met the condition.
	found, held bool
	spelt       []byte
}

func (j *judge) text(text []byte) { j.found, j.held = true, j.held || j.holds(text) }

func (j *judge) spelling(text []byte) {
	j.spelt = text
	j.text(text)
}

// mayHold spares spelling most numbers. near is the nearest float, of 32 bits if narrow is set.
// Rounding keeps the order, so a number whose float is outside those of a range's ends is outside that range.
func (j *judge) mayHold(near float64, narrow bool) bool {
	j.found = true
	for i := range j.Ranges {
		r := &j.Ranges[i]
		low, high := r.low.near64, r.high.near64
		if narrow {
			low, high = r.low.near32, r.high.near32
		}
		if !r.numeric || low <= near && near <= high {
			return true
		}
	}
	return false
}

func (j *judge) Null()       { j.found, j.held = true, j.held || j.holdsNull }
func (j *judge) Bool(v bool) { j.spelling(strconv.AppendBool(j.spelt[:0], v)) }

func (j *judge) Int(v int64) {
	if j.mayHold(float64(v), false) {
		j.spelling(spell.AppendInt(j.spelt[:0], v))
	}
}

func (j *judge) Uint(v uint64) {
	if j.mayHold(float64(v), false) {
		j.spelling(spell.AppendUint(j.spelt[:0], v))
	}
}

func (j *judge) Float32(v float32) {
	if j.mayHold(float64(v), true) {
		j.spelling(spell.AppendFloat32(j.spelt[:0], v))
	}
}

func (j *judge) Float64(v float64) {
	if j.mayHold(v, false) {
		j.spelling(spell.AppendFloat64(j.spelt[:0], v))
	}
}

func (j *judge) Bytes(v []byte) {
	if record.IsText(v) {
		j.text(v)
	} else {
		j.Opaque(v)
	}
}

func (j *judge) Opaque(v []byte) { j.spelling(spell.AppendJSONOpaque(j.spelt[:0], v)) }

func (j *judge) Logical(t *record.Type, v record.Logical) {
	j.spelling(spell.AppendLogical(j.spelt[:0], t, &v))
}

func (j *judge) BeginList(record.Kind) { j.found = true }

func (j *judge) Ints(v []int64) {
	j.found = true
	for _, n := range v {
		j.Int(n)
	}
}

func (j *judge) Float32s(v []float32) {
	j.found = true
	for _, f := range v {
		j.Float32(f)
	}
}
