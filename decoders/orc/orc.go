// Package orc decodes Apache ORC files.
//
// A file is a row of stripes, and a stripe holds a few streams for each column. Streams can only be read in order,
// so Next decodes the rows of a split, with the columns in parallel, and Decode renders them.
package orc

import (
	"bytes"
	"maps"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

const magic = "ORC"

// Format is Apache ORC.
var Format = format.Format{
	Name:       "orc",
	Extensions: []string{".orc"},
	Match:      match,
	Open:       open,
	Splittable: true,
}

// match wants a control character after the magic, which text can start with too. Chunk headers, row indexes and
// footers all have one in their first bytes.
func match(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) && slices.ContainsFunc(head, func(b byte) bool {
		return b < ' ' && (b < '\t' || b > '\r') && b != '\x1b'
	})
}

type file struct {
	// whole holds a file so small that Open has read all of it.
	whole []byte
	postscript
	footer
	stripeStatistics columnar.Span
	root             *node
	// columns counts root and the columns under it.
	columns int64
}

func (f *file) Schema(format.Request) *record.Type { return f.root.record }

func (f *file) Info() format.Info {
	rows := f.rows
	return format.Info{
		Codec:    f.compression.name,
		Schema:   string(f.root.appendName(nil)),
		Rows:     &rows,
		Writer:   f.writerName(),
		Metadata: maps.Clone(f.metadata),
	}
}
