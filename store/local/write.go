package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"os/user"
	"path"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"tuskfs/store"
)

var _ store.Writable = (*folder)(nil)

// change calls do with the local path for a store path, and names op and path in its error.
func (s *folder) change(ctx context.Context, op, name string, do func(local string) error) error {
	err := ctx.Err()
	if err == nil {
		err = do(s.path(name))
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: cause(err)}
	}
	return nil
}

type upload struct {
	store *folder
	os    *os.File
	info  store.Info
}

func (s *folder) Create(ctx context.Context, name string, perm store.Perm) (store.Upload, error) {
	if inheritsACL(s.path(name)) {
		return s.create(ctx, name, perm.Mode, func(*os.File) error { return nil })
	}
	// The Chmod overrides this process's own umask.
	return s.create(ctx, name, perm.Masked(), func(f *os.File) error { return f.Chmod(perm.Masked()) })
}

// inheritsACL tells whether a path's folder has a default ACL, which the kernel applies instead of any umask.
func inheritsACL(local string) bool {
	n, err := unix.Getxattr(path.Dir(local), defaultACLAttribute, nil)
	return err == nil && n > 0
}

func (s *folder) Umask() fs.FileMode { return 0 }

func (s *folder) CreateLike(ctx context.Context, name, model string) (store.Upload, error) {
	return s.create(ctx, name, 0o600, func(f *os.File) error { return imitate(f, s.path(model)) })
}

func (s *folder) create(
	ctx context.Context, name string, mode fs.FileMode, prepare func(*os.File) error,
) (store.Upload, error) {
	u := &upload{store: s}
	return u, s.change(ctx, "create", name, func(local string) (err error) {
		if u.os, err = os.OpenFile(local, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return err
		}
		if err = prepare(u.os); err == nil {
			u.info, err = s.describe(local, path.Base(name))
		}
		if err != nil {
			u.Close()
			_ = os.Remove(local) // The first error is the one to tell.
		}
		return err
	})
}

// imitate gives f the access rights of the file at model.
func imitate(f *os.File, model string) error {
	var st unix.Stat_t
	if err := unix.Stat(model, &st); err != nil {
		return err
	}
	if f.Chown(int(st.Uid), int(st.Gid)) != nil {
		if err := f.Chown(-1, int(st.Gid)); err != nil {
			return err
		}
	}
	acl := make([]byte, maxAttribute)
	n, err := unix.Getxattr(model, aclAttribute, acl)
	if err == nil {
		err = unix.Fsetxattr(int(f.Fd()), aclAttribute, acl[:n], 0)
	} else {
		err = unix.Fremovexattr(int(f.Fd()), aclAttribute)
	}
	if err != nil && !errors.Is(err, unix.ENODATA) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	return f.Chmod(store.Mode(st.Mode))
}

func (u *upload) Info() store.Info { return u.info }

func (u *upload) Send(ctx context.Context, name string, content io.ReaderAt) error {
	return u.store.change(ctx, "write", name, func(string) error {
		_, err := fill(u.os, content, 0)
		return err
	})
}

func (u *upload) Close() { _ = u.os.Close() } // Send has synced it.

// fill writes the content from off on to the end of f, and forces it to disk.
func fill(f *os.File, content io.ReaderAt, off int64) (written int64, err error) {
	if written, err = io.Copy(f, io.NewSectionReader(content, off, math.MaxInt64-off)); err != nil {
		return written, err
	}
	return written, f.Sync()
}

func (s *folder) Append(ctx context.Context, name string, base store.Addition, content io.ReaderAt) error {
	return s.change(ctx, "append", name, func(local string) error {
		info, err := s.describe(local, "")
		if errors.Is(err, fs.ErrNotExist) || err == nil && (info.ID != base.ID || info.Size != base.Size) {
			return store.ErrChanged
		}
		f, err := os.OpenFile(local, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		written, err := fill(f, content, base.Size)
		// Bytes that another program has appended meanwhile must stay.
		if now, failure := f.Stat(); err != nil && failure == nil && now.Size() == base.Size+written {
			_ = f.Truncate(base.Size) // The first error is the one to tell.
		}
		return err
	})
}

// Revert does nothing: Append undoes its own failures, and nothing marks a file whose writer has crashed.
func (s *folder) Revert(context.Context, string, store.Addition, io.ReaderAt) error { return nil }

// Sync has only the file's name left to force to disk, since fill has synced its bytes.
func (s *folder) Sync(ctx context.Context, name string, _ store.Addition) error {
	return s.change(ctx, "sync", name, func(local string) error {
		dir, err := os.Open(path.Dir(local))
		if errors.Is(err, fs.ErrPermission) {
			return nil // A folder that may not be listed cannot be synced by any program.
		} else if err != nil {
			return err
		}
		defer dir.Close()
		if err := dir.Sync(); !errors.Is(err, syscall.EINVAL) { // Not every file system can sync a folder.
			return err
		}
		return nil
	})
}

func (s *folder) CheckName(name string) error {
	if len(path.Base(name)) > store.MaxName {
		return unix.ENAMETOOLONG
	}
	return nil
}

func (s *folder) CheckWrite(ctx context.Context, name string) error {
	return s.change(ctx, "write", name, func(local string) error { return unix.Access(local, unix.W_OK) })
}

func (s *folder) Mkdir(ctx context.Context, name string, perm store.Perm) error {
	return s.change(ctx, "mkdir", name, func(local string) error {
		if inheritsACL(local) {
			return os.Mkdir(local, perm.Mode)
		}
		if err := os.Mkdir(local, perm.Masked()); err != nil {
			return err
		}
		info, err := os.Stat(local)
		if err != nil {
			return err
		}
		return os.Chmod(local, perm.Masked()|info.Mode()&fs.ModeSetgid) // overrides this process's own umask
	})
}

func (s *folder) Rename(ctx context.Context, from, to string, replace bool) error {
	return s.change(ctx, "rename", from, func(local string) error {
		if !replace {
			err := unix.Renameat2(unix.AT_FDCWD, local, unix.AT_FDCWD, s.path(to), unix.RENAME_NOREPLACE)
			if !errors.Is(err, unix.EINVAL) { // NFS lacks the flag.
				return err
			}
			if _, err := os.Lstat(s.path(to)); err == nil {
				return unix.EEXIST
			}
		}
		return unix.Rename(local, s.path(to))
	})
}

func (s *folder) Remove(ctx context.Context, name string) error {
	return s.change(ctx, "remove", name, os.Remove)
}

func (s *folder) Trash(ctx context.Context, name string) error {
	return s.change(ctx, "remove", name, unix.Unlink)
}

func (s *folder) Change(ctx context.Context, name string, c store.Change) error {
	return s.change(ctx, "change", name, func(local string) (err error) {
		if c.Owner != "" || c.Group != "" {
			err = chown(local, c.Owner, c.Group)
		}
		if err == nil && c.Mode != nil {
			err = os.Chmod(local, *c.Mode)
		}
		if err == nil && c.HasTimes() {
			err = os.Chtimes(local, c.AccessTime, c.ModTime)
		}
		return err
	})
}

// chown takes names or numbers, as Info gives them.
func chown(local, owner, group string) error {
	if u, err := user.Lookup(owner); err == nil {
		owner = u.Uid
	}
	if g, err := user.LookupGroup(group); err == nil {
		group = g.Gid
	}
	uid, badOwner := strconv.Atoi(cmp.Or(owner, "-1"))
	gid, badGroup := strconv.Atoi(cmp.Or(group, "-1"))
	if badOwner != nil || badGroup != nil {
		return unix.EINVAL
	}
	return os.Chown(local, uid, gid)
}
