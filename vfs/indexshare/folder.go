// Package indexshare keeps indexes in a folder where other machines find them: --index-dir.
package indexshare

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"tuskfs/store"
)

const (
	// maxEntry bounds an entry. That is the index of several terabytes.
	maxEntry = 64 << 20
	// maxWriting bounds the entries that are being written at once.
	maxWriting = 32
	// layoutVersion names the folder, inside each user's, that holds the entries.
	layoutVersion = "v2"
)

// Options configure a Folder.
type Options struct {
	// Thorough writes every index that is used, however long that takes, and renews the permissions of its entry.
	// Otherwise only new ones are written, and only while that holds up no reader.
	Thorough bool
	Log      *slog.Logger
}

// A Folder holds a folder for each user, with that user's entries.
type Folder struct {
	store   store.Writable
	path    string
	options Options
	writing errgroup.Group
	warn    sync.Once
}

// Open returns the folder at a path of st. A missing one is made along with the first entry.
func Open(ctx context.Context, st store.Writable, dir string, o Options) (*Folder, error) {
	if info, err := st.Stat(ctx, dir); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	} else if err == nil && !info.Mode.IsDir() {
		return nil, fmt.Errorf("%s: %w", dir, syscall.ENOTDIR)
	}
	d := &Folder{store: st, path: dir, options: o}
	d.writing.SetLimit(maxWriting)
	d.writing.Go(func() error {
		if err := d.removeVersion1(context.Background()); err != nil {
			o.Log.Warn("cannot remove the unencrypted entries of an earlier release from the index folder", "cause", err)
		}
		return nil
	})
	return d, nil
}

// Wait returns once all entries have been written, with the first failure to write one.
func (d *Folder) Wait() error { return d.writing.Wait() }

func (d *Folder) inBackground(change func(context.Context) error) {
	task := func() error {
		err := change(context.Background())
		if err != nil {
			d.warn.Do(func() { d.options.Log.Warn("indexes made here are not shared", "cause", err) })
		}
		return err
	}
	if d.options.Thorough {
		d.writing.Go(task)
	} else {
		d.writing.TryGo(task)
	}
}

func (d *Folder) user() string { return d.store.Identity().User }

func (d *Folder) folderOf(user string) string {
	return path.Join(d.path, "user-"+url.QueryEscape(user))
}

// pathOf spreads a user's entries over folders, since HDFS takes about a million names in one.
func (d *Folder) pathOf(user, name string) string {
	return path.Join(d.folderOf(user), layoutVersion, name[:2], name)
}

// read returns a user's entry, or nil unless only that user can have written it.
func (d *Folder) read(ctx context.Context, user, name string) ([]byte, store.Info) {
	file, err := d.store.Open(ctx, d.pathOf(user, name))
	if err != nil {
		return nil, store.Info{}
	}
	defer file.Close()
	info := file.Info()
	if info.Owner != user || info.Mode&0o022 != 0 || info.Size > maxEntry {
		return nil, info
	}
	entry := make([]byte, info.Size)
	if n, _ := file.ReadAt(ctx, entry, 0); n < len(entry) {
		return nil, info
	}
	return entry, info
}

// write makes or replaces the user's own entry, atomically.
func (d *Folder) write(ctx context.Context, name string, entry []byte, readers audience) error {
	if len(entry) > maxEntry {
		return fmt.Errorf("an index of %d bytes is too large to share: %w", len(entry), syscall.EFBIG)
	}
	file := d.pathOf(d.user(), name)
	folder, err := d.makeFolder(ctx, path.Dir(file))
	if err != nil {
		return err
	}
	if readers.group != "" && !folder.HasACL { // an inherited ACL would get the group's rights too
		if store.Put(ctx, d.store, file, entry, store.Change{Mode: &readers.mode, Group: readers.group}) == nil {
			return nil
		}
	}
	if readers.group != "" { // an owner need not be a member of the file's group
		readers = ownerOnly()
	}
	return store.Put(ctx, d.store, file, entry, store.Change{Mode: &readers.mode})
}

// makeFolder makes a folder and any above it. Others may pass through a user's folders, but not list them.
func (d *Folder) makeFolder(ctx context.Context, dir string) (store.Info, error) {
	info, err := d.store.Stat(ctx, dir)
	if !errors.Is(err, os.ErrNotExist) || dir == "/" {
		return info, err
	}
	if _, err := d.makeFolder(ctx, path.Dir(dir)); err != nil {
		return info, err
	}
	mode := os.FileMode(0o755)
	if len(dir) > len(d.path) {
		mode = 0o711
	}
	if err := d.store.Mkdir(ctx, dir, store.Perm{Mode: mode}); err != nil && !errors.Is(err, os.ErrExist) {
		return info, err
	}
	return d.store.Stat(ctx, dir)
}
