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
	// maxShortScans bounds the idle scans that served at most shortScan pieces, as a random reader's do.
	maxShortScans = 4
	shortScan     = 2
	// scanTimeout is how long a scan waits for its reader to come back, if it is at most cheapRestart past a cursor.
	// Any other waits for as long as its view is open.
	scanTimeout  = 30 * time.Second
	cheapRestart = 16 << 20
)

// A Scheduler keeps the scans of all Pieces, and shares memory and the cores among them.
type Scheduler struct {
	cache *cache.Cache
	// levels holds a token for each pass that is at work on a level.
	levels [passLevels]chan struct{}

	mu    sync.Mutex
	scans []*scan // least recently used first
	rooms [2]room // by Layer
	// scanned holds the open Pieces that have had a scan. They share the cache for what is decoded ahead.
	scanned map[*Pieces]bool
}

// NewScheduler returns a scheduler whose scans take memory in proportion to the budget of c.
func NewScheduler(c *cache.Cache) *Scheduler {
	sc := &Scheduler{cache: c, scanned: map[*Pieces]bool{}}
	for i := range sc.rooms {
		sc.rooms[i].size = minRoom + c.Capacity(cache.Volatile)/2
	}
	for i := range sc.levels {
		sc.levels[i] = make(chan struct{}, max(cores.Count(), 2))
	}
	return sc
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

// acquire returns a scan of p for a reader who wants offset off, which lies in piece want or past the index x.
// That is the scan which is closest before it, or a new one if a cursor is closer.
func (sc *Scheduler) acquire(ctx context.Context, p *Pieces, x *index, want int, off int64) *scan {
	first, cursor := x.resumePoint(want)
	sc.mu.Lock()
	defer sc.mu.Unlock()
	var best *scan
	for _, s := range sc.scans {
		if s.pieces == p && s.next >= first-catchUp && s.next <= want && (best == nil || s.next > best.next) {
			best = s
		}
	}
	if best == nil {
		sc.limitShortScans()
		best, sc.scanned[p] = p.newScan(first, x.start(first), cursor), true
		best.continues = want > 0 && want == p.yieldedAt
		best.expiry = time.AfterFunc(scanTimeout, func() {
			sc.retireIf(func(s *scan) bool { return s == best && s.users == 0 && (s.restartsCheaply() || !sc.scanned[p]) })
		})
	}
	sc.scans = append(slices.DeleteFunc(sc.scans, func(s *scan) bool { return s == best }), best)
	best.users++
	if best.pass, best.readerAt = passOf(ctx), off; off == pastAnyEnd {
		best.readerAt = best.end
	}
	if !inBackground(ctx) && !best.awaited {
		best.awaited = true
		sc.balance()
	}
	return best
}

func (sc *Scheduler) release(s *scan) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	s.users--
	s.expiry.Reset(scanTimeout)
	sc.settle(s)
	sc.balance()
}

func (s *scan) restartsCheaply() bool {
	return s.pieces.resumable.Load() && s.sinceCursor <= cheapRestart
}

func (sc *Scheduler) limitShortScans() {
	short := slices.DeleteFunc(slices.Clone(sc.scans), func(s *scan) bool {
		return s.users > 0 || s.served > shortScan || s.inOrder() || !s.restartsCheaply()
	})
	if len(short) >= maxShortScans {
		sc.retire(short[0])
	}
}

// forget is for Pieces that are being closed.
func (sc *Scheduler) forget(p *Pieces) {
	sc.retireIf(func(s *scan) bool { return s.pieces == p })
	sc.mu.Lock()
	defer sc.mu.Unlock()
	delete(sc.scanned, p)
}

func (sc *Scheduler) retireIf(match func(*scan) bool) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for _, s := range slices.Clone(sc.scans) {
		if match(s) {
			sc.retire(s)
		}
	}
	sc.balance()
}

// retire has s take no new users, and stop after the last.
func (sc *Scheduler) retire(s *scan) {
	sc.scans = slices.DeleteFunc(sc.scans, func(other *scan) bool { return other == s })
	s.retired = true
	sc.settle(s)
}

// settle moves a scan on towards its end, if it has been asked to yield or is retired.
func (sc *Scheduler) settle(s *scan) {
	switch {
	case s.retired && s.users == 0:
		s.expiry.Stop()
		s.pipeline.Stop()
		s.room().leave(s)
	case s.retired || !s.yielding:
	case sc.mayStop(s):
		s.pieces.yieldedAt = s.next
		sc.retire(s)
	case s.users == 0:
		s.users++
		go s.decodeAhead()
	}
}

// moved notes that s gave a piece, and whether a reader wanted that very piece.
func (sc *Scheduler) moved(s *scan, out output, wanted bool) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if out.cursor != nil && s.next > 0 {
		s.sinceCursor = 0
	}
	size := int64(len(out.data.Bytes))
	s.next, s.end, s.sinceCursor = s.next+1, s.end+size, s.sinceCursor+size
	s.last.Release()
	s.last = out.data.Hold()
	if wanted {
		s.served++
	}
}
