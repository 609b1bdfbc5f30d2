// Package encoders is the contract between an output and its callers: records in, bytes out.
// Each output has a folder of its own below this one.
package encoders

import (
	"errors"
	"fmt"
	"io"

	"tuskfs/decoders/record"
	"tuskfs/selection"
)

// Version changes whenever the same records would give other bytes, or a stored survey changes its meaning.
const Version = 2

// An Output is a kind of file that records can be written as.
type Output struct {
	// Name tells the output from all others.
	Name string
	// Form is how it needs its records. The Layout that it is given must have this Form.
	Form selection.Form
	// PreferMicros is the selection.Options.PreferMicros that its Layout should have.
	PreferMicros bool
	// HasTrailer means that Encoder.Trailer may give bytes, and so has to be told of every chunk.
	HasTrailer bool
	// New is what Open calls once it has checked the options.
	New func(*selection.Layout, Options) (Encoder, error)
}

// Options change how records are written, and not which.
type Options struct {
	// Excel makes a table suit a spreadsheet.
	Excel bool
}

// Open returns the Encoder for one view.
func (o Output) Open(layout *selection.Layout, options Options) (Encoder, error) {
	if options.Excel && o.Form != selection.Table {
		return nil, errors.New("@excel needs a .csv or .tsv view")
	}
	return o.New(layout, options)
}

// Key spells all that decides the bytes of chunks, besides the records and the partition values.
func (o Output) Key(layout *selection.Layout, options Options) string {
	return fmt.Sprintf("%s version=%d excel=%t layout=%s", o.Name, Version, options.Excel, layout.Key())
}

// An Encoder writes one view: its header, any number of chunks, and its trailer. It is safe for concurrent use.
type Encoder interface {
	// Header returns what comes before the first chunk. The caller must not change it.
	Header() []byte
	// Chunk writes the records that decode gives its Sink, which come from the Layout's Select. The bytes, and where
	// the writes fall, depend on those records alone. Records that ended before damage are written.
	// The note is what the trailer must know of the chunk besides its size.
	Chunk(w io.Writer, decode func(record.Sink) error) (note []byte, err error)
	// Trailer writes what follows the given chunks. Their notes have been stored, so it checks them.
	Trailer(w io.Writer, chunks []Chunk) error
}

// A Chunk tells of one call of Encoder.Chunk: how many bytes it wrote, and its note.
type Chunk struct {
	Size int64
	Note []byte
}

// NoTrailer can be embedded in an Encoder whose output ends with its last chunk.
type NoTrailer struct{}

// Trailer writes nothing.
func (NoTrailer) Trailer(io.Writer, []Chunk) error { return nil }
