package avro

import (
	"cmp"
	"io"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A cutter cuts one large block into splits by walking its records without output.
// Polars writes a whole table as one block, which would otherwise be read whole and decoded on one core.
type cutter struct {
	*file
	block block // whose rows are those left
	row   int64
	dry   decoder
	// resumed means that block describes what is left of a block that is not compressed.
	resumed bool
}

// newCutter starts at a block that has row records before it.
func (f *file) newCutter(src io.ReaderAt, b block, row int64) *cutter {
	c := &cutter{file: f, block: b, row: row, dry: decoder{sink: record.Discard}}
	var err error
	if f.isIncremental() {
		c.dry.more, err = f.expandingReader(io.NewSectionReader(src, b.stored, b.size))
	} else if c.dry.buf, err = format.ReadDeclared(nil, src, b.stored, b.size, "a block"); err == nil {
		c.dry.buf, err = f.expand(nil, c.dry.buf)
	}
	if c.dry.keep, c.dry.passed = true, b.stored; err != nil {
		c.dry.stop(err)
	}
	return c
}

func (c *cutter) cursor() format.Cursor {
	switch at := c.dry.offset(); {
	case at == c.block.stored && !c.resumed:
		return format.Cursor(nil).Append(c.block.start, c.row)
	case c.codec == codec.None:
		return format.Cursor(nil).Append(c.block.start, c.row, c.block.rows, at, c.block.stored+c.block.size-at)
	}
	return nil
}

func (f *file) resumeCutter(src io.ReaderAt, from format.Cursor) (*cutter, error) {
	var b block
	var row int64
	rest, err := from.Take(&b.start, &row, &b.rows, &b.stored, &b.size)
	if err != nil || len(rest) > 0 || f.codec != codec.None {
		return nil, format.ErrCursor
	}
	c := f.newCutter(src, b, row)
	c.resumed = true
	return c, nil
}

// next returns the block's next split, or io.EOF.
func (c *cutter) next() (format.Split[record.Sink], error) {
	split := format.Split[record.Sink]{Cursor: c.cursor(), Row: c.row}
	start := c.dry.offset()
	limit, whole := start+int64(format.SplitSize(start)), start
	for split.Rows < c.block.rows && whole < limit && c.dry.err == nil && c.dry.row(c.root) {
		split.Rows, whole = split.Rows+1, c.dry.offset()
	}
	if split.Rows == 0 || c.dry.err != nil && !format.IsDamage(c.dry.finish(c.block.start)) {
		return format.Split[record.Sink]{}, cmp.Or(c.dry.finish(c.block.start), io.EOF)
	}
	c.row, c.block.rows = c.row+split.Rows, c.block.rows-split.Rows
	plain, root, rows, off := c.dry.detach()[:whole-start], c.root, split.Rows, c.block.start
	split.Decode = func(sink record.Sink) error {
		return (&decoder{input: input{buf: plain}, sink: sink}).rows(root, rows, off)
	}
	return split, nil
}
