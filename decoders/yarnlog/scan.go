package yarnlog

import (
	"bytes"
	"errors"
	"io"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
	"tuskfs/internal/cores"
)

const (
	// aheadPerCore and maxAhead bound the blocks that are decompressed together, as stored and as text.
	aheadPerCore = 8 << 20
	maxAhead     = 64 << 20
	// maxGroup is the most blocks that are decompressed together.
	maxGroup = 256
	// maxGap is the most unwanted bytes that are fetched to join two reads.
	maxGap = 4 << 10
)

type scanner struct {
	*file
	src     format.Source
	salvage func(*format.Error)
	// readers holds one for the block at index, and perhaps for some after it. stored holds their bytes.
	index   int64
	readers []*blockReader
	stored  []byte
	// row counts the records so far, and done the bytes that this scan has given.
	row, done int64
	err       error
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	s := &scanner{file: f, src: src, salvage: req.Salvage}
	if from == nil {
		return s, nil
	}
	within, err := from.Take(&s.index, &s.row)
	if err != nil || s.index >= int64(len(f.blocks)) {
		return nil, format.ErrCursor
	}
	if len(within) == 0 {
		return s, nil
	}
	s.openAlone()
	return s, s.readers[0].resume(within)
}

// Next makes a split of one batch, and of the whole blocks after it that still fit.
func (s *scanner) Next() (format.Split[record.Sink], error) {
	split := format.Split[record.Sink]{Row: s.row}
	var taken []*batch
	for size := 0; s.err == nil && (split.Rows == 0 || s.nextBlockFits(size)); {
		index := s.index
		var b *batch
		if b, s.err = s.nextBatch(); b == nil {
			break
		}
		if split.Rows == 0 && b.hasCursor {
			split.Cursor = append(format.Cursor(nil).Append(index, s.row), b.cursor...)
		}
		if b.rows > 0 {
			taken, size, split.Rows = append(taken, b), size+b.size(), split.Rows+b.rows
			s.row, s.done = s.row+b.rows, s.done+int64(b.size())
		}
	}
	// A failure of the Source must not shorten a split, or the cuts would depend on it.
	if split.Rows == 0 || s.err != nil && !isEOF(s.err) && !format.IsDamage(s.err) {
		return format.Split[record.Sink]{}, s.err
	}
	split.Decode = func(sink record.Sink) (err error) {
		for i := 0; i < len(taken) && err == nil; i++ {
			err, taken[i] = taken[i].emit(sink), nil
		}
		return err
	}
	return split, nil
}

// nextBlockFits tells whether the scan is between blocks, and a split of that size has room for all of the next.
func (s *scanner) nextBlockFits(size int) bool {
	if s.index == int64(len(s.blocks)) || len(s.readers) > 0 && s.readers[0].begun {
		return false
	}
	next := &s.blocks[s.index]
	return int64(size)+next.size <= int64(format.SplitSize(next.before))
}

// nextBatch may return an error together with the batch that comes before it.
func (s *scanner) nextBatch() (*batch, error) {
	if s.index == int64(len(s.blocks)) {
		if err := s.skipDamage(s.damage); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	if len(s.readers) == 0 {
		if err := s.openBlocks(); err != nil {
			return nil, err
		}
	}
	r := s.readers[0]
	if len(r.ready) == 0 {
		r.cutUntil(0)
	}
	b := r.ready[0]
	if r.ready, r.begun = r.ready[1:], true; len(r.ready) > 0 || r.end == nil {
		return b, nil
	}
	s.readers[0] = nil
	if s.index, s.readers = s.index+1, s.readers[1:]; isEOF(r.end) {
		return b, nil
	}
	return b, s.skipDamage(r.end)
}

// skipDamage reports damage and drops it, if the request asks for that.
func (s *scanner) skipDamage(err error) error {
	if damage := format.Damage(err); damage != nil && s.salvage != nil && !errors.Is(err, format.ErrUnsupported) {
		s.salvage(damage)
		return nil
	}
	return err
}

// openAlone starts on a block that is read as its batches are wanted.
func (s *scanner) openAlone() {
	b := &s.blocks[s.index]
	s.readers = []*blockReader{s.newBlockReader(b, io.NewSectionReader(s.src, b.Start, b.Size()))}
}

// openBlocks fetches the next small blocks in one read, and decompresses them on all cores. It works no further ahead
// than the scan has come, so that a reader of the first lines waits for little.
func (s *scanner) openBlocks() error {
	room := min(max(s.done, int64(format.SplitSize(0))), int64(cores.Count())*aheadPerCore, maxAhead)
	var spans []columnar.Span
	for _, b := range s.blocks[s.index:] {
		if room -= max(b.size, b.Size()); room < 0 || len(spans) == maxGroup {
			break
		}
		spans = append(spans, b.Span)
	}
	if len(spans) < 2 {
		s.openAlone()
		return nil
	}
	fetched, err := columnar.ReadCoalesced(&s.stored, s.src, spans, func(columnar.Span) int64 { return maxGap })
	if err != nil {
		return err
	}
	s.readers = make([]*blockReader, len(spans))
	return columnar.Each(len(spans), true, func(i int) {
		b := &s.blocks[s.index+int64(i)]
		stored := io.NewSectionReader(bytes.NewReader(fetched[i].From(b.Start)), 0, b.Size())
		s.readers[i] = s.newBlockReader(b, stored)
		s.readers[i].cutUntil(b.size)
	})
}
