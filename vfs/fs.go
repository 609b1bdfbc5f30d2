// Package vfs is the namespace of one user: a store's own files, and views of them that open by name.
//
// It knows nothing of the kernel. Paths are those of package store, and everything is safe for concurrent use.
package vfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"syscall"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/message"
	"tuskfs/store"
	"tuskfs/vfs/dataset"
	"tuskfs/vfs/indexshare"
	"tuskfs/vfs/recent"
	"tuskfs/vfs/source"
	"tuskfs/vfs/staging"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/statistics"
	"tuskfs/vfs/view"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// Options configure an FS. Only Cache is required.
type Options struct {
	Cache *cache.Cache
	// MetadataTTL is how old attributes and listings may be. Open always asks the store.
	MetadataTTL time.Duration
	// ListViews lists each data file's default view beside it.
	ListViews bool
	// Messages holds the protobuf messages that @message can name, beside the built-in ones.
	Messages *message.Registry
	// Share, if set, exchanges indexes with other machines.
	Share *indexshare.Share
	// Root, if set, lets a folder's view find out that the store starts inside a table.
	Root *dataset.Root
	// Release names the program's version. Two releases share no cache entries.
	Release string
	Log     *slog.Logger
	// Notify, if set, is told of each problem that fails no call. The log has them too.
	Notify func(error)
	// Statistics, if set, takes the place of Log and Notify.
	Statistics *statistics.Recorder
	// Scheduler, if set, is one that other namespaces over the same Cache use too.
	Scheduler *lazy.Scheduler
	// Tenant is set if those are other users'. It does not go with Share.
	Tenant *Tenant
}

// A Tenant is one of several users of a cache. They share only what is decoded from a single file that they can open.
type Tenant struct {
	// Name tells the tenants apart, and is fit to be a file's name. The store's name for a user will not do:
	// two principals can have the same.
	Name string
	// Source is the same for all tenants whose stores have the same root.
	Source string
}

// An FS is a store with views.
type FS struct {
	store         store.Store
	sources       *source.Opener
	views         *view.Maker
	listViews     bool
	recordFolders recent.Table[recordsKey, openRecords]
	acls          recent.Table[store.ACLSource, knownACL]
	// tenant is the Tenant's name, or "".
	tenant string
	// drafts is nil unless the FS is writable.
	drafts *staging.Area
}

// New returns the namespace of st. The caller closes the store and the cache after the last File.
func New(st store.Store, o Options) *FS {
	identity := st.Identity()
	if o.Share != nil {
		// Shared keys are the same for every user. Opening a source proves the right to what is kept under them.
		identity.User = ""
	}
	sources := &source.Opener{
		StatCache:  statcache.New(st, o.MetadataTTL),
		Cache:      o.Cache,
		Statistics: cmp.Or(o.Statistics, statistics.New(cmp.Or(o.Log, slog.New(slog.DiscardHandler)), o.Notify)),
		Root:       view.RootKey(o.Release, identity),
	}
	var tenant string
	if o.Tenant != nil {
		tenant, identity.User = o.Tenant.Name, ""
		sources.Root = sources.Root.With("tenant", tenant)
		sources.Common = new(view.RootKey(o.Release, identity).With("common", o.Tenant.Source))
	}
	return &FS{store: st, tenant: tenant, sources: sources, listViews: o.ListViews, views: &view.Maker{
		Datasets: &dataset.Finder{StatCache: sources.StatCache, Root: o.Root},
		Opener:   sources, Store: st, Scheduler: cmp.Or(o.Scheduler, lazy.NewScheduler(o.Cache)), Share: o.Share,
		Messages: cmp.Or(o.Messages, &message.Registry{}),
	}}
}

// User returns the store's name for the user.
func (fs *FS) User() string { return fs.store.Identity().User }

// Usage reports the store's capacity.
func (fs *FS) Usage(ctx context.Context) (store.Usage, error) { return fs.store.Usage(ctx) }

// Stats returns the present statistics.
func (fs *FS) Stats() statistics.Summary { return fs.sources.Statistics.Summary(fs.sources.Cache) }

// report records err unless its errno tells the whole story, and returns it.
func report(ctx context.Context, to *statistics.Recorder, path string, err error) error {
	if err == nil || errors.Is(err, io.EOF) || ctx.Err() != nil {
		return err
	}
	_, explained := errors.AsType[*name.Error](err)
	obvious := errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
	if explained || !obvious {
		to.Failure(path, err)
	}
	return err
}
