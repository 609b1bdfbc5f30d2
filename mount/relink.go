package mount

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// relinkDelay gives the kernel time to forget a folder that nobody uses.
const relinkDelay = 10 * time.Millisecond

// A relinker gives shared folders their names back. When one user is refused a folder, or is given a private inode
// for it, the kernel unlinks the shared one, and getcwd fails for whoever works in it. Only a lookup can link it
// again, so a thread of the daemon makes one, and reads nothing of the answer.
type relinker struct {
	// dir is the mount point.
	dir string
	// thread is the id of the thread that looks up, or 0.
	thread atomic.Uint32

	mu sync.Mutex
	// waiting is nil unless that thread is at work.
	waiting map[*entry]bool
}

// afterLookup relinks the shared folder with a name, unless a lookup has given that very inode or found it gone.
func (d *dirNode) afterLookup(name string, given *fs.Inode, status syscall.Errno) {
	shared := d.known(name, everyone)
	if shared == nil || shared.EmbeddedInode() == given || status == syscall.ENOENT {
		return
	}
	r := &d.server.relinker
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[*entry]bool{}
		go r.relink()
	}
	r.waiting[shared.base()] = true
}

func (r *relinker) relink() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for folders := r.take(); len(folders) > 0; folders = r.take() {
		time.Sleep(relinkDelay)
		r.thread.Store(uint32(unix.Gettid()))
		for folder := range folders {
			if folder.isNoted() { // A failure leaves the folder as it is.
				_ = unix.Statx(unix.AT_FDCWD, r.dir+folder.path(), unix.AT_STATX_DONT_SYNC, 0, &unix.Statx_t{})
			}
		}
		r.thread.Store(0)
	}
}

func (r *relinker) take() map[*entry]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	folders := r.waiting
	if r.waiting = nil; len(folders) > 0 {
		r.waiting = map[*entry]bool{}
	}
	return folders
}

// asks tells whether a request is the relinker's own.
func (r *relinker) asks(request context.Context) bool {
	pid := request.(*fuse.Context).Pid
	return pid != 0 && pid == r.thread.Load()
}

// lookUpShared answers the relinker.
func (d *dirNode) lookUpShared(name string, out *fuse.EntryOut) (*fs.Inode, syscall.Errno) {
	shared := d.known(name, everyone)
	if shared == nil {
		return nil, syscall.EINTR // After any other error the kernel would unlink what has the name now.
	}
	shared.describe(&out.Attr)
	return shared.EmbeddedInode(), 0
}
