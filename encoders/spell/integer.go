package spell

import (
	"encoding/binary"
	"math/bits"
)

const asciiZeros = 0x3030303030303030

// fourDigits holds the decimal digits of each number below 10^4, one to a byte and the first one lowest.
var fourDigits = func() (table [1e4]uint32) {
	for v := range uint32(len(table)) {
		table[v] = v/1000 | v/100%10<<8 | v/10%10<<16 | v%10<<24
	}
	return table
}()

// eightDigits is fourDigits for a number below 10^8.
func eightDigits(v uint32) uint64 {
	return uint64(fourDigits[v/1e4]) | uint64(fourDigits[v%1e4])<<32
}

// appendWord appends the lowest n bytes of word.
func appendWord(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

// AppendInt appends v in decimal.
func AppendInt(dst []byte, v int64) []byte {
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	return AppendUint(dst, uint64(v))
}

// AppendUint appends v in decimal.
func AppendUint(dst []byte, v uint64) []byte {
	if v >= 1e8 {
		return appendWord(AppendUint(dst, v/1e8), eightDigits(uint32(v%1e8))|asciiZeros, 8)
	}
	digits := eightDigits(uint32(v))
	zeroBits := bits.TrailingZeros64(digits|1<<56) & 56
	return appendWord(dst, (digits|asciiZeros)>>zeroBits, 8-zeroBits/8)
}

// appendPadded appends v, which is below 10^width, as exactly width digits.
func appendPadded(dst []byte, v uint64, width int) []byte {
	if width > 8 {
		dst, v, width = appendPadded(dst, v/1e8, width-8), v%1e8, 8
	}
	return appendWord(dst, (eightDigits(uint32(v))|asciiZeros)>>(64-8*width), width)
}

// magnitude returns the absolute value of v, even for the least int64.
func magnitude(v int64) uint64 {
	if v < 0 {
		return -uint64(v)
	}
	return uint64(v)
}

// floorDiv divides by a positive divisor, leaving a remainder that is never negative.
func floorDiv(v, divisor int64) (quotient, remainder int64) {
	quotient, remainder = v/divisor, v%divisor
	if remainder < 0 {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}

// bit returns 1 for true and 0 for false, which compiles to no branch.
func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
