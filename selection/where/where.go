// Package where decides which values meet a @where. It compares a value as a table spells it.
package where

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Null is Hive's spelling of a null value, and the only one that null meets.
const Null = "__HIVE_DEFAULT_PARTITION__"

// A Condition keeps what has, under one key, a value that lies in any of some ranges.
type Condition struct {
	Key    string
	Ranges []Range
}

// String spells the condition, and differently for any other.
func (c Condition) String() string {
	text := strconv.AppendQuote(nil, c.Key)
	for _, r := range c.Ranges {
		text = fmt.Appendf(text, "%q..%q", r.low.text, r.high.text)
	}
	return string(text)
}

// A Range includes both its ends. It compares numbers if no end is anything else, and otherwise bytes.
type Range struct {
	low, high end
	numeric   bool
}

// An end is open if it has no text.
type end struct {
	text   []byte
	number number
	// near64 and near32 are the floats nearest to the number.
	near64, near32 float64
}

// NewRange returns the range between two ends, of which one may be empty. It reports false if that holds nothing.
func NewRange(low, high string) (Range, bool) {
	r := Range{numeric: (low == "" || isNumber(low)) && (high == "" || isNumber(high))}
	r.low, r.high = newEnd(low, math.Inf(-1)), newEnd(high, math.Inf(1))
	return r, low == "" && high != "" || low != "" && r.holds(r.low.text)
}

func newEnd(text string, ifOpen float64) end {
	e := end{text: []byte(text), near64: ifOpen, near32: ifOpen}
	var ok bool
	if e.number, ok = parseNumber(e.text); ok {
		// Beyond the greatest float the result is infinite, which serves as well.
		e.near64, _ = strconv.ParseFloat(text, 64)
		e.near32, _ = strconv.ParseFloat(text, 32)
	}
	return e
}

// Holds tells whether a value, which is nil for null, meets the condition.
func (c Condition) Holds(value *string) bool {
	if value == nil {
		return slices.ContainsFunc(c.Ranges, func(r Range) bool {
			return string(r.low.text) == Null && string(r.high.text) == Null
		})
	}
	return c.holds([]byte(*value))
}

func (c Condition) holds(text []byte) bool {
	for i := range c.Ranges {
		if c.Ranges[i].holds(text) {
			return true
		}
	}
	return false
}

func (r *Range) holds(text []byte) bool {
	if !r.numeric {
		return r.meetsTexts(text, text)
	}
	n, ok := parseNumber(text)
	return ok && r.meetsNumbers(&n, &n)
}

// meetsTexts tells whether a bytewise range has anything in common with the texts from low to high.
func (r *Range) meetsTexts(low, high []byte) bool {
	return bytes.Compare(r.low.text, high) <= 0 && (len(r.high.text) == 0 || bytes.Compare(low, r.high.text) <= 0)
}

// meetsNumbers is meetsTexts for a numeric range. A nil end is open.
func (r *Range) meetsNumbers(low, high *number) bool {
	return (len(r.low.text) == 0 || high == nil || r.low.number.compare(high) <= 0) &&
		(len(r.high.text) == 0 || low == nil || low.compare(&r.high.number) <= 0)
}
