package spell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// AppendFloat32 appends the shortest text that reads back as v, laid out as Python's repr.
// The values that are not numbers are NaN, Infinity and -Infinity.
func AppendFloat32(dst []byte, v float32) []byte {
	stored := math.Float32bits(v)
	mantissa, exponent := uint64(stored&(1<<23-1)), int(stored>>23&0xff)
	d := &decades[exponent+bias64-bias32]
	whole, fraction := bits.Mul64(mantissa|1<<23, d.gap)
	if uint(exponent-1) >= 0xfe || mantissa == 0 || d.nearBound(fraction) {
		return appendAnyFloat(dst, float64(v), 32)
	}
	carry, last := d.round(fraction)
	word := eightDigits(uint32(whole + carry))
	zeroBits := bits.TrailingZeros64(word|1<<56) & 56
	first, others := byte(word>>zeroBits), (word>>8|last<<56)>>zeroBits
	return appendDigits(dst, uint(stored>>31), first, others, 0, int(d.k)+8-zeroBits/8)
}

// AppendFloat64 is AppendFloat32 at double width.
func AppendFloat64(dst []byte, v float64) []byte {
	stored := math.Float64bits(v)
	mantissa, exponent := stored&(1<<52-1), int(stored>>52&0x7ff)
	d := &decades[exponent]
	whole, fraction := d.times(mantissa | 1<<52)
	if uint(exponent-1) >= 0x7fe || mantissa == 0 || d.nearBound(fraction) {
		return appendAnyFloat(dst, v, 64)
	}
	carry, last := d.round(fraction)
	whole += carry
	short := bit(whole < 1e15) // It then takes in the last digit, with no branch to mispredict.
	whole, last = whole+(9*whole+last)&-short, last&(short-1)
	high, low := eightDigits(uint32(whole/1e8)), eightDigits(uint32(whole%1e8))
	return appendDigits(dst, uint(stored>>63), byte(high), high>>8|low<<56, low>>8|last<<56, int(d.k)+16-int(short))
}

// appendAnyFloat takes any float of the given width, but is slower.
func appendAnyFloat(dst []byte, v float64, width int) []byte {
	if math.IsNaN(v) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(v) {
		dst, v = append(dst, '-'), -v
	}
	switch {
	case v <= 1<<24 && v == float64(int64(v)):
		return append(AppendUint(dst, uint64(v)), ".0"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case width == 32 && v == 0x1p-12:
		// Two texts are equally near. NumPy takes the even one, as strconv does for every other tie.
		return append(dst, "0.00024414062"...)
	case v >= 1e16 || v < 1e-4 && (width == 64 || float32(v) < 1e-4):
		return strconv.AppendFloat(dst, v, 'e', -1, width)
	case v == math.Trunc(v):
		return append(strconv.AppendFloat(dst, v, 'f', -1, width), ".0"...)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, width)
}

// appendDigits lays out 17 digits, given as one and two eightDigits words, of which point come before the point.
func appendDigits(dst []byte, sign uint, first byte, middle, last uint64, point int) []byte {
	const room = 48
	if cap(dst)-len(dst) <= room {
		return appendDigits(slices.Grow(dst, room+1), sign, first, middle, last, point)
	}
	significant := 1 + (bits.Len64(middle)+7)/8
	if last != 0 {
		significant = 9 + (bits.Len64(last)+7)/8
	}
	first, middle, last = first|'0', middle|asciiZeros, last|asciiZeros
	start := len(dst) + int(sign)
	dst[:len(dst)+1][len(dst)] = '-'
	out := (*[room]byte)(dst[start : start+room])
	put := func(at int, word uint64) { binary.LittleEndian.PutUint64(out[at&31:], word) }

	if point > -4 && point <= 0 {
		at := (2 - point) & 7
		put(0, asciiZeros^('0'^'.')<<8)
		out[at] = first
		put(at+1, middle)
		put(at+9, last)
		return dst[:start+at+significant]
	}
	out[0] = first
	if point < 0 || point > 16 {
		out[1] = '.'
		put(2, middle)
		put(10, last)
		return appendExponent(dst[:start+significant+int(bit(significant > 1))], point-1)
	}
	put(1, middle)
	if point <= 8 {
		put(point+1, middle>>(8*(point-1)&63))
		put(10, last)
	} else {
		put(9, last)
		put(point+1, last>>(8*(point-9)&63))
	}
	out[point] = '.'
	return dst[:start+max(significant, point+1)+1]
}

func appendExponent(dst []byte, exponent int) []byte {
	sign := byte('+')
	if exponent < 0 {
		sign, exponent = '-', -exponent
	}
	return appendPadded(append(dst, 'e', sign), uint64(exponent), 2+int(bit(exponent >= 100)))
}
