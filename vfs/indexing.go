package vfs

import (
	"context"

	"tuskfs/vfs/viewname"
)

// An IndexJob is a file or a view to pass to Index.
type IndexJob struct {
	Path string
	// SourceBytes is about how much there is to fetch.
	SourceBytes int64
}

// IndexJobs returns a job for a file or a view, or one for each data file under a folder.
func (fs *FS) IndexJobs(ctx context.Context, name string) ([]IndexJob, error) {
	t, err := fs.resolve(ctx, name, false, nil)
	if err != nil {
		return nil, err
	}
	defer t.close()
	if t.node.View != nil {
		_, total := (&ViewHandle{target: t}).progress()
		return []IndexJob{{Path: name, SourceBytes: total}}, nil
	}
	parts, err := fs.partsOf(ctx, name, t.node)
	jobs := make([]IndexJob, len(parts))
	for i, p := range parts {
		jobs[i] = IndexJob{Path: p.path, SourceBytes: p.info.Size}
	}
	return jobs, err
}

// Index sizes a view, or a file's default view, and returns that view's path and size.
// The path is empty for a file that needs no view.
func (fs *FS) Index(ctx context.Context, name string) (view string, size int64, err error) {
	h, err := fs.Open(ctx, name)
	if err != nil {
		return "", 0, err
	}
	defer h.Close()
	switch h := h.(type) {
	case *ViewHandle:
		// Only the indexes themselves can be shared, so the pass must not stop at what this machine derived from them.
		h.size.Store(Unsized)
		fs.cache.Remove(h.Node().View.endsKey(), h.Node().View.class)
		size, err = h.Size(ctx)
		return name, size, err
	case *FileHandle:
		ext, err := h.defaultExt(ctx)
		if err != nil || ext == "" {
			return "", 0, err
		}
		if !fs.meta.lacks(ctx, name+string(ext)) { // a real file has the view's name
			return "", 0, nil
		}
		return fs.Index(ctx, name+string(ext))
	}
	return "", 0, nil
}

// defaultExt is that of the file's source, but reports every failure to read it.
func (h *FileHandle) defaultExt(ctx context.Context) (viewname.Ext, error) {
	if err := h.current.source.detect(ctx); err != nil {
		return "", err
	}
	return h.current.source.defaultExt(ctx)
}

// User returns the store's name for the user.
func (fs *FS) User() string { return fs.store.Identity().User }
