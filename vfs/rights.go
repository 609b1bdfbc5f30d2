package vfs

import (
	"context"
	"errors"
	"os"
	"time"

	"tuskfs/store"
)

// A knownACL is a stored file's or folder's.
type knownACL struct {
	entries  store.ACL
	ofFolder bool
}

// ACL returns the ACL at a source, and whether that is a folder. Unless fresh is set, it may be as old as the TTL.
// It fails with os.ErrNotExist if another file has taken the path.
func (fs *FS) ACL(ctx context.Context, source store.ACLSource, fresh bool) (acl store.ACL, ofFolder bool, err error) {
	if source.Path == "" {
		return nil, false, os.ErrNotExist
	} else if fresh {
		fs.acls.Forget(source)
	}
	known, done, err := fs.acls.Use(source, func() (knownACL, time.Time, error) {
		expires := fs.sources.StatCache.Expiry()
		entries, err := fs.store.ACL(ctx, source.Path)
		if err != nil {
			return knownACL{}, expires, err
		}
		info, err := fs.store.Stat(ctx, source.Path)
		if err == nil && info.ID != source.ID {
			err = os.ErrNotExist
		}
		return knownACL{entries, info.Mode.IsDir()}, expires, err
	})
	if err == nil {
		done() // There is nothing to close.
	}
	return known.entries, known.ofFolder, err
}

// CheckFolder fails unless the store gives the user some rights, which are the three bits of a mode, to the stored
// folder that node describes. The answer may be as old as the TTL.
func (fs *FS) CheckFolder(ctx context.Context, name string, node *Node, rights uint8) error {
	checker, ok := fs.store.(store.Checker)
	if !ok {
		return errors.ErrUnsupported
	}
	return fs.sources.StatCache.Check(name, node.Info, rights, func() error {
		return checker.CheckAccess(ctx, name, rights)
	})
}
