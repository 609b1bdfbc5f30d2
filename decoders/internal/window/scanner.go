package window

import (
	"errors"
	"io"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// ErrLarge is a Framing's answer for a frame that is too large for one split. Next returns it on getting there.
// The caller cuts that frame by itself, and then calls Continue.
var ErrLarge = errors.New("a frame is too large for one split")

// A Frame is a stretch of a file that holds whole records.
type Frame struct {
	Start, End int64
	Rows       int64
}

// A Framing describes a format whose frames follow each other, each stating its own length.
type Framing interface {
	// Frame returns the frame at off, with its bytes in w, or io.EOF where the frames end.
	Frame(w *Window, off int64) (Frame, error)
	// Resync returns where frames start again after a broken one at off, or io.EOF.
	Resync(w *Window, off int64) (int64, error)
	// Decode gives sink the records of frames that Frame returned, up to any damage.
	Decode(sink record.Sink, w *Window, frames []Frame) error
}

// A Scanner cuts a sequence of frames into splits, each of which owns the frames that start in it.
type Scanner struct {
	Framing Framing
	Source  format.Source
	Request format.Request
	// Offset is where the next frame starts, and Row counts the records before it.
	Offset, Row int64
	// Expansion is about how many times larger than its bytes a frame is once decompressed, and at least 1.
	Expansion int
	// Sectioned gives splits their Sections. The Framing must be able to start at any frame.
	Sectioned bool

	// section is the size of the next split, if the scan was resumed at a section.
	section int64
	end     error // what follows the last split
}

// Resume moves the scanner to the cursor of one of its splits, unless that is nil.
func (s *Scanner) Resume(from format.Cursor) error {
	if from == nil {
		return nil
	}
	rest, err := from.Take(&s.Offset, &s.Row)
	if s.Sectioned && len(rest) > 0 {
		rest, err = rest.Take(&s.section)
	}
	if err != nil || len(rest) > 0 {
		return format.ErrCursor
	}
	return nil
}

// SyncAt moves the scanner to the first frame that Resync finds from off.
func (s *Scanner) SyncAt(off int64) error {
	w, err := Read(s.Source, off, 0)
	if err != nil {
		return err
	}
	defer w.Release()
	if s.Offset, s.end = s.Framing.Resync(w, off); errors.Is(s.end, io.EOF) {
		return nil
	}
	return s.end
}

// Continue goes on at the frame at off, which has row records before it.
func (s *Scanner) Continue(off, row int64) { s.Offset, s.Row, s.end = off, row, nil }

// Skips tells whether the caller will drop all the records before the given one.
func (s *Scanner) Skips(row int64) bool { return s.Request.SkipRows > 0 && row <= s.Request.SkipRows }

// Next implements format.Scanner.
func (s *Scanner) Next() (format.Split[record.Sink], error) {
	for s.end == nil {
		split, err := s.cut()
		if err != nil || split.Decode != nil {
			return split, err
		}
	}
	return format.Split[record.Sink]{}, s.end
}

// cut moves past one split. The split has no Decode if it holds nothing that the caller wants.
func (s *Scanner) cut() (format.Split[record.Sink], error) {
	split := format.Split[record.Sink]{Cursor: format.Cursor(nil).Append(s.Offset, s.Row), Row: s.Row}
	size := format.SplitSize(s.Offset) / s.Expansion
	if s.section > 0 {
		size, s.section = int(min(s.section, maxPooled)), 0
	}
	w, err := Read(s.Source, s.Offset, size)
	if err != nil {
		return split, err
	}
	frames, next, err := s.frames(w, s.Offset+int64(size))
	w.frames = frames
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, ErrLarge) && !format.IsDamage(err) {
		w.Release()
		return split, err
	}
	for _, frame := range frames {
		split.Rows += frame.Rows
	}
	s.Offset, s.Row, s.end = next, s.Row+split.Rows, err
	if len(frames) == 0 || s.Skips(s.Row) {
		w.Release()
		return split, nil
	}
	if s.Sectioned {
		split.Sections = sections(frames, split.Row)
	}
	framing := s.Framing
	split.Decode = func(sink record.Sink) error {
		defer w.Release()
		return framing.Decode(sink, w, frames)
	}
	return split, nil
}

// sections groups frames, of which the first has row records before it.
func sections(frames []Frame, row int64) (all format.Sections) {
	var cursor format.Cursor
	start, rows := frames[0].Start, int64(0)
	for i, frame := range frames {
		if rows += frame.Rows; rows > 0 && (frame.End-start >= format.SectionSize || i == len(frames)-1) {
			cursor = cursor[:0].Append(start, row, frame.End-start)
			all = all.Append(rows, cursor)
			start, row, rows = frame.End, row+rows, 0
		}
	}
	return all
}

// frames returns the frames that start before limit, where the next one starts, and what stopped it short.
func (s *Scanner) frames(w *Window, limit int64) (frames []Frame, next int64, err error) {
	frames, next = w.frames[:0], s.Offset
	for next < limit {
		frame, err := s.Framing.Frame(w, next)
		if err != nil {
			if next, err = s.skipBroken(w, next, err); err != nil {
				return frames, next, err
			}
			continue
		}
		next = frame.End
		if frames = append(frames, frame); s.Request.Salvage == nil {
			continue
		}
		// Decoding once without output keeps row numbers exact, and keeps half a record from reaching the caller's sink.
		if damage := format.Damage(s.Framing.Decode(record.Discard, w, frames[len(frames)-1:])); damage != nil {
			s.Request.Salvage(damage)
			frames = frames[:len(frames)-1]
		}
	}
	return frames, next, nil
}

// skipBroken returns where to go on after the frame at off failed with err, if the request allows that.
func (s *Scanner) skipBroken(w *Window, off int64, err error) (int64, error) {
	damage := format.Damage(err)
	if damage == nil || s.Request.Salvage == nil {
		return off, err
	}
	s.Request.Salvage(damage)
	next, err := s.Framing.Resync(w, off)
	if later := format.Damage(err); later != nil { // the source itself cannot go on
		if *later != *damage {
			s.Request.Salvage(later)
		}
		return off, io.EOF
	}
	return next, err
}
