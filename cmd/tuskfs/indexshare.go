package main

import (
	"context"
	"fmt"
	"strings"

	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/vfs/indexshare"
)

// openIndexDir opens --index-dir, if it is given.
func (w *workspace) openIndexDir(ctx context.Context) error {
	if w.options.indexDir == "" {
		return nil
	}
	root, path, err := connect.Split(w.options.indexDir)
	if err != nil {
		return asUsage(err)
	}
	st, err := w.connect(ctx, root)
	if err != nil {
		return err
	}
	writable, ok := st.(store.Writable)
	if !ok {
		return fmt.Errorf("%s cannot be written; name the folder by its hdfs:// URL", root)
	}
	w.indexDir, err = indexshare.Open(ctx, writable, path, indexshare.Options{Thorough: w.options.indexing, Log: w.log})
	return err
}

// share joins the store at a URL to the index folder, if there is one.
func (w *workspace) share(ctx context.Context, st store.Store, url string) *indexshare.Share {
	if w.indexDir == nil {
		return nil
	}
	root, path, _ := connect.Split(url) // it has been opened
	if strings.HasPrefix(root, "file:") || strings.HasPrefix(root, "viewfs:") {
		return w.indexDir.For(st, nil, path, w.cache)
	}
	whole, _ := w.connect(ctx, root) // without it, entries are private
	return w.indexDir.For(st, whole, path, w.cache)
}
