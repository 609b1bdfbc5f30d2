package shape

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
)

// The most digits that a decimal column has: as a rule, and where a schema or a stored decimal asks for more.
const (
	usualPrecision = 38
	maxPrecision   = 76
)

// An Extent tells how large and how fine a field's numbers and times are, so that one type can hold them all.
type Extent struct {
	// IntBits and UintBits are the greatest widths of integers.
	IntBits, UintBits int
	// Digits and Scale are the most digits before and after the point of a decimal or a JSON number.
	// Unbounded means that no schema gives some of those a precision.
	Digits, Scale int
	Unbounded     bool
	// Inexact means that a float64 cannot hold some integer or JSON number.
	Inexact bool

	// PerSecond is the finest unit of times and timestamps. Unitless means that some have nanoseconds apart.
	PerSecond  int64
	Unitless   bool
	UTC, Local bool
	// These tell of a timestamp that an int64 of such units cannot hold.
	FinerThanMicros, BeyondNanos, BeyondMicros bool
	// Irregular means that some time lies outside the day, or some date outside 32 bits.
	Irregular bool
}

func (e *Extent) add(other *Extent) {
	e.IntBits, e.UintBits = max(e.IntBits, other.IntBits), max(e.UintBits, other.UintBits)
	e.Digits, e.Scale = max(e.Digits, other.Digits), max(e.Scale, other.Scale)
	e.Unbounded, e.Inexact = e.Unbounded || other.Unbounded, e.Inexact || other.Inexact
	e.PerSecond, e.Unitless = max(e.PerSecond, other.PerSecond), e.Unitless || other.Unitless
	e.UTC, e.Local = e.UTC || other.UTC, e.Local || other.Local
	e.FinerThanMicros = e.FinerThanMicros || other.FinerThanMicros
	e.BeyondNanos, e.BeyondMicros = e.BeyondNanos || other.BeyondNanos, e.BeyondMicros || other.BeyondMicros
	e.Irregular = e.Irregular || other.Irregular
}

// allow widens the extent to a type.
func (e *Extent) allow(t *record.Type) {
	switch t.Kind {
	case record.Int:
		e.IntBits = max(e.IntBits, cmp.Or(t.Bits, 64))
	case record.Uint:
		e.UintBits = max(e.UintBits, cmp.Or(t.Bits, 64))
	case record.Decimal:
		e.Digits, e.Scale = max(e.Digits, t.Precision-t.Scale), max(e.Scale, t.Scale)
		e.Unbounded = e.Unbounded || t.Precision <= 0
	case record.Time, record.Timestamp:
		e.PerSecond, e.Unitless = max(e.PerSecond, t.PerSecond), e.Unitless || t.PerSecond == 1
		e.UTC, e.Local = e.UTC || t.UTC, e.Local || !t.UTC
	}
}

// measure widens the extent to a value whose type it allows.
func (e *Extent) measure(t *record.Type, v record.Logical) {
	switch t.Kind {
	case record.Decimal:
		e.Digits = max(e.Digits, countDigits(v, e.Digits+t.Scale)-t.Scale)
	case record.Number:
		whole, fraction, _ := bytes.Cut(bytes.TrimLeft(v.Data, "-0"), []byte("."))
		if e.Digits, e.Scale = max(e.Digits, len(whole)), max(e.Scale, len(fraction)); bytes.ContainsAny(v.Data, "eE") {
			e.Digits = maxPrecision + 1
		}
		e.Unbounded, e.Inexact = true, e.Inexact || !cell.IsFloat(v.Data)
	case record.Date:
		e.Irregular = e.Irregular || v.Int != int64(int32(v.Int))
	case record.Time:
		seconds, _ := v.Seconds(t)
		e.Irregular = e.Irregular || !record.IsTimeOfDay(seconds)
	case record.Timestamp:
		seconds, nanos := v.Seconds(t)
		_, inNanos := record.Units(seconds, nanos, 1e9)
		_, inMicros := record.Units(seconds, nanos/1e3, 1e6)
		e.FinerThanMicros = e.FinerThanMicros || nanos%1e3 != 0
		e.BeyondNanos, e.BeyondMicros = e.BeyondNanos || !inNanos, e.BeyondMicros || !inMicros
	}
}

// countDigits counts those of an unscaled decimal. For one that has no more than known, it may return known.
func countDigits(v record.Logical, known int) (digits int) {
	if len(v.Data) == 0 {
		for n := v.Int; n != 0; n /= 10 {
			digits++
		}
		return digits
	}
	significant := v.Data
	for len(significant) > 1 && significant[0] == byte(int8(significant[1])>>7) {
		significant = significant[1:]
	}
	switch most := int(float64(8*len(significant)-1)*math.Log10(2)) + 1; {
	case most <= known:
		return known
	case most > 2*maxPrecision:
		return most
	}
	n := v.Unscaled()
	return len(bytes.TrimLeft(n.Append(nil, 10), "-0"))
}

