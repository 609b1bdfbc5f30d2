package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"tuskfs/decoders/formattest"
)

// cacheTests mount one folder with various caches.
type cacheTests struct {
	*site
	views tree
}

func TestCache(t *testing.T) {
	t.Parallel()
	data := newSpecimen(40, manyRecords)
	c := cacheTests{
		newSite(t, tree{"d/a": data.source, "d/b.gz": gzipOf(t, data.source), "c.gz": gzipOf(t, data.view)}),
		tree{
			"d/a.jsonl": data.view, "d/b.gz.jsonl": data.view, "c.gz.txt": data.view,
			"d/all-parts.jsonl": bytes.Repeat(data.view, 2),
		},
	}
	t.Run("remount", c.testRemount)
	t.Run("index alone", c.testIndexAlone)
	t.Run("eviction", c.testEviction)
	t.Run("corruption", c.testCorruption)
	t.Run("full disk", c.testFullDisk)
	t.Run("two mounts", c.testTwoMounts)
}

func (c cacheTests) mount(t *testing.T, cacheDir string, flags ...string) cacheTests {
	c.site = c.another(flags...)
	c.CacheDir = cacheDir
	c.Start(t)
	return c
}

func (c cacheTests) expectAll(t *testing.T) {
	t.Helper()
	for name, want := range c.views {
		c.expect(t, name, want)
	}
}

