// Package tabletest has what the tests of table formats share.
package tabletest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tuskfs/decoders"
	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/internal/panics"
	"tuskfs/store/local"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/dataset/table"
)

// A Case is a line of a cases.tsv.
type Case struct {
	// View is a path below the folder of the cases.
	View string
	// Check is exact, any-order or error.
	Check string
	// Want is the view's content, or for an error a word of its message.
	Want string
}

// Cases returns the cases in a folder.
func Cases(tb testing.TB, dir string) (cases []Case) {
	tb.Helper()
	for line := range strings.Lines(string(formattest.ReadFile(tb, filepath.Join(dir, "cases.tsv")))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		c := Case{fields[0], fields[1], fields[2]}
		if c.Check != "error" {
			c.Want = string(formattest.ReadFile(tb, filepath.Join(dir, c.Want)))
		}
		cases = append(cases, c)
	}
	return cases
}

// Verify fails the test unless the case allows what reading its view gave.
func (c Case) Verify(tb testing.TB, got string, err error) {
	tb.Helper()
	switch {
	case c.Check == "error":
		if err == nil || !strings.Contains(err.Error(), c.Want) {
			tb.Errorf("%s gave %.200q and the error %v, want an error with %q", c.View, got, err, c.Want)
		}
	case err != nil:
		tb.Errorf("%s: %v", c.View, err)
	case c.Check == "any-order":
		formattest.Equal(tb, c.View, []byte(Sorted(got)), []byte(Sorted(c.Want)))
	default:
		formattest.Equal(tb, c.View, []byte(got), []byte(c.Want))
	}
}

// Sorted returns text with its lines in order.
func Sorted(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

// Histories returns a new folder with the stored tables that Spark took through random histories, and their cases.
// With patterns it has only the files that match one.
func Histories(tb testing.TB, patterns ...string) string {
	tb.Helper()
	return Unpack(tb, "vfs/dataset/testdata/spark.tar.zst", patterns...)
}

// Unpack returns a new folder with the files of an archive in the module, or those that match one of the patterns.
func Unpack(tb testing.TB, name string, patterns ...string) string {
	tb.Helper()
	formattest.NeedPrograms(tb, "tar", "zstd")
	dir, archive := tb.TempDir(), filepath.Join(formattest.Root(tb), name)
	formattest.Output(tb, "tar", append([]string{"-xf", archive, "-C", dir, "--wildcards"}, patterns...)...)
	return dir
}

// Write writes files below dir, from their paths and contents in turn, and returns dir.
func Write(tb testing.TB, dir string, pathsAndContents ...string) string {
	tb.Helper()
	for pair := range slices.Chunk(pathsAndContents, 2) {
		name := filepath.Join(dir, pair[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(pair[1]), 0o644)); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

// Rows returns the JSON lines of one version of the table in a local folder, without any partition folders' columns.
func Rows(ctx context.Context, f *table.Format, dir, version string) (string, error) {
	files, err := local.New(dir)
	if err != nil {
		return "", err
	}
	defer files.Close()
	folder := table.NewFolder(files, "/")
	t, err := new(table.Cache).Read(ctx, f, folder, table.Query{Version: version, Statistics: true})
	if err != nil {
		return "", err
	}
	var all []*table.File
	for i := range t.Files {
		all = append(all, &t.Files[i])
		if bounds := t.Files[i].Bounds; bounds != nil { // so that fuzzing reaches them
			for _, c := range t.Schema.Children {
				bounds([]*adapt.Column{c})
			}
		}
	}
	parts, err := t.Parts(ctx, folder, all)
	var rows bytes.Buffer
	for i := 0; i < len(parts) && err == nil; i++ {
		err = appendRows(ctx, &rows, dir, parts[i])
	}
	return rows.String(), err
}

func appendRows(ctx context.Context, rows *bytes.Buffer, dir string, part snapshot.Part) error {
	data, err := os.ReadFile(filepath.Join(dir, part.Path))
	if err != nil {
		return err
	}
	kind, err := decoders.Detect(part.Path, formattest.Source(data))
	if err != nil || kind.Format() == nil {
		return errors.Join(err, errors.New(part.Path+" has no records"))
	}
	adapted := *kind.Format()
	adapted.Open = func(src format.Source) (format.File, error) {
		file, err := kind.Format().Open(src)
		if err != nil || part.Adapter == nil {
			return file, err
		}
		return part.Adapter.Adapt(ctx, file, src)
	}
	lines, err := formattest.JSON(adapted, formattest.Source(data), format.Request{})
	rows.Write(lines)
	return err
}

// VerifyVersions checks the cases in dir of the tables whose names start with prefix.
func VerifyVersions(t *testing.T, f *table.Format, dir, prefix string) {
	t.Helper()
	cases := slices.DeleteFunc(Cases(t, dir), func(c Case) bool { return !strings.HasPrefix(c.View, prefix) })
	if len(cases) == 0 {
		t.Fatal("there are no cases for", prefix)
	}
	for _, c := range cases {
		_, version, _ := strings.Cut(strings.TrimSuffix(c.View, ".jsonl"), "@version=")
		got, err := Rows(t.Context(), f, filepath.Join(dir, filepath.Dir(c.View)), version)
		c.Verify(t, got, err)
	}
}

// Fuzz is the body of a fuzz target that replaces one of some files of the table in dir, and reads the table.
// The files are those that match the patterns, and are the seeds too.
func Fuzz(f *testing.F, tableFormat *table.Format, dir string, patterns ...string) {
	var names []string
	for _, pattern := range patterns {
		matches := formattest.Must(filepath.Glob(filepath.Join(dir, pattern)))
		if names = append(names, matches...); len(matches) == 0 {
			f.Fatal("no file matches", pattern)
		}
	}
	for i, name := range names {
		f.Add(uint8(i), formattest.ReadFile(f, name))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		name := names[int(which)%len(names)]
		defer Write(t, "/", name, string(formattest.ReadFile(t, name)))
		Write(t, "/", name, string(data))
		_, err := Rows(t.Context(), tableFormat, dir, "")
		if _, panicked := errors.AsType[*panics.Error](err); panicked {
			t.Fatal(err)
		}
	})
}
