package mount

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// statusName is an unlisted file in the root through which the daemon reports. It needs no port and no store.
const statusName = ".tuskfs-status"

// ReadStatus returns what the Status option of the mount on dir gives now.
func ReadStatus(dir string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, statusName)) }

type statusNode struct {
	fs.Inode
	server *Server
}

var (
	_ fs.NodeGetattrer = (*statusNode)(nil)
	_ fs.NodeOpener    = (*statusNode)(nil)
	_ fs.FileReader    = (*statusDescriptor)(nil)
)

func (d *dirNode) lookUpStatus(ctx context.Context, out *fuse.EntryOut) *fs.Inode {
	node := &statusNode{server: d.server}
	node.describe(&out.Attr)
	return d.NewInode(ctx, node, fs.StableAttr{Ino: 1<<63 | 1<<62, Gen: uint64(ctx.(*fuse.Context).Uid)})
}

// describe keeps the file from other users, since it names paths, unless each has a text of their own.
func (s *statusNode) describe(out *fuse.Attr) {
	if out.Mode, out.Nlink, out.Owner = 0o400, 1, *fuse.CurrentOwner(); s.server.options.PerUser {
		out.Mode = 0o444
	}
}

func (s *statusNode) Getattr(_ context.Context, _ fs.FileHandle, out *fuse.AttrOut) syscall.Errno {
	s.describe(&out.Attr)
	return 0
}

func (s *statusNode) Open(request context.Context, flags uint32) (fs.FileHandle, uint32, syscall.Errno) {
	if writes(flags) {
		return nil, 0, syscall.EPERM
	}
	return &statusDescriptor{s.server.options.Status(request.(*fuse.Context).Uid)}, fuse.FOPEN_DIRECT_IO, 0
}

// A statusDescriptor holds the status as it was at open.
type statusDescriptor struct{ text []byte }

func (d *statusDescriptor) Read(_ context.Context, p []byte, off int64) (fuse.ReadResult, syscall.Errno) {
	return fuse.ReadResultData(p[:copy(p, d.text[min(off, int64(len(d.text))):])]), 0
}
