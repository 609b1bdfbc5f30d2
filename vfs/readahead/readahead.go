// Package readahead fetches a file's bytes before its readers ask for them.
//
// It follows several sequences of reads at once, such as the columns of a Parquet file. Each sequence is
// fetched ahead by as much as it has read so far, so random reads fetch nothing extra.
package readahead

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"tuskfs/internal/panics"
	"tuskfs/internal/sequential"
)

const (
	chunkSize = 1 << 20
	// minSequence is how much a sequence must have read before it is fetched ahead, and maxAhead the furthest.
	minSequence = 256 << 10
	maxAhead    = 4 * chunkSize
	// reorder is how far out of order a read may be and still continue a sequence: the kernel sends several at once.
	reorder      = 1 << 20
	maxSequences = 32
	// idleTimeout is how long chunks wait for a reader that has stopped.
	idleTimeout = 2 * time.Second
)

// A File is what a Reader reads.
type File interface {
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
}

// A Budget limits the memory that all Readers take together.
type Budget interface {
	Reserve(n int) bool
	Release(n int)
}

var buffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Reader reads a File with read-ahead. It is safe for concurrent use.
type Reader struct {
	file   File
	size   int64
	budget Budget
	ctx    context.Context // of the fetches
	cancel context.CancelFunc

	mu        sync.Mutex
	sequences sequential.Tracker[[]*chunk]
	idle      *time.Timer
}

// A sequence has the chunks that were fetched ahead of it, in order and with no gaps.
type sequence = sequential.Sequence[[]*chunk]

type chunk struct {
	off, end int64
	buffer   *[chunkSize]byte
	done     chan struct{} // closed once buffer and err are set
	err      error
	holders  int // its sequence, its fetch and its readers; guarded by Reader.mu
}

// New returns a Reader of the size bytes of file.
func New(file File, size int64, budget Budget) *Reader {
	ctx, cancel := context.WithCancel(context.Background())
	r := &Reader{file: file, size: size, budget: budget, ctx: ctx, cancel: cancel}
	r.sequences.Limit, r.sequences.Forget = maxSequences, func(s *sequence) { r.dropBefore(s, size) }
	return r
}

// ReadAt follows io.ReaderAt.
func (r *Reader) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	loan, err := r.Lend(ctx, p, off)
	if err != nil {
		return 0, err
	}
	defer loan.Return()
	if n := loan.CopyTo(p); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

// Close stops fetching ahead. It does not close the File.
func (r *Reader) Close() {
	r.cancel()
	r.dropAll()
}

func (r *Reader) fetch(ctx context.Context, p []byte, off int64) error {
	if len(p) == 0 {
		return nil
	}
	n, err := r.file.ReadAt(ctx, p, off)
	if n == len(p) {
		return nil
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// claim notes a read, and returns its sequence and the chunks that overlap it.
func (r *Reader) claim(off, end int64) (*sequence, []*chunk) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.sequences.At(off, min(4*(end-off), reorder))
	r.extend(s, end)
	s.Add(off, end-off)
	var chunks []*chunk
	for _, c := range s.State {
		if c.off < end && c.end > off {
			c.holders++
			chunks = append(chunks, c)
		}
	}
	return s, chunks
}

// extend fetches s ahead of a read that ends at end. Each chunk waits for the one before,
// so that the file sees one sequential reader.
func (r *Reader) extend(s *sequence, end int64) {
	if s.Length < minSequence {
		return
	}
	var last *chunk
	next := s.End
	if len(s.State) > 0 {
		last = s.State[len(s.State)-1]
		next = last.end
	}
	for next < min(end+min(s.Length, maxAhead), r.size) && r.budget.Reserve(chunkSize) {
		c := &chunk{off: next, end: min(next+min(s.Length, chunkSize), r.size), done: make(chan struct{}), holders: 2}
		c.buffer = buffers.Get().(*[chunkSize]byte)
		go r.fill(c, last)
		s.State, last, next = append(s.State, c), c, c.end
	}
	if r.idle == nil {
		r.idle = time.AfterFunc(idleTimeout, r.dropAll)
	}
	r.idle.Reset(idleTimeout)
}

func (r *Reader) fill(c, after *chunk) {
	if after != nil {
		<-after.done
		c.err = after.err
	}
	if c.err == nil {
		c.err = panics.Guard(func() error { return r.fetch(r.ctx, c.buffer[:c.end-c.off], c.off) })
	}
	close(c.done)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.let(c)
}

func (r *Reader) dropAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sequences.Clear()
	if r.idle != nil {
		r.idle.Stop()
	}
}

func (r *Reader) dropBefore(s *sequence, off int64) {
	for len(s.State) > 0 && s.State[0].end <= off {
		r.let(s.State[0])
		s.State = s.State[1:]
	}
}

// let ends one hold on c.
func (r *Reader) let(c *chunk) {
	if c.holders--; c.holders == 0 {
		buffers.Put(c.buffer)
		r.budget.Release(chunkSize)
	}
}
