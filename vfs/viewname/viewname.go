// Package viewname parses the names of views, such as part-0.parquet@cols=id+city@rows=1-100.csv.
package viewname

import (
	"fmt"
	"iter"
	"strings"
)

// Names with a meaning of their own in every folder.
const (
	AllParts = "all-parts"
	ViewsDir = ".views"
)

// An Ext is the extension that chooses a view's output.
type Ext string

// The extensions of views.
const (
	JSONL  Ext = ".jsonl"
	CSV    Ext = ".csv"
	TSV    Ext = ".tsv"
	Text   Ext = ".txt"
	Info   Ext = ".info.json"
	Schema Ext = ".schema.json"
)

// Tabular tells whether the output is a table with a header.
func (e Ext) Tabular() bool { return e == CSV || e == TSV }

// A Name is one way to read a name as a source, options and an extension.
type Name struct {
	Source  string
	options string
	Ext     Ext
}

// Bare tells whether the name is only a source and an extension, as a real file's may well be.
func (n Name) Bare() bool { return n.options == "" }

// Readings gives each way to read name as a view, the longest source first: a source's own name may hold "@".
func Readings(name string) iter.Seq[Name] {
	return func(yield func(Name) bool) {
		for _, ext := range []Ext{JSONL, CSV, TSV, Text, Info, Schema} {
			stem, ok := strings.CutSuffix(name, string(ext))
			for end := len(stem); ok && end > 0; end = strings.LastIndexByte(stem[:end], '@') {
				if source := stem[:end]; source != "." && source != ".." && !yield(Name{source, stem[end:], ext}) {
					return
				}
			}
		}
	}
}

// WithSplit returns the name of the view that reads a byte range of source.
func WithSplit(source string, start, length int64, ext Ext) string {
	return fmt.Sprintf("%s@split=%d+%d%s", source, start, length, ext)
}

// Hidden tells whether Hadoop leaves a name out of a dataset. A partition's folder is never hidden.
func Hidden(name string, isDir bool) bool {
	if _, _, partition := Partition(name); isDir && partition {
		return false
	}
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}
