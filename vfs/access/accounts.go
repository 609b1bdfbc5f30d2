package access

import (
	"os"
	"os/user"
	"strconv"
	"sync"

	"tuskfs/store"
)

const (
	nobody = 65534
	// noAccount is an id that no process has. A shared mount uses it for unknown names, since programs do run as "nobody".
	noAccount = 1<<32 - 2
)

// UID returns the local account that has a store user's name. The store's own user is the mounting user by default.
func (p *Policy) UID(name string) uint32 {
	return p.id(&p.uids, name, func() string {
		if account, err := user.Lookup(name); err == nil {
			return account.Uid
		}
		if name == p.self {
			return strconv.Itoa(os.Getuid())
		}
		return name // if it is a number
	})
}

// GID returns the local group that has a store group's name.
func (p *Policy) GID(name string) uint32 {
	return p.id(&p.gids, name, func() string {
		if group, err := user.LookupGroup(name); err == nil {
			return group.Gid
		}
		return name // if it is a number
	})
}

func (p *Policy) id(known *sync.Map, name string, lookUp func() string) uint32 {
	if id, ok := known.Load(name); ok {
		return id.(uint32)
	}
	id, err := strconv.ParseUint(lookUp(), 10, 32)
	switch {
	case err != nil && p.shared:
		id = noAccount
	case err != nil:
		id = nobody
	}
	known.Store(name, uint32(id))
	return uint32(id)
}

// NewOwner returns the store's name for a local account, or "" if the file already seems to be that account's.
func (p *Policy) NewOwner(info *store.Info, uid uint32) string {
	if uid == p.UID(info.Owner) {
		return ""
	}
	return p.userName(uid)
}

// NewGroup is NewOwner for groups.
func (p *Policy) NewGroup(info *store.Info, gid uint32) string {
	if gid == p.GID(info.Group) {
		return ""
	}
	number := strconv.FormatUint(uint64(gid), 10)
	if group, err := user.LookupGroupId(number); err == nil {
		return group.Name
	}
	return number
}

// userName is the inverse of UID. An account without a name goes by its number.
func (p *Policy) userName(uid uint32) string {
	number := strconv.FormatUint(uint64(uid), 10)
	if p.self != "" && uid == p.UID(p.self) {
		return p.self
	} else if account, err := user.LookupId(number); err == nil {
		return account.Username
	}
	return number
}
