// Package formattest checks decoders against the conformance corpus and the contract of package format.
package formattest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A Case is a data file, or a folder of parts, that has its expected view beside it.
type Case struct {
	// Name is the path from the folder that holds the corpus, such as "parquet/public/nulls.parquet".
	Name string
	Path string
	// View is ".jsonl" or ".txt".
	View string
	// Damaged means that the view fails, after Records whole lines. Records is -1 where that is not stated.
	Damaged bool
	Records int

	// expected is the file with the whole view, or with that of the undamaged original. It may be missing.
	expected string
}

var (
	expectedName = regexp.MustCompile(`^(.+)\.expected(\.jsonl|\.txt|\.error)(\.gz)?$`)
	wholeRecords = regexp.MustCompile(`whole_records_before_damage=(\d+)`)
	madeFrom     = regexp.MustCompile(`made from ([^;\s]+)`)
)

// Root returns the folder that holds go.mod.
func Root(tb testing.TB) string {
	tb.Helper()
	if ModuleDir() == "" {
		tb.Fatal("the test does not run inside the module")
	}
	return ModuleDir()
}

// ModuleDir is Root for a caller that is no test. It returns "" outside the module.
func ModuleDir() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}

// CorpusDir returns the folder of the full corpus, which lies beside the module and need not exist.
func CorpusDir(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(Root(tb), "..", "shared", "corpus")
}

// Corpus returns the cases in the package's testdata, and those in one folder of the full corpus.
func Corpus(tb testing.TB, folder string) []Case {
	tb.Helper()
	return append(Cases(tb, "testdata"), Cases(tb, filepath.Join(CorpusDir(tb), folder))...)
}

// Cases returns the cases under dir, or none if dir does not exist.
func Cases(tb testing.TB, dir string) []Case {
	tb.Helper()
	var cases []Case
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		match := expectedName.FindStringSubmatch(path)
		if err != nil || match == nil {
			return err
		}
		c := Case{Path: match[1], View: match[2], expected: path}
		c.Name, err = filepath.Rel(filepath.Dir(dir), c.Path)
		if c.View == ".error" {
			c.readDamage(string(ReadFile(tb, path)))
		}
		cases = append(cases, c)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		tb.Fatal(err)
	}
	return cases
}

func (c *Case) readDamage(description string) {
	c.Damaged, c.Records, c.View, c.expected = true, -1, ".jsonl", ""
	if match := wholeRecords.FindStringSubmatch(description); match != nil {
		c.Records, _ = strconv.Atoi(match[1])
	}
	original := madeFrom.FindStringSubmatch(description)
	if original == nil {
		return
	}
	for _, suffix := range []string{".jsonl", ".jsonl.gz", ".txt", ".txt.gz"} {
		path := filepath.Join(filepath.Dir(c.Path), original[1]+".expected"+suffix)
		if _, err := os.Stat(path); err == nil {
			c.View, c.expected = strings.TrimSuffix(suffix, ".gz"), path
		}
	}
}

// IsDir tells whether the case is a folder of parts.
func (c Case) IsDir() bool {
	info, err := os.Stat(c.Path)
	return err == nil && info.IsDir()
}

// Data returns the bytes of the data file.
func (c Case) Data(tb testing.TB) []byte {
	tb.Helper()
	return ReadFile(tb, c.Path)
}

// Expected returns the whole view. For a damaged file that is the original's view, or nil if there is none.
func (c Case) Expected(tb testing.TB) []byte {
	tb.Helper()
	if c.expected == "" {
		return nil
	}
	view := ReadFile(tb, c.expected)
	if filepath.Ext(c.expected) != ".gz" {
		return view
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(view))
	if err == nil {
		view, err = io.ReadAll(unzipped)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return view
}

// Check fails the test unless reading the case's view should give got and then err.
func (c Case) Check(tb testing.TB, got []byte, err error) {
	tb.Helper()
	want := c.Expected(tb)
	if c.Damaged != (err != nil) {
		tb.Fatalf("%s: error is %v, and damage is expected: %v", c.Name, err, c.Damaged)
	}
	if c.Damaged {
		if lines := countLines(got); c.Records >= 0 && lines != int64(c.Records) {
			tb.Fatalf("%s: %d lines before the error, want %d: %v", c.Name, lines, c.Records, err)
		}
		if want == nil {
			return
		}
		want = want[:min(len(got), len(want))]
	}
	Equal(tb, c.Name, got, want)
}

// Equal fails the test if two views differ, and shows the first place where they do.
func Equal(tb testing.TB, what string, got, want []byte) {
	tb.Helper()
	if bytes.Equal(got, want) {
		return
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	around := func(view []byte) string {
		return fmt.Sprintf("%#q (%d bytes in all)", view[max(at-80, 0):min(at+80, len(view))], len(view))
	}
	tb.Fatalf("%s: line %d differs\n got %s\nwant %s", what, countLines(got[:at])+1, around(got), around(want))
}

func countLines(view []byte) int64 { return int64(bytes.Count(view, []byte("\n"))) }
