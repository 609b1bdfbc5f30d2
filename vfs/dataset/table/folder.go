package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
)

// ErrMissing means that a table names a file that is not there. It is not fs.ErrNotExist, because the table is.
var ErrMissing = errors.New("it is missing")

// A Folder is the only way from a table's metadata to its files. It takes paths below the table's folder and no
// others, sees each folder as one listing found it, and notes what was used. It is safe for concurrent use.
type Folder struct {
	files snapshot.Files
	root  string

	listings lazyMap[string, []store.Info]
	mu       sync.Mutex
	// used holds the folders that were listed and the files that were found.
	used map[string]store.Info
	// prefix is what Locate took off last.
	prefix string
}

// NewFolder returns the Folder of the table at root.
func NewFolder(files snapshot.Files, root string) *Folder {
	return &Folder{files: files, root: root, used: map[string]store.Info{}}
}

// List returns the entries of a folder, or of the table's own for ".".
func (f *Folder) List(ctx context.Context, name string) ([]store.Info, error) {
	return f.listings.get(ctx, name, func() ([]store.Info, error) {
		info, err := f.stat(ctx, name)
		if err != nil {
			return nil, err
		}
		entries, err := f.files.List(ctx, path.Join(f.root, name))
		if isAbsent(err) {
			return nil, fmt.Errorf("%s: %w", name, ErrMissing)
		}
		f.use(name, info)
		return entries, err
	})
}

func (f *Folder) stat(ctx context.Context, name string) (store.Info, error) {
	if name != "." {
		if clean, err := Below(name); err != nil || clean != name {
			return store.Info{}, Outside(name)
		}
		entries, err := f.List(ctx, path.Dir(name))
		if info, ok := search(entries, path.Base(name)); ok || err != nil {
			return info, err
		}
	}
	// A commit that is newer than a folder's listing may have added to it.
	info, err := f.files.Stat(ctx, path.Join(f.root, name))
	if isAbsent(err) {
		err = fmt.Errorf("%s: %w", name, ErrMissing)
	}
	return info, err
}

// file describes a file, and keeps no note of it.
func (f *Folder) file(ctx context.Context, name string) (store.Info, error) {
	info, err := f.stat(ctx, name)
	if errors.Is(err, ErrMissing) || err == nil && info.Mode.IsDir() {
		return info, fmt.Errorf("it needs %s, but %w", name, ErrMissing)
	}
	return info, err
}

// find describes a file as it was when it was first found.
func (f *Folder) find(ctx context.Context, name string) (store.Info, error) {
	info, err := f.file(ctx, name)
	if err != nil {
		return info, err
	}
	return f.use(name, info), nil
}

func (f *Folder) use(name string, info store.Info) store.Info {
	f.mu.Lock()
	defer f.mu.Unlock()
	if first, ok := f.used[name]; ok {
		return first
	}
	f.used[name] = info
	return info
}

// Uses returns the folders and files that were used so far, other than data files, sorted by path.
func (f *Folder) Uses() []store.Info {
	f.mu.Lock()
	defer f.mu.Unlock()
	uses := make([]store.Info, 0, len(f.used))
	for _, name := range slices.Sorted(maps.Keys(f.used)) {
		uses = append(uses, f.used[name])
	}
	return uses
}

// Locate finds a file that the metadata names by an absolute URL, without saying where the table was then.
// It returns the longest end of the URL's path that leads to a file of that size below the table's folder.
func (f *Folder) Locate(ctx context.Context, absolute string, size int64) (string, error) {
	f.mu.Lock()
	known := f.prefix
	f.mu.Unlock()
	if rest, ok := strings.CutPrefix(absolute, known); ok && known != "" {
		return Below(rest)
	}
	const maxDepth = 1000 // as in HDFS
	for rest, more := absolute, strings.Count(absolute, "/") <= maxDepth; more; _, rest, more = strings.Cut(rest, "/") {
		if clean, err := Below(rest); err != nil || clean != rest {
			continue
		}
		info, err := f.file(ctx, rest)
		if err != nil && !errors.Is(err, ErrMissing) {
			return "", err
		}
		if err == nil && (info.Size == size || size == AnySize) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.prefix = strings.TrimSuffix(absolute, rest)
			return rest, nil
		}
	}
	return "", fmt.Errorf("it needs %.300q, but that is outside its folder, or %w", absolute, ErrMissing)
}

// AnySize tells Locate that the size is not known.
const AnySize = -1
