package seal

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"tuskfs/store"
)

const (
	// interval is the time between checks. A truncation usually takes longer than this: it waits for a DataNode's
	// heartbeat, and its client then polls for the result.
	interval = 500 * time.Millisecond
	// If a check gets no answer within patience, the next waits for putOff. A lost last block then does not slow
	// the reads of other blocks.
	patience, putOff = 5 * time.Second, time.Minute
)

// A File has the ReadAt and Close of a store.File.
type File interface {
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
	Close() error
}

// A Guarded file checks its seal while it is being read.
type Guarded struct {
	*Seal
	file   File
	name   string
	ctx    context.Context // of the check that follows the first read
	cancel context.CancelFunc

	checking sync.Mutex // guards the rest, and is held during a check
	due      time.Time  // zero before the first read
	changed  bool
}

// Guard wraps f so that reads fail once the file's last bytes have changed. It first fetches them shortly after the
// first read, so a file that is closed before then costs no extra read. The name is for errors.
func Guard(f File, name string, size int64) *Guarded {
	ctx, cancel := context.WithCancel(context.Background())
	return &Guarded{Seal: OfTail(size), file: f, name: name, ctx: ctx, cancel: cancel}
}

// ReadAt implements store.File.
func (g *Guarded) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := g.file.ReadAt(ctx, p, off)
	if n == 0 {
		return 0, err
	}
	g.note(p[:n], off)
	if err := g.checkIfDue(ctx); err != nil {
		return 0, &fs.PathError{Op: "read", Path: g.name, Err: err}
	}
	return n, err
}

func (g *Guarded) checkIfDue(ctx context.Context) error {
	g.checking.Lock()
	defer g.checking.Unlock()
	if g.due.IsZero() {
		g.scheduleFirst()
	}
	if !g.changed && !time.Now().Before(g.due) {
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		switch err := g.Check(bounded, g.file.ReadAt); {
		case err == nil:
			g.due = time.Now().Add(interval)
		case errors.Is(err, store.ErrChanged):
			g.changed = true
		case ctx.Err() != nil:
			return ctx.Err()
		default:
			g.due = time.Now().Add(putOff)
		}
	}
	if g.changed {
		return store.ErrChanged
	}
	return nil
}

// scheduleFirst has the last bytes fetched in a moment, unless the first read has shown them.
func (g *Guarded) scheduleFirst() {
	if g.complete() {
		g.due = time.Now().Add(interval)
		return
	}
	g.due = time.Now().Add(interval / 2)
	time.AfterFunc(interval/2, func() { _ = g.checkIfDue(g.ctx) }) // The next read meets any error.
}

// Close implements store.File.
func (g *Guarded) Close() error {
	g.cancel()
	return g.file.Close()
}
