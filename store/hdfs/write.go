package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"syscall"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/wire"
)

var _ store.Writable = (*Store)(nil)

// WriteConfig holds the settings that Hadoop leaves to the client. Zero means the NameNode's default.
type WriteConfig struct {
	Replication, BlockSize uint64
	// Trash turns the trash on even if the NameNode does not.
	Trash bool
	// Homes is the folder that holds the users' home folders.
	Homes string
	Umask fs.FileMode
}

var errName = fmt.Errorf("HDFS takes only names in UTF-8 and without a colon: %w", syscall.EINVAL)

// change calls do with the cluster's path for a store path, and names op and path in its error.
func (s *Store) change(op, name string, do func(full string) error) error {
	err := errName
	if full, ok := s.root.Resolve(name); ok {
		err = do(full)
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

func permission(mode fs.FileMode) wire.FSPermission { return wire.FSPermission{Perm: store.Bits(mode)} }

// CheckName implements store.Writable.
func (s *Store) CheckName(name string) error {
	return s.change("create", name, func(full string) error {
		switch base := path.Base(full); {
		case len(base) > store.MaxName:
			return syscall.ENAMETOOLONG
		case base == ".snapshot":
			return syscall.EINVAL
		}
		return nil
	})
}

// CheckWrite implements store.Writable.
func (s *Store) CheckWrite(ctx context.Context, name string) error {
	return s.change("write", name, func(full string) error {
		return s.call(ctx, "checkAccess", wire.CheckAccessRequest{Path: full, Mode: 0o2})
	})
}

// Mkdir implements store.Writable.
func (s *Store) Mkdir(ctx context.Context, name string, perm store.Perm) error {
	return s.change("mkdir", name, func(full string) error {
		return s.makeEntry(ctx, full, func(withParents bool) error { return s.mkdirs(ctx, full, perm, withParents) })
	})
}

func (s *Store) mkdirs(ctx context.Context, full string, perm store.Perm, withParents bool) error {
	return s.call(ctx, "mkdirs", wire.MkdirsRequest{
		Src: full, Masked: permission(perm.Masked()), Unmasked: new(permission(perm.Mode)), CreateParent: withParents,
	})
}

// Umask implements store.Writable.
func (s *Store) Umask() fs.FileMode { return s.config.Write.Umask }

// Rename implements store.Writable.
func (s *Store) Rename(ctx context.Context, from, to string, replace bool) error {
	return s.change("rename", from, func(full string) error {
		target, ok := s.root.Resolve(to)
		if !ok {
			return errName
		}
		return s.rename(ctx, wire.Rename2Request{Src: full, Dst: target, OverwriteDest: replace})
	})
}

func (s *Store) rename(ctx context.Context, request wire.Rename2Request) error {
	if err := s.checkRename(ctx, request.Src, request.Dst, request.OverwriteDest); err != nil {
		return err
	}
	return s.call(ctx, "rename2", request)
}

// Remove implements store.Writable.
func (s *Store) Remove(ctx context.Context, name string) error {
	return s.change("remove", name, func(full string) error { return s.remove(ctx, full) })
}

func (s *Store) remove(ctx context.Context, full string) error {
	if err := s.checkRemove(ctx, full); err != nil {
		return err
	}
	existed, err := s.ask(ctx, "delete", wire.DeleteRequest{Src: full})
	if err == nil && !existed {
		return syscall.ENOENT
	}
	return err
}

// Change implements store.Writable.
func (s *Store) Change(ctx context.Context, name string, c store.Change) error {
	return s.change("change", name, func(full string) (err error) {
		if c.Owner != "" || c.Group != "" {
			err = s.setOwner(ctx, full, c.Owner, c.Group)
		}
		if err == nil && c.Mode != nil {
			err = s.setMode(ctx, full, *c.Mode)
		}
		if err == nil && c.HasTimes() {
			err = s.setTimes(ctx, full, c)
		}
		return err
	})
}

func (s *Store) setOwner(ctx context.Context, full, owner, group string) error {
	return s.call(ctx, "setOwner", wire.SetOwnerRequest{Src: full, UserName: owner, GroupName: group})
}

func (s *Store) setMode(ctx context.Context, full string, mode fs.FileMode) error {
	return s.call(ctx, "setPermission", wire.SetPermissionRequest{Src: full, Permission: permission(mode)})
}

// setTimes works on the user's own read-only files too, as on Unix. HDFS asks for the right to write.
func (s *Store) setTimes(ctx context.Context, full string, c store.Change) error {
	request := wire.SetTimesRequest{Src: full, MTime: millis(c.ModTime), ATime: millis(c.AccessTime)}
	set := func() error {
		err := s.call(ctx, "setTimes", request)
		if errors.Is(err, syscall.ENOTSUP) { // Hadoop 2.7 and older refuse an access time if they keep none.
			request.ATime = millis(time.Time{})
			return s.call(ctx, "setTimes", request)
		}
		return err
	}
	refusal := set()
	if !errors.Is(refusal, syscall.EACCES) {
		return refusal
	}
	status, err := s.status(ctx, full)
	if err != nil {
		return refusal
	}
	mode := store.Mode(status.Permission.Perm)
	if mode&0o200 != 0 || s.setMode(ctx, full, mode|0o200) != nil {
		return refusal
	}
	return cmp.Or(set(), s.setMode(ctx, full, mode))
}

// millis spells the zero time as -1, which leaves a time as it is. HDFS has no times before 1970.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return -1
	}
	return max(t.UnixMilli(), 0)
}
