package cache_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tuskfs/cache"
)

const valueSize = 10_000

func key(i int) cache.Key { return cache.Key{}.With(i) }
func value(i int) []byte  { return bytes.Repeat([]byte{byte(i)}, valueSize) }

func onDisk(t *testing.T, dir string, memory, disk int64) *cache.Cache {
	t.Helper()
	d, err := cache.OpenDisk(dir, disk)
	if err != nil {
		t.Fatal(err)
	}
	c := cache.New(memory, d)
	t.Cleanup(c.Close)
	return c
}

func has(t *testing.T, c *cache.Cache, i int, class cache.Class) bool {
	t.Helper()
	got, ok := c.Get(key(i), class)
	if ok && !bytes.Equal(got, value(i)) {
		t.Fatalf("key %d has another key's value", i)
	}
	return ok
}

func files(t *testing.T, dir string) (paths []string, size int64) {
	t.Helper()
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			paths, size = append(paths, path), size+info.Size()
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths, size
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	var root cache.Key
	seen := map[cache.Key]bool{}
	for _, parts := range [][]any{
		{"ab", "c"}, {"a", "bc"}, {"abc"}, {1, 23}, {12, 3}, {"1", 23}, {[]string(nil)}, {[]string{}},
	} {
		if seen[root.With(parts...)] {
			t.Errorf("%#v collides with an earlier key", parts)
		}
		seen[root.With(parts...)] = true
	}
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	c := cache.New(3*valueSize+valueSize/2, nil)
	for i := range 3 {
		c.Put(key(i), cache.Data, value(i))
	}
	has(t, c, 0, cache.Data)
	c.Put(key(3), cache.Data, value(3))
	for i, want := range []bool{true, false, true, true} {
		if got := has(t, c, i, cache.Data); got != want {
			t.Errorf("key %d kept: %v, want %v", i, got, want)
		}
	}
	if stats := c.Stats(); stats.MemoryBytes > stats.MemoryLimit || stats.Hits != 4 || stats.Misses != 4 {
		t.Errorf("stats: %+v", stats)
	}
}

func TestReservedWorkPushesValuesOut(t *testing.T) {
	const budget = 1 << 20
	c := cache.New(budget, nil)
	reserved := 0
	for c.Reserve(1024) {
		reserved += 1024
	}
	for i := range 200 {
		c.Put(key(i), cache.Data, value(i))
	}
	if used := c.Stats().MemoryBytes; used > budget/2 || used < budget/4 {
		t.Errorf("values take %d bytes beside %d reserved", used, reserved)
	}
	if c.Release(reserved); !c.Reserve(reserved) {
		t.Error("released room cannot be reserved again")
	}
}

func TestOneLoaderAndAWaiterTakesOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := cache.New(1<<20, nil)
		var loads, failures atomic.Int32
		load := func() ([]byte, error) {
			time.Sleep(time.Second)
			if loads.Add(1) == 1 {
				return nil, errors.New("outage")
			}
			return value(1), nil
		}
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				got, err := c.Load(t.Context(), key(1), cache.Data, load)
				if err != nil || !bytes.Equal(got, value(1)) {
					failures.Add(1)
				}
			})
		}
		synctest.Wait()
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := c.Load(impatient, key(1), cache.Data, load); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a waiter that gave up got %v", err)
		}
		if callers.Wait(); loads.Load() != 2 || failures.Load() != 1 {
			t.Errorf("%d loads and %d failed callers, want 2 and 1", loads.Load(), failures.Load())
		}
	})
}

func TestValuesReachTheDiskWhenEvictedIdleOrClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		c, other := onDisk(t, dir, 2*valueSize, 1<<20), onDisk(t, dir, 0, 1<<20)
		c.Put(key(1), cache.Data, value(1))
		c.Put(key(2), cache.Data, value(2))
		if !has(t, other, 1, cache.Data) || has(t, other, 2, cache.Data) {
			t.Error("only the evicted value should be on disk at first")
		}
		if time.Sleep(time.Minute); !has(t, other, 2, cache.Data) {
			t.Error("an idle cache did not save its value")
		}
		c.Put(key(3), cache.Index, value(3))
		if c.Close(); !has(t, other, 3, cache.Index) {
			t.Error("Close did not save its value")
		}
		if c.Remove(key(3), cache.Index); has(t, c, 3, cache.Index) {
			t.Error("a removed value came back")
		}
	})
}

func TestVolatileValuesStayOffTheDisk(t *testing.T) {
	dir := t.TempDir()
	c := onDisk(t, dir, 2*valueSize, 1<<20)
	for i := range 5 {
		c.Put(key(i), cache.Volatile, value(i))
	}
	c.Close()
	if paths, _ := files(t, dir); len(paths) > 0 {
		t.Errorf("found %v", paths)
	}
}

