package mount

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"tuskfs/vfs"
)

// A viewDescriptor is one open of a view.
type viewDescriptor struct {
	node   *viewNode
	shared *sharedView
	// position is where the last read ended.
	position atomic.Int64
	// failed makes all reads fail after one has met damage. Node.js would start again, and copy the good bytes as whole.
	failed atomic.Bool
}

var (
	_ fs.FileReader   = (*viewDescriptor)(nil)
	_ fs.FileLseeker  = (*viewDescriptor)(nil)
	_ fs.FileReleaser = (*viewDescriptor)(nil)
)

func (d *viewDescriptor) Read(request context.Context, p []byte, off int64) (fuse.ReadResult, syscall.Errno) {
	ctx := begin(request)
	defer ctx.end()
	if d.node.server.kernel.fillsPageCache(request) {
		return d.readPages(ctx, p, off)
	} else if d.failed.Load() {
		return nil, syscall.EIO
	}
	n, err := d.shared.ReadAt(ctx, p, off)
	if n == 0 && d.node.outgrown.Load() && follows(ctx) {
		return nil, syscall.ESTALE
	}
	skipped := d.position.Swap(off+int64(n)) < off
	if errors.Is(err, io.EOF) || vfs.Damaged(err) {
		_ = d.node.measure(ctx, d.shared.File) // Nothing is left to decode, and a later stat can try again.
	}
	if !vfs.Damaged(err) {
		return readResult(p[:n], err)
	}
	if n > 0 && readsOn(ctx, skipped, len(p)-n) {
		return readResult(p[:n], nil)
	}
	d.failed.Store(needOf(ctx, "", false) != noSize) // A pager must still scroll back.
	return nil, syscall.EIO
}

// readPages fills the page cache, as for mmap and sendfile. The kernel takes the end of a short read for the size.
func (d *viewDescriptor) readPages(c *call, p []byte, off int64) (fuse.ReadResult, syscall.Errno) {
	if e := d.node.learn(d.shared.KnownSize()); e == nil || off > e.size() {
		return nil, syscall.EINVAL // Copiers then fall back to read.
	}
	n, err := d.shared.ReadAt(c, p, off)
	return readResult(p[:n], err)
}

// Lseek answers SEEK_DATA and SEEK_HOLE, for which the kernel would otherwise go by its own size.
func (d *viewDescriptor) Lseek(request context.Context, off uint64, whence uint32) (uint64, syscall.Errno) {
	ctx := begin(request)
	defer ctx.end()
	if status := d.node.measure(ctx, d.shared.File); status != 0 {
		return 0, status
	}
	switch size := uint64(d.node.extent.Load().size()); {
	case off >= size:
		return 0, syscall.ENXIO
	case whence == unix.SEEK_HOLE:
		return size, 0
	}
	return off, 0
}

func (d *viewDescriptor) Release(context.Context) syscall.Errno {
	d.node.descriptors.Add(-1)
	d.shared.release()
	return 0
}

// answerFollower answers a Getattr by tail -f, which polls the size. An open view never grows, so once its source has
// changed, tail is shown one more byte, and its read of that byte fails. (After a failed fstat it would exit with 0.)
// reading means that the kernel asks on behalf of a read from the page cache.
func (v *viewNode) answerFollower(c *call, reading bool, out *fuse.Attr) syscall.Errno {
	if reading && v.outgrown.Load() {
		return syscall.ESTALE
	} else if reading || !v.hasChanged(c) {
		return 0
	}
	if !v.outgrown.Swap(true) {
		v.server.options.Log.Warn("tail -f cannot follow a view whose source has changed", "path", v.path())
	}
	out.Size++
	return v.NotifyContent(-1, 0) // The kernel then passes the reply on without keeping it.
}

// hasChanged tells whether the view's name now means other bytes. Only opening sees what a writer has flushed.
func (v *viewNode) hasChanged(c *call) bool {
	ctx, cancel := context.WithTimeout(c, followTimeout)
	defer cancel()
	h, err := c.user.FS.Open(ctx, v.path())
	if err != nil {
		return false
	}
	defer h.Close()
	return !h.Node().Same(v.current())
}
