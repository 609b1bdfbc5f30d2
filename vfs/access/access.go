// Package access decides what local users may do with the files that one user of a store sees.
//
// The store checks its own user. When other local users are let in, that user may well have more rights than
// they do, so the mode bits and ACLs bind them too. Users and groups map to local accounts by name.
package access

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"tuskfs/store"
)

// aclsAtOnce is how many ACLs one check asks the store for at a time.
const aclsAtOnce = 8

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

// A Tree is the files that a Policy is about.
type Tree interface {
	// ACL returns the ACL at a source, and whether that is a folder, or fails with os.ErrNotExist.
	ACL(ctx context.Context, source store.ACLSource, fresh bool) (acl store.ACL, ofFolder bool, err error)
	// FoldersAbove describes the folders on the way to a path, from "/" down, as they are at this moment.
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

// binds tells whether the mode bits bind a user. If not, the store alone decides.
func (p *Policy) binds(r Request) bool { return p.shared && r.UID() != 0 }

// Check fails unless the user has some rights to all of the files and folders, and may enter the folders.
func (p *Policy) Check(r Request, rights Rights, infos ...store.Info) error {
	return p.check(r, rights, infos, true)
}

// CheckLately is Check by ACLs that may be as old as the TTL.
func (p *Policy) CheckLately(r Request, rights Rights, infos ...store.Info) error {
	return p.check(r, rights, infos, false)
}

func (p *Policy) check(r Request, rights Rights, infos []store.Info, fresh bool) error {
	if !p.binds(r) || len(infos) == 0 {
		return nil
	}
	uid, groups := r.UID(), r.Groups()
	var asking errgroup.Group
	asking.SetLimit(aclsAtOnce)
	for i := range infos {
		info, needed := &infos[i], rights
		if info.Mode.IsDir() {
			needed |= Enter
		}
		switch {
		case uid == p.UID(info.Owner):
			needed <<= 6
		case info.HasACL:
			asking.Go(func() error {
				acl, err := ACLOf(r, p.tree, *info, fresh)
				if err == nil && !p.grants(acl, info.Group, uid, groups, needed) {
					return syscall.EACCES
				}
				return err
			})
			continue
		case slices.Contains(groups, p.GID(info.Group)):
			needed <<= 3
		}
		if Rights(info.Mode.Perm())&needed != needed {
			_ = asking.Wait() // One refusal is enough.
			return syscall.EACCES
		}
	}
	return asking.Wait()
}

// CheckOpen fails unless the user has some rights to the file that was just opened at a path, and may reach it.
func (p *Policy) CheckOpen(r Request, path string, info *store.Info, rights Rights) error {
	if err := p.Check(r, rights, At(path, *info)); err != nil {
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
