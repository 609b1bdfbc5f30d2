// Package lines frames text by its line ends, for the formats whose records are lines.
package lines

import (
	"bytes"
	"errors"
	"io"
	"math"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/window"
)

// BOM is UTF-8's byte order mark.
const BOM = "\xef\xbb\xbf"

// An End is the byte that ends a file's lines: LF, which may follow CR, or else CR.
type End byte

// EndOf finds the line end of the text that starts with head. CR counts only in a file that uses it throughout,
// so that a stray one inside a value does not cut its row in two.
func EndOf(head []byte) End {
	first, lf := bytes.IndexByte(head, '\r'), bytes.IndexByte(head, '\n')
	if first < 0 || lf >= 0 && len(bytes.Trim(head[min(first, lf):lf], "\r")) == 0 {
		return '\n'
	}
	alone := bytes.Count(head, []byte("\r")) - bytes.Count(head, []byte("\r\n"))
	if alone > bytes.Count(head, []byte("\n")) {
		return '\r'
	}
	return '\n'
}

// Trim returns a line without its end.
func (e End) Trim(line []byte) []byte {
	if e == '\r' && len(line) > 0 && line[0] == '\n' {
		line = line[1:]
	}
	for n := len(line); n > 0 && (line[n-1] == '\n' || line[n-1] == '\r'); n-- {
		line = line[:n-1]
	}
	return line
}

// Line returns the line at off with its end, or io.EOF if the file has no more.
func (e End) Line(w *window.Window, off int64) ([]byte, error) {
	for more := true; ; {
		held := w.From(off)
		if at := bytes.IndexByte(held, byte(e)); at >= 0 {
			return held[:at+1], nil
		}
		if !more && len(held) == 0 {
			return nil, io.EOF
		} else if !more {
			return held, nil
		}
		var err error
		if more, err = Extend(w, off, format.MaxRecord); err != nil {
			return nil, err
		}
	}
}

// Resync returns where the line after the one at off starts, or io.EOF. It is that method of a window.Framing.
func (e End) Resync(w *window.Window, off int64) (int64, error) {
	at, err := w.Search(off, 1, func(text []byte) int { return bytes.IndexByte(text, byte(e)) })
	return at + 1, err
}

// Extend makes w hold more of the record at off, which may take limit bytes, and tells whether the file had more.
func Extend(w *window.Window, off int64, limit int) (bool, error) {
	held := len(w.From(off))
	if held >= limit {
		return false, format.Errorf(format.ErrLimit, off, "a record takes more than %d MiB", limit>>20)
	}
	_, err := w.Head(off, min(held+max(held, 4<<10), limit))
	if more := len(w.From(off)) > held; more || errors.Is(err, io.EOF) {
		return more, nil
	}
	return false, err
}

// LastStart returns the last offset at which a line of the range may start. As in Hadoop's LineRecordReader,
// a range has the lines that start after its first byte and no later than its end. Nil is the whole file.
func LastStart(r *format.Range) int64 {
	switch {
	case r == nil:
		return math.MaxInt64
	case r.Length == 0:
		return -1
	}
	return r.Start + min(r.Length, math.MaxInt64-r.Start)
}

// Seek moves a new scanner, whose Offset is that of the file's first record, to a cursor or else to its range.
func Seek(s *window.Scanner, from format.Cursor) error {
	if r := s.Request.Range; from == nil && r != nil && r.Start > 0 && r.Start >= s.Offset {
		return s.SyncAt(r.Start)
	}
	return s.Resume(from)
}

// IsBlank tells whether a line holds nothing but spaces and its end.
func IsBlank(line []byte) bool {
	for _, c := range line {
		if c != ' ' && c != '\n' && c != '\r' {
			return false
		}
	}
	return true
}
