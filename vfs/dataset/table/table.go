// Package table is the contract between a table format and package dataset, and has what the formats share.
package table

import (
	"context"
	"fmt"
	"sort"
	"syscall"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tuskfs/vfs/dataset/adapt"
)

// MaxFiles is the most data and delete files that one version of a table may have.
const MaxFiles = 5_000_000

// ErrTooManyFiles refuses a table with more than MaxFiles.
var ErrTooManyFiles = fmt.Errorf("it has over %d files: %w", MaxFiles, syscall.E2BIG)

// Latest is the version that asks for the newest one, even if nothing shows that it was committed.
const Latest = "latest"

// A Format is a way to say which files under a folder hold its rows.
type Format struct {
	Name string
	// Marks tells whether the folder holds a table of this format.
	Marks func(ctx context.Context, folder Probe) (bool, error)
	// Read's result depends on nothing but the query and what it gets from the folder.
	Read func(ctx context.Context, folder *Folder, query Query) (*Table, error)
	// Metadata names the folder of the format's own files, unless its name hides it.
	Metadata string
}

// A Query tells what to read of a table.
type Query struct {
	// Version is a number, Latest, or empty for the current one.
	Version string
	// Statistics asks for each file's Bounds, which take time and memory.
	Statistics bool
}

// A Table is one version of a table. It never changes.
type Table struct {
	Version int64
	// Schema is nil if the format only names the files, whose records then stay as they are stored.
	Schema *adapt.Column
	// Files is sorted by path, once a Cache has read it.
	Files []File
}

// Under returns the files below one of the table's folders, or all for "".
func (t *Table) Under(dir string) []File {
	if dir == "" {
		return t.Files
	}
	from := func(name string) int {
		return sort.Search(len(t.Files), func(i int) bool { return t.Files[i].Path >= name })
	}
	return t.Files[from(dir+"/"):from(dir+string('/'+rune(1)))]
}

// A File is a live data file.
type File struct {
	// Path is below the table's folder.
	Path string
	// Size is what the table states.
	Size int64
	// Partition is nil if the file has no partition values.
	Partition *Partition
	Deletes   []*Deletes
	// Sequence tells Deletes how old the file's rows are.
	Sequence int64
	// Bounds may be nil.
	Bounds Bounds
}

// A Partition holds the values that columns have in all the rows of its files.
type Partition struct {
	Values adapt.Constants
}

// Deletes is some files that delete rows, of one data file or of many.
type Deletes struct {
	// Paths are below the table's folder.
	Paths []string
	// Load reads the files, once for all the data files of a view.
	Load func(ctx context.Context, folder *Folder) (Marker, error)
}

// A Marker adds the positions of a data file's deleted rows to deleted. It may be called concurrently.
type Marker func(file *File, eachRow EachRow, deleted *roaring64.Bitmap) error

// EachRow calls visit with each stored row of a data file in turn, as the schema has it.
type EachRow func(schema *adapt.Column, visit func(adapt.Cell) error) error

// MarkAll returns a Marker of fixed positions.
func MarkAll(positions *roaring64.Bitmap) Marker {
	return func(_ *File, _ EachRow, deleted *roaring64.Bitmap) error {
		deleted.Or(positions)
		return nil
	}
}

// Lacking returns the error for a table that needs what tuskfs cannot do.
func Lacking(what string, args ...any) error {
	return fmt.Errorf("tuskfs cannot read %s", fmt.Sprintf(what, args...))
}
