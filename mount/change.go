package mount

// The operations that change names and attributes. On a read-only mount the kernel sends none of them.

import (
	"cmp"
	"context"
	"path"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"tuskfs/store"
	"tuskfs/vfs"
)

var (
	_ fs.NodeCreater   = (*dirNode)(nil)
	_ fs.NodeMkdirer   = (*dirNode)(nil)
	_ fs.NodeRmdirer   = (*dirNode)(nil)
	_ fs.NodeUnlinker  = (*dirNode)(nil)
	_ fs.NodeRenamer   = (*dirNode)(nil)
	_ fs.NodeMknoder   = (*dirNode)(nil)
	_ fs.NodeLinker    = (*dirNode)(nil)
	_ fs.NodeSymlinker = (*dirNode)(nil)
	_ fs.NodeFsyncer   = (*dirNode)(nil)
	_ fs.NodeSetattrer = (*entry)(nil)
)

// changed outdates the folder's attributes, and the listings of it that are being read.
func (e *entry) changed() {
	e.changes.Add(1)
	e.outdated.Store(true)
}

func (d *dirNode) Create(
	request context.Context, name string, flags, mode uint32, out *fuse.EntryOut,
) (*fs.Inode, fs.FileHandle, uint32, syscall.Errno) {
	w, status := d.createChild(request, name, mode, out)
	if status != 0 {
		return nil, nil, 0, status
	}
	return w.node.EmbeddedInode(), w, d.server.kernel.writeFlags(flags), 0
}

// createChild starts a new file, and makes its node.
func (d *dirNode) createChild(
	request context.Context, name string, mode uint32, out *fuse.EntryOut,
) (*writeDescriptor, syscall.Errno) {
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return nil, status
	}
	w, status := d.create(ctx, name, permOf(mode))
	if status != 0 {
		return nil, status
	}
	f := d.newChild(ctx, name, w.Node(), d.server.ownOwner(ctx)).(*fileNode)
	f.file.Adopt(w.Draft)
	d.changes.Add(1)
	f.describe(&out.Attr)
	return f.newWriter(ctx, w.Draft), 0
}

// create starts a new file in the folder.
func (e *entry) create(c *call, name string, perm store.Perm) (*openedDraft, syscall.Errno) {
	defer e.changed()
	full := path.Join(e.path(), name)
	if err := e.server.access.CheckName(c, full); err != nil {
		return nil, errno(err)
	}
	draft, err := c.user.Writer.Create(c, full, perm)
	if err != nil {
		return nil, errno(err)
	}
	e.server.giveToCaller(c, full, vfs.DraftNode(draft))
	return &openedDraft{draft}, 0
}

// giveToCaller makes the caller the owner of a new file or folder if the policy says so, and returns its node.
func (s *Server) giveToCaller(c *call, name string, node *vfs.Node) *vfs.Node {
	s.access.GiveAway(c, func(owner string) error {
		given, err := c.user.Writer.Change(c, name, node, store.Change{Owner: owner})
		node = cmp.Or(given, node)
		return err
	})
	return node
}

func (d *dirNode) Mkdir(
	request context.Context, name string, mode uint32, out *fuse.EntryOut,
) (*fs.Inode, syscall.Errno) {
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return nil, status
	}
	defer d.changed()
	full := path.Join(d.path(), name)
	if err := d.server.access.CheckName(ctx, full); err != nil {
		return nil, errno(err)
	}
	node, err := ctx.user.Writer.Mkdir(ctx, full, permOf(mode))
	if err != nil {
		return nil, errno(err)
	} else if !node.Mode.IsDir() {
		return nil, syscall.EEXIST
	}
	owner, status := d.ownerFor(ctx, full, node)
	if status != 0 { // The folder has been made all the same.
		owner = d.server.ownOwner(ctx)
	}
	folder := d.newChild(ctx, name, d.server.giveToCaller(ctx, full, node), owner)
	out.SetAttrTimeout(folder.describe(&out.Attr))
	return folder.EmbeddedInode(), 0
}

// Mknod makes only ordinary files.
func (d *dirNode) Mknod(
	request context.Context, name string, mode, _ uint32, out *fuse.EntryOut,
) (*fs.Inode, syscall.Errno) {
	if mode&syscall.S_IFMT != syscall.S_IFREG {
		return nil, syscall.EPERM
	}
	w, status := d.createChild(request, name, mode, out)
	if status != 0 {
		return nil, status
	}
	defer w.close()
	return w.node.EmbeddedInode(), w.node.publish(w.draft, w.draft.Publish)
}

