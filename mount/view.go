package mount

import (
	"context"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/mount/session"
	"tuskfs/vfs"
	"tuskfs/vfs/access"
)

// A viewNode is an inode for one version of a view. What it tells the kernel about its size is in size.go.
type viewNode struct {
	entry
	extent atomic.Pointer[extent] // nil until sized, and then kept
	// thread is the caller whose lookup made the inode.
	thread      uint32
	descriptors atomic.Int32
	// outgrown is set once the source has changed under a tail -f, whose reads then fail.
	outgrown atomic.Bool
	// shared is the handle that the inode used last. It is guarded by server.views.mu.
	shared *sharedView
}

var (
	_ fs.NodeGetattrer = (*viewNode)(nil)
	_ fs.NodeOpener    = (*viewNode)(nil)
)

// openViews holds the newest open version of each view, so that its users share one pass of decoding.
type openViews struct {
	mu   sync.Mutex
	byID map[viewID]*sharedView
}

// A viewID is a view's ID in one session. A handle reads with the rights of the user who opened it.
type viewID struct {
	user *session.Session
	id   uint64
}

// A sharedView is a handle that is closed when its last user releases it.
type sharedView struct {
	vfs.File
	id    viewID
	views *openViews
	users int // guarded by views.mu
}

// acquire checks the view's version and the caller's right to it. The caller releases the handle.
func (v *viewNode) acquire(c *call) (*sharedView, syscall.Errno) {
	h, status := v.open(c)
	if status != 0 {
		return nil, status
	}
	node, views := h.Node(), &v.server.views
	if err := v.server.access.Check(c, access.Read, node.Uses...); err != nil {
		h.Close()
		return nil, errno(err)
	}
	views.mu.Lock()
	id := viewID{c.user, node.ID}
	shared := views.byID[id]
	if shared != nil && shared.Node().Same(node) {
		defer h.Close()
	} else {
		shared = &sharedView{File: h, id: id, views: views}
		views.byID[id] = shared
		c.user.Hold()
	}
	defer views.mu.Unlock()
	shared.users++
	v.shared = shared
	return shared, 0
}

// acquireOpen returns nil if the inode's handle has been closed. Otherwise the caller releases it.
func (v *viewNode) acquireOpen() *sharedView {
	v.server.views.mu.Lock()
	defer v.server.views.mu.Unlock()
	if v.shared == nil || v.shared.users == 0 {
		return nil
	}
	v.shared.users++
	return v.shared
}

func (s *sharedView) release() {
	s.views.mu.Lock()
	h := s.File
	if s.users--; s.users == 0 {
		if s.views.byID[s.id] == s {
			delete(s.views.byID, s.id)
		}
		defer s.id.user.Release()
		s.File, s.id = nil, viewID{} // An inode may point here for long.
		defer h.Close()
	}
	s.views.mu.Unlock()
}

func (v *viewNode) Open(request context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	ctx, status := v.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return nil, 0, status
	}
	if writes(flags) {
		return nil, 0, v.overwrite(ctx, flags)
	}
	shared, status := v.acquire(ctx)
	if status != 0 {
		return nil, 0, status
	}
	opened, status := v.openFlags(ctx, shared)
	if status != 0 {
		shared.release()
		return nil, 0, status
	}
	v.descriptors.Add(1)
	return &viewDescriptor{node: v, shared: shared}, opened | fuse.FOPEN_NOFLUSH, 0
}

// openFlags lets a view use the page cache only once it is sized and known to be undamaged.
func (v *viewNode) openFlags(c *call, shared *sharedView) (uint32, syscall.Errno) {
	view := v.current()
	if view.Stream || !v.server.kernel.mapsDirectIO && v.extent.Load() == nil {
		switch needs := v.needOf(c); {
		case view.Stream && (needs == noSize || needs == refusal):
			return fuse.FOPEN_DIRECT_IO | fuse.FOPEN_NONSEEKABLE, 0
		case needs == exactSize && !v.server.kernel.mapsDirectIO: // The caller may want to map it.
			if status := v.measure(c, shared.File); status != 0 {
				return 0, status
			}
		}
	}
	switch e := v.extent.Load(); {
	case e == nil || e.damaged:
		return fuse.FOPEN_DIRECT_IO, 0
	case len(view.Uses) > 0: // the store checks each part's permission only when it is read
		return 0, 0
	}
	return fuse.FOPEN_KEEP_CACHE, 0
}
