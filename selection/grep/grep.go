// Package grep finds the lines of a text that contain some words.
package grep

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"tuskfs/decoders/format"
)

// Scan gives the lines that contain all the texts, from the offset in a Cursor on. Lines end in "\n".
func Scan(text io.ReaderAt, texts []string, from format.Cursor) (format.Scanner[io.Writer], error) {
	s := &scanner{text: text}
	for _, sought := range texts {
		s.needles = append(s.needles, []byte(sought))
	}
	_, err := from.Take(&s.offset)
	return s, err
}

type scanner struct {
	text    io.ReaderAt
	needles [][]byte
	// offset is where the next split starts. partial holds its first bytes, which the last read has taken.
	offset  int64
	partial []byte
	// end is what follows the last split.
	end error
}

// maxPooled keeps the buffer for a long line out of the pool.
const maxPooled = 4 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *scanner) Next() (format.Split[io.Writer], error) {
	if s.end != nil {
		return format.Split[io.Writer]{}, s.end
	}
	buffer, cursor := buffers.Get().(*[]byte), format.Cursor(nil).Append(s.offset)
	lines, err := s.readLines(append((*buffer)[:0], s.partial...))
	if s.end = err; err != nil && !errors.Is(err, io.EOF) && !format.IsDamage(err) {
		return format.Split[io.Writer]{}, err
	}
	s.offset += int64(len(lines))
	return format.Split[io.Writer]{Cursor: cursor, Decode: func(w io.Writer) error {
		if *buffer = lines; cap(lines) <= maxPooled {
			defer buffers.Put(buffer)
		}
		_, err := w.Write(keepMatching(lines, s.needles))
		return err
	}}, nil
}

// readLines returns the whole lines within a split's size, or else within twice that and so on,
// and what follows them if that is the end.
func (s *scanner) readLines(data []byte) ([]byte, error) {
	for size := format.SplitSize(s.offset); ; size *= 2 {
		if size <= len(data) {
			continue
		}
		have := len(data)
		data = slices.Grow(data, size-have)[:size]
		n, err := s.text.ReadAt(data[have:], s.offset+int64(have))
		if data = data[:have+n]; len(data) < size {
			return data, err
		}
		if end := bytes.LastIndexByte(data[have:], '\n'); end >= 0 {
			end += have + 1
			s.partial = append(s.partial[:0], data[end:]...)
			return data[:end], nil
		}
		if size >= format.MaxRecord {
			return nil, format.Errorf(format.ErrLimit, s.offset, "a line takes more than 1 GiB")
		}
	}
}

// keepMatching moves the lines that contain all the needles to the front, and returns them.
func keepMatching(lines []byte, needles [][]byte) []byte {
	kept := lines[:0]
	for at := bytes.Index(lines, needles[0]); at >= 0; at = bytes.Index(lines, needles[0]) {
		start, end := bytes.LastIndexByte(lines[:at], '\n')+1, len(lines)
		if length := bytes.IndexByte(lines[at:], '\n'); length >= 0 {
			end = at + length + 1
		}
		line := bytes.TrimSuffix(lines[start:end], []byte("\n"))
		if !slices.ContainsFunc(needles, func(needle []byte) bool { return !bytes.Contains(line, needle) }) {
			kept = append(kept, lines[start:end]...)
		}
		lines = lines[end:]
	}
	return kept
}
