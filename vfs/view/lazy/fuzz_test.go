package lazy

import (
	"io"
	"testing"
)

func TestThinnedIndexKeepsPiecesAndSpreadsCursors(t *testing.T) {
	x := index{end: io.EOF}
	for i := range int64(100) {
		x.pieces = append(x.pieces, piece{end: 10 * (i + 1), sum: uint32(i), cursor: make([]byte, 50)})
	}
	thin := unmarshalIndex(x.thinned(1000).marshal())
	if thin.size() != x.size() || len(thin.pieces) != len(x.pieces) || thin.end == nil {
		t.Fatalf("%d pieces of %d bytes are left, and end in %v", len(thin.pieces), thin.size(), thin.end)
	}
	kept := 0
	for i, p := range thin.pieces {
		kept += len(p.cursor)
		if from, _ := thin.resumePoint(i); i-from > 6 {
			t.Errorf("piece %d resumes at %d", i, from)
		}
		if x.pieces[i].cursor == nil {
			t.Errorf("the original lost cursor %d", i)
		}
	}
	if kept > 1000 {
		t.Errorf("%d bytes of cursors are left", kept)
	}
}