// Link fails as on any file system without hard links, so that git and others fall back to a rename or a copy.
func (*dirNode) Link(context.Context, fs.InodeEmbedder, string, *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return nil, syscall.EPERM
}

func (*dirNode) Symlink(context.Context, string, string, *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	return nil, syscall.EPERM
}

// Fsync has nothing to do: a change to a folder is in the store when it returns.
func (*dirNode) Fsync(context.Context, fs.FileHandle, uint32) syscall.Errno { return 0 }

func (d *dirNode) Rmdir(request context.Context, name string) syscall.Errno {
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	return d.freeName(ctx, name, func(full string) error { return ctx.user.Writer.Rmdir(ctx, full) })
}

func (d *dirNode) Unlink(request context.Context, name string) syscall.Errno {
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	return d.freeName(ctx, name, func(full string) error { return ctx.user.Writer.Remove(ctx, full) })
}

// freeName calls change, which removes or replaces the child with a name. A file that is open stays usable.
func (d *dirNode) freeName(c *call, name string, change func(full string) error) syscall.Errno {
	if d.IsRoot() && name == statusName {
		return syscall.EPERM
	}
	full := path.Join(d.path(), name)
	if err := d.server.access.CheckName(c, full); err != nil {
		return errno(err)
	}
	defer d.changed()
	if f, ok := d.known(name, c.uid).(*fileNode); ok {
		defer f.keepForReaders(c)()
	}
	old := d.knownTo(c, name)
	if err := change(full); err != nil {
		return errno(err)
	}
	for _, node := range old {
		node.base().unlinked.Store(true)
	}
	return 0
}

func (d *dirNode) Rename(
	request context.Context, name string, parent fs.InodeEmbedder, newName string, flags uint32,
) syscall.Errno {
	if flags&^unix.RENAME_NOREPLACE != 0 {
		return syscall.EINVAL
	}
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	from, target := path.Join(d.path(), name), parent.(*dirNode)
	if err := d.server.access.CheckName(ctx, from); err != nil {
		return errno(err)
	}
	defer d.changed()
	status = target.freeName(ctx, newName, func(to string) error {
		return ctx.user.Writer.Rename(ctx, from, to, flags == 0)
	})
	if status == 0 {
		for _, moved := range d.knownTo(ctx, name) {
			moved.base().moveTo(&target.entry, newName)
		}
	}
	return status
}

func (e *entry) moveTo(folder *entry, name string) {
	e.OnForget()
	defer e.note()
	e.server.renaming.Lock()
	defer e.server.renaming.Unlock()
	e.parent, e.name = folder, name
}

func (e *entry) Setattr(request context.Context, _ fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	if _, resize := in.GetSize(); resize {
		return syscall.EPERM
	}
	ctx, status := e.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	status = e.setAttributes(ctx, e.node.Load(), in)
	out.SetTimeout(e.describe(&out.Attr))
	return status
}

// setAttributes makes all the changes in a request but that of the size.
func (e *entry) setAttributes(c *call, node *vfs.Node, in *fuse.SetAttrIn) syscall.Errno {
	change := e.server.requestedChange(&node.Info, in)
	if change == (store.Change{}) {
		return 0
	}
	defer e.folder().changes.Add(1)
	after, err := c.user.Writer.Change(c, e.path(), node, change)
	switch status := errno(err); {
	case status == syscall.EACCES && in.Valid&fuse.FATTR_MTIME_NOW == 0: // only the owner may
		return syscall.EPERM
	case status != 0:
		return status
	}
	if node.Draft == nil {
		e.node.Store(after)
	}
	return 0
}

// requestedChange translates a request, and leaves out an owner or group that the file already seems to have.
func (s *Server) requestedChange(info *store.Info, in *fuse.SetAttrIn) (c store.Change) {
	if mode, ok := in.GetMode(); ok {
		c.Mode = new(store.Mode(mode))
	}
	if uid, ok := in.GetUID(); ok {
		c.Owner = s.access.NewOwner(info, uid)
	}
	if gid, ok := in.GetGID(); ok {
		c.Group = s.access.NewGroup(info, gid)
	}
	c.ModTime, _ = in.GetMTime()
	c.AccessTime, _ = in.GetATime()
	return c
}
