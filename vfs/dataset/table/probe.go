package table

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
)

// A Probe looks into a folder that may hold a table.
type Probe struct {
	Files snapshot.Files
	Path  string
	// Entries is the folder's listing, unless Toward is set. Then each name costs a Stat.
	Entries []store.Info
	// Toward is set for a folder above the one that is read: it names the entry that leads there.
	Toward string
}

// HasFolder tells whether the folder has a folder of that name.
func (p Probe) HasFolder(ctx context.Context, name string) (bool, error) {
	if p.Toward == "" {
		info, ok := search(p.Entries, name)
		return ok && info.Mode.IsDir(), nil
	}
	info, err := p.Files.Stat(ctx, path.Join(p.Path, name))
	if isAbsent(err) {
		return false, nil
	}
	return err == nil && info.Mode.IsDir(), err
}

// Holds tells whether the folder has a folder of that name, with an entry whose name matches.
func (p Probe) Holds(ctx context.Context, name string, matches func(string) bool) (bool, error) {
	if has, err := p.HasFolder(ctx, name); !has {
		return false, err
	}
	entries, err := p.Files.List(ctx, path.Join(p.Path, name))
	if isAbsent(err) {
		err = nil
	}
	return slices.ContainsFunc(entries, func(info store.Info) bool { return matches(info.Name) }), err
}

func search(entries []store.Info, name string) (store.Info, bool) {
	at, ok := slices.BinarySearchFunc(entries, name, func(info store.Info, name string) int {
		return strings.Compare(info.Name, name)
	})
	if !ok {
		return store.Info{}, false
	}
	return entries[at], true
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
