package mount

// A view's length is unknown until it has been decoded, and any guess makes common tools silently wrong.
// So the size is exact for every caller but the few in programs.go. Two things keep the kernel from
// acting on a size of its own:
//
//   - The size that it caches for an unsized view is huge (endless). sendfile, splice and copy_file_range stop
//     at the cached size without asking, so with any smaller one they would find a false end.
//   - Each user of an unsized view has an inode of its own. The kernel drops a Getattr reply if the inode was
//     updated while it waited, so an ls -l on a shared inode would make a waiting SEEK_END return endless.

import (
	"context"
	"errors"
	"io"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/vfs"
)

// endless is longer than any view, and than any memory that a program could set aside for one.
const endless = 1 << 50

// An extent is a view's exact length.
type extent struct {
	good    int64
	damaged bool
}

// size counts one byte for damage, so that even a program that trusts it goes on to meet the error.
func (e *extent) size() int64 {
	if e.damaged {
		return e.good + 1
	}
	return e.good
}

// learn keeps a size that vfs has found, unless it is vfs.Unsized. It returns the extent, or nil if there is none yet.
func (v *viewNode) learn(size int64) *extent {
	if size != vfs.Unsized && v.extent.Load() == nil {
		v.extent.CompareAndSwap(nil, &extent{good: size})
	}
	return v.extent.Load()
}

// measure finds the exact size, which may decode the whole view.
func (v *viewNode) measure(ctx context.Context, h vfs.File) syscall.Errno {
	if v.extent.Load() != nil {
		return 0
	}
	good, err := h.Size(ctx)
	if err != nil && !vfs.Damaged(err) {
		return errno(err)
	}
	v.extent.CompareAndSwap(nil, &extent{good: good, damaged: err != nil})
	return 0
}

// serves tells whether a lookup by a thread may return this inode.
func (v *viewNode) serves(thread uint32) bool {
	return v.extent.Load() != nil || v.thread == thread && v.descriptors.Load() == 0
}

// describe never decodes. Unless the view is sized and sound, every stat must reach Getattr.
func (v *viewNode) describe(out *fuse.Attr) time.Duration {
	valid := v.entry.describe(out)
	e := v.learn(v.current().Size)
	if e == nil {
		setSize(out, endless)
		return 0
	}
	if setSize(out, e.size()); e.damaged {
		return 0
	}
	return valid
}

func (v *viewNode) Getattr(request context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	ctx, status := v.beginAsOwner(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	shared, status := v.renew(ctx)
	if status != 0 {
		return status
	}
	if shared != nil {
		defer shared.release()
		v.learn(shared.KnownSize())
	}
	if v.learn(v.current().Size) == nil {
		guess, status := v.answerSize(ctx, shared, v.server.kernel.hasHandle(request))
		if status != 0 {
			return status
		} else if guess != vfs.Unsized {
			v.describe(&out.Attr)
			setSize(&out.Attr, guess)
			// This makes the kernel pass the reply on without keeping it.
			return v.NotifyContent(-1, 0)
		}
	}
	valid := v.describe(&out.Attr)
	switch damaged := v.extent.Load().damaged; {
	case damaged && leavesOffEnd(ctx):
		return syscall.EIO
	case v.descriptors.Load() > 0 && follows(ctx):
		return v.answerFollower(ctx, v.server.kernel.hasHandle(request), &out.Attr)
	case !damaged && shared != nil:
		valid = max(valid, time.Second) // or each read from the page cache would ask again
	}
	out.SetTimeout(valid)
	return 0
}

// renew fails if the view is outdated and nobody has it open. The caller releases the handle, if there is one.
func (v *viewNode) renew(c *call) (*sharedView, syscall.Errno) {
	if shared := v.acquireOpen(); shared != nil {
		return shared, 0
	}
	status := v.refresh(c)
	if status == syscall.ESTALE { // opening holds the new version for the kernel's one retry
		if shared, failed := v.acquire(c); failed == 0 {
			return shared, 0
		}
	}
	return nil, status
}

// needOf tells what a caller needs to know of the view's size.
func (v *viewNode) needOf(c *call) need {
	node := v.current()
	if v.server.options.ExactSizes {
		return needWithExactSizes(c, node.Name, node.Stream)
	}
	return needOf(c, node.Name, node.Stream)
}

// answerSize returns a guess that will do for this caller, or else sizes the view and returns vfs.Unsized.
// shared is nil unless the view is open.
func (v *viewNode) answerSize(c *call, shared *sharedView, seeking bool) (guess int64, status syscall.Errno) {
	needs := exactSize
	if !seeking {
		needs = v.needOf(c)
	}
	switch {
	case needs == noSize:
		return 0, 0
	case needs == refusal && v.descriptors.Load() > 0: // fstat
		return 0, syscall.ESPIPE
	case needs == refusal: // If stat failed, the view would seem to be missing. Code that trusts this size fails later.
		return endless, 0
	case shared == nil:
		if shared, status = v.acquire(c); status != 0 {
			return 0, status
		}
		defer shared.release()
	}
	if needs == exactSize {
		return vfs.Unsized, v.measure(c, shared.File)
	}
	if _, err := shared.ReadAt(c, make([]byte, 1), 0); errors.Is(err, io.EOF) {
		return 0, 0
	} else if err != nil && !vfs.Damaged(err) {
		return 0, errno(err)
	}
	return 1, 0
}
