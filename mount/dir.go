package mount

import (
	"context"
	"errors"
	"io"
	"path"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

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
	ctx := begin(request)
	defer ctx.end()
	status := d.refresh(ctx)
	out.SetTimeout(d.describe(&out.Attr))
	return status
}

func (d *dirNode) Lookup(request context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	ctx := begin(request)
	defer ctx.end()
	if d.IsRoot() && name == statusName {
		return d.lookUpStatus(ctx, out), 0
	}
	if status := d.admit(ctx); status != 0 {
		return nil, status
	}
	// A program that finds a name taken may skip or refuse its own file of that name.
	showBare := func() bool { return d.server.writer == nil || onlyReads(ctx) }
	for {
		full, since := path.Join(d.path(), name), d.changes.Load()
		node := d.server.retries.node(attempt{ctx.caller.Pid, full})
		if node == nil {
			var err error
			if node, err = d.server.fs.LookupIf(ctx, full, showBare); err != nil {
				return nil, errno(err)
			}
		}
		if !d.current().Holds(node) {
			return nil, syscall.ESTALE
		}
		if inode := d.child(ctx, name, node, since, out); inode != nil {
			return inode, 0
		}
	}
}

// admit keeps a caller out of a .records folder who may not read all its sources. Mode bits cannot say that.
func (d *dirNode) admit(c *call) syscall.Errno {
	return errno(d.server.access.Check(c, access.Read, d.current().Uses...))
}

// child returns the inode for node: the one that the name has if that is the same version, or else a new one.
//
// since is what d.changes was before node was looked up. If the folder has changed since then, node may be the
// outdated one, and child returns nil so that the caller looks again. A file with two inodes would have two sizes,
// and appends would overwrite each other.
func (d *dirNode) child(ctx *call, name string, node *vfs.Node, since uint64, out *fuse.EntryOut) *fs.Inode {
	c := d.known(name)
	f, isFile := c.(*fileNode)
	if isFile {
		defer f.file.Steady()()
	}
	switch {
	case isFile && f.file.State() == staging.Live: // The draft is newer than anything in the store.
		node = f.current()
	case c != nil && node.Same(c.current()) && c.serves(ctx.caller.Pid):
		c.base().node.Store(node)
	case isFile && d.changes.Load() != since:
		return nil
	default:
		c = d.newChild(ctx, name, node)
	}
	valid := c.describe(&out.Attr)
	out.SetAttrTimeout(valid)
	if !node.IsView { // A view's name must be looked up again whenever its answer depends on the caller.
		valid = d.validity(node)
	}
	out.SetEntryTimeout(valid)
	return c.EmbeddedInode()
}

// known returns the node that the kernel knows by a name, or nil.
func (d *dirNode) known(name string) (c child) {
	if inode := d.GetChild(name); inode != nil {
		c, _ = inode.Operations().(child)
	}
	return c
}

func (d *dirNode) newChild(ctx *call, name string, node *vfs.Node) child {
	var c child
	switch {
	case node.Mode.IsDir():
		c = &dirNode{}
	case node.IsView:
		c = &viewNode{thread: ctx.caller.Pid}
	default:
		c = &fileNode{}
	}
	c.base().init(d.server, &d.entry, name, node)
	d.NewInode(ctx, c, fs.StableAttr{Mode: fileType(node), Ino: node.ID, Gen: d.server.generation.Add(1)})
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
	l := &listing{dir: d}
	return l, 0, l.Seekdir(request, 0)
}

// A listing is an open folder. It also answers the lookups of READDIRPLUS, so that they cost no request to the store.
type listing struct {
	dir     *dirNode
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
	_ fs.FileLookuper     = (*listing)(nil)
)

const dots = 2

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
	entries, err := l.dir.server.fs.OpenFolder(ctx, l.dir.path())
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
		e.Name, e.Mode, e.Ino, l.last = node.Name, fileType(node), node.ID, node
		// A file that was overwritten from here keeps its number.
		if c := l.dir.known(node.Name); c != nil && node.Same(c.current()) {
			e.Ino = c.EmbeddedInode().StableAttr().Ino
		}
	}
	l.next++
	return e, 0
}

func (l *listing) Lookup(request context.Context, name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	if !l.entries.Described() {
		return nil, syscall.ENODATA // The kernel then gets the name alone, and makes no inode.
	}
	if l.last != nil && l.last.Name == name && l.changes == l.dir.changes.Load() {
		ctx := begin(request)
		defer ctx.end()
		if inode := l.dir.child(ctx, name, l.last, l.changes, out); inode != nil {
			return inode, 0
		}
	}
	return l.dir.Lookup(request, name, out)
}
