package mount

import (
	"context"
	"errors"
	"io"
	"path"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/mount/session"
	"tuskfs/vfs"
	"tuskfs/vfs/access"
	"tuskfs/vfs/staging"
)

// A dirNode is a folder.
type dirNode struct {
	entry
}

var (
	_ fs.NodeLookuper       = (*dirNode)(nil)
	_ fs.NodeGetattrer      = (*dirNode)(nil)
	_ fs.NodeOpendirHandler = (*dirNode)(nil)
)

func (d *dirNode) Getattr(request context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	if status != 0 && status != syscall.EINTR && d.IsRoot() { // Someone without a login can still see the mount point.
		d.describeAs(unknownRoot(), &out.Attr)
		return 0
	} else if status != 0 {
		return status
	}
	status = d.refresh(ctx)
	out.SetTimeout(d.describe(&out.Attr))
	return status
}

func (d *dirNode) Lookup(request context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	switch {
	case d.IsRoot() && name == statusName:
		return d.lookUpStatus(request, out), 0
	case !d.server.options.PerUser:
		return d.lookUp(request, name, out)
	case d.server.relinker.asks(request):
		return d.lookUpShared(name, out)
	}
	inode, status := d.lookUp(request, name, out)
	out.SetEntryTimeout(0) // The next caller may be another user.
	d.afterLookup(name, inode, status)
	return inode, status
}

func (d *dirNode) lookUp(request context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	if status == 0 {
		status = d.admit(ctx)
	}
	if status != 0 {
		return nil, status
	}
	// A program that finds a name taken may skip or refuse its own file of that name.
	showBare := func() bool { return !d.server.options.Writable || onlyReads(ctx) }
	for {
		full, since := path.Join(d.path(), name), d.changes.Load()
		node := d.server.retries.node(ctx.attempt(full))
		if node == nil {
			var err error
			if node, err = ctx.user.FS.LookupIf(ctx, full, showBare); err != nil {
				return nil, errno(err)
			}
		}
		if !d.current().Holds(node) {
			return nil, syscall.ESTALE
		}
		owner, status := d.ownerFor(ctx, full, node)
		if status != 0 {
			return nil, status
		}
		if inode := d.child(ctx, name, node, owner, since, out); inode != nil {
			return inode, 0
		}
	}
}

// admit keeps a caller out of a .records folder who may not read all its sources. Mode bits cannot say that.
func (d *dirNode) admit(c *call) syscall.Errno {
	return errno(d.server.access.CheckLately(c, access.Read, d.current().Uses...))
}

// child returns the inode for node: the one that the name has if that is the same version, or else a new one.
//
// since is what d.changes was before node was looked up. If the folder has changed since then, node may be the
// outdated one, and child returns nil so that the caller looks again. A file with two inodes would have two sizes,
// and appends would overwrite each other.
func (d *dirNode) child(ctx *call, name string, node *vfs.Node, owner uint32, since uint64, out *fuse.EntryOut) *fs.Inode {
	c := d.known(name, owner)
	f, isFile := c.(*fileNode)
	if isFile {
		defer f.file.Steady()()
	}
	switch {
	case isFile && f.file.State() == staging.Live: // The draft is newer than anything in the store.
		node = f.current()
	case c != nil && node.Same(c.current()) && c.serves(ctx.caller.Pid):
		c.base().node.Store(node)
		c.base().note()
	case isFile && d.changes.Load() != since:
		return nil
	default:
		c = d.newChild(ctx, name, node, owner)
	}
	valid := c.describe(&out.Attr)
	out.SetAttrTimeout(valid)
	if !node.IsView { // A view's name must be looked up again whenever its answer depends on the caller.
		valid = d.validity(node)
	}
	out.SetEntryTimeout(valid)
	return c.EmbeddedInode()
}

func (d *dirNode) newChild(ctx *call, name string, node *vfs.Node, owner uint32) child {
	var c child
	switch {
	case node.Mode.IsDir():
		c = &dirNode{}
	case node.IsView:
		c = &viewNode{thread: ctx.caller.Pid}
	default:
		c = &fileNode{}
	}
	c.base().init(d.server, &d.entry, name, node, owner)
	d.NewInode(ctx, c, fs.StableAttr{Mode: fileType(node), Ino: node.Inode(), Gen: d.server.generation.Add(1)})
	c.base().note()
	if node.InRecord() {
		d.server.pruner.add(c.EmbeddedInode())
	}
	return c
}

