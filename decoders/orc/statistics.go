package orc

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// The writer versions that mended statistics. Writers other than Java's start at 6.
const (
	// Before HIVE-8732 the maximum of a stripe could be wrong, and strings were not in the order of their bytes.
	mendedMerging = 1
	// Before ORC-135 timestamps were in the writer's zone.
	mendedTimestamps = 6
	// Before ORC-517 Java got the bounds of decimals of up to 18 digits wrong.
	mendedDecimals = 7
)

// The fields of a ColumnStatistics message.
const (
	valueCountField   = 1
	integerStatistics = 2
	doubleStatistics  = 3
	stringStatistics  = 4
	decimalStatistics = 6
	dateStatistics    = 7
	timeStatistics    = 9
	hasNullField      = 10
)

// fieldsOf returns the fields of a message by their numbers, as they are stored after their tags.
// Those of a message that does not parse are all nil.
func fieldsOf(message []byte) (fields [hasNullField + 1][]byte) {
	for len(message) > 0 {
		id, wire, width := protowire.ConsumeField(message)
		if width < 0 {
			return [len(fields)][]byte{}
		}
		value := message[protowire.SizeTag(id):width]
		if wire == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if message = message[width:]; int(id) < len(fields) {
			fields[id] = value
		}
	}
	return fields
}

// statistics returns what can be trusted of a column's ColumnStatistics. inUTC tells that the writer's clock was.
func (f *file) statistics(n *node, message []byte, inUTC bool) format.Statistics {
	var s format.Statistics
	fields := fieldsOf(message)
	if f.writerVersion < mendedMerging {
		return s
	}
	if string(fields[valueCountField]) == "\x00" && string(fields[hasNullField]) == "\x01" {
		return format.Statistics{OnlyNulls: true}
	}
	switch n.kind {
	case kindByte, kindShort, kindInt, kindLong:
		s = integerBounds(n.record, fieldsOf(fields[integerStatistics]), 1)
	case kindFloat, kindDouble:
		s = floatBounds(n.record, fieldsOf(fields[doubleStatistics]))
	case kindString, kindVarchar: // A char is compared with its padding.
		s = textBounds(n.record, fieldsOf(fields[stringStatistics]))
	case kindDecimal:
		if f.writer != javaWriter || f.writerVersion >= mendedDecimals {
			s = textBounds(&record.Type{Kind: record.Number}, fieldsOf(fields[decimalStatistics]))
		}
	case kindDate:
		s = integerBounds(n.record, fieldsOf(fields[dateStatistics]), 1)
		if s.Low != nil && s.Low.Ints[0] < year1900/86_400 {
			return format.Statistics{}
		}
	case kindTimestamp, kindInstant:
		if f.writerVersion >= mendedTimestamps {
			s = timeBounds(n.record, fieldsOf(fields[timeStatistics]), inUTC || n.kind == kindInstant)
		}
	}
	return s
}

// integerBounds reads the bounds in field first and the next.
func integerBounds(t *record.Type, fields [hasNullField + 1][]byte, first int) format.Statistics {
	low, lowWidth := binary.Varint(fields[first])
	high, highWidth := binary.Varint(fields[first+1])
	if lowWidth <= 0 || highWidth <= 0 {
		return format.Statistics{}
	}
	return format.Statistics{
		Low: &record.Vector{Type: t, Len: 1, Ints: []int64{low}}, High: &record.Vector{Type: t, Len: 1, Ints: []int64{high}},
	}
}

// floatBounds needs a sum that is not NaN: writers lose the bounds of rows that start with NaN when they merge them.
func floatBounds(t *record.Type, fields [hasNullField + 1][]byte) format.Statistics {
	var bounds [3]*record.Vector
	for i, stored := range fields[1:4] {
		if len(stored) != 8 {
			return format.Statistics{}
		}
		value := math.Float64frombits(binary.LittleEndian.Uint64(stored))
		if math.IsNaN(value) {
			return format.Statistics{}
		}
		bounds[i] = &record.Vector{Type: t, Len: 1, Float32s: []float32{float32(value)}, Float64s: []float64{value}}
	}
	return format.Statistics{Low: bounds[0], High: bounds[1]}
}

// textBounds distrusts U+FFFD, which Java puts for bytes that are not UTF-8, and NUL, at which C++ stopped comparing.
func textBounds(t *record.Type, fields [hasNullField + 1][]byte) format.Statistics {
	var bounds [2]*record.Vector
	for i, text := range fields[1:3] {
		if text == nil || bytes.ContainsRune(text, utf8.RuneError) || bytes.IndexByte(text, 0) >= 0 {
			return format.Statistics{}
		}
		bounds[i] = &record.Vector{Type: t, Len: 1, Data: text, Ends: []uint32{uint32(len(text))}}
	}
	return format.Statistics{Low: bounds[0], High: bounds[1]}
}

// year1900 is in seconds. Before it, calendars and zones differ from writer to writer.
const year1900 = -2_208_988_800

// timeBounds widens bounds in milliseconds. Before 1970 writers round them and the values differently,
// and they disagree on whether a wall-clock time's bounds are moved by its zone.
func timeBounds(t *record.Type, fields [hasNullField + 1][]byte, isInstant bool) format.Statistics {
	const utcBounds = 3
	slack := int64(2)
	if !isInstant {
		slack += 26 * 3600
	}
	s := integerBounds(t, fields, utcBounds)
	if s.Low == nil || s.Low.Ints[0]/1000 < year1900 {
		return format.Statistics{}
	}
	s.Low.Ints[0], s.High.Ints[0] = s.Low.Ints[0]/1000-slack, s.High.Ints[0]/1000+slack
	return s
}
