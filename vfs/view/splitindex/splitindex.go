// Package splitindex remembers where a source's splits start, and which records they hold.
package splitindex

import (
	"cmp"
	"slices"
	"sort"

	"tuskfs/decoders/format"
)

// A Split is what is known of one split that has records.
type Split struct {
	// Row counts the records before the split, and Rows those in it.
	Row, Rows int64
	Cursor    format.Cursor
	Sections  format.Sections
	// Sound tells that all its records have been decoded without damage.
	Sound bool
}

// An Index may have gaps. The zero Index knows nothing.
type Index struct {
	// Splits is sorted by Row, with each Row once.
	Splits []Split
	// Complete tells that no record follows the last of them.
	Complete bool
}

// Rows returns how many records the source is known to have.
func (x Index) Rows() int64 {
	if len(x.Splits) == 0 {
		return 0
	}
	last := x.Splits[len(x.Splits)-1]
	return last.Row + last.Rows
}

// CursorBefore returns the nearest cursor from which a scan reaches the record that has row records before it.
// It is nil for the start.
func (x Index) CursorBefore(row int64) format.Cursor {
	after := sort.Search(len(x.Splits), func(i int) bool { return x.Splits[i].Row > row })
	if after == 0 || x.Splits[after-1].Row == 0 {
		return nil
	}
	return x.Splits[after-1].Cursor
}

// Holding returns the split with the record that has row records before it, if the index has that split.
func (x Index) Holding(row int64) (Split, bool) {
	at := sort.Search(len(x.Splits), func(i int) bool { return x.Splits[i].Row+x.Splits[i].Rows > row })
	if at == len(x.Splits) || x.Splits[at].Row > row {
		return Split{}, false
	}
	return x.Splits[at], true
}

// SoundPrefix returns the index up to the first record that may be damaged.
// Only that far does a scan that skips damage number the records alike.
func (x Index) SoundPrefix() Index {
	var next int64
	for i, split := range x.Splits {
		if !split.Sound || split.Row != next {
			return Index{Splits: x.Splits[:i]}
		}
		next += split.Rows
	}
	return x
}

// merged returns x with more splits, which may come in any order and repeat.
func (x Index) merged(splits []Split) Index {
	all := slices.Concat(x.Splits, splits)
	slices.SortFunc(all, func(a, b Split) int { return cmp.Or(cmp.Compare(a.Row, b.Row), bit(b.Sound)-bit(a.Sound)) })
	x.Splits = slices.CompactFunc(all, func(a, b Split) bool { return a.Row == b.Row })
	return x
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (x Index) marshal() []byte {
	out := format.Cursor(nil).Append(int64(bit(x.Complete)))
	for _, split := range x.Splits {
		out = append(out.Append(split.Row, split.Rows, int64(bit(split.Sound)), int64(len(split.Cursor))), split.Cursor...)
		out = append(out.Append(int64(len(split.Sections))), split.Sections...)
	}
	return out
}

// unmarshal returns the zero Index for anything that marshal did not write.
func unmarshal(stored []byte) (x Index) {
	var complete, sound, length int64
	rest, err := format.Cursor(stored).Take(&complete)
	for err == nil && len(rest) > 0 {
		var split Split
		rest, err = rest.Take(&split.Row, &split.Rows, &sound, &length)
		if err != nil || split.Rows == 0 || split.Row < x.Rows() || length == 0 || length > int64(len(rest)) {
			return Index{}
		}
		split.Sound, split.Cursor, rest = sound == 1, rest[:length:length], rest[length:]
		if rest, err = rest.Take(&length); err != nil || length > int64(len(rest)) {
			return Index{}
		}
		split.Sections, rest = format.Sections(rest[:length:length]), rest[length:]
		x.Splits = append(x.Splits, split)
	}
	x.Complete = complete == 1
	return x
}
