package codec

import (
	"io"
	"io/fs"
	"sync"

	"tuskfs/decoders/format"
)

// readerGoal is how much of a stream a reader expands at a time.
const readerGoal = 64 << 10

var bufferPool = sync.Pool{New: func() any { return new([]byte) }}

func releaseBuffer(buffer *[]byte) {
	if cap(*buffer) <= maxPooled {
		bufferPool.Put(buffer)
	}
}

type reader struct {
	decoder *decoder
	buffer  *[]byte
	unread  []byte
	err     error
}

// NewReader returns the decompressed bytes of r. It holds one block of the framing at a time, which for
// a raw Snappy, LZ4 or LZO block is all of it. Close frees its state for reuse and leaves r open.
func (c Codec) NewReader(r io.Reader) io.ReadCloser { return c.newReader(r) }

func (c Codec) newReader(r io.Reader) *reader {
	d := c.decoder()
	d.in.open(r, 0)
	d.out.limit, d.out.goal = format.MaxRecord, readerGoal
	return &reader{decoder: d, buffer: bufferPool.Get().(*[]byte)}
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		d := r.decoder
		d.out.plain = (*r.buffer)[:0]
		r.err = d.framer.step(&d.in, &d.out)
		*r.buffer, r.unread = d.out.plain, d.out.plain
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *reader) Close() error {
	if r.decoder != nil {
		r.decoder.release()
		releaseBuffer(r.buffer)
	}
	*r = reader{err: fs.ErrClosed}
	return nil
}
