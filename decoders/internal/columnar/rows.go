package columnar

import "slices"

// Rows is a set of rows, as spans in order and apart.
type Rows []Span

// With adds rows that do not start before the end of those in r.
func (r Rows) With(more Span) Rows {
	if last := len(r) - 1; last >= 0 && r[last].End == more.Start {
		r[last].End = more.End
		return r
	}
	return append(r, more)
}

// And returns the rows that are in both sets.
func (r Rows) And(other Rows) (both Rows) {
	for len(r) > 0 && len(other) > 0 {
		if common := (Span{max(r[0].Start, other[0].Start), min(r[0].End, other[0].End)}); common.Size() > 0 {
			both = append(both, common)
		}
		if r[0].End < other[0].End {
			r = r[1:]
		} else {
			other = other[1:]
		}
	}
	return both
}

// From returns the first stretch of the set from a row on. If there is none, it is empty and at end.
func (r Rows) From(row, end int64) Span {
	i, _ := slices.BinarySearchFunc(r, row, func(s Span, row int64) int {
		if s.End <= row {
			return -1
		}
		return 1
	})
	if i == len(r) {
		return Span{end, end}
	}
	return Span{max(r[i].Start, row), r[i].End}
}
