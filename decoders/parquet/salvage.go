package parquet

import (
	"slices"
	"sort"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
)

// unlessDamage drops damage, and keeps a failure of the Source.
func unlessDamage(err error) error {
	if format.IsDamage(err) {
		return nil
	}
	return err
}

// skipDamage moves to the first row after the damaged page whose number is certain, or else to the end of
// the row group. A guess could pair one row's values with another's.
func (c *column) skipDamage() (err error) {
	if c.restarts == nil {
		if c.restarts, err = c.findRestarts(); err != nil {
			return err
		}
	}
	c.seek(c.restarts[sort.Search(len(c.restarts)-1, func(i int) bool { return c.restarts[i].offset > c.pageStart })])
	return nil
}

// findRestarts returns the rows where reading can start again, the last of which is the chunk's end.
// It counts back from there, because the rows in a damaged page are unknown.
func (c *column) findRestarts() ([]rowStart, error) {
	pages, err := c.indexedPages()
	if pages == nil && err == nil {
		pages, err = c.walkedPages()
	}
	total := c.chunk.Meta.NumValues
	restarts := []rowStart{{mark: mark{offset: c.limit, entry: total}, first: total, row: c.rows}}
	for i := len(pages) - 1; i >= 0 && err == nil; i-- {
		var before rowStart
		if before, err = c.restartBefore(restarts[len(restarts)-1], pages[i]); err == nil {
			restarts = append(restarts, before)
		}
	}
	slices.Reverse(restarts)
	return restarts, unlessDamage(err)
}

// restartBefore returns the first row that starts in or after a page, given the same for the next page.
func (c *column) restartBefore(next rowStart, at spec.PageLocation) (rowStart, error) {
	if c.leaf.maxRep == 0 {
		row := at.FirstRowIndex
		return rowStart{mark: mark{offset: at.Offset, entry: row}, first: row, row: row}, nil
	}
	ref, err := c.header(at.Offset)
	if err != nil {
		return rowStart{}, err
	}
	entry := next.entry - int64(ref.entries)
	p := rowStart{mark: mark{offset: at.Offset, entry: entry}, first: entry, row: at.FirstRowIndex}
	if p.row < 0 {
		lead, rows, err := c.rowsIn(ref)
		if err != nil {
			return rowStart{}, err
		}
		if p.first, p.row = entry+int64(lead), next.row-int64(rows); rows == 0 {
			p.first = next.first
		}
	}
	if p.entry < 0 || p.row < 0 {
		return rowStart{}, c.damage(format.ErrMalformed, at.Offset, "a chunk has more than the footer says")
	}
	return p, nil
}

// rowsIn counts the entries of a page that continue a row, and the rows that start in it.
func (c *column) rowsIn(ref *pageRef) (lead, rows int, err error) {
	p, err := c.dataPage(ref)
	if err != nil {
		return 0, 0, err
	}
	lead = p.reps.untilZero(p.left)
	reps := make([]uint32, min(p.left, skipStep))
	for ; p.left > 0; p.left -= len(reps) {
		reps = reps[:min(p.left, len(reps))]
		p.reps.read(reps)
		rows += count(reps, 0)
	}
	return lead, rows, nil
}

// indexedPages returns the data pages in the chunk's offset index, or nil if it has no plausible one.
func (c *column) indexedPages() ([]spec.PageLocation, error) {
	if c.chunk.IndexLength <= 0 {
		return nil, nil
	}
	data, err := format.ReadDeclared(nil, c.fetch.src, c.chunk.IndexOffset, int64(c.chunk.IndexLength), "an index")
	if err != nil {
		return nil, unlessDamage(err)
	}
	if pages := c.parseIndex(data); len(pages) > 0 {
		return pages, nil
	}
	return nil, nil
}

func (c *column) parseIndex(data []byte) []spec.PageLocation {
	var index spec.OffsetIndex
	if _, err := unmarshal(data, &index); err != nil {
		return nil
	}
	offset, row := c.chunk.start(), int64(0)
	for _, p := range index.PageLocations {
		if p.Offset < offset || p.Offset >= c.limit || p.FirstRowIndex < row || p.FirstRowIndex >= c.rows {
			return nil
		}
		offset, row = p.Offset+1, p.FirstRowIndex+1
	}
	return index.PageLocations
}

// walkedPages returns the data pages if their headers add up to the chunk. Headers do not tell
// the rows of a repeated column, so there FirstRowIndex is -1.
func (c *column) walkedPages() (pages []spec.PageLocation, _ error) {
	offset, entry := c.chunk.start(), int64(0)
	for entry < c.chunk.Meta.NumValues {
		ref, err := c.header(offset)
		if err != nil {
			return nil, err
		}
		if at := (spec.PageLocation{Offset: offset, FirstRowIndex: entry}); ref.entries > 0 {
			if c.leaf.maxRep > 0 {
				at.FirstRowIndex = -1
			}
			pages = append(pages, at)
		}
		offset, entry = ref.end, entry+int64(ref.entries)
	}
	if entry > c.chunk.Meta.NumValues {
		return nil, nil
	}
	return pages, nil
}
