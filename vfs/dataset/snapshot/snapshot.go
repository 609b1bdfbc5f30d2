// Package snapshot says which files hold a dataset's records at one moment.
package snapshot

import (
	"context"
	"slices"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/store"
)

// A Snapshot is the data files of a folder at one moment. A single file is a snapshot with one part.
type Snapshot struct {
	// Parts is in the order of the records.
	Parts []Part
	// Keys names the partition columns, in the order in which the parts first have them.
	Keys []string
	// Partitioned has the keys of @where that are those of partition folders. All the parts meet their conditions.
	Partitioned []string
	// Uses lists the folders and other files that were read to find the parts.
	Uses []store.Info
	// Table is set if the folder holds one table, or lies in one.
	Table *Table
}

// A Table is the version of a table that names some parts.
type Table struct {
	Format  string
	Version int64
	// Dir is the table's folder, or the one in it that was asked for.
	Dir string
	// Schema is the type of its rows, or nil if those are the records as they are stored.
	Schema *record.Type
	// PartitionKeys names the columns of Schema by whose values its files are partitioned.
	PartitionKeys []string
	// Key stands for the metadata that was read.
	Key string
}

// A Part is one data file.
type Part struct {
	Path string
	Info store.Info
	// Partitions holds the key=value folders on the way to it, outermost first.
	Partitions []Partition
	// Table is set for a part that a table names, and Adapter if that table has a schema.
	Table   *Table
	Adapter Adapter
}

// An Adapter turns the records that a data file stores into its table's rows.
type Adapter interface {
	// Key stands for all that Adapt does to a given file.
	Key() string
	// Takes tells whether a table's file can have a format, which is nil for none.
	Takes(f *format.Format) bool
	// Adapt returns a File with the live rows, in the table's schema. It may read src, from which file was opened.
	Adapt(ctx context.Context, file format.File, src format.Source) (format.File, error)
}

// A Partition is the value that a column has in all of a part's records.
type Partition struct {
	Key   string
	Value *string // nil for null
}

// Value returns the part's innermost value for a partition key, and whether it has that key.
// A key in another letter case counts if the part lacks the very one.
func (p *Part) Value(key string) (value *string, has bool) {
	for _, partition := range slices.Backward(p.Partitions) {
		if partition.Key == key {
			return partition.Value, true
		}
		if !has && strings.EqualFold(partition.Key, key) {
			value, has = partition.Value, true
		}
	}
	return value, has
}

// Files is where a dataset is kept. A store.Store is one.
type Files interface {
	Stat(ctx context.Context, path string) (store.Info, error)
	// List is sorted by name.
	List(ctx context.Context, path string) ([]store.Info, error)
	Open(ctx context.Context, path string) (store.File, error)
}
