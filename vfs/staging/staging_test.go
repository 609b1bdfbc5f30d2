package staging_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"tuskfs/store"
	"tuskfs/store/local"
	"tuskfs/store/storetest"
	"tuskfs/vfs/staging"
)

// faulty is a local store whose changes can fail.
type faulty struct {
	store.Writable
	// failAt counts down to the change that fails.
	failAt    atomic.Int64
	encrypted bool
}

func (s *faulty) do(change func() error) error {
	if s.failAt.Add(-1) == 0 {
		return syscall.EIO
	}
	return change()
}

func (s *faulty) Stat(ctx context.Context, name string) (store.Info, error) {
	info, err := s.Writable.Stat(ctx, name)
	info.Encrypted = s.encrypted
	return info, err
}

func (s *faulty) CreateLike(ctx context.Context, name, model string) (u store.Upload, err error) {
	err = s.do(func() error {
		u, err = s.Writable.CreateLike(ctx, name, model)
		return err
	})
	return faultyUpload{u, s}, err
}

func (s *faulty) Append(ctx context.Context, name string, a store.Addition, content io.ReaderAt) error {
	return s.do(func() error { return s.Writable.Append(ctx, name, a, content) })
}

func (s *faulty) Rename(ctx context.Context, from, to string, replace bool) error {
	return s.do(func() error { return s.Writable.Rename(ctx, from, to, replace) })
}

type faultyUpload struct {
	store.Upload
	store *faulty
}

func (u faultyUpload) Send(ctx context.Context, name string, content io.ReaderAt) error {
	return u.store.do(func() error { return u.Upload.Send(ctx, name, content) })
}

