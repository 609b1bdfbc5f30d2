package vfs

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"
	"syscall"

	"tuskfs/store"
	"tuskfs/vfs/dataset"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/source"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/view"
	"tuskfs/vfs/view/name"
)

// A storedDir is one of the store's own folders, with the views that open by name in it.
type storedDir struct {
	fs   *FS
	path string
}

func (d storedDir) storedPath() string { return d.path }

func (storedDir) writable() bool { return true }

func (d storedDir) enter(ctx context.Context, base string) dir {
	if d.isMirror(ctx, base) {
		return mirrorDir{stored: d, top: d.path}
	}
	if d.isRecords(ctx, base) {
		return recordsDir{stored: d, base: base}
	}
	return storedDir{d.fs, path.Join(d.path, base)}
}

func (d storedDir) isRecords(ctx context.Context, base string) bool {
	return strings.HasSuffix(base, view.RecordsExt) && d.lacks(ctx, base)
}

func (d storedDir) isMirror(ctx context.Context, base string) bool {
	return base == name.ViewsDir && d.lacks(ctx, base)
}

func (d storedDir) lacks(ctx context.Context, base string) bool {
	return d.fs.sources.StatCache.Lacks(ctx, path.Join(d.path, base))
}

func (d storedDir) source(ctx context.Context, base string, q query) (*source.Source, error) {
	if q.open {
		return d.fs.sources.Open(ctx, path.Join(d.path, base))
	}
	return d.fs.sources.Stat(ctx, path.Join(d.path, base))
}

// find lets a real file win over a view of the same name.
func (d storedDir) find(ctx context.Context, base string, q query) (item, error) {
	if d.isMirror(ctx, base) {
		return mirrorDir{stored: d, top: d.path}.find(ctx, "", q)
	}
	s, err := d.source(ctx, base, q)
	if !statcache.Absent(err) {
		return storedItem{d.fs.sources, s, storedNode(s.Entry)}, err
	}
	found, err := d.findView(ctx, base, q)
	if err == nil && q.open && found.node().Mode.IsDir() {
		found.close()
		return nil, &os.PathError{Op: "open", Path: path.Join(d.path, base), Err: syscall.EISDIR}
	}
	return found, err
}

// findView returns a viewItem.
func (d storedDir) findView(ctx context.Context, base string, q query) (item, error) {
	for reading := range view.Readings(base) {
		s, err := d.source(ctx, reading.Source, q)
		isFile := err == nil && !s.Mode.IsDir()
		folderInfo := reading.Output.Ext == view.InfoExt && (err == nil && !isFile || errors.Is(err, syscall.EISDIR))
		switch {
		case err != nil && !statcache.Absent(err) && !errors.Is(err, syscall.EISDIR):
			return nil, err
		case !isFile && !folderInfo && reading.Source != name.AllParts:
		case reading.Bare() && q.showBare != nil && !q.showBare():
			return nil, name.Errorf("on a writable mount this name is kept free for a real file; "+
				"for the view, use %s@%s or %s/%s", reading.Source, reading.Output.Ext, name.ViewsDir, base)
		case isFile:
			return d.viewOfFile(ctx, s, base, reading)
		case reading.Source != name.AllParts:
			return d.infoOfFolder(ctx, base, reading)
		default:
			return d.viewOfFolder(ctx, base, reading, q)
		}
	}
	return nil, d.missing(base)
}

func (d storedDir) missing(base string) error {
	return &os.PathError{Op: "open", Path: path.Join(d.path, base), Err: syscall.ENOENT}
}

func asNameError(err error) *name.Error {
	misnamed, _ := errors.AsType[*name.Error](err)
	return misnamed
}

