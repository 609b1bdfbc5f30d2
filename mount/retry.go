package mount

import (
	"sync"
	"syscall"
	"time"

	"tuskfs/vfs"
)

// retryWindow is how long the kernel has to come back after ESTALE.
const retryWindow = 2 * time.Second

// retries holds the files that were opened for an outdated node. The kernel answers ESTALE by looking
// the name up and trying again, but only once: so that try gets the very file that the first one found,
// however fast it is changing.
type retries struct {
	mu      sync.Mutex
	waiting map[attempt]opened
}

// An opened file is open for reading or for writing.
type opened interface {
	Node() *vfs.Node
	Close()
}

type attempt struct {
	pid  uint32
	path string
}

// open opens the entry's file, if that is still the entry's version.
func (e *entry) open(c *call) (vfs.File, syscall.Errno) {
	try := attempt{c.caller.Pid, e.path()}
	h, ok := take[vfs.File](&e.server.retries, try)
	if !ok {
		var err error
		if h, err = e.server.fs.Open(c, try.path); errno(err) == syscall.EISDIR {
			return nil, syscall.ESTALE
		} else if err != nil {
			return nil, errno(err)
		}
	}
	if !h.Node().Same(e.node.Load()) {
		e.server.retries.keep(try, h)
		return nil, syscall.ESTALE
	}
	e.node.Store(h.Node())
	if status := e.server.admit(c, try.path, &h.Node().Info, mayRead); status != 0 {
		h.Close()
		return nil, status
	}
	return h, 0
}

func (r *retries) keep(try attempt, h opened) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[attempt]opened{}
	}
	if earlier := r.waiting[try]; earlier != nil {
		go earlier.Close()
	}
	r.waiting[try] = h
	time.AfterFunc(retryWindow, func() {
		r.mu.Lock()
		waiting := r.waiting[try] == h
		if waiting {
			delete(r.waiting, try)
		}
		r.mu.Unlock()
		if waiting {
			h.Close()
		}
	})
}

// take removes and returns the handle that waits for an attempt, if it is of the right kind.
func take[H opened](r *retries, try attempt) (H, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h, ok := r.waiting[try].(H)
	if ok {
		delete(r.waiting, try)
	}
	return h, ok
}

// node returns the node that waits for an attempt, or nil.
func (r *retries) node(try attempt) *vfs.Node {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.waiting[try]; h != nil {
		return h.Node()
	}
	return nil
}
