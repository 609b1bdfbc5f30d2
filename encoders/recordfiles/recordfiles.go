// Package recordfiles turns a record into a tree of files, one for each field.
//
// Output packs records, each as its length and then its fields. A field is its name and its content, each after
// its length, with a byte between them that tells whether the content is JSON. Unpack makes the tree of one.
package recordfiles

import (
	"encoding/binary"
	"io"
	"iter"
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/encoders/spell"
	"tuskfs/encoders/text"
	"tuskfs/selection"
)

// Output packs the records of a .records folder. Each write holds whole records.
var Output = encoders.Output{Name: "records", Form: selection.Nested, New: newEncoder}

const (
	lengthSize = 4
	// bareName names the file of a record that is not a struct.
	bareName = "value"
)

// What a field's content is.
const (
	asJSON byte = iota
	asStored
)

// Records gives each packed record of one write.
func Records(packed []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := packed; len(rest) > 0; {
			var one []byte
			if one, rest = cut(rest); !yield(one) {
				return
			}
		}
	}
}

// cut returns the bytes whose length starts packed, and those after them.
func cut(packed []byte) (first, rest []byte) {
	end := lengthSize + int(binary.LittleEndian.Uint32(packed))
	return packed[lengthSize:end:end], packed[end:]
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
	return nil, s.Gather(w, s, func(sink record.Sink) error {
		s.beginRecord()
		return decode(sink)
	})
}

// A sink lets its Writer spell each field as JSON, but for one that is a single string of bytes.
type sink struct {
	text.Writer
	// inStruct is set between the braces of a record that is a struct.
	inStruct bool
	// content is where the field's content starts in Buf, or 0 before the first field.
	content int
	// depth counts the open lists, structs and maps inside the field.
	depth int
	// bytesList tells that the field is a list of bytes, as a TFRecord's images are.
	bytesList bool
	// storedEnd is where bytes end that were written as they are stored, or 0.
	storedEnd int
}

// beginRecord takes the record for one nameless value, until it turns out to be a struct.
func (s *sink) beginRecord() {
	s.Buf = append(s.Buf, make([]byte, lengthSize)...)
	s.beginField(bareName)
}

func (s *sink) beginField(name string) {
	if s.Reserve(len(name)) {
		s.Buf = append(binary.LittleEndian.AppendUint32(s.Buf, uint32(len(name))), name...)
		s.Buf = append(s.Buf, asJSON, 0, 0, 0, 0)
	}
	s.content, s.bytesList, s.storedEnd = len(s.Buf), false, 0
}

func (s *sink) endField() {
	if s.content == 0 || s.TooLong {
		return
	}
	if s.storedEnd > 0 {
		s.Buf[s.content-lengthSize-1] = asStored
	} else {
		s.Buf[len(s.Buf)-1] = '\n' // in place of the Writer's comma
	}
	s.putLength(s.content)
	s.content = 0
}

// putLength states the length of all that follows start, in the room before it.
func (s *sink) putLength(start int) {
	binary.LittleEndian.PutUint32(s.Buf[start-lengthSize:], uint32(len(s.Buf)-start))
}

func (s *sink) Bytes(v []byte) {
	firstInList := s.bytesList && s.storedEnd == 0 && len(s.Buf) == s.content+len("[")
	if s.depth > 0 && !firstInList {
		s.Writer.Bytes(v)
	} else if s.Reserve(len(v)) {
		s.Buf = append(s.Buf[:s.content], v...)
		s.storedEnd = len(s.Buf)
	}
}

func (s *sink) Opaque(v []byte) {
	if s.depth > 0 {
		s.Writer.Opaque(v)
	} else {
		s.Bytes(v)
	}
}

func (s *sink) BeginList(elem record.Kind) {
	if s.depth++; s.depth == 1 {
		s.bytesList = elem == record.Bytes
	}
	s.Writer.BeginList(elem)
}

func (s *sink) EndList() {
	if s.depth--; s.depth == 0 && s.storedEnd > 0 && !s.TooLong {
		if s.storedEnd == len(s.Buf) {
			return
		}
		s.spellFirst()
	}
	s.Writer.EndList()
}

// spellFirst makes JSON of a list's first value, since more have followed it.
func (s *sink) spellFirst() {
	values := slices.Clone(s.Buf[s.content:])
	first, rest := values[:s.storedEnd-s.content], values[s.storedEnd-s.content:]
	s.Buf, s.storedEnd = append(s.Buf[:s.content], '['), 0
	s.Writer.Bytes(first)
	s.Buf = append(s.Buf, rest...)
}

func (s *sink) BeginStruct() {
	if !s.inStruct && s.depth == 0 {
		s.Buf, s.content, s.inStruct = s.Buf[:s.Start+lengthSize], 0, true
		return
	}
	s.depth++
	s.Writer.BeginStruct()
}

func (s *sink) Field(name *record.Name) {
	if s.depth > 0 {
		s.Writer.Field(name)
		return
	}
	s.endField()
	s.beginField(name.String())
}

func (s *sink) EndStruct() {
	if s.depth > 0 {
		s.depth--
		s.Writer.EndStruct()
	}
}

func (s *sink) BeginMap() {
	s.depth++
	s.Writer.BeginMap()
}

func (s *sink) EndMap() {
	s.depth--
	s.Writer.EndMap()
}

func (s *sink) EndRecord() error {
	if s.endField(); !s.TooLong {
		s.putLength(s.Start + lengthSize)
	}
	if err := s.EndLine(); err != nil {
		return err
	}
	s.inStruct = false
	s.beginRecord()
	return nil
}
