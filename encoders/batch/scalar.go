package batch

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
)

// addWord adds a value that the low bytes of word hold.
func (b *builder) addWord(c *Column, word uint64) {
	start := len(c.Data)
	if b.size += c.Width; cap(c.Data)-start < 8 {
		if !b.admit(0) { // Checking only here bounds the memory as well.
			return
		}
		c.Data = slices.Grow(c.Data, max(start/2, 64))
	}
	binary.LittleEndian.PutUint64(c.Data[start:start+8], word)
	c.Data = c.Data[:start+c.Width]
	c.Len++
}

// addValues adds values that are already laid out as those of c.
func (b *builder) addValues(c *Column, values []byte) {
	if b.admit(len(values)) {
		copy(c.extend(len(values)), values)
		c.Len += len(values) / c.Width
	}
}

func (b *builder) addBytes(c *Column, v []byte) {
	if b.admit(len(v) + offsetSize) {
		c.Data = append(c.Data, v...)
		c.Offsets = append(c.Offsets, int32(len(c.Data)))
		c.Len++
	}
}

// addIf adds a word if its value fits the column.
func (b *builder) addIf(fits bool, word uint64) {
	if fits {
		b.addWord(b.at, word)
	} else {
		b.misfit()
	}
}

func (b *builder) Bool(v bool) {
	var word uint64
	if v {
		word = 1
	}
	b.addIf(b.at.kind == record.Bool, word)
}

var integerType = &record.Type{Kind: record.Decimal}

func (b *builder) Int(v int64) {
	switch c := b.at; c.kind {
	case record.Int:
		unused := uint(64-8*c.Width) & 63
		b.addIf(v<<unused>>unused == v, uint64(v))
	case record.Decimal:
		b.addDecimal(integerType, record.Logical{Int: v})
	default:
		b.addIf(c.kind == record.Float64 && record.IsFloat(v), math.Float64bits(float64(v)))
	}
}

func (b *builder) Uint(v uint64) {
	switch c := b.at; {
	case c.kind == record.Uint:
		b.addIf(v>>(8*c.Width) == 0, v)
	case c.kind == record.Decimal:
		b.addDecimal(integerType, record.Logical{Data: binary.BigEndian.AppendUint64([]byte{0}, v)})
	case v <= math.MaxInt64:
		b.Int(int64(v))
	default:
		b.misfit()
	}
}

func (b *builder) Float32(v float32) {
	if c := b.at; c.kind == record.Float32 {
		b.addWord(c, uint64(math.Float32bits(v)))
	} else {
		b.Float64(float64(v))
	}
}

func (b *builder) Float64(v float64) {
	if c := b.at; c.kind == record.Float64 {
		b.addWord(c, math.Float64bits(v))
	} else { // @flat fills a sparse vector of any width with such zeros.
		b.addIf(c.kind == record.Float32 && v == 0, uint64(math.Float32bits(float32(v))))
	}
}

func (b *builder) Bytes(v []byte) {
	if c := b.at; c.kind == record.String || c.kind == record.Bytes {
		b.addBytes(c, v)
	} else {
		b.misfit()
	}
}

func (b *builder) Opaque(v []byte) {
	if c := b.at; c.kind == record.Bytes {
		b.addBytes(c, v)
	} else {
		b.misfit()
	}
}

func (b *builder) Logical(t *record.Type, v record.Logical) {
	switch c := b.at; {
	case t.Kind == record.Number:
		b.addNumber(v.Data)
	case t.Kind != c.kind:
		b.misfit()
	case c.kind == record.Decimal:
		b.addDecimal(t, v)
	case c.kind == record.UUID:
		b.addValues(c, v.Data)
	case c.kind == record.Date:
		b.addIf(v.Int == int64(int32(v.Int)), uint64(v.Int))
	case c.kind == record.Timestamp && t.PerSecond == c.Type.PerSecond:
		b.addIf(t.UTC == c.Type.UTC, uint64(v.Int))
	default:
		seconds, nanos := v.Seconds(t)
		fraction, exact := inUnits(nanos, c.Type.PerSecond)
		units, inRange := record.Units(seconds, fraction, c.Type.PerSecond)
		if c.kind == record.Time {
			b.addIf(exact && record.IsTimeOfDay(seconds), uint64(units))
		} else {
			b.addIf(exact && inRange && t.UTC == c.Type.UTC, uint64(units))
		}
	}
}

// inUnits converts nanoseconds. It divides by constants, which is several times quicker.
func inUnits(nanos, perSecond int64) (units int64, exact bool) {
	switch perSecond {
	case 1e3:
		return nanos / 1e6, nanos%1e6 == 0
	case 1e6:
		return nanos / 1e3, nanos%1e3 == 0
	}
	return nanos, true
}

// addNumber adds a number as JSON spells it.
func (b *builder) addNumber(number []byte) {
	if b.at.kind == record.Decimal {
		b.addDigits(number)
		return
	}
	v, err := strconv.ParseFloat(string(number), 64)
	b.addIf(b.at.kind == record.Float64 && err == nil && cell.IsFloat(number), math.Float64bits(v))
}
