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
	"tuskfs/store/hdfs/datanode"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/kms"
	"tuskfs/store/internal/ranges"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/seal"
)

// A file is an open file. Reads pass through its seal, a decrypter and its reader, in that order.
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

// openPrefix opens the first bytes of a replicated file, which the caller knows it to have.
func (s *Store) openPrefix(ctx context.Context, full string, size int64) (*file, error) {
	f := &file{store: s, full: full}
	if err := s.config.Policy.Do(ctx, func() error { return f.locate(ctx) }); err != nil {
		return nil, err
	}
	f.info.Size, f.reader = size, s.transfers.Reader(full, size, f.openRange)
	f.Guarded = seal.Guard(decrypter{f}, full, size)
	return f, nil
}

// locate learns all that the NameNode and the key server know of the file.
func (f *file) locate(ctx context.Context) error {
	l, err := f.store.locate(ctx, f.full)
	if err != nil {
		return err
	}
	f.layout.Store(l)
	f.info = f.store.describe(f.full, l.status)
	f.info.Growing = l.open
	if f.info.Encrypted {
		f.cipher, err = f.store.cipher(ctx, l.status.FileEncryptionInfo)
	}
	return err
}

func (f *file) open(ctx context.Context, name string) error {
	if err := f.locate(ctx); err != nil {
		return err
	}
	l := f.layout.Load()
	if striped(l.status) {
		return f.openStriped(ctx, name, l)
	}
	if l.unsized {
		if err := f.measureTail(ctx, name, l.blocks[len(l.blocks)-1]); err != nil {
			return err
		}
	}
	f.reader = f.store.transfers.Reader(name, f.info.Size, f.openRange)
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
	settings, err := f.store.currentSettings(ctx)
	if err != nil {
		return err
	}
	_, noWeb := f.store.web(ctx)
	length, failure := f.store.datanodes.VisibleLength(ctx, settings, last.LocatedBlock, noWeb == nil)
	switch {
	case failure == nil:
		f.info.Size = max(f.info.Size, last.Offset+length)
		return nil
	case errors.Is(failure, datanode.ErrNoReplica), errors.Is(failure, datanode.ErrNeedsRecovery):
		return fmt.Errorf("cannot tell the length of a file that is open for writing: %w", failure)
	}
	other, err := f.openOnWeb(ctx, name, "the file is still being written and no DataNode tells its length")
	if err != nil {
		return fmt.Errorf("%w (%w)", err, failure) // It is retried if either failure is temporary.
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
		for _, node := range b.Locs {
			next.Hosts = append(next.Hosts, node.ID.HostName)
		}
		blocks, off = append(blocks, next), off+next.Length
	}
	return blocks, nil
}

func (f *file) openRange(ctx context.Context, off, end int64) (ranges.Transfer, int64, error) {
	var replica datanode.Replica
	b, err := f.blockAt(ctx, off, func(b block) time.Time {
		replica = f.store.datanodes.Healthiest(b.LocatedBlock)
		return replica.Failed
	})
	if err != nil {
		return nil, 0, err
	}
	return f.store.read(ctx, replica, off, min(end, b.end))
}

// read returns a transfer of the bytes from off to end, and that end.
func (s *Store) read(ctx context.Context, r datanode.Replica, off, end int64) (ranges.Transfer, int64, error) {
	settings, err := s.currentSettings(ctx)
	if err != nil {
		return nil, 0, err
	}
	transfer, err := s.datanodes.Read(settings, r, off, end)
	return transfer, end, err
}

// blockAt returns the block that holds the byte at off. choose picks the DataNodes to read a block from, and tells
// when they last failed. If that is since the NameNode was asked, it is asked again: blocks move, and tokens expire.
func (f *file) blockAt(ctx context.Context, off int64, choose func(block) time.Time) (block, error) {
	l := f.layout.Load()
	if b, ok := l.at(off); ok && !choose(b).After(l.fetched) {
		return b, nil
	}
	l, err := f.relocate(ctx, l)
	if err != nil {
		return block{}, err
	}
	if b, ok := l.at(off); ok && choose(b).Before(datanode.Missing) {
		return b, nil
	}
	return block{}, datanode.ErrNoReplica
}

// relocate fetches the layout again, and follows the file if it was renamed.
func (f *file) relocate(ctx context.Context, old *layout) (*layout, error) {
	f.store.settings.Store(nil)
	paths := []string{f.full}
	if !hadoop.InSnapshot(f.full) {
		paths = append(paths, hadoop.InodePath(old.status.FileID))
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
