package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"runtime/debug"
	"sync"

	"tuskfs/cache"
	"tuskfs/decoders/message"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/vfs"
	"tuskfs/vfs/dataset"
	"tuskfs/vfs/indexshare"
)

// headroom is the memory beyond the cache at which the garbage collector works harder. With what lies
// outside the Go heap, that keeps the process within --cache-memory plus 256 MiB.
const headroom = 200 << 20

// A workspace is what the sources that one command reads have in common.
type workspace struct {
	options  *options
	log      *slog.Logger
	notify   func(error) // or nil
	cache    *cache.Cache
	messages *message.Registry
	indexDir *indexshare.Folder     // or nil
	stores   map[string]store.Store // by URL
	roots    map[string]*vfs.FS     // by URL
}

// newCommandWorkspace is for a command that reports its own errors, and so has no log. It prints each notice once,
// although a table reads its source twice.
func newCommandWorkspace(ctx context.Context, o *options) (*workspace, error) {
	w, err := newWorkspace(ctx, o, slog.DiscardHandler)
	if err != nil {
		return nil, err
	}
	var printed sync.Map
	w.notify = func(notice error) {
		if _, again := printed.LoadOrStore(notice.Error(), true); !again {
			complain(notice.Error())
		}
	}
	return w, nil
}

func newWorkspace(ctx context.Context, o *options, log slog.Handler) (*workspace, error) {
	if o.connect.Timeout <= 0 {
		return nil, usageError{errors.New("--timeout must be more than 0, such as 10s")}
	}
	w := &workspace{options: o, log: slog.New(log), stores: map[string]store.Store{}, roots: map[string]*vfs.FS{}}
	var err error
	if w.messages, err = message.Load(ctx, o.protos); err != nil {
		return nil, fmt.Errorf("--proto: %w", err)
	}
	var disk *cache.Disk
	if o.cacheDisk > 0 {
		if disk, err = cache.OpenDisk(o.cacheFolder(), int64(o.cacheDisk)); err != nil && o.cacheDir != "" {
			return nil, fmt.Errorf("cannot use the cache folder: %w; choose another with --cache-dir", err)
		} else if err != nil {
			w.log.Warn("nothing will be cached on disk; choose a folder with --cache-dir", "cause", err)
		}
	}
	if err := w.openIndexDir(ctx); err != nil {
		return nil, fmt.Errorf("--index-dir: %w", err)
	}
	if o.indexing && disk != nil {
		disk.KeepOnlyIndexes()
	}
	w.cache = cache.New(int64(o.cacheMemory), disk)
	debug.SetMemoryLimit(int64(o.cacheMemory) + headroom)
	return w, nil
}

// cacheFolder works without HOME, which a mount from fstab lacks.
func (o *options) cacheFolder() string {
	if o.cacheDir != "" {
		return o.cacheDir
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "tuskfs")
	}
	if account, err := user.Current(); err == nil {
		return filepath.Join(account.HomeDir, ".cache", "tuskfs")
	}
	return filepath.Join(os.TempDir(), "tuskfs")
}

// open returns the namespace whose "/" is the folder at a URL.
func (w *workspace) open(ctx context.Context, url string) (*vfs.FS, error) {
	if files := w.roots[url]; files != nil {
		return files, nil
	}
	st, err := w.connect(ctx, url)
	if err != nil {
		return nil, err
	}
	o := w.fsOptions(url, func(ctx context.Context, whole string) (store.Store, error) {
		return connect.Open(ctx, whole, w.options.connect)
	})
	o.Share = w.share(ctx, st, url)
	w.roots[url] = vfs.New(st, o)
	return w.roots[url], nil
}

// fsOptions is for the store at a URL. open connects to another URL as the same user.
func (w *workspace) fsOptions(url string, open func(context.Context, string) (store.Store, error)) vfs.Options {
	whole, path, _ := connect.Split(url) // it has been opened
	root := &dataset.Root{Path: path, OpenWhole: func(ctx context.Context) (store.Store, error) { return open(ctx, whole) }}
	return vfs.Options{
		Cache: w.cache, MetadataTTL: w.options.metadataTTL, ListViews: w.options.listViews,
		Notify: w.notify, Root: root,
		Messages: w.messages, Release: release(), Log: w.log,
	}
}

// connect returns the store whose "/" is the folder at a URL.
func (w *workspace) connect(ctx context.Context, url string) (store.Store, error) {
	if st := w.stores[url]; st != nil {
		return st, nil
	}
	connection := w.options.connect
	connection.Log = w.log
	st, err := connect.Open(ctx, url, connection)
	if err != nil {
		return nil, asUsage(err)
	}
	w.stores[url] = st
	return st, nil
}

func asUsage(err error) error {
	if errors.Is(err, connect.ErrURL) {
		return usageError{err}
	}
	return err
}

func (w *workspace) close() {
	if w.indexDir != nil {
		_ = w.indexDir.Wait() // it logs a failure
	}
	w.cache.Close()
	for _, st := range w.stores {
		if err := st.Close(); err != nil {
			w.log.Warn("closing the source", "cause", err)
		}
	}
}
