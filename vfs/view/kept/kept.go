// Package kept remembers which of a source's records a filter keeps. A row is the number of records before one.
package kept

import (
	"cmp"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tuskfs/decoders/format"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// An Index gathers what scans find, in any order, on top of what is stored. It is safe for concurrent use.
type Index struct {
	entry lazy.Entry

	mu     sync.Mutex
	loaded bool
	// seen holds the rows that the filter has decided on, in order and apart. Those past the last record count too.
	seen     []name.Rows
	kept     roaring64.Bitmap
	unstored bool
}

// NewIndex returns the index in entry. Store it when the scans are over.
func NewIndex(entry lazy.Entry) *Index { return &Index{entry: entry} }

func (x *Index) lock() {
	if x.mu.Lock(); !x.loaded {
		x.loaded = true
		x.addStored()
	}
}

// Add notes that of some rows just those are kept that lie the given distances after the first.
func (x *Index) Add(rows name.Rows, distances []int64) {
	x.lock()
	defer x.mu.Unlock()
	if rows.Skip >= rows.Last || x.hasSeen(rows) {
		return
	}
	kept := make([]uint64, len(distances))
	for i, distance := range distances {
		kept[i] = uint64(rows.Skip + distance)
	}
	x.kept.AddMany(kept)
	x.see(rows)
	if x.unstored = true; x.hasSeen(name.AllRows()) {
		x.store()
	}
}

func (x *Index) see(more ...name.Rows) {
	all := slices.Concat(x.seen, more)
	slices.SortFunc(all, func(a, b name.Rows) int { return cmp.Compare(a.Skip, b.Skip) })
	x.seen = x.seen[:0]
	for _, rows := range all {
		if last := len(x.seen) - 1; last >= 0 && rows.Skip <= x.seen[last].Last {
			x.seen[last].Last = max(x.seen[last].Last, rows.Last)
		} else {
			x.seen = append(x.seen, rows)
		}
	}
}

func (x *Index) hasSeen(rows name.Rows) bool {
	return slices.ContainsFunc(x.seen, func(seen name.Rows) bool { return seen.Skip <= rows.Skip && rows.Last <= seen.Last })
}

// before counts the records before a row that are known to be kept.
func (x *Index) before(row int64) int64 {
	if row == 0 {
		return 0
	}
	return int64(x.kept.Rank(uint64(row - 1)))
}

// HasNone tells whether it is known that none of some rows is kept.
func (x *Index) HasNone(rows name.Rows) bool {
	x.lock()
	defer x.mu.Unlock()
	return x.hasSeen(rows) && x.before(rows.Skip) == x.before(rows.Last)
}

// Known returns the first row that the filter has not decided on, which is name.NoLimit if there is none,
// and how many records it keeps before that.
func (x *Index) Known() (end, count int64) {
	x.lock()
	defer x.mu.Unlock()
	if len(x.seen) == 0 || x.seen[0].Skip > 0 {
		return 0, 0
	}
	return x.seen[0].Last, x.before(x.seen[0].Last)
}

// Before counts the kept records before a row that is not past the end that Known gives.
func (x *Index) Before(row int64) int64 {
	x.lock()
	defer x.mu.Unlock()
	return x.before(row)
}

// Row returns the row of the kept record that has n others before it. n is below the count that Known gives.
func (x *Index) Row(n int64) int64 {
	x.lock()
	defer x.mu.Unlock()
	row, _ := x.kept.Select(uint64(n))
	return int64(row)
}

// Store adds what has been found to the stored index.
func (x *Index) Store() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.unstored {
		x.store()
	}
}

func (x *Index) store() {
	x.addStored()
	x.kept.RunOptimize()
	out := format.Cursor(nil).Append(int64(len(x.seen)))
	for _, rows := range x.seen {
		out = out.Append(rows.Skip, rows.Last)
	}
	if kept, err := x.kept.ToBytes(); err == nil {
		x.entry.Put(append(out, kept...))
	}
	x.unstored = false
}

// addStored ignores anything that store did not write.
func (x *Index) addStored() {
	stored, _ := x.entry.Get()
	var seen []name.Rows
	var count int64
	rest, err := format.Cursor(stored).Take(&count)
	for ; err == nil && count > 0; count-- {
		var rows name.Rows
		rest, err = rest.Take(&rows.Skip, &rows.Last)
		seen = append(seen, rows)
	}
	if kept := roaring64.New(); err == nil && kept.UnmarshalBinary(rest) == nil {
		x.kept.Or(kept)
		x.see(seen...)
	}
}
