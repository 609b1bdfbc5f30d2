package selection

import (
	"slices"

	"tuskfs/decoders/record"
)

// The columns that @source adds.
const fileName, rowName = "_file", "_row"

var rowType = &record.Type{Kind: record.Int, Bits: 64}

func isSourceName(name string) bool { return name == fileName || name == rowName }

// added returns the names of the columns that follow the stored ones.
func (o Options) added(partitionKeys []string) []string {
	if o.Source {
		return slices.Concat(partitionKeys, []string{fileName, rowName})
	}
	return slices.Clone(partitionKeys)
}

// An Origin tells where some records come from.
type Origin struct {
	File string
	// Row returns how many of the file's records come before the one that has i of these before it.
	// It is asked once that record has been given.
	Row func(i int) int64
}

// From returns the Layout for selecting the records of one origin, which Options.Source needs.
func (l *Layout) From(origin Origin) *Layout {
	from := *l
	from.origin = origin
	return &from
}

// numbers returns the numbers, counted from 1, of count records after the first skip.
func (o Origin) numbers(skip, count int) *record.Vector {
	v := &record.Vector{Type: rowType, Len: count, Ints: make([]int64, count)}
	for i := range v.Ints {
		v.Ints[i] = o.Row(skip+i) + 1
	}
	return v
}
