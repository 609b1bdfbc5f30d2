package main

import (
	"context"
	"errors"
	"fmt"

	"tuskfs/cache"
	"tuskfs/vfs"
)

// openWriter makes files writable if the options ask for that, and otherwise returns nil.
func (w *workspace) openWriter(ctx context.Context, files *vfs.FS, source string) (writer *vfs.Writer, err error) {
	if !w.options.write {
		return nil, nil
	}
	private, err := cache.PrivateFolder(w.options.cacheFolder())
	if err == nil {
		writer, err = files.Writer(ctx, private)
	}
	switch {
	case errors.Is(err, vfs.ErrReadOnly):
		return nil, fmt.Errorf("cannot write to %s: WebHDFS, a delegation token and a viewfs:// folder with links "+
			"below it are for reading only; mount an hdfs:// URL or a single link, or leave out --write", source)
	case err != nil:
		return nil, spoolError(err)
	}
	return writer, nil
}

func spoolError(cause error) error {
	return fmt.Errorf("cannot set up the spool for --write: %w; choose a folder with --cache-dir", cause)
}
