package spell

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"

	"tuskfs/decoders/record"
)

// maxPlainScale is the greatest scale that is written out in digits. No real type comes near it.
const maxPlainScale = 1 << 14

// AppendDecimal appends unscaled × 10^-scale with all the scale's digits.
// Only an absurd scale, of more than 16,384 digits, is written as an exponent.
func AppendDecimal(dst []byte, unscaled int64, scale int) []byte {
	if unscaled < 0 {
		dst = append(dst, '-')
	}
	return applyScale(AppendUint(dst, magnitude(unscaled)), len(dst), scale)
}

// AppendBigDecimal is AppendDecimal for a two's complement number of any length. No bytes mean zero.
func AppendBigDecimal(dst, bigEndian []byte, scale int) []byte {
	var sign uint64
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		dst, sign = append(dst, '-'), 1<<64-1
	}
	if len(bigEndian) > 16 {
		n := record.Logical{Data: bigEndian}.Unscaled()
		return applyScale(n.Abs(n).Append(dst, 10), len(dst), scale)
	}
	var wide [16]byte
	binary.BigEndian.PutUint64(wide[:], sign)
	binary.BigEndian.PutUint64(wide[8:], sign)
	copy(wide[16-len(bigEndian):], bigEndian)
	low, carry := bits.Add64(binary.BigEndian.Uint64(wide[8:])^sign, sign&1, 0)
	high := (binary.BigEndian.Uint64(wide[:]) ^ sign) + carry
	if high == 0 {
		return applyScale(AppendUint(dst, low), len(dst), scale)
	}
	leading, last := bits.Div64(high, low, 1e19)
	return applyScale(appendPadded(AppendUint(dst, leading), last, 19), len(dst), scale)
}

// applyScale divides the integer in dst[start:] by 10^scale.
func applyScale(dst []byte, start, scale int) []byte {
	digits := len(dst) - start
	switch {
	case scale == 0, scale < 0 && dst[start] == '0':
		return dst
	case scale > maxPlainScale:
		return AppendInt(append(dst, 'e'), int64(-scale))
	case scale < -maxPlainScale:
		return AppendUint(append(dst, 'e', '+'), magnitude(int64(scale)))
	case scale < 0:
		return appendZeros(dst, -scale)
	case scale < digits:
		dst = append(dst, 0)
		point := len(dst) - 1 - scale
		copy(dst[point+1:], dst[point:])
		dst[point] = '.'
		return dst
	}
	dst = appendZeros(dst, scale-digits+2)
	copy(dst[len(dst)-digits:], dst[start:start+digits])
	for i := start; i < len(dst)-digits; i++ {
		dst[i] = '0'
	}
	dst[start+1] = '.'
	return dst
}

func appendZeros(dst []byte, n int) []byte {
	for ; n > 0; n -= 8 {
		dst = appendWord(dst, asciiZeros, min(n, 8))
	}
	return dst
}

// AppendUUID appends 16 bytes in the canonical form. Any other number of bytes is plain hexadecimal.
func AppendUUID(dst, b []byte) []byte {
	if len(b) == 16 {
		for _, group := range [...]int{4, 2, 2, 2} {
			dst, b = append(hex.AppendEncode(dst, b[:group]), '-'), b[group:]
		}
	}
	return hex.AppendEncode(dst, b)
}
