package mount

// The kernel keeps one tree of names for all users. Under Options.PerUser three rules keep users apart in it:
//
//   - The kernel may keep no name. So each step of each path is looked up as the caller, who gets no further than
//     the store allows.
//   - Each user has an inode of their own for a file, and with it their own attributes, pages and draft.
//   - A stored folder has one inode for all who may list it, and one for each other user. Anyone who reaches an
//     inode can have inotify tell the names that are used in it. But a name leads to one inode at a time, and getcwd
//     fails in the others, so folders cannot all be private.

import (
	"context"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"golang.org/x/sys/unix"

	"tuskfs/vfs"
)

// everyone is the owner of the inodes that users share, which are all of them without Options.PerUser. It is no uid.
const everyone = 1<<32 - 1

var _ fs.NodeOnForgetter = (*entry)(nil)

// beginAsCaller is begin for a request that uses the store. It refuses another user's file, which can be reached
// only through a descriptor that was passed on. The handler defers the call's end whatever the status.
func (e *entry) beginAsCaller(request context.Context) (*call, syscall.Errno) {
	c := begin(request)
	if e.owner != everyone && e.owner != c.caller.Uid && !e.IsDir() {
		return c, syscall.EACCES
	}
	return c, c.logIn(e.server, c.caller.Uid, c.caller.Pid)
}

// beginAsOwner is beginAsCaller for what any holder of a file's descriptor may ask.
func (e *entry) beginAsOwner(request context.Context) (*call, syscall.Errno) {
	c := begin(request)
	if e.owner != everyone && e.owner != c.caller.Uid {
		return c, c.logIn(e.server, e.owner, 0)
	}
	return c, c.logIn(e.server, c.caller.Uid, c.caller.Pid)
}

func (c *call) logIn(s *Server, uid, pid uint32) syscall.Errno {
	var err error
	c.uid = uid
	c.user, err = s.sessions.Acquire(c, uid, pid)
	return errno(err)
}

// ownOwner returns the owner of the inodes that a call's user has to themselves.
func (s *Server) ownOwner(c *call) uint32 {
	if s.options.PerUser {
		return c.uid
	}
	return everyone
}

// ownerFor returns the owner of the inode by which the caller may know a node at a path in the folder.
func (d *dirNode) ownerFor(c *call, path string, node *vfs.Node) (uint32, syscall.Errno) {
	if !d.server.options.PerUser || d.owner != everyone || !node.IsStoredFolder() {
		return d.server.ownOwner(c), 0
	}
	switch status := errno(c.user.FS.CheckFolder(c, path, node, unix.R_OK|unix.X_OK)); status {
	case 0:
		return everyone, 0
	case syscall.EIO, syscall.EINTR:
		return 0, status
	}
	return c.uid, 0
}

// A slot is a name in a folder, as one owner has it.
type slot struct {
	folder *entry
	name   string
	owner  uint32
}

func (e *entry) slot() slot {
	e.server.renaming.RLock()
	defer e.server.renaming.RUnlock()
	return slot{e.parent, e.name, e.owner}
}

// note makes a node the one that its owner knows by its name.
func (e *entry) note() {
	if e.server.options.PerUser {
		e.server.slots.Store(e.slot(), e.Operations())
	}
}

func (e *entry) isNoted() bool {
	noted, _ := e.server.slots.Load(e.slot())
	return noted == e.Operations()
}

// OnForget undoes note.
func (e *entry) OnForget() {
	if e.server.options.PerUser {
		e.server.slots.CompareAndDelete(e.slot(), e.Operations())
	}
}

// known returns the node of an owner that the kernel knows by a name, or nil.
func (d *dirNode) known(name string, owner uint32) (c child) {
	if inode := d.GetChild(name); inode != nil {
		c, _ = inode.Operations().(child)
	}
	if !d.server.options.PerUser {
		return c
	}
	wanted := slot{&d.entry, name, owner}
	if noted, ok := d.server.slots.Load(wanted); ok {
		c = noted.(child)
	}
	if c == nil || c.base().slot() != wanted || c.base().unlinked.Load() {
		return nil
	}
	return c
}

// knownTo returns the nodes that a name may mean to a caller: their own, and the shared one.
func (d *dirNode) knownTo(c *call, name string) (nodes []child) {
	if own := d.known(name, c.uid); own != nil {
		nodes = append(nodes, own)
	}
	if shared := d.known(name, everyone); shared != nil && d.server.options.PerUser {
		nodes = append(nodes, shared)
	}
	return nodes
}