func TestABadEntryIsAMiss(t *testing.T) {
	for name, spoil := range map[string]func(own, other []byte) []byte{
		"flipped": func(own, _ []byte) []byte { own[100]++; return own },
		"cut":     func(own, _ []byte) []byte { return own[:len(own)/2] },
		"empty":   func(_, _ []byte) []byte { return nil },
		"later version": func(own, _ []byte) []byte {
			return bytes.Replace(own, []byte("tuskfs1"), []byte("tuskfs2"), 1)
		},
		"another key's": func(_, other []byte) []byte { return other },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			c := onDisk(t, dir, 0, 1<<20)
			c.Put(key(1), cache.Data, value(1))
			c.Put(key(2), cache.Data, value(2))
			paths, _ := files(t, dir)
			first, _ := os.ReadFile(paths[0])
			second, _ := os.ReadFile(paths[1])
			if err := os.WriteFile(paths[0], spoil(first, second), 0o600); err != nil {
				t.Fatal(err)
			}
			if has(t, c, 1, cache.Data) == has(t, c, 2, cache.Data) {
				t.Error("exactly the spoilt entry should miss")
			}
		})
	}
}

func TestTwoCachesKeepToOneDiskBudget(t *testing.T) {
	const budget = 100 * valueSize
	dir := t.TempDir()
	caches := []*cache.Cache{onDisk(t, dir, 0, budget), onDisk(t, dir, 0, budget)}
	caches[0].Put(key(1000), cache.Index, value(1000))
	for i := range 500 {
		caches[i%2].Put(key(i), cache.Data, value(i))
	}
	if _, size := files(t, dir); size > budget || size < budget/2 {
		t.Errorf("the folder holds %d bytes, with a budget of %d", size, budget)
	}
	if !has(t, caches[0], 499, cache.Data) || has(t, caches[0], 0, cache.Data) ||
		!has(t, caches[1], 1000, cache.Index) {
		t.Error("the newest data and the index should stay, and the oldest data go")
	}
}

func TestTheFolderIsPrivateAndDisposable(t *testing.T) {
	dir := t.TempDir()
	c := onDisk(t, dir, 0, 1<<20)
	own, _ := filepath.Glob(filepath.Join(dir, "*"))
	if info, err := os.Stat(own[0]); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	if err := os.RemoveAll(own[0]); err != nil {
		t.Fatal(err)
	}
	if c.Put(key(1), cache.Data, value(1)); !has(t, c, 1, cache.Data) {
		t.Error("the cache did not recover from losing its folder")
	}
	if err := errors.Join(os.RemoveAll(own[0]), os.Symlink(t.TempDir(), own[0])); err != nil {
		t.Fatal(err)
	}
	if _, err := cache.OpenDisk(dir, 1<<20); err == nil {
		t.Error("a link in place of the folder was followed")
	}
}

func TestValuesMakeRoomForTheRestOfTheHeap(t *testing.T) {
	const budget = 1 << 20
	c := cache.New(budget, nil)
	fill := func() int64 {
		runtime.GC()
		for i := range 200 {
			c.Put(key(i), cache.Data, value(i))
		}
		return c.Stats().MemoryBytes
	}
	decoders := make([]byte, 128<<20)
	if used := fill(); used > budget/4 {
		t.Errorf("values take %d bytes beside a large heap", used)
	}
	runtime.KeepAlive(decoders)
	if used := fill(); used < budget*3/4 {
		t.Errorf("values take %d bytes once the heap has shrunk", used)
	}
}

func TestLargeValuesOfAnyAlignmentSurviveTheDisk(t *testing.T) {
	c := onDisk(t, t.TempDir(), 0, 1<<30)
	large := bytes.Repeat([]byte("0123456"), 100_000)
	for i, want := range [][]byte{large, large[1:], large[:512<<10]} {
		c.Put(key(i), cache.Data, want)
		if got, _ := c.Get(key(i), cache.Data); !bytes.Equal(got, want) {
			t.Errorf("value %d came back with %d bytes of %d", i, len(got), len(want))
		}
	}
}

func TestPassingValuesLeaveMemoryOnlyForADiskThatCanHoldThem(t *testing.T) {
	const count, size = 64, 1 << 20
	for diskBudget, leave := range map[int64]bool{1 << 30: true, 8 * size: false} {
		synctest.Test(t, func(t *testing.T) {
			c := onDisk(t, t.TempDir(), 4*count*size, diskBudget)
			for i := range count {
				value := cache.Clone(bytes.Repeat([]byte{byte(i)}, size))
				c.Pass(key(i), value)
				value.Release()
			}
			if synctest.Wait(); c.Stats().MemoryBytes < count*size/2 != leave {
				t.Errorf("with a disk of %d bytes, memory holds %d", diskBudget, c.Stats().MemoryBytes)
			}
			for i := range count {
				if got, _ := c.Get(key(i), cache.Data); bytes.Count(got, []byte{byte(i)}) != size {
					t.Errorf("value %d is lost", i)
				}
			}
		})
	}
}
