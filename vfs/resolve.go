package vfs

import (
	"context"
	"errors"
	"fmt"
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

// A NameError says why a name that looks like a view's is not one. It matches os.ErrNotExist.
type NameError struct {
	Path  string
	Cause error
}

func (e *NameError) Error() string { return fmt.Sprintf("%s: %v", e.Path, e.Cause) }

// Unwrap gives ENOENT, so that the name stays free for a real file.
func (e *NameError) Unwrap() error { return syscall.ENOENT }

// A target is what a path leads to. A folder's view has a dataset, and anything else has a source.
type target struct {
	node    *Node
	source  *source
	dataset *dataset
}

func (t *target) close() {
	if t.source != nil {
		t.source.close()
	}
}

// Lookup describes a path, from metadata that may be as old as the TTL. It decodes no more than a file's head.
func (fs *FS) Lookup(ctx context.Context, name string) (*Node, error) {
	return fs.LookupIf(ctx, name, nil)
}

// LookupIf is Lookup for a caller that may be about to create the file. A view with a bare name, which has
// no options and is outside .views, exists only if showBare says so. Otherwise its source is not even read.
func (fs *FS) LookupIf(ctx context.Context, name string, showBare func() bool) (*Node, error) {
	if node := fs.findDraft(name); node != nil {
		return node, nil
	}
	t, err := fs.resolve(ctx, name, false, showBare)
	if err != nil {
		return nil, fs.report(ctx, name, err)
	}
	t.close()
	return t.node, nil
}

// resolve finds what a path means. With open, it asks the store afresh and opens the source.
func (fs *FS) resolve(ctx context.Context, name string, open bool, showBare func() bool) (*target, error) {
	return despiteChanges(func() (*target, error) {
		if mirrored, ok := fs.mirrored(ctx, name); ok {
			return fs.resolveMirrored(ctx, name, mirrored, open)
		}
		return fs.resolveStored(ctx, name, open, showBare)
	})
}

// despiteChanges starts over if a file was replaced while its format was being found. Nobody has seen it yet.
func despiteChanges[T any](find func() (T, error)) (found T, err error) {
	const tries = 5
	for range tries {
		if found, err = find(); !errors.Is(err, store.ErrChanged) {
			break
		}
	}
	return found, err
}

// resolveStored resolves a path outside any .views folder. A real file wins over a view of the same name.
func (fs *FS) resolveStored(ctx context.Context, name string, open bool, showBare func() bool) (*target, error) {
	s, err := fs.find(ctx, name, open)
	if err == nil {
		return &target{node: fs.storedNode(s.answer), source: s}, nil
	}
	if !absent(err) {
		return nil, err
	}
	dir, base := path.Split(name)
	for reading := range viewname.Readings(base) {
		s, err := fs.find(ctx, dir+reading.Source, open)
		switch isFile := err == nil && !s.info.Mode.IsDir(); {
		case err != nil && !absent(err) && !errors.Is(err, syscall.EISDIR):
			return nil, err
		case !isFile && reading.Source != viewname.AllParts:
		case reading.Bare() && showBare != nil && !showBare():
			return nil, &NameError{Path: name, Cause: fmt.Errorf("on a writable mount this name is kept free for a real "+
				"file; for the view, use %s or %s/%s", reading.Source+"@"+string(reading.Ext), viewname.ViewsDir, base)}
		case isFile:
			return fs.resolveView(ctx, s, base, reading)
		default:
			return fs.resolveDataset(ctx, path.Clean(dir), base, reading, open)
		}
	}
	return nil, &os.PathError{Op: "open", Path: name, Err: syscall.ENOENT}
}

// resolveView resolves a view of one file. It takes s over.
func (fs *FS) resolveView(ctx context.Context, s *source, name string, reading viewname.Name) (*target, error) {
	options, err := reading.Options()
	if err == nil { // A name such as user@host.txt stays free even if the file user cannot be read.
		if err := s.detect(ctx); err != nil {
			s.close()
			return nil, err
		}
		err = s.supports(options)
	}
	if err != nil {
		s.close()
		return nil, &NameError{Path: path.Join(path.Dir(s.path), name), Cause: err}
	}
	return &target{node: s.viewNode(strings.TrimPrefix(name, reading.Source), options), source: s}, nil
}

func (s *source) viewNode(suffix string, o viewname.Options) *Node {
	view := &View{Stream: o.Stream, key: s.key.With(suffix, s.fs.messageKey(o)), class: s.indexClass(), options: o}
	if o.Ext == viewname.Info {
		s.tieInfo(view)
	}
	return s.fs.viewNode(s.answer, path.Base(s.path)+suffix, suffix, view)
}

// supports says why the source has no such view, if it has none.
func (s *source) supports(o viewname.Options) error {
	f := s.kind.Format()
	if name := o.FirstOf("where", "match"); name != "" {
		return fmt.Errorf("@%s chooses among a folder's parts; use it on %s%s", name, viewname.AllParts, o.Ext)
	}
	switch {
	case o.Ext == viewname.Info:
		return nil
	case o.Ext != viewname.Text && f == nil && !s.kind.Empty:
		if s.kind.Codec != codec.None {
			return fmt.Errorf("the file holds no records of a known format; try %s.txt", path.Base(s.path))
		}
		return errors.New("the file holds no records of a known format; read it as it is")
	case o.Ext != viewname.Text || f != nil && f.HasText:
		return s.checkMessage(o)
	case f != nil && s.kind.Codec == codec.None:
		return fmt.Errorf("a %s file has no text; try %s.jsonl", f.Name, path.Base(s.path))
	case s.kind.Codec == codec.None && len(o.Given) == 0:
		return errors.New("the file is not compressed; read it as it is")
	}
	return nil
}

// showsRecords tells whether a view of the source is made from its records, and not from its bytes.
func (s *source) showsRecords(o viewname.Options) bool {
	f := s.kind.Format()
	return f != nil && !s.kind.Empty && (o.Ext != viewname.Text || f.HasText)
}

func (s *source) checkMessage(o viewname.Options) error {
	if o.Message == "" {
		return nil
	}
	if f := s.kind.Format(); f != nil && !f.HasPayload {
		return fmt.Errorf("a %s file holds no serialized messages for @message", f.Name)
	}
	_, err := s.fs.messages.Payload(o.Message)
	return err
}

// messageKey changes when the meaning of the view's @message does.
func (fs *FS) messageKey(o viewname.Options) string {
	if o.Message == "" {
		return ""
	}
	return o.Message + " " + fs.messages.Digest()
}

// FoldersAbove asks the store afresh about each folder on the way to a path, from "/" down.
func (fs *FS) FoldersAbove(ctx context.Context, name string) ([]store.Info, error) {
	stored, _ := fs.mirrored(ctx, name)
	folders := make([]store.Info, strings.Count(stored, "/"))
	group, ctx := errgroup.WithContext(ctx)
	for i := range slices.Backward(folders) {
		dir := path.Dir(stored)
		stored = dir
		group.Go(func() (err error) {
			folders[i], err = fs.store.Stat(ctx, dir)
			return err
		})
	}
	return folders, group.Wait()
}
