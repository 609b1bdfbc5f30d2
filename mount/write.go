package mount

// A file that is opened for writing stays the node that it was, with the same inode number and pages.
// From then until its last descriptor is closed, every read of that node goes to the draft.

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"tuskfs/store"
	"tuskfs/vfs"
	"tuskfs/vfs/staging"
)

var (
	_ fs.NodeWriter    = (*fileNode)(nil)
	_ fs.NodeAllocater = (*fileNode)(nil)
	_ fs.NodeFlusher   = (*fileNode)(nil)
	_ fs.NodeFsyncer   = (*fileNode)(nil)
	_ fs.NodeSetattrer = (*fileNode)(nil)
)

// A writeHandle is a descriptor that may write.
type writeHandle struct{ *staging.Draft }

func (w *writeHandle) Node() *vfs.Node { return vfs.DraftNode(w.Draft) }

// A draftReader is a descriptor that was opened for reading while the file was being written.
type draftReader struct{}

func writes(flags uint32) bool { return flags&(syscall.O_ACCMODE|syscall.O_TRUNC) != syscall.O_RDONLY }

// current describes the file as its users see it.
func (f *fileNode) current() *vfs.Node {
	if d := f.draft.Load(); d != nil {
		if node := vfs.DraftNode(d); node.Draft != nil {
			return node
		}
	}
	return f.node.Load()
}

// draftState is Settled for a node without a draft.
func (f *fileNode) draftState() staging.State {
	if d := f.draft.Load(); d != nil {
		return d.State()
	}
	return staging.Settled
}

// attach counts one more user of the node, which is to read from d. It fails if d has had its last user.
func (f *fileNode) attach(d *staging.Draft) bool {
	if !d.Hold() {
		return false
	}
	f.mu.Lock()
	f.draftUsers++
	old := f.draft.Swap(d)
	f.mu.Unlock()
	if old != nil {
		old.Drop()
	}
	f.folder().changes.Add(1)
	return true
}

// detach lets the draft go if the node has no users left.
func (f *fileNode) detach() {
	f.mu.Lock()
	var d *staging.Draft
	if f.draftUsers == 0 && len(f.handles) == 0 {
		d = f.draft.Swap(nil)
	}
	f.mu.Unlock()
	if d != nil {
		d.Drop()
	}
}

// leave undoes attach.
func (f *fileNode) leave() {
	f.mu.Lock()
	f.draftUsers--
	f.mu.Unlock()
	f.detach()
}

// edit opens the node's file for writing, if that is still the node's version.
func (f *fileNode) edit(c *call, intent staging.Intent, rights uint32) (*writeHandle, syscall.Errno) {
	f.editing.Lock()
	defer f.editing.Unlock()
	try := attempt{c.caller.Pid, f.path()}
	w, ok := take[*writeHandle](&f.server.retries, try)
	if !ok {
		d, err := f.server.writer.Edit(c, try.path, intent)
		if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.EISDIR) {
			return nil, syscall.ESTALE
		} else if err != nil {
			return nil, errno(err)
		}
		w = &writeHandle{d}
	}
	var status syscall.Errno
	if node := w.Node(); !node.Same(f.current()) {
		status = syscall.ESTALE
	} else if !ok && intent != staging.Keep {
		status = f.server.admit(c, try.path, &node.Info, rights)
	}
	if status != 0 {
		w.Close()
		return nil, status
	}
	f.attach(w.Draft)
	return w, 0
}

func (f *fileNode) openToWrite(c *call, flags uint32) (*writeHandle, syscall.Errno) {
	rights := uint32(mayWrite)
	if flags&syscall.O_ACCMODE != syscall.O_WRONLY {
		rights |= mayRead
	}
	if flags&syscall.O_TRUNC == 0 {
		return f.edit(c, staging.Update, rights)
	}
	w, status := f.edit(c, staging.Overwrite, rights)
	if status != 0 {
		return nil, status
	}
	if err := w.Truncate(0); err != nil {
		f.closeWriter(w)
		return nil, errno(err)
	}
	return w, 0
}

func (f *fileNode) closeWriter(w *writeHandle) {
	f.editing.Lock()
	defer f.editing.Unlock()
	_, _, dirty := w.Describe()
	if w.Close(); dirty {
		f.published()
	}
	if f.draft.Load() == w.Draft {
		f.node.Store(w.Node())
	}
	f.folder().changes.Add(1)
	f.leave()
}

// publish runs a step that may publish the draft.
func (f *fileNode) publish(d *staging.Draft, step func() error) syscall.Errno {
	if _, _, dirty := d.Describe(); dirty {
		defer f.published()
	}
	return errno(step())
}

