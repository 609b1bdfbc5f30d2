package mount

import (
	"context"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/vfs"
	"tuskfs/vfs/staging"
)

const (
	// followEvery is how often an open file that has a writer is checked for more.
	followEvery = 500 * time.Millisecond
	// followTimeout bounds that check, so that an outage does not hold up reads from the page cache.
	followTimeout = 2 * time.Second
)

// A fileNode is one version of a stored file, and what is appended to it while it is open.
type fileNode struct {
	entry

	file staging.File

	mu      sync.Mutex
	handles []vfs.File
}

var (
	_ fs.NodeGetattrer = (*fileNode)(nil)
	_ fs.NodeOpener    = (*fileNode)(nil)
)

func (f *fileNode) describe(out *fuse.Attr) time.Duration {
	node := f.current()
	valid := f.describeAs(node, out)
	if node.Growing {
		return min(valid, followEvery)
	}
	return valid
}

func (f *fileNode) Getattr(request context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	ctx, status := f.beginAsOwner(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	defer f.file.Steady()()
	switch h := f.anyHandle(); {
	case f.file.State() == staging.Failed: // The kernel must look up the stored file.
		status = syscall.ESTALE
	case f.file.Draft() != nil:
	case h == nil:
		status = f.refresh(ctx)
	case f.expired() || f.node.Load().Growing:
		f.follow(ctx, h)
	}
	out.SetTimeout(f.describe(&out.Attr))
	return status
}

// follow takes in what was appended to an open file. The attributes stay if it was replaced, or the store is down.
func (f *fileNode) follow(ctx context.Context, h vfs.File) {
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	h.Follow(ctx, f.path())
	if latest := h.Node(); latest.Size >= f.node.Load().Size {
		f.node.Store(latest)
	}
}

func (f *fileNode) anyHandle() vfs.File {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.handles) == 0 {
		return nil
	}
	return f.handles[0]
}

func (f *fileNode) Open(request context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	ctx, status := f.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return nil, 0, status
	}
	if writes(flags) {
		w, status := f.openToWrite(ctx, flags)
		return w, f.server.kernel.writeFlags(flags), status
	}
	defer f.file.Steady()()
	if f.file.Join(f.current().Draft) {
		f.folder().changes.Add(1)
		return &draftDescriptor{f, ctx.user.Hold()}, fuse.FOPEN_NOFLUSH, 0
	} else if f.file.State() == staging.Failed {
		return nil, 0, syscall.ESTALE
	}
	h, status := f.open(ctx)
	if status != 0 {
		return nil, 0, status
	}
	d := &readDescriptor{f, h, ctx.user.Hold()}
	f.file.Enter()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handles = append(f.handles, d.handle)
	return d, fuse.FOPEN_KEEP_CACHE | fuse.FOPEN_NOFLUSH, 0
}
