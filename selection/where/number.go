package where

import (
	"bytes"
	"cmp"
)

// A number is a decimal that keeps all its digits, since ids have more than a float does.
type number struct {
	sign int
	// digits starts at the first one that is not 0, and may hold the point. The value is 0.digits × 10^exponent.
	digits   []byte
	exponent int
}

// isNumber tells whether text is a decimal number, with at most three digits in its exponent.
func isNumber(text string) bool {
	_, ok := parseNumber([]byte(text))
	return ok
}

func parseNumber(text []byte) (n number, ok bool) {
	n.sign, text = cutSign(text)
	whole := countDigits(text)
	length, count := whole, whole
	if length < len(text) && text[length] == '.' {
		count += countDigits(text[length+1:])
		length = count + 1
	}
	if n.exponent, ok = parseExponent(text[length:]); !ok || count == 0 {
		return number{}, false
	}
	n.digits, n.exponent = text[:length], n.exponent+whole
	for ; len(n.digits) > 0 && n.digits[0] <= '0'; n.digits = n.digits[1:] {
		if n.digits[0] == '0' {
			n.exponent--
		}
	}
	if len(n.digits) == 0 {
		n = number{}
	}
	return n, true
}

func parseExponent(text []byte) (exponent int, ok bool) {
	if len(text) == 0 || text[0] != 'e' && text[0] != 'E' {
		return 0, len(text) == 0
	}
	sign, digits := cutSign(text[1:])
	if len(digits) == 0 || len(digits) > 3 || countDigits(digits) < len(digits) {
		return 0, false
	}
	for _, digit := range digits {
		exponent = 10*exponent + int(digit-'0')
	}
	return sign * exponent, true
}

func cutSign(text []byte) (sign int, rest []byte) {
	switch {
	case len(text) > 0 && text[0] == '-':
		return -1, text[1:]
	case len(text) > 0 && text[0] == '+':
		return 1, text[1:]
	}
	return 1, text
}

func countDigits(text []byte) (n int) {
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func (n *number) compare(other *number) int {
	if n.sign != other.sign {
		return cmp.Compare(n.sign, other.sign)
	}
	order := cmp.Compare(n.exponent, other.exponent)
	for a, b := n.digits, other.digits; order == 0 && len(a)+len(b) > 0; {
		var x, y byte
		x, a = cutDigit(a)
		y, b = cutDigit(b)
		order = cmp.Compare(x, y)
	}
	return n.sign * order
}

// cutDigit passes over a point, and gives zeros after the last digit.
func cutDigit(digits []byte) (digit byte, rest []byte) {
	if digits = bytes.TrimPrefix(digits, []byte(".")); len(digits) == 0 {
		return '0', nil
	}
	return digits[0], digits[1:]
}
