package lazy

import (
	"context"
	"errors"
	"slices"
	"time"

	"tuskfs/decoders/format"
)

// ErrIndex means that a split decoded to other bytes than the index says. The index is then discarded.
var ErrIndex = errors.New("a split no longer decodes to what its index says; open the file again")

const (
	// minCheckpoint is the least time between two stores of an index that is still growing.
	minCheckpoint = time.Second
	// sharedCursors bounds the bytes of the cursors in a shared index. One of gzip's holds 32 KiB.
	sharedCursors = 16 << 20
)

// record adds piece i to the index, or checks it against what the index has.
func (p *Pieces) record(i int, out output) error {
	if i > 0 && out.cursor != nil {
		p.resumable.Store(true)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	made := piece{end: p.index.start(i) + int64(len(out.data.Bytes)), sum: out.sum, cursor: out.cursor, note: out.note}
	switch known := p.index.pieces; {
	case i == len(known) && p.index.end == nil:
		p.index.pieces, p.unstored = append(p.index.pieces, made), true
	case i == len(known) || !known[i].agrees(made):
		p.wrong = true
		return ErrIndex
	}
	return nil
}

// recordEnd notes that a scan met end after i pieces. It returns an error unless that is where the pieces end.
func (p *Pieces) recordEnd(i int, end error) error {
	disagrees := errors.Is(end, format.ErrCursor) || errors.Is(end, ErrIndex)
	if !ended(end) && !disagrees {
		return end
	}
	defer p.storeIndex()
	p.mu.Lock()
	defer p.mu.Unlock()
	if disagrees || i < len(p.index.pieces) {
		p.wrong = true
		return ErrIndex
	}
	if p.index.end == nil {
		p.index.end, p.unstored, p.made = end, true, true
	}
	return nil
}

func (p *Pieces) storeIndex() {
	p.mu.Lock()
	x, unstored, wrong := p.index, p.unstored, p.wrong
	p.unstored = false
	p.mu.Unlock()
	if wrong {
		p.entry.Discard()
		return
	}
	if unstored {
		// Another reader of the same pieces may have got further.
		ours := x.marshal()
		if theirs, _ := p.entry.Get(); len(ours) > len(theirs) || x.end != nil {
			p.entry.Put(ours)
		}
	}
	p.offerIndex()
}

// checkpoint stores the index now and then, so that a pass that is killed loses about a tenth of its work at most.
func (p *Pieces) checkpoint() {
	p.mu.Lock()
	due := time.Since(p.checkpointed) > max(minCheckpoint, time.Since(p.opened)/10)
	if due {
		p.checkpointed = time.Now()
	}
	p.mu.Unlock()
	if due {
		p.storeIndex()
	}
}

// offerIndex offers a complete index to other machines, once.
func (p *Pieces) offerIndex() {
	p.mu.Lock()
	x, made := p.index, p.made
	offer := x.end != nil && !p.wrong && !p.offered
	p.offered = p.offered || offer
	p.mu.Unlock()
	if offer {
		p.entry.offer(made, func() []byte { return x.thinned(sharedCursors).marshal() })
	}
}

// consultShared asks for another machine's index, once, and reports whether ours is complete afterwards.
func (p *Pieces) consultShared(ctx context.Context) bool {
	_, _ = p.adoptOnce(ctx) // the caller meets the context's error again
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.index.end != nil
}

// adopt takes another machine's index, unless it disagrees with what has been decoded here.
func (p *Pieces) adopt(ctx context.Context) (adopted bool, err error) {
	theirs := unmarshalIndex(p.entry.fetch(ctx))
	p.mu.Lock()
	defer p.mu.Unlock()
	ours := p.index.pieces
	if theirs.end == nil || len(theirs.pieces) < len(ours) {
		return false, ctx.Err()
	}
	if !slices.EqualFunc(ours, theirs.pieces[:len(ours)], piece.agrees) {
		p.entry.Shared.Reject()
		return false, nil
	}
	p.index, p.unstored = theirs, true
	return true, nil
}
