package mount

import (
	"cmp"
	"context"
	"os"
	"path"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"tuskfs/store"
	"tuskfs/vfs"
)

const (
	// ioSize is the st_blksize of files: many programs read that much at a time.
	ioSize = 128 << 10
	// sectorSize is the unit of st_blocks, and statfsBlock that of statfs.
	sectorSize  = 512
	statfsBlock = 4096
)

// An entry holds the fields that all kinds of node share. Each version of a file is a node of its own, so that the
// kernel never mixes the pages or sizes of two.
type entry struct {
	fs.Inode
	server *Server
	// owner is the only user who is given this inode, or everyone.
	owner uint32
	node  atomic.Pointer[vfs.Node]
	// outdated is set when a change through this mount has made the attributes stale, and unlinked when it took the name.
	outdated, unlinked atomic.Bool
	// changes counts the changes to a folder's entries.
	changes atomic.Uint64

	// Guarded by server.renaming.
	parent *entry
	name   string
}

// A child is a node that a lookup can return.
type child interface {
	fs.InodeEmbedder
	base() *entry
	current() *vfs.Node
	// describe sets the attributes without decoding anything, and returns how long they hold.
	describe(out *fuse.Attr) time.Duration
	// serves tells whether a lookup by a thread may return this node.
	serves(thread uint32) bool
}

var (
	_ fs.NodeStatfser = (*entry)(nil)
	_ fs.NodeAccesser = (*entry)(nil)
)

func (e *entry) init(s *Server, parent *entry, name string, node *vfs.Node, owner uint32) {
	e.server, e.parent, e.name, e.owner = s, parent, name, owner
	e.node.Store(node)
}

func (e *entry) base() *entry { return e }

func (*entry) serves(uint32) bool { return true }

func (e *entry) current() *vfs.Node { return e.node.Load() }

// folder returns the entry's parent. The root is its own.
func (e *entry) folder() *entry {
	e.server.renaming.RLock()
	defer e.server.renaming.RUnlock()
	return cmp.Or(e.parent, e)
}

func (e *entry) path() string {
	e.server.renaming.RLock()
	defer e.server.renaming.RUnlock()
	name := ""
	for ; e.parent != nil; e = e.parent {
		name = "/" + e.name + name
	}
	return path.Join("/", name)
}

func (e *entry) describe(out *fuse.Attr) time.Duration { return e.describeAs(e.node.Load(), out) }

func (e *entry) describeAs(node *vfs.Node, out *fuse.Attr) time.Duration {
	policy := e.server.access
	out.Mode = uint32(node.Mode.Perm())
	if node.Mode&os.ModeSticky != 0 {
		out.Mode |= syscall.S_ISVTX
	}
	// One link for a folder too: it tells find that the count says nothing about subfolders.
	if !e.unlinked.Load() {
		out.Nlink = 1
	}
	out.Uid, out.Gid = policy.UID(node.Owner), policy.GID(node.Group)
	accessed := node.AccessTime
	if accessed.Unix() <= 0 {
		accessed = node.ModTime
	}
	out.SetTimes(&accessed, &node.ModTime, &node.ModTime)
	setSize(out, max(node.Size, 0))
	if out.Blksize = ioSize; node.IsView && !node.InRecord() {
		out.Blksize = maxRequest // an unsized view has no read-ahead in the kernel, so each read is a round trip
	}
	return e.validity(node)
}

// validity tells how long the kernel may keep a node. On a writable mount a view may change at any time,
// and its name does not exist for every caller.
func (e *entry) validity(node *vfs.Node) time.Duration {
	if node.IsView && !node.InRecord() && e.server.options.Writable {
		return 0
	}
	return max(time.Until(node.Expires), 0)
}

func setSize(out *fuse.Attr, size int64) {
	out.Size, out.Blocks = uint64(size), uint64(size+sectorSize-1)/sectorSize
}

func (e *entry) expired() bool { return e.validity(e.node.Load()) == 0 }

// refresh renews attributes that are too old. ESTALE makes the kernel look the name up again.
func (e *entry) refresh(ctx *call) syscall.Errno {
	if outdated := e.outdated.Swap(false); !outdated && !e.expired() || e.unlinked.Load() {
		return 0
	}
	node, err := ctx.user.FS.Lookup(ctx, e.path())
	switch {
	case err != nil:
		return errno(err)
	case !node.Same(e.node.Load()) && (!node.Mode.IsDir() || !e.IsDir() || node.InRecord()):
		return syscall.ESTALE
	}
	e.node.Store(node)
	return 0
}

// Access asks the store, since the local user need not be the one that it knows.
func (e *entry) Access(request context.Context, mask uint32) syscall.Errno {
	ctx, status := e.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	node := e.Operations().(child).current()
	if mask&unix.W_OK != 0 && node.Draft == nil && !node.IsView && ctx.user.Writer != nil {
		if err := ctx.user.Writer.CheckWrite(ctx, e.path()); err != nil {
			return errno(err)
		}
	}
	asksStore := e.server.options.PerUser && node.IsStoredFolder()
	if mask&unix.X_OK != 0 && asksStore {
		if err := ctx.user.FS.CheckFolder(ctx, e.path(), node, unix.X_OK); err != nil {
			return errno(err)
		}
	}
	switch {
	case mask&unix.X_OK != 0 && !asksStore && node.Mode&0o111 == 0:
		return syscall.EACCES
	case mask&unix.R_OK == 0 || node.Draft != nil:
		return 0
	case node.Mode.IsDir():
		_, err := ctx.user.FS.OpenFolder(ctx, e.path())
		return errno(err)
	}
	h, err := ctx.user.FS.Open(ctx, e.path())
	if err == nil {
		h.Close()
	}
	return errno(err)
}

func (e *entry) Statfs(request context.Context, out *fuse.StatfsOut) syscall.Errno {
	ctx, status := e.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return status
	}
	usage, err := ctx.user.FS.Usage(ctx)
	out.Bsize, out.Frsize, out.NameLen = statfsBlock, statfsBlock, store.MaxName
	out.Blocks, out.Bavail = usage.Capacity/statfsBlock, usage.Free/statfsBlock
	out.Bfree = (usage.Capacity - min(usage.Used, usage.Capacity)) / statfsBlock
	return errno(err)
}
