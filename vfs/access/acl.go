package access

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"tuskfs/store"
)

// At returns the Info of a stored file at a path, so that its ACL can be found. One with an ACLSource stays.
func At(path string, info store.Info) store.Info {
	if info.ACLSource.Path == "" {
		return info.At(path)
	}
	return info
}

// ACLOf returns the ACL of a file or folder that has one, stored or virtual, as it goes with info's mode.
// If the ACL is no longer where it was, only the owner has rights.
func ACLOf(ctx context.Context, tree Tree, info store.Info, fresh bool) (store.ACL, error) {
	stored, ofFolder, err := tree.ACL(ctx, info.ACLSource, fresh)
	if errors.Is(err, fs.ErrNotExist) {
		return store.NewACL(info.Mode&0o700, store.ACLEntry{Class: store.ACLGroup}), nil
	} else if err != nil {
		return nil, err
	}
	// Without a mask the mode has all the entries that apply to the file itself.
	masked := slices.ContainsFunc(stored, func(e store.ACLEntry) bool { return e.Class == store.ACLMask && !e.Default })
	var more []store.ACLEntry
	for _, e := range stored {
		if info.Mode.IsDir() && !ofFolder && Rights(e.Rights)&Read != 0 {
			e.Rights |= uint8(Enter) // A folder that shows a file is open to the file's readers.
		}
		if e.Default && info.Mode.IsDir() || !e.Default && masked && (e.Name != "" || e.Class == store.ACLGroup) {
			more = append(more, e)
		}
	}
	return store.NewACL(info.Mode, more...), nil
}

// grants tells whether an ACL gives some rights to a user who is not the owner. group is the file's.
// The first class that has an entry for the user decides, and one entry must give all of the rights.
func (p *Policy) grants(acl store.ACL, group string, uid uint32, groups []uint32, needed Rights) bool {
	mask, inGroup := Read|Write|Enter, false
	for _, e := range acl {
		if e.Class == store.ACLMask && !e.Default {
			mask = Rights(e.Rights)
		}
	}
	for _, e := range acl {
		gives := Rights(e.Rights)&needed == needed
		givesMasked := gives && mask&needed == needed
		switch {
		case e.Default:
		case e.Class == store.ACLUser && e.Name != "" && uid == p.UID(e.Name):
			return givesMasked
		case e.Class == store.ACLGroup && slices.Contains(groups, p.GID(cmp.Or(e.Name, group))):
			if inGroup = true; givesMasked {
				return true
			}
		case e.Class == store.ACLOther:
			return gives && !inGroup
		}
	}
	return false
}
