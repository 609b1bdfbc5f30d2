package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const (
	// A batch is small enough to stay in the processor's cache until it is encoded.
	batchCells = 16 << 10
	batchBytes = 128 << 10
)

// columns is the columns that a scan gives.
type columns struct {
	row *record.Type
	// positions holds, for each stored column, its position in row, or -1.
	positions []int
	batches   sync.Pool
}

// newColumns keeps the wanted columns of a schema, in its order. Nil wants all.
func newColumns(schema *record.Type, wanted []string) *columns {
	c := &columns{row: &record.Type{Kind: record.Struct, Nameless: schema.Nameless}}
	isWanted := make(map[string]bool, len(wanted))
	for _, name := range wanted {
		isWanted[name] = true
	}
	for _, field := range schema.Fields {
		position := -1
		if wanted == nil || isWanted[field.Name.String()] {
			position, c.row.Fields = len(c.row.Fields), append(c.row.Fields, field)
		}
		c.positions = append(c.positions, position)
	}
	return c
}

// A batch gathers rows as a Vector for each column.
type batch struct {
	dialect
	columns *columns
	width   int
	rows    record.Vector
	// vectors holds the Vector of each stored column, or nil if it is not wanted.
	vectors []*record.Vector
	bytes   int
}

func (c *columns) newBatch(d dialect, width int) *batch {
	b, ok := c.batches.Get().(*batch)
	if !ok {
		b = &batch{columns: c, rows: record.Vector{Type: c.row}, vectors: make([]*record.Vector, len(c.positions))}
		for i, position := range c.positions {
			if position >= 0 {
				b.vectors[i] = &record.Vector{Type: c.row.Fields[position].Type}
				b.rows.Children = append(b.rows.Children, b.vectors[i])
			}
		}
	}
	b.dialect, b.width = d, width
	return b
}

func (b *batch) release() { b.columns.batches.Put(b) }

func (b *batch) isFull() bool {
	return b.rows.Len*len(b.vectors) >= batchCells || b.bytes >= batchBytes
}

// add adds a row, in which missing cells are null. It adds nothing and returns false if the row has too many.
func (b *batch) add(row []byte) bool {
	b.bytes += len(row)
	more := true
	for _, v := range b.vectors {
		if !more {
			b.addNull(v)
			continue
		}
		if len(row) > 0 && row[0] == '"' || b.padded {
			row, more = b.addFirst(v, row)
			continue
		}
		// This is addFirst for the usual cell, which is short and has no quotes.
		end := indexNear(row, b.separator)
		if v == nil || end <= len(`\N`) && b.isNull(row[:end]) {
			b.addNull(v)
		} else {
			v.Data = appendShort(v.Data, row[:end])
			v.Ends = append(v.Ends, uint32(len(v.Data)))
		}
		if more = end < len(row); more {
			row = row[end+1:]
		}
	}
	if more && (!b.isEmpty(row) || len(b.vectors)+bytes.Count(row, []byte{b.separator}) >= b.width) {
		b.dropRow()
		return false
	}
	b.rows.Len++
	return true
}

// plainQuotes returns the length of the first cell if it has quotes around it and no escape inside, or else 0.
func (d dialect) plainQuotes(row []byte) int {
	if len(row) == 0 || row[0] != '"' || d.padded || d.quoting == NoQuotes {
		return 0
	}
	end := indexNear(row[1:], '"') + 2
	if end > len(row) || end < len(row) && row[end] != d.separator ||
		d.quoting == Backslash && indexNear(row[:end], '\\') < end {
		return 0
	}
	return end
}

// indexNear returns the position of c in text, or its length. It is quicker than IndexByte where c is near.
// It may look beyond the length of text, within its capacity.
func indexNear(text []byte, c byte) int {
	const eachByte, highBits = 0x0101010101010101, 0x8080808080808080
	at := 0
	for ; at < 24 && at+8 <= cap(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:at+8]) ^ uint64(c)*eachByte
		if found := (word - eachByte) &^ word & highBits; found != 0 {
			return min(at+bits.TrailingZeros64(found)/8, len(text))
		}
	}
	if at < len(text) {
		if found := bytes.IndexByte(text[at:], c); found >= 0 {
			return at + found
		}
	}
	return len(text)
}

// appendShort is append, but copies a short text with a fixed length, which takes no call.
func appendShort(dst, text []byte) []byte {
	const short = 16
	end := len(dst)
	if len(text) > short || cap(text) < short || cap(dst)-end < short {
		return append(dst, text...)
	}
	*(*[short]byte)(dst[end : end+short]) = [short]byte(text[:short])
	return dst[:end+len(text)]
}

// addFirst adds the first cell of a row to v, and returns what cut does.
func (b *batch) addFirst(v *record.Vector, row []byte) (rest []byte, more bool) {
	if end := b.plainQuotes(row); end > 0 && v != nil {
		v.Data = appendShort(v.Data, row[1:end-1])
		v.Ends = append(v.Ends, uint32(len(v.Data)))
		return row[min(end+1, len(row)):], end < len(row)
	}
	c, rest, more := b.cut(row)
	if v == nil || !c.quoted && b.isNull(c.text) {
		b.addNull(v)
	} else {
		v.Data = b.appendValue(v.Data, c)
		v.Ends = append(v.Ends, uint32(len(v.Data)))
	}
	return rest, more
}

// addNull marks the current row as null in v. Present is brought up to date only here and in flush.
func (b *batch) addNull(v *record.Vector) {
	if v != nil {
		v.Present = append(presentUpTo(v.Present, b.rows.Len), false)
	}
}

func presentUpTo(present []bool, n int) []bool {
	present = slices.Grow(present, n-len(present))
	for len(present) < n {
		present = append(present, true)
	}
	return present
}

// dropRow takes back the cells of the current row.
func (b *batch) dropRow() {
	for _, v := range b.rows.Children {
		if len(v.Present) > b.rows.Len {
			v.Present = v.Present[:b.rows.Len]
			continue
		}
		last := len(v.Ends) - 1
		v.Data, v.Ends = v.Data[:len(v.Data)-len(v.BytesAt(last))], v.Ends[:last]
	}
}

// flush gives sink the rows, and empties the batch.
func (b *batch) flush(sink record.Sink) error {
	for _, v := range b.rows.Children {
		if v.Len = b.rows.Len; len(v.Ends) == v.Len {
			v.Present = v.Present[:0]
		} else {
			v.Present = presentUpTo(v.Present, v.Len)
		}
	}
	err := b.rows.Emit(sink)
	b.rows.Reset()
	b.bytes = 0
	return err
}

func (b *batch) tooManyCells(row []byte, off int64) error {
	cells := 0
	for rest, more := row, true; more; cells++ {
		_, rest, more = b.cut(rest)
	}
	return format.Errorf(format.ErrMalformed, off,
		"the row %.80q has %d cells separated by %q, and the table has %d columns; "+
			"@sep names another separator, @names adds columns, and @salvage skips such rows",
		row, cells, b.separator, len(b.vectors))
}
