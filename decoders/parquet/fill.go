package parquet

import (
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

const (
	// probeRows is the size of a scan's first batch, which tells what a row costs.
	probeRows = 16
	// allAllowances is how much all the columns of a wide table may decode ahead, besides their usual share.
	allAllowances = 64 << 20
	// allQueues is how much the largest columns may decompress ahead.
	allQueues = 32 << 20
	// parallelCost is the least work that is worth sharing between goroutines.
	parallelCost = 64 << 10
)

// budget is the cost that the next batch aims for. A wide table gets more, so that each column's segment is
// still worth its overhead.
func (s *scanner) budget() int {
	return max(format.SplitSize(s.done), min(len(s.columns)<<10, 4<<20))
}

// fillColumns lets the columns decode ahead, and returns how many rows all of them have ready, up to most.
func (s *scanner) fillColumns(most int64) (int, error) {
	budget, want := s.budget(), int64(probeRows)
	if s.rowCost > 0 {
		want = max(int64(budget)/s.rowCost, 1)
	}
	rows := int(min(want, most))
	work := s.shareAllowances(budget)
	s.oversize.Store(0)
	err := columnar.Each(len(s.columns), work >= parallelCost, func(i int) {
		s.columns[i].claimed = 0
		s.fits[i] = s.columns[i].ready(s.at, rows)
	})
	if err != nil {
		return 0, err
	}
	for i, fit := range s.fits {
		if err := s.columns[i].err; err != nil && !format.IsDamage(err) {
			return 0, err
		}
		rows = min(rows, fit)
	}
	return rows, nil
}

// shareAllowances gives each column an equal part, and more by its size. It returns the size of them all.
func (s *scanner) shareAllowances(budget int) (total int64) {
	size := func(c *column) int64 { return min(max(c.chunk.Meta.UncompressedSize, c.chunk.Meta.NumValues), 1<<36) }
	for i := range s.columns {
		total += size(&s.columns[i])
	}
	for i := range s.columns {
		c := &s.columns[i]
		c.allowance = min(2*budget, allAllowances/len(s.columns)) + int(int64(budget)*size(c)/total)
		c.queueRoom = allQueues / 8 * int(8*size(c)/total)
	}
	return total
}

// takeBatch takes that many rows, or fewer if together they cost far more than the budget.
func (s *scanner) takeBatch(rows int) *batch {
	b := newBatch(s.root)
	for b.rows = rows; ; b.rows /= 2 {
		b.cost = b.rows * punctuation
		for i := range s.columns {
			c := &s.columns[i]
			s.heads[i] = c.segment.head(c.leaf, b.rows)
			b.cost += s.heads[i].cost(c.leaf)
		}
		if b.rows == 1 || b.cost <= 3*s.budget() {
			break
		}
	}
	for i := range s.columns {
		s.columns[i].take(s.heads[i], &b.segments[i])
	}
	if b.assembled = false; len(s.columns) > 0 {
		b.offset = s.columns[0].chunk.start()
	}
	s.at, s.done, s.rowCost = s.at+int64(b.rows), s.done+int64(b.cost), int64(b.cost/b.rows)
	return b
}