// viewOfFile takes s over.
func (d storedDir) viewOfFile(ctx context.Context, s *source.Source, base string, reading name.Name) (item, error) {
	// The options come first, so that a name such as user@host.txt stays free even if the file user cannot be read.
	options, err := reading.Options()
	if err == nil {
		err = s.Detect(ctx)
	}
	var v *view.View
	if err == nil {
		v, err = d.fs.views.OfFile(ctx, s, options)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return viewItem{d.fs.sources, v, viewNode(v, s.Entry, base, strings.TrimPrefix(base, reading.Source))}, nil
}

func (d storedDir) viewOfFolder(ctx context.Context, base string, reading name.Name, q query) (item, error) {
	folder, err := d.fs.sources.StatCache.Stat(ctx, d.path)
	if err != nil {
		return nil, err
	}
	options, err := reading.Options()
	if err != nil {
		return nil, err
	}
	v, err := d.fs.views.OfFolder(ctx, dataset.Request{Path: d.path, Info: folder.Info, Options: options, Fresh: q.open})
	if err != nil {
		return nil, err
	}
	return viewItem{d.fs.sources, v, viewNode(v, folder, base, "/"+base)}, nil
}

// infoOfFolder returns the info view of a folder in this one.
func (d storedDir) infoOfFolder(ctx context.Context, base string, reading name.Name) (item, error) {
	options, err := reading.Options()
	if err != nil {
		return nil, err
	}
	folder, err := d.fs.sources.Stat(ctx, path.Join(d.path, reading.Source))
	if err != nil {
		return nil, err
	}
	v, err := d.fs.views.AboutFolder(ctx, folder.Path, folder.Info, options)
	if err != nil {
		return nil, err
	}
	return viewItem{d.fs.sources, v, viewNode(v, folder.Entry, base, strings.TrimPrefix(base, reading.Source))}, nil
}

func (d storedDir) open(ctx context.Context) (Listing, error) {
	nodes, err := d.fs.withDrafts(d.path, func() ([]*Node, error) { return d.list(ctx) })
	return nodeList(nodes), err
}

func (d storedDir) list(ctx context.Context) ([]*Node, error) {
	listing, err := d.fs.sources.StatCache.List(ctx, d.path, false)
	var views []*Node
	if err == nil && d.fs.listViews {
		mark := ""
		if d.fs.drafts != nil {
			mark = "@" // A listed name must exist for every caller: see LookupIf.
		}
		views, err = d.defaultViews(ctx, listing, mark)
	}
	if err != nil {
		return nil, err
	}
	nodes := make([]*Node, 0, len(listing.Infos))
	for i := range listing.Infos {
		if nodes = append(nodes, storedNode(listing.Entry(i))); views != nil && views[i] != nil {
			nodes = append(nodes, views[i])
		}
	}
	return nodes, nil
}

// defaultViews returns each entry's default view, or nil where it has none or a real file has taken its name.
// mark goes before the extension.
func (d storedDir) defaultViews(ctx context.Context, listing statcache.Listing, mark string) ([]*Node, error) {
	defaultView := func(ctx context.Context, i int) (*Node, error) {
		base := listing.Infos[i].Name
		s := d.fs.sources.Known(path.Join(d.path, base), listing.Entry(i))
		defer s.Close()
		output, has, err := defaultOutput(ctx, s)
		suffix := mark + output.Ext
		if _, taken := listing.Find(base + suffix); taken || !has {
			return nil, err
		}
		v, err := d.fs.views.OfFile(ctx, s, name.Plain(output))
		if err != nil {
			return nil, err
		}
		return viewNode(v, s.Entry, base+suffix, suffix), nil
	}
	return inorder.Collect(inorder.Files(ctx, len(listing.Infos), func(ctx context.Context, i int) (*Node, error) {
		node, err := source.DespiteChanges(func() (*Node, error) { return defaultView(ctx, i) })
		if errors.Is(err, store.ErrChanged) {
			return nil, nil // It is shown as it is.
		}
		return node, err
	}))
}

// defaultOutput returns the output of a source's default view, or false if it is shown as it is.
// A file that cannot be opened is shown as it is, so that its reader learns why.
func defaultOutput(ctx context.Context, s *source.Source) (name.Output, bool, error) {
	if s.Mode.IsDir() || name.Hidden(path.Base(s.Path), false) {
		return name.Output{}, false, nil
	}
	err := s.Detect(ctx)
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrChanged) || ctx.Err() != nil {
		return name.Output{}, false, errors.Join(err, ctx.Err())
	}
	return view.OutputFor(s.Kind), view.NeedsView(s.Kind), nil
}
