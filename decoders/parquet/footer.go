package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
)

const (
	// trailerSize counts the footer's length and the magic, which end a file.
	trailerSize = 8
	// maxCount is more than any count or offset in a real file, and leaves room to add some up.
	maxCount = 1 << 56
)

// The footer's structs have only the fields that reading needs. The library's also hold statistics,
// which take most of the time and memory that a wide table's footer costs.
type (
	fileMetadata struct {
		Schema    []spec.SchemaElement `thrift:"2,required"`
		NumRows   int64                `thrift:"3,required"`
		RowGroups []rowGroup           `thrift:"4,required"`
		Metadata  []spec.KeyValue      `thrift:"5,optional"`
		CreatedBy string               `thrift:"6,optional"`
	}
	rowGroup struct {
		Columns        []columnChunk `thrift:"1,required"`
		NumRows        int64         `thrift:"3,required"`
		CompressedSize int64         `thrift:"6,optional"`
	}
	columnChunk struct {
		FilePath    string                `thrift:"1,optional"`
		Meta        chunkMetadata         `thrift:"3,optional"`
		IndexOffset int64                 `thrift:"4,optional"`
		IndexLength int32                 `thrift:"5,optional"`
		Encryption  thrift.Null[struct{}] `thrift:"8,optional"`
	}
	chunkMetadata struct {
		Type             spec.Type             `thrift:"1,required"`
		Codec            spec.CompressionCodec `thrift:"4,required"`
		NumValues        int64                 `thrift:"5,required"`
		UncompressedSize int64                 `thrift:"6,required"`
		CompressedSize   int64                 `thrift:"7,required"`
		DataOffset       int64                 `thrift:"9,required"`
		DictionaryOffset int64                 `thrift:"11,optional"`
	}
)

type footer struct {
	fileMetadata
	// data is the footer as it is stored.
	data []byte
	// offset is where the footer starts, and so where all pages have ended.
	offset int64
	// rows adds up the row groups. Some writers leave NumRows at 0.
	rows int64
}

func readFooter(src format.Source) (*footer, error) {
	data, offset, err := footerBytes(src)
	if err != nil {
		return nil, err
	}
	f := &footer{data: data, offset: offset}
	if _, err := unmarshal(data, &f.fileMetadata); err != nil {
		return nil, format.Errorf(format.ErrMalformed, offset, "the footer does not parse: %v", err)
	}
	for _, group := range f.RowGroups {
		if f.rows += group.NumRows; !isCount(group.NumRows) || !isCount(f.rows) {
			return nil, format.Errorf(format.ErrMalformed, offset, "a row group claims %d rows", group.NumRows)
		}
	}
	return f, nil
}

// footerBytes returns the footer and its offset, in one read unless it is large for the file.
func footerBytes(src format.Source) ([]byte, int64, error) {
	size, err := src.Size()
	if err != nil {
		return nil, 0, err
	}
	if size < int64(len(magic))+trailerSize {
		return nil, 0, missingFooter(src, size)
	}
	guess := min(max(size/64, 4<<10), 64<<10, size)
	tail, err := format.ReadDeclared(nil, src, size-guess, guess, "the footer")
	if err != nil {
		return nil, 0, err
	}
	tail, trailer := tail[:guess-trailerSize], tail[guess-trailerSize:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	offset := size - trailerSize - length
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, 0, format.Errorf(format.ErrUnsupported, size-4, "the file is encrypted")
	case string(trailer[4:]) != magic:
		return nil, 0, missingFooter(src, size)
	case offset < int64(len(magic)):
		return nil, 0, format.Errorf(format.ErrMalformed, size-trailerSize, "the footer is longer than the file")
	case length <= int64(len(tail)):
		return tail[int64(len(tail))-length:], offset, nil
	}
	data, err := format.ReadDeclared(nil, src, offset, length, "the footer")
	return data, offset, err
}

// missingFooter tells a file that was cut short, or is still being written, from one of another kind.
func missingFooter(src format.Source, size int64) error {
	head, err := format.ReadUpTo(nil, src, 0, len(magic))
	switch {
	case err != nil:
		return err
	case len(head) == len(magic) && !hasMagic(head):
		return format.Errorf(format.ErrMalformed, 0, "the file neither starts nor ends as Parquet does")
	}
	return format.Errorf(format.ErrTruncated, size, "the file does not end with a Parquet footer")
}

// keyValues returns the writer's own metadata.
func (f *footer) keyValues() map[string][]byte {
	pairs := map[string][]byte{}
	for _, pair := range f.Metadata {
		pairs[pair.Key] = []byte(pair.Value)
	}
	return pairs
}

func isCount(n int64) bool { return n >= 0 && n < maxCount }

// groupsIn returns the row groups whose middle byte lies in r, as parquet-mr chooses them.
func (f *footer) groupsIn(r *format.Range) []rowGroup {
	if r == nil {
		return f.RowGroups
	}
	var groups []rowGroup
	for _, group := range f.RowGroups {
		if f.isIn(&group, r) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (f *footer) isIn(g *rowGroup, r *format.Range) bool {
	middle := min(max(g.middle(), 0), f.offset)
	return r == nil || middle >= r.Start && middle-r.Start < r.Length
}

func (g *rowGroup) middle() int64 {
	if len(g.Columns) == 0 {
		return 0
	}
	size := g.CompressedSize
	if size == 0 {
		for _, chunk := range g.Columns {
			size += chunk.Meta.CompressedSize
		}
	}
	return g.Columns[0].start() + size/2
}

// start is the offset of the chunk's first page. Writers give 0 for a kind of page that a chunk lacks.
func (c *columnChunk) start() int64 {
	data, dictionary := c.Meta.DataOffset, c.Meta.DictionaryOffset
	if dictionary > 0 && (dictionary < data || data == 0) {
		return dictionary
	}
	return data
}

func (c *columnChunk) end() int64 { return c.start() + c.Meta.CompressedSize }

// check tells whether the chunk can hold the given leaf of a group of that many rows.
func (f *footer) check(chunk *columnChunk, leaf *leaf, rows int64) error {
	fault := func(kind error, cause string, args ...any) error {
		return leaf.blame(format.Errorf(kind, f.offset, cause, args...))
	}
	meta := &chunk.Meta
	switch start := chunk.start(); {
	case chunk.Encryption.Valid:
		return fault(format.ErrUnsupported, "it is encrypted")
	case chunk.FilePath != "":
		return fault(format.ErrUnsupported, "its pages are in another file, %q", chunk.FilePath)
	case framings(meta.Codec) == nil:
		return fault(format.ErrUnsupported, "it has the unknown codec %d", meta.Codec)
	case meta.Type != leaf.physical:
		return fault(format.ErrMalformed, "a chunk holds %v where the schema says %v", meta.Type, leaf.physical)
	case start < int64(len(magic)) || !isCount(meta.CompressedSize) || start > f.offset-meta.CompressedSize:
		return fault(format.ErrMalformed, "a chunk lies outside the file's data")
	case !isCount(meta.NumValues) || meta.NumValues < rows || meta.NumValues > rows && (leaf.maxRep == 0 || rows == 0):
		return fault(format.ErrMalformed, "a chunk has %d values for %d rows", meta.NumValues, rows)
	}
	return nil
}

func (g *rowGroup) hasValues() bool {
	return slices.ContainsFunc(g.Columns, func(chunk columnChunk) bool { return chunk.Meta.NumValues != 0 })
}
