package vfs

import (
	"context"
	"fmt"
	"syscall"

	"tuskfs/vfs/dataset"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/inputsplit"
	"tuskfs/vfs/source"
)

// An IndexJob is a file or a view to pass to Index.
type IndexJob struct {
	Path string
	// SourceBytes is about how much there is to fetch.
	SourceBytes int64
}

// IndexJobs returns a job for a file or a view, or one for each data file under a folder.
func (fs *FS) IndexJobs(ctx context.Context, name string) ([]IndexJob, error) {
	found, err := fs.find(ctx, name, query{})
	if err != nil {
		return nil, err
	}
	defer found.close()
	if v, isView := found.(viewItem); isView {
		return []IndexJob{{Path: name, SourceBytes: v.view.SourceBytes()}}, nil
	}
	parts, err := fs.partsOf(ctx, name, found.node())
	jobs := make([]IndexJob, len(parts))
	for i, p := range parts {
		jobs[i] = IndexJob{Path: p.Path, SourceBytes: p.Info.Size}
	}
	return jobs, err
}

// Index sizes a view, or a file's default view, and returns that view's path and size.
// The path is empty for a file that needs no view.
func (fs *FS) Index(ctx context.Context, name string) (view string, size int64, err error) {
	found, err := fs.find(ctx, name, query{open: true})
	if err != nil {
		return "", 0, err
	}
	if v, isView := found.(viewItem); isView {
		// Only the indexes themselves can be shared, so the pass must not stop at what this machine derived from them.
		v.view.ForgetSize()
		file := v.file(name)
		defer file.Close()
		size, err = file.Size(ctx)
		return name, size, err
	}
	found.close()
	view, err = source.DespiteChanges(func() (string, error) { return fs.defaultViewOf(ctx, name) })
	if view == "" || !fs.sources.StatCache.Lacks(ctx, view) { // a real file may have the view's name
		return "", 0, err
	}
	return fs.Index(ctx, view)
}

// defaultViewOf returns the path of a file's default view, or "". It reports every failure to read the file.
func (fs *FS) defaultViewOf(ctx context.Context, name string) (string, error) {
	s, err := fs.sources.Stat(ctx, name)
	defer s.Close()
	if err == nil {
		err = s.Detect(ctx)
	}
	if err != nil {
		return "", err
	}
	output, has, err := defaultOutput(ctx, s)
	if !has {
		return "", err
	}
	return name + output.Ext, nil
}

// Inputs describes a file, or the data files under a folder in sorted order, for inputsplit.Splits.
func (fs *FS) Inputs(ctx context.Context, name string) ([]inputsplit.Input, error) {
	node, err := fs.Lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	if node.IsView {
		return nil, fmt.Errorf("%s is a view; name the file or folder that it shows: %w", name, syscall.EINVAL)
	}
	parts, err := fs.partsOf(ctx, name, node)
	if err != nil {
		return nil, err
	}
	return inputsplit.Inputs(ctx, fs.sources, parts)
}

func (fs *FS) partsOf(ctx context.Context, name string, node *Node) ([]snapshot.Part, error) {
	found, err := dataset.Open(ctx, fs.sources, dataset.Request{Path: name, Info: node.Info})
	if err != nil {
		return nil, err
	}
	return found.Parts, nil
}
