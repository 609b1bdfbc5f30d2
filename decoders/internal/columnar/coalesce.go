package columnar

import (
	"cmp"
	"io"
	"slices"

	"tuskfs/decoders/format"
)

// A Span is the bytes of a file from Start up to End.
type Span struct{ Start, End int64 }

// Size counts the span's bytes.
func (s Span) Size() int64 { return s.End - s.Start }

// Fetched holds the bytes that were read at an offset of a file.
type Fetched struct {
	Offset int64
	Data   []byte
}

// From returns the bytes that f has from offset on.
func (f Fetched) From(offset int64) []byte {
	if offset < f.Offset || offset > f.Offset+int64(len(f.Data)) {
		return nil
	}
	return f.Data[offset-f.Offset:]
}

// AppendSpan appends the bytes of a span that the caller has checked to lie inside the file.
func AppendSpan(dst []byte, src io.ReaderAt, s Span) ([]byte, error) {
	filled, err := format.ReadUpTo(dst, src, s.Start, int(s.Size()))
	if err == nil && int64(len(filled)-len(dst)) < s.Size() {
		err = format.Errorf(format.ErrTruncated, s.Start, "the file ends inside a column")
	}
	return filled, err
}

// ReadCoalesced fetches checked spans in few reads, because each read at a new offset costs a connection.
// A span joins the read before it if at most maxGap(span) unwanted bytes lie between them.
// It returns, for each span, the read that holds it. The bytes are kept in *buffer, which is reused.
func ReadCoalesced(buffer *[]byte, src io.ReaderAt, spans []Span, maxGap func(Span) int64) ([]Fetched, error) {
	reads, readOf := coalesce(spans, maxGap)
	var total int64
	for _, read := range reads {
		total += read.Size()
	}
	*buffer = slices.Grow((*buffer)[:0], int(total))
	results := make([]Fetched, len(reads))
	for i, read := range reads {
		before := len(*buffer)
		var err error
		if *buffer, err = AppendSpan(*buffer, src, read); err != nil {
			return nil, err
		}
		results[i] = Fetched{Offset: read.Start, Data: (*buffer)[before:]}
	}
	fetched := make([]Fetched, len(spans))
	for i := range spans {
		fetched[i] = results[readOf[i]]
	}
	return fetched, nil
}

// coalesce returns the reads in file order, and for each span the index of its read.
func coalesce(spans []Span, maxGap func(Span) int64) (reads []Span, readOf []int) {
	order := make([]int, len(spans))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(spans[a].Start, spans[b].Start) })
	readOf = make([]int, len(spans))
	for _, i := range order {
		if last := len(reads) - 1; last >= 0 && spans[i].Start-reads[last].End <= maxGap(spans[i]) {
			reads[last].End = max(reads[last].End, spans[i].End)
		} else {
			reads = append(reads, spans[i])
		}
		readOf[i] = len(reads) - 1
	}
	return reads, readOf
}