type fixture struct {
	*staging.Area
	store       *faulty
	dir, spools string

	mu       sync.Mutex
	failures []string
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// newFixture has the file /f, which holds "old".
func newFixture(t *testing.T) *fixture {
	x := &fixture{dir: t.TempDir(), spools: t.TempDir()}
	storetest.Folder(x.dir).Put(t, "/f", []byte("old"))
	st, err := local.New(x.dir)
	check(t, err)
	x.store = &faulty{Writable: st.(store.Writable)}
	x.Area = x.open(t)
	return x
}

func (x *fixture) open(t *testing.T) *staging.Area {
	area, err := staging.Open(t.Context(), x.store, staging.Options{
		Dir: x.spools, Changed: func(string) {},
		Failed: func(_ string, err error) {
			x.mu.Lock()
			defer x.mu.Unlock()
			x.failures = append(x.failures, err.Error())
		},
	})
	check(t, err)
	return area
}

func (x *fixture) edit(t *testing.T, intent staging.Intent) *staging.Draft {
	d, err := x.Edit(t.Context(), "/f", intent)
	check(t, err)
	return d
}

// holds checks that the store has one file, /f, with these bytes.
func (x *fixture) holds(t *testing.T, want []byte) {
	t.Helper()
	entries, err := os.ReadDir(x.dir)
	got, failure := os.ReadFile(x.dir + "/f")
	if check(t, err, failure); len(entries) != 1 || !bytes.Equal(got, want) {
		t.Fatalf("the store has %v, and %d bytes in f; want %d", entries, len(got), len(want))
	}
}

// files returns the contents of the files under the spool folder that match a pattern.
func (x *fixture) files(t *testing.T, pattern string) (contents [][]byte) {
	names, err := filepath.Glob(filepath.Join(x.spools, pattern))
	check(t, err)
	for _, name := range names {
		data, err := os.ReadFile(name)
		check(t, err)
		contents = append(contents, data)
	}
	return contents
}

func TestRandomEdits(t *testing.T) {
	for seed := range uint64(6) {
		x, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		x.store.encrypted = seed%2 == 1
		d, model := x.edit(t, staging.Overwrite), []byte{}
		check(t, d.Truncate(0))
		resize := func(size int) { model = append(model, make([]byte, max(size-len(model), 0))...)[:size] }
		for range 60 {
			data := storetest.Data(byte(random.Uint32()), 1+random.IntN([]int{40, 5000, 3 << 20}[random.IntN(8)%3]))
			switch off := []int{len(model), len(model), random.IntN(len(model) + 99)}[random.IntN(3)]; random.IntN(8) {
			case 0:
				check(t, d.Truncate(int64(off/8)))
				resize(off / 8)
			case 1:
				check(t, d.Publish())
				x.holds(t, model)
			case 2:
				d.Close()
				d = x.edit(t, staging.Update)
			case 3:
				n, _ := d.ReadAt(t.Context(), data, int64(off/2))
				if rest := model[min(off/2, len(model)):]; !bytes.Equal(data[:n], rest[:min(len(data), len(rest))]) {
					t.Fatalf("seed %d: wrong bytes at %d", seed, off/2)
				}
			default:
				check(t, d.WriteAt(data, int64(off)))
				resize(max(len(model), off+len(data)))
				copy(model[off:], data)
			}
		}
		d.Close()
		check(t, x.Close())
		x.holds(t, model)
		if left, _ := os.ReadDir(x.spools); len(left) > 0 || len(x.failures) > 0 {
			t.Errorf("left: %v; failures: %q", left, x.failures)
		}
	}
}

// TestEachFault fails each of the store's changes in turn. The store must hold what was last acknowledged.
func TestEachFault(t *testing.T) {
	large := storetest.Data(1, 3<<20)
	for failAt := int64(1); ; failAt++ {
		x := newFixture(t)
		x.store.failAt.Store(failAt)
		d, acknowledged, model := x.edit(t, staging.Update), []byte("old"), []byte("old")
		for _, step := range []struct {
			off  int
			data []byte
		}{{3, []byte("+")}, {0, []byte("new")}, {1, large}, {len(large) + 1, large}} {
			if d.WriteAt(step.data, int64(step.off)) != nil {
				break
			}
			model = slices.Concat(model[:step.off], step.data, model[min(step.off+len(step.data), len(model)):])
			if err := d.Flush(); err != nil {
				kept := x.files(t, "kept/*-f")
				if len(kept) != 1 || !bytes.Equal(kept[0][step.off:], model[step.off:]) ||
					!strings.Contains(x.failures[0], "kept") || !errors.Is(d.WriteAt(large, 0), err) {
					t.Errorf("fault %d: %d spools are kept; failures: %q", failAt, len(kept), x.failures)
				}
				break
			}
			acknowledged = model
		}
		d.Close()
		check(t, x.Close())
		x.holds(t, acknowledged)
		if x.store.failAt.Load() > 0 {
			if len(acknowledged) != 2*len(large)+1 || failAt < 8 {
				t.Errorf("after %d faults, an attempt without one wrote %d bytes", failAt-1, len(acknowledged))
			}
			return
		}
	}
}

func TestSpoolFailure(t *testing.T) {
	x := newFixture(t)
	d := x.edit(t, staging.Overwrite)
	check(t, d.Truncate(0), d.WriteAt([]byte("half"), 0))
	if d.WriteAt([]byte("beyond any disk"), 1<<63-2) == nil || d.Flush() == nil {
		t.Error("a file with a gap was acknowledged")
	}
	d.Close()
	x.holds(t, []byte("old"))
}

func TestEncryptedSpool(t *testing.T) {
	x, text := newFixture(t), []byte("not for the local disk")
	x.store.encrypted = true
	d := x.edit(t, staging.Overwrite)
	check(t, d.Truncate(0), d.WriteAt(text, 0))
	spools := x.files(t, "*/spool-*")
	if len(spools) != 1 || len(spools[0]) != len(text) || bytes.Equal(spools[0], text) {
		t.Errorf("the spools hold %q", spools)
	}
	x.store.failAt.Store(1)
	if d.Flush() == nil || len(x.files(t, "kept/*")) > 0 {
		t.Error("no failure, or a spool was kept")
	}
	d.Close()
}

func TestRenameOverPublishesNothing(t *testing.T) {
	x := newFixture(t)
	d, err := x.Create(t.Context(), "/new", store.Perm{Mode: 0o640})
	check(t, err, d.WriteAt([]byte("new"), 0))
	if err := x.Rename(t.Context(), "/new", "/f", false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("without replace: %v", err)
	}
	check(t, x.Rename(t.Context(), "/new", "/f", true))
	check(t, x.open(t).Close()) // A second area leaves a living one's files alone.
	storetest.Holds(t, x.store, "/f", []byte("old"))
	check(t, x.Close())
	x.holds(t, []byte("new"))
	if mode := storetest.Stat(t, x.store, "/f").Mode; mode != 0o640 {
		t.Errorf("mode %v", mode)
	}
	d.Close()
}
