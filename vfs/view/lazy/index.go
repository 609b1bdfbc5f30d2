package lazy

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sort"

	"tuskfs/decoders/format"
)

// A piece is a stretch of a view that is cached as one value. A split decodes to one or more.
type piece struct {
	end int64 // in the view
	sum uint32
	// cursor resumes decoding at this piece. Only a split's first piece can have one.
	cursor format.Cursor
	// note is what WithNote kept of the split that ends with this piece.
	note []byte
}

func (p piece) agrees(other piece) bool { return p.end == other.end && p.sum == other.sum }

// An index lists a view's pieces as far as they have been decoded.
type index struct {
	pieces []piece
	// end is what follows the last piece: io.EOF, damage, or nil while that is unknown.
	end error
}

// find returns the number of the piece that holds off, or len(x.pieces) if none is known to.
func (x *index) find(off int64) int {
	return sort.Search(len(x.pieces), func(i int) bool { return x.pieces[i].end > off })
}

func (x *index) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return x.pieces[i-1].end
}

func (x *index) size() int64 { return x.start(len(x.pieces)) }

// resumePoint returns the last piece up to i at which decoding can start, and its cursor.
func (x *index) resumePoint(i int) (int, format.Cursor) {
	for i = min(i, len(x.pieces)-1); i > 0; i-- {
		if cursor := x.pieces[i].cursor; cursor != nil {
			return i, cursor
		}
	}
	return 0, nil
}

// endings lists how an index can end. A stored index holds a position in this list.
func endings() []error {
	return []error{
		nil, io.EOF,
		format.ErrMalformed, format.ErrChecksum, format.ErrTruncated, format.ErrUnsupported, format.ErrLimit,
	}
}

// noteMark comes before each stored note. It is no position in endings.
const noteMark = 100

// marshal writes varints: the count of pieces, each piece with its cursor, the notes, and the ending with its cause.
func (x *index) marshal() []byte {
	out := format.Cursor(nil).Append(int64(len(x.pieces)))
	for i, p := range x.pieces {
		out = append(out.Append(p.end-x.start(i), int64(p.sum), int64(len(p.cursor))), p.cursor...)
	}
	for i, p := range x.pieces {
		if p.note != nil {
			out = append(out.Append(noteMark, int64(i), int64(len(p.note))), p.note...)
		}
	}
	ending := slices.IndexFunc(endings(), func(kind error) bool { return errors.Is(x.end, kind) })
	out = binary.AppendUvarint(out, uint64(ending))
	if damage := format.Damage(x.end); damage != nil {
		out = append(out.Append(damage.Offset), damage.Cause...)
	}
	return out
}

// unmarshalIndex returns an empty index for anything that marshal did not write.
func unmarshalIndex(stored []byte) index {
	var x index
	var count, length, sum, cursorSize, ending, offset int64
	rest, err := format.Cursor(stored).Take(&count)
	for ; err == nil && count > 0; count-- {
		rest, err = rest.Take(&length, &sum, &cursorSize)
		if err != nil || length == 0 || length > maxPiece || cursorSize > int64(len(rest)) {
			return index{}
		}
		p := piece{end: x.size() + length, sum: uint32(sum)}
		if cursorSize > 0 {
			p.cursor, rest = rest[:cursorSize:cursorSize], rest[cursorSize:]
		}
		x.pieces = append(x.pieces, p)
	}
	for len(rest) > 0 && rest[0] == noteMark {
		var i int64
		if rest, err = rest[1:].Take(&i, &length); err != nil || i >= int64(len(x.pieces)) || length > int64(len(rest)) {
			return index{}
		}
		x.pieces[i].note, rest = rest[:length:length], rest[length:]
	}
	if rest, err = rest.Take(&ending); err != nil || ending >= int64(len(endings())) {
		return index{}
	}
	if x.end = endings()[ending]; exceptEOF(x.end) != nil {
		if rest, err = rest.Take(&offset); err != nil {
			return index{}
		}
		x.end = &format.Error{Kind: x.end, Offset: offset, Cause: string(rest)}
	}
	return x
}

// thinned returns x with about limit bytes of cursors at most, evenly spread.
func (x *index) thinned(limit int) *index {
	total := 0
	for _, p := range x.pieces {
		total += len(p.cursor)
	}
	thin, step, seen := &index{pieces: slices.Clone(x.pieces), end: x.end}, total/limit+1, 0
	for i, p := range thin.pieces {
		if p.cursor != nil {
			if seen++; seen%step != 0 {
				thin.pieces[i].cursor = nil
			}
		}
	}
	return thin
}
