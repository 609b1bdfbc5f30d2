package parquet

import (
	"slices"
	"sort"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// A condition is one of the request's whose leaf has statistics that can be trusted.
type condition struct {
	*leaf
	admits func(format.Statistics) bool
	// ordered tells that bounds in the order of the leaf's type can be, and not only those of signed numbers.
	ordered bool
}

// A skipper tells a scan which row groups and pages may meet its conditions.
type skipper struct {
	conditions []condition
	// chunks has the statistics of the scan's row groups.
	chunks [][]chunkStatistics
	// admittedEnd is where the admitted groups end that the scan has come to.
	admittedEnd int64
	// wanted holds the rows to read of group number wantedIn, which is -1 at first.
	wanted   columnar.Rows
	wantedIn int64
}

func (f *file) newSkipper(req format.Request) skipper {
	s := skipper{wantedIn: -1}
	trust := trustIn(f.CreatedBy)
	if len(req.Where) == 0 || req.Salvage != nil || trust == trustNone || f.statistics() == nil {
		return s
	}
	all := f.statistics()
	for _, c := range req.Where {
		l := f.schema.root.leafAt(c.Path)
		if l == nil {
			continue
		}
		hasOrder := len(all.Orders) == len(f.schema.leaves) &&
			(all.Orders[l.index].OfType.Valid || all.Orders[l.index].OfFloats.Valid)
		if ordered := hasOrder && l.hasOrder(trust); ordered || l.isSigned() {
			s.conditions = append(s.conditions, condition{l, c.Admits, ordered})
		}
	}
	for i := range f.RowGroups {
		if f.isIn(&f.RowGroups[i], req.Range) {
			s.chunks = append(s.chunks, all.RowGroups[i].Columns)
		}
	}
	return s
}

// leafAt returns the leaf that a path of struct fields leads to, or nil.
func (n *node) leafAt(path []string) *leaf {
	for _, name := range path {
		i := slices.IndexFunc(n.typ.Fields, func(f record.Field) bool { return f.Name.String() == name })
		if i < 0 || n.typ.Kind != record.Struct {
			return nil
		}
		n = n.children[i]
	}
	if len(n.children) > 0 || len(n.leaves) != 1 {
		return nil
	}
	return n.leaves[0]
}

func (s *scanner) admitsGroup(group int64) bool {
	return !slices.ContainsFunc(s.skipper.conditions, func(c condition) bool {
		chunks := s.skipper.chunks[group]
		return len(chunks) == len(s.file.schema.leaves) &&
			!c.admits(c.ofChunk(&chunks[c.index].Meta.Statistics, s.groups[group].NumRows))
	})
}

func (c condition) ofChunk(s *statistics, rows int64) format.Statistics {
	switch {
	case s.Nulls.Valid && s.Nulls.V == rows && rows > 0 && len(s.Max)+len(s.SignedMax) == 0:
		return format.Statistics{OnlyNulls: true}
	case s.Max == nil && c.isSigned():
		return c.bounded(s.SignedMin, s.SignedMax)
	}
	return c.bounded(s.Min, s.Max)
}

// admittedGroups returns the group that the scan has come to, and those after it up to one that it will skip.
func (s *scanner) admittedGroups() []rowGroup {
	end := &s.skipper.admittedEnd
	for *end = max(*end, s.group+1); *end < int64(len(s.groups)) && s.admitsGroup(*end); {
		*end++
	}
	return s.groups[s.group:*end]
}

// nextWanted returns the next rows of the group that may meet the conditions. They are none if the group has no more.
func (s *scanner) nextWanted() (columnar.Span, error) {
	k, rows := &s.skipper, s.groups[s.group].NumRows
	if k.wantedIn != s.group {
		k.wanted = append(k.wanted[:0], columnar.Span{End: rows})
		if !s.admitsGroup(s.group) {
			k.wanted = nil
		}
		for i := 0; i < len(k.conditions) && len(k.wanted) > 0 && s.checkGroup() == nil; i++ {
			admitted, err := s.admittedPages(k.conditions[i])
			if err != nil {
				return columnar.Span{}, err
			}
			k.wanted = k.wanted.And(admitted)
		}
		k.wantedIn = s.group
	}
	return k.wanted.From(s.at, rows), nil
}

// admittedPages returns the rows of the group that a condition admits by the statistics of its pages.
func (s *scanner) admittedPages(c condition) (admitted columnar.Rows, _ error) {
	group, where := &s.groups[s.group], &s.skipper.chunks[s.group][c.index]
	chunk, all := &group.Columns[c.index], columnar.Rows{{End: group.NumRows}}
	reader := column{rows: group.NumRows, chunkReader: chunkReader{
		leaf: c.leaf, chunk: chunk, fetch: fetcher{src: s.prefetch.src, end: chunk.end()}, limit: chunk.end(),
	}}
	defer reader.fetch.release()
	if where.PagesLength <= 0 {
		admitted, err := reader.admittedByHeaders(c)
		if err != nil {
			return all, unlessDamage(err)
		}
		return admitted, nil
	}
	var index pageStatistics
	data, err := format.ReadDeclared(nil, s.prefetch.src, where.PagesOffset, int64(where.PagesLength), "an index")
	if err != nil {
		return all, unlessDamage(err)
	}
	if _, err := unmarshal(data, &index); err != nil || len(index.Mins) < 2 {
		return all, nil
	}
	pages, err := reader.indexedPages()
	if n := len(pages); n != len(index.Mins) || n != len(index.Maxes) || n != len(index.OnlyNulls) ||
		pages[0].FirstRowIndex != 0 {
		return all, err
	}
	for i, page := range pages {
		rows := columnar.Span{Start: page.FirstRowIndex, End: group.NumRows}
		if i+1 < len(pages) {
			rows.End = pages[i+1].FirstRowIndex
		}
		if c.admits(c.ofPage(&index, i, rows.Size())) {
			admitted = admitted.With(rows)
		}
	}
	return admitted, nil
}

// patience is how many pages in a row a condition may admit before the rest are taken for granted.
// Each header costs a round trip, which is wasted on a column that is not sorted.
const patience = 4

// admittedByHeaders is for a chunk without an index, whose pages may have statistics of their own.
func (c *column) admittedByHeaders(by condition) (admitted columnar.Rows, _ error) {
	offset, row, streak := c.chunk.start(), int64(0), 0
	c.fetch.skimming = true
	for row < c.rows && streak < patience && c.chunk.Meta.CompressedSize > wholeChunk {
		ref, err := c.skim(offset)
		if err != nil {
			return nil, err
		}
		rows := columnar.Span{Start: row, End: row + int64(ref.entries)}
		stored := &ref.V1.V.Statistics
		if ref.Type == spec.DataPageV2 {
			stored = &ref.V2.V.Statistics
		}
		bounds := statistics{SignedMax: stored.Max, SignedMin: stored.Min, Max: stored.MaxValue, Min: stored.MinValue}
		if offset, row = ref.end, rows.End; rows.Size() > 0 && by.admits(by.ofChunk(&bounds, rows.Size())) {
			admitted, streak = admitted.With(rows), streak+1
		} else {
			streak = 0
		}
	}
	if row > c.rows {
		return nil, c.damage(format.ErrMalformed, offset, "a chunk has more values than the footer says")
	} else if row < c.rows {
		admitted = admitted.With(columnar.Span{Start: row, End: c.rows})
	}
	return admitted, nil
}

func (c condition) ofPage(index *pageStatistics, i int, rows int64) format.Statistics {
	if index.OnlyNulls[i] { // Some writers say so of any page without bounds.
		return format.Statistics{OnlyNulls: i < len(index.Nulls) && index.Nulls[i] == rows}
	}
	return c.bounded(index.Mins[i], index.Maxes[i])
}

// parallelLeaps is how many columns look for a page at once, which takes round trips and no work.
const parallelLeaps = 16

// leap moves an open group's scan on to a row, without decoding the pages before it.
func (s *scanner) leap(row int64) error {
	s.at, s.row = row, s.row+row-s.at
	errs := make([]error, len(s.columns))
	leap := func(i int) { errs[i] = s.columns[i].leap(row) }
	if err := columnar.EachOn(parallelLeaps, len(s.columns), leap); err != nil {
		return err
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return unlessDamage(err) != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// skim reads the header of a page that is passed over. After a large one, the next header is fetched by itself.
func (c *chunkReader) skim(offset int64) (*pageRef, error) {
	const largePage = 16 << 10
	ref, err := c.header(offset)
	c.fetch.skimming = err == nil && ref.CompressedSize >= largePage
	return ref, err
}

// leap seeks the page that holds a row, unless decoding has got that far. After damage it stays where it is.
func (c *column) leap(row int64) (err error) {
	if c.pages == nil {
		if c.pages, err = c.indexedPages(); c.pages == nil {
			c.pages = []spec.PageLocation{}
		}
	}
	next, isFlat := c.marks[len(c.marks)-1], c.leaf.maxRep == 0
	var to rowStart
	switch i := sort.Search(len(c.pages), func(i int) bool { return c.pages[i].FirstRowIndex > row }) - 1; {
	case err != nil || c.err != nil || i < 0 && !isFlat:
		return err
	case i < 0:
		to.mark, err = c.passPages(next, func(end mark) bool { return end.entry <= row })
		to.row = to.entry
	case isFlat:
		to.offset, to.entry, to.row = c.pages[i].Offset, c.pages[i].FirstRowIndex, c.pages[i].FirstRowIndex
	default: // Only the headers tell how many entries lists have.
		to.mark, err = c.passPages(next, func(end mark) bool { return end.offset <= c.pages[i].Offset })
		if to.row = c.pages[i].FirstRowIndex; to.offset != c.pages[i].Offset {
			return err
		}
	}
	if to.first = to.entry; err == nil && to.offset > next.offset && to.entry < c.chunk.Meta.NumValues {
		c.seek(to)
	}
	return err
}

// passPages goes from a page on past those whose end is early enough, and returns where the next starts.
func (c *column) passPages(at mark, isEarly func(end mark) bool) (mark, error) {
	defer func() { c.fetch.skimming = false }()
	for c.fetch.skimming = true; at.entry < c.chunk.Meta.NumValues; {
		ref, err := c.skim(at.offset)
		if err != nil {
			return at, err
		}
		end := mark{offset: ref.end, entry: at.entry + int64(ref.entries)}
		if !isEarly(end) {
			break
		}
		at = end
	}
	return at, nil
}
