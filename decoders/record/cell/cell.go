// Package cell finds the type that all the cells of a column of text have, where nothing is lost by it,
// and converts them to it.
package cell

import (
	"time"

	"tuskfs/decoders/record"
)

// Types is the set of the forms that a column's cells have. The union of two sets is their bitwise or.
type Types uint16

// The forms.
const (
	other Types = 1 << iota
	boolean
	// smallInteger fits a float64 too, and LargeInteger only an int64.
	smallInteger
	LargeInteger
	fraction
	notFinite
	date
	localTime
	utcTime
	// FinerThanMicros and BeyondNanos go with a timestamp that one of those units cannot hold.
	FinerThanMicros
	BeyondNanos
)

var (
	boolType  = &record.Type{Kind: record.Bool}
	intType   = &record.Type{Kind: record.Int, Bits: 64}
	floatType = &record.Type{Kind: record.Float64}
	dateType  = &record.Type{Kind: record.Date}

	timestampTypes = map[Types]*record.Type{
		localTime:                   {Kind: record.Timestamp, PerSecond: 1e6},
		localTime | BeyondNanos:     {Kind: record.Timestamp, PerSecond: 1e6},
		localTime | FinerThanMicros: {Kind: record.Timestamp, PerSecond: 1e9},
		utcTime:                     {Kind: record.Timestamp, PerSecond: 1e6, UTC: true},
		utcTime | BeyondNanos:       {Kind: record.Timestamp, PerSecond: 1e6, UTC: true},
		utcTime | FinerThanMicros:   {Kind: record.Timestamp, PerSecond: 1e9, UTC: true},
	}
)

// IsText tells whether the column stays text whatever else it holds.
func (t Types) IsText() bool { return t&other != 0 }

// See adds the form of a cell that is not null.
func (t *Types) See(text []byte) {
	if !t.IsText() {
		*t |= formOf(text)
	}
}

func formOf(text []byte) Types {
	if form := formOfNumber(text); form != other {
		return form
	}
	if _, ok := parseBool(text); ok {
		return boolean
	}
	if isNotFinite(text) {
		return notFinite
	}
	at, form := parseTime(text)
	if form == localTime || form == utcTime {
		if at.Nanosecond()%1e3 != 0 {
			form |= FinerThanMicros
		}
		if !time.Unix(0, at.UnixNano()).Equal(at) {
			form |= BeyondNanos
		}
	}
	return form
}

// Type returns the type of all the cells, or nil if they stay text.
func (t Types) Type() *record.Type {
	const numbers = smallInteger | fraction | notFinite
	switch {
	case t == 0 || t == notFinite:
		return nil
	case t == boolean:
		return boolType
	case t&^(smallInteger|LargeInteger) == 0:
		return intType
	case t&^numbers == 0:
		return floatType
	case t == date:
		return dateType
	}
	return timestampTypes[t]
}

// Emit gives sink a cell as a value of t, which is the Type of a set that has seen it.
func Emit(sink record.Sink, t *record.Type, text []byte) {
	switch t.Kind {
	case record.Float64:
		sink.Float64(floatOf(text))
	case record.Int:
		sink.Int(intOf(t, text))
	case record.Bool:
		sink.Bool(intOf(t, text) != 0)
	default:
		sink.Logical(t, record.Logical{Int: intOf(t, text)})
	}
}

// Convert fills dst with the cells of a Vector without Codes as values of t, as Emit would give them.
// dst shares the Vector's Present.
func Convert(dst *record.Vector, t *record.Type, cells *record.Vector) {
	*dst = record.Vector{Type: t, Len: cells.Len, Present: cells.Present, Ints: dst.Ints[:0], Float64s: dst.Float64s[:0]}
	for i := range cells.Ends {
		if t.Kind == record.Float64 {
			dst.Float64s = append(dst.Float64s, floatOf(cells.BytesAt(i)))
		} else {
			dst.Ints = append(dst.Ints, intOf(t, cells.BytesAt(i)))
		}
	}
}

// intOf returns a cell as a Vector's Ints hold it.
func intOf(t *record.Type, text []byte) int64 {
	switch t.Kind {
	case record.Int:
		n, _ := parseInt(text)
		return n
	case record.Bool:
		if v, _ := parseBool(text); v {
			return 1
		}
		return 0
	}
	at, _ := parseTime(text)
	if t.Kind == record.Date {
		return at.Unix() / (24 * 60 * 60)
	}
	return at.Unix()*t.PerSecond + int64(at.Nanosecond())/(1e9/t.PerSecond)
}

func parseBool(text []byte) (value, ok bool) {
	switch string(text) {
	case "true", "True", "TRUE":
		return true, true
	case "false", "False", "FALSE":
		return false, true
	}
	return false, false
}

// isNotFinite takes the spellings of Spark, Python and R.
func isNotFinite(text []byte) bool {
	switch string(text) {
	case "NaN", "nan", "Infinity", "inf", "Inf", "-Infinity", "-inf", "-Inf":
		return true
	}
	return false
}

// parseTime reads an ISO 8601 date, or a timestamp with a T or a space. An offset other than 0 would be lost.
func parseTime(text []byte) (time.Time, Types) {
	const dateLength, clockLength = len(time.DateOnly), len(time.DateTime)
	if len(text) < dateLength || text[4] != '-' || len(text) > len("2006-01-02T15:04:05.123456789+00:00") {
		return time.Time{}, other
	}
	// RFC 3339 is the one layout that package time parses quickly.
	var room [48]byte
	full, form := append(room[:0], text...), localTime
	switch {
	case len(text) == dateLength:
		full, form = append(full, "T00:00:00Z"...), date
	case len(text) < clockLength || text[dateLength] != 'T' && text[dateLength] != ' ' || text[clockLength-3] != ':':
		return time.Time{}, other
	case text[len(text)-1] == 'Z':
		form = utcTime
	case string(text[len(text)-len("+00:00"):]) == "+00:00":
		full, form = append(full[:len(full)-len("+00:00")], 'Z'), utcTime
	default:
		full = append(full, 'Z')
	}
	full[dateLength] = 'T'
	var at time.Time
	if len(full) > len("2006-01-02T15:04:05.123456789Z") || at.UnmarshalText(full) != nil {
		return time.Time{}, other
	}
	return at, form
}
