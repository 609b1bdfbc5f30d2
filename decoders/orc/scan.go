package orc

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const (
	// columnShare is the least that a split should hold for each column, so that a wide table has long batches too.
	columnShare = 512
	// maxSplit bounds the size that a split aims at, and overshoot times that bounds any split of several rows.
	maxSplit  = 4 << 20
	overshoot = 2
	// maxGrowth is how many times more rows a split tries than the one before it had.
	maxGrowth = 4
	// cursorSpacing is how much is decoded, for each stream, between cursors. That keeps them to about 1% of it.
	cursorSpacing = 1 << 10
)

// progress says how far a scan has come, between two splits. With the streams' positions, it makes a Cursor.
type progress struct {
	// stripe indexes the file's stripes, of which done rows have been read.
	stripe, done int64
	// row counts the request's rows so far.
	row int64
	// rows is how many the next split tries to hold, unless it is the first of its stripe.
	rows int64
}

type scanner struct {
	file *file
	src  format.Source
	req  format.Request
	// schema holds the wanted columns, which number columns with the nested ones.
	schema  *node
	columns int64

	conditions []condition
	// statistics has those of each stripe, once they have been read.
	statistics    [][]byte
	hasStatistics bool

	progress
	// current is nil between stripes.
	current *stripe
	// positions holds those of the streams at that point.
	positions []position
	// untilCursor is how much more must be decoded before a split gets a Cursor.
	untilCursor int64
	err         error

	batches *sync.Pool
	// shared and spare are memory that passes from stripe to stripe. warm tells that one has been read.
	shared []byte
	spare  []buffers
	warm   bool
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	schema := f.root.project(req.Columns)
	s := &scanner{file: f, src: src, req: req, schema: schema, conditions: f.conditions(req)}
	s.batches = &sync.Pool{New: func() any { return newVector(schema) }}
	var encrypted *node
	schema.walk(func(n *node) {
		s.columns++
		if _, found := slices.BinarySearch(f.encrypted, n.id); found && encrypted == nil {
			encrypted = n
		}
	})
	if encrypted != nil {
		return nil, format.Errorf(format.ErrUnsupported, 0, "%v is encrypted; only the others can be read", encrypted)
	}
	if from != nil {
		if err := s.resume(from); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *scanner) cursor() format.Cursor {
	c := format.Cursor(nil).Append(s.stripe, s.row)
	if s.done > 0 {
		c = c.Append(s.done, s.rows)
		for _, p := range s.positions {
			c = c.Append(p.chunk, p.offset, p.values)
		}
	}
	return bytes.Clone(c)
}

func (s *scanner) resume(c format.Cursor) error {
	c, err := c.Take(&s.stripe, &s.row)
	if err != nil || s.stripe >= int64(len(s.file.stripes)) {
		return format.ErrCursor
	}
	if len(c) == 0 {
		return nil
	}
	c, err = c.Take(&s.done, &s.rows)
	if err != nil || s.done == 0 || s.done >= s.file.stripes[s.stripe].rows || s.rows == 0 || s.rows > maxSplit {
		return format.ErrCursor
	}
	for len(c) > 0 && err == nil {
		var p position
		c, err = c.Take(&p.chunk, &p.offset, &p.values)
		s.positions = append(s.positions, p)
	}
	return err
}

func (s *scanner) Next() (format.Split[record.Sink], error) {
	for s.err == nil {
		split, err := s.next()
		if err == nil {
			return split, nil
		}
		if damage := format.Damage(err); damage != nil && s.req.Salvage != nil {
			s.req.Salvage(damage)
			s.leaveStripe()
		} else {
			s.err = err
		}
	}
	return format.Split[record.Sink]{}, s.err
}

func (s *scanner) next() (split format.Split[record.Sink], err error) {
	wanted, err := s.reachWanted()
	if err != nil {
		return split, err
	}
	s.positions = s.current.appendPositions(s.positions[:0])
	if s.untilCursor <= 0 {
		split.Cursor, s.untilCursor = s.cursor(), int64(len(s.positions))*cursorSpacing
	}
	batch, size, err := s.readBatch(wanted)
	if err != nil {
		return split, err
	}
	split.Row, split.Rows, split.Decode = s.row, int64(batch.Len), emitOnce(batch, size, s.batches)
	s.advance(split.Rows, size)
	return split, nil
}

func emitOnce(batch *record.Vector, size int64, pool *sync.Pool) func(record.Sink) error {
	return func(sink record.Sink) error {
		err := batch.Emit(sink)
		if size <= overshoot*maxSplit {
			pool.Put(batch)
		}
		batch = nil // The caller may keep the Split for its Cursor.
		return err
	}
}

// enterStripe opens the next stripe that the request wants.
func (s *scanner) enterStripe() error {
	for ; s.stripe < int64(len(s.file.stripes)); s.stripe, s.done = s.stripe+1, 0 {
		info := s.file.stripes[s.stripe]
		if r := s.req.Range; info.rows == 0 || r != nil && (info.offset < r.Start || info.offset-r.Start >= r.Length) {
			continue
		}
		admitted, err := s.admitsStripe()
		if err != nil {
			return err
		}
		// How many rows a damaged stripe yields is known only from reading it.
		if left := info.rows - s.done; s.row+left <= s.req.SkipRows && s.req.Salvage == nil || !admitted {
			s.row += left
			continue
		}
		if s.current, err = s.openStripe(info); err != nil {
			return err
		}
		if s.done > 0 {
			return s.current.seek(s.positions)
		}
		stored := s.current.storedSize() / info.rows
		s.rows = max(s.splitSize(info.offset)/(2*entryCost*s.columns+stored), 1)
		return nil
	}
	return io.EOF
}

func (s *scanner) leaveStripe() {
	if s.current != nil {
		s.current.close()
	}
	s.current, s.stripe, s.done, s.untilCursor = nil, s.stripe+1, 0, 0
}

// splitSize returns the decoded size to aim at once done bytes lie behind.
func (s *scanner) splitSize(done int64) int64 {
	return min(max(int64(format.SplitSize(done)), s.columns*columnShare), maxSplit)
}

// readBatch returns the next rows and their size. What rows hold is known only by decoding them. So if they turn out
// too large or damaged, it goes back and tries half as many, down to the one row that is at fault.
func (s *scanner) readBatch(most int64) (*record.Vector, int64, error) {
	batch, _ := s.batches.Get().(*record.Vector)
	left := s.current.info.rows - s.done
	for rows := min(s.rows, most); ; rows /= 2 {
		b := budget{limit: overshoot * maxSplit}
		if rows == 1 {
			b.limit = format.MaxRecord
		}
		batch.Reset()
		err := s.current.root.read(batch, int(rows), &b)
		if err == nil && rows == left {
			err = s.current.finish()
		}
		switch {
		case rows == 1 && errors.Is(err, errOverBudget):
			return nil, 0, format.Errorf(format.ErrLimit, s.current.info.offset,
				"row %d of stripe %d takes more than 1 GiB", s.done+1, s.stripe+1)
		case rows == 1 || !isInData(err):
			return batch, b.spent.Load(), err
		}
		if err := s.current.seek(s.positions); err != nil {
			return nil, 0, err
		}
	}
}

// advance moves past a split, and expects the next rows to be as large as its rows.
func (s *scanner) advance(rows, size int64) {
	s.row, s.done, s.untilCursor = s.row+rows, s.done+rows, s.untilCursor-size
	info, rowSize := s.current.info, size/rows
	if s.done == info.rows {
		s.leaveStripe()
		return
	}
	behind := info.offset + min(s.done, maxSplit)*rowSize
	s.rows = max(min(s.splitSize(behind)/rowSize, maxGrowth*rows), 1)
}
