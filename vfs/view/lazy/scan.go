package lazy

import (
	"context"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/internal/cores"
	"tuskfs/vfs/inorder"
)

const (
	// maxPiece bounds a piece, so that one huge record or split is cached in parts.
	maxPiece = 1 << 20
	// splitCost is about what a split takes while it is decoded, apart from its pieces.
	splitCost = 4 << 20
	// catchUp is how many pieces a scan may pass over to spare starting a new one.
	catchUp = 2
	// longRead is how many pieces a reader takes in order before they are moved on to the disk at once.
	// Those of a sizing pass never are: a read follows it.
	longRead = 32
	// noOffset is the offset that a scan aims at when it decodes ahead.
	noOffset = -1
)

// A scan decodes splits on all cores, from a cursor on, and gives their pieces in order.
type scan struct {
	pieces   *Pieces
	start    int64 // in the view
	driving  mutex // guards pipeline
	pipeline *inorder.Pipeline[output]
	expiry   *time.Timer
	admitted chan struct{} // closed once it has its memory

	// The rest is guarded by Scheduler.mu. Only the holder of driving changes this group.
	next        int         // the piece that the pipeline gives next
	end         int64       // where that starts
	last        cache.Value // the piece before it, in case the cache is too small to keep it
	sinceCursor int64       // what a new scan would have to decode again to get to end
	served      int         // pieces that readers asked for, as against those passed on the way

	users    int
	readerAt int64 // what the latest user wanted
	pass     *pass // the latest user's, or nil
	memory   int64
	// awaited tells that a reader has waited for it, and overdue that it has waited long for memory without one.
	awaited, overdue bool
	// continues tells that it goes on where another had to yield.
	continues         bool
	yielding, retired bool
}

// An output is a piece's bytes.
type output struct {
	data cache.Value
	sum  uint32
	// cursor is set where decoding can resume.
	cursor format.Cursor
	note   []byte
}

// newScan returns a scan whose first piece has the given number, start and cursor.
func (p *Pieces) newScan(first int, start int64, cursor format.Cursor) *scan {
	s := &scan{pieces: p, start: start, next: first, end: start, admitted: make(chan struct{})}
	limits := inorder.Limits[output]{
		Width: min(cores.Count()+2, 64), Budget: p.entry.Cache, TaskCost: splitCost,
		Cost: func(out output) int { return len(out.data.Bytes) },
	}
	var scanner format.Scanner[io.Writer]
	s.pipeline = inorder.Start(context.Background(), limits, func(ctx context.Context) (_ inorder.Task[output], err error) {
		if scanner == nil {
			if scanner, err = p.startScan(ctx, cursor); err == nil {
				err = p.scheduler.claim(ctx, s, scanner)
			}
			if err != nil {
				return nil, err
			}
		}
		split, err := scanner.Next()
		return func(emit func(output) error) error { return split.Decode(&pieceWriter{emit, split.Cursor}) }, err
	})
	return s
}

// A pieceWriter emits copies of what one split decodes to.
type pieceWriter struct {
	emit   func(output) error
	cursor format.Cursor // for the first piece
}

func (w *pieceWriter) Write(p []byte) (int, error) {
	for data := range slices.Chunk(p, maxPiece) {
		if err := w.emit(output{data: cache.Clone(data), sum: crc32.ChecksumIEEE(data), cursor: w.cursor}); err != nil {
			return 0, err
		}
		w.cursor = nil
	}
	return len(p), nil
}

// advance moves a scan towards off, which lies in piece want or past the index. It returns the bytes from off on, or
// none if the scan has ended or another reader has moved it past them. For a pass it takes only one step.
func (p *Pieces) advance(ctx context.Context, x *index, want int, off int64) (data cache.Value, err error) {
	if err := Pace(ctx); err != nil {
		return data, err
	}
	s := p.scheduler.acquire(ctx, p, x, want, off)
	defer p.scheduler.release(s)
	for more := true; more && err == nil; more = more && off != pastAnyEnd {
		data, more, err = s.stepTowards(ctx, off)
	}
	return data, err
}

// stepTowards takes another piece unless s has reached off. It returns the bytes from off on if they are in the last
// piece, and otherwise tells whether another step will come closer.
func (s *scan) stepTowards(ctx context.Context, off int64) (data cache.Value, more bool, err error) {
	if err := s.driving.lock(ctx); err != nil {
		return data, false, err
	}
	defer s.driving.unlock()
	if s.end <= off {
		if more, err = s.step(ctx, off); !more || s.end <= off {
			return data, more, err
		}
	}
	if start := s.end - int64(len(s.last.Bytes)); off >= start {
		data = s.last.Hold().From(off - start)
	}
	return data, false, nil
}

// decodeAhead takes one piece for a reader who has yet to ask for it, and releases s. A failure is left for that reader.
func (s *scan) decodeAhead() {
	p := s.pieces
	defer p.scheduler.release(s)
	if s.driving.lock(p.open) == nil {
		defer s.driving.unlock()
		_, _ = s.step(p.open, noOffset)
	}
}

// step takes the next piece, for a reader who wants off, and indexes and caches it. It reports false at the end.
func (s *scan) step(ctx context.Context, off int64) (bool, error) {
	p := s.pieces
	out, err := s.pipeline.Next(ctx)
	if err != nil && ctx.Err() != nil {
		return false, ctx.Err()
	}
	defer out.data.Release()
	if err == nil {
		err = p.record(s.next, out)
	}
	if err != nil {
		p.scheduler.retireIf(func(other *scan) bool { return other == s })
		return false, p.recordEnd(s.next, err)
	}
	switch key, class := p.pieceKey(s.end, out.sum), p.entry.class(cache.Data); {
	case off == noOffset:
		p.entry.Cache.KeepAhead(key, class, out.data)
	case class == cache.Data && off != pastAnyEnd && s.served > longRead:
		p.entry.Cache.Pass(key, out.data)
	default:
		p.entry.Cache.Keep(key, class, out.data)
	}
	p.checkpoint()
	p.scheduler.moved(s, out, off >= s.end && off < s.end+int64(len(out.data.Bytes)) || off == pastAnyEnd)
	return true, nil
}
