package vfs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"tuskfs/cache"
	"tuskfs/store"
	"tuskfs/vfs/staging"
	"tuskfs/vfs/statcache"
)

// ErrReadOnly means that a store cannot be written at all.
var ErrReadOnly = errors.New("this kind of source cannot be written")

var errView = fmt.Errorf("a view can only be overwritten: %w", syscall.EPERM)

// A Writer changes an FS. Once a change has begun, its context no longer stops it.
type Writer struct {
	fs        *FS
	store     store.Writable
	area      *staging.Area
	statCache *statcache.Cache
}

// Writer makes the FS writable, with spools in a cache.PrivateFolder. Call it once, before any other use.
func (fs *FS) Writer(ctx context.Context, private string) (*Writer, error) {
	st, ok := fs.store.(store.Writable)
	if !ok {
		return nil, ErrReadOnly
	}
	area, err := staging.Open(ctx, st, staging.Options{
		Dir: filepath.Join(private, "spool", fs.tenant), MakeRoom: func() bool { return cache.Yield(private) },
		Changed: fs.sources.StatCache.Forget, Failed: fs.sources.Statistics.Failure,
	})
	fs.drafts = area
	return &Writer{fs: fs, store: st, area: area, statCache: fs.sources.StatCache}, err
}

// Close returns once every file has been published, or has failed to be.
func (w *Writer) Close() error { return w.area.Close() }

// DraftNode describes a draft as it is now.
func DraftNode(d *staging.Draft) *Node {
	info, state, dirty := d.Describe()
	node := expiredNode(info)
	if state != staging.Settled {
		if node.Draft = d; dirty || state != staging.Live {
			node.version = nil
		}
	}
	return node
}

func expiredNode(info store.Info) *Node { return storedNode(statcache.Entry{Info: info}) }

// findDraft returns the node of the file that is being written at a path, or nil.
func (fs *FS) findDraft(name string) *Node {
	if fs.drafts != nil {
		if d := fs.drafts.Find(name); d != nil {
			return DraftNode(d)
		}
	}
	return nil
}

// withDrafts adds to a folder's list the files that are being written, and removes their temporary ones.
func (fs *FS) withDrafts(dir string, list func() ([]*Node, error)) ([]*Node, error) {
	if fs.drafts == nil {
		return list()
	}
	// A draft that is published meanwhile must be seen in one list or the other.
	var drafts []*Node
	taken := map[string]bool{}
	for _, d := range fs.drafts.In(dir) {
		node := DraftNode(d)
		drafts, taken[node.Name] = append(drafts, node), true
	}
	nodes, err := list()
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(nodes, func(n *Node) bool { return taken[n.Name] || fs.drafts.Hides(n.Name) })
	return append(nodes, drafts...), nil
}

// change makes a change to some paths, unless one lies in a .views folder.
func (w *Writer) change(ctx context.Context, do func() error, names ...string) error {
	for _, name := range names {
		if !w.fs.dirAt(ctx, name).writable() {
			return errView
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err := do()
	if errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.EEXIST) || errors.Is(err, context.Canceled) {
		return err // Programs ask for these on purpose.
	}
	return report(context.WithoutCancel(ctx), w.fs.sources.Statistics, names[0], err)
}

// Create starts a new file, which may take a view's name. The caller closes the draft.
func (w *Writer) Create(ctx context.Context, name string, perm store.Perm) (d *staging.Draft, err error) {
	err = w.change(ctx, func() error {
		d, err = w.area.Create(ctx, name, perm)
		return err
	}, name)
	return d, err
}

// Edit opens a file for writing. The caller closes the draft.
func (w *Writer) Edit(ctx context.Context, name string, intent staging.Intent) (d *staging.Draft, err error) {
	defer w.statCache.Forget(name) // The draft may show that what is remembered is outdated.
	err = w.change(ctx, func() error {
		d, err = w.area.Edit(ctx, name, intent)
		return err
	}, name)
	return d, err
}

// CheckWrite fails unless the user may change a stored file or folder.
func (w *Writer) CheckWrite(ctx context.Context, name string) error {
	if !w.fs.dirAt(ctx, name).writable() {
		return syscall.EACCES
	}
	return w.store.CheckWrite(ctx, name)
}

// Mkdir makes a folder and describes it.
func (w *Writer) Mkdir(ctx context.Context, name string, perm store.Perm) (*Node, error) {
	if err := w.change(ctx, func() error { return w.area.Mkdir(name, perm) }, name); err != nil {
		return nil, err
	}
	return w.fs.Lookup(context.WithoutCancel(ctx), name)
}

// Rmdir removes an empty folder.
func (w *Writer) Rmdir(ctx context.Context, name string) error {
	return w.change(ctx, func() error {
		defer w.statCache.ForgetAll()
		if info, err := w.store.Stat(ctx, name); err != nil {
			return err
		} else if !info.Mode.IsDir() {
			return syscall.ENOTDIR
		}
		return w.store.Remove(context.WithoutCancel(ctx), name)
	}, name)
}

// Remove deletes a file, into the trash if the store has one.
func (w *Writer) Remove(ctx context.Context, name string) error {
	return w.change(ctx, func() error { return w.explain(ctx, name, w.area.Remove(ctx, name)) }, name)
}

// Rename moves a file or folder. It may take a view's name. With replace it may take a file's or an empty folder's.
func (w *Writer) Rename(ctx context.Context, from, to string, replace bool) error {
	return w.change(ctx, func() error {
		if known, ok := w.statCache.Cached(from); ok && !known.Mode.IsDir() {
			defer w.statCache.Forget(from)
			defer w.statCache.Forget(to)
		} else {
			defer w.statCache.ForgetAll()
		}
		return w.explain(ctx, from, w.area.Rename(ctx, from, to, replace))
	}, from, to)
}

// explain turns the store's word that a view's name is missing into a refusal.
func (w *Writer) explain(ctx context.Context, name string, err error) error {
	if statcache.Absent(err) {
		if node, failed := w.fs.Lookup(ctx, name); failed == nil && node.IsView {
			return errView
		}
	}
	return err
}

// Change sets the attributes of the file or folder that node describes. It returns a node for the same bytes:
// one with the new attributes or, if another client has changed the bytes, an expired one with the old.
func (w *Writer) Change(ctx context.Context, name string, node *Node, c store.Change) (*Node, error) {
	if node.IsView {
		return nil, errView
	}
	var before store.Info
	err := w.change(ctx, func() (err error) {
		if node.Draft != nil {
			return node.Draft.Change(ctx, c)
		}
		defer w.statCache.Forget(name)
		before, err = staging.ChangeStored(w.store, name, node.ID, c)
		return err
	}, name)
	if err != nil {
		return nil, err
	} else if node.Draft != nil {
		return DraftNode(node.Draft), nil
	}
	after, err := w.fs.Lookup(context.WithoutCancel(ctx), name)
	if err != nil || !node.Same(expiredNode(before)) || after.ID != node.ID || after.Size != node.Size {
		return expiredNode(node.Info), nil
	}
	return after, nil
}
