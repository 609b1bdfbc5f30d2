package encoders_test

import (
	"strings"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
)

func TestVectorsOfEveryLayout(t *testing.T) {
	one, two := []uint32{1}, []uint32{1, 2}
	words := &record.Dictionary{Values: record.Vector{Data: []byte("a\"\xff"), Ends: []uint32{2, 3}}}
	ints := func(values ...int64) *record.Vector {
		return &record.Vector{Type: intType, Len: len(values), Ints: values}
	}
	instant := func(perSecond int64) *record.Type {
		return &record.Type{Kind: record.Timestamp, PerSecond: perSecond, UTC: true}
	}
	cents := &record.Type{Kind: record.Decimal, Scale: 2}
	for want, v := range map[string]*record.Vector{
		`null 7 null`:          {Type: intType, Present: []bool{false, true, false}, Ints: []int64{7}},
		`18446744073709551615`: {Type: of(record.Uint), Ints: []int64{-1}},
		`false true`:           {Type: of(record.Bool), Ints: []int64{0, 1}},
		`-0.05`:                {Type: cents, Ints: []int64{-5}},
		`-1.28`:                {Type: cents, Data: []byte{0x80}, Ends: one},
		`"1969-12-31"`:         {Type: of(record.Date), Ints: []int64{-1}},
		`"00:00:01.5"`:         {Type: &record.Type{Kind: record.Time, PerSecond: 1e3}, Ints: []int64{1500}},

		`"1969-12-31T23:59:59.999Z"`:       {Type: instant(1e3), Ints: []int64{-1}},
		`"1969-12-31T23:59:59.999999Z"`:    {Type: instant(1e6), Ints: []int64{-1}},
		`"1969-12-31T23:59:59.999999999Z"`: {Type: instant(1e9), Ints: []int64{-1}},
		`"1969-12-31T23:59:59.000000005Z"`: {Type: instant(1), Ints: []int64{-1}, Nanos: []uint32{5}},

		`{"b64":"/w=="} "a\""`:          {Type: textType, Codes: []uint32{1, 0}, Dictionary: words},
		`{"b64":"ww=="} {"b64":"qQ=="}`: {Type: textType, Data: []byte("é"), Ends: two},
		`[1,2] null []`: {Type: listOf(intType), Present: []bool{true, false, true}, Ends: []uint32{2, 2},
			Children: []*record.Vector{ints(1, 2)}},
		`{"1":3} {"2":4}`: {Type: mapOf(intType, intType), Ends: two,
			Children: []*record.Vector{ints(1, 2), ints(3, 4)}},
		`null {"a":1}`: {Type: structOf("a", intType), Present: []bool{false, true},
			Children: []*record.Vector{ints(1)}},
		`2 1`: {Type: unionOf(intType, intType), Tags: []uint8{1, 0},
			Children: []*record.Vector{ints(1), ints(2)}},
	} {
		v.Len = len(strings.Fields(want))
		for _, emit := range []decoder{v.Emit, v.EmitValues} {
			var got strings.Builder
			must(t, jsonl.Write(&got, emit))
			equal(t, got.String(), lines(strings.Fields(want)...))
		}
	}
}
