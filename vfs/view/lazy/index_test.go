package lazy

import (
	"io"
	"reflect"
	"testing"

	"tuskfs/decoders/format"
)

func FuzzIndex(f *testing.F) {
	pieces := []piece{{end: 5, sum: 1<<32 - 1}, {end: 9, cursor: format.Cursor{1, 2}}}
	for _, end := range []error{nil, io.EOF, format.Errorf(format.ErrLimit, 3, "too long")} {
		x := index{pieces: pieces, end: end}
		if back := unmarshalIndex(x.marshal()); !reflect.DeepEqual(back, x) {
			f.Errorf("got %+v, want %+v", back, x)
		}
		f.Add(x.marshal())
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		x := unmarshalIndex(stored)
		if back := unmarshalIndex(x.marshal()); !reflect.DeepEqual(back, x) {
			t.Errorf("got %+v, want %+v", back, x)
		}
		for i, p := range x.pieces {
			if x.find(p.end-1) != i {
				t.Errorf("piece %d cannot be found", i)
			}
		}
	})
}
