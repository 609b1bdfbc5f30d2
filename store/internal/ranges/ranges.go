// Package ranges turns requests for ranges of a remote file into ReadAt.
//
// A lone read asks for just its own bytes. A read that continues an earlier one asks for more, in proportion to what
// has been read in order so far, and leaves the transfer open for the next. A broken transfer is resumed where it broke.
package ranges

import (
	"context"
	"io/fs"
	"sync"
	"time"

	"tuskfs/internal/sequential"
	"tuskfs/store"
	"tuskfs/store/internal/pool"
	"tuskfs/store/internal/retry"
)

const (
	idleTransfers = 64
	idleTime      = 10 * time.Second
	// maxSequences is how many interleaved readers of one file are recognized.
	maxSequences = 128
	// aheadFactor times a sequence's length is asked for in advance.
	aheadFactor = 2
)

// A Transfer delivers one range in order. It is used by one goroutine at a time.
type Transfer interface {
	// Read gets no more room than the range has bytes left. The bytes that it counts are good even when it fails,
	// and it counts at least one unless it fails. It marks temporary errors with retry.Transient.
	Read(ctx context.Context, p []byte) (int, error)
	Close() error
}

// An Opener starts a transfer of the bytes from off to end, or of as many as it reports by an earlier end.
// It marks temporary errors with retry.Transient.
type Opener func(ctx context.Context, off, end int64) (s Transfer, actualEnd int64, err error)

// A Pool bounds the idle transfers of all the files of a store.
type Pool struct {
	policy retry.Policy
	idle   *pool.Pool[position, openTransfer]
}

type position struct {
	reader *Reader
	off    int64
}

// An openTransfer is a transfer and the offset at which it ends.
type openTransfer struct {
	Transfer
	end int64
}

// NewPool returns a pool whose readers retry by policy.
func NewPool(policy retry.Policy) *Pool {
	return &Pool{policy, pool.New[position, openTransfer](idleTransfers, idleTime)}
}

// Close closes the idle transfers.
func (p *Pool) Close() { p.idle.Close() }

// A TryFunc reads as a Transfer does, at an offset.
type TryFunc func(ctx context.Context, p []byte, off int64) (int, error)

// Persist is the ReadAt of a store.File with the given name and size. It repeats try until dst is full,
// and any progress starts the timeout anew.
func (p *Pool) Persist(ctx context.Context, name string, size int64, dst []byte, off int64, try TryFunc) (int, error) {
	return store.ReadWithin(ctx, dst, off, size, func(rest []byte) error {
		for len(rest) > 0 {
			err := p.policy.Do(ctx, func() error {
				n, err := try(ctx, rest, off)
				rest, off = rest[n:], off+int64(n)
				if n > 0 && retry.Cause(err) != nil {
					p.policy.Log.Debug("resuming a read", "path", name, "offset", off, "error", err)
					return nil
				}
				return err
			})
			if err != nil {
				return &fs.PathError{Op: "read", Path: name, Err: err}
			}
		}
		return nil
	})
}

// A Reader has the ReadAt and Close of a store.File.
type Reader struct {
	pool *Pool
	name string
	size int64
	open Opener

	mu        sync.Mutex
	sequences sequential.Tracker[struct{}]
}

// Reader returns a reader for a file of the given size. The name is for errors.
func (p *Pool) Reader(name string, size int64, open Opener) *Reader {
	return &Reader{pool: p, name: name, size: size, open: open, sequences: sequential.Tracker[struct{}]{Limit: maxSequences}}
}

// ReadAt implements store.File.
func (r *Reader) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	return r.pool.Persist(ctx, r.name, r.size, p, off, r.Try)
}

// Try reads all of p, which lies inside the file, or as far as the first failure.
func (r *Reader) Try(ctx context.Context, p []byte, off int64) (n int, err error) {
	r.mu.Lock()
	earlier := r.sequences.At(off, 0)
	limit := min(r.size, off+int64(len(p))+aheadFactor*earlier.Length)
	r.mu.Unlock()
	for n < len(p) && err == nil {
		var more int
		more, err = r.readTransfer(ctx, p[n:], off+int64(n), limit)
		n += more
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier.Add(off, int64(n))
	return n, err
}

// readTransfer reads from one transfer until p is full or the transfer ends.
func (r *Reader) readTransfer(ctx context.Context, p []byte, off, limit int64) (n int, err error) {
	c, ok := r.pool.idle.Take(position{r, off})
	if !ok {
		if c.Transfer, c.end, err = r.open(ctx, off, limit); err != nil {
			return 0, err
		}
	}
	p = p[:min(int64(len(p)), c.end-off)]
	for n < len(p) && err == nil {
		var more int
		more, err = c.Read(ctx, p[n:])
		n += more
	}
	if off += int64(n); err == nil && off < c.end {
		r.pool.idle.Put(position{r, off}, c)
	} else {
		_ = c.Close() // The bytes are in hand, or there is a better error.
	}
	return n, err
}

// Close closes the reader's idle transfers.
func (r *Reader) Close() error {
	r.pool.idle.Drop(func(at position) bool { return at.reader == r })
	return nil
}
