package record

import (
	"math"
	"math/bits"
)

// Seconds returns a Time or Timestamp of type t as whole seconds, and the nanoseconds that follow them.
func (v Logical) Seconds(t *Type) (seconds, nanos int64) {
	if t.PerSecond == 1 {
		return v.Int, int64(v.Nanos)
	}
	seconds, rest := v.Int/t.PerSecond, v.Int%t.PerSecond
	if rest < 0 {
		seconds, rest = seconds-1, rest+t.PerSecond
	}
	return seconds, rest * (1e9 / t.PerSecond)
}

// Units returns seconds*perSecond + fraction, and whether an int64 holds it. The fraction is less than a second.
func Units(seconds, fraction, perSecond int64) (int64, bool) {
	high, low := bits.Mul64(uint64(seconds), uint64(perSecond))
	low, carry := bits.Add64(low, uint64(fraction), 0)
	high += carry - uint64(seconds>>63&perSecond)
	return int64(low), high == uint64(int64(low)>>63)
}

// IsTimeOfDay tells whether a Time lies between one midnight and the next.
func IsTimeOfDay(seconds int64) bool { return uint64(seconds) < 24*60*60 }

// IsFloat tells whether a float64 holds n, and each integer between n and 0.
func IsFloat(n int64) bool { return n >= -1<<53 && n <= 1<<53 }

// IsFloatUint is IsFloat for an unsigned integer.
func IsFloatUint(n uint64) bool { return n <= math.MaxInt64 && IsFloat(int64(n)) }
