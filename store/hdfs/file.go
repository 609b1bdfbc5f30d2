package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/kms"
	"tuskfs/store/internal/ranges"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/seal"
)

// A file is an open file. Its seal guards the plaintext that a decrypter reads.
type file struct {
	*seal.Guarded
	// reader delivers the bytes as they are stored.
	reader seal.File
	store  *Store
	full   string
	info   store.Info
	layout atomic.Pointer[layout]
	cipher *kms.Cipher // set in an encryption zone

	visit sync.Once
	whole []byte // set by visit if the file was fetched ahead
}

// Open implements store.Store. For a plain file it takes one round trip to the NameNode.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	return hadoop.Lookup(s.root, "open", name, func(full string) (store.File, error) {
		f := &file{store: s, full: full}
		err := s.config.Policy.Do(ctx, func() error { return f.open(ctx, name) })
		f.Guarded = seal.Guard(decrypter{f}, name, f.info.Size)
		return f, err
	})
}

func (f *file) open(ctx context.Context, name string) error {
	l, err := f.store.locate(ctx, f.full)
	if err != nil {
		return err
	}
	f.layout.Store(l)
	f.info = describe(f.full, l.status)
	f.info.Growing = l.open
	if f.info.Encrypted {
		if f.cipher, err = f.store.cipher(ctx, l.status); err != nil {
			return err
		}
	}
	if striped(l.status) {
		return f.openStriped(ctx, name, l)
	}
	if l.unsized {
		if err := f.measureTail(ctx, name, l.blocks[len(l.blocks)-1]); err != nil {
			return err
		}
	}
	f.reader = f.store.streams.Reader(name, f.info.Size, f.openRange)
	return nil
}

func (f *file) openStriped(ctx context.Context, name string, l *layout) error {
	reason := "the file is erasure-coded and still being written"
	if policy, known := stripingOf(l.status); !known {
		reason = "the file is erasure-coded with a codec other than rs and xor"
	} else if !l.open {
		f.reader = f.newStripes(name, policy)
		return nil
	}
	other, err := f.openOnWeb(ctx, name, reason)
	if err == nil {
		f.reader, f.info.Size = other, other.Info().Size
	}
	return err
}

// openOnWeb opens the same file through WebHDFS.
func (f *file) openOnWeb(ctx context.Context, name, reason string) (store.File, error) {
	web, err := f.store.web(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s, which takes WebHDFS: %w", reason, err)
	}
	other, err := web.OpenStored(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("%s, which takes WebHDFS: %w", reason, err)
	}
	if other.Info().ID != f.info.ID {
		err := errors.New("WebHDFS shows another file at this path; check that --webhdfs names the same cluster")
		return nil, retry.Limited(errors.Join(err, other.Close()), 5)
	}
	return other, nil
}

// measureTail adds what a writer has flushed to the last block, which the NameNode does not hear of.
func (f *file) measureTail(ctx context.Context, name string, last block) error {
	var failure error
	_, noWeb := f.store.web(ctx)
	replicas := f.store.byHealth(last)
	if len(replicas) == 0 && last.end > last.start {
		return retry.Transient(errNoDataNode) // as after a restart of the NameNode
	}
	f.info.Size = max(f.info.Size, last.start)
	for _, r := range replicas {
		// A firewall that drops the request would make every Open wait.
		if noWeb == nil && !f.store.ipcFailures.Last(r.addr).IsZero() {
			failure = fmt.Errorf("DataNode %s failed lately", r.addr)
			continue
		}
		length, err := f.store.visibleLength(ctx, last, r)
		if err == nil {
			f.info.Size = max(f.info.Size, last.start+length)
			return nil
		}
		if !errors.Is(err, errNoReplica) {
			failure = err
		}
	}
	if failure == nil {
		return nil // The writer has yet to send the block's first byte.
	}
	other, err := f.openOnWeb(ctx, name, "the file is still being written and no DataNode tells its length")
	if err != nil {
		return fmt.Errorf("%w (%w)", err, failure) // It is retried if either failure may pass.
	}
	f.info.Size = other.Info().Size
	return other.Close()
}

func (f *file) Info() store.Info { return f.info }

func (f *file) ContinuedBy(ctx context.Context, newer store.File) bool {
	return f.Continues(ctx, f, newer)
}

// A decrypter reads a file's stored bytes, and decrypts them if it is in an encryption zone.
type decrypter struct{ file *file }

func (d decrypter) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := d.file.readStored(ctx, p, off)
	if d.file.cipher != nil && n > 0 {
		d.file.cipher.At(off).XORKeyStream(p[:n], p[:n])
	}
	return n, err
}

func (d decrypter) Close() error { return d.file.reader.Close() }

func (f *file) readStored(ctx context.Context, p []byte, off int64) (int, error) {
	f.visit.Do(func() { f.whole = f.store.walker.visit(ctx, f) })
	if f.whole == nil {
		return f.reader.ReadAt(ctx, p, off)
	}
	return store.ReadWithin(ctx, p, off, f.info.Size, func(p []byte) error {
		copy(p, f.whole[off:])
		return nil
	})
}

func (f *file) Blocks(context.Context) ([]store.Block, error) {
	var blocks []store.Block
	l := f.layout.Load()
	for off := int64(0); off < f.info.Size; {
		b, ok := l.at(off)
		if !ok {
			break
		}
		next := store.Block{Offset: off, Length: min(b.end, f.info.Size) - off, Hosts: []string{}}
		for _, r := range b.replicas(true) {
			next.Hosts = append(next.Hosts, r.host)
		}
		blocks, off = append(blocks, next), off+next.Length
	}
	return blocks, nil
}

func (f *file) openRange(ctx context.Context, off, end int64) (ranges.Stream, int64, error) {
	b, err := f.blockAt(ctx, off, f.store.lastFailure)
	if err != nil {
		return nil, 0, err
	}
	return f.store.readHealthiest(ctx, b, off, end)
}

// blockAt returns the block that holds the byte at off. lastFailure tells when the best way to read a block
// last failed. If that is since the NameNode was asked, it is asked again: blocks move, and their tokens expire.
func (f *file) blockAt(ctx context.Context, off int64, lastFailure func(block) time.Time) (block, error) {
	l := f.layout.Load()
	if b, ok := l.at(off); ok && !lastFailure(b).After(l.fetched) {
		return b, nil
	}
	l, err := f.relocate(ctx, l)
	if err != nil {
		return block{}, err
	}
	if b, ok := l.at(off); ok && lastFailure(b).Before(lost) {
		return b, nil
	}
	return block{}, retry.Transient(errNoDataNode)
}

// relocate fetches the layout again, and follows the file if it was renamed.
func (f *file) relocate(ctx context.Context, old *layout) (*layout, error) {
	f.store.settings.Store(nil)
	paths := []string{f.full}
	if !hadoop.InSnapshot(f.full) {
		paths = append(paths, hadoop.InodePath(old.status.GetFileId()))
	}
	failure := store.ErrChanged
	for _, path := range paths {
		l, err := f.store.locate(ctx, path)
		switch {
		case err == nil && l.holds(old, f.info.Size):
			f.layout.Store(l)
			return l, nil
		case errors.Is(err, fs.ErrPermission):
			failure = err
		case err != nil && !gone(err):
			return nil, err
		}
	}
	return nil, failure
}

func gone(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
}
