package selection

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
	"tuskfs/selection/shape"
)

// A needle is the text of one @grep. It is sought in the values that JSON has as strings.
type needle struct {
	text []byte
	// inBinary has it sought in bytes that are not UTF-8 too.
	inBinary bool
	// spelt holds the kinds that are not stored as text, and whose spelling can contain it.
	spelt shape.Kinds
}

var floatKinds = shape.KindsOf(record.Float32, record.Float64)

func newNeedle(text string, inBinary bool) *needle {
	n := &needle{text: []byte(text), inBinary: inBinary}
	if slices.ContainsFunc([]string{"NaN", "-Infinity"}, func(word string) bool { return strings.Contains(word, text) }) {
		n.spelt |= floatKinds
	}
	if strings.Trim(text, "0123456789-+:.TZ") == "" {
		n.spelt |= shape.KindsOf(record.Date, record.Time, record.Timestamp)
	}
	if strings.Trim(text, "0123456789abcdef-") == "" {
		n.spelt |= shape.KindsOf(record.UUID)
	}
	return n
}

// isStoredAsText tells whether a record of a schema can have the needle only in a string or bytes.
func (n *needle) isStoredAsText(schema *record.Type) bool {
	if schema.Features {
		return n.spelt&floatKinds == 0
	}
	return n.spelt == 0 || !shape.Reaches(schema, n.spelt|shape.KindsOf(record.Any), shape.Containers)
}

// mayBeIn rules out most Vectors with one search of all their text.
func (n *needle) mayBeIn(v *record.Vector) bool {
	switch {
	case len(v.Children) > 0:
		return slices.ContainsFunc(v.Children, n.mayBeIn)
	case !shape.Texts.Has(v.Type.Kind):
		return n.spelt.Has(v.Type.Kind)
	case len(v.Codes) == 0:
		return bytes.Contains(v.Data, n.text)
	}
	search := func() *bool { return new(bytes.Contains(v.Dictionary.Values.Data, n.text)) }
	return *record.Rendered(v.Dictionary, n, 3*v.Dictionary.Len(), search)
}

// A finder is a Sink that looks for a needle. The keys of a map are names, and not values.
type finder struct {
	record.Sink
	*needle
	found bool
	// keys counts the unfinished map keys.
	keys   int
	buffer []byte
}

func (f *finder) MapKey()   { f.keys++ }
func (f *finder) MapValue() { f.keys-- }

func (f *finder) Bytes(v []byte) {
	f.found = f.found || f.keys == 0 && bytes.Contains(v, f.text) && (f.inBinary || record.IsText(v))
}

func (f *finder) Logical(t *record.Type, v record.Logical) {
	if f.spelt.Has(t.Kind) {
		f.buffer = spell.AppendLogical(f.buffer[:0], t, &v)
		f.Bytes(f.buffer)
	}
}

func (f *finder) Float32(v float32) { f.Float64(float64(v)) }

func (f *finder) Float64(v float64) {
	if f.spelt.Has(record.Float64) && (math.IsNaN(v) || math.IsInf(v, 0)) {
		f.buffer = spell.AppendFloat64(f.buffer[:0], v)
		f.Bytes(f.buffer)
	}
}

func (f *finder) Float32s(v []float32) {
	for i := 0; i < len(v) && f.spelt.Has(record.Float32); i++ {
		f.Float32(v[i])
	}
}
