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
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/mount/session"
	"tuskfs/vfs"
	"tuskfs/vfs/access"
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
	// Name is what df and mount show for the file system.
	Name string
	// AllowOther lets other users in, as far as the mode bits and ACLs allow.
	AllowOther bool
	// PerUser lets all users in, each with their own session, and leaves all checks to the store. See users.go.
	PerUser bool
	// NoExec keeps programs in the mount from being run.
	NoExec bool
	// ExactSizes gives every program a view's exact size, also those that are known not to need it.
	ExactSizes bool
	// Writable means that each session has a Writer.
	Writable bool
	// Status gives the bytes that ReadStatus returns to a user.
	Status func(uid uint32) []byte
	Log    *slog.Logger
}

// A Server answers the kernel for one mount.
type Server struct {
	sessions session.Source
	options  Options
	fuse     *fuse.Server
	kernel   *kernel
	access   *access.Policy
	retries  retries
	views    openViews
	pruner   pruner
	relinker relinker
	// slots maps each slot to its node under PerUser, since go-fuse keeps only the last node for a name.
	slots sync.Map
	// generation tells apart the nodes of one inode number.
	generation atomic.Uint64
	// renaming guards the parent and name of every entry.
	renaming sync.RWMutex
}

// Mount shows one session's files at dir, which must pass Check. root is the node of "/".
// It returns once the mount answers. The caller closes the session's parts after Wait.
func Mount(user *session.Session, root *vfs.Node, dir string, o Options) (*Server, error) {
	o.PerUser, o.Writable = false, user.Writer != nil
	s := &Server{sessions: user, options: o, access: access.New(user.FS, user.FS.User(), o.AllowOther)}
	return s.serve(root, dir)
}

// PerUser is Mount with a session for each user.
func PerUser(users *session.Table, dir string, o Options) (*Server, error) {
	o.PerUser, o.AllowOther = true, false
	s := &Server{sessions: users, options: o, access: access.New(nil, "", false)}
	s.relinker.dir = dir
	return s.serve(unknownRoot(), dir)
}

// unknownRoot stands for the root until a user has looked at it. It has expired.
func unknownRoot() *vfs.Node {
	root := &vfs.Node{}
	root.ID, root.Mode, root.ModTime = fuse.FUSE_ROOT_ID, os.ModeDir|0o555, time.Unix(0, 0)
	return root
}

func (s *Server) serve(root *vfs.Node, dir string) (*Server, error) {
	o := s.options
	s.views.byID = map[viewID]*sharedView{}
	top := &dirNode{}
	top.init(s, nil, "", root, everyone)
	logger := slog.NewLogLogger(o.Log.Handler(), slog.LevelDebug)
	options := &fs.Options{
		NullPermissions: true,
		RootStableAttr:  &fs.StableAttr{Ino: root.ID},
		Logger:          logger,
		MountOptions: fuse.MountOptions{
			Name:               subtype,
			FsName:             o.Name,
			Options:            []string{"nosuid", "nodev"},
			AllowOther:         o.AllowOther || o.PerUser,
			EnableAcl:          o.AllowOther,
			DisableReadDirPlus: o.PerUser,
			DirectMount:        os.Geteuid() == 0,
			MaxWrite:           maxRequest,
			MaxBackground:      maxBackground,
			DisableSplice:      true,
			DisableXAttrs:      !o.AllowOther && !o.PerUser,
			ExtraCapabilities:  fuse.CAP_DIRECT_IO_ALLOW_MMAP | fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_DONT_MASK,
			Logger:             logger,
			PanicHandler:       s.logPanic,
		},
	}
	if !o.Writable {
		options.Options = append(options.Options, "ro")
	}
	if o.NoExec {
		options.Options = append(options.Options, "noexec")
	}
	if o.AllowOther { // The kernel goes by cached mode bits and ACLs, so s.access checks each open and change again.
		options.Options = append(options.Options, "default_permissions")
	}
	s.kernel = &kernel{RawFileSystem: fs.NewNodeFS(top, options)}
	var err error
	if s.fuse, err = fuse.NewServer(s.kernel, dir, &options.MountOptions); err != nil {
		const advice = "use a folder that you own; in a container, add --cap-add SYS_ADMIN"
		return nil, fmt.Errorf("cannot mount on %s: %s; %s", dir, strings.TrimSpace(err.Error()), advice)
	}
	s.adaptToKernel()
	if o.Writable {
		o.Log.Info(BareNamesNote)
	}
	go s.fuse.Serve()
	if err := s.fuse.WaitMount(); err != nil {
		return nil, errors.Join(fmt.Errorf("the mount on %s does not answer: %w", dir, err), s.fuse.Unmount())
	}
	tuneKernel(dir)
	return s, nil
}

// adaptToKernel turns off the features that the running kernel is too old for.
func (s *Server) adaptToKernel() {
	s.kernel.mapsDirectIO = s.fuse.KernelSettings().Flags64()&fuse.CAP_DIRECT_IO_ALLOW_MMAP != 0
	if release := kernelRelease(); !dropsGuesses(release) {
		s.options.ExactSizes = true
		s.options.Log.Info("every view is sized before it is read, because the kernel is older than 5.10", "kernel", release)
	}
}

// Wait returns once the folder has been unmounted.
func (s *Server) Wait() { s.fuse.Wait() }
