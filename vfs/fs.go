// Package vfs is the namespace that tuskfs shows: a store's own files, and views of them that open by name.
//
// It knows nothing of the kernel. Paths are those of package store, and everything is safe for concurrent use.
package vfs

import (
	"context"
	"log/slog"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/message"
	"tuskfs/encoders"
	"tuskfs/store"
	"tuskfs/vfs/lazy"
	"tuskfs/vfs/staging"
)

// indexVersion changes whenever a decoder cuts other splits or a stored entry changes its layout.
const indexVersion = 1

// Options configure an FS. Only Cache is required.
type Options struct {
	Cache *cache.Cache
	// MetadataTTL is how old attributes and listings may be. Open always asks the store.
	MetadataTTL time.Duration
	// ListViews lists each data file's default view beside it.
	ListViews bool
	// Messages holds the protobuf messages that @message can name, beside the built-in ones.
	Messages *message.Registry
	// Sharing, if set, exchanges indexes with other machines.
	Sharing *Sharing
	// IndexOnly suits an FS that is there to make indexes: decoded data stays off the disk.
	IndexOnly bool
	// Release names the program's version. Two releases share no cache entries.
	Release string
	Log     *slog.Logger
}

// An FS is a store with views.
type FS struct {
	store     store.Store
	meta      *metadata
	cache     *cache.Cache
	views     *lazy.Pool
	messages  *message.Registry
	listViews bool
	sharing   *Sharing
	indexOnly bool
	// root is the key that all others derive from.
	root    cache.Key
	journal *journal
	// drafts is nil unless the FS is writable.
	drafts *staging.Area
}

// New returns the namespace of st. The caller closes the store and the cache after the last Handle.
func New(st store.Store, o Options) *FS {
	if o.Messages == nil {
		o.Messages = &message.Registry{}
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	return &FS{
		store:     st,
		meta:      newMetadata(st, o.MetadataTTL),
		cache:     o.Cache,
		views:     lazy.NewPool(o.Cache),
		messages:  o.Messages,
		listViews: o.ListViews,
		sharing:   o.Sharing,
		indexOnly: o.IndexOnly,
		root:      cache.Key{}.With(indexVersion, encoders.Version, o.Release, o.Sharing.identity(st)),
		journal:   newJournal(o.Log),
	}
}

// Usage reports the store's capacity.
func (fs *FS) Usage(ctx context.Context) (store.Usage, error) { return fs.store.Usage(ctx) }
