package vfs

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"tuskfs/decoders/codec"
	"tuskfs/store"
	"tuskfs/vfs/viewname"
)

// parallelFiles is how many files are looked at together, to hide round trips.
const parallelFiles = 8

// List describes a folder's entries. Outside .views they are the store's own, unless views are to be listed.
func (fs *FS) List(ctx context.Context, dir string) ([]*Node, error) {
	list := fs.list
	if fs.drafts != nil {
		list = fs.listWithDrafts
	}
	nodes, err := list(ctx, dir)
	return nodes, fs.report(ctx, dir, err)
}

func (fs *FS) list(ctx context.Context, dir string) ([]*Node, error) {
	stored, mirror := fs.mirrored(ctx, dir)
	listing, err := fs.meta.list(ctx, stored, false)
	if err != nil {
		return nil, err
	}
	views := make([]*Node, len(listing.entries))
	if mirror || fs.listViews {
		mark := ""
		if !mirror && fs.drafts != nil {
			mark = "@" // A listed name must exist for every caller: see LookupIf.
		}
		if err := fs.findDefaultViews(ctx, stored, mark, listing, views); err != nil {
			return nil, err
		}
	}
	nodes := make([]*Node, 0, len(listing.entries))
	for i, info := range listing.entries {
		node := fs.storedNode(answer{asked: listing.asked, info: info})
		if !mirror {
			nodes = append(nodes, node)
		} else if views[i] == nil && !viewname.Hidden(info.Name, info.Mode.IsDir()) {
			nodes = append(nodes, mirrorNode(node, dir))
		}
		if views[i] != nil {
			nodes = append(nodes, views[i])
		}
	}
	return nodes, nil
}

// findDefaultViews sets each entry's default view, where it has one and no real file has taken its name.
// mark goes before the extension.
func (fs *FS) findDefaultViews(ctx context.Context, dir, mark string, listing answer, views []*Node) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for i, info := range listing.entries {
		group.Go(func() error {
			view, err := despiteChanges(func() (*Node, error) {
				s := fs.newSource(path.Join(dir, info.Name), answer{asked: listing.asked, info: info}, nil)
				defer s.close()
				ext, err := s.defaultExt(ctx)
				if _, taken := findEntry(listing.entries, info.Name+mark+string(ext)); taken || ext == "" {
					return nil, err
				}
				return s.viewNode(mark+string(ext), viewname.Plain(ext)), err
			})
			if views[i] = view; errors.Is(err, store.ErrChanged) {
				return nil // It is shown as it is.
			}
			return err
		})
	}
	return group.Wait()
}

// defaultExt returns the extension of the source's default view, or "" if it is shown as it is.
// A file that cannot be opened is shown as it is, so that its reader learns why.
func (s *source) defaultExt(ctx context.Context) (viewname.Ext, error) {
	if s.info.Mode.IsDir() || viewname.Hidden(path.Base(s.path), false) {
		return "", nil
	}
	switch err := s.detect(ctx); {
	case errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrChanged) || ctx.Err() != nil:
		return "", errors.Join(err, ctx.Err())
	case s.kind.Format() != nil:
		return viewname.JSONL, nil
	case s.kind.Codec != codec.None:
		return viewname.Text, nil
	}
	return "", nil
}

// mirrored returns the stored path that a path inside a .views folder mirrors, or else the path itself.
func (fs *FS) mirrored(ctx context.Context, name string) (string, bool) {
	const step = "/" + viewname.ViewsDir + "/"
	for at := 0; ; {
		next := strings.Index(name[at:]+"/", step)
		if next < 0 {
			return name, false
		}
		start := at + next
		at = start + len(step) - 1
		if fs.meta.lacks(ctx, name[:at]) {
			return path.Join("/", name[:start], name[at:]), true
		}
	}
}

// resolveMirrored resolves a path inside a .views folder.
func (fs *FS) resolveMirrored(ctx context.Context, name, stored string, open bool) (*target, error) {
	t, err := fs.resolveStored(ctx, stored, open, nil)
	if err != nil {
		return nil, err
	}
	shown, err := fs.shownInMirror(ctx, name, stored, t)
	if err == nil && !shown {
		err = &os.PathError{Op: "open", Path: name, Err: syscall.ENOENT}
	}
	if err != nil {
		t.close()
		return nil, err
	}
	t.node = mirrorNode(t.node, name)
	return t, nil
}

func (fs *FS) shownInMirror(ctx context.Context, name, stored string, t *target) (bool, error) {
	steps := strings.Split(name, "/")
	below := steps[slices.Index(steps, viewname.ViewsDir)+1:]
	for i, step := range below {
		if viewname.Hidden(step, i < len(below)-1 || t.node.Mode.IsDir()) {
			return false, nil
		}
	}
	if t.node.View != nil {
		return true, nil
	}
	ext, err := t.source.defaultExt(ctx)
	return ext == "" || !fs.meta.lacks(ctx, stored+string(ext)), err
}

// mirrorNode gives a folder inside .views an ID of its own, or tree walkers would see a loop.
func mirrorNode(node *Node, name string) *Node {
	if node.Mode.IsDir() {
		top, _, _ := strings.Cut(name, "/"+viewname.ViewsDir)
		node.ID = derivedID(node.ID, viewname.ViewsDir+top)
	}
	return node
}
