package mount

// ACLs are the only extended attributes. Only a mount that lets other users in has them, because the kernel then
// asks for security.capability before each write.

import (
	"context"
	"encoding/binary"
	"slices"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/store"
	"tuskfs/vfs/access"
)

const accessACL, defaultACL = "system.posix_acl_access", "system.posix_acl_default"

var (
	_ fs.NodeGetxattrer  = (*entry)(nil)
	_ fs.NodeListxattrer = (*entry)(nil)
)

func (e *entry) Getxattr(request context.Context, name string, dest []byte) (uint32, syscall.Errno) {
	if name != accessACL && name != defaultACL {
		return 0, syscall.ENODATA
	}
	acl, status := e.acl(request)
	if status != 0 {
		return 0, status
	}
	if value := e.server.encodeACL(acl, name == defaultACL); value != nil {
		return fill(dest, value)
	}
	return 0, syscall.ENODATA
}

func (e *entry) Listxattr(request context.Context, dest []byte) (uint32, syscall.Errno) {
	acl, status := e.acl(request)
	if status != 0 {
		return 0, status
	}
	var names []byte
	for _, name := range []string{accessACL, defaultACL} {
		if e.server.encodeACL(acl, name == defaultACL) != nil {
			names = append(append(names, name...), 0)
		}
	}
	return fill(dest, names)
}

func fill(dest, value []byte) (uint32, syscall.Errno) {
	if copy(dest, value) < len(value) {
		return uint32(len(value)), syscall.ERANGE
	}
	return uint32(len(value)), 0
}

// acl returns the entry's ACL, or nil if its mode says all.
func (e *entry) acl(request context.Context) (store.ACL, syscall.Errno) {
	node := e.Operations().(child).current()
	if !node.HasACL {
		return nil, 0
	}
	ctx, status := e.beginAsCaller(request)
	defer ctx.end()
	if status != 0 {
		return nil, status
	}
	path := e.path()
	if latest, err := ctx.user.FS.Lookup(ctx, path); err == nil && latest.ID == node.ID {
		node = latest // It has the path of the ACL after a rename.
	}
	acl, err := access.ACLOf(ctx, ctx.user.FS, access.At(path, node.Info), false)
	return acl, errno(err)
}

// encodeACL gives an ACL's default entries or its others in the layout of linux/posix_acl_xattr.h.
// It returns nil if they say no more than a mode.
func (s *Server) encodeACL(acl store.ACL, defaults bool) []byte {
	const version, noID, entriesOfMode = 2, 1<<32 - 1, 3
	tags := [...]uint16{store.ACLUser: 0x01, store.ACLGroup: 0x04, store.ACLMask: 0x10, store.ACLOther: 0x20}
	acl = slices.DeleteFunc(slices.Clone(acl), func(e store.ACLEntry) bool { return e.Default != defaults })
	if len(acl) == 0 || len(acl) == entriesOfMode && !defaults {
		return nil
	}
	value := binary.LittleEndian.AppendUint32(nil, version)
	for _, e := range acl {
		tag, id := tags[e.Class], uint32(noID)
		if e.Name != "" && e.Class == store.ACLUser {
			tag, id = tag<<1, s.access.UID(e.Name)
		} else if e.Name != "" {
			tag, id = tag<<1, s.access.GID(e.Name)
		}
		value = binary.LittleEndian.AppendUint16(value, tag)
		value = binary.LittleEndian.AppendUint16(value, uint16(e.Rights))
		value = binary.LittleEndian.AppendUint32(value, id)
	}
	return value
}

// SetXAttr and RemoveXAttr reach programs as EOPNOTSUPP, after which cp -p and the like set the mode alone.
func (*kernel) SetXAttr(<-chan struct{}, *fuse.SetXAttrIn, string, []byte) fuse.Status {
	return fuse.ENOSYS
}

func (*kernel) RemoveXAttr(<-chan struct{}, *fuse.InHeader, string) fuse.Status { return fuse.ENOSYS }
