package dataset

import (
	"context"
	"io/fs"
	"sync"

	"tuskfs/store"
	"tuskfs/vfs/statcache"
)

// files is the store as one walk sees it: each folder is listed once.
type files struct {
	statCache *statcache.Cache
	fresh     bool
	listings  sync.Map
}

func (f *files) Stat(ctx context.Context, name string) (store.Info, error) {
	entry, err := f.statCache.Stat(ctx, name)
	return entry.Info, err
}

func (f *files) List(ctx context.Context, name string) ([]store.Info, error) {
	if infos, ok := f.listings.Load(name); ok {
		return infos.([]store.Info), nil
	}
	listing, err := f.statCache.List(ctx, name, f.fresh)
	if err == nil {
		f.listings.Store(name, listing.Infos)
	}
	return listing.Infos, err
}

func (f *files) Open(ctx context.Context, name string) (store.File, error) {
	file, _, err := f.statCache.Open(ctx, name)
	return file, err
}

// filesAbove is files for the folders above the one that is read. That a name is absent there is taken from the
// stat cache, since every walk asks for the same few names.
type filesAbove struct{ *files }

func (f filesAbove) Stat(ctx context.Context, name string) (store.Info, error) {
	if f.statCache.Lacks(ctx, name) {
		return store.Info{}, fs.ErrNotExist
	}
	return f.files.Stat(ctx, name)
}
