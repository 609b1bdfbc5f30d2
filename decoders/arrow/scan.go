package arrow

import (
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

const (
	// maxPrefetch is the largest body whose wanted columns are fetched at once. Splits fetch from larger ones.
	maxPrefetch = 16 << 20
	// maxGap is how many unwanted bytes are fetched to save a read.
	maxGap = 64 << 10
	// entryCost is about the bytes that an entry renders to, besides those that it stores.
	entryCost = 8
)

// A batch is a message's rows, with the columns that the request wants.
type batch struct {
	*body
	root *array
	// rowCost is about the bytes that a row renders to.
	rowCost int64
}

// A stretch is the rows of a batch from start up to end.
type stretch struct {
	*batch
	start, end int64
}

type scanner struct {
	file *file
	src  format.Source
	req  format.Request
	// root has the wanted columns, and columns their numbers.
	root    *field
	columns []int

	// The next row is number at of the message at position, and number row of the request.
	// done is the cost of the rows before it.
	position, at, row, done int64
	// batch is the message at position, once it is open, and next is the position after it.
	batch *batch
	next  int64

	dictionaries   map[int64][]dictionaryPart
	dictionaryHeld atomic.Int64
	// err ends the scan once the rows before it are out.
	err error
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	s := &scanner{file: f, src: src, req: req, position: f.first, dictionaries: map[int64][]dictionaryPart{}}
	if s.project(); req.Salvage != nil {
		s.req.SkipRows = 0 // Only reading tells how many rows survive.
	}
	if from != nil {
		if err := s.resume(from); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// project chooses the request's columns.
func (s *scanner) project() {
	all, byName := s.file.root.children, map[string][]int{}
	for i, f := range all {
		if byName[f.name] = append(byName[f.name], i); s.req.Columns == nil {
			s.columns = append(s.columns, i)
		}
	}
	for _, name := range s.req.Columns {
		s.columns = append(s.columns, byName[name]...)
		delete(byName, name)
	}
	s.root = &field{layout: layoutStruct, typ: &record.Type{Kind: record.Struct}}
	for _, i := range s.columns {
		s.root.typ.Fields = append(s.root.typ.Fields, s.file.root.typ.Fields[i])
	}
}

// resume goes to a cursor, by way of the dictionaries before it.
func (s *scanner) resume(from format.Cursor) error {
	var target int64
	if rest, err := from.Take(&target, &s.at, &s.row, &s.done); err != nil || len(rest) > 0 || target < s.position {
		return format.ErrCursor
	}
	end := target
	if count := s.file.dictionaryCount; count >= 0 {
		end = min(end, count)
	}
	for len(s.file.dictionaries) > 0 && s.position < end {
		m, next, err := s.file.message(s.src, s.position)
		if err == nil && m.isDictionary {
			err = s.addDictionary(m)
		}
		if errors.Is(err, io.EOF) {
			return format.ErrCursor
		}
		if err != nil {
			return err
		}
		s.position = next
	}
	s.position = target
	return nil
}

func (s *scanner) Next() (format.Split[record.Sink], error) {
	var split format.Split[record.Sink]
	var stretches []stretch
	if s.err == nil {
		split.Cursor = format.Cursor(nil).Append(s.position, s.at, s.row, s.done)
	}
	for goal := s.done + int64(format.SplitSize(s.done)); s.done < goal && s.err == nil; {
		if s.batch == nil {
			s.err = s.openMessage()
			continue
		}
		var taken stretch
		if taken, s.err = s.takeRows(goal - s.done); taken.end > taken.start {
			stretches, split.Rows = append(stretches, taken), split.Rows+taken.end-taken.start
			split.Row = s.row - split.Rows
		}
	}
	// A failure of the Source must not shorten a split, or the cuts would depend on it.
	if s.err != nil && (len(stretches) == 0 || !errors.Is(s.err, io.EOF) && !format.IsDamage(s.err)) {
		return format.Split[record.Sink]{}, s.err
	}
	split.Decode = func(sink record.Sink) error {
		for _, taken := range stretches {
			if _, err := emit(sink, taken.batch, taken.start, taken.end); err != nil {
				return err
			}
		}
		return nil
	}
	return split, nil
}

// salvage reports damage and drops it, if the request asks for that.
func (s *scanner) salvage(err error) error {
	if damage := format.Damage(err); damage != nil && s.req.Salvage != nil {
		s.req.Salvage(damage)
		return nil
	}
	return err
}

// openMessage opens the batch at position, or passes a message that has no row to give.
func (s *scanner) openMessage() error {
	m, next, err := s.file.message(s.src, s.position)
	// Indexes into a dictionary that lost a part would give other entries, so that is the end too.
	isLast := next == s.position || s.position < s.file.dictionaryCount
	switch {
	case err != nil:
	case m.isDictionary:
		err, isLast = s.addDictionary(m), true
	case s.at > m.rows:
		return format.ErrCursor
	default:
		skip := min(max(s.req.SkipRows-s.row, 0), m.rows-s.at)
		if s.at, s.row = s.at+skip, s.row+skip; s.at == m.rows {
			err = s.checkWhole(m)
		} else if s.batch, err = s.openBatch(m); err == nil {
			s.next = next
			return nil
		}
	}
	s.position, s.at = next, 0
	if err == nil {
		return nil
	}
	if err = s.salvage(err); err == nil && isLast {
		return io.EOF
	}
	return err
}

// checkWhole fails if the file ends inside the message, which a stream would not show otherwise.
func (s *scanner) checkWhole(m *message) error {
	if s.file.dictionaryCount >= 0 || m.body.Size() == 0 {
		return nil
	}
	_, err := format.ReadDeclared(nil, s.src, m.body.End-1, 1, "a batch")
	return err
}

func (s *scanner) addDictionary(m *message) error {
	values, parts := s.file.dictionaries[m.dictionaryID], s.dictionaries[m.dictionaryID]
	if values == nil {
		return malformed(m.offset, "a dictionary belongs to no field")
	}
	added := dictionaryPart{end: m.rows, body: &body{message: m, src: s.src, allHeld: &s.dictionaryHeld}}
	arrays, err := added.body.arrays([]*field{values}, s.dictionaries)
	if err != nil {
		return err
	}
	if !m.isDelta {
		for _, replaced := range parts {
			s.dictionaryHeld.Add(-replaced.body.held.Swap(0))
		}
		parts = nil
	} else if len(parts) > 0 {
		added.end = min(added.end+parts[len(parts)-1].end, maxCount)
	}
	added.array = arrays[0]
	s.dictionaries[m.dictionaryID] = append(parts, added)
	return s.checkWhole(m)
}

func (s *scanner) openBatch(m *message) (*batch, error) {
	b := &batch{body: &body{message: m, src: s.src, allHeld: new(atomic.Int64)}}
	arrays, err := b.arrays(s.file.root.children, s.dictionaries)
	if err != nil {
		return nil, err
	}
	b.root = &array{field: s.root, node: node{length: m.rows}}
	for _, i := range s.columns {
		b.root.children = append(b.root.children, arrays[i])
	}
	buffers := slices.DeleteFunc(b.root.appendBuffers(nil), func(b *buffer) bool { return b.Size() == 0 })
	if m.body.Size() <= maxPrefetch {
		err = s.prefetch(buffers)
	}
	if err == nil {
		err = s.checkWhole(m)
	}
	if err != nil {
		return nil, err
	}
	b.rowCost = int64(min(b.cost(buffers)/float64(m.rows), maxHeld)) + 1
	return b, nil
}

func (s *scanner) prefetch(buffers []*buffer) error {
	spans := make([]columnar.Span, len(buffers))
	for i, b := range buffers {
		spans[i] = b.Span
	}
	fetched, err := columnar.ReadCoalesced(new([]byte), s.src, spans, func(columnar.Span) int64 { return maxGap })
	for i, read := range fetched {
		buffers[i].stored = read.From(spans[i].Start)[:spans[i].Size()]
	}
	return err
}

// cost returns about how many bytes all the rows render to.
func (b *batch) cost(buffers []*buffer) float64 {
	const usualRatio = 3
	var stored float64
	for _, each := range buffers {
		stored += float64(each.Size())
	}
	if b.codec != codec.None {
		stored *= usualRatio
	}
	return stored + b.root.entriesCost()
}

func (a *array) entriesCost() float64 {
	cost := float64(a.length) * float64(entryCost+len(a.name))
	for _, child := range a.children {
		cost += child.entriesCost()
	}
	return cost
}

// takeRows takes rows of the open batch for about that cost. When salvaging, damage ends the batch.
func (s *scanner) takeRows(cost int64) (stretch, error) {
	b := s.batch
	taken := stretch{b, s.at, min(s.at+cost/b.rowCost+1, b.rows)}
	s.at, s.done = taken.end, s.done+(taken.end-taken.start)*b.rowCost
	var err error
	if s.req.Salvage != nil {
		var whole int64
		if whole, err = emit(record.Discard, b, taken.start, taken.end); err != nil {
			taken.end, s.at = taken.start+whole, b.rows
		}
	}
	if s.row += taken.end - taken.start; s.at == b.rows {
		s.batch, s.position, s.at = nil, s.next, 0
	}
	return taken, s.salvage(err)
}
