// Package parquet decodes Apache Parquet files.
//
// A column decodes its pages into a segment of levels and values. The scanner fills the segments of all columns
// in parallel and cuts them at the same row, which gives a batch. Decoding a split turns its batches
// into nested vectors and emits them.
package parquet

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// The bytes that start and end a file. The second kind has an encrypted footer.
const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
)

// Format is Parquet.
var Format = format.Format{
	Name:       "parquet",
	Extensions: []string{".parquet", ".parq"},
	Match:      hasMagic,
	Open:       open,
	Splittable: true,
}

func hasMagic(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic)) || bytes.HasPrefix(head, []byte(encryptedMagic))
}

type file struct {
	*footer
	schema *schema
	// statistics returns nil if there are none.
	statistics func() *fileStatistics
}

func open(src format.Source) (format.File, error) {
	footer, err := readFooter(src)
	if err != nil {
		return nil, err
	}
	schema, err := newSchema(footer)
	if err != nil {
		return nil, err
	}
	return &file{footer: footer, schema: schema, statistics: sync.OnceValue(footer.readStatistics)}, nil
}

func (f *file) Schema(format.Request) *record.Type { return f.schema.root.typ }

func (f *file) Info() format.Info {
	codecs := map[string]bool{}
	for _, group := range f.RowGroups {
		for _, chunk := range group.Columns {
			codecs[codecName(chunk.Meta.Codec)] = true
		}
	}
	return format.Info{
		Codec:    strings.Join(slices.Sorted(maps.Keys(codecs)), ", "),
		Schema:   f.schema.elements.describe(),
		Rows:     new(f.rows),
		Writer:   f.CreatedBy,
		Metadata: f.keyValues(),
	}
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	s := newScanner(f, src, req)
	if from != nil {
		if err := s.resume(from); err != nil {
			return nil, err
		}
	}
	return s, nil
}
