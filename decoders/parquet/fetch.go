package parquet

import (
	"io"

	"tuskfs/decoders/internal/columnar"
)

const (
	// firstRead is how far a column reads ahead at first. The distance doubles with each read.
	firstRead = 32 << 10
	// wholeChunk is the size up to which a second read costs more than all of a chunk's bytes.
	wholeChunk = 128 << 10
	// headerGuess is enough for most page headers.
	headerGuess = 1 << 10
	// allReadAhead is how far all the columns of a scan read ahead together.
	allReadAhead = 16 << 20
)

// A fetcher reads one column chunk, mostly forwards.
type fetcher struct {
	src io.ReaderAt
	columnar.Fetched
	// end is the chunk's end, which reading ahead never passes.
	end             int64
	ahead, maxAhead int
	// skimming is set while only the headers of large pages are wanted.
	skimming bool
	// own is the memory behind Fetched, unless that was prefetched.
	own *buffer
}

// peek returns at least n bytes from offset on. They last until the next call.
func (f *fetcher) peek(offset int64, n int) ([]byte, error) {
	have := f.From(offset)
	if len(have) >= n {
		return have, nil
	}
	switch gap := offset - f.Offset - int64(len(f.Data)); {
	case f.skimming:
		f.ahead = headerGuess
	case f.Data == nil && f.end-offset <= wholeChunk:
		f.ahead = wholeChunk
	case f.Data == nil:
		f.ahead = firstRead
	case gap > firstRead: // Large pages are being skipped, and the next may be too.
		f.ahead = headerGuess
	default:
		f.ahead = min(max(2*f.ahead, firstRead), f.maxAhead)
	}
	size := max(n+headerGuess, f.ahead)
	if rest := f.end - offset; rest < int64(size+firstRead) {
		size = max(n, int(rest))
	}
	fresh := newBuffer(size)
	missing := columnar.Span{Start: offset + int64(len(have)), End: offset + int64(size)}
	data, err := columnar.AppendSpan(append(fresh.data, have...), f.src, missing)
	f.own.release()
	f.own, f.Fetched = fresh, columnar.Fetched{Offset: offset, Data: data}
	return data, err
}

func (f *fetcher) release() {
	f.own.release()
	f.own, f.Fetched = nil, columnar.Fetched{}
}
