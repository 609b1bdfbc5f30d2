package vfs_test

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"tuskfs/cache"
	"tuskfs/store"
	"tuskfs/store/local"
	"tuskfs/store/storetest"
	"tuskfs/vfs"
)

// A site is a local folder seen through an FS.
type site struct {
	*vfs.FS
	Folder storetest.Folder
	t      testing.TB
	spy    *spyStore
	cache  *cache.Cache
}

// tree maps paths, without the first slash, to contents.
type tree map[string]string

func newSite(t testing.TB, files tree) *site {
	s := siteAt(t, t.TempDir(), cache.New(64<<20, nil))
	for name, data := range files {
		s.put(name, data)
	}
	return s
}

func siteAt(t testing.TB, dir string, c *cache.Cache) *site {
	t.Helper()
	st, err := local.New(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	spy := &spyStore{Store: st}
	return &site{vfs.New(spy, vfs.Options{Cache: c}), storetest.Folder(dir), t, spy, c}
}

// remount returns the same folder with nothing in memory, and the disk cache in cacheDir.
func (s *site) remount(cacheDir string) *site {
	s.t.Helper()
	s.cache.Close()
	disk, err := cache.OpenDisk(cacheDir, 1<<30)
	if err != nil {
		s.t.Fatal(err)
	}
	again := siteAt(s.t, string(s.Folder), cache.New(64<<20, disk))
	again.spy.encrypted = s.spy.encrypted
	return again
}

func (s *site) put(name, data string) { s.Folder.Put(s.t, "/"+name, []byte(data)) }

func (s *site) open(name string) vfs.File {
	s.t.Helper()
	h, err := s.Open(s.t.Context(), "/"+name)
	if err != nil {
		s.t.Fatal(err)
	}
	return h
}

// try returns what a reader gets, and the error that ends it.
func (s *site) try(name string) (string, error) {
	h, err := s.Open(s.t.Context(), "/"+name)
	if err != nil {
		return "", err
	}
	defer h.Close()
	return readHandle(s.t, h)
}

func readHandle(t testing.TB, h vfs.File) (string, error) {
	text, err := io.ReadAll(handleReader(t, h))
	return string(text), err
}

func (s *site) read(name string) string {
	s.t.Helper()
	text, err := s.try(name)
	if err != nil {
		s.t.Fatalf("%s: %v", name, err)
	}
	return text
}

// holds checks the views that are the keys of want.
func (s *site) holds(want tree) {
	s.t.Helper()
	for name, text := range want {
		if got, err := s.try(name); got != text || err != nil {
			s.t.Errorf("%s:\n got %.400q, %v\nwant %.400q", name, got, err, text)
		}
	}
}

// fails checks that a view gives the good bytes, and then an error that states the cause.
func (s *site) fails(name, good, cause string) {
	s.t.Helper()
	_ = s.failure(name, good, cause)
}

// failure is fails, and returns the error.
func (s *site) failure(name, good, cause string) error {
	s.t.Helper()
	got, err := s.try(name)
	if got != good || err == nil || !strings.Contains(err.Error(), cause) {
		s.t.Errorf("%s:\n got %.400q, %v\nwant %.400q, %s", name, got, err, good, cause)
	}
	return err
}

type readAtFunc func(p []byte, off int64) (int, error)

func (f readAtFunc) ReadAt(p []byte, off int64) (int, error) { return f(p, off) }

func handleReader(t testing.TB, h vfs.File) *io.SectionReader {
	at := func(p []byte, off int64) (int, error) { return h.ReadAt(t.Context(), p, off) }
	return io.NewSectionReader(readAtFunc(at), 0, 1<<60)
}

// A spyStore notes what is asked of a store, and gives its files the traits of HDFS's.
type spyStore struct {
	store.Store
	encrypted bool

	mu             sync.Mutex
	opened, listed []string
	// writing holds the files that have a writer, as listings go on showing them.
	writing map[string]store.Info
	// afterOpen, if set, is called once, between an open and the first read.
	afterOpen func()
}

// startWriter makes a file one that is still being written.
func (s *site) startWriter(name string) {
	s.spy.writing = map[string]store.Info{"/" + name: storetest.Stat(s.t, s.spy.Store, "/"+name)}
}

// asked returns the paths that were opened and listed since the last call.
func (s *spyStore) asked() (opened, listed []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	opened, listed, s.opened, s.listed = s.opened, s.listed, nil, nil
	slices.Sort(listed)
	return opened, listed
}

func (s *spyStore) List(ctx context.Context, dir string) ([]store.Info, error) {
	entries, err := s.Store.List(ctx, dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = append(s.listed, dir)
	for i, entry := range entries {
		if before, ok := s.writing[path.Join(dir, entry.Name)]; ok {
			entries[i] = before
		}
		entries[i].Encrypted = s.encrypted
	}
	return entries, err
}

func (s *spyStore) Open(ctx context.Context, name string) (store.File, error) {
	file, err := s.Store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, name)
	info := file.Info()
	_, info.Growing = s.writing[name]
	info.Encrypted = s.encrypted
	if s.afterOpen != nil {
		s.afterOpen()
		s.afterOpen = nil
	}
	return spiedFile{file, info}, nil
}

type spiedFile struct {
	store.File
	info store.Info
}

func (f spiedFile) Info() store.Info { return f.info }
