package vfs

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"tuskfs/decoders/format"
	"tuskfs/vfs/lazy"
)

// A Handle is an open file or view. It gives the bytes of the version that was opened, or an error.
type Handle interface {
	// Node describes what was opened.
	Node() *Node
	// ReadAt follows io.ReaderAt. A damaged view gives its good bytes, and then an error for which Damaged is true.
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
	// Size returns the number of good bytes, with the damage if that is what ends them. It may decode the whole view.
	Size(ctx context.Context) (int64, error)
	// Copy writes all the bytes to w.
	Copy(ctx context.Context, w io.Writer) error
	Close()
}

// Damaged tells whether err is a lasting fault in a file's bytes, and not a failure to read them.
func Damaged(err error) bool { return format.IsDamage(err) }

// Open opens what a path means at this moment, and fails unless the user may read it.
// The Handle is a *FileHandle or a *ViewHandle.
func (fs *FS) Open(ctx context.Context, name string) (Handle, error) {
	t, err := fs.resolve(ctx, name, true, nil)
	if err != nil {
		return nil, fs.report(ctx, name, err)
	}
	if t.node.View == nil {
		return newFileHandle(t.node, t.source), nil
	}
	h := &ViewHandle{fs: fs, path: name, target: t}
	if t.dataset != nil {
		h.content = t.dataset.content()
	} else {
		h.content = t.source.content(t.node.View)
	}
	h.size.Store(t.node.Size)
	return h, nil
}

// A ViewHandle is an open view. Nothing is decoded until it is read or sized.
type ViewHandle struct {
	fs      *FS
	path    string
	target  *target
	content lazy.Content
	size    atomic.Int64 // or Unsized
}

// Node implements Handle.
func (h *ViewHandle) Node() *Node { return h.target.node }

// KnownSize returns the size if it is known and the view is undamaged, and otherwise Unsized.
func (h *ViewHandle) KnownSize() int64 { return h.size.Load() }

// ReadAt implements Handle.
func (h *ViewHandle) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := lazy.ReadAt(ctx, h.content, p, off)
	if errors.Is(err, io.EOF) && n > 0 {
		h.sized(off + int64(n))
	}
	return n, h.report(ctx, err)
}

// Size implements Handle.
func (h *ViewHandle) Size(ctx context.Context) (int64, error) {
	if size := h.size.Load(); size != Unsized {
		return size, nil
	}
	defer h.fs.journal.startSizing(h)()
	size, err := h.content.Size(ctx)
	if err == nil {
		h.sized(size)
	}
	return size, h.report(ctx, err)
}

// Copy implements Handle.
func (h *ViewHandle) Copy(ctx context.Context, w io.Writer) error {
	return lazy.Copy(ctx, w, h.content)
}

// Close implements Handle.
func (h *ViewHandle) Close() {
	h.content.Close()
	h.target.close()
}

func (h *ViewHandle) sized(size int64) {
	if d := h.target.dataset; h.size.Swap(size) != size && (d == nil || !d.grew.Load()) {
		h.fs.keepSize(h.Node().View, size)
	}
}

func (h *ViewHandle) report(ctx context.Context, err error) error {
	if view := h.Node().View; errors.Is(err, lazy.ErrIndex) {
		h.fs.cache.Remove(view.sizeKey(), view.class)
		h.fs.cache.Remove(view.endsKey(), view.class)
	}
	return h.fs.report(ctx, h.path, err)
}

// progress tells how many of the source's bytes there are, and how many this handle has fetched.
func (h *ViewHandle) progress() (fetched, total int64) {
	d := h.target.dataset
	if d == nil {
		return h.target.source.fetched.Load(), h.target.source.info.Size
	}
	for _, p := range d.parts {
		total += p.info.Size
	}
	return d.fetched.Load(), total
}
