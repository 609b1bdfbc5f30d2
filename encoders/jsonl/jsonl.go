// Package jsonl writes each record as one line of JSON.
package jsonl

import (
	"io"

	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/encoders/spell"
	"tuskfs/encoders/text"
	"tuskfs/selection"
)

// Output is .jsonl.
var Output = encoders.Output{Name: "jsonl", Form: selection.Nested, New: newEncoder}

// Write writes the records that decode gives its Sink as they are, as one chunk.
func Write(w io.Writer, decode func(record.Sink) error) error {
	_, err := encoder{limit: text.MaxLine}.Chunk(w, decode)
	return err
}

type encoder struct {
	encoders.NoTrailer
	style spell.Style
	limit int
}

func newEncoder(layout *selection.Layout, _ encoders.Options) (encoders.Encoder, error) {
	return encoder{style: spell.Style{Finite: layout.Options().Typed}, limit: layout.Options().MaxRecord}, nil
}

func (encoder) Header() []byte { return nil }

func (e encoder) Chunk(w io.Writer, decode func(record.Sink) error) ([]byte, error) {
	s := &sink{Writer: text.Writer{Lines: text.Lines{Limit: e.limit}, Style: e.style}}
	return nil, s.Gather(w, s, decode)
}

type sink struct {
	text.Writer
	// appended holds the members that end every record, each after a comma.
	appended []byte
}

var _ selection.Appender = (*sink)(nil)

func (s *sink) Append(name *record.Name, value *string) {
	s.appended = append(append(s.appended, ','), spell.JSONKey(name)...)
	if value == nil {
		s.appended = append(s.appended, "null"...)
	} else {
		s.appended = spell.AppendJSONBytes(s.appended, []byte(*value))
	}
}

func (s *sink) Batch(v *record.Vector) error { return s.WriteBatch(v, s, nil) }

func (s *sink) EndRecord() error {
	if len(s.appended) > 0 && !s.TooLong {
		if last := len(s.Buf) - len("},"); s.Buf[s.Start] == '{' && last > s.Start+1 {
			s.Buf = append(s.Buf[:last], s.appended...)
		} else { // The record is null or has no members.
			s.Buf = append(append(s.Buf[:s.Start], '{'), s.appended[1:]...)
		}
		s.Buf = append(s.Buf, "},"...)
	}
	return s.Writer.EndRecord()
}
