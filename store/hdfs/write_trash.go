package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/wire"
)

// trashTries bounds the names that are tried for one file in the trash.
const trashTries = 100

var errTrashApart = fmt.Errorf("the Router does not make that folder in the file's subcluster: %w", syscall.EXDEV)

// Trash implements store.Writable. Like Hadoop's shell, it deletes nothing if the trash cannot take the file.
func (s *Store) Trash(ctx context.Context, name string) error {
	return s.change("remove", name, func(full string) error {
		status, err := s.status(ctx, full)
		if err != nil {
			return err
		}
		if status.FileType == wire.TypeDir {
			return syscall.EISDIR
		}
		root, err := s.trashRoot(ctx, full, status)
		if err != nil {
			return err
		}
		if root == "" || strings.HasPrefix(full, root+"/") {
			return s.remove(ctx, full)
		}
		if err := s.moveToTrash(ctx, full, path.Join(root, "Current", full)); err != nil {
			return fmt.Errorf("cannot move it to the trash in %s: %w", root, err)
		}
		return nil
	})
}

// trashRoot returns the user's trash for a file, or "" if there is none. Each encryption zone has its own, and so may
// each folder that allows snapshots. Of those, the innermost counts.
func (s *Store) trashRoot(ctx context.Context, full string, status *wire.HDFSFileStatus) (string, error) {
	c, err := s.currentSettings(ctx)
	if err != nil || !s.config.Write.Trash && c.TrashInterval == 0 {
		return "", err
	}
	var top string
	if c.SnapshotTrashRootEnabled {
		if top, err = s.snapshotRoot(ctx, full); err != nil {
			return "", err
		}
	}
	if status.FileEncryptionInfo != nil {
		var response wire.GetEZForPathResponse
		err = s.namenode.Call(ctx, "getEZForPath", wire.GetEZForPathRequest{Src: full}, &response)
		zone, err := found(response.Zone, err)
		if err != nil {
			return "", err
		}
		top = max(top, zone.Path) // One is the start of the other.
	}
	if top == "" {
		return path.Join(cmp.Or(s.config.Write.Homes, "/user"), s.config.ShortName, ".Trash"), nil
	}
	return path.Join(top, ".Trash", s.config.ShortName), nil
}

// snapshotRoot returns the folder above a file that allows snapshots, or "". It passes over another user's folder
// that has no trash yet, since one that was made here would shut everyone else out.
func (s *Store) snapshotRoot(ctx context.Context, full string) (string, error) {
	for dir := path.Dir(full); dir != "/"; dir = path.Dir(dir) { // The root has the flag in any case.
		status, err := s.status(ctx, dir)
		if err != nil {
			return "", err
		}
		if status.Flags&wire.FlagSnapshots == 0 {
			continue
		}
		if status.Owner != s.config.ShortName {
			if _, err = s.status(ctx, path.Join(dir, ".Trash")); gone(err) {
				return "", nil
			}
		}
		return dir, err
	}
	return "", nil
}

// moveToTrash gets round a name that is taken as Hadoop does, by adding the time to it.
func (s *Store) moveToTrash(ctx context.Context, full, wanted string) (err error) {
	dir, base := path.Dir(wanted), path.Base(wanted)
	for try := range int64(trashTries) {
		err = s.rename(ctx, wire.Rename2Request{Src: full, Dst: path.Join(dir, base), MoveToTrash: true})
		stamp := strconv.FormatInt(time.Now().UnixMilli()+try, 10)
		switch {
		case errors.Is(err, syscall.EEXIST):
			base = path.Base(wanted) + stamp
		case gone(err):
			if dir, err = s.makeTrashFolder(ctx, dir, stamp); err != nil {
				return err
			}
			if _, err := s.status(ctx, full); err != nil {
				return err
			}
			s.spreadFolder(ctx, dir)
		default:
			return err
		}
	}
	return cmp.Or(err, errTrashApart)
}

// makeTrashFolder makes dir and returns it. If a deleted file is in the way, it adds stamp to that step of the path.
func (s *Store) makeTrashFolder(ctx context.Context, dir, stamp string) (string, error) {
	private := store.Perm{Mode: 0o700}
	err := s.mkdirs(ctx, dir, private, true)
	if !errors.Is(err, syscall.EEXIST) && !errors.Is(err, syscall.ENOTDIR) {
		return dir, err
	}
	for step := dir; strings.Contains(step, "/Current/"); step = path.Dir(step) {
		if _, err := s.status(ctx, step); err == nil {
			dir = step + stamp + dir[len(step):]
			return dir, s.mkdirs(ctx, dir, private, true)
		}
	}
	return dir, err
}
