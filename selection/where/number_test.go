package where

import (
	"math/big"
	"regexp"
	"testing"
)

func FuzzNumbersCompareExactly(f *testing.F) {
	seeds := []string{
		"0", "-0.0", "+.0e5", "00.010", "1e-2", "10", "10.", "1.0E+1", "9.99", "-10", "-9.99", "100e-1", "1e999", "1e1000",
		"9007199254740993", "9007199254740992", "", ".", "-", "e1", "1e", "1.2.3", "0x1", "1 ", "NaN", "+-1",
	}
	for _, a := range seeds {
		for _, b := range seeds {
			f.Add(a, b)
		}
	}
	decimal := regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)
	f.Fuzz(func(t *testing.T, a, b string) {
		x, aIsNumber := parseNumber([]byte(a))
		y, bIsNumber := parseNumber([]byte(b))
		if aIsNumber != decimal.MatchString(a) {
			t.Fatalf("%q is a number: %v", a, aIsNumber)
		}
		if aIsNumber && bIsNumber {
			exactX, _ := new(big.Rat).SetString(a)
			exactY, _ := new(big.Rat).SetString(b)
			if got := x.compare(&y); got != exactX.Cmp(exactY) {
				t.Errorf("%s compares to %s as %d", a, b, got)
			}
		}
	})
}
