package hdfs

// A Router can spread one folder over several subclusters. It passes a change on to them without a look at the
// others, so the checks that a NameNode makes are made here first.

import (
	"context"
	"crypto/rand"
	"errors"
	"path"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/internal/wire"
)

// isRouter tells whether the server is a Router. Unlike a NameNode, a Router refuses getDataEncryptionKey.
func (s *Store) isRouter(ctx context.Context) (bool, error) {
	err := s.call(ctx, "getDataEncryptionKey", nil)
	if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil && err != nil {
		return false, err
	}
	return errors.Is(err, syscall.ENOTSUP), nil
}

// checkRename fails if a Router would leave what is at the target beside what is renamed, in another subcluster.
func (s *Store) checkRename(ctx context.Context, from, to string, replace bool) error {
	if !s.router || from == to {
		return nil
	}
	target, err := s.status(ctx, to)
	if gone(err) {
		return nil
	} else if err != nil {
		return err
	}
	moved, err := s.status(ctx, from)
	switch {
	case err != nil:
		return err
	case !replace:
		return syscall.EEXIST
	case moved.FileType != target.FileType:
		return syscall.EISDIR
	case target.FileType == wire.TypeDir:
		return s.checkEmpty(ctx, to)
	}
	if pool := s.blockPool(ctx, to); pool == "" || pool != s.blockPool(ctx, from) {
		return store.ErrCannotReplace
	}
	return nil
}

// checkRemove keeps a Router from removing a folder that has content from those subclusters in which it has none.
func (s *Store) checkRemove(ctx context.Context, full string) error {
	if !s.router {
		return nil
	}
	return s.checkEmpty(ctx, full)
}

// checkEmpty fails for a folder that has content.
func (s *Store) checkEmpty(ctx context.Context, full string) error {
	page, err := s.listPage(ctx, full, "", false)
	if errors.Is(err, syscall.EACCES) {
		return nil // A folder that may not be listed can still be removed.
	}
	if err == nil && len(page.PartialListing) > 0 && page.PartialListing[0].Path != "" {
		return syscall.ENOTEMPTY // A file is listed too, but without a name.
	}
	return err
}

// blockPool names the subcluster that has a file. It gives "" for a file that is empty or cannot be read.
func (s *Store) blockPool(ctx context.Context, full string) string {
	list, err := s.blocks(ctx, full, 1)
	if err != nil || len(list.Blocks) == 0 {
		return ""
	}
	return list.Blocks[0].Block.PoolID
}

// spreadFolder tries to make dir in one more subcluster. A Router skips mkdirs for a folder that any subcluster has.
// So this makes and removes a child with a random name, whose parents are made in the subcluster that the name picks.
func (s *Store) spreadFolder(ctx context.Context, dir string) {
	if s.router {
		inner := path.Join(dir, store.TempPrefix+rand.Text())
		if s.mkdirs(ctx, inner, store.Perm{Mode: 0o700}, true) == nil {
			_ = s.remove(ctx, inner) // It goes with the rest of the trash otherwise.
		}
	}
}

// makeEntry makes a file or folder in a folder that must exist. A Router may choose a subcluster that lacks
// that folder, which is then made there too, as for Hadoop's own client.
func (s *Store) makeEntry(ctx context.Context, full string, do func(withParents bool) error) error {
	err := do(false)
	if !errors.Is(err, syscall.ENOENT) {
		return err
	}
	if s.router {
		if _, missing := s.status(ctx, path.Dir(full)); missing == nil {
			return do(true)
		}
	}
	return err
}
