package parquet

import (
	"errors"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A position, with the rowStart of each column, decides where the scan cuts all later splits.
type position struct {
	// The next row is number at of the given row group, and number row of the request.
	group, at, row int64
	// rowCost is what a row of the last batch cost, and done what all rows so far did.
	rowCost, done int64
}

type scanner struct {
	file     *file
	req      format.Request
	root     *node
	groups   []rowGroup
	columns  []column
	prefetch prefetcher
	skipper  skipper
	position
	// entered tells whether the columns are open on the row group.
	entered bool
	// cursorDue is the value of done from which a Cursor inside a row group is worth its size again.
	cursorDue int64
	// err ends the scan once the rows before it are out.
	err error

	// fits and heads are what each column has ready, and what is taken of it.
	fits     []int
	heads    []extent
	oversize atomic.Int64
	held     atomic.Int64
	// pooled is the batch whose segments the columns use. It goes back to the pool when the scan ends.
	pooled *batch
}

func newScanner(f *file, src format.Source, req format.Request) *scanner {
	root := f.schema.project(req.Columns)
	width := len(root.leaves)
	s := &scanner{
		file: f, req: req, root: root, groups: f.groupsIn(req.Range),
		columns: make([]column, width), fits: make([]int, width), heads: make([]extent, width),
		prefetch: prefetcher{src: src, footer: f.footer, leaves: root.leaves}, skipper: f.newSkipper(req),
	}
	if req.Salvage != nil {
		s.req.SkipRows = 0 // Only reading tells how many rows survive.
	}
	s.pooled = newBatch(root)
	for i, leaf := range root.leaves {
		c := &s.columns[i]
		c.leaf, c.oversize, c.allHeld = leaf, &s.oversize, &s.held
		c.fetch = fetcher{src: src, maxAhead: min(max(allReadAhead/width, firstRead), 1<<20)}
		c.segment = s.pooled.segments[i]
	}
	return s
}

// release gives up the columns' memory.
func (s *scanner) release() {
	for i := range s.columns {
		c := &s.columns[i]
		s.pooled.segments[i], c.segment = c.segment, segment{}
		c.dropDictionary()
	}
	s.pooled.release()
}

func (s *scanner) Next() (format.Split[record.Sink], error) {
	var split format.Split[record.Sink]
	var taken []*batch
	if s.err == nil {
		split.Cursor = s.cursor()
	}
	for missing := s.budget() * 3 / 4; missing > 0 && s.err == nil; {
		var b *batch
		if b, s.err = s.step(len(taken) == 0); errors.Is(s.err, errGap) {
			s.err = nil
			break
		} else if b != nil {
			taken, missing = append(taken, b), missing-b.cost
			split.Rows += int64(b.rows)
			split.Row = s.row - split.Rows
		}
	}
	// A failure of the Source must not shorten a split, or the cuts would depend on it.
	if len(taken) == 0 || s.err != nil && !errors.Is(s.err, io.EOF) && !format.IsDamage(s.err) {
		return format.Split[record.Sink]{}, s.err
	}
	split.Decode = func(sink record.Sink) error { return emit(taken, sink) }
	return split, nil
}

func emit(taken []*batch, sink record.Sink) error {
	for i, b := range taken {
		if err := b.assemble(); err != nil {
			return err
		}
		if err := b.emit(sink); err != nil {
			return err
		}
		taken[i] = nil
		b.release()
	}
	return nil
}

// errGap ends a split, whose rows follow each other, before some that are skipped.
var errGap = errors.New("the next rows are not wanted")

// step moves the scan on, and returns a batch if that gave one. An error comes after the batch.
func (s *scanner) step(maySkip bool) (*batch, error) {
	if s.group == int64(len(s.groups)) {
		return nil, s.finish()
	}
	wanted, err := s.nextWanted()
	switch skips := wanted.Start > s.at; {
	case err != nil:
		return nil, err
	case skips && !maySkip:
		return nil, errGap
	case skips && wanted.Size() == 0:
		s.row += wanted.Start - s.at
		s.leaveGroup()
		return nil, nil
	case !s.entered:
		return nil, s.enterGroup()
	case skips:
		return nil, s.leap(wanted.Start)
	}
	return s.nextBatch(wanted.Size())
}

// nextBatch takes up to most rows of the open group.
func (s *scanner) nextBatch(most int64) (*batch, error) {
	rows, err := s.fillColumns(most)
	if err != nil {
		return nil, err
	}
	if rows == 0 {
		return nil, s.passDamage()
	}
	b := s.takeBatch(rows)
	if s.req.Salvage != nil {
		if err = b.assemble(); err == nil && s.root.hasVariants() {
			err = b.emit(record.Discard)
		}
	}
	if err != nil {
		b.release()
		b = nil
	} else {
		s.row += int64(b.rows)
	}
	if s.at == s.groups[s.group].NumRows {
		for i := 0; i < len(s.columns) && err == nil; i++ {
			err = s.columns[i].checkEnd()
		}
		s.leaveGroup()
	}
	return b, s.salvage(err)
}

// salvage reports damage and drops it, if the request asks for that.
func (s *scanner) salvage(err error) error {
	if damage := format.Damage(err); damage != nil && s.req.Salvage != nil {
		s.req.Salvage(damage)
		return nil
	}
	return err
}

func (s *scanner) finish() error {
	s.release()
	f := s.file
	if f.NumRows > f.rows && s.req.Range == nil {
		lost := format.Errorf(format.ErrMalformed, f.offset, "the row groups hold %d of %d rows", f.rows, f.NumRows)
		if err := s.salvage(lost); err != nil {
			return err
		}
	}
	return io.EOF
}

func (s *scanner) leaveGroup() { s.group, s.at, s.entered = s.group+1, 0, false }

// enterGroup opens the next row group, or passes it if it has no row to give.
func (s *scanner) enterGroup() error {
	rows := s.groups[s.group].NumRows
	skip := min(max(s.req.SkipRows-s.row, 0), rows)
	s.at, s.row = skip, s.row+skip
	if skip == rows && (rows > 0 || !s.groups[s.group].hasValues()) {
		s.leaveGroup()
		return nil
	}
	if err := s.checkGroup(); err != nil || rows == 0 {
		if s.leaveGroup(); errors.Is(err, format.ErrUnsupported) {
			return err // The rows are not damaged, so skipping them would hide good data.
		}
		return s.salvage(err)
	}
	for i := range s.columns {
		s.columns[i].dropDictionary()
	}
	if err := s.prefetch.load(s.admittedGroups(), int64(format.SplitSize(s.done))); err != nil {
		return err
	}
	if s.openColumns(); skip > 0 && len(s.req.Where) > 0 {
		return s.leap(skip)
	}
	return nil
}

func (s *scanner) checkGroup() error {
	f, group := s.file, &s.groups[s.group]
	if len(group.Columns) != len(f.schema.leaves) || len(group.Columns) == 0 && group.NumRows > math.MaxInt32 {
		return format.Errorf(format.ErrMalformed, f.offset, "a group of %d rows has %d columns, and the schema %d",
			group.NumRows, len(group.Columns), len(f.schema.leaves))
	}
	for _, leaf := range s.root.leaves {
		if err := f.check(&group.Columns[leaf.index], leaf, group.NumRows); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) openColumns() {
	group := &s.groups[s.group]
	for i := range s.columns {
		c := &s.columns[i]
		c.open(&group.Columns[c.leaf.index], group.NumRows, s.file.offset, &s.prefetch)
	}
	s.entered = true
}

// passDamage returns what keeps a column from giving a row. When salvaging, it moves past that instead.
func (s *scanner) passDamage() error {
	stuck := &s.columns[slices.Index(s.fits, 0)]
	if err := s.salvage(stuck.err); err != nil {
		return err
	}
	if err := stuck.skipDamage(); err != nil {
		return err
	}
	if s.at = max(s.at, stuck.row); s.at == stuck.rows {
		s.leaveGroup()
	}
	return nil
}
