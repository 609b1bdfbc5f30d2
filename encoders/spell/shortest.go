package spell

import (
	"math/big"
	"math/bits"
)

// This file finds a float's shortest decimal digits, as Raffaello Giulietti describes in
// "The Schubfach way to render doubles".

const (
	leastPower, greatestPower  = -293, 324
	log2, logFourThirds, log10 = 1262611, 524031, 1741647 // in fixed point
)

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

// product returns p × n / 2^128.
func (p power) product(n uint64) (whole, fraction uint64) {
	spill, _ := bits.Mul64(p.low, n)
	whole, fraction = bits.Mul64(p.high, n)
	fraction, carry := bits.Add64(fraction, spill, 0)
	return whole + carry, fraction
}

// times returns the product, made odd if it is not whole. That keeps comparisons with even numbers exact.
func (p power) times(n uint64) uint64 {
	whole, fraction := p.product(n)
	return whole | bit(fraction > 1)
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// shortest returns the number digits × 10^k that has the fewest significant digits and still rounds to the
// float c × 2^q; of several, the nearest. narrow means that the float below is half as far as the one above.
func shortest(c uint64, q int, narrow bool) (digits uint64, k int) {
	// Scaled by 10^-k, the numbers that round to the float span at least 1 and less than 10.
	k = (q*log2 - int(bit(narrow))*logFourThirds) >> 22
	shift := uint(q+(-k*log10)>>19+1) & 7
	scale := powersOfTen[-k-leastPower]

	// These count quarters. A bound itself rounds to the float only if c is even.
	value := scale.times(4 * c << shift)
	lower := scale.times((4*c-2+bit(narrow))<<shift) + c&1
	upper := scale.times((4*c+2)<<shift) - c&1

	// Take the nearest integer within the bounds, unless they hold a multiple of ten.
	digits = (value + 1 + value>>2&1) >> 2
	digits += bit(4*digits < lower)
	if round := upper / 40 * 10; 4*round >= lower {
		digits = round
	}
	return digits, k
}
