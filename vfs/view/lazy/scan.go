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
	// piecesPerLock is how far a reader drives a scan before it lets other readers in.
	piecesPerLock = 16
	// longRead is how many pieces a reader takes in order before they are moved on to the disk at once.
	// Those of a sizing pass never are: a read follows it.
	longRead = 32
)

// A scan decodes splits on all cores, from a cursor on, and gives their pieces in order.
type scan struct {
	pieces   *Pieces
	driving  mutex // guards pipeline
	pipeline *inorder.Pipeline[output]
	expiry   *time.Timer

	// Guarded by Scheduler.mu.
	next    int         // the piece that the pipeline gives next
	last    cache.Value // the piece before it, in case the cache is too small to keep it
	users   int
	served  int  // pieces that readers asked for, as against those passed on the way
	retired bool // takes no new users
}

// An output is a piece's bytes.
type output struct {
	data cache.Value
	sum  uint32
	// cursor is set where decoding can resume.
	cursor format.Cursor
}

// newScan returns a scan whose first piece has the given number and cursor.
func (p *Pieces) newScan(first int, cursor format.Cursor) *scan {
	limits := inorder.Limits[output]{
		Width: min(cores.Count()+2, 64), Budget: p.entry.Cache, TaskCost: splitCost,
		Cost: func(out output) int { return len(out.data.Bytes) },
	}
	var scanner format.Scanner[io.Writer]
	next := func(ctx context.Context) (_ inorder.Task[output], err error) {
		if scanner == nil {
			if scanner, err = p.startScan(ctx, cursor); err != nil {
				return nil, err
			}
		}
		split, err := scanner.Next()
		return func(emit func(output) error) error { return split.Decode(&pieceWriter{emit, split.Cursor}) }, err
	}
	inside := context.WithValue(context.Background(), insideDecoder{}, true)
	return &scan{pieces: p, next: first, pipeline: inorder.Start(inside, limits, next)}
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

// advance moves a scan towards off, which lies in piece want or past the index. It returns the last piece
// that it made and that piece's start, or none if the scan ended or another reader has moved it past.
func (p *Pieces) advance(ctx context.Context, x *index, want int, off int64) (data cache.Value, start int64, err error) {
	leave, err := p.scheduler.enter(ctx)
	if err != nil {
		return cache.Value{}, 0, err
	}
	defer leave()

	first, cursor := x.resumePoint(want)
	s := p.scheduler.acquire(p, first-catchUp, want, func() *scan { return p.newScan(first, cursor) })
	defer p.scheduler.release(s)
	if err := s.driving.lock(ctx); err != nil {
		return cache.Value{}, 0, err
	}
	defer s.driving.unlock()
	if s.next > want {
		return cache.Value{}, 0, nil
	}
	for range piecesPerLock {
		data.Release()
		if data, start, err = p.step(ctx, s, off); data.Bytes == nil || off < start+int64(len(data.Bytes)) {
			break
		}
	}
	return data, start, err
}

// step takes the next piece from s, for a reader who wants off, and indexes and caches it.
func (p *Pieces) step(ctx context.Context, s *scan, off int64) (cache.Value, int64, error) {
	out, err := s.pipeline.Next(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return cache.Value{}, 0, ctx.Err()
		}
		p.scheduler.retireIf(func(other *scan) bool { return other == s })
		return cache.Value{}, 0, p.recordEnd(s.next, err)
	}
	start, err := p.record(s.next, out)
	if err != nil {
		p.storeIndex()
		return cache.Value{}, 0, err
	}
	key, class := p.pieceKey(start, out.sum), p.entry.class(cache.Data)
	if class == cache.Data && off != pastAnyEnd && s.served > longRead {
		p.entry.Cache.Pass(key, out.data)
	} else {
		p.entry.Cache.Keep(key, class, out.data)
	}
	p.checkpoint()
	p.scheduler.moved(s, out.data, off < start+int64(len(out.data.Bytes)) || off == pastAnyEnd)
	return out.data, start, nil
}
