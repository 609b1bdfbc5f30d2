package vfs

import (
	"context"
	"fmt"
	"path"
	"syscall"

	"tuskfs/vfs/dataset"
	"tuskfs/vfs/inputsplit"
	"tuskfs/vfs/source"
	"tuskfs/vfs/view"
	viewname "tuskfs/vfs/view/name"
)

// An IndexJob is a file or a view to pass to Index.
type IndexJob struct {
	Path string
	// SourceBytes is about how much there is to fetch.
	SourceBytes int64
}

// IndexJobs returns a job for a file or a view, or one for each table and each other data file under a folder.
func (fs *FS) IndexJobs(ctx context.Context, name string) ([]IndexJob, error) {
	found, err := fs.find(ctx, name, query{})
	if err != nil {
		return nil, err
	}
	defer found.close()
	if v, isView := found.(viewItem); isView {
		return []IndexJob{{Path: name, SourceBytes: v.view.SourceBytes()}}, nil
	}
	data, err := fs.views.Datasets.Open(ctx, dataset.Request{Path: name, Info: found.node().Info})
	if err != nil {
		return nil, err
	}
	var jobs []IndexJob
	for _, p := range data.Parts {
		job := IndexJob{Path: p.Path}
		if p.Adapter != nil {
			job.Path = path.Join(p.Table.Dir, viewname.AllParts+".jsonl")
		}
		if len(jobs) == 0 || jobs[len(jobs)-1].Path != job.Path {
			jobs = append(jobs, job)
		}
		jobs[len(jobs)-1].SourceBytes += p.Info.Size
	}
	return jobs, nil
}

// Index sizes a view, or a file's default view, and returns that view's path and size.
// The path is empty for a file that needs no view. The records of a .records folder are counted.
func (fs *FS) Index(ctx context.Context, name string) (view string, size int64, err error) {
	if records, ok := fs.dirAt(ctx, name).(recordsDir); ok && len(records.steps) == 0 {
		return name, 0, records.countAll(ctx)
	}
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
	if err != nil {
		return "", err
	}
	defer s.Close()
	if err := s.Detect(ctx); err != nil {
		return "", err
	}
	output, has, err := defaultOutput(ctx, s)
	if !has {
		return "", err
	}
	return name + output.Ext, nil
}

// Inputs describes a file, or the data files under a folder in sorted order, for inputsplit.Splits.
// To give @version or @files, a folder is named by its view.
func (fs *FS) Inputs(ctx context.Context, name string) ([]inputsplit.Input, error) {
	node, err := fs.Lookup(ctx, name)
	if err != nil {
		return nil, err
	}
	request := dataset.Request{Path: name, Info: node.Info}
	if node.IsView {
		if request.Options, err = tableOptions(name); err != nil {
			return nil, err
		}
		folder, err := fs.sources.StatCache.Stat(ctx, path.Dir(name))
		if request.Path, request.Info = path.Dir(name), folder.Info; err != nil {
			return nil, err
		}
	}
	data, err := fs.views.Datasets.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	return inputsplit.Inputs(ctx, fs.sources, data.Parts)
}

// tableOptions returns the options of a folder's view that only says how to take a table, and refuses other views.
func tableOptions(name string) (viewname.Options, error) {
	for reading := range view.Readings(path.Base(name)) {
		o, err := reading.Options()
		if err == nil && reading.Source == viewname.AllParts && o.Any() && o.Within("version", "files") {
			return o, nil
		}
	}
	return viewname.Options{}, fmt.Errorf("%s is a view; name the file or folder that it shows: %w", name, syscall.EINVAL)
}
