package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/batch"
)

// maxPooled is the most bytes that a pooled rowGroupWriter keeps room for.
const maxPooled = 16 << 20

var rowGroupWriters = sync.Pool{New: func() any { return new(rowGroupWriter) }}

// A rowGroupWriter writes the pages of one batch.
type rowGroupWriter struct {
	w    io.Writer
	note format.Cursor
	err  error
	// spare is room for the levels of one top-level column, and the others for the parts of one page.
	spare, runs, encodedLevels, values []byte
}

func writeRowGroup(w io.Writer, rows *batch.Column, note format.Cursor) (format.Cursor, error) {
	g := rowGroupWriters.Get().(*rowGroupWriter)
	g.w, g.note, g.err = w, note.Append(int64(rows.Len)), nil
	for _, column := range rows.Children {
		g.spare = g.spare[:0]
		zeros := g.take(rows.Len)
		clear(zeros)
		g.column(column, g.optional(levels{definition: zeros, repetition: zeros}, column))
	}
	note, err := g.note, g.err
	if g.w, g.note = nil, nil; cap(g.spare)+cap(g.values) <= maxPooled {
		rowGroupWriters.Put(g)
	}
	return note, err
}

// take returns room for n levels.
func (g *rowGroupWriter) take(n int) []byte {
	if len(g.spare)+n > cap(g.spare) {
		g.spare = make([]byte, 0, max(n, min(2*(cap(g.spare)+n), maxPooled/2)))
	}
	start := len(g.spare)
	g.spare = g.spare[:start+n]
	return g.spare[start : start+n : start+n]
}

// levels place the entries of a column in their records, as Parquet's definition and repetition levels do.
// Where a list around the column is null or empty there is a level, but no entry.
type levels struct {
	definition, repetition       []byte
	maxDefinition, maxRepetition byte
	// hasEntry is the least definition level at which the column has an entry.
	hasEntry byte
}

// optional returns l with one more level of definition for the entries of c that are not null.
func (g *rowGroupWriter) optional(l levels, c *batch.Column) levels {
	defined, nulls, entry := g.take(len(l.definition)), c.Nulls, int32(0)
	for i, level := range l.definition {
		if level >= l.hasEntry {
			if len(nulls) > 0 && nulls[0] == entry {
				nulls = nulls[1:]
			} else {
				level++
			}
			entry++
		}
		defined[i] = level
	}
	l.definition, l.maxDefinition = defined, l.maxDefinition+1
	return l
}

// repeated returns the levels for the elements of the lists or maps in c, whose own are l.
func (g *rowGroupWriter) repeated(l levels, c *batch.Column) levels {
	most := len(l.definition) + c.Children[0].Len
	inner := levels{
		definition: g.take(most), repetition: g.take(most),
		maxDefinition: l.maxDefinition + 1, maxRepetition: l.maxRepetition + 1, hasEntry: l.maxDefinition + 1,
	}
	definition, repetition := inner.definition, inner.repetition
	for i := range definition {
		definition[i], repetition[i] = inner.hasEntry, inner.maxRepetition
	}
	at, offsets := 0, c.Offsets
	for i, level := range l.definition {
		length := 0
		if level >= l.hasEntry {
			length, offsets = int(offsets[1]-offsets[0]), offsets[1:]
		}
		if repetition[at] = l.repetition[i]; length == 0 {
			definition[at] = level
		}
		at += max(length, 1)
	}
	inner.definition, inner.repetition = definition[:at], repetition[:at]
	return inner
}

func (g *rowGroupWriter) column(c *batch.Column, l levels) {
	switch c.Type.Kind {
	case record.Struct, record.List, record.Map:
	default:
		g.page(c, l)
		return
	}
	if c.Type.Kind != record.Struct {
		l = g.repeated(l, c)
	}
	for i, child := range c.Children {
		if c.Type.Kind == record.Map && i == 0 { // A key is required.
			g.column(child, l)
		} else {
			g.column(child, g.optional(l, child))
		}
	}
}

func (g *rowGroupWriter) page(c *batch.Column, l levels) {
	g.encodedLevels = g.encodedLevels[:0]
	g.addLevels(l.repetition, l.maxRepetition)
	g.addLevels(l.definition, l.maxDefinition)
	values := g.plain(c)
	size, entries := len(g.encodedLevels)+len(values), len(l.definition)
	nulls := int64(entries - c.Len + len(c.Nulls))
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &spec.PageHeader{
		Type: spec.DataPage, UncompressedPageSize: int32(size), CompressedPageSize: int32(size),
		DataPageHeader: set(spec.DataPageHeader{
			NumValues: int32(entries), Encoding: spec.Plain, Statistics: spec.Statistics{NullCount: nulls},
			DefinitionLevelEncoding: spec.RLE, RepetitionLevelEncoding: spec.RLE,
		}),
	})
	g.err = cmp.Or(g.err, err)
	for _, data := range [][]byte{header, g.encodedLevels, values} {
		if g.err == nil {
			_, g.err = g.w.Write(data)
		}
	}
	g.note = g.note.Append(int64(len(header)+size), int64(entries), nulls)
}

func (g *rowGroupWriter) addLevels(levels []byte, most byte) {
	if most == 0 {
		return
	}
	var err error
	g.runs, err = (&rle.Encoding{BitWidth: bits.Len8(most)}).EncodeLevels(g.runs, levels)
	g.err = cmp.Or(g.err, err)
	g.encodedLevels = append(binary.LittleEndian.AppendUint32(g.encodedLevels, uint32(len(g.runs))), g.runs...)
}

// plain returns the values of c that are not null, in the plain encoding.
func (g *rowGroupWriter) plain(c *batch.Column) []byte {
	physical, kind := physicalType(c.Type), c.Type.Kind
	asStored := c.Width >= 4 && kind != record.Decimal
	if asStored && len(c.Nulls) == 0 {
		return c.Data
	}
	out := slices.Grow(g.values[:0], len(c.Data)+4*len(c.Offsets))
	for start, end := range c.Stretches {
		switch values := c.Data[start*c.Width : end*c.Width]; {
		case asStored || kind == record.Bool:
			out = append(out, values...)
		case physical == spec.ByteArray:
			for i := start; i < end; i++ {
				value := c.Data[c.Offsets[i]:c.Offsets[i+1]]
				out = append(binary.LittleEndian.AppendUint32(out, uint32(len(value))), value...)
			}
		default:
			for value := range slices.Chunk(values, c.Width) {
				out = appendResized(out, value, physical, kind == record.Int)
			}
		}
	}
	if g.values = out; kind == record.Bool {
		return batch.AppendBits(out[:0], out)
	}
	return out
}

// appendResized appends a narrow integer or a decimal.
func appendResized(dst, value []byte, physical spec.Type, signed bool) []byte {
	switch {
	case physical == spec.FixedLenByteArray:
		dst = append(dst, value...)
		slices.Reverse(dst[len(dst)-len(value):])
		return dst
	case physical == spec.Int64:
		return append(dst, value[:8]...)
	case len(value) > 4:
		return append(dst, value[:4]...)
	}
	word := uint32(value[0]) | uint32(value[len(value)-1])<<(8*(len(value)-1))
	if unused := 32 - 8*len(value); signed {
		word = uint32(int32(word<<unused) >> unused)
	}
	return binary.LittleEndian.AppendUint32(dst, word)
}
