// Package csv writes records as a table with a header, separated by commas or tabs.
package csv

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/encoders/spell"
	"tuskfs/encoders/text"
	"tuskfs/selection"
)

// Output is .csv, and TabOutput is .tsv.
var (
	Output    = output("csv", ',')
	TabOutput = output("tsv", '\t')
)

func output(name string, separator byte) encoders.Output {
	open := func(layout *selection.Layout, options encoders.Options) (encoders.Encoder, error) {
		style := spell.Style{Separator: separator, Finite: layout.Options().Typed, Excel: options.Excel}
		return &encoder{layout: layout, columns: layout.Columns(), cells: style}, nil
	}
	return encoders.Output{Name: name, Form: selection.Table, New: open}
}

type encoder struct {
	encoders.NoTrailer
	layout  *selection.Layout
	columns []*record.Name
	cells   spell.Style
}

func (e *encoder) Header() (line []byte) {
	if len(e.columns) == 0 {
		return nil
	}
	if e.cells.Excel {
		line = append(line, "\uFEFF"...)
	}
	if e.layout.Nameless() {
		return line
	}
	start := len(line)
	for _, name := range e.columns {
		line = append(e.cells.AppendBytes(line, []byte(name.String())), e.cells.Separator)
	}
	return e.endRow(line[:len(line)-1], start)
}

// endRow ends the row in dst[start:]. It quotes a blank one, which readers would skip.
func (e *encoder) endRow(dst []byte, start int) []byte {
	if len(e.columns) == 1 && len(bytes.Trim(dst[start:], " \t")) == 0 {
		dst = spell.QuoteCell(dst, start)
	}
	return append(dst, '\n')
}

func (e *encoder) Chunk(w io.Writer, decode func(record.Sink) error) ([]byte, error) {
	s := &sink{encoder: *e}
	s.Limit, s.Style = e.layout.Options().MaxRecord, e.cells
	return nil, s.Gather(w, s, decode)
}

// A sink makes a row of each record. The Writer spells the cells, in JSON for the length of a nested value.
type sink struct {
	text.Writer
	encoder
	// structs counts the unfinished structs, the record among them.
	structs int
	// column is the position of the current cell, and cell is where it starts in Buf.
	column, cell int
}

func (s *sink) BeginStruct() {
	if s.structs++; s.structs == 1 {
		s.Buf, s.column = append(s.Buf, ','), 0 // The comma is for endCell to drop.
		return
	}
	s.json().BeginStruct()
}

func (s *sink) Field(name *record.Name) {
	if s.structs > 1 {
		s.Writer.Field(name)
		return
	}
	for s.endCell(); s.columns[s.column] != name; s.column++ {
		s.Buf = append(s.Buf, s.cells.Separator)
	}
	s.cell = len(s.Buf)
}

func (s *sink) EndStruct() {
	if s.structs--; s.structs > 0 {
		s.Writer.EndStruct()
		return
	}
	for s.endCell(); s.column < len(s.columns)-1; s.column++ {
		s.Buf = append(s.Buf, s.cells.Separator)
	}
	s.Buf = append(s.Buf, ',')
}

// endCell drops the Writer's comma, and quotes a cell of JSON.
func (s *sink) endCell() {
	if s.TooLong {
		return
	}
	if s.Buf = s.Buf[:len(s.Buf)-1]; !s.Style.IsCell() {
		s.Buf, s.Style = s.cells.Quote(s.Buf, s.cell), s.cells
	}
}

// json returns the Writer, set to write JSON until the cell ends.
func (s *sink) json() *text.Writer {
	if s.Style.IsCell() {
		s.Style = s.cells.JSON()
	}
	return &s.Writer
}

func (s *sink) BeginList(elem record.Kind) { s.json().BeginList(elem) }
func (s *sink) BeginMap()                  { s.json().BeginMap() }
func (s *sink) Ints(v []int64)             { s.json().Ints(v) }
func (s *sink) Float32s(v []float32)       { s.json().Float32s(v) }

func (s *sink) EndRecord() error {
	if !s.TooLong {
		s.Buf = s.endRow(s.Buf[:len(s.Buf)-1], s.Start)
	}
	return s.EndLine()
}

func (s *sink) Batch(v *record.Vector) error {
	gaps, rest := make([]string, 0, len(v.Children)+1), s.columns
	separators := strings.Repeat(string(s.cells.Separator), len(rest))
	for _, field := range v.Type.Fields {
		skipped := slices.Index(rest, field.Name)
		gaps, rest = append(gaps, separators[:skipped]), rest[skipped:]
	}
	return s.WriteBatch(v, s, append(gaps, separators[:max(len(rest)-1, 0)]))
}