func fileType(node *vfs.Node) uint32 {
	if node.Mode.IsDir() {
		return syscall.S_IFDIR
	}
	return syscall.S_IFREG
}

func (d *dirNode) OpendirHandle(request context.Context, _ uint32) (fs.FileHandle, uint32, syscall.Errno) {
	ctx, status := d.beginAsCaller(request)
	defer ctx.end()
	l := &listing{dir: d, user: ctx.user, uid: ctx.uid}
	if status == 0 {
		status = l.Seekdir(request, 0)
	}
	if status != 0 {
		return nil, 0, status
	}
	l.user.Hold()
	return l, 0, 0
}

// A listing is an open folder. It also answers the lookups of READDIRPLUS, so that they cost no request to the store.
type listing struct {
	dir *dirNode
	// user is the session of uid, who opened the folder.
	user    *session.Session
	uid     uint32
	entries vfs.Listing
	// changes is the folder's count when the entries were listed.
	changes uint64
	next    uint64 // counts "." and ".." first
	// last is the entry before next, unless that is a dot.
	last *vfs.Node
}

var (
	_ fs.FileReaddirenter = (*listing)(nil)
	_ fs.FileSeekdirer    = (*listing)(nil)
	_ fs.FileReleasedirer = (*listing)(nil)
	_ fs.FileLookuper     = (*listing)(nil)
)

const dots = 2

func (l *listing) Releasedir(context.Context, uint32) { l.user.Release() }

func (l *listing) Seekdir(request context.Context, off uint64) syscall.Errno {
	if l.next, l.last = off, nil; off > 0 {
		return 0
	}
	ctx := begin(request)
	defer ctx.end()
	if status := l.dir.admit(ctx); status != 0 {
		return status
	}
	changes := l.dir.changes.Load()
	entries, err := l.user.FS.OpenFolder(ctx, l.dir.path())
	if err != nil {
		return errno(err)
	}
	if first, err := entries.At(ctx, 0); err == nil && !l.dir.current().Holds(first) {
		return syscall.ESTALE
	} else if err != nil && !errors.Is(err, io.EOF) {
		return errno(err)
	}
	l.entries, l.changes = entries, changes
	return 0
}

func (l *listing) Readdirent(request context.Context) (*fuse.DirEntry, syscall.Errno) {
	e := &fuse.DirEntry{Name: ".", Mode: syscall.S_IFDIR, Ino: l.dir.StableAttr().Ino, Off: l.next + 1}
	if e.Off == dots {
		e.Name = ".."
		if _, parent := l.dir.Parent(); parent != nil {
			e.Ino = parent.StableAttr().Ino
		}
	} else if e.Off > dots {
		ctx := begin(request)
		defer ctx.end()
		node, err := l.entries.At(ctx, int64(l.next-dots))
		if errors.Is(err, io.EOF) {
			return nil, 0
		} else if err != nil {
			return nil, errno(err)
		}
		e.Name, e.Mode, e.Ino, l.last = node.Name, fileType(node), node.Inode(), node
		// A file that was overwritten from here keeps its number.
		if c := l.dir.known(node.Name, l.uid); c != nil && node.Same(c.current()) {
			e.Ino = c.EmbeddedInode().StableAttr().Ino
		}
	}
	l.next++
	return e, 0
}

func (l *listing) Lookup(request context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	if !l.entries.Described() || l.dir.server.options.PerUser {
		return nil, syscall.ENODATA // The kernel then gets the name alone, and makes no inode.
	}
	if l.last != nil && l.last.Name == name && l.changes == l.dir.changes.Load() {
		ctx := begin(request)
		defer ctx.end()
		if inode := l.dir.child(ctx, name, l.last, everyone, l.changes, out); inode != nil {
			return inode, 0
		}
	}
	return l.dir.Lookup(request, name, out)
}
