package batch

import (
	"bufio"
	"cmp"
	"io"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/text"
	"tuskfs/selection"
)

const (
	// batchSize is how many bytes of whole records gather before they are written.
	batchSize = 4 << 20
	// writeSize is how many bytes one write takes.
	writeSize = 1 << 20
)

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, writeSize) }}

// A WriteFunc writes a batch, whose columns are the Children of rows. It returns note with what a trailer must know
// of the batch added.
type WriteFunc func(w io.Writer, rows *Column, note format.Cursor) (format.Cursor, error)

// A Gatherer cuts the records of a Columnar view into batches. It is safe for concurrent use.
type Gatherer struct {
	layout   *selection.Layout
	write    WriteFunc
	builders sync.Pool
}

// NewGatherer returns a Gatherer that gives each batch to write.
func NewGatherer(layout *selection.Layout, write WriteFunc) *Gatherer {
	return &Gatherer{layout: layout, write: write}
}

// Chunk implements encoders.Encoder. A value that does not fit its column is selection.ErrUnsurveyed.
func (g *Gatherer) Chunk(w io.Writer, decode func(record.Sink) error) ([]byte, error) {
	out := writers.Get().(*bufio.Writer)
	out.Reset(w)
	defer writers.Put(out)
	defer out.Reset(nil)

	b, ok := g.builders.Get().(*builder)
	if !ok {
		b = newBuilder(g.layout.Type(), g.layout.Options().MaxRecord)
	}
	var note format.Cursor
	b.write = func(rows *Column) (err error) {
		note, err = g.write(out, rows, note)
		return err
	}
	err := decode(b)
	if err != nil && !format.Recurs(err) {
		return nil, err // Another try may get further, and must give the same bytes.
	}
	if writeErr := cmp.Or(b.flush(), out.Flush()); writeErr != nil {
		return nil, writeErr
	}
	if b.write, b.constants = nil, nil; err == nil && !b.grewLarge {
		g.builders.Put(b)
	}
	return note, err
}

// A builder is the Sink that adds records to columns.
type builder struct {
	root *Column
	// at takes the next value, and in is the list, struct or map that it is in. After a failure both are void.
	at, in *Column
	void   Column
	err    error

	// rows counts the records that have ended. size is about the bytes of the batch, and may not pass limit.
	rows, size, limit int
	maxRecord         int
	grewLarge         bool
	constants         []constant
	write             func(rows *Column) error
}

// A constant is the value that a column has in every record. Nil is null.
type constant struct {
	column *Column
	value  *string
}

var (
	_ record.BatchSink   = (*builder)(nil)
	_ selection.Appender = (*builder)(nil)
)

func newBuilder(t *record.Type, maxRecord int) *builder {
	b := &builder{root: newColumn(t, nil), limit: maxRecord, maxRecord: maxRecord}
	b.at, b.void = b.root, Column{Type: &record.Type{Kind: record.Null}, kind: record.Null}
	return b
}

// fail makes the rest of the record do nothing.
func (b *builder) fail(err error) { b.err, b.at, b.in = cmp.Or(b.err, err), &b.void, &b.void }

func (b *builder) misfit() { b.fail(selection.ErrUnsurveyed) }

// admit counts n more bytes, and tells whether the record has room for them.
func (b *builder) admit(n int) bool {
	if b.size += n; b.size > b.limit {
		b.fail(text.ErrTooLong)
		return false
	}
	return true
}

func (b *builder) Append(name *record.Name, value *string) {
	b.constants = append(b.constants, constant{b.root.Children[b.root.byName[name.String()]], value})
}

// addConstants fills the constant columns of n records.
func (b *builder) addConstants(n int) {
	for _, c := range b.constants {
		if c.value == nil {
			b.addNulls(c.column, n)
			continue
		}
		for range n {
			b.addBytes(c.column, []byte(*c.value))
		}
	}
}

func (b *builder) EndRecord() error {
	if b.err != nil || !b.admit(0) {
		return b.err
	}
	b.rows, b.limit = b.root.Len, b.size+b.maxRecord
	if b.size < batchSize {
		return nil
	}
	return b.flush()
}

// flush writes the records that have ended, and drops one that has not.
func (b *builder) flush() (err error) {
	b.root.truncate(b.rows)
	if !b.root.isValid() {
		err = selection.ErrUnsurveyed
	} else if b.rows > 0 {
		err = b.write(b.root)
	}
	b.root.truncate(0)
	b.grewLarge = b.grewLarge || b.size > 2*batchSize
	b.rows, b.size, b.limit = 0, 0, b.maxRecord
	return err
}
