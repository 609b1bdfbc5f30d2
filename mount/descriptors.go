package mount

// The three kinds of descriptor of a stored file.

import (
	"context"
	"errors"
	"io"
	"slices"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"tuskfs/mount/session"
	"tuskfs/vfs"
	"tuskfs/vfs/readahead"
	"tuskfs/vfs/staging"
)

var (
	_ fs.FileReader    = (*readDescriptor)(nil)
	_ fs.FileReleaser  = (*readDescriptor)(nil)
	_ fs.FileReader    = (*draftDescriptor)(nil)
	_ fs.FileReleaser  = (*draftDescriptor)(nil)
	_ fs.FileWriter    = (*writeDescriptor)(nil)
	_ fs.FileAllocater = (*writeDescriptor)(nil)
	_ fs.FileFlusher   = (*writeDescriptor)(nil)
)

// A readDescriptor reads the stored file, until somebody opens that for writing.
type readDescriptor struct {
	node   *fileNode
	handle vfs.File
	user   *session.Session
}

func (d *readDescriptor) Read(request context.Context, p []byte, off int64) (fuse.ReadResult, syscall.Errno) {
	f, h := d.node, d.handle
	if f.file.Draft() != nil {
		return (&draftDescriptor{node: f}).Read(request, p, off)
	}
	ctx := begin(request)
	defer ctx.end()
	// The kernel takes a short read for the end of the file, so catch up if another handle has seen the file grow.
	if needed := min(off+int64(len(p)), f.node.Load().Size); h.Node().Size < needed {
		if h.Follow(ctx, f.path()); h.Node().Size < needed {
			return nil, syscall.ESTALE
		}
	}
	loan, err := h.Lend(ctx, p, off)
	if err != nil {
		return nil, errno(err)
	}
	return lent{fuse.ReadResultVector(loan.Slices), loan}, 0
}

// A lent result goes to the kernel straight from the read-ahead's buffers. go-fuse calls Done after the reply.
type lent struct {
	fuse.ReadResult
	loan *readahead.Loan
}

func (l lent) Slices() ([][]byte, fuse.Status) { return l.loan.Slices, fuse.OK }
func (l lent) Done()                           { l.loan.Return() }

func readResult(data []byte, err error) (fuse.ReadResult, syscall.Errno) {
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errno(err)
	}
	return fuse.ReadResultData(data), 0
}

func (d *readDescriptor) Release(context.Context) syscall.Errno {
	f := d.node
	f.mu.Lock()
	f.handles = slices.DeleteFunc(f.handles, func(other vfs.File) bool { return other == d.handle })
	f.mu.Unlock()
	d.handle.Close()
	f.file.Leave()
	d.user.Release()
	return 0
}

// A draftDescriptor was opened for reading while the file was being written.
type draftDescriptor struct {
	node *fileNode
	user *session.Session
}

func (d *draftDescriptor) Read(request context.Context, p []byte, off int64) (fuse.ReadResult, syscall.Errno) {
	ctx := begin(request)
	defer ctx.end()
	n, err := d.node.file.ReadAt(ctx, p, off)
	return readResult(p[:n], err)
}

func (d *draftDescriptor) Release(context.Context) syscall.Errno {
	d.node.file.Leave()
	d.user.Release()
	return 0
}

// A writeDescriptor may write too.
type writeDescriptor struct {
	draftDescriptor
	draft *staging.Draft
}

func (f *fileNode) newWriter(c *call, d *staging.Draft) *writeDescriptor {
	return &writeDescriptor{draftDescriptor{f, c.user.Hold()}, d}
}

func (w *writeDescriptor) Write(_ context.Context, p []byte, off int64) (uint32, syscall.Errno) {
	if err := w.draft.WriteAt(p, off); err != nil {
		return 0, errno(err)
	}
	return uint32(len(p)), 0
}

// Allocate only extends the file. If it were missing, posix_fallocate would write to every page instead.
func (w *writeDescriptor) Allocate(_ context.Context, off, size uint64, mode uint32) syscall.Errno {
	switch end := int64(off + size); {
	case mode&^unix.FALLOC_FL_KEEP_SIZE != 0:
		return syscall.EOPNOTSUPP
	case mode == 0 && end > vfs.DraftNode(w.draft).Size:
		return errno(w.draft.Truncate(end))
	}
	return 0
}

// Flush comes with every close. It ignores signals, and so publishes what a killed writer wrote.
func (w *writeDescriptor) Flush(context.Context) syscall.Errno {
	return w.node.publish(w.draft, w.draft.Flush)
}

func (w *writeDescriptor) Release(context.Context) syscall.Errno {
	w.close()
	return 0
}

func (w *writeDescriptor) close() {
	defer w.user.Release()
	f := w.node
	_, _, dirty := w.draft.Describe()
	f.file.CloseWriter(w.draft, func() {
		if f.file.Draft() == w.draft {
			f.node.Store(vfs.DraftNode(w.draft))
		}
		f.folder().changes.Add(1)
	})
	if dirty {
		f.published()
	}
}
