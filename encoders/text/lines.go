// Package text is what the text outputs share: a buffer of lines, and a Sink that spells values and batches.
package text

import (
	"fmt"
	"io"
	"slices"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const (
	// MaxLine is the most bytes that one record may be written as. The largest record fits as base64.
	MaxLine = 3 << 29
	// writeSize is how many bytes of whole records gather before they are written.
	writeSize = 512 << 10
	// longLine is the length from which a line is given room in large steps.
	longLine = 8 << 20
)

// ErrTooLong refuses a record that passes the limit.
var ErrTooLong = fmt.Errorf("%w: a record renders to more than 1.5 GiB", format.ErrLimit)

type pooledBuffer [writeSize + 128<<10]byte

var buffers = sync.Pool{New: func() any { return new(pooledBuffer) }}

// Lines gathers whole lines, so that few writes take them. Where the writes fall depends on the lines alone.
type Lines struct {
	Buf []byte
	// Start is where the unfinished line starts in Buf.
	Start int
	// Limit is the most bytes that a line may take, and TooLong tells that the unfinished one passed it.
	Limit   int
	TooLong bool
	w       io.Writer
}

// Gather calls decode with sink, which adds lines to l. It writes every finished line to w, unless decode fails
// in a way that may pass: the next try must make the same writes.
func (l *Lines) Gather(w io.Writer, sink record.Sink, decode func(record.Sink) error) error {
	pooled := buffers.Get().(*pooledBuffer)
	defer buffers.Put(pooled)
	l.w, l.Buf = w, pooled[:0]
	err := decode(sink)
	if err != nil && !format.Recurs(err) {
		return err
	}
	if writeErr := l.flush(); writeErr != nil {
		return writeErr
	}
	return err
}

// EndLine finishes a line whose line end is already in Buf.
func (l *Lines) EndLine() error {
	if l.TooLong || len(l.Buf)-l.Start > l.Limit {
		return ErrTooLong
	}
	l.Start = len(l.Buf)
	if l.Start < writeSize {
		return nil
	}
	return l.flush()
}

func (l *Lines) flush() error {
	lines := l.Buf[:l.Start]
	l.Buf, l.Start = l.Buf[:0], 0
	if len(lines) == 0 {
		return nil
	}
	_, err := l.w.Write(lines)
	return err
}

// bound empties a line that has passed the limit, so that the rest of its record takes no more memory.
func (l *Lines) bound() {
	if len(l.Buf)-l.Start > min(l.Limit, longLine) {
		l.boundLong()
	}
}

// boundLong also keeps room ahead of a long line, because append's small steps would leave behind several times
// its size. The system backs the new room with memory only as it is filled.
func (l *Lines) boundLong() {
	switch length := len(l.Buf) - l.Start; {
	case length > l.Limit:
		l.Buf, l.TooLong = l.Buf[:l.Start], true
	case cap(l.Buf)-len(l.Buf) < longValue:
		l.Buf = append(make([]byte, 0, l.Start+min(4*length, l.Limit)+2*longValue), l.Buf...)
	}
}

// Reserve makes room for a value of n bytes, unless it would take the line past the limit.
func (l *Lines) Reserve(n int) bool {
	if l.TooLong = l.TooLong || len(l.Buf)-l.Start+n > l.Limit; !l.TooLong {
		l.Buf = slices.Grow(l.Buf, n+n/64)
	}
	return !l.TooLong
}
