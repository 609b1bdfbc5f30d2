// Package columnar holds what the decoders of columnar formats share: coalesced reads, and filling Vectors in parallel.
package columnar

import (
	"encoding/binary"
	"math"
	"slices"
)

// Extend lengthens *s by n elements, which it returns for the caller to set.
func Extend[T any](s *[]T, n int) []T {
	old := len(*s)
	*s = slices.Grow(*s, n)[:old+n]
	return (*s)[old:]
}

// Fill sets every element of dst to value.
func Fill[T any](dst []T, value T) {
	done := min(len(dst), 32)
	for i := range dst[:done] {
		dst[i] = value
	}
	for done < len(dst) {
		done += copy(dst[done:], dst[:done])
	}
}

// AppendFloat32s appends the little-endian numbers in plain.
func AppendFloat32s(dst []float32, plain []byte) []float32 {
	added := Extend(&dst, len(plain)/4)
	for i := range added {
		added[i] = math.Float32frombits(binary.LittleEndian.Uint32(plain[4*i : 4*i+4]))
	}
	return dst
}

// AppendFloat64s appends the little-endian numbers in plain.
func AppendFloat64s(dst []float64, plain []byte) []float64 {
	added := Extend(&dst, len(plain)/8)
	for i := range added {
		added[i] = math.Float64frombits(binary.LittleEndian.Uint64(plain[8*i : 8*i+8]))
	}
	return dst
}

// Float16 returns the value of a half-precision number.
func Float16(bits uint16) float32 {
	half := uint32(bits)
	shifted := half&0x8000<<16 | half&0x7fff<<13
	if half&0x7c00 == 0x7c00 {
		return math.Float32frombits(shifted | 0xff<<23) // Infinity or NaN.
	}
	return math.Float32frombits(shifted) * 0x1p112 // The difference between the exponents' biases.
}
