package parquet

import (
	"sort"
	"sync/atomic"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
)

// skipStep is how many rows or entries are decoded at a time only to be dropped.
const skipStep = 4096

// A mark is where a page starts: its offset, and the number of its first entry in the chunk.
type mark struct {
	offset, entry int64
}

// A rowStart is where a row begins in a chunk: its first entry, and a page at or before that entry.
type rowStart struct {
	mark
	first, row int64
}

// A column decodes one leaf's chunks a little ahead of the scan.
type column struct {
	chunkReader
	// rows is the size of the row group.
	rows int64
	// segment starts at entry first of the chunk, in the given row. Earlier entries are dropped as they come.
	segment    segment
	first, row int64
	// page has the entries from read on. marks has the pages that segment comes from, and then the next one.
	page  page
	read  int64
	marks []mark
	// pageStart is the offset of the page that was tried last.
	pageStart int64
	// err is the failure that stopped decoding after the segment.
	err error

	// allowance is the cost of segment at which decoding ahead stops.
	allowance int
	// oversize adds up, over all columns, the cost of a row that alone is past their allowance. claimed is this
	// column's part of it, and rowEnd the entry that the row is known to reach.
	oversize *atomic.Int64
	claimed  int
	rowEnd   int64

	// addsUp means that the pages' counts are known to match the footer's.
	addsUp   bool
	restarts []rowStart
	// pages is the chunk's offset index, once a leap has needed it.
	pages []spec.PageLocation
}

// open starts on a chunk that has been checked, with whatever has been prefetched of it.
func (c *column) open(chunk *columnChunk, rows, dataEnd int64, prefetched *prefetcher) {
	c.fetch.release()
	c.fetch.Fetched, c.dictionary = prefetched.take(chunk)
	c.fetch.end = chunk.end()
	c.chunk, c.rows, c.limit = chunk, rows, min(chunk.end()+sizeSlack, dataEnd)
	c.dictionaryErr, c.queue, c.restarts, c.pages, c.addsUp = nil, nil, nil, nil, false
	c.allHeld.Add(-c.pageHeld - c.dictionaryHeld)
	c.pageHeld, c.dictionaryHeld = 0, 0
	c.seek(rowStart{mark: mark{offset: chunk.start()}})
}

func (c *column) seek(to rowStart) {
	c.segment.reset()
	c.first, c.row, c.read, c.marks = to.first, to.row, to.entry, append(c.marks[:0], to.mark)
	c.page, c.pageStart, c.err, c.rowEnd = page{}, to.offset, nil, 0
}

// start returns where the segment begins, and forgets the pages before that.
func (c *column) start() rowStart {
	for len(c.marks) > 1 && c.marks[1].entry <= c.first {
		c.marks = c.marks[1:]
	}
	return rowStart{mark: c.marks[0], first: c.first, row: c.row}
}

// ready returns how many rows from the given one on can be taken: as many of those wanted as fit the
// allowance, and at least one unless c.err is in the way. That depends on the file alone, and not on
// how far the column had decoded ahead.
func (c *column) ready(row int64, want int) int {
	if c.skipTo(row); c.row != row {
		return 0
	}
	rows := c.fill(want)
	overAllowance := func(rows int) bool { return c.segment.head(c.leaf, rows).cost(c.leaf) > c.allowance }
	if rows > 1 && overAllowance(rows) {
		return max(sort.Search(rows, overAllowance)-1, 1)
	}
	return rows
}

// take moves the head of the segment into dst.
func (c *column) take(head extent, dst *segment) {
	c.segment.cut(head, dst)
	c.first, c.row = c.first+int64(head.entries), c.row+int64(head.rows)
	c.start()
}

func (c *column) skipTo(row int64) {
	if c.row >= row {
		return
	}
	if c.leaf.maxRep == 0 && row-c.row >= int64(c.segment.rows) {
		c.segment.reset()
		c.first, c.row = row, row
	}
	dropped := new(segment)
	for c.row < row {
		rows := c.fill(int(min(row-c.row, skipStep)))
		if rows == 0 {
			return
		}
		c.take(c.segment.head(c.leaf, rows), dropped)
	}
}

// wholeRows counts the segment's rows that are known to have ended. A list may go on in the next page,
// except in a chunk with an offset index, which matters when that page cannot be read.
func (c *column) wholeRows() int {
	if c.leaf.maxRep == 0 || c.read == c.chunk.Meta.NumValues ||
		c.err != nil && c.page.left == 0 && c.chunk.IndexLength > 0 {
		return c.segment.rows
	}
	return max(c.segment.rows-1, 0)
}