// published tells the kernel that a rename into place may have changed the folder.
func (f *fileNode) published() {
	folder := f.folder()
	folder.changed()
	_ = folder.NotifyContent(-1, 0) // fails only once the kernel has forgotten the folder
}

// keepForReaders gives a file that is open a draft, until done is called. Its bytes can then outlive its name.
func (f *fileNode) keepForReaders(c *call) (done func()) {
	if f.current().Draft == nil && (f.anyHandle() != nil || f.draft.Load() != nil) {
		if w, status := f.edit(c, staging.Keep, 0); status == 0 {
			return func() { f.closeWriter(w) }
		}
	}
	return func() {}
}

// joinDraft opens the node for reading, if it is being written.
func (f *fileNode) joinDraft() bool {
	d := f.current().Draft
	return d != nil && (d.State() == staging.Live || d.State() == staging.Unlinked) && f.attach(d)
}

// readDraft reads from the node's draft, which stays while the node is open.
func (f *fileNode) readDraft(ctx context.Context, p []byte, off int64) (fuse.ReadResult, syscall.Errno) {
	d := f.draft.Load()
	for !d.Hold() { // Another has just taken its place.
		d = f.draft.Load()
	}
	defer d.Drop()
	n, err := d.ReadAt(ctx, p, off)
	return readResult(p[:n], err)
}

func (f *fileNode) Write(_ context.Context, handle fs.FileHandle, p []byte, off int64) (uint32, syscall.Errno) {
	if err := handle.(*writeHandle).WriteAt(p, off); err != nil {
		return 0, errno(err)
	}
	return uint32(len(p)), 0
}

// Allocate sets no room aside. The C library's stand-in for it would write to every page.
func (f *fileNode) Allocate(_ context.Context, handle fs.FileHandle, off, size uint64, mode uint32) syscall.Errno {
	w := handle.(*writeHandle)
	switch end := int64(off + size); {
	case mode&^unix.FALLOC_FL_KEEP_SIZE != 0:
		return syscall.EOPNOTSUPP
	case mode == 0 && end > w.Node().Size:
		return errno(w.Truncate(end))
	}
	return 0
}

// Flush comes with every close. It ignores signals, and so publishes what a killed writer wrote.
func (f *fileNode) Flush(_ context.Context, handle fs.FileHandle) syscall.Errno {
	if w, ok := handle.(*writeHandle); ok {
		return f.publish(w.Draft, w.Flush)
	}
	return 0
}

// Fsync publishes the file, whichever descriptor asks.
func (f *fileNode) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno {
	if d := f.draft.Load(); d != nil {
		return f.publish(d, d.Sync)
	}
	return 0
}

func (f *fileNode) Setattr(
	request context.Context, handle fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut,
) syscall.Errno {
	ctx := begin(request)
	defer ctx.end()
	if d := f.current().Draft; d != nil && d.State() == staging.Failed && handle == nil {
		return syscall.ESTALE // The name is the stored file's again.
	}
	var status syscall.Errno
	if size, resize := in.GetSize(); resize {
		status = f.truncate(ctx, handle, int64(size))
		in.Valid &^= fuse.FATTR_MTIME // The draft has set it.
	}
	if status == 0 {
		f.editing.Lock() // A new time is a new version.
		defer f.editing.Unlock()
		status = f.setAttributes(ctx, f.current(), in)
	}
	out.SetTimeout(f.describe(&out.Attr))
	return status
}

// truncate without a descriptor publishes at once, since no close will follow.
func (f *fileNode) truncate(c *call, handle fs.FileHandle, size int64) syscall.Errno {
	if w, ok := handle.(*writeHandle); ok {
		return errno(w.Truncate(size))
	}
	intent := staging.Update
	if size == 0 {
		intent = staging.Overwrite
	}
	w, status := f.edit(c, intent, mayWrite)
	if status != 0 {
		return status
	}
	defer f.closeWriter(w)
	if err := w.Truncate(size); err != nil {
		return errno(err)
	}
	return f.publish(w.Draft, w.Sync)
}

// overwrite makes a real file under a view's name, and has the kernel look the name up again to find it.
func (v *viewNode) overwrite(c *call, flags uint32) syscall.Errno {
	folder, node := v.folder(), v.node.Load()
	if flags&syscall.O_TRUNC == 0 {
		return syscall.EPERM
	}
	w, status := folder.create(c, node.Name, store.Perm{Mode: node.Mode})
	if status != 0 && status != syscall.EEXIST {
		return status
	}
	if w != nil {
		v.server.retries.keep(attempt{c.caller.Pid, v.path()}, w)
	}
	return syscall.ESTALE
}
