package vfs

import (
	"context"
	"errors"
	"io"

	"tuskfs/internal/panics"
	"tuskfs/vfs/readahead"
	"tuskfs/vfs/source"
	"tuskfs/vfs/view"
	"tuskfs/vfs/view/lazy"
)

// A viewItem is a view that has been found.
type viewItem struct {
	sources *source.Opener
	view    *view.View
	found   *Node
}

func (i viewItem) node() *Node { return i.found }

func (i viewItem) close() { i.view.Close() }

func (i viewItem) file(path string) File { return &viewFile{i, path, i.view.Content()} }

// A viewFile is an open view. Nothing is decoded until it is read or sized.
type viewFile struct {
	viewItem
	path    string
	content lazy.Content
}

func (f *viewFile) Node() *Node { return f.found }

func (f *viewFile) KnownSize() int64 { return f.view.KnownSize() }

func (f *viewFile) ReadAt(ctx context.Context, p []byte, off int64) (n int, err error) {
	err = f.use(ctx, func() error {
		n, err = lazy.ReadAt(ctx, f.content, p, off)
		return err
	})
	return n, err
}

func (f *viewFile) Lend(ctx context.Context, p []byte, off int64) (*readahead.Loan, error) {
	n, err := f.ReadAt(ctx, p, off)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &readahead.Loan{Slices: [][]byte{p[:n]}}, nil
}

func (f *viewFile) Size(ctx context.Context) (size int64, err error) {
	if size := f.KnownSize(); size != Unsized {
		return size, nil
	}
	defer f.sources.Statistics.StartSizing(f.path, f.view.SourceBytes(), f.view.Fetched)()
	err = f.use(ctx, func() error {
		size, err = f.content.Size(ctx)
		return err
	})
	return size, err
}

// Follow does nothing: a view stays as it was at open.
func (*viewFile) Follow(context.Context, string) {}

func (f *viewFile) Copy(ctx context.Context, w io.Writer) error {
	return f.use(ctx, func() error { return lazy.Copy(ctx, w, f.content) })
}

func (f *viewFile) Close() {
	f.content.Close()
	f.close()
}

// use does some work on the content, and reports its failure.
func (f *viewFile) use(ctx context.Context, work func() error) error {
	err := panics.Guard(work)
	if errors.Is(err, lazy.ErrIndex) {
		f.view.Discard()
	}
	return report(ctx, f.sources.Statistics, f.path, err)
}
