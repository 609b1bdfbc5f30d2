package storetest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Folder is the Editor of a local folder.
type Folder string

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Put implements Editor.
func (d Folder) Put(t testing.TB, path string, data []byte) {
	path = string(d) + path
	check(t, os.MkdirAll(filepath.Dir(path), 0o750), os.RemoveAll(path), os.WriteFile(path, data, 0o600))
}

// Append implements Editor.
func (d Folder) Append(t testing.TB, path string, data []byte) {
	f, err := os.OpenFile(string(d)+path, os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	_, err = f.Write(data)
	check(t, err, f.Close())
}

// Truncate implements Editor.
func (d Folder) Truncate(t testing.TB, path string, size int64) {
	check(t, os.Truncate(string(d)+path, size))
}

// Rename implements Editor.
func (d Folder) Rename(t testing.TB, from, to string) {
	check(t, os.Rename(string(d)+from, string(d)+to))
}

// Remove implements Editor.
func (d Folder) Remove(t testing.TB, path string) { check(t, os.RemoveAll(string(d)+path)) }

// Chmod implements Editor.
func (d Folder) Chmod(t testing.TB, path string, mode fs.FileMode) {
	check(t, os.Chmod(string(d)+path, mode))
}

// SetACL implements Editor.
func (d Folder) SetACL(t testing.TB, path, entries string) {
	output, err := exec.Command("setfacl", "--set", entries, string(d)+path).CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatalf("setfacl: %v\n%s", err, output)
	}
}
