package record_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
)

func TestTakeGivesTheChosenEntries(t *testing.T) {
	ints, texts := &record.Type{Kind: record.Int, Bits: 64}, &record.Type{Kind: record.String}
	union := &record.Type{Kind: record.Union, Fields: []record.Field{{Type: ints}, {Type: texts}}}
	list := &record.Type{Kind: record.List, Elem: union}
	words := record.Vector{Type: texts, Len: 2, Data: []byte("abc"), Ends: []uint32{1, 3}}
	v := &record.Vector{
		Type: &record.Type{Kind: record.Struct, Fields: []record.Field{
			{Name: record.NewName("list"), Type: list}, {Name: record.NewName("word"), Type: texts},
		}},
		Len: 5, Present: []bool{true, false, true, true, true},
		Children: []*record.Vector{
			{Type: list, Len: 4, Present: []bool{true, true, false, true}, Ends: []uint32{2, 2, 5}, Children: []*record.Vector{{
				Type: union, Len: 5, Present: []bool{true, true, false, true, true}, Tags: []uint8{1, 0, 0, 1},
				Children: []*record.Vector{{Type: ints, Len: 2, Ints: []int64{7, 8}}, &words},
			}}},
			{Type: texts, Len: 4, Codes: []uint32{1, 0, 0, 1}, Dictionary: &record.Dictionary{Values: words}},
		},
	}
	lines := func(v *record.Vector) [][]byte {
		var out bytes.Buffer
		if err := jsonl.Write(&out, v.Emit); err != nil {
			t.Fatal(err)
		}
		return slices.Collect(bytes.Lines(out.Bytes()))
	}
	all, random := lines(v), rand.New(rand.NewPCG(1, 1))
	for trial := range 100 {
		var entries []int32
		var want [][]byte
		for range trial % 8 {
			entry := random.Int32N(5)
			entries, want = append(entries, entry), append(want, all[entry])
		}
		if got := lines(v.Take(entries)); !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("entries %v: got %q, want %q", entries, got, want)
		}
	}
}
