// Package mount translates between the kernel and package vfs. No other package speaks FUSE.
package mount

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/vfs"
)

const (
	subtype = "tuskfs"
	// maxRequest is the size of the kernel's largest read or write.
	maxRequest = 1 << 20
	// maxBackground bounds the kernel's reads ahead, over all files.
	maxBackground = 128
)

// Options configure a mount.
type Options struct {
	// Source is the name that df and mount show.
	Source string
	// User is the store's name for the mounting user, whose files show as that user's own.
	User string
	// AllowOther lets other users in, as far as the mode bits allow.
	AllowOther bool
	// NoExec keeps programs in the mount from being run.
	NoExec bool
	// ExactSizes gives every program a view's exact size, also those that are known not to need it.
	ExactSizes bool
	// Writer makes the mount writable. It belongs to the same FS, and the caller closes it after Wait.
	Writer *vfs.Writer
	// Status gives the bytes that ReadStatus returns.
	Status func() []byte
	Log    *slog.Logger
}

// A Server answers the kernel for one mount.
type Server struct {
	fs      *vfs.FS
	writer  *vfs.Writer // nil if read-only
	options Options
	fuse    *fuse.Server
	kernel  *kernel
	owners  *owners
	retries retries
	views   openViews
	// cannotGive is set once the store has refused to give a file away.
	cannotGive atomic.Bool
	// generation tells apart the nodes of one inode number.
	generation atomic.Uint64
	// places guards the parent and name of every entry.
	places sync.RWMutex
}

// Mount shows files at dir, which must pass Check. root is the node of "/". It returns once the mount answers.
func Mount(files *vfs.FS, root *vfs.Node, dir string, o Options) (*Server, error) {
	if o.AllowOther && os.Geteuid() != 0 && forbidsOthers() {
		return nil, fmt.Errorf("--allow-other needs the line user_allow_other in %s; ask root to add it", fuseConf)
	}
	s := &Server{fs: files, writer: o.Writer, options: o, owners: newOwners(o.User, o.AllowOther)}
	s.views.byID = map[uint64]*sharedView{}
	top := &dirNode{}
	top.init(s, nil, "", root)
	logger := slog.NewLogLogger(o.Log.Handler(), slog.LevelDebug)
	options := &fs.Options{
		NullPermissions: true,
		RootStableAttr:  &fs.StableAttr{Ino: root.ID},
		Logger:          logger,
		MountOptions: fuse.MountOptions{
			Name:              subtype,
			FsName:            o.Source,
			Options:           []string{"nosuid", "nodev"},
			AllowOther:        o.AllowOther,
			DirectMount:       os.Geteuid() == 0,
			MaxWrite:          maxRequest,
			MaxBackground:     maxBackground,
			DisableSplice:     true,
			DisableXAttrs:     true,
			ExtraCapabilities: fuse.CAP_DIRECT_IO_ALLOW_MMAP | fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_DONT_MASK,
			Logger:            logger,
			PanicHandler:      s.logPanic,
		},
	}
	if o.Writer == nil {
		options.Options = append(options.Options, "ro")
	}
	if o.NoExec {
		options.Options = append(options.Options, "noexec")
	}
	if o.AllowOther {
		options.Options = append(options.Options, "default_permissions")
	}
	s.kernel = &kernel{RawFileSystem: fs.NewNodeFS(top, options)}
	var err error
	if s.fuse, err = fuse.NewServer(s.kernel, dir, &options.MountOptions); err != nil {
		const advice = "use a folder that you own; in a container, add --cap-add SYS_ADMIN"
		return nil, fmt.Errorf("cannot mount on %s: %s; %s", dir, strings.TrimSpace(err.Error()), advice)
	}
	s.adaptToKernel()
	if o.Writer != nil {
		o.Log.Info(BareNamesNote)
	}
	go s.fuse.Serve()
	if err := s.fuse.WaitMount(); err != nil {
		return nil, errors.Join(fmt.Errorf("the mount on %s does not answer: %w", dir, err), s.fuse.Unmount())
	}
	tuneKernel(dir)
	return s, nil
}

// adaptToKernel does without what the running kernel lacks.
func (s *Server) adaptToKernel() {
	s.kernel.mapsDirectIO = s.fuse.KernelSettings().Flags64()&fuse.CAP_DIRECT_IO_ALLOW_MMAP != 0
	if release := kernelRelease(); !dropsGuesses(release) {
		s.options.ExactSizes = true
		s.options.Log.Info("every view is sized before it is read, because the kernel is older than 5.10", "kernel", release)
	}
}

// Wait returns once the folder has been unmounted.
func (s *Server) Wait() { s.fuse.Wait() }
