// Package txt writes each record, which is one Bytes value, as it is and then a line end.
package txt

import (
	"io"

	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/encoders/text"
	"tuskfs/selection"
)

// Output is .txt for a file of records.
var Output = encoders.Output{Name: "txt", Form: selection.Text, New: newEncoder}

type encoder struct {
	encoders.NoTrailer
	limit int
}

func newEncoder(layout *selection.Layout, _ encoders.Options) (encoders.Encoder, error) {
	return encoder{limit: layout.Options().MaxRecord}, nil
}

func (encoder) Header() []byte { return nil }

func (e encoder) Chunk(w io.Writer, decode func(record.Sink) error) ([]byte, error) {
	s := &sink{Sink: record.Discard, Lines: text.Lines{Limit: e.limit}}
	return nil, s.Gather(w, s, decode)
}

type sink struct {
	record.Sink
	text.Lines
}

func (s *sink) Bytes(v []byte) {
	if s.Reserve(len(v)) {
		s.Buf = append(s.Buf, v...)
	}
}

func (s *sink) EndRecord() error {
	s.Buf = append(s.Buf, '\n')
	return s.EndLine()
}
