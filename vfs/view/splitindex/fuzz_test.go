package splitindex

import (
	"reflect"
	"testing"
)

func FuzzUnmarshal(f *testing.F) {
	f.Add(Index{Splits: []Split{
		{0, 5, []byte{1}, []byte{5, 1, 3}, true}, {9, 2, []byte{7, 7}, nil, false},
	}, Complete: true}.marshal())
	f.Fuzz(func(t *testing.T, stored []byte) {
		x := unmarshal(stored)
		if again := unmarshal(x.marshal()); !reflect.DeepEqual(again, x) {
			t.Fatalf("%+v is stored as %+v", x, again)
		}
		for _, split := range x.Splits {
			if section, ok := split.Sections.Holding(1); ok && (section.Row > 1 || len(section.Cursor) == 0) {
				t.Fatalf("the second record of %+v is sought in %+v", split, section)
			}
			if split.Row > 0 && string(x.CursorBefore(split.Row+split.Rows-1)) != string(split.Cursor) {
				t.Fatalf("the last record of %+v is sought elsewhere", split)
			}
		}
	})
}
