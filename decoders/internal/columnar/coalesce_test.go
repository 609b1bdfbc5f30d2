package columnar

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"tuskfs/decoders/format"
)

func TestReadCoalesced(t *testing.T) {
	const file = "abcdefghijklmnopqrstuvwxyz"
	spans, twoBytes := []Span{{20, 26}, {0, 4}, {6, 10}, {7, 8}, {13, 15}}, func(Span) int64 { return 2 }
	if reads, _ := coalesce(spans, twoBytes); !slices.Equal(reads, []Span{{0, 10}, {13, 15}, {20, 26}}) {
		t.Errorf("the reads are %v", reads)
	}
	fetched, err := ReadCoalesced(new([]byte), strings.NewReader(file), spans, twoBytes)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range spans {
		if got := fetched[i].From(s.Start); !bytes.HasPrefix(got, []byte(file[s.Start:s.End])) {
			t.Errorf("span %v has %q", s, got)
		}
	}
	_, err = ReadCoalesced(new([]byte), strings.NewReader(file[:25]), spans, twoBytes)
	if !errors.Is(err, format.ErrTruncated) {
		t.Errorf("a short file gives %v", err)
	}
}
