package lazy

import (
	"context"
	"slices"
	"sync"
	"time"

	"tuskfs/cache"
	"tuskfs/internal/cores"
)

const (
	// maxScans bounds the scans that are kept for readers who may come back. Each holds a decoder's state.
	maxScans = 48
	// maxShortScans bounds those among them that served at most shortScan pieces, as a random reader's do.
	maxShortScans = 4
	shortScan     = 2
	// scanTimeout is how long a scan waits for its reader to come back.
	scanTimeout = 30 * time.Second
)

// A Scheduler bounds the decoding that all Pieces do together.
type Scheduler struct {
	cache *cache.Cache
	slots chan struct{} // one for each reader that is waiting on a decoder

	mu    sync.Mutex
	scans []*scan // least recently used first
}

// NewScheduler returns a scheduler that stops idle scans when c is short of memory.
func NewScheduler(c *cache.Cache) *Scheduler {
	return &Scheduler{cache: c, slots: make(chan struct{}, min(12+2*cores.Count(), maxScans))}
}

// insideDecoder marks the context of a decoder's own reads, which already have their reader's slot.
type insideDecoder struct{}

// enter waits until the caller may drive a decoder, and returns the function that ends that.
func (sc *Scheduler) enter(ctx context.Context) (leave func(), err error) {
	if ctx.Value(insideDecoder{}) != nil {
		return func() {}, ctx.Err()
	}
	select {
	case sc.slots <- struct{}{}:
		return func() { <-sc.slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// lastPiece returns piece i of p if a scan has just made it.
func (sc *Scheduler) lastPiece(p *Pieces, i int) cache.Value {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for _, s := range sc.scans {
		if s.pieces == p && s.next == i+1 && s.last.Bytes != nil {
			return s.last.Hold()
		}
	}
	return cache.Value{}
}

// acquire returns the scan of p that is closest before piece want, and not before piece earliest.
// If there is none it adds the one that start gives.
func (sc *Scheduler) acquire(p *Pieces, earliest, want int, start func() *scan) *scan {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	var best *scan
	for _, s := range sc.scans {
		if s.pieces == p && s.next >= earliest && s.next <= want && (best == nil || s.next > best.next) {
			best = s
		}
	}
	if best == nil {
		sc.makeRoom()
		best = start()
		best.expiry = time.AfterFunc(scanTimeout, func() {
			sc.retireIf(func(s *scan) bool { return s == best && s.users == 0 })
		})
	}
	sc.scans = append(slices.DeleteFunc(sc.scans, func(s *scan) bool { return s == best }), best)
	best.users++
	return best
}

func (sc *Scheduler) release(s *scan) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	s.users--
	s.expiry.Reset(scanTimeout)
	s.stopIfUnused()
}

// makeRoom retires idle scans before a new one starts, if they are too many or hold too much.
func (sc *Scheduler) makeRoom() {
	var idle, short []*scan
	for _, s := range sc.scans {
		if s.users == 0 {
			idle = append(idle, s)
			if s.served <= shortScan && s.pieces.resumable.Load() {
				short = append(short, s)
			}
		}
	}
	switch {
	case len(idle) > 1 && sc.cache.Crowded():
		sc.retire(idle[0])
		sc.retire(idle[1])
	case len(short) >= maxShortScans:
		sc.retire(short[0])
	case len(idle) >= maxScans:
		sc.retire(idle[0])
	}
}

func (sc *Scheduler) retireIf(match func(*scan) bool) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for _, s := range slices.Clone(sc.scans) {
		if match(s) {
			sc.retire(s)
		}
	}
}

func (sc *Scheduler) retire(s *scan) {
	sc.scans = slices.DeleteFunc(sc.scans, func(other *scan) bool { return other == s })
	s.retired = true
	s.stopIfUnused()
}

func (s *scan) stopIfUnused() {
	if s.retired && s.users == 0 {
		s.expiry.Stop()
		s.pipeline.Stop()
	}
}

// moved notes that s gave a piece, and whether a reader wanted that very piece.
func (sc *Scheduler) moved(s *scan, data cache.Value, wanted bool) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	s.next++
	s.last.Release()
	s.last = data.Hold()
	if wanted {
		s.served++
	}
}
