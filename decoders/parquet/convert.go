package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// A converter appends values of one fixed width, in the plain encoding, to dst.
type converter func(dst *record.Vector, plain []byte)

func (l *leaf) appendInt32s(dst *record.Vector, plain []byte) {
	out, mask := columnar.Extend(&dst.Ints, len(plain)/4), l.mask
	for i := range out {
		out[i] = int64(int32(binary.LittleEndian.Uint32(plain[4*i:4*i+4]))) & mask
	}
}

func appendInt64s(dst *record.Vector, plain []byte) {
	out := columnar.Extend(&dst.Ints, len(plain)/8)
	for i := range out {
		out[i] = int64(binary.LittleEndian.Uint64(plain[8*i : 8*i+8]))
	}
}

func appendFloat32s(dst *record.Vector, plain []byte) {
	dst.Float32s = columnar.AppendFloat32s(dst.Float32s, plain)
}

func appendFloat64s(dst *record.Vector, plain []byte) {
	dst.Float64s = columnar.AppendFloat64s(dst.Float64s, plain)
}

func appendFloat16s(dst *record.Vector, plain []byte) {
	out := columnar.Extend(&dst.Float32s, len(plain)/2)
	for i := range out {
		out[i] = columnar.Float16(binary.LittleEndian.Uint16(plain[2*i:]))
	}
}

// appendInt96s appends timestamps that are stored as nanoseconds of the day and a Julian day number.
func appendInt96s(dst *record.Vector, plain []byte) {
	const julianDayOf1970, secondsPerDay = 2_440_588, 86_400
	count := len(plain) / 12
	seconds, fractions := columnar.Extend(&dst.Ints, count), columnar.Extend(&dst.Nanos, count)
	for i := range seconds {
		nanos := int64(binary.LittleEndian.Uint64(plain[12*i:]))
		day := int64(int32(binary.LittleEndian.Uint32(plain[12*i+8:])))
		second := (day - julianDayOf1970) * secondsPerDay
		if day < 0 {
			// Spark counts in microseconds that wrap around after the year 287,564. Wrapping again undoes it.
			micros := second*1e6 + nanos/1e3
			second, nanos = micros/1e6, micros%1e6*1e3+nanos%1e3
		}
		if second, nanos = second+nanos/1e9, nanos%1e9; nanos < 0 {
			second, nanos = second-1, nanos+1e9
		}
		seconds[i], fractions[i] = second, uint32(nanos)
	}
}

// wideTimestamps converts 96-bit counts of a unit. Seconds beyond 64 bits become the most that fits.
func wideTimestamps(perSecond int64) converter {
	return func(dst *record.Vector, plain []byte) {
		for value := range slices.Chunk(plain, 12) {
			low, high := binary.LittleEndian.Uint64(value), int64(int32(binary.LittleEndian.Uint32(value[8:])))
			carry := (high%perSecond + perSecond) % perSecond
			quotient, units := bits.Div64(uint64(carry), low, uint64(perSecond))
			seconds := int64(quotient)
			if (high-carry)/perSecond != seconds>>63 {
				seconds = math.MaxInt64 ^ high>>63
			}
			dst.Ints, dst.Nanos = append(dst.Ints, seconds), append(dst.Nanos, uint32(int64(units)*1e9/perSecond))
		}
	}
}

// appendIntervals spells months, days and milliseconds as ISO 8601 durations.
func appendIntervals(dst *record.Vector, plain []byte) {
	for value := range slices.Chunk(plain, 12) {
		months, days := binary.LittleEndian.Uint32(value), binary.LittleEndian.Uint32(value[4:])
		millis := binary.LittleEndian.Uint32(value[8:])
		dst.Data = fmt.Appendf(dst.Data, "P%dM%dDT%d.%03dS", months, days, millis/1000, millis%1000)
		dst.Ends = append(dst.Ends, uint32(len(dst.Data)))
	}
}

func fixedBytes(width int) converter {
	return func(dst *record.Vector, plain []byte) {
		ends := columnar.Extend(&dst.Ends, len(plain)/width)
		for i := range ends {
			ends[i] = uint32(len(dst.Data) + (i+1)*width)
		}
		dst.Data = append(dst.Data, plain...)
	}
}

// bigEndianInts converts two's complement numbers of up to 8 bytes.
func bigEndianInts(width int) converter {
	return func(dst *record.Vector, plain []byte) {
		plain = slices.Grow(plain, 8)
		out := columnar.Extend(&dst.Ints, len(plain)/width)
		for i := range out {
			out[i] = int64(binary.BigEndian.Uint64(plain[i*width:i*width+8])) >> (64 - 8*width)
		}
	}
}
