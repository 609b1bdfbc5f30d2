package text

import (
	"strings"
	"testing"

	"tuskfs/internal/memtest"
)

func TestLongLineIsNotCopiedOverAndOver(t *testing.T) {
	const limit = 16 * longLine
	j, value := &Writer{Lines: Lines{Limit: limit}}, []byte(strings.Repeat("x", 1000))
	j.Buf = make([]byte, longLine, longLine+2*len(value))
	used := memtest.Allocated(func() {
		for !j.TooLong {
			j.Bytes(value)
		}
	})
	if used > limit*3/2 {
		t.Errorf("allocated %d bytes for a line of %d", used, limit)
	}
}
