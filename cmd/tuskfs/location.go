package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"tuskfs/internal/panics"
	"tuskfs/store/connect"
	"tuskfs/vfs"
	"tuskfs/vfs/view/name"
)

// A location is a URL as the user spelt it, and where it leads.
type location struct {
	url   string
	root  string // the URL of its whole file system
	files *vfs.FS
	path  string
}

func (w *workspace) locate(ctx context.Context, url string) (location, error) {
	root, path, err := connect.Split(url)
	if err != nil {
		return location{}, asUsage(err)
	}
	files, err := w.open(ctx, root)
	return location{url: url, root: root, files: files, path: path}, err
}

// below returns the location of a path that starts with p's.
func (p location) below(path string) location {
	rest := strings.TrimPrefix(path, strings.TrimSuffix(p.path, "/"))
	return location{url: strings.TrimSuffix(p.url, "/") + rest, root: p.root, files: p.files, path: path}
}

// explain makes an error say where it arose and, if it has no advice of its own, what to try.
func (p location) explain(err error) error {
	failed, plain := errors.AsType[*fs.PathError](err)
	_, misnamed := errors.AsType[*name.Error](err)
	bug, panicked := errors.AsType[*panics.Error](err)
	switch {
	case panicked:
		return fmt.Errorf("%s: %w\n%s", p.url, err, bug.Stack)
	case err == nil || misnamed || vfs.Damaged(err):
		return err
	case errors.Is(err, syscall.EISDIR):
		return fmt.Errorf("%s is a folder; to read its files as one, try %s or .txt",
			p.url, strings.TrimSuffix(p.url, "/")+"/all-parts.jsonl")
	case plain && failed.Path == p.path && errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: %w; check the path", p.url, failed.Err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; you are %s there: ask the owner for access, or log in as another user", err, p.files.User())
	case plain:
		return err
	}
	return fmt.Errorf("%s: %w", p.url, err)
}