// cacheFiles returns the paths of all that the daemon has stored.
func (d *daemon) cacheFiles(t testing.TB) (paths []string) {
	check(t, filepath.WalkDir(d.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// probe does what must be instant on a view that was read before: stat, tail and a seek.
func (s *site) probe(t *testing.T, name string, want []byte) {
	t.Helper()
	same(t, "the size of "+name, sizeOf(t, s.Path(name)), len(want))
	formattest.Equal(t, "tail "+name, []byte(s.Shell(t, `tail -c 100 $1`, name)), want[len(want)-100:])
	at := len(want) / 8 * 7 // leaves little to be read ahead, which would blur a count of fetched bytes
	got := s.Shell(t, `dd if=$1 bs=1 skip=$2 count=10 status=none`, name, fmt.Sprint(at))
	formattest.Equal(t, "a seek in "+name, []byte(got), want[at:at+10])
}

func (c cacheTests) testRemount(t *testing.T) {
	c = c.mount(t, "")
	for name := range c.views {
		c.Shell(t, `cat $1 >/dev/null`, name)
	}
	c.Remount(t)
	for name, want := range c.views {
		c.probe(t, name, want)
	}
	c.expectAll(t)
	same(t, "fetched bytes", c.Status(t).FetchedBytes, 0)
}

// testIndexAlone has lost the decoded data, as when other views have needed the room.
func (c cacheTests) testIndexAlone(t *testing.T) {
	data := newSpecimen(41, 32*manyRecords)
	files := tree{"long": data.source, "long.gz": gzipOf(t, data.view)}
	views := map[string]string{"long": "long.jsonl", "long.gz": "long.gz.txt"}
	c.put(t, files)
	c = c.mount(t, "")
	c.Shell(t, `stat long.jsonl long.gz.txt`)
	c.Stop(t)
	shelves := must(filepath.Glob(c.CacheDir + "/*/data"))(t)
	same(t, "folders of decoded data", len(shelves), 1)
	check(t, os.RemoveAll(shelves[0]))
	c.Start(t)
	for name, view := range views {
		same(t, "bytes fetched for the size of "+view, c.fetched(t, func() { sizeOf(t, c.Path(view)) }), 0)
		if fetched := c.fetched(t, func() { c.probe(t, view, data.view) }); fetched > len(files[name])*3/4 {
			t.Errorf("tail and a seek in %s fetched %d bytes of %d", view, fetched, len(files[name]))
		}
	}
}

func (c cacheTests) testEviction(t *testing.T) {
	const budget = 512 << 10
	c = c.mount(t, "", "--cache-memory=256KiB", fmt.Sprint("--cache-disk=", budget))
	for range 2 {
		for name, want := range c.views {
			same(t, name, c.Shell(t, `stat -c %s $1; cat $1 | wc -c`, name), fmt.Sprintf("%d\n%[1]d\n", len(want)))
			c.probe(t, name, want)
		}
		c.Remount(t)
	}
	stored := 0
	for _, path := range c.cacheFiles(t) {
		stored += sizeOf(t, path)
	}
	if stored == 0 || stored > budget {
		t.Errorf("the cache folder holds %d bytes", stored)
	}
}

func (c cacheTests) testCorruption(t *testing.T) {
	c = c.mount(t, "")
	c.expectAll(t)
	var previous []byte
	for how, spoil := range map[string]func([]byte) []byte{
		"flipped":   func(entry []byte) []byte { entry[len(entry)/3] ^= 1; return entry },
		"truncated": func(entry []byte) []byte { return entry[:len(entry)/2] },
		"swapped":   func(entry []byte) []byte { entry, previous = previous, entry; return entry },
	} {
		c.Stop(t)
		for _, path := range c.cacheFiles(t) {
			if entry := must(os.ReadFile(path))(t); len(entry) > 0 {
				check(t, os.WriteFile(path, spoil(entry), 0o600))
			}
		}
		c.Start(t)
		c.expectAll(t)
		if status := c.Status(t); status.FetchedBytes == 0 || status.ErrorCount > 0 {
			t.Errorf("with entries %s: %+v", how, status)
		}
	}
	c.Kill(t)
	c.Start(t)
	check(t, os.RemoveAll(c.CacheDir))
	c.expectAll(t)
}

// smallDisk returns the folder of a new file system that holds so many bytes.
func smallDisk(t *testing.T, size int) string {
	disk := publicDir(t)
	if err := unix.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", size)); err != nil {
		lacking(t, "the right to mount a small disk")
	}
	t.Cleanup(func() { check(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	return disk
}

// TestCacheYields has two mounts read much more than their disk holds, and a third write nearly as much as it holds.
func TestCacheYields(t *testing.T) {
	t.Parallel()
	const size = 16 << 20
	disk, folder := smallDisk(t, size), t.TempDir()
	text := gzipOf(t, bytes.Repeat([]byte("a line of text\n"), size/10))
	mount := func(flags ...string) *daemon {
		return (&daemon{Source: "file://" + folder, CacheDir: disk, Flags: flags}).Start(t)
	}
	read := func(d *daemon, name string) (wait func() outcome) {
		check(t, os.WriteFile(filepath.Join(folder, name), text, 0o644))
		return launch(t, shell(t, d.Dir, `cat .views/$1.txt | cmp - <(zcat $1)`, name))
	}
	first, second := mount("--cache-memory=2MiB"), mount("--cache-memory=2MiB")
	for _, wait := range []func() outcome{read(first, "a.gz"), read(second, "b.gz")} {
		same(t, "a reader", wait(), outcome{})
	}
	first.Stop(t)
	var usage unix.Statfs_t
	check(t, unix.Statfs(disk, &usage))
	if free := int(usage.Bavail) * int(usage.Bsize); free < size/3 || free > size*7/8 {
		t.Errorf("the cache leaves %d bytes of %d", free, size)
	}

	writer, reading := mount("--write", "--cache-disk=0"), read(second, "c.gz")
	writer.Shell(t, `head -c $1 /dev/zero > large`, fmt.Sprint(size*7/8))
	same(t, "the written size", sizeOf(t, folder+"/large"), size*7/8)
	same(t, "a reader beside the writer", reading(), outcome{})
	tooLarge := attempt(t, shell(t, writer.Dir, `head -c $1 /dev/zero > larger`, fmt.Sprint(size+1)))
	if !strings.Contains(tooLarge.Stderr, "No space left") {
		t.Errorf("a file that is larger than the disk: %+v", tooLarge)
	}
}

func (c cacheTests) testFullDisk(t *testing.T) {
	disk := smallDisk(t, 200<<10)
	c = c.mount(t, disk, "--cache-memory=256KiB")
	c.expectAll(t)
	if err := os.WriteFile(disk+"/filler", make([]byte, 200<<10), 0o600); err == nil {
		t.Fatal("the disk is not full")
	}
	c.Remount(t)
	c.expectAll(t)
	same(t, "errors", c.Status(t).ErrorCount, 0)
}

func (c cacheTests) testTwoMounts(t *testing.T) {
	first := c.mount(t, "", "--cache-memory=256KiB")
	second := c.mount(t, first.CacheDir, "--cache-memory=256KiB")
	var readers errgroup.Group
	for name, want := range c.views {
		for _, path := range []string{first.Path(name), second.Path(name)} {
			readers.Go(func() error { return verifyFile(path, want) })
		}
	}
	check(t, readers.Wait())

	data := newSpecimen(42, manyRecords)
	c.put(t, tree{"shared": data.source})
	first.expect(t, "shared.jsonl", data.view)
	first.Stop(t)
	same(t, "bytes fetched again", second.fetched(t, func() { second.expect(t, "shared.jsonl", data.view) }), 0)
}

// verifyFile reads a whole file past the kernel's cache, and fails unless it is one of the versions.
func verifyFile(path string, versions ...[]byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED); err != nil {
		return err
	}
	var got bytes.Buffer
	_, err = got.ReadFrom(file)
	if !slices.ContainsFunc(versions, func(want []byte) bool {
		return bytes.HasPrefix(want, got.Bytes()) && (err != nil || got.Len() == len(want))
	}) {
		return fmt.Errorf("%s: %d wrong bytes", path, got.Len())
	}
	return err
}
