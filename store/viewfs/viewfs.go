// Package viewfs joins folders of several stores into one tree, as Hadoop's client-side mount tables do.
package viewfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
)

// A Target is a path in a file system.
type Target struct {
	// FileSystem is the URL of its "/".
	FileSystem string
	Path       string
}

// A Table holds targets by the paths that show them. The target of "/" gets whatever no other does.
type Table map[string]Target

// Resolve returns the link that covers a path, and where the path leads.
func (t Table) Resolve(name string) (link string, target Target, ok bool) {
	for link = name; ; link = path.Dir(link) {
		if target, ok = t[link]; ok {
			target.Path = path.Join(target.Path, strings.TrimPrefix(name, link))
			return link, target, true
		}
		if link == "/" {
			return "", Target{}, false
		}
	}
}

// Children returns the names in a folder that lead to links.
func (t Table) Children(dir string) []string {
	names := map[string]bool{}
	for link := range t {
		if rest, ok := strings.CutPrefix(link, strings.TrimSuffix(dir, "/")+"/"); ok && rest != "" {
			name, _, _ := strings.Cut(rest, "/")
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// A Store is a folder of a mount table that has links below it.
type Store struct {
	table      Table
	root, user string
	connect    func(ctx context.Context, fileSystem string) (store.Store, error)
	started    time.Time
	stores     sync.Map // store.Store by file system
}

// New returns the store whose "/" is the folder root of a table. It connects to each file system when that is first
// used, so one that is down leaves the others working.
func New(table Table, root, user string, connect func(context.Context, string) (store.Store, error)) *Store {
	return &Store{table: table, root: root, user: user, connect: connect, started: time.Now()}
}

// Identity implements store.Store.
func (s *Store) Identity() store.Identity {
	return store.Identity{Cluster: fmt.Sprint("viewfs ", s.table), User: s.user}
}

// A destination is where a path leads.
type destination struct {
	store.Store
	link, path string
}

// adopt gives a file its name in the view, and an id that no other file system's file has.
func (d destination) adopt(info store.Info, name string) store.Info {
	info.Name, info.ID = name, hadoop.DeriveID(info.ID, d.link)
	return info
}

func (s *Store) full(name string) string { return path.Join(s.root, path.Clean("/"+name)) }

func (s *Store) resolve(ctx context.Context, full string) (destination, error) {
	link, target, ok := s.table.Resolve(full)
	if !ok {
		return destination{}, &fs.PathError{Op: "find", Path: full, Err: syscall.ENOENT}
	}
	known, ok := s.stores.Load(target.FileSystem)
	if !ok {
		fresh, err := s.connect(ctx, target.FileSystem)
		if err != nil {
			return destination{}, err
		}
		if known, ok = s.stores.LoadOrStore(target.FileSystem, fresh); ok {
			_ = fresh.Close() // Another call got there first.
		}
	}
	return destination{known.(store.Store), link, target.Path}, nil
}

const tableFolderMode = fs.ModeDir | 0o555

// folder describes a folder that exists only in the table.
func (s *Store) folder(full string) store.Info {
	return store.Info{
		Name: path.Base(full), ID: hadoop.DeriveID(0, full), Mode: tableFolderMode,
		Owner: s.user, Group: s.user, ModTime: s.started, AccessTime: s.started,
	}
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (store.Info, error) {
	return s.stat(ctx, s.full(name))
}

func (s *Store) stat(ctx context.Context, full string) (store.Info, error) {
	inTable := len(s.table.Children(full)) > 0
	p, err := s.resolve(ctx, full)
	var info store.Info
	if err == nil {
		info, err = p.Stat(ctx, p.path)
	}
	switch {
	case inTable && (errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode.IsDir()):
		return s.folder(full), ctx.Err()
	case err != nil:
		return store.Info{}, err
	}
	return p.adopt(info, path.Base(full)), nil
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, name string) ([]store.Info, error) {
	full := s.full(name)
	children := s.table.Children(full)
	p, err := s.resolve(ctx, full)
	var infos []store.Info
	if err == nil {
		infos, err = p.List(ctx, p.path)
	}
	if err != nil && (len(children) == 0 || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	infos = slices.DeleteFunc(infos, func(info store.Info) bool { return slices.Contains(children, info.Name) })
	for i, info := range infos {
		infos[i] = p.adopt(info, info.Name)
	}
	for _, child := range children {
		info, err := s.stat(ctx, path.Join(full, child))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil { // Whoever enters it gets the error.
			info = s.folder(path.Join(full, child))
		}
		infos = append(infos, info)
	}
	return hadoop.Sorted(infos), ctx.Err()
}

type file struct {
	store.File
	info store.Info
}

func (f file) Info() store.Info { return f.info }

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	full := s.full(name)
	if len(s.table.Children(full)) > 0 {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.EISDIR}
	}
	p, err := s.resolve(ctx, full)
	if err != nil {
		return nil, err
	}
	f, err := p.Open(ctx, p.path)
	if err != nil {
		return nil, err
	}
	return file{f, p.adopt(f.Info(), path.Base(full))}, nil
}

// ACL implements store.Store.
func (s *Store) ACL(ctx context.Context, name string) (store.ACL, error) {
	return ask(ctx, s, name, store.Store.ACL, store.NewACL(tableFolderMode))
}

// Quotas implements store.Store.
func (s *Store) Quotas(ctx context.Context, name string) (store.Quotas, error) {
	return ask(ctx, s, name, store.Store.Quotas, store.Quotas{})
}

// ask passes a call on to the store that has a path. ofTable is the answer for a folder that exists only in the table.
func ask[T any](
	ctx context.Context, s *Store, name string, call func(store.Store, context.Context, string) (T, error), ofTable T,
) (answer T, err error) {
	full := s.full(name)
	p, err := s.resolve(ctx, full)
	if err == nil {
		answer, err = call(p.Store, ctx, p.path)
	}
	if errors.Is(err, fs.ErrNotExist) && len(s.table.Children(full)) > 0 {
		return ofTable, ctx.Err()
	}
	return answer, err
}

// Usage implements store.Store. It adds up the file systems that have been used.
func (s *Store) Usage(ctx context.Context) (total store.Usage, err error) {
	for _, member := range s.stores.Range {
		usage, err := member.(store.Store).Usage(ctx)
		if err != nil {
			return store.Usage{}, err
		}
		total.Capacity += usage.Capacity
		total.Used += usage.Used
		total.Free += usage.Free
	}
	return total, nil
}

// Close implements store.Store.
func (s *Store) Close() (err error) {
	for _, member := range s.stores.Range {
		err = errors.Join(err, member.(store.Store).Close())
	}
	return err
}
