// Package dataset turns a folder into a snapshot: the data files under it that a view's options select.
package dataset

import (
	"context"
	"slices"
	"strings"

	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/dataset/table"
	"tuskfs/vfs/source"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/view/name"
)

// A Finder makes the snapshots of one user's folders. It is safe for concurrent use.
type Finder struct {
	StatCache *statcache.Cache
	// Root may be nil for a store that is a whole file system.
	Root *Root

	tables table.Cache
}

// A Request tells which snapshot is wanted.
type Request struct {
	// Path and Info are a folder's, or a single file's.
	Path    string
	Info    store.Info
	Options name.Options
	// Fresh asks the store, and not the stat cache.
	Fresh bool
}

// Open finds the data files under a folder, in bytewise order of their paths. A file is its own one part.
// An option that does not fit the folder gives a *name.Error.
func (f *Finder) Open(ctx context.Context, r Request) (*snapshot.Snapshot, error) {
	if !r.Info.Mode.IsDir() {
		return &snapshot.Snapshot{Parts: []snapshot.Part{{Path: r.Path, Info: r.Info}}}, nil
	}
	// A commit may replace a table's metadata between the listing and the read.
	return source.DespiteChanges(func() (*snapshot.Snapshot, error) {
		w := &walk{Request: r, Finder: f, files: &files{statCache: f.StatCache, fresh: r.Fresh}}
		r.Fresh = true
		return &w.found, w.run(ctx)
	})
}

func (w *walk) run(ctx context.Context) error {
	w.found.Uses = []store.Info{w.Info}
	if err := w.listAll(ctx); err != nil {
		return err
	}
	if w.Options.Version != "" && w.found.Table == nil {
		return name.Errorf("@version needs a Delta Lake or Iceberg table, and no @files")
	}
	w.settlePartitions()
	slices.SortStableFunc(w.found.Parts, func(a, b snapshot.Part) int { return strings.Compare(a.Path, b.Path) })
	unifyKeys(w.found.Parts)
	for _, part := range w.found.Parts {
		w.found.Keys = appendKeys(w.found.Keys, part.Partitions)
	}
	return nil
}
