// Package parquet writes records as an uncompressed Parquet file. Each batch is a row group with one plain page for
// each column. parquet-go's own writer needs every row group to pass through it in order, so this package takes only
// its structures and encodings.
package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/encoders"
	"tuskfs/encoders/batch"
	"tuskfs/selection"
)

// Output is .parquet. It prefers microseconds because Spark refuses a file that has nanoseconds.
var Output = encoders.Output{
	Name: "parquet", Form: selection.Columnar, PreferMicros: true, HasTrailer: true, New: newEncoder,
}

const magic = "PAR1"

// A row group's note is its count of rows, and then these numbers for each leaf.
const (
	sizeNote = iota
	entriesNote
	nullsNote
	notesPerLeaf
)

type encoder struct {
	*batch.Gatherer
	schema
}

func newEncoder(layout *selection.Layout, _ encoders.Options) (encoders.Encoder, error) {
	return &encoder{batch.NewGatherer(layout, writeRowGroup), newSchema(layout.Type())}, nil
}

func (*encoder) Header() []byte { return []byte(magic) }

// Trailer writes the FileMetaData field by field, so that only one row group's is in memory at a time.
func (e *encoder) Trailer(w io.Writer, chunks []encoders.Chunk) error {
	notes := batch.Notes{Chunks: chunks, Length: 1 + notesPerLeaf*len(e.leaves), Size: rowGroupSize}
	var rows, groups int64
	if err := notes.Each(func(note []int64) { rows, groups = rows+note[0], groups+1 }); err != nil {
		return err
	}
	return batch.WriteFooter(w, nil, []byte(magic), func(w io.Writer) error {
		out := new(thrift.CompactProtocol).NewWriter(w)
		values := thrift.NewEncoder(out)
		field := func(id int16, t thrift.Type, value any) {
			_ = out.WriteField(thrift.Field{ID: id, Type: t})
			_ = values.Encode(value)
		}
		field(1, thrift.I32, int32(1)) // version
		field(2, thrift.LIST, e.elements)
		field(3, thrift.I64, rows)
		_ = out.WriteField(thrift.Field{ID: 4, Type: thrift.LIST})
		_ = out.WriteList(thrift.List{Size: int32(groups), Type: thrift.STRUCT})
		group := spec.RowGroup{FileOffset: int64(len(magic))}
		err := notes.Each(func(note []int64) {
			e.nextRowGroup(&group, note)
			_ = values.Encode(&group)
		})
		field(6, thrift.BINARY, "tuskfs") // created_by
		_ = out.WriteField(thrift.Field{Type: thrift.STOP})
		return err
	})
}

func rowGroupSize(note []int64) (size int64) {
	for at := 1; at < len(note); at += notesPerLeaf {
		size += note[at+sizeNote]
	}
	return size
}

// nextRowGroup makes group describe the row group that follows it, which has the given note.
func (e *encoder) nextRowGroup(group *spec.RowGroup, note []int64) {
	offset, size := group.FileOffset+group.TotalByteSize, rowGroupSize(note)
	*group = spec.RowGroup{
		Columns: group.Columns[:0], NumRows: note[0], FileOffset: offset, TotalByteSize: size, TotalCompressedSize: size,
	}
	for i, column := range e.leaves {
		leaf := note[1+i*notesPerLeaf:]
		column.DataPageOffset, column.NumValues, column.Statistics.NullCount = offset, leaf[entriesNote], leaf[nullsNote]
		column.TotalUncompressedSize, column.TotalCompressedSize = leaf[sizeNote], leaf[sizeNote]
		group.Columns = append(group.Columns, spec.ColumnChunk{MetaData: column})
		offset += leaf[sizeNote]
	}
}
