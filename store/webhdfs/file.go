package webhdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"net"
	"strconv"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/link"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/seal"
)

type file struct {
	*seal.Guarded
	store *Store
	name  string
	info  store.Info
	// listed is the NameNode's status, whose length lags while the file is open for writing.
	listed status
	// path is what requests name. If it is not pinned to the file, each read checks that it still leads there.
	path   string
	pinned bool
	// blocks is nil if the server does not tell.
	blocks *locatedBlocks
}

// locatedBlocks is the result of GET_BLOCK_LOCATIONS.
type locatedBlocks struct {
	FileLength          int64
	IsUnderConstruction bool
	LocatedBlocks       []locatedBlock
	LastLocatedBlock    locatedBlock
}

type locatedBlock struct {
	StartOffset int64
	Locations   []datanode
}

type datanode struct {
	HostName, IPAddr                   string
	XferPort, InfoPort, InfoSecurePort int
}

// Open implements store.Store. In an encryption zone the DataNodes decrypt.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	return s.open(ctx, name, false)
}

// OpenStored is Open for the bytes as they are stored, which in an encryption zone are ciphertext.
func (s *Store) OpenStored(ctx context.Context, name string) (store.File, error) {
	return s.open(ctx, name, true)
}

func (s *Store) open(ctx context.Context, name string, stored bool) (store.File, error) {
	return hadoop.Lookup(s.root, "open", name, func(full string) (store.File, error) {
		f := &file{store: s, name: name}
		err := s.client.Policy.Do(ctx, func() error {
			err := f.pin(ctx, full, stored)
			if errors.Is(err, store.ErrChanged) {
				return retry.Transient(err)
			}
			return err
		})
		f.Guarded = seal.Guard(s.transfers.Reader(name, f.info.Size, f.openRange), name, f.info.Size)
		return f, err
	})
}

// pin settles on the version that is at full now.
func (f *file) pin(ctx context.Context, full string, stored bool) (err error) {
	if f.listed, err = f.store.status(ctx, full); err != nil {
		return err
	}
	if f.info = f.listed.describe(full); f.info.Mode.IsDir() {
		return syscall.EISDIR
	}
	f.path, f.pinned = full, false
	if stored && f.info.Encrypted {
		f.path = hadoop.RawPath(full)
	} else if !hadoop.InSnapshot(full) {
		inode := hadoop.InodePath(uint64(f.listed.FileID))
		same, err := f.store.status(ctx, inode)
		if errors.Is(err, store.ErrUnavailable) {
			return err
		}
		if err == nil && same.describe(full).Version() == f.info.Version() {
			f.path, f.pinned = inode, true
		}
	}
	if err := f.measure(ctx); err != nil {
		return f.explain(ctx, err)
	}
	if f.pinned {
		return nil
	}
	return f.verify(ctx)
}

// measure finds the true length, and proves that the user may read.
func (f *file) measure(ctx context.Context) error {
	var reply struct{ LocatedBlocks *locatedBlocks }
	err := f.store.get(ctx, "GET_BLOCK_LOCATIONS", f.path, &reply)
	if err != nil && !unknownOp(err) {
		return err
	}
	if f.blocks = reply.LocatedBlocks; f.blocks != nil {
		f.info.Growing = f.blocks.IsUnderConstruction
		if !f.info.Growing && f.blocks.FileLength == f.listed.Length {
			return nil
		}
	}
	start := f.lastOffset()
	tail, err := f.request(ctx, start, math.MaxInt64)
	if err != nil {
		return err
	}
	defer tail.Close()
	length := tail.length
	if length < 0 {
		defer link.Interrupt(ctx, tail)()
		if length, err = io.Copy(io.Discard, tail.body); err != nil {
			return tail.fail(err)
		}
	}
	f.info.Size = start + length
	f.info.Growing = f.info.Growing || f.info.Size != f.listed.Length
	if f.info.Size < f.listed.Length {
		return store.ErrChanged
	}
	return nil
}

// lastOffset is the last offset that the NameNode lets a request start at.
func (f *file) lastOffset() int64 { return max(f.listed.Length-1, 0) }

// verify fails if the path no longer leads to the file, or the file has been cut short.
func (f *file) verify(ctx context.Context) error {
	now, err := f.store.status(ctx, f.path)
	switch {
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ENOTDIR):
		return store.ErrChanged
	case err != nil:
		return err
	case now.FileID != f.listed.FileID, now.Length < f.listed.Length:
		return store.ErrChanged
	case now.FileID == 0 && now.ModificationTime != f.listed.ModificationTime: // a gateway without ids
		return store.ErrChanged
	}
	return nil
}

// explain replaces the error of a request by ErrChanged if that is the reason for it.
func (f *file) explain(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*hadoop.Exception](err); !refused {
		return err
	}
	if errors.Is(err, syscall.ENOENT) || errors.Is(f.verify(ctx), store.ErrChanged) {
		return store.ErrChanged
	}
	return err
}

func (f *file) Info() store.Info { return f.info }

func (f *file) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := f.Guarded.ReadAt(ctx, p, off)
	if n > 0 && !f.pinned {
		if err := f.verify(ctx); err != nil {
			return 0, &fs.PathError{Op: "read", Path: f.name, Err: err}
		}
	}
	return n, err
}

func (f *file) ContinuedBy(ctx context.Context, newer store.File) bool {
	return f.Continues(ctx, f, newer)
}

func (f *file) Blocks(context.Context) ([]store.Block, error) {
	if f.blocks == nil {
		return nil, errors.ErrUnsupported
	}
	var blocks []store.Block
	for _, b := range f.blocks.all() {
		n := len(blocks)
		if b.StartOffset >= f.info.Size || n > 0 && b.StartOffset <= blocks[n-1].Offset {
			continue
		}
		if n > 0 {
			blocks[n-1].Length = b.StartOffset - blocks[n-1].Offset
		}
		next := store.Block{Offset: b.StartOffset, Length: f.info.Size - b.StartOffset, Hosts: []string{}}
		for _, node := range b.Locations {
			next.Hosts = append(next.Hosts, node.HostName)
		}
		blocks = append(blocks, next)
	}
	return blocks, nil
}

// all may hold the last block twice.
func (l *locatedBlocks) all() []locatedBlock {
	if l == nil {
		return nil
	}
	n := len(l.LocatedBlocks)
	return append(l.LocatedBlocks[:n:n], l.LastLocatedBlock)
}

// webAddr is the address that the NameNode's redirects name.
func (d datanode) webAddr(secure bool) string {
	if secure {
		return net.JoinHostPort(d.HostName, strconv.Itoa(d.InfoSecurePort))
	}
	return net.JoinHostPort(d.HostName, strconv.Itoa(d.InfoPort))
}
