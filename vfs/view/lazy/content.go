// Package lazy makes bytes on demand: pieces decoded split by split, and sections and joins of them.
package lazy

import (
	"context"
	"errors"
	"io"
	"math"

	"tuskfs/cache"
	"tuskfs/decoders/format"
)

// Content is an immutable string of bytes whose length may be unknown until all of it has been made.
// It ends cleanly or in damage. It is safe for concurrent use.
type Content interface {
	// Slice returns at least one of the bytes from off on. A caller that reads much should release them.
	// At or past the end it returns io.EOF or the damage.
	Slice(ctx context.Context, off int64) (cache.Value, error)
	// Size returns the number of good bytes, with the damage if that is what ends them.
	Size(ctx context.Context) (int64, error)
	Close()
}

// pastAnyEnd is an offset beyond any content, which sums of offsets cannot overflow.
const pastAnyEnd = math.MaxInt64 / 4

// ended tells whether err marks the end of a Content's good bytes.
func ended(err error) bool { return errors.Is(err, io.EOF) || format.IsDamage(err) }

// exceptEOF turns a clean end into success.
func exceptEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// ReadAt reads c as io.ReaderAt does.
func ReadAt(ctx context.Context, c Content, p []byte, off int64) (n int, err error) {
	for n < len(p) {
		data, err := c.Slice(ctx, off+int64(n))
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data.Bytes)
		data.Release()
	}
	return n, nil
}

// Copy writes all of c to w.
func Copy(ctx context.Context, w io.Writer, c Content) error {
	for off := int64(0); ; {
		data, err := c.Slice(ctx, off)
		if err != nil {
			return exceptEOF(err)
		}
		if _, err := w.Write(data.Bytes); err != nil {
			return err
		}
		off += int64(len(data.Bytes))
		data.Release()
	}
}

// Bytes is Content that is already made.
type Bytes []byte

// Slice implements Content.
func (b Bytes) Slice(_ context.Context, off int64) (cache.Value, error) {
	if off >= int64(len(b)) {
		return cache.Value{}, io.EOF
	}
	return cache.Value{Bytes: b[off:]}, nil
}

// Size implements Content.
func (b Bytes) Size(context.Context) (int64, error) { return int64(len(b)), nil }

// Close implements Content.
func (Bytes) Close() {}

// Borrow returns c with a Close that does nothing.
func Borrow(c Content) Content { return WithClose(c, func() {}) }

// WithClose returns c with another Close.
func WithClose(c Content, closeAll func()) Content { return closer{c, closeAll} }

type closer struct {
	Content
	closeAll func()
}

func (c closer) Close() { c.closeAll() }

// MapErrors returns c with each error but io.EOF passed through change. A nil result is a clean end.
func MapErrors(c Content, change func(error) error) Content { return errorMapper{c, change} }

type errorMapper struct {
	Content
	change func(error) error
}

func (m errorMapper) Slice(ctx context.Context, off int64) (cache.Value, error) {
	data, err := m.Content.Slice(ctx, off)
	if exceptEOF(err) != nil {
		if err = m.change(err); err == nil {
			err = io.EOF
		}
	}
	return data, err
}

func (m errorMapper) Size(ctx context.Context) (int64, error) {
	size, err := m.Content.Size(ctx)
	if err != nil {
		err = m.change(err)
	}
	return size, err
}
