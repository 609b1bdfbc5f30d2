package avro

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/varint"
)

// An input reads Avro's primitive values. After the first failure it gives zeros, so that callers need
// to check err only where they loop.
type input struct {
	buf []byte
	pos int
	err error

	// more, if set, reads what follows buf. Reading it overwrites the slices returned so far.
	more io.Reader
	// keep stops that: buf only grows, until detach.
	keep bool
	// cut is the error that ended more. It matters only if a value needs bytes from beyond it.
	cut error
	// passed counts the bytes before buf, and limit is how far into the input a value may reach.
	passed, limit int64
}

// errShort and errLong are failures whose meaning depends on what is being read.
var (
	errShort = errors.New("the bytes end inside a value")
	errLong  = errors.New("a value passes the limit")
)

func (in *input) stop(err error) {
	if in.err == nil {
		in.err = err
	}
	in.pos, in.more = len(in.buf), nil
}

// fail stops at damage, whose offset is left to the caller.
func (in *input) fail(kind error, cause string, args ...any) {
	if in.err == nil {
		in.stop(format.Errorf(kind, 0, cause, args...))
	}
}

func (in *input) offset() int64 { return in.passed + int64(in.pos) }

// fill tries to have n unread bytes in buf. It grows buf only as bytes arrive, whatever n is.
func (in *input) fill(n int64) bool {
	for int64(len(in.buf)-in.pos) < n && in.more != nil {
		if n > in.limit-in.offset() {
			in.stop(errLong)
			break
		}
		if !in.keep {
			in.buf, in.passed, in.pos = in.buf[:copy(in.buf, in.buf[in.pos:])], in.offset(), 0
		}
		missing := n - int64(len(in.buf)-in.pos)
		in.buf = slices.Grow(in.buf, max(int(min(int64(len(in.buf)), missing)), format.SplitSize(in.offset())))
		var err error
		for got := 0; err == nil && len(in.buf) < cap(in.buf); in.buf = in.buf[:len(in.buf)+got] {
			got, err = in.more.Read(in.buf[len(in.buf):cap(in.buf)])
		}
		if err != nil {
			in.more, in.cut = nil, err
		}
	}
	return int64(len(in.buf)-in.pos) >= n
}

// detach returns the bytes read since the last call, and never touches them again if keep is set.
func (in *input) detach() []byte {
	read := in.buf[:in.pos]
	in.buf, in.passed, in.pos = in.buf[in.pos:], in.offset(), 0
	return read
}

// ended tells whether no bytes are left, and stops if that is because a read failed.
func (in *input) ended() bool {
	if in.fill(1) {
		return false
	}
	in.stopIfCut()
	return true
}

// short stops because the bytes have run out.
func (in *input) short() {
	in.stopIfCut()
	in.stop(errShort)
}

func (in *input) stopIfCut() {
	if in.cut != nil && in.cut != io.EOF { //nolint:errorlint // A wrapped EOF is not a clean end.
		in.stop(in.cut)
	}
}

func (in *input) long() int64 {
	if in.pos < len(in.buf) {
		if b := int64(in.buf[in.pos]); b < 0x80 {
			in.pos++
			return b>>1 ^ -(b & 1)
		}
	}
	v, width := varint.Uint(in.buf[in.pos:])
	if width <= 0 {
		return in.brokenLong(width)
	}
	in.pos += width
	return int64(v>>1) ^ -int64(v&1)
}

func (in *input) brokenLong(width int) int64 {
	switch {
	case width < 0:
		in.fail(format.ErrMalformed, "a number has more than 64 bits")
	case in.fill(int64(len(in.buf)-in.pos) + 1):
		return in.long()
	default:
		in.short()
	}
	return 0
}

func (in *input) int() int64 {
	v := in.long()
	if v != int64(int32(v)) {
		in.fail(format.ErrMalformed, "an int has more than 32 bits")
	}
	return v
}

// take returns the next n bytes, or none if it fails.
func (in *input) take(n int64) []byte {
	if uint64(n) > uint64(len(in.buf)-in.pos) && !in.need(n) {
		return nil
	}
	start := in.pos
	in.pos += int(n)
	return in.buf[start:in.pos]
}

func (in *input) need(n int64) bool {
	switch {
	case n < 0:
		in.fail(format.ErrMalformed, "a length is negative")
	case !in.fill(n):
		in.short()
	}
	return in.err == nil
}

func (in *input) bytes() []byte { return in.take(in.long()) }

func (in *input) bool() bool {
	b := in.take(1)
	if len(b) == 1 && b[0] > 1 {
		in.fail(format.ErrMalformed, "a boolean is %d", b[0])
	}
	return len(b) == 1 && b[0] == 1
}

func (in *input) uint32() uint32 {
	if b := in.take(4); len(b) == 4 {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (in *input) uint64() uint64 {
	if b := in.take(8); len(b) == 8 {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// expect stops at once if the record has no room left for that many items of a byte or more.
func (in *input) expect(items int64) {
	if in.more != nil && items > in.limit-in.offset() {
		in.stop(errLong)
	}
}

// count starts a block of an array or map and returns how many items it has, which is 0 at the end.
func (in *input) count() int64 {
	n := in.long()
	if n >= 0 {
		return n
	}
	if size := in.long(); size < 0 || -n < 0 {
		in.fail(format.ErrMalformed, "an array or map has an impossible size")
		return 0
	}
	return -n
}
