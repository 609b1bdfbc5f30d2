// Package source opens stored files, and finds out what they hold.
package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"tuskfs/cache"
	"tuskfs/decoders"
	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/internal/panics"
	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/statistics"
)

// An Opener opens the files of one store.
type Opener struct {
	StatCache  *statcache.Cache
	Cache      *cache.Cache
	Statistics *statistics.Recorder
	// Root is the key that the keys of all sources derive from.
	Root cache.Key
	// Common, if set, takes Root's place for what is made from one file alone. Other users have the same, so a
	// source gets its Key only once this user has proved the right to read it.
	Common *cache.Key
}

// A Source is one version of a stored file.
type Source struct {
	Path string
	statcache.Entry
	// Kind is set by Detect, and so is Key, which stands for the bytes and their kind.
	Kind decoders.Kind
	Key  cache.Key
	// Adapter is set by Adapt.
	Adapter snapshot.Adapter
	// Fetched, if set, counts the bytes that are read.
	Fetched *atomic.Int64

	opener *Opener
	file   store.File // nil until needed
}

// Known returns the source that an entry describes, without opening it.
func (o *Opener) Known(name string, entry statcache.Entry) *Source {
	return &Source{Path: name, Entry: entry, opener: o}
}

// Stat returns the file or folder that the stat cache has at a path, without opening it.
func (o *Opener) Stat(ctx context.Context, name string) (*Source, error) {
	entry, err := o.StatCache.Stat(ctx, name)
	return o.Known(name, entry), err
}

// Open opens the version of this moment, and fails unless the user may read it.
func (o *Opener) Open(ctx context.Context, name string) (*Source, error) {
	s := o.Known(name, statcache.Entry{})
	return s, s.open(ctx)
}

func (s *Source) open(ctx context.Context) error {
	file, entry, err := s.opener.StatCache.Open(ctx, s.Path)
	if err == nil {
		s.file, s.Entry = file, entry
		s.opener.Statistics.OpenedFiles.Add(1)
	}
	return err
}

// File returns the store's open file.
func (s *Source) File() store.File { return s.file }

// Close closes the source, if it was opened.
func (s *Source) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing was written
	}
}

// ReadAt reads the stored bytes, up to s.Size.
func (s *Source) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if off >= s.Size {
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(ctx, p[:min(int64(len(p)), s.Size-off)], off)
	if s.opener.Statistics.FetchedBytes.Add(int64(n)); s.Fetched != nil {
		s.Fetched.Add(int64(n))
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (s *Source) bytesKey() cache.Key {
	// A key server has rules of its own. The path is there because a file's maker can choose all of a Version but its ID.
	if s.opener.Common != nil && !s.Encrypted {
		return s.opener.Common.With(s.Path, s.Version(), s.Growing)
	}
	return s.opener.Root.With(s.Version(), s.Growing)
}

// Volatile tells whether all that is learnt of the source must stay in memory.
func (s *Source) Volatile() bool { return s.Encrypted || s.Growing }

// IndexClass tells where the cache may keep facts about the source.
func (s *Source) IndexClass() cache.Class {
	if s.Volatile() {
		return cache.Volatile
	}
	return cache.Index
}

// Detect learns the source's kind. Unless the cache knows it, that opens the file and may find a later version.
func (s *Source) Detect(ctx context.Context) error {
	name := decoders.TellingName(s.Path)
	key := func() cache.Key { return s.bytesKey().With("kind", name) }
	if s.file == nil {
		if _, known := s.opener.Cache.Get(key(), s.IndexClass()); !known || s.opener.Common != nil && !s.Opened {
			if err := s.open(ctx); err != nil {
				return err
			}
		}
	}
	stored, err := s.opener.Cache.Load(ctx, key(), s.IndexClass(), func() (stored []byte, err error) {
		if s.file == nil {
			return nil, fmt.Errorf("%s: %w", s.Path, store.ErrChanged)
		}
		var kind decoders.Kind
		if err := panics.Guard(func() (err error) {
			kind, err = decoders.Detect(name, s.Input(ctx))
			return err
		}); err != nil {
			return nil, err
		}
		return json.Marshal(kind)
	})
	if err != nil {
		return err
	}
	s.Key = s.bytesKey().With(string(stored))
	return json.Unmarshal(stored, &s.Kind)
}

// Adapt makes the source stand for the rows that it adds to a table. It follows Detect.
func (s *Source) Adapt(adapter snapshot.Adapter) error {
	if !adapter.Takes(s.Kind.Format()) {
		return fmt.Errorf("%s: %w", s.Path, format.Errorf(format.ErrMalformed, 0, "a table's file is not Parquet, ORC or Avro"))
	}
	s.Adapter, s.Key = adapter, s.Key.With("table", adapter.Key())
	if s.opener.Common != nil { // The rows depend on other files of the table too.
		s.Key = s.Key.With(s.opener.Root)
	}
	return nil
}

// EnsureOpen opens a source whose kind came from the cache. That may find a later version, of another kind.
func (s *Source) EnsureOpen(ctx context.Context) error {
	if s.file != nil {
		return nil
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	return s.Detect(ctx)
}

// Splittable tells whether Hadoop's reader honours a byte range of the source.
func (s *Source) Splittable() bool {
	if f := s.Kind.Format(); f != nil {
		return f.Splittable && s.Kind.Codec == codec.None
	}
	return s.Kind.Codec == codec.None || s.Kind.Codec == codec.Bzip2
}

// DespiteChanges calls find again if a file was replaced while its kind was being found. Nobody has seen it yet.
func DespiteChanges[T any](find func() (T, error)) (found T, err error) {
	const tries = 5
	for range tries {
		if found, err = find(); !errors.Is(err, store.ErrChanged) {
			break
		}
	}
	return found, err
}
