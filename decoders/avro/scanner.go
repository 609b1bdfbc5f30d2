package avro

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/window"
	"tuskfs/decoders/record"
)

const (
	// maxFrame is the most bytes of a block that is left whole in one split.
	maxFrame = 2 << 20
	minBlock = 2 + syncSize
)

// A scanner makes each block a frame, except that it cuts a large block into splits of its own.
type scanner struct {
	*file
	frames window.Scanner
	// end leaves out the blocks whose leading sync marker starts at or after it.
	end   int64
	ahead block   // the large block at which frames stopped
	large *cutter // while inside one
}

// A block is a count of records, a size, that many stored bytes, and the sync marker.
type block struct {
	start, rows  int64
	stored, size int64 // stored is an offset
}

func (b block) end() int64 { return b.stored + b.size + syncSize }

// Scan gives a range the blocks that follow the sync markers that start in it, as Hadoop's AvroRecordReader does.
func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	inSchema := func(text []byte) bool { return f.root.hasSymbolWith(text, map[*node]bool{}) }
	req.Containing = slices.DeleteFunc(slices.Clone(req.Containing), inSchema)
	s := &scanner{file: f, end: math.MaxInt64}
	s.frames = window.Scanner{Framing: s, Source: src, Request: req, Offset: f.firstBlock, Expansion: 1}
	if f.codec != codec.None {
		s.frames.Expansion = 3
	}
	if r := req.Range; r != nil {
		s.end = r.Start + min(r.Length, math.MaxInt64-r.Start)
		if from == nil && r.Start > f.firstBlock-syncSize {
			return s, s.frames.SyncAt(r.Start)
		}
	}
	if s.frames.Resume(from) == nil {
		return s, nil
	}
	var err error
	s.large, err = f.resumeCutter(src, from)
	return s, err
}

func (s *scanner) Next() (format.Split[record.Sink], error) {
	for {
		if s.large == nil {
			split, err := s.frames.Next()
			if !errors.Is(err, window.ErrLarge) {
				return split, err
			}
			if row := s.frames.Row + s.ahead.rows; s.frames.Skips(row) {
				s.frames.Continue(s.ahead.end(), row)
				continue
			}
			s.large = s.newCutter(s.frames.Source, s.ahead, s.frames.Row)
		}
		split, err := s.large.next()
		damage, salvage := format.Damage(err), s.frames.Request.Salvage
		switch {
		case err == nil && s.frames.Skips(split.Row+split.Rows):
			continue
		case damage != nil && salvage != nil:
			salvage(damage)
		case err != io.EOF: //nolint:errorlint // A wrapped EOF is not a clean end.
			return split, err
		}
		s.frames.Continue(s.large.block.end(), s.large.row)
		s.large = nil
	}
}

// blockAt parses the start of the block at off. head has minBlock bytes or more, unless the file ends first.
func (f *file) blockAt(off int64, head []byte) (block, error) {
	in := input{buf: head}
	b := block{start: off, rows: in.long(), size: in.long(), stored: off + in.offset()}
	switch {
	case errors.Is(in.err, errShort) && len(head) < minBlock:
		return b, format.Errorf(format.ErrTruncated, off, "the file ends inside a block")
	case in.err != nil || b.rows < 0 || b.size < 0 || b.size > 1<<60:
		return b, format.Errorf(format.ErrMalformed, off, "a block has an impossible count or size")
	case b.rows > math.MaxInt32 || b.rows > maxEmpty && f.root.empty:
		return b, format.Errorf(format.ErrLimit, off, "a block of %d bytes claims %d records", b.size, b.rows)
	}
	return b, nil
}

func (s *scanner) Frame(w *window.Window, off int64) (window.Frame, error) {
	if off-syncSize >= s.end {
		return window.Frame{}, io.EOF
	}
	head, err := w.Head(off, minBlock)
	if err != nil {
		return window.Frame{}, err
	}
	b, err := s.blockAt(off, head)
	if err != nil {
		return window.Frame{}, err
	}
	tail, err := s.tail(w, b)
	switch {
	case err != nil:
	case !bytes.HasSuffix(tail, s.sync):
		err = format.Errorf(format.ErrMalformed, off, "a block does not end with the file's sync marker")
	case b.size > maxFrame:
		s.ahead, err = b, window.ErrLarge
	}
	return window.Frame{Start: off, End: b.end(), Rows: b.rows}, err
}

// tail returns all of a block, or just the end of a large one.
func (s *scanner) tail(w *window.Window, b block) ([]byte, error) {
	if b.size <= maxFrame {
		return w.Slice(b.start, b.end()-b.start, "a block")
	}
	marker, err := format.ReadUpTo(nil, s.frames.Source, b.end()-syncSize, syncSize)
	if err == nil && len(marker) < syncSize {
		err = format.Errorf(format.ErrTruncated, b.start, "the file ends inside a block")
	}
	return marker, err
}

func (f *file) Resync(w *window.Window, off int64) (int64, error) {
	marker, err := w.Search(off, syncSize, func(chunk []byte) int { return bytes.Index(chunk, f.sync) })
	return marker + syncSize, err
}
