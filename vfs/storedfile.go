package vfs

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"tuskfs/vfs/readahead"
	"tuskfs/vfs/source"
)

// copySize is how much Copy reads at a time.
const copySize = 512 << 10

// A storedItem is one of the store's own files or folders that has been found.
type storedItem struct {
	sources *source.Opener
	source  *source.Source
	found   *Node
}

func (i storedItem) node() *Node { return i.found }

func (i storedItem) close() { i.source.Close() }

func (i storedItem) file(string) File {
	f := &storedFile{sources: i.sources}
	f.current = f.newVersion(i.source)
	return f
}

// A storedFile is one of the store's own files, open.
type storedFile struct {
	sources *source.Opener

	following sync.Mutex
	closed    bool // guarded by following

	mu      sync.Mutex
	current *fileVersion
}

// A fileVersion is a file at one length.
type fileVersion struct {
	node   atomic.Pointer[Node] // its attributes change, but not its size
	source *source.Source
	reader *readahead.Reader
	// readers counts the reads under way, which outlive its replacement by a longer version.
	readers sync.WaitGroup
}

func (f *storedFile) newVersion(s *source.Source) *fileVersion {
	v := &fileVersion{source: s, reader: readahead.New(s, s.Size, f.sources.Cache)}
	v.node.Store(storedNode(s.Entry))
	return v
}

func (v *fileVersion) close() {
	v.reader.Close()
	v.source.Close()
}

// use returns the current version. The caller calls its readers.Done.
func (f *storedFile) use() *fileVersion {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.current.readers.Add(1)
	return f.current
}

func (f *storedFile) Node() *Node {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current.node.Load()
}

func (f *storedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	v := f.use()
	defer v.readers.Done()
	n, err := v.reader.ReadAt(ctx, p, off)
	return n, report(ctx, f.sources.Statistics, v.source.Path, err)
}

func (f *storedFile) Lend(ctx context.Context, p []byte, off int64) (*readahead.Loan, error) {
	v := f.use()
	defer v.readers.Done()
	loan, err := v.reader.Lend(ctx, p, off)
	return loan, report(ctx, f.sources.Statistics, v.source.Path, err)
}

func (f *storedFile) Size(context.Context) (int64, error) { return f.KnownSize(), nil }

func (f *storedFile) KnownSize() int64 { return f.Node().Size }

func (f *storedFile) Copy(ctx context.Context, w io.Writer) error {
	buffer := make([]byte, min(copySize, f.KnownSize()+1))
	for off := int64(0); ; off += int64(len(buffer)) {
		n, err := f.ReadAt(ctx, buffer, off)
		if _, err := w.Write(buffer[:n]); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (f *storedFile) Follow(ctx context.Context, path string) {
	f.following.Lock()
	defer f.following.Unlock()
	if f.closed {
		return
	}
	old := f.use()
	defer old.readers.Done()
	s, err := f.sources.Open(ctx, path)
	if err != nil || !old.source.File().ContinuedBy(ctx, s.File()) {
		s.Close()
		kept := *f.Node()
		if err == nil && s.Version() == kept.Version() {
			kept.Info = s.Info
		}
		kept.Expires = f.sources.StatCache.Expiry()
		old.node.Store(&kept)
		return
	}
	f.mu.Lock()
	f.current = f.newVersion(s)
	f.mu.Unlock()
	go func() {
		old.readers.Wait()
		old.close()
	}()
}

func (f *storedFile) Close() {
	f.following.Lock()
	defer f.following.Unlock()
	f.closed = true
	f.current.close()
}
