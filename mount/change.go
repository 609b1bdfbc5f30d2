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
	ctx := begin(request)
	defer ctx.end()
	w, status := d.create(ctx, name, permOf(mode))
	if status != 0 {
		return nil, status
	}
	f := d.newChild(ctx, name, w.Node()).(*fileNode)
	f.file.Adopt(w.Draft)
	d.changes.Add(1)
	f.describe(&out.Attr)
	return f.newWriter(w.Draft), 0
}

// create starts a new file in the folder.
func (e *entry) create(c *call, name string, perm store.Perm) (*openedDraft, syscall.Errno) {
	defer e.changed()
	full := path.Join(e.path(), name)
	if err := e.server.access.CheckName(c, full); err != nil {
		return nil, errno(err)
	}
	draft, err := e.server.writer.Create(c, full, perm)
	if err != nil {
		return nil, errno(err)
	}
	e.server.giveToCaller(c, full, vfs.DraftNode(draft))
	return &openedDraft{draft}, 0
}

// giveToCaller makes the caller the owner of a new file or folder if the policy says so, and returns its node.
func (s *Server) giveToCaller(c *call, name string, node *vfs.Node) *vfs.Node {
	s.access.GiveAway(c, func(owner string) error {
		given, err := s.writer.Change(c, name, node, store.Change{Owner: owner})
		node = cmp.Or(given, node)
		return err
	})
	return node
}

func (d *dirNode) Mkdir(
	request context.Context, name string, mode uint32, out *fuse.EntryOut,
) (*fs.Inode, syscall.Errno) {
	ctx := begin(request)
	defer ctx.end()
	defer d.changed()
	full := path.Join(d.path(), name)
	if err := d.server.access.CheckName(ctx, full); err != nil {
		return nil, errno(err)
	}
	node, err := d.server.writer.Mkdir(ctx, full, permOf(mode))
	if err != nil {
		return nil, errno(err)
	} else if !node.Mode.IsDir() {
		return nil, syscall.EEXIST
	}
	folder := d.newChild(ctx, name, d.server.giveToCaller(ctx, full, node))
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
	ctx := begin(request)
	defer ctx.end()
	return d.freeName(ctx, name, func(full string) error { return d.server.writer.Rmdir(ctx, full) })
}

func (d *dirNode) Unlink(request context.Context, name string) syscall.Errno {
	ctx := begin(request)
	defer ctx.end()
	return d.freeName(ctx, name, func(full string) error { return d.server.writer.Remove(ctx, full) })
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
	old := d.known(name)
	if f, ok := old.(*fileNode); ok {
		defer f.keepForReaders(c)()
	}
	err := change(full)
	if err == nil && old != nil {
		old.base().unlinked.Store(true)
	}
	return errno(err)
}

func (d *dirNode) Rename(
	request context.Context, name string, parent fs.InodeEmbedder, newName string, flags uint32,
) syscall.Errno {
	if flags&^unix.RENAME_NOREPLACE != 0 {
		return syscall.EINVAL
	}
	ctx := begin(request)
	defer ctx.end()
	from, target := path.Join(d.path(), name), parent.(*dirNode)
	if err := d.server.access.CheckName(ctx, from); err != nil {
		return errno(err)
	}
	defer d.changed()
	status := target.freeName(ctx, newName, func(to string) error {
		return d.server.writer.Rename(ctx, from, to, flags == 0)
	})
	if moved := d.known(name); status == 0 && moved != nil {
		d.server.renaming.Lock()
		defer d.server.renaming.Unlock()
		moved.base().parent, moved.base().name = &target.entry, newName
	}
	return status
}

func (e *entry) Setattr(request context.Context, _ fs.FileHandle, in *fuse.SetAttrIn, out *fuse.AttrOut) syscall.Errno {
	if _, resize := in.GetSize(); resize {
		return syscall.EPERM
	}
	ctx := begin(request)
	defer ctx.end()
	status := e.setAttributes(ctx, e.node.Load(), in)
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
	after, err := e.server.writer.Change(c, e.path(), node, change)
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
