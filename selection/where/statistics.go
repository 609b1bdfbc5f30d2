package where

import (
	"bytes"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// Admits tells whether a column with these statistics may hold a value that meets the condition.
func (c Condition) Admits(s format.Statistics) bool {
	switch {
	case c.Holds(nil): // Writers have often miscounted nulls.
		return true
	case s.OnlyNulls:
		return false
	case s.Low == nil || s.High == nil:
		return true
	}
	low, high := spelt(s.Low), spelt(s.High)
	meets := meetsAny
	switch s.Low.Type.Kind {
	case record.Int, record.Uint, record.Float32, record.Float64, record.Decimal, record.Number:
		meets = betweenNumbers(low, high)
	case record.String, record.Bytes:
		meets = betweenStrings(low, high)
	case record.Bool, record.UUID:
		meets = betweenWords(low, high)
	case record.Date, record.Timestamp:
		meets = betweenTimes(low, high)
	}
	return slices.ContainsFunc(c.Ranges, meets)
}

func meetsAny(Range) bool { return true }

// spelt returns the text of a Vector's one value. Bytes stay as they are.
func spelt(v *record.Vector) []byte {
	var s speller
	s.Sink = record.Discard
	reader := record.NewReader(v)
	reader.Next(&s)
	return s.spelt
}

// A speller is a judge that spells every value.
type speller struct{ judge }

func (s *speller) Int(v int64)       { s.spelt = spell.AppendInt(nil, v) }
func (s *speller) Uint(v uint64)     { s.spelt = spell.AppendUint(nil, v) }
func (s *speller) Float32(v float32) { s.spelt = spell.AppendFloat32(nil, v) }
func (s *speller) Float64(v float64) { s.spelt = spell.AppendFloat64(nil, v) }
func (s *speller) Bytes(v []byte)    { s.spelt = v }

// betweenNumbers rules nothing out by bounds in the wrong order, nor by NaN, with which a writer's comparisons
// may have gone astray.
func betweenNumbers(lowText, highText []byte) func(Range) bool {
	low, lowIsKnown := numberOrOpen(lowText, "-Infinity")
	high, highIsKnown := numberOrOpen(highText, "Infinity")
	if !lowIsKnown || !highIsKnown || low != nil && high != nil && low.compare(high) > 0 {
		return meetsAny
	}
	return func(r Range) bool { return !r.numeric || r.meetsNumbers(low, high) }
}

func numberOrOpen(text []byte, open string) (_ *number, known bool) {
	if n, ok := parseNumber(text); ok {
		return &n, true
	}
	return nil, string(text) == open
}

// betweenStrings allows for strings that spell numbers, and for bytes that are not UTF-8, which a table has in base64.
func betweenStrings(low, high []byte) func(Range) bool {
	switch order := bytes.Compare(low, high); {
	case order > 0:
		return meetsAny
	case order == 0 && record.IsText(low):
		return func(r Range) bool { return r.holds(low) }
	}
	return func(r Range) bool {
		if r.numeric { // A number starts with a sign, a point or a digit.
			return string(high) >= "+" && string(low) < ":"
		}
		return r.meetsTexts(low, high) || r.meetsTexts([]byte(`{"b64":"`), []byte(`{"b64":"~`))
	}
}

// betweenWords is for values that are never numbers, and whose texts have their own order.
func betweenWords(low, high []byte) func(Range) bool {
	if bytes.Compare(low, high) > 0 {
		return meetsAny
	}
	return func(r Range) bool { return !r.numeric && r.meetsTexts(low, high) }
}

// betweenTimes compares whole seconds, within which "00.5Z" sorts before "00Z". A year with a sign has no order.
func betweenTimes(low, high []byte) func(Range) bool {
	const toSeconds = len("2024-01-31T12:00:00")
	if countDigits(low) == 0 || countDigits(high) == 0 {
		return meetsAny
	}
	if len(high) >= toSeconds {
		low, high = low[:min(len(low), toSeconds)], append(high[:toSeconds], 0xff)
	}
	return betweenWords(low, high)
}
