package lazy

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/format"
)

// A ScanFunc starts a scan at a cursor, or at the beginning for nil. The scan reads its source under ctx.
type ScanFunc func(ctx context.Context, from format.Cursor) (format.Scanner[io.Writer], error)

// Pieces is Content that a scan decodes. A read finds its piece in the index, and takes it from the
// cache or else from a scan that starts at the nearest cursor.
type Pieces struct {
	scheduler *Scheduler
	entry     Entry
	layer     Layer
	startScan ScanFunc
	// open ends at Close.
	open  context.Context
	close context.CancelFunc
	// yieldedAt is the piece before which a scan last had to stop. It is guarded by Scheduler.mu.
	yieldedAt int
	// resumable tells whether there are cursors, so that a new scan is cheap.
	resumable atomic.Bool
	adoptOnce func(context.Context) (bool, error)
	opened    time.Time

	mu       sync.Mutex
	index    index
	unstored bool // the index has grown since it was last stored
	wrong    bool
	// made tells that a scan found the end, and offered that other machines have been offered the index.
	made, offered bool
	checkpointed  time.Time
}

// Open returns the pieces that scan makes, with as much of their index as the cache has under entry.
func (s *Scheduler) Open(entry Entry, layer Layer, scan ScanFunc) *Pieces {
	stored, _ := entry.Get()
	now := time.Now()
	p := &Pieces{
		scheduler: s, entry: entry, layer: layer, startScan: scan,
		index: unmarshalIndex(stored), opened: now, checkpointed: now,
	}
	p.open, p.close = context.WithCancel(context.Background())
	p.adoptOnce = Once(p.adopt)
	return p
}

// Slice implements Content.
func (p *Pieces) Slice(ctx context.Context, off int64) (cache.Value, error) {
	for {
		p.mu.Lock()
		x, wrong := p.index, p.wrong
		p.mu.Unlock()
		i := x.find(off)
		switch {
		case wrong:
			return cache.Value{}, ErrIndex
		case i < len(x.pieces):
			if data := p.kept(&x, i); data.Bytes != nil {
				return data.From(off - x.start(i)), nil
			}
		case x.end != nil:
			return cache.Value{}, x.end
		case off > x.size() && p.consultShared(ctx): // a reader that goes in order has no use for it
			continue
		}
		if data, err := p.advance(ctx, &x, i, off); data.Bytes != nil || err != nil {
			return data, err
		}
	}
}

// Size implements Content. It decodes all that the index does not cover yet, and caches it.
func (p *Pieces) Size(ctx context.Context) (int64, error) {
	err := p.reach(ctx, pastAnyEnd)
	p.offerIndex()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.index.size(), exceptEOF(err)
}

// reach extends the index until it covers off, or returns the end that comes first.
func (p *Pieces) reach(ctx context.Context, off int64) error {
	p.mu.Lock()
	covered := off < p.index.size()
	p.mu.Unlock()
	if covered {
		return nil
	}
	data, err := p.Slice(ctx, min(off, pastAnyEnd))
	data.Release()
	return err
}

// Close stops decoding ahead and stores the index, so that a later reader goes on from there.
func (p *Pieces) Close() {
	p.scheduler.forget(p)
	p.close()
	p.storeIndex()
}

func (p *Pieces) pieceKey(start int64, sum uint32) cache.Key { return p.entry.Key.With(start, sum) }

func (p *Pieces) kept(x *index, i int) cache.Value {
	if data := p.scheduler.lastPiece(p, i); data.Bytes != nil {
		return data
	}
	data, _ := p.entry.Cache.Hold(p.pieceKey(x.start(i), x.pieces[i].sum), p.entry.class(cache.Data))
	if int64(len(data.Bytes)) != x.pieces[i].end-x.start(i) {
		return cache.Value{}
	}
	return data
}
