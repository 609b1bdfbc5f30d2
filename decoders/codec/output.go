package codec

import (
	"io"
	"slices"
)

const (
	// maxBlock is the most that one block of a framing may hold, packed or expanded. It is lzop's own limit.
	maxBlock = 64 << 20
	// maxWindow is the most history that a stream may ask for. It is the zstd program's default limit.
	maxWindow = 128 << 20
	// maxPooled is the largest buffer worth keeping for reuse.
	maxPooled = 16 << 20
	// blockCost stands for the bookkeeping of a block, so that empty ones also fill a split.
	blockCost = 64
)

// A block is a piece of compressed data that expands without the pieces around it.
type block struct {
	// expand appends the block's bytes to dst, or those that can be trusted.
	expand func(dst []byte, b block) ([]byte, error)
	offset int64
	data   []byte
	// size is the expanded size, which is only an estimate if inexact is set.
	size    int
	inexact bool
	// params holds what else expand needs of the framing, such as a checksum.
	params [3]uint32
	// after is how many of the output's plain bytes come before the block.
	after int
}

// An output collects what a framer gives.
type output struct {
	plain []byte
	start int // len(plain) at the outset
	limit int // the most bytes that may be added
	goal  int // the size at which a stream stops, to the byte
	// headOnly tells that no more than the first step's bytes will be read.
	headOnly bool

	// A scan keeps blocks for later, with their data in packed.
	scanning bool
	blocks   []block
	packed   []byte
	deferred int   // about how many bytes blocks will give
	done     int64 // about how many bytes earlier outputs gave
	due      int64 // the position from which a costly cursor is worth its size
}

func (o *output) size() int { return len(o.plain) - o.start + o.deferred }

func (o *output) position() int64 { return o.done + int64(o.size()) }

// room is how many more bytes the limit allows.
func (o *output) room() int { return o.limit - (len(o.plain) - o.start) }

// add expands b, now or when its split is decoded.
func (o *output) add(b block) error {
	if !o.scanning {
		return o.expand(b)
	}
	o.packed = append(o.packed, b.data...)
	b.data, b.after = o.packed[len(o.packed)-len(b.data):], len(o.plain)
	o.blocks = append(o.blocks, b)
	o.deferred += max(b.size, len(b.data), blockCost)
	return nil
}

// expand expands b now.
func (o *output) expand(b block) (err error) {
	if !b.inexact && b.size > o.room() {
		return overLimit(b.offset, o.limit)
	}
	o.plain, err = b.expand(o.plain, b)
	if o.room() < 0 {
		return overLimit(b.offset, o.limit)
	}
	return err
}

// write adds bytes that came from the data at offset.
func (o *output) write(data []byte, offset int64) error {
	if len(data) > o.room() {
		return overLimit(offset, o.limit)
	}
	o.plain = append(o.plain, data...)
	return nil
}

// read reads once from r, which expands the data at offset. The goal must not have been reached.
func (o *output) read(r io.Reader, offset int64) ([]byte, error) {
	before := len(o.plain)
	if before == cap(o.plain) && o.room() > 0 {
		o.plain = slices.Grow(o.plain, min(max(o.size(), 4<<10), o.room(), o.goal-o.size()))
	}
	space := o.plain[before:cap(o.plain)]
	space = space[:min(len(space), o.room(), o.goal-o.size())]
	if len(space) == 0 {
		return nil, o.probe(r, offset)
	}
	n, err := r.Read(space)
	o.plain = o.plain[:before+n]
	return space[:n], err
}

// probe finds out whether r ends exactly at the limit.
func (o *output) probe(r io.Reader, offset int64) error {
	o.packed = append(o.packed[:0], 0)
	n, err := r.Read(o.packed)
	if n > 0 {
		return overLimit(offset, o.limit)
	}
	return err
}

// writeTo gives w the plain bytes and the expanded blocks, in order.
func (o *output) writeTo(w io.Writer, scratch *[]byte) error {
	written := 0
	for _, b := range o.blocks {
		if err := writeSome(w, o.plain[written:b.after]); err != nil {
			return err
		}
		written = b.after
		var damage error
		*scratch, damage = b.expand((*scratch)[:0], b)
		if err := writeSome(w, *scratch); err != nil {
			return err
		}
		if damage != nil {
			return damage
		}
	}
	return writeSome(w, o.plain[written:])
}

func writeSome(w io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	_, err := w.Write(data)
	return err
}
