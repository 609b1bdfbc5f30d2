package vfs

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"tuskfs/store"
	"tuskfs/vfs/source"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/view"
	"tuskfs/vfs/view/name"
)

// A dir is a folder, stored or virtual. A path is resolved by entering one after another.
type dir interface {
	// enter returns the folder with a name in this one. If there is none, that folder's find and open fail.
	enter(ctx context.Context, base string) dir
	find(ctx context.Context, base string, q query) (item, error)
	open(ctx context.Context) (Listing, error)
	// storedPath returns the stored folder that this one is, or shows.
	storedPath() string
	writable() bool
}

// A query tells how to find a name.
type query struct {
	// open asks the store afresh, and fails unless the user may read what is found.
	open bool
	// showBare, if set, tells whether a view with a bare name exists for this caller.
	showBare func() bool
}

// An item is what a name leads to. The finder calls either file or close.
type item interface {
	node() *Node
	// file is only for an item that was found by a query with open.
	file(path string) File
	close()
}

func (fs *FS) dirAt(ctx context.Context, name string) dir {
	var d dir = storedDir{fs, "/"}
	for base := range strings.SplitSeq(name, "/") {
		if base != "" {
			d = d.enter(ctx, base)
		}
	}
	return d
}

func (fs *FS) find(ctx context.Context, name string, q query) (item, error) {
	parent, base := path.Split(name)
	found, err := source.DespiteChanges(func() (item, error) { return fs.dirAt(ctx, parent).find(ctx, base, q) })
	if statcache.Absent(err) && asNameError(err) == nil {
		err = cmp.Or(fs.slashInOption(ctx, name), err)
	}
	if misnamed := asNameError(err); misnamed != nil {
		misnamed.Path = name
	}
	return found, report(ctx, fs.sources.Statistics, name, err)
}

// slashInOption explains a missing path that looks like a view's name with a "/" in an option, or returns nil.
func (fs *FS) slashInOption(ctx context.Context, missing string) error {
	for at := missing; strings.Contains(at, "@"); at = path.Dir(at) {
		base := path.Base(at)
		if name.EndsInValue(base) && slices.Collect(view.Readings(base)) == nil && fs.sources.StatCache.Lacks(ctx, at) {
			return name.Errorf(`%q has no view's extension; in an option's value, write a "/" as %%2F`, base)
		}
	}
	return nil
}

// Lookup describes a path, from attributes that may be as old as the TTL. It decodes no more than a file's head.
func (fs *FS) Lookup(ctx context.Context, name string) (*Node, error) {
	return fs.LookupIf(ctx, name, nil)
}

// LookupIf is Lookup for a caller that may be about to create the file. A view with a bare name, which has
// no options and is outside .views, exists only if showBare says so. Otherwise its source is not even read.
func (fs *FS) LookupIf(ctx context.Context, name string, showBare func() bool) (*Node, error) {
	if node := fs.findDraft(name); node != nil {
		return node, nil
	}
	found, err := fs.find(ctx, name, query{showBare: showBare})
	if err != nil {
		return nil, err
	}
	defer found.close()
	return found.node(), nil
}

// Open opens what a path means at this moment, and fails unless the user may read it.
func (fs *FS) Open(ctx context.Context, name string) (File, error) {
	found, err := fs.find(ctx, name, query{open: true})
	if err != nil {
		return nil, err
	}
	return found.file(name), nil
}

// FoldersAbove asks the store afresh about each folder on the way to a path, from "/" down.
func (fs *FS) FoldersAbove(ctx context.Context, name string) ([]store.Info, error) {
	stored := fs.dirAt(ctx, name).storedPath()
	folders := make([]store.Info, strings.Count(stored, "/"))
	group, ctx := errgroup.WithContext(ctx)
	for i := len(folders) - 1; i >= 0; i-- {
		above := path.Dir(stored)
		stored = above
		group.Go(func() error {
			info, err := fs.store.Stat(ctx, above)
			folders[i] = info.At(above)
			return err
		})
	}
	return folders, group.Wait()
}
