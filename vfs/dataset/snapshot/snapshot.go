// Package snapshot says which files hold a dataset's records at one moment.
package snapshot

import (
	"slices"

	"tuskfs/store"
)

// A Snapshot is the data files of a folder at one moment. A single file is a snapshot with one part.
type Snapshot struct {
	// Parts is in the order of the records.
	Parts []Part
	// Keys names the partition columns, in the order in which the parts first have them.
	Keys []string
	// Uses lists the folders and other files that were read to find the parts.
	Uses []store.Info
}

// A Part is one data file.
type Part struct {
	Path string
	Info store.Info
	// Partitions holds the key=value folders on the way to it, outermost first.
	Partitions []Partition
}

// A Partition is the value that a column has in all of a part's records.
type Partition struct {
	Key   string
	Value *string // nil for null
}

// Value returns the part's innermost value for a partition key, and whether it has that key.
func (p *Part) Value(key string) (*string, bool) {
	for _, partition := range slices.Backward(p.Partitions) {
		if partition.Key == key {
			return partition.Value, true
		}
	}
	return nil, false
}
