package vfs_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"tuskfs/vfs"
)

func TestBareNamesCanBeKeptFree(t *testing.T) {
	s := newSite(t, tree{"a": "", "b@c": ""})
	never := func() bool { return false }
	for name, instead := range map[string]string{
		"a.jsonl": "a@.jsonl", "a.info.json": "a@.info.json", "b@c.csv": "b@c@.csv", "all-parts.txt": "all-parts@.txt",
	} {
		_, err := s.LookupIf(t.Context(), "/"+name, never)
		if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), instead) {
			t.Errorf("%s: got %v, want advice to use %s", name, err, instead)
		}
		for _, other := range []string{"/" + instead, "/.views/" + name} {
			if _, err := s.LookupIf(t.Context(), other, never); err != nil {
				t.Error(err)
			}
		}
		if _, err := s.LookupIf(t.Context(), "/"+name, func() bool { return true }); err != nil {
			t.Error(err)
		}
	}
}

func TestWritableFolderListsNoBareViews(t *testing.T) {
	s := newSite(t, tree{"a.parquet": "PAR1"})
	files := vfs.New(s.spy.Store, vfs.Options{Cache: s.cache, ListViews: true})
	writer, err := files.Writer(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	for dir, want := range map[string][]string{"/": {"a.parquet", "a.parquet@.jsonl"}, "/.views": {"a.parquet.jsonl"}} {
		nodes, err := files.List(t.Context(), dir)
		var names []string
		for _, node := range nodes {
			names = append(names, node.Name)
		}
		if !slices.Equal(names, want) {
			t.Errorf("%s: got %q, %v; want %q", dir, names, err, want)
		}
	}
}