// measureAll is measure for each value of a Vector that is not nested.
func (e *Extent) measureAll(v *record.Vector, count int) {
	values := v
	if len(v.Codes) > 0 {
		values = &v.Dictionary.Values
	}
	for i := range count {
		if len(v.Codes) > 0 {
			i = int(v.Codes[i])
		}
		switch v.Type.Kind {
		case record.Int:
			e.Inexact = e.Inexact || !record.IsFloat(values.Ints[i])
		case record.Uint:
			e.Inexact = e.Inexact || !record.IsFloatUint(uint64(values.Ints[i]))
		case record.Decimal, record.Number, record.Date, record.Time, record.Timestamp:
			e.measure(v.Type, values.LogicalAt(i))
		default:
			return
		}
	}
}

// ScalarType returns the narrowest type that holds every value without loss, or nil if only text does.
// With preferMicros, timestamps that have no unit get nanoseconds only if some value needs them.
func (s *Shape) ScalarType(preferMicros bool) *record.Type {
	kinds := cmp.Or(s.Kinds(), s.Promised&^Containers)
	switch {
	case kinds == 0:
		return &record.Type{Kind: record.Null}
	case kinds&^Texts == 0 && (s.Binary || s.Declared.Has(record.Bytes)):
		return &record.Type{Kind: record.Bytes}
	case kinds&^Texts == 0:
		return &record.Type{Kind: record.String}
	case kinds&^(Integers|Fractions) == 0:
		return s.Extent.numberType(kinds)
	case s.Extent.Irregular:
		return nil
	case kinds == KindsOf(record.Timestamp):
		return s.Extent.timestampType(preferMicros)
	case kinds == KindsOf(record.Time) && s.Extent.PerSecond <= 1:
		return &record.Type{Kind: record.Time, PerSecond: 1e9}
	case kinds == KindsOf(record.Time):
		return &record.Type{Kind: record.Time, PerSecond: s.Extent.PerSecond}
	}
	for _, kind := range []record.Kind{record.Bool, record.UUID, record.Date} {
		if kinds == KindsOf(kind) {
			return &record.Type{Kind: kind}
		}
	}
	return nil
}

func (e Extent) numberType(kinds Kinds) *record.Type {
	if kinds.Has(record.Int) {
		e.IntBits = cmp.Or(e.IntBits, 64)
	}
	switch floats := KindsOf(record.Float32, record.Float64); {
	case kinds == KindsOf(record.Float32):
		return &record.Type{Kind: record.Float32}
	case kinds == KindsOf(record.Uint):
		return &record.Type{Kind: record.Uint, Bits: cmp.Or(e.UintBits, 64)}
	case kinds&^Integers == 0 && e.UintBits < 64:
		return &record.Type{Kind: record.Int, Bits: max(e.IntBits, 2*e.UintBits)}
	case kinds&^Integers != 0 && !kinds.Has(record.Decimal) && !e.Inexact:
		return &record.Type{Kind: record.Float64}
	case kinds&floats != 0:
		return nil
	}
	const digitsPerBit = math.Ln2 / math.Ln10
	integerDigits := int(math.Ceil(float64(max(e.IntBits-1, e.UintBits)) * digitsPerBit))
	precision := max(max(e.Digits, integerDigits)+e.Scale, 1)
	if precision > maxPrecision || precision > usualPrecision && kinds.Has(record.Number) {
		return nil
	}
	if e.Unbounded {
		precision = max(precision, usualPrecision)
	}
	return &record.Type{Kind: record.Decimal, Precision: precision, Scale: e.Scale}
}

func (e Extent) timestampType(preferMicros bool) *record.Type {
	perSecond := e.PerSecond
	if e.Unitless || perSecond == 0 {
		if perSecond = max(perSecond, 1e6); e.FinerThanMicros || !preferMicros {
			perSecond = 1e9
		}
	}
	if perSecond == 1e9 && e.BeyondNanos && !e.FinerThanMicros {
		perSecond = 1e6
	}
	if e.UTC == e.Local || perSecond == 1e9 && e.BeyondNanos || perSecond == 1e6 && e.BeyondMicros {
		return nil
	}
	return &record.Type{Kind: record.Timestamp, PerSecond: perSecond, UTC: e.UTC}
}

// isSound checks what the users of ScalarType rely on.
func (e Extent) isSound() bool {
	isWidth := func(bits int) bool { return bits == 0 || bits == 8 || bits == 16 || bits == 32 || bits == 64 }
	isUnit := e.PerSecond == 0 || e.PerSecond == 1 && e.Unitless || e.PerSecond == 1e3 || e.PerSecond == 1e6 ||
		e.PerSecond == 1e9
	return isWidth(e.IntBits) && isWidth(e.UintBits) && isUnit && uint64(e.Digits|e.Scale) < 1<<40
}

// NeedsValues tells whether the schemas leave open what some field holds.
func (s *Shape) NeedsValues() bool {
	return s.Open || s.Untyped || s.Declared.Has(record.Decimal) && s.Extent.Unbounded ||
		slices.ContainsFunc(s.Parts(), (*Shape).NeedsValues)
}
