package lazy

// A scan holds a decoder's state, and only so many fit in memory. The others queue, and the scans that hold the memory
// are asked to yield. Starting again has a cost, so a scan first decodes ahead into the cache until that cost is small
// beside what it has made. Readers then get slower in proportion to their number, and no more.

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/format"
)

const (
	// minRoom is what the scans of one Layer may hold besides half of the cache's memory.
	minRoom = 48 << 20
	// scanCost is about what any scan holds between two reads.
	scanCost = 2 << 20
	// payback is how many times the cost of starting again a scan makes before it yields.
	payback = 8
	// backgroundWait is how long a scan that no reader waits for lets the others be.
	backgroundWait = time.Second
)

// A Layer tells what a scan decodes. Each layer has its own memory, so that a scan of records never waits for memory
// that it holds itself, when it needs its source decompressed.
type Layer uint8

// The layers.
const (
	Records Layer = iota
	Decompression
)

// Holding marks a scanner as one that holds about so many bytes, once it has started.
func Holding(scanner format.Scanner[io.Writer], bytes int64) format.Scanner[io.Writer] {
	return holding{scanner, bytes}
}

type holding struct {
	format.Scanner[io.Writer]
	bytes int64
}

// A room is the memory of one Layer.
type room struct {
	size, held       int64
	holders, waiting []*scan
}

func (s *scan) room() *room { return &s.pieces.scheduler.rooms[s.pieces.layer] }

// A rank orders the scans that wait for memory.
type rank uint8

const (
	newReader rank = iota
	returningReader
	noReader
)

func (s *scan) rank() rank {
	switch {
	case s.awaited && !s.continues:
		return newReader
	case s.awaited || s.overdue:
		return returningReader
	}
	return noReader
}

// inOrder tells whether the reader of s seems to go through the view in order.
func (s *scan) inOrder() bool {
	return s.served > shortScan || s.continues || s.pass != nil || s.start == 0 && s.awaited
}

// claim waits until there is memory for the scanner of s.
func (sc *Scheduler) claim(ctx context.Context, s *scan, scanner format.Scanner[io.Writer]) error {
	declared, _ := scanner.(holding)
	sc.mu.Lock()
	if r := s.room(); ctx.Err() == nil { // or else s has left the room for good
		s.memory, r.waiting = min(scanCost+declared.bytes, r.size), append(r.waiting, s)
		sc.balance()
	}
	sc.mu.Unlock()
	for overdue := time.After(backgroundWait); ; {
		select {
		case <-s.admitted:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-overdue:
			sc.mu.Lock()
			s.overdue = true
			sc.balance()
			sc.mu.Unlock()
		}
	}
}

func (r *room) leave(s *scan) {
	if at := slices.Index(r.holders, s); at >= 0 {
		r.held, r.holders = r.held-s.memory, slices.Delete(r.holders, at, at+1)
	}
	r.waiting = slices.DeleteFunc(r.waiting, func(other *scan) bool { return other == s })
}

// balance admits the waiting scans that fit, and asks enough others to yield for the rest.
func (sc *Scheduler) balance() {
	for i := range sc.rooms {
		r := &sc.rooms[i]
		for r.admit(); r.shortfall() > 0; r.admit() {
			s := sc.nextToYield(r)
			if s == nil {
				break
			}
			s.yielding = true
			sc.settle(s)
		}
	}
}

// admit lets new readers overfill the room by a quarter, so that a first line need not wait for a scan to yield.
func (r *room) admit() {
	slices.SortStableFunc(r.waiting, func(a, b *scan) int { return cmp.Compare(a.rank(), b.rank()) })
	for ; len(r.waiting) > 0; r.waiting = r.waiting[1:] {
		s, limit := r.waiting[0], r.size
		if s.rank() == newReader {
			limit += r.size / 4
		}
		if r.held+s.memory > limit {
			return
		}
		r.held, r.holders = r.held+s.memory, append(r.holders, s)
		close(s.admitted)
	}
}

// shortfall is the memory that would be lacking even if all scans that are on their way out had gone.
func (r *room) shortfall() int64 {
	wanted := -r.size
	for _, s := range r.holders {
		if !s.yielding && !s.retired {
			wanted += s.memory
		}
	}
	for _, s := range r.waiting {
		if s.rank() != noReader {
			wanted += s.memory
		}
	}
	return wanted
}

// nextToYield prefers a scan that can stop at once, and otherwise takes the least recently used.
func (sc *Scheduler) nextToYield(r *room) (oldest *scan) {
	for _, s := range sc.scans {
		if s.yielding || !slices.Contains(r.holders, s) {
			continue
		}
		if s.users == 0 && sc.mayStop(s) {
			return s
		}
		oldest = cmp.Or(oldest, s)
	}
	return oldest
}

// mayStop tells whether a yielding scan has done enough. One that cannot resume goes on to the end of its view,
// unless it gets further ahead of its reader than its share of the cache can hold.
func (sc *Scheduler) mayStop(s *scan) bool {
	if s.pass.isWaiting() || !s.inOrder() && s.sinceCursor <= cheapRestart {
		return true
	}
	share := sc.cache.Capacity(s.pieces.entry.class(cache.Data)) / int64(2*max(len(sc.scanned), 1))
	if s.pass == nil && s.end-s.readerAt > share {
		return true
	}
	return s.end-s.start > payback*(s.memory+s.sinceCursor)
}
