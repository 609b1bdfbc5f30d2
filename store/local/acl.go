package local

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"

	"tuskfs/store"
)

// The attributes that hold ACLs, and the most bytes that the kernel lets one take.
const (
	aclAttribute        = "system.posix_acl_access"
	defaultACLAttribute = "system.posix_acl_default"
	maxAttribute        = 64 << 10
)

// The tags of entries, from linux/posix_acl.h.
const (
	tagOwner = 1 << iota
	tagUser
	tagOwnGroup
	tagGroup
	tagMask
	tagOther
)

func (s *folder) ACL(ctx context.Context, name string) (store.ACL, error) {
	info, err := s.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	own, err := s.readACL(name, aclAttribute)
	defaults, defaultsErr := s.readACL(name, defaultACLAttribute)
	if err = errors.Join(err, defaultsErr); err != nil {
		return nil, &fs.PathError{Op: "getfacl", Path: name, Err: err}
	}
	inMode := func(e store.ACLEntry) bool { return e.Name == "" && e.Class != store.ACLGroup }
	return store.NewACL(info.Mode, append(slices.DeleteFunc(own, inMode), defaults...)...), nil
}

// readACL decodes an attribute: a version, and then a tag, rights and an id for each entry.
func (s *folder) readACL(name, attribute string) (entries []store.ACLEntry, err error) {
	const versionSize, entrySize = 4, 8
	value := make([]byte, maxAttribute)
	n, err := unix.Getxattr(s.path(name), attribute, value)
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for rest := value[min(versionSize, n):n]; len(rest) >= entrySize; rest = rest[entrySize:] {
		e := store.ACLEntry{Default: attribute == defaultACLAttribute, Rights: rest[2]}
		switch id := binary.LittleEndian.Uint32(rest[4:]); rest[0] {
		case tagUser:
			e.Name = accountName(&s.users, id, userName)
		case tagGroup:
			e.Class, e.Name = store.ACLGroup, accountName(&s.groups, id, groupName)
		case tagOwnGroup:
			e.Class = store.ACLGroup
		case tagMask:
			e.Class = store.ACLMask
		case tagOther:
			e.Class = store.ACLOther
		case tagOwner:
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Quotas finds none: a local disk's are not a folder's.
func (s *folder) Quotas(ctx context.Context, name string) (store.Quotas, error) {
	_, err := s.Stat(ctx, name)
	return store.Quotas{}, err
}
