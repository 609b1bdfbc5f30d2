package mount

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// kernel wraps go-fuse's node API to record two request flags that the API hides, while each request is served.
type kernel struct {
	fuse.RawFileSystem
	flagged sync.Map // of requests, by their cancel channel
	// mapsDirectIO is set from Linux 6.6 on. Before that a descriptor that bypasses the page cache cannot be
	// mapped with MAP_SHARED, and its writes leave old pages with those who have the file mapped.
	mapsDirectIO bool
}

// writeFlags keeps what is only written out of the page cache, since the spool is there already.
// But only after a write through the page cache does the kernel send the fsync that O_SYNC asks for.
func (k *kernel) writeFlags(flags uint32) uint32 {
	if k.mapsDirectIO && flags&(unix.O_ACCMODE|unix.O_DSYNC) == unix.O_WRONLY {
		return fuse.FOPEN_DIRECT_IO
	}
	return 0
}

func kernelRelease() string {
	var system unix.Utsname
	_ = unix.Uname(&system) // It cannot fail.
	return unix.ByteSliceToString(system.Release[:])
}

// dropsGuesses tells whether a kernel leaves a Getattr reply uncached if the inode was invalidated meanwhile, which
// is how a guessed size reaches only one caller. That takes the new attr_version that fuse_reverse_inval_inode sets
// from Linux 5.8 on. Some older kernels have it as a patch, but no flag says so. 5.10 is the oldest that is tested.
func dropsGuesses(release string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(release, "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 10
}

// GetAttr flags a request that carries a file handle, as for SEEK_END. stat and fstat carry none.
func (k *kernel) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if in.Flags()&fuse.FUSE_GETATTR_FH != 0 {
		k.flagged.Store(cancel, true)
		defer k.flagged.Delete(cancel)
	}
	return k.RawFileSystem.GetAttr(cancel, in, out)
}

// Read flags a request that fills the page cache.
func (k *kernel) Read(cancel <-chan struct{}, in *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	if in.ReadFlags&fuse.READ_LOCKOWNER == 0 {
		k.flagged.Store(cancel, true)
		defer k.flagged.Delete(cancel)
	}
	return k.RawFileSystem.Read(cancel, in, buf)
}

func (k *kernel) isFlagged(request context.Context) bool {
	_, ok := k.flagged.Load(request.(*fuse.Context).Cancel)
	return ok
}

func (k *kernel) hasHandle(getattr context.Context) bool   { return k.isFlagged(getattr) }
func (k *kernel) fillsPageCache(read context.Context) bool { return k.isFlagged(read) }

// tuneKernel lets the kernel read ahead in whole requests, and not in 128 KiB. Only root may, so failure is usual.
func tuneKernel(dir string) {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, unix.AT_STATX_DONT_SYNC, 0, &stat) == nil {
		setting := fmt.Sprintf("/sys/class/bdi/%d:%d/read_ahead_kb", stat.Dev_major, stat.Dev_minor)
		_ = os.WriteFile(setting, []byte(strconv.Itoa(maxRequest>>10)), 0)
	}
}
