package orc

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"tuskfs/decoders/record"
)

func TestStatisticsThatAreKnownToBeWrongGiveNoBounds(t *testing.T) {
	signedPair := func(field, first protowire.Number, low, high int64) []byte {
		bounds := appendNumber(nil, first, int64(protowire.EncodeZigZag(low)))
		return appendBytes(nil, field, appendNumber(bounds, first+1, int64(protowire.EncodeZigZag(high))))
	}
	texts := func(field protowire.Number, low, high string) []byte {
		return appendBytes(nil, field, appendBytes(appendBytes(nil, 1, []byte(low)), 2, []byte(high)))
	}
	doubles := func(values ...float64) (message []byte) {
		for i, value := range values {
			message = protowire.AppendTag(message, protowire.Number(i+1), protowire.Fixed64Type)
			message = binary.LittleEndian.AppendUint64(message, math.Float64bits(value))
		}
		return appendBytes(nil, doubleStatistics, message)
	}
	for what, c := range map[string]struct {
		kind         kind
		right, wrong []byte
		// before, if wrong is nil, is the last writer version that gets them wrong.
		before int64
	}{
		"before HIVE-8732":    {kind: kindLong, right: signedPair(integerStatistics, 1, 1, 2), before: 0},
		"before ORC-135":      {kind: kindTimestamp, right: signedPair(timeStatistics, 3, 1, 2), before: 5},
		"before ORC-517":      {kind: kindDecimal, right: texts(decimalStatistics, "1.5", "2"), before: 6},
		"in the local zone":   {kindTimestamp, signedPair(timeStatistics, 3, 1, 2), signedPair(timeStatistics, 1, 1, 2), 0},
		"with NaN":            {kindDouble, doubles(1, 2, 3), doubles(1, 2, math.NaN()), 0},
		"with no sum":         {kindDouble, doubles(1, 2, 3), doubles(1, 2), 0},
		"with invalid UTF-8":  {kindString, texts(stringStatistics, "a", "b"), texts(stringStatistics, "a", "b\uFFFD"), 0},
		"with NUL":            {kindString, texts(stringStatistics, "a", "b"), texts(stringStatistics, "a\x00z", "b"), 0},
		"in another calendar": {kindDate, signedPair(dateStatistics, 1, 1, 2), signedPair(dateStatistics, 1, -150_000, 2), 0},
		"cut off":             {kindLong, signedPair(integerStatistics, 1, 1, 2), signedPair(integerStatistics, 1, 1, 2)[:4], 0},
	} {
		column := &node{kind: c.kind, record: new(record.Type)}
		current, other := &file{}, &file{}
		if current.writerVersion, other.writerVersion = 9, 9; c.wrong == nil {
			c.wrong, other.writerVersion = slices.Clone(c.right), c.before
		}
		if current.statistics(column, c.right, true).Low == nil || other.statistics(column, c.wrong, true).Low != nil {
			t.Errorf("%s: the right bounds are refused, or the wrong ones taken", what)
		}
	}
}
