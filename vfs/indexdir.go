package vfs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"tuskfs/cache"
	"tuskfs/store"
)

const (
	// maxEntry bounds an entry of an IndexDir. That is the index of several terabytes.
	maxEntry = 64 << 20
	// fetchTimeout is how long a reader waits for an entry before it decodes for itself.
	fetchTimeout = 10 * time.Second
	// maxPublishing bounds the entries that are being written at once.
	maxPublishing = 32
)

// An IndexDir is a folder in which machines leave indexes for each other. Each user has a folder there,
// and an entry is a file that holds a value and then the SHA-256 of its key and that value.
type IndexDir struct {
	store      store.Writable
	path       string
	log        *slog.Logger
	publishing errgroup.Group
	warn       sync.Once
}

// OpenIndexDir returns the folder at a path of st. A missing one is made along with the first entry.
func OpenIndexDir(ctx context.Context, st store.Writable, dir string, log *slog.Logger) (*IndexDir, error) {
	if info, err := st.Stat(ctx, dir); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	} else if err == nil && !info.Mode.IsDir() {
		return nil, fmt.Errorf("%s: %w", dir, syscall.ENOTDIR)
	}
	d := &IndexDir{store: st, path: dir, log: log}
	d.publishing.SetLimit(maxPublishing)
	return d, nil
}

// Wait returns once all entries have been written, with the first failure to write one.
func (d *IndexDir) Wait() error { return d.publishing.Wait() }

// inBackground changes the folder. A change that is not urgent is left out rather than hold up a reader.
func (d *IndexDir) inBackground(urgent bool, change func(context.Context) error) {
	task := func() error {
		err := change(context.Background())
		if err != nil {
			d.warn.Do(func() { d.log.Warn("indexes made here are not shared", "cause", err) })
		}
		return err
	}
	if urgent {
		d.publishing.Go(task)
	} else {
		d.publishing.TryGo(task)
	}
}

func (d *IndexDir) user() string { return d.store.Identity().User }

// name spreads a user's entries over folders, since HDFS takes about a million names in one.
func (d *IndexDir) name(user string, key cache.Key) string {
	return path.Join(d.path, "user-"+url.QueryEscape(user), key.String()[:2], key.String())
}

func seal(key cache.Key, value []byte) []byte {
	sum := sha256.Sum256(slices.Concat(key[:], value))
	return sum[:]
}

// read returns a user's entry, or nil unless it is whole and only that user can have written it.
func (d *IndexDir) read(ctx context.Context, user string, key cache.Key) ([]byte, store.Info) {
	file, err := d.store.Open(ctx, d.name(user, key))
	if err != nil {
		return nil, store.Info{}
	}
	defer file.Close()
	info := file.Info()
	if info.Owner != user || info.Mode&0o022 != 0 || info.Size < sha256.Size || info.Size > maxEntry {
		return nil, info
	}
	entry := make([]byte, info.Size)
	value, sum := entry[:info.Size-sha256.Size], entry[info.Size-sha256.Size:]
	if n, _ := file.ReadAt(ctx, entry, 0); n < len(entry) || !bytes.Equal(sum, seal(key, value)) {
		return nil, info
	}
	return value, info
}

// write makes or replaces the user's own entry, atomically.
func (d *IndexDir) write(ctx context.Context, key cache.Key, value []byte, readers audience) error {
	name, entry := d.name(d.user(), key), slices.Concat(value, seal(key, value))
	if len(entry) > maxEntry {
		return fmt.Errorf("an index of %d bytes is too large to share: %w", len(entry), syscall.EFBIG)
	}
	folder, err := d.makeFolder(ctx, path.Dir(name))
	if err != nil {
		return err
	}
	if readers.group != "" && !folder.HasACL { // an inherited ACL would get the group's rights too
		if store.Put(ctx, d.store, name, entry, store.Change{Mode: &readers.mode, Group: readers.group}) == nil {
			return nil
		}
	}
	if readers.group != "" { // an owner need not be a member of the file's group
		readers = ownerOnly()
	}
	return store.Put(ctx, d.store, name, entry, store.Change{Mode: &readers.mode})
}

// makeFolder makes a folder and any above it. Others may pass through a user's folders, but not list them.
func (d *IndexDir) makeFolder(ctx context.Context, dir string) (store.Info, error) {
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
