// Package storetest checks that a store keeps the contract of package store.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"tuskfs/store"
)

// An Editor changes a store's files behind its back. It takes the store's paths, and fails the test on any error.
type Editor interface {
	// Put makes a new file, in place of any old one, and any missing folders above it.
	Put(t testing.TB, path string, data []byte)
	Append(t testing.TB, path string, data []byte)
	Truncate(t testing.TB, path string, size int64)
	Rename(t testing.TB, from, to string)
	Remove(t testing.TB, path string)
	Chmod(t testing.TB, path string, mode fs.FileMode)
	// SetACL replaces a file's or folder's ACL with entries as setfacl takes them.
	SetACL(t testing.TB, path, entries string)
}

// Run runs the suite. Each call of empty returns a new, empty store.
// except names the tests that need more than an old server can do.
func Run(t *testing.T, empty func(t *testing.T) (store.Store, Editor), except ...string) {
	for _, c := range []struct {
		name string
		test func(*testing.T, store.Store, Editor)
	}{
		{"Stat", testStat}, {"List", testList}, {"Names", testNames}, {"Errors", testErrors}, {"IDs", testIDs},
		{"Cancel", testCancel}, {"Usage", testUsage}, {"Edges", testEdges}, {"ConcurrentReads", testConcurrentReads},
		{"Blocks", testBlocks}, {"AppendWhileOpen", testAppendWhileOpen}, {"RenameWhileOpen", testRenameWhileOpen},
		{"ChangeWhileOpen", testChangeWhileOpen}, {"RewriteWhileOpen", testRewriteWhileOpen},
		{"CloseWhileReading", testCloseWhileReading}, {"ContinuedBy", testContinuedBy}, {"ACL", testACL},
	} {
		t.Run(c.name, func(t *testing.T) {
			if slices.Contains(except, c.name) {
				t.Skip("the server is too old")
			}
			s, edit := empty(t)
			c.test(t, s, edit)
		})
	}
}

// Data returns bytes that do not repeat, and differ for each seed.
func Data(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // Never fails.
	return data
}

// Open opens a file for the rest of the test.
func Open(t testing.TB, s store.Store, path string) store.File {
	t.Helper()
	f, err := s.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}

// Stat describes a path that must exist.
func Stat(t testing.TB, s store.Store, path string) store.Info {
	t.Helper()
	info, err := s.Stat(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

// List lists a folder that must exist.
func List(t testing.TB, s store.Store, path string) []store.Info {
	t.Helper()
	infos, err := s.List(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return infos
}

// ErrWrong matches the error of a comparison that found wrong bytes or a wrong length.
var ErrWrong = errors.New("wrong result")

// CompareAt reads n bytes at off from a file that should hold want. It returns the read's error, or ErrWrong.
func CompareAt(ctx context.Context, f store.File, want []byte, off, n int) error {
	got := make([]byte, n)
	count, err := f.ReadAt(ctx, got, int64(off))
	want = want[min(off, len(want)):min(off+n, len(want))]
	switch {
	case !bytes.HasPrefix(want, got[:count]):
		return fmt.Errorf("%w: other bytes among the %d at %d", ErrWrong, count, off)
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case count != len(want) || (err != nil) != (count < n):
		return fmt.Errorf("%w: %d bytes (EOF: %v) for %d at %d, want %d",
			ErrWrong, count, err != nil, n, off, len(want))
	}
	return nil
}

// Compare is CompareAt for the whole file, read in order in steps of a given size.
func Compare(ctx context.Context, f store.File, want []byte, step int) error {
	if size := f.Info().Size; size != int64(len(want)) {
		return fmt.Errorf("%w: size %d, want %d", ErrWrong, size, len(want))
	}
	for off := 0; off <= len(want); off += step {
		if err := CompareAt(ctx, f, want, off, step); err != nil {
			return err
		}
	}
	return nil
}

// Holds checks that the file at path holds want, and returns it.
func Holds(t testing.TB, s store.Store, path string, want []byte) store.File {
	t.Helper()
	f := Open(t, s, path)
	if err := Compare(t.Context(), f, want, 100_003); err != nil {
		t.Errorf("%s: %v", path, err)
	}
	return f
}
