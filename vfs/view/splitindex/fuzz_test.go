package splitindex

import (
	"reflect"
	"testing"
)

func FuzzUnmarshal(f *testing.F) {
	f.Add(Index{Splits: []Split{{0, 5, []byte{1}, true}, {9, 2, []byte{7, 7}, false}}, Complete: true}.marshal())
	f.Fuzz(func(t *testing.T, stored []byte) {
		x := unmarshal(stored)
		if again := unmarshal(x.marshal()); !reflect.DeepEqual(again, x) {
			t.Fatalf("%+v is stored as %+v", x, again)
		}
		for _, split := range x.Splits {
			if split.Row > 0 && string(x.CursorBefore(split.Row+split.Rows-1)) != string(split.Cursor) {
				t.Fatalf("the last record of %+v is sought elsewhere", split)
			}
		}
	})
}