// fill decodes until the segment has want whole rows or is past the allowance, and returns up to that many.
func (c *column) fill(want int) int {
	for c.err == nil && c.wholeRows() < want {
		switch over := c.segment.cost(c.leaf) > c.allowance; {
		case over && c.wholeRows() > 0:
			return c.wholeRows()
		case c.read == c.chunk.Meta.NumValues:
			c.err = c.damage(format.ErrMalformed, c.pageStart, "a chunk has fewer rows than its row group")
		case c.page.left == 0:
			c.err = c.nextPage()
		case c.read < c.first:
			c.decode(int(min(c.first-c.read, skipStep)))
			c.segment.reset()
		case over:
			c.err = c.continueLargeRow()
		default:
			c.decode(c.entriesFor(want - c.wholeRows()))
		}
	}
	return min(c.wholeRows(), want)
}

func (c *column) decode(entries int) {
	c.read += int64(c.page.read(&c.segment, c.leaf, entries, c.allowance))
}

// entriesFor guesses how many entries that many more rows have, within the allowance.
func (c *column) entriesFor(rows int) int {
	if c.leaf.maxRep > 0 {
		average := float64(c.chunk.Meta.NumValues) / float64(c.rows)
		rows = int(min(float64(rows)*average, float64(c.allowance))) + 16 + c.segment.entries/64
	}
	return min(rows, c.allowance/c.leaf.entryCost+1)
}

// continueLargeRow decodes more of a row that alone is past the allowance. It measures the rest of the
// row in the page first, so that an absurd list is refused before it takes memory.
func (c *column) continueLargeRow() error {
	if c.rowEnd <= c.read {
		c.rowEnd = c.read + int64(c.page.reps.untilZero(c.page.left))
	}
	rest := int(c.rowEnd - c.read)
	claim := c.segment.cost(c.leaf) + rest*c.leaf.entryCost + (c.segment.entries+rest)*valueCost
	total := c.oversize.Add(int64(claim - c.claimed))
	if c.claimed = claim; total > format.MaxRecord {
		return c.damage(format.ErrLimit, c.pageStart, "a row takes more than 1 GiB")
	}
	c.decode(rest + 1)
	return nil
}

// nextPage passes one page. It reads a data page unless all its entries are to be dropped.
func (c *column) nextPage() error {
	c.pageStart = c.marks[len(c.marks)-1].offset
	ref, err := c.header(c.pageStart)
	if err != nil {
		return err
	}
	end := c.read + int64(ref.entries)
	switch {
	case end > c.chunk.Meta.NumValues:
		err = c.damage(format.ErrMalformed, ref.start, "a chunk has more values than the footer says")
	case ref.Type == spec.DictionaryPage && ref.start != c.chunk.start():
		err = c.damage(format.ErrMalformed, ref.start, "a dictionary page does not start its chunk")
	case ref.Type == spec.DictionaryPage:
		err = c.loadDictionary()
	case ref.entries == 0 || end <= c.first:
		c.read = end
	default:
		err = c.enterPage(ref)
	}
	if err == nil {
		c.marks = append(c.marks, mark{offset: ref.end, entry: end})
	}
	return err
}

// enterPage starts on a data page. No checksum covers its count, and a wrong one would shift the column's
// later values into other rows. So if the page holds more, which may be mere padding, all counts must add up.
func (c *column) enterPage(ref *pageRef) error {
	p, err := c.dataPage(ref)
	if err != nil {
		return err
	}
	if p.values.surplus && !c.addsUp && c.read+int64(ref.entries) < c.chunk.Meta.NumValues {
		pages, err := c.walkedPages()
		if err = unlessDamage(err); err != nil {
			return err
		}
		if c.addsUp = pages != nil; !c.addsUp {
			return c.damage(format.ErrMalformed, ref.start, "a page holds more values than its header says")
		}
	}
	c.page = p
	return nil
}

// checkEnd tells whether the chunk ends where its row group does.
func (c *column) checkEnd() error {
	if c.first < c.chunk.Meta.NumValues {
		return c.damage(format.ErrMalformed, c.chunk.start(), "a chunk has more rows than its row group")
	}
	return nil
}
