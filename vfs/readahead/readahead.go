// Package readahead fetches a file's bytes before its readers ask for them.
//
// It follows several streams of reads at once, such as the columns of a Parquet file. Each stream is
// fetched ahead by as much as it has read so far, so random reads fetch nothing extra.
package readahead

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"tuskfs/internal/panics"
)

const (
	chunkSize = 1 << 20
	// minStream is how much a stream must have read before it is fetched ahead, and maxAhead the furthest.
	minStream = 256 << 10
	maxAhead  = 4 * chunkSize
	// reorder is how far out of order a read may be and still continue a stream: the kernel sends several at once.
	reorder    = 1 << 20
	maxStreams = 32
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

	mu      sync.Mutex
	streams []*stream // least recently used first
	idle    *time.Timer
}

type stream struct {
	end    int64    // of its furthest read
	length int64    // of all its reads
	chunks []*chunk // in order, with no gaps
}

type chunk struct {
	off, end int64
	buffer   *[chunkSize]byte
	done     chan struct{} // closed once buffer and err are set
	err      error
	holders  int // its stream, its fetch and its readers; guarded by Reader.mu
}

// New returns a Reader of the size bytes of file.
func New(file File, size int64, budget Budget) *Reader {
	ctx, cancel := context.WithCancel(context.Background())
	return &Reader{file: file, size: size, budget: budget, ctx: ctx, cancel: cancel}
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

// claim notes a read, and returns its stream and the chunks that overlap it.
func (r *Reader) claim(off, end int64) (*stream, []*chunk) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.streamAt(off, end-off)
	r.extend(s, end)
	s.end, s.length = max(s.end, end), s.length+end-off
	var chunks []*chunk
	for _, c := range s.chunks {
		if c.off < end && c.end > off {
			c.holders++
			chunks = append(chunks, c)
		}
	}
	return s, chunks
}

// streamAt returns the stream that a read of n bytes at off continues, or a new one.
func (r *Reader) streamAt(off, n int64) *stream {
	slack := min(4*n, reorder)
	at := slices.IndexFunc(r.streams, func(s *stream) bool { return off >= s.end-slack && off <= s.end+slack })
	s := &stream{end: off}
	if at >= 0 {
		s = r.streams[at]
		r.streams = slices.Delete(r.streams, at, at+1)
	} else if len(r.streams) == maxStreams {
		r.dropBefore(r.streams[0], r.size)
		r.streams = slices.Delete(r.streams, 0, 1)
	}
	r.streams = append(r.streams, s)
	return s
}

// extend fetches s ahead of a read that ends at end. Each chunk waits for the one before,
// so that the file sees one sequential reader.
func (r *Reader) extend(s *stream, end int64) {
	if s.length < minStream {
		return
	}
	var last *chunk
	next := s.end
	if len(s.chunks) > 0 {
		last = s.chunks[len(s.chunks)-1]
		next = last.end
	}
	for next < min(end+min(s.length, maxAhead), r.size) && r.budget.Reserve(chunkSize) {
		c := &chunk{off: next, end: min(next+min(s.length, chunkSize), r.size), done: make(chan struct{}), holders: 2}
		c.buffer = buffers.Get().(*[chunkSize]byte)
		go r.fill(c, last)
		s.chunks, last, next = append(s.chunks, c), c, c.end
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
	for _, s := range r.streams {
		r.dropBefore(s, r.size)
	}
	r.streams = nil
	if r.idle != nil {
		r.idle.Stop()
	}
}

func (r *Reader) dropBefore(s *stream, off int64) {
	for len(s.chunks) > 0 && s.chunks[0].end <= off {
		r.let(s.chunks[0])
		s.chunks = s.chunks[1:]
	}
}

// let ends one hold on c.
func (r *Reader) let(c *chunk) {
	if c.holders--; c.holders == 0 {
		buffers.Put(c.buffer)
		r.budget.Release(chunkSize)
	}
}
