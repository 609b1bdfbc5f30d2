package spell

import (
	"math/big"
	"math/bits"
)

// This file finds the shortest digits of most floats with one multiplication, a few times faster than strconv.
// The float is scaled by a power of ten, so that the gap to the next float is at least a tenth and less than 1.
// The whole part then holds all digits but the last, and the fraction decides that one. Gaps and fractions count
// in 2^-64. Subnormals, powers of two, and floats whose rounding is too close to call are left to strconv.

const (
	leastPower, greatestPower = -293, 324
	log2, log10               = 1262611, 1741647 // log10(2) × 2^22 and log2(10) × 2^19
)

// A float's stored exponent, less the bias, is the power of two of its significand's last bit.
const bias32, bias64 = 150, 1075

// A power is a power of ten, shifted to fill 128 bits and rounded up.
type power struct{ high, low uint64 }

var powersOfTen = func() (table [greatestPower - leastPower + 1]power) {
	one, ten := big.NewInt(1), big.NewInt(10)
	roundUp := func(numerator, denominator *big.Int) power {
		n := new(big.Int).Lsh(numerator, 128)
		n.Sub(n, one).Div(n, denominator).Add(n, one)
		return power{low: n.Uint64(), high: n.Rsh(n, 64).Uint64()}
	}
	for e, exact := 0, big.NewInt(1); e <= greatestPower; e++ {
		width := uint(exact.BitLen())
		table[e-leastPower] = roundUp(exact, new(big.Int).Lsh(one, width))
		if e > 0 && -e >= leastPower {
			table[-e-leastPower] = roundUp(new(big.Int).Lsh(one, width-1), exact)
		}
		exact.Mul(exact, ten)
	}
	return table
}()

// A decade scales the floats of one exponent by 10^-k.
type decade struct {
	gap uint64
	k   int32
	// scale × 2^shift is sixteen gaps, to the precision that a float64 needs.
	shift uint32
	scale power
}

// decades has one for each stored exponent of a float64.
var decades = func() (table [2048]decade) {
	for exponent := range table {
		q := exponent - bias64
		k := q*log2>>22 + 1
		scale, down := powersOfTen[-k-leastPower], -q-(-k*log10)>>19-1
		table[exponent] = decade{scale.high >> down, int32(k), uint32(4 - down), scale}
	}
	return table
}()

// times returns c gaps, for a significand too long for gap alone.
func (d *decade) times(c uint64) (whole, fraction uint64) {
	c <<= d.shift & 7
	spill, _ := bits.Mul64(d.scale.low, c)
	whole, fraction = bits.Mul64(d.scale.high, c)
	fraction, carry := bits.Add64(fraction, spill, 0)
	whole += carry
	return whole >> 4, whole<<60 | fraction>>4
}

// nearBound tells whether a fraction's error could change how it rounds.
func (d *decade) nearBound(fraction uint64) bool {
	const slack = 1 << 30 // ten times the error is below 2^28
	return min(fraction-d.gap/2+slack, fraction+d.gap/2+slack, 10*fraction+1<<63+slack) <= 2*slack
}

// round gives the whole number within half a gap, which reads back as the same float, or else the nearest tenth.
func (d *decade) round(fraction uint64) (carry, tenths uint64) {
	reach, carry := bits.Add64(fraction, d.gap/2, 0)
	tenths, rest := bits.Mul64(fraction, 10)
	return carry, (tenths + rest>>63) & -bit(reach >= d.gap)
}
