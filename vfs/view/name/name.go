// Package name is the grammar of view names, such as part-0.parquet@cols=id+city@rows=1-100.csv.
package name

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
)

// Names with a meaning of their own in every folder.
const (
	AllParts = "all-parts"
	ViewsDir = ".views"
)

// Traits are the properties of a view that decide which options apply to it.
type Traits uint16

// The traits of a view's output.
const (
	// Data is for an output that shows or describes records or lines.
	Data Traits = 1 << iota
	// Fields is for one that names the fields of records, and Records for one that has their values.
	Fields
	Records
	// Table is for one that has a header and a row for each record.
	Table

	outputTraits = Data | Fields | Records | Table
)

// The traits of what a view is made from.
const (
	OfFile Traits = (outputTraits + 1) << iota
	OfFolder
	// OfDelimited is for a source with rows of delimited text, and OfMessages for one with serialized messages.
	OfDelimited
	OfMessages
)

// An Output is what an extension asks for.
type Output struct {
	Ext    string
	Traits Traits
}

// Has tells whether the output has a trait.
func (o Output) Has(trait Traits) bool { return o.Traits&trait != 0 }

// A Name is one way to read a name as a source, options and an output.
type Name struct {
	Source  string
	options string
	Output  Output
}

// Bare tells whether the name is only a source and an extension, as a real file's may well be.
func (n Name) Bare() bool { return n.options == "" }

// Readings gives each way to read text as the name of a view with one of the outputs. The longest source comes first:
// a source's own name may hold "@".
func Readings(text string, outputs []Output) iter.Seq[Name] {
	return func(yield func(Name) bool) {
		for _, output := range outputs {
			stem, ok := strings.CutSuffix(text, output.Ext)
			for end := len(stem); ok && end > 0; end = strings.LastIndexByte(stem[:end], '@') {
				if source := stem[:end]; source != "." && source != ".." && !yield(Name{source, stem[end:], output}) {
					return
				}
			}
		}
	}
}

// WithSplit returns the name of the view that reads a byte range of source.
func WithSplit(source string, start, length int64, ext string) string {
	return fmt.Sprintf("%s@split=%d+%d%s", source, start, length, ext)
}

// OfTablePart returns the name of the view that reads the rows of one file, at a path below the folder, in one
// version of a table.
func OfTablePart(version int64, file, ext string) string {
	pattern := strings.NewReplacer("%", "%25", "/", "%2F", "@", "%40").Replace(regexp.QuoteMeta(file))
	return fmt.Sprintf("%s@version=%d@match=^%s$%s", AllParts, version, pattern, ext)
}

// Hidden tells whether Hadoop leaves a name out of a dataset. A partition's folder is never hidden.
func Hidden(text string, isDir bool) bool {
	if _, _, partition := Partition(text); isDir && partition {
		return false
	}
	return strings.HasPrefix(text, "_") || strings.HasPrefix(text, ".")
}
