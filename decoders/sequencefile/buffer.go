package sequencefile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
)

// maxExpanded is the largest buffer that is held whole. Hadoop ends a block after a megabyte by default.
const maxExpanded = 16 << 20

// A buffer gives out one of a block's four parts, or a record's value, decompressed.
type buffer struct {
	unread []byte
	space  []byte
	more   io.ReadCloser // has the rest of a buffer that is too large to hold
}

// open checks all of the compressed data, so that no record comes from a buffer with a bad checksum.
func (b *buffer) open(c codec.Codec, data []byte) (err error) {
	b.close()
	b.space, err = c.Decode(b.space[:0], data, maxExpanded)
	if !errors.Is(err, format.ErrLimit) {
		b.unread = b.space
		return err
	}
	b.more = c.NewReader(bytes.NewReader(data))
	if _, err := io.Copy(io.Discard, b.more); err != nil {
		return err
	}
	b.close()
	b.more = c.NewReader(bytes.NewReader(data))
	return nil
}

// whole returns all that data expands to. It measures a large value first, so that an absurd one takes no memory.
func (b *buffer) whole(c codec.Codec, data []byte) (_ []byte, err error) {
	if b.space, err = c.Decode(b.space[:0], data, maxExpanded); !errors.Is(err, format.ErrLimit) {
		return b.space, err
	}
	r := c.NewReader(bytes.NewReader(data))
	defer r.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(r, format.MaxRecord+1))
	switch {
	case err != nil:
		return nil, err
	case size > format.MaxRecord:
		return nil, format.Errorf(format.ErrLimit, 0, "a record takes more than 1 GiB")
	}
	b.space, err = c.Decode(make([]byte, 0, size), data, int(size))
	return b.space, err
}

func (b *buffer) close() {
	if b.more != nil {
		_ = b.more.Close()
	}
	b.unread, b.more = nil, nil
}

// peek returns at least n bytes, or all that are left.
func (b *buffer) peek(n int) []byte {
	if len(b.unread) < n && b.more != nil {
		b.fill(n)
	}
	return b.unread
}

// fill makes room as bytes arrive. open has read all the data once already, so the only error is its end.
func (b *buffer) fill(n int) {
	b.space = append(b.space[:0], b.unread...)
	for err := error(nil); err == nil && len(b.space) < n; {
		b.space = slices.Grow(b.space, 64<<10)
		var got int
		got, err = b.more.Read(b.space[len(b.space):cap(b.space)])
		b.space = b.space[:len(b.space)+got]
	}
	b.unread = b.space
}

// item returns the next key or value, whose length comes from lengths.
func (b *buffer) item(lengths *buffer) ([]byte, error) {
	length, width := vint(lengths.peek(maxVint))
	if length > format.MaxRecord {
		return nil, format.Errorf(format.ErrLimit, 0, "a record takes %d bytes, and the limit is 1 GiB", length)
	}
	if width == 0 || length < 0 || len(b.peek(int(length))) < int(length) {
		return nil, format.Errorf(format.ErrMalformed, 0, "a block holds less than its records need")
	}
	item := b.unread[:length]
	lengths.unread, b.unread = lengths.unread[width:], b.unread[length:]
	return item, nil
}
