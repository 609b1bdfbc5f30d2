package indexshare

import (
	"context"
	"os"
	"path"

	"tuskfs/store"
)

// An audience is who may read an entry. The group is set only if it matters.
type audience struct {
	mode  os.FileMode
	group string
}

func ownerOnly() audience { return audience{mode: 0o600} }

// audienceOf returns an audience of which every member can reach and read a file.
func (s *Share) audienceOf(ctx context.Context, name string, file store.Info) audience {
	// Nobody else would trust the entry unless it is the file's owner's.
	if s.whole == nil || file.Owner != s.folder.user() || file.HasACL || file.Mode&0o040 == 0 {
		return ownerOnly()
	}
	everybody := file.Mode&0o004 != 0
	for dir := path.Join(s.root, name); dir != "/"; {
		dir = path.Dir(dir)
		folder, err := s.whole.Stat(ctx, dir)
		open := folder.Mode&0o001 != 0
		groupPasses := folder.Mode&0o110 == 0o110 && (open || folder.Group == file.Group)
		if err != nil || folder.HasACL || !groupPasses {
			return ownerOnly()
		}
		everybody = everybody && open
	}
	if everybody {
		return audience{mode: 0o644}
	}
	return audience{mode: 0o640, group: file.Group}
}
