package selection

import (
	"errors"

	"tuskfs/decoders/record"
)

// ErrEnough stops a decoder once a Slice has all the records that it wants.
var ErrEnough = errors.New("enough records")

// Slice returns a Sink that drops skip records and passes the next take to sink.
// EndRecord returns ErrEnough for the last of those, and for any after it.
func Slice(sink record.Sink, skip, take int64) record.Sink {
	s := &slice{target: sink, skip: skip, take: take}
	s.route()
	return s
}

type slice struct {
	record.Sink // where the current record goes
	target      record.Sink
	skip, take  int64
}

// route decides where the next record goes.
func (s *slice) route() {
	s.Sink = s.target
	if s.skip > 0 || s.take <= 0 {
		s.Sink = record.Discard
	}
}

func (s *slice) EndRecord() error {
	if err := s.Sink.EndRecord(); err != nil {
		return err
	}
	return s.advance(1)
}

// advance counts n records that were either all dropped or all passed.
func (s *slice) advance(n int64) error {
	if s.skip > 0 {
		s.skip -= n
	} else {
		s.take -= n
	}
	s.route()
	if s.take <= 0 {
		return ErrEnough
	}
	return nil
}

func (s *slice) Batch(v *record.Vector) error {
	n := int64(v.Len)
	switch {
	case n <= s.skip:
		return s.advance(n)
	case s.skip <= 0 && n <= s.take:
		if err := v.Emit(s.target); err != nil {
			return err
		}
		return s.advance(n)
	}
	return v.EmitValues(s)
}
