// Package access decides what local users may do with the files that one user of a store sees.
//
// The store checks its own user. When other local users are let in, that user may well have more rights than
// they do, so the mode bits bind them too. Users and groups map to local accounts by name.
package access

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"tuskfs/store"
)

// Rights are the three bits of a mode that apply to one user.
type Rights uint32

// The rights.
const (
	Read  Rights = 0o4
	Write Rights = 0o2
	Enter Rights = 0o1
)

// A Request is the context of something that a local user asks for.
type Request interface {
	context.Context
	UID() uint32
	// Groups returns the user's own group and the supplementary ones.
	Groups() []uint32
}

// A Tree describes the folders on the way to a path, from "/" down, as they are at this moment.
type Tree interface {
	FoldersAbove(ctx context.Context, path string) ([]store.Info, error)
}

// A Policy holds the rules of one mount. A refusal is syscall.EACCES. It is safe for concurrent use.
type Policy struct {
	tree       Tree
	self       string
	shared     bool
	uids, gids sync.Map // by name
	// cannotGive is set once the store has refused to give a file away.
	cannotGive atomic.Bool
}

// New returns the policy for a tree as the store's user self sees it. shared means that other local users are let in.
func New(tree Tree, self string, shared bool) *Policy {
	return &Policy{tree: tree, self: self, shared: shared}
}

// Permissions returns the mode bits to show and to enforce. An ACL may deny what they grant, so on a
// shared mount a file that has one is for its owner alone.
func (p *Policy) Permissions(info *store.Info) uint32 {
	bits := uint32(info.Mode.Perm())
	if p.shared && info.HasACL {
		bits &= 0o700
	}
	return bits
}

// binds tells whether the mode bits bind a user. If not, the store alone decides.
func (p *Policy) binds(r Request) bool { return p.shared && r.UID() != 0 }

// Check fails unless the user has some rights to all of the files and folders, and may enter the folders.
func (p *Policy) Check(r Request, rights Rights, infos ...store.Info) error {
	if !p.binds(r) || len(infos) == 0 {
		return nil
	}
	groups := r.Groups()
	for i := range infos {
		info, needed := &infos[i], rights
		if info.Mode.IsDir() {
			needed |= Enter
		}
		if r.UID() == p.UID(info.Owner) {
			needed <<= 6
		} else if slices.Contains(groups, p.GID(info.Group)) {
			needed <<= 3
		}
		if Rights(p.Permissions(info))&needed != needed {
			return syscall.EACCES
		}
	}
	return nil
}

// CheckOpen fails unless the user has some rights to the file that was just opened at a path, and may reach it.
func (p *Policy) CheckOpen(r Request, path string, info *store.Info, rights Rights) error {
	if err := p.Check(r, rights, *info); err != nil {
		return err
	}
	return p.checkFolders(r, path, Enter)
}

// CheckName fails unless the user may create, remove or rename what is at a path.
func (p *Policy) CheckName(r Request, path string) error { return p.checkFolders(r, path, Write) }

// checkFolders fails unless the user may enter each folder on the way to a path, and has some rights to the last.
func (p *Policy) checkFolders(r Request, path string, rights Rights) error {
	if !p.binds(r) {
		return nil
	}
	folders, err := p.tree.FoldersAbove(r, path)
	if err == nil {
		err = p.Check(r, Enter, folders...)
	}
	if err != nil {
		return err
	}
	return p.Check(r, rights, folders[len(folders)-1])
}

// GiveAway makes what another user has just created that user's own, by calling chown with the store's name for
// the user. Only a superuser of the store may, so after one refusal it stops trying.
func (p *Policy) GiveAway(r Request, chown func(owner string) error) {
	if p.shared && r.UID() != uint32(os.Getuid()) && !p.cannotGive.Load() {
		p.cannotGive.Store(errors.Is(chown(p.userName(r.UID())), os.ErrPermission))
	}
}
