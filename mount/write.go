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

	"tuskfs/store"
	"tuskfs/vfs"
	"tuskfs/vfs/access"
	"tuskfs/vfs/staging"
)

var (
	_ fs.NodeFsyncer   = (*fileNode)(nil)
	_ fs.NodeSetattrer = (*fileNode)(nil)
)

// An openedDraft is a draft that has a writer, but no node yet.
type openedDraft struct{ *staging.Draft }

func (o *openedDraft) Node() *vfs.Node { return vfs.DraftNode(o.Draft) }

func writes(flags uint32) bool { return flags&(syscall.O_ACCMODE|syscall.O_TRUNC) != syscall.O_RDONLY }

// current describes the file as its users see it.
func (f *fileNode) current() *vfs.Node {
	if d := f.file.Draft(); d != nil {
		if node := vfs.DraftNode(d); node.Draft != nil {
			return node
		}
	}
	return f.node.Load()
}

// edit opens the node's file for writing, if that is still the node's version.
func (f *fileNode) edit(c *call, intent staging.Intent, rights access.Rights) (*writeDescriptor, syscall.Errno) {
	d, err := f.file.OpenWriter(c,
		func() (*staging.Draft, error) { return f.openDraft(c, intent, rights) },
		func(d *staging.Draft) bool {
			f.folder().changes.Add(1)
			return vfs.DraftNode(d).Same(f.current())
		})
	if err != nil {
		return nil, errno(err)
	}
	return f.newWriter(c, d), 0
}

// openDraft opens for writing whatever has the node's path now.
func (f *fileNode) openDraft(c *call, intent staging.Intent, rights access.Rights) (*staging.Draft, error) {
	try := c.attempt(f.path())
	if w, ok := f.server.retries.drafts.take(try); ok {
		return w.Draft, nil
	}
	d, err := c.user.Writer.Edit(c, try.path, intent)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.EISDIR) {
		return nil, syscall.ESTALE
	} else if err != nil || intent == staging.Keep {
		return d, err
	}
	if err := f.server.access.CheckOpen(c, try.path, &vfs.DraftNode(d).Info, rights); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (f *fileNode) openToWrite(c *call, flags uint32) (*writeDescriptor, syscall.Errno) {
	rights := access.Write
	if flags&syscall.O_ACCMODE != syscall.O_WRONLY {
		rights |= access.Read
	}
	if flags&syscall.O_TRUNC == 0 {
		return f.edit(c, staging.Update, rights)
	}
	w, status := f.edit(c, staging.Overwrite, rights)
	if status != 0 {
		return nil, status
	}
	if err := w.draft.Truncate(0); err != nil {
		w.close()
		return nil, errno(err)
	}
	return w, 0
}

// publish calls step, which is the draft's Flush or Sync, and tells the kernel if that had anything to publish.
func (f *fileNode) publish(d *staging.Draft, step func() error) syscall.Errno {
	if _, _, dirty := d.Describe(); dirty {
		defer f.published()
	}
	return errno(step())
}

// published tells the kernel that the folder's attributes may have changed, since publishing renames a file in it.
func (f *fileNode) published() {
	folder := f.folder()
	folder.changed()
	_ = folder.NotifyContent(-1, 0) // fails only once the kernel has forgotten the folder
}

// keepForReaders gives a file that is open a draft until done is called, so that it stays readable once it is removed.
func (f *fileNode) keepForReaders(c *call) (done func()) {
	if f.current().Draft == nil && f.file.InUse() {
		if w, status := f.edit(c, staging.Keep, 0); status == 0 {
			return w.close
		}
	}
	return func() {}
}

// Fsync publishes the file and forces it to the store's disks, whichever descriptor asks.
func (f *fileNode) Fsync(request context.Context, _ fs.FileHandle, _ uint32) syscall.Errno {
	ctx, status := f.beginAsOwner(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	if !f.server.options.Writable {
		return 0
	}
	d := f.file.Draft()
	if d == nil || d.State() == staging.Settled { // The file was written through descriptors that are closed by now.
		w, status := f.edit(ctx, staging.Keep, 0)
		if status == syscall.ESTALE {
			return 0 // This version is no longer stored.
		} else if status != 0 {
			return status
		}
		defer w.close()
		d = w.draft
	}
	if err := d.Await(ctx); err != nil {
		return errno(err)
	}
	defer f.published() // Even a draft without changes may have to be uploaded again.
	return errno(d.Sync())
}

func (f *fileNode) Setattr(
	request context.Context, handle fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut,
) syscall.Errno {
	beginCall := f.beginAsCaller
	if handle != nil {
		beginCall = f.beginAsOwner
	}
	ctx, status := beginCall(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	if d := f.current().Draft; d != nil && d.State() == staging.Failed && handle == nil {
		return syscall.ESTALE // The kernel must look up the stored file.
	}
	if size, resize := in.GetSize(); resize {
		status = f.truncate(ctx, handle != nil, int64(size))
		in.Valid &^= fuse.FATTR_MTIME // The draft has set it.
	}
	if status == 0 {
		if err := f.file.Change(ctx, func() { status = f.setAttributes(ctx, f.current(), in) }); err != nil {
			return errno(err)
		}
	}
	out.SetTimeout(f.describe(&out.Attr))
	return status
}

// truncate changes the draft if the caller has the file open. Otherwise it publishes at once, since no close will follow.
func (f *fileNode) truncate(c *call, isOpen bool, size int64) syscall.Errno {
	if d := f.file.Draft(); isOpen && d != nil {
		return errno(d.Truncate(size))
	}
	intent := staging.Update
	if size == 0 {
		intent = staging.Overwrite
	}
	w, status := f.edit(c, intent, access.Write)
	if status != 0 {
		return status
	}
	defer w.close()
	if err := w.draft.Truncate(size); err != nil {
		return errno(err)
	}
	return f.publish(w.draft, w.draft.Publish)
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
		v.server.retries.keepDraft(c.attempt(v.path()), w)
	}
	return syscall.ESTALE
}
