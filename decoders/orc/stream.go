package orc

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/internal/varint"
)

const chunkHeaderSize = 3

// A streamContext is what the streams of a stripe share.
type streamContext struct {
	src         format.Source
	compression compression
	// maxFetch is the most that a stream reads ahead.
	maxFetch int64
	// held counts the bytes of the chunks and dictionaries that are in memory.
	held atomic.Int64
}

// buffers is a stream's memory, which passes from stripe to stripe.
type buffers struct {
	fetched, decompressed, joined []byte
}

// A stream reads a span of the file, one compression chunk at a time.
// After its first fault, which stays in err, it gives zeros.
type stream struct {
	*streamContext
	columnar.Span
	buffers
	// what names the stream in errors, with its column if it has one.
	what   string
	column *node
	kind   streamKind

	window columnar.Fetched
	// ahead is how much the next fetch asks for. It grows with what has been read.
	ahead int64
	// chunk holds the contents of the file from at up to next, and pos is the first unread byte in it.
	chunk    []byte
	pos      int
	at, next int64
	err      error
}

// A position is a point in a stream: a chunk's offset in it, an offset in that chunk's contents,
// and how many values of the run that starts there have been read.
type position struct{ chunk, offset, values int64 }

// A decoder reads values from a stream, and can return to an earlier position.
type decoder interface {
	position() position
	seek(p position) error
	// finish reports values that are left over.
	finish() error
	source() *stream
	// drop passes over n values of a decoder that has runs.
	drop(n int) error
}

func (s *stream) String() string {
	if s.column == nil {
		return s.what
	}
	return fmt.Sprintf("the %s stream of %v", s.what, s.column)
}

// fail records damage, unless an earlier fault explains it, and returns the stream's fault.
func (s *stream) fail(cause string, args ...any) error {
	if s.err == nil {
		s.err = malformed(max(s.at, s.Start), "%v %s", s, fmt.Sprintf(cause, args...))
	}
	return s.err
}

// hold accounts for n more bytes that stay in memory until the stripe ends.
func (s *stream) hold(n int64) error {
	if s.err == nil && s.held.Add(n) > format.MaxRecord {
		s.held.Add(-n)
		s.err = format.Errorf(format.ErrLimit, s.Start, "with %v, a stripe's chunks and dictionaries exceed 1 GiB", s)
	}
	return s.err
}

func (s *stream) drained() bool { return s.pos == len(s.chunk) && s.next == s.End }

func (s *stream) position() position {
	switch {
	case s.pos == len(s.chunk):
		return position{chunk: s.next - s.Start}
	case s.compression.isNone():
		return position{chunk: s.at + int64(s.pos) - s.Start}
	}
	return position{chunk: s.at - s.Start, offset: int64(s.pos)}
}

func (s *stream) seek(p position) error {
	s.err = nil
	if p.chunk > s.Size() {
		return format.ErrCursor
	}
	if at := s.Start + p.chunk; at != s.at || len(s.chunk) == 0 {
		s.chunk, s.pos, s.next = nil, 0, at
		if p.offset > 0 {
			s.load()
		}
	}
	if s.err == nil && p.offset > int64(len(s.chunk)) {
		return format.ErrCursor
	}
	s.pos = min(int(p.offset), len(s.chunk))
	return s.err
}

func (s *stream) finish() error {
	for s.pos == len(s.chunk) && s.next < s.End && s.err == nil {
		s.load()
	}
	if s.pos < len(s.chunk) {
		return s.leftOver()
	}
	return s.err
}

func (s *stream) leftOver() error { return s.fail("has more values than the stripe has rows for") }

// fetch returns the bytes from the given offset that are in memory, having read enough to make them n or more.
func (s *stream) fetch(at, n int64) []byte {
	if n > s.End-at {
		_ = s.fail("ends too early")
		return nil
	}
	kept := s.window.From(at)
	kept = kept[:min(int64(len(kept)), s.End-at)]
	have := int64(len(kept))
	if have >= n {
		return kept
	}
	// One more header comes along, so that the next chunk takes a single read.
	size := min(max(n+chunkHeaderSize, s.ahead), s.End-at)
	s.fetched = append(slices.Grow(s.fetched[:0], int(size)), kept...)
	s.fetched, s.err = format.ReadDeclared(s.fetched, s.src, at+have, size-have, "a stream")
	if s.err != nil {
		s.fetched = s.fetched[:0]
	}
	s.window = columnar.Fetched{Offset: at, Data: s.fetched}
	return s.fetched
}

// load moves on to the next chunk. Without compression, that is whatever has been fetched.
func (s *stream) load() {
	s.ahead = min(s.ahead+int64(len(s.chunk)), s.maxFetch)
	s.chunk, s.pos, s.at = nil, 0, s.next
	if s.compression.isNone() {
		s.chunk = s.fetch(s.at, 1)
		s.next += int64(len(s.chunk))
		return
	}
	stored := s.fetch(s.at, chunkHeaderSize)
	if s.err != nil {
		return
	}
	header := int64(stored[0]) | int64(stored[1])<<8 | int64(stored[2])<<16
	size, isPlain := chunkHeaderSize+header>>1, header&1 == 1
	if stored = s.fetch(s.at, size); s.err != nil {
		return
	}
	if s.chunk = stored[chunkHeaderSize:size]; !isPlain {
		s.chunk = s.decompress(s.chunk)
	}
	if s.err == nil {
		s.next += size
	}
}

// take returns the next n bytes, which stay valid until the next call. n is small.
func (s *stream) take(n int) []byte {
	if start := s.pos; n <= len(s.chunk)-start {
		s.pos += n
		return s.chunk[start:s.pos]
	}
	s.joined = s.appendTo(s.joined[:0], n)
	s.joined = append(s.joined, make([]byte, n-len(s.joined))...)
	return s.joined
}

// appendTo appends the next n bytes, or those before a fault. dst grows only as the bytes turn out to exist.
func (s *stream) appendTo(dst []byte, n int) []byte {
	for n > 0 && s.err == nil {
		if s.pos == len(s.chunk) {
			s.load()
		}
		part := min(n, len(s.chunk)-s.pos)
		dst = append(dst, s.take(part)...)
		n -= part
	}
	return dst
}

func (s *stream) byte() byte {
	if s.pos < len(s.chunk) {
		s.pos++
		return s.chunk[s.pos-1]
	}
	return s.take(1)[0]
}

func (s *stream) uvarint() uint64 {
	value, width := varint.Uint(s.chunk[s.pos:])
	if width > 0 {
		s.pos += width
		return value
	}
	var joined [binary.MaxVarintLen64]byte
	if value, width = binary.Uvarint(s.takeVarint(joined[:])); width <= 0 {
		_ = s.fail("has an integer of more than 64 bits")
	}
	return value
}

// takeVarint copies the next varint into room and returns it, or as much of it as fits.
func (s *stream) takeVarint(room []byte) []byte {
	for i := range room {
		if room[i] = s.byte(); room[i] < 0x80 {
			return room[:i+1]
		}
	}
	return room
}
