package shape

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"

	"tuskfs/decoders/record"
)

// A stored Survey is its count of fields, and then each Shape followed by those inside it.
// No value in it is nested, because package gob does not bound the depth of one.
type storedShape struct {
	Facts
	Fields    int
	List, Map bool
}

// Real surveys stay far below these limits. One that does not is made again from the records.
const (
	maxStoredShapes = 4 * MaxFields
	maxStoredTypes  = 256
)

var errBadSurvey = errors.New("the stored survey is too large or contradicts itself")

// MarshalBinary returns what the Survey knows. Only the same encoders.Version can read it.
func (s *Survey) MarshalBinary() ([]byte, error) {
	var data bytes.Buffer
	encoder := gob.NewEncoder(&data)
	err := errors.Join(encoder.Encode(s.fields), s.root.store(encoder))
	return data.Bytes(), err
}

func (s *Shape) store(encoder *gob.Encoder) error {
	err := encoder.Encode(&storedShape{s.Facts, len(s.Fields), s.Elem != nil, s.Key != nil})
	for _, part := range s.Parts() {
		err = cmp.Or(err, part.store(encoder))
	}
	return err
}

// UnmarshalBinary replaces the Survey with one that MarshalBinary stored. The data may come from anyone:
// what it accepts is safe to merge, lay out and describe.
func (s *Survey) UnmarshalBinary(data []byte) error {
	*s = Survey{at: &s.root}
	l := loader{Decoder: gob.NewDecoder(bytes.NewReader(data))}
	if l.err = l.Decode(&s.fields); l.err == nil {
		s.root = *l.shape(0)
	}
	s.fields = min(max(s.fields, l.fields), MaxFields+1)
	if l.err != nil {
		*s = Survey{at: &s.root}
	}
	return l.err
}

// A loader reads stored shapes, and counts them and their fields.
type loader struct {
	*gob.Decoder
	shapes, fields int
	err            error
}

func (l *loader) shape(depth int) *Shape {
	var stored storedShape
	if l.err == nil {
		l.err = l.Decode(&stored)
	}
	if l.shapes++; l.shapes > maxStoredShapes || depth > record.MaxDepth+1 || !stored.isSound() {
		l.err = errBadSurvey
	}
	s := &Shape{Facts: stored.Facts}
	for len(s.Fields) < stored.Fields && l.err == nil {
		s.Fields = append(s.Fields, l.shape(depth+1))
		l.fields++
	}
	if stored.List && l.err == nil {
		s.Elem = l.shape(depth + 1)
	}
	if stored.Map && l.err == nil {
		s.Key, s.Value = l.shape(depth+1), l.shape(depth+1)
	}
	return s
}

// isSound checks what the users of a Shape rely on.
func (s *storedShape) isSound() bool {
	kinds := s.Declared | s.Seen
	return s.List == kinds.Has(record.List) && s.Map == kinds.Has(record.Map) && (s.List || s.Lists == 0) &&
		min(s.Nulls, s.Lists, s.Structs, s.Values, s.MinLen, s.MaxLen, s.MaxInt) >= 0 && len(s.Types) <= maxStoredTypes &&
		s.Extent.isSound()
}
