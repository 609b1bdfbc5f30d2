package mount

// Under a default ACL no umask applies, and only the store knows where there is one. So CAP_DONT_MASK has the kernel
// send a new file's mode and the caller's umask apart. go-fuse's node API passes on only the mode, and so the umask
// travels in bits that no mode uses.

import (
	"os"

	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/store"
)

const umaskShift = 16

func permOf(mode uint32) store.Perm {
	return store.Perm{Mode: store.Mode(mode), Umask: os.FileMode(mode >> umaskShift).Perm()}
}

func (k *kernel) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	in.Mode |= in.Umask << umaskShift
	return k.RawFileSystem.Create(cancel, in, name, out)
}

func (k *kernel) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	in.Mode |= in.Umask << umaskShift
	return k.RawFileSystem.Mkdir(cancel, in, name, out)
}

func (k *kernel) Mknod(cancel <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	in.Mode |= in.Umask << umaskShift
	return k.RawFileSystem.Mknod(cancel, in, name, out)
}
