package mount

import (
	"cmp"
	"sync"
	"syscall"
	"time"

	"tuskfs/vfs"
	"tuskfs/vfs/access"
)

// retryWindow is how long the kernel has to come back after ESTALE.
const retryWindow = 2 * time.Second

// retries holds the files that were opened for an outdated node. The kernel answers ESTALE by looking the name up
// and trying again, but only once. So that second try is given the file that the first one opened, and succeeds
// however fast the file is changing.
type retries struct {
	files  awaitingRetry[vfs.File]
	drafts awaitingRetry[*openedDraft]
}

// An attempt is one thread's open of a path.
type attempt struct {
	uid, pid uint32
	path     string
}

func (c *call) attempt(path string) attempt { return attempt{c.uid, c.caller.Pid, path} }

// open opens the entry's file, if that is still the entry's version.
func (e *entry) open(c *call) (vfs.File, syscall.Errno) {
	try := c.attempt(e.path())
	h, ok := e.server.retries.files.take(try)
	if !ok {
		var err error
		if h, err = c.user.FS.Open(c, try.path); errno(err) == syscall.EISDIR {
			return nil, syscall.ESTALE
		} else if err != nil {
			return nil, errno(err)
		}
	}
	if !h.Node().Same(e.node.Load()) {
		e.server.retries.files.keep(try, h)
		return nil, syscall.ESTALE
	}
	e.node.Store(h.Node())
	if err := e.server.access.CheckOpen(c, cmp.Or(h.Node().RecordOf, try.path), &h.Node().Info, access.Read); err != nil {
		h.Close()
		return nil, errno(err)
	}
	return h, 0
}

// keepDraft holds a new file for an attempt, and closes what had that path before.
func (r *retries) keepDraft(try attempt, d *openedDraft) {
	if earlier, ok := r.files.take(try); ok {
		earlier.Close()
	}
	r.drafts.keep(try, d)
}

// node returns the node that waits for an attempt, or nil.
func (r *retries) node(try attempt) *vfs.Node { return cmp.Or(r.drafts.node(try), r.files.node(try)) }

// An opened file is open for reading or for writing.
type opened interface {
	comparable
	Node() *vfs.Node
	Close()
}

// awaitingRetry holds open files of one kind, and closes those that are not taken within retryWindow.
type awaitingRetry[H opened] struct {
	mu      sync.Mutex
	handles map[attempt]H
}

func (a *awaitingRetry[H]) keep(try attempt, h H) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.handles == nil {
		a.handles = map[attempt]H{}
	}
	if earlier, ok := a.handles[try]; ok {
		go earlier.Close()
	}
	a.handles[try] = h
	time.AfterFunc(retryWindow, func() {
		a.mu.Lock()
		unclaimed := a.handles[try] == h
		if unclaimed {
			delete(a.handles, try)
		}
		a.mu.Unlock()
		if unclaimed {
			h.Close()
		}
	})
}

// take removes and returns the handle that waits for an attempt.
func (a *awaitingRetry[H]) take(try attempt) (H, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	h, ok := a.handles[try]
	delete(a.handles, try)
	return h, ok
}

func (a *awaitingRetry[H]) node(try attempt) *vfs.Node {
	a.mu.Lock()
	defer a.mu.Unlock()
	if h, ok := a.handles[try]; ok {
		return h.Node()
	}
	return nil
}
