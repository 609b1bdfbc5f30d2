package storetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"testing"
	"time"

	"tuskfs/store"
)

// RunWrites checks the contract of store.Writable. empty returns a store with nothing in it. except is as in Run.
func RunWrites(t *testing.T, empty func(t *testing.T) store.Writable, except ...string) {
	for name, test := range map[string]func(*testing.T, store.Writable){
		"create": testCreate, "append": testAppend, "like": testCreateLike, "rename": testRename,
		"remove": testRemove, "change": testChange, "put": testPut,
	} {
		t.Run(name, func(t *testing.T) {
			if slices.Contains(except, name) {
				t.Skip("the server is too old")
			}
			test(t, empty(t))
		})
	}
}

// Write makes a new file.
func Write(t testing.TB, s store.Writable, path string, data []byte) store.Info {
	t.Helper()
	upload, err := s.Create(t.Context(), path, store.Perm{Mode: 0o666, Umask: 0o027})
	check(t, err)
	defer upload.Close()
	check(t, upload.Send(t.Context(), path, bytes.NewReader(data)))
	info := Stat(t, s, path)
	if info.ID != upload.Info().ID {
		t.Errorf("%s has ID %d, but its upload says %d", path, info.ID, upload.Info().ID)
	}
	return info
}

func fails(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func testCreate(t *testing.T, s store.Writable) {
	for i, size := range []int{0, 1, 511, 512, 513, 256 << 10, 1<<20 + 1} {
		name, data := "/"+string(rune('a'+i)), Data(byte(i), size)
		if info := Write(t, s, name, data); info.Mode != 0o640 {
			t.Errorf("mode %v", info.Mode)
		}
		if Holds(t, s, name, data).Info().Growing {
			t.Errorf("%s is still open", name)
		}
	}
	_, err := s.Create(t.Context(), "/b", store.Perm{Mode: 0o600})
	fails(t, "a taken name", err, fs.ErrExist)
	_, err = s.Create(t.Context(), "/no/file", store.Perm{Mode: 0o600})
	fails(t, "a missing folder", err, fs.ErrNotExist)

	upload, err := s.Create(t.Context(), "/before", store.Perm{Mode: 0o444})
	check(t, err)
	defer upload.Close()
	check(t, s.Rename(t.Context(), "/before", "/after", false))
	check(t, upload.Send(t.Context(), "/after", bytes.NewReader([]byte("moved"))))
	Holds(t, s, "/after", []byte("moved"))
}

// testAppend ends inside and at the edges of checksum chunks and of small blocks.
func testAppend(t *testing.T, s store.Writable) {
	data := Data(1, 900<<10)
	first := store.Addition{ID: Write(t, s, "/f", nil).ID, Name: rand.Text()}
	base := first
	for _, size := range []int{1, 2, 512, 700, 5000, 256 << 10, 256<<10 + 1, len(data)} {
		check(t, s.Append(t.Context(), "/f", base, bytes.NewReader(data[:size])))
		check(t, s.Revert(t.Context(), "/f", base, bytes.NewReader(data[:size])))
		if info := Holds(t, s, "/f", data[:size]).Info(); info.ID != first.ID || info.Growing {
			t.Fatalf("after an append up to %d: %+v", size, info)
		}
		base.Size, base.Name = int64(size), rand.Text()
	}
	fails(t, "a longer file", s.Append(t.Context(), "/f", first, bytes.NewReader(data)), store.ErrChanged)
	Write(t, s, "/other", nil)
	fails(t, "another file", s.Append(t.Context(), "/other", first, bytes.NewReader(data)), store.ErrChanged)
	fails(t, "no file", s.Append(t.Context(), "/none", first, bytes.NewReader(data)), store.ErrChanged)
	Holds(t, s, "/f", data)
}

func testCreateLike(t *testing.T, s store.Writable) {
	Write(t, s, "/model", []byte("old"))
	check(t, s.Change(t.Context(), "/model", store.Change{Mode: new(fs.FileMode(0o757))}))
	upload, err := s.CreateLike(t.Context(), "/new", "/model")
	check(t, err)
	defer upload.Close()
	check(t, upload.Send(t.Context(), "/new", bytes.NewReader([]byte("new"))))
	model := Stat(t, s, "/model")
	for _, got := range []store.Info{upload.Info(), Stat(t, s, "/new")} {
		if got.Mode != 0o757 || got.Group != model.Group || got.Owner != model.Owner ||
			got.BlockSize != model.BlockSize {
			t.Errorf("got %+v, want it like %+v", got, model)
		}
	}
	_, err = s.CreateLike(t.Context(), "/orphan", "/none")
	fails(t, "a missing model", err, fs.ErrNotExist)
	if len(List(t, s, "/")) != 2 {
		t.Error("a failure left a file")
	}
}

func testRename(t *testing.T, s store.Writable) {
	ctx := t.Context()
	perm := store.Perm{Mode: 0o755}
	check(t, s.Mkdir(ctx, "/full", perm), s.Mkdir(ctx, "/empty", perm), s.Mkdir(ctx, "/dir", perm))
	Write(t, s, "/full/kept", []byte("kept"))
	Write(t, s, "/a", []byte("a"))
	Write(t, s, "/b", []byte("b"))
	fails(t, "without replace", s.Rename(ctx, "/a", "/b", false), fs.ErrExist)
	fails(t, "a missing file", s.Rename(ctx, "/none", "/b", true), fs.ErrNotExist)
	fails(t, "into a missing folder", s.Rename(ctx, "/a", "/no/a", true), fs.ErrNotExist)
	fails(t, "a file onto a folder", s.Rename(ctx, "/a", "/empty", true), syscall.EISDIR)
	fails(t, "onto a full folder", s.Rename(ctx, "/dir", "/full", true), syscall.ENOTEMPTY)
	fails(t, "into itself", s.Rename(ctx, "/dir", "/dir/in", true), syscall.EINVAL)
	check(t, s.Rename(ctx, "/a", "/b", true), s.Rename(ctx, "/full", "/empty", true))
	Holds(t, s, "/b", []byte("a"))
	Holds(t, s, "/empty/kept", []byte("kept"))
}

func testRemove(t *testing.T, s store.Writable) {
	ctx := t.Context()
	check(t, s.Mkdir(ctx, "/dir", store.Perm{Mode: 0o755}))
	Write(t, s, "/dir/a", nil)
	Write(t, s, "/dir/b", nil)
	fails(t, "a full folder", s.Remove(ctx, "/dir"), syscall.ENOTEMPTY)
	fails(t, "a folder into the trash", s.Trash(ctx, "/dir"), syscall.EISDIR)
	check(t, s.Remove(ctx, "/dir/a"), s.Trash(ctx, "/dir/b"), s.Remove(ctx, "/dir"))
	fails(t, "a missing file", s.Remove(ctx, "/dir"), fs.ErrNotExist)
	fails(t, "a missing file into the trash", s.Trash(ctx, "/dir"), fs.ErrNotExist)
}

func testChange(t *testing.T, s store.Writable) {
	ctx, mode, when := t.Context(), 0o777|fs.ModeSticky, time.UnixMilli(1_600_000_000_123)
	check(t, s.Mkdir(ctx, "/dir", store.Perm{Mode: mode}), s.CheckWrite(ctx, "/dir"))
	if got := Stat(t, s, "/dir").Mode; got != mode|fs.ModeDir {
		t.Errorf("a new folder has mode %v", got)
	}
	Write(t, s, "/f", nil)
	check(t, s.Change(ctx, "/f", store.Change{Mode: new(fs.FileMode(0o400)), ModTime: when}))
	check(t, s.Change(ctx, "/f", store.Change{AccessTime: when.Add(time.Hour)}))
	if got := Stat(t, s, "/f"); got.Mode != 0o400 || !got.ModTime.Equal(when) || got.AccessTime.Sub(when) != time.Hour {
		t.Errorf("got %+v", got)
	}
	fails(t, "a missing file", s.Change(ctx, "/none", store.Change{Mode: &mode}), fs.ErrNotExist)
}

func testPut(t *testing.T, s store.Writable) {
	for _, text := range []string{"first", "second"} {
		check(t, store.Put(t.Context(), s, "/f", []byte(text), store.Change{Mode: new(fs.FileMode(0o644))}))
		if info := Holds(t, s, "/f", []byte(text)).Info(); info.Mode != 0o644 {
			t.Errorf("mode %v", info.Mode)
		}
	}
	check(t, s.Mkdir(t.Context(), "/dir", store.Perm{Mode: 0o755}))
	fails(t, "onto a folder", store.Put(t.Context(), s, "/dir", nil, store.Change{}), syscall.EISDIR)
	if entries := List(t, s, "/"); len(entries) != 2 {
		t.Errorf("a temporary file is left: %+v", entries)
	}
}
