package vfs_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"tuskfs/cache"
	"tuskfs/store"
	"tuskfs/vfs"
)

// A buggyStore panics in each read while it is armed, on whichever goroutine a decoder reads from.
type buggyStore struct {
	store.Store
	armed *atomic.Bool
}

type buggyFile struct {
	store.File
	armed *atomic.Bool
}

func (s buggyStore) Open(ctx context.Context, name string) (store.File, error) {
	file, err := s.Store.Open(ctx, name)
	return buggyFile{file, s.armed}, err
}

func (f buggyFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if f.armed.Load() {
		panic("a bug")
	}
	return f.File.ReadAt(ctx, p, off)
}

func TestAPanicFailsOneReadAndIsLoggedAndForgotten(t *testing.T) {
	text := numbered("line %d\n", 1, 200_000)
	sound := newSite(t, tree{"d/f": examples(1, 1000, 1000), "text.gz": gzipped(text), "plain": text})
	for _, view := range []string{"d/f.jsonl", "d/f.csv", "d/all-parts@rows=900-.jsonl", "text.gz.txt", "plain@rows=1-.txt"} {
		for _, whenOpen := range []bool{false, true} {
			var log bytes.Buffer
			var armed atomic.Bool
			s := *sound
			s.FS = vfs.New(buggyStore{sound.spy, &armed}, vfs.Options{
				Cache: cache.New(64<<20, nil), Log: slog.New(slog.NewTextHandler(&log, nil)),
			})
			if whenOpen {
				s.open(view).Close()
			}
			armed.Store(true)
			if _, err := s.try(view); err == nil || vfs.Damaged(err) {
				t.Errorf("%s: got %v, want an error that is not damage", view, err)
			}
			if !strings.Contains(log.String(), "buggyFile.ReadAt") {
				t.Errorf("%s: the log has no stack: %s", view, &log)
			}
			armed.Store(false)
			s.holds(tree{view: sound.read(view)})
		}
	}
}
