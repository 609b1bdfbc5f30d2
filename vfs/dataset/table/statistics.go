package table

import (
	"strings"
	"unicode/utf8"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/selection/where"
	"tuskfs/vfs/dataset/adapt"
)

// Bounds gives the least and the greatest value that a table has noted for a column of one file, or nil.
// path leads from a top-level column down to that one.
type Bounds func(path []*adapt.Column) (low, high *adapt.Constant)

// Admits returns a test of whether a file may have a row that meets a condition.
func (t *Table) Admits(condition where.Condition) func(*File) bool {
	path := pathTo(t.Schema, condition.Key)
	if path == nil {
		return func(*File) bool { return true }
	}
	return func(file *File) bool {
		if value, ok := file.Partition.values()[path[0]]; ok && len(path) == 1 {
			return condition.Holds(value.Text())
		}
		if file.Bounds == nil {
			return true
		}
		low, high := file.Bounds(path)
		return low == nil || high == nil || condition.Admits(format.Statistics{Low: low.Vector(), High: roundUp(high.Vector())})
	}
}

// pathTo returns the columns on the way to the one that a key names. It is nil if none or several could be meant.
func pathTo(parent *adapt.Column, key string) (path []*adapt.Column) {
	if parent.Type.Kind != record.Struct {
		return nil
	}
	for _, c := range parent.Children {
		if c.Name == key {
			return []*adapt.Column{c}
		}
	}
	for _, c := range parent.Children {
		if rest, ok := strings.CutPrefix(key, c.Name+"."); ok {
			inner := pathTo(c, rest)
			if inner == nil || path != nil {
				return nil
			}
			path = append([]*adapt.Column{c}, inner...)
		}
	}
	return path
}

// roundUp allows for writers that cut strings short, or timestamps to milliseconds, without rounding up.
func roundUp(high *record.Vector) *record.Vector {
	rounded := *high
	switch high.Type.Kind {
	case record.String:
		// Spark adds a last character of its own, which real text can exceed.
		const shortestCut = 16
		if text := string(high.Data); utf8.RuneCountInString(text) >= shortestCut {
			_, last := utf8.DecodeLastRuneInString(text)
			rounded.Data = []byte(text[:len(text)-last] + "\xff")
		} else {
			rounded.Data = []byte(text + "\xff")
		}
		rounded.Ends = []uint32{uint32(len(rounded.Data))}
	case record.Timestamp:
		rounded.Ints = []int64{max(high.Ints[0], high.Ints[0]+high.Type.PerSecond/1000)}
	}
	return &rounded
}
