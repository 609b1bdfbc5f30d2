package cell

import (
	"bytes"
	"strconv"
)

// exactDigits is how many digits of any decimal number a float64 gives back.
const exactDigits = 15

// formOfNumber takes numbers as JSON spells them. Others lose something: 007, +1, 1_000 and 1,5.
func formOfNumber(text []byte) Types {
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	whole := countDigits(unsigned)
	if whole == 0 || whole > 1 && unsigned[0] == '0' {
		return other
	}
	if whole == len(unsigned) {
		return formOfInteger(text)
	}
	digits, exponent := whole, unsigned[whole:]
	if exponent[0] == '.' {
		n := countDigits(exponent[1:])
		if digits, exponent = digits+n, exponent[1+n:]; n == 0 {
			return other
		}
	}
	switch {
	case len(exponent) == 0 && digits <= exactDigits:
		return fraction
	case len(exponent) > 0 && !isExponent(exponent, digits > whole):
		return other
	case survivesAsFloat(text, unsigned[:len(unsigned)-len(exponent)]):
		return fraction
	}
	return other
}

func formOfInteger(text []byte) Types {
	switch n, ok := parseInt(text); {
	case !ok || n == 0 && text[0] == '-':
		return other
	case n > 1<<53 || n < -1<<53:
		return LargeInteger
	}
	return smallInteger
}

// isExponent refuses one with no sign after a whole number, because 12e3 is more often a code than a number.
func isExponent(text []byte, afterFraction bool) bool {
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return false
	}
	digits := text[1:]
	if digits[0] == '+' || digits[0] == '-' {
		digits = digits[1:]
	} else if !afterFraction {
		return false
	}
	return len(digits) > 0 && countDigits(digits) == len(digits)
}

// survivesAsFloat tells whether the nearest float64, rounded to as many digits as the mantissa has, gives those.
func survivesAsFloat(text, mantissa []byte) bool {
	v, err := strconv.ParseFloat(string(text), 64)
	var given, back [64]byte
	want := significant(given[:0], mantissa)
	if err != nil || len(want) == 0 || len(want) > len(given) {
		return err == nil && len(want) == 0
	}
	for _, precision := range [...]int{-1, len(want) - 1} {
		got := strconv.AppendFloat(back[:0], v, 'e', precision, 64)
		if bytes.Equal(significant(got[:0], got[:bytes.IndexByte(got, 'e')]), want) {
			return true
		}
	}
	return false
}

// significant appends the digits of a mantissa, and returns them without zeros at either end.
func significant(dst, mantissa []byte) []byte {
	for _, c := range mantissa {
		if c-'0' <= 9 {
			dst = append(dst, c)
		}
	}
	return bytes.Trim(dst, "0")
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func parseInt(text []byte) (int64, bool) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}

func floatOf(text []byte) float64 {
	v, _ := strconv.ParseFloat(string(text), 64) // It also reads what isNotFinite takes.
	return v
}

// IsFloat tells whether a JSON number loses no digit as a float64.
func IsFloat(number []byte) bool {
	end := 0
	for end < len(number) && number[end]|0x20 != 'e' {
		end++
	}
	return end == len(number) && end <= exactDigits || survivesAsFloat(number, number[:end])
}
