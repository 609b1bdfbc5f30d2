package delimited

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"tuskfs/decoders/record"
)

// SampledParts is how many parts a Table wants to see, unless those leave the header open.
const SampledParts = 4

// The errors for text that is likely no part of the data.
var (
	ErrNoTable = errors.New("it holds no records of a known format, and does not look like a table, " +
		"which @sep or @header would make of it")
	ErrNoHeader = errors.New("it is text with no clear header, and other parts have columns with names; " +
		"add @header=yes, or name its columns with @names")
)

const askForHeader = "add @header=yes or @header=no"

// A Table is what the first parts of a dataset show about all of them. A single file is a dataset of one part.
// Once the last start is added, it is safe for concurrent use.
type Table struct {
	options Options
	parts   int
	// samples holds the first parts whose separator is clear, and unclear the first whose separator is not.
	samples []*reading
	unclear []*Start
	// headers holds the samples that prove to have one, and names all the names in those.
	headers []*reading
	names   nameSet
	// unrelated means that some part starts with a row that does not resemble the first part's.
	unrelated bool
	// jobs holds the quoting that the parts of a Spark job have shown.
	jobs map[string]Quoting
	// mixed means that some part has records of another format.
	mixed bool
}

// NewTable returns a Table that has seen no part.
func NewTable(o Options) *Table {
	if o.Header == FindHeader && len(o.Names) > 0 {
		o.Header = NoHeader
	}
	return &Table{options: o, names: nameSet{}, jobs: map[string]Quoting{}}
}

// Add takes the next part's start, or nil for a part of another format, and tells whether the Table has seen enough.
func (t *Table) Add(s *Start) (enough bool) {
	if t.mixed = t.mixed || s == nil; s == nil || s.IsEmpty() || !s.IsTable(t.options) {
		return false
	}
	t.parts++
	if len(s.readings) > 1 && len(t.unclear) < SampledParts {
		t.unclear = append(t.unclear, s)
	}
	waiting := t.unclear
	if len(s.readings) == 1 {
		t.learn(s.readings[0])
		if job := s.sparkJob(); job != "" {
			t.jobs[job] = cmp.Or(t.jobs[job], s.readings[0].shown)
		}
	}
	t.unclear = nil
	for _, s := range waiting {
		if r, err := t.reading(s); err == nil {
			t.learn(r)
		} else {
			t.unclear = append(t.unclear, s)
		}
	}
	isSettled := t.options.Header != FindHeader || len(t.headers) > 0 || t.unrelated ||
		len(t.samples) > 0 && t.samples[0].separator == HiveSeparator
	return t.parts >= SampledParts && len(t.samples) > 0 && isSettled
}

func (t *Table) learn(r *reading) {
	if len(r.rows) == 0 {
		return
	}
	if len(t.samples) > 0 && !t.unrelated {
		first := t.samples[0]
		top := first.titleRows()
		t.unrelated = r.rowResembling(namesOf(first.rows[0].cells)) < 0 &&
			r.rowResembling(namesOf(first.rows[top].cells)) < 0
	}
	header := r.proven
	if header >= 0 && r.separator != HiveSeparator {
		t.headers = append(t.headers, r)
		maps.Copy(t.names, namesOf(r.rows[header].cells))
	}
	if len(t.samples) < SampledParts || header >= 0 || t.unrelated {
		t.samples = append(t.samples, r)
	}
}

// reading chooses among the separators that fit a part equally well.
func (t *Table) reading(s *Start) (*reading, error) {
	for _, prefer := range []func(r *reading) bool{
		func(*reading) bool { return true },
		func(r *reading) bool {
			return slices.ContainsFunc(t.samples, func(o *reading) bool { return o.width > 1 && o.separator == r.separator })
		},
		func(r *reading) bool { return r.separator == '\t' }, // values seldom hold one
		func(r *reading) bool { return r.proven >= 0 },
	} {
		kept := slices.DeleteFunc(slices.Clone(s.readings), func(r *reading) bool { return !prefer(r) })
		if len(kept) == 1 {
			return kept[0], nil
		}
	}
	a, b := s.readings[0].separator, s.readings[1].separator
	return nil, ambiguous("both %q and %q could separate the cells; add @sep=%%%02X or @sep=%%%02X", a, b, a, b)
}

// Layout returns the layout of a part, whether or not it was added.
//
// asStored says that the caller shows the rows just as they are stored, so that a header and a first row of data
// look the same in a lone part, and the answer need not be known.
func (t *Table) Layout(s *Start, asStored bool) (*Layout, error) {
	if s.IsEmpty() {
		blank := dialect{separator: ',', lineEnd: '\n'}
		return &Layout{dialect: blank, first: s.blankUpTo, schema: newSchema(t.options.Names, nil, 0)}, nil
	}
	if !s.IsTable(t.options) && !t.isLikeSamples(s) {
		return nil, ErrNoTable
	}
	r, err := t.reading(s)
	if err != nil {
		return nil, err
	}
	header, err := t.headerOf(r)
	if t.mixed && t.options.Header == FindHeader && header < 0 && !t.continuesHeaders(r) {
		return nil, ErrNoHeader
	}
	if err != nil && (!asStored || t.parts > 1 || r.titleRows() > 0) {
		return nil, err
	}
	l := &Layout{dialect: r.dialect, first: r.origin, width: r.width, spansLines: r.spansLines}
	l.jobQuoting = t.jobs[s.sparkJob()]
	var names []string
	if header >= 0 {
		row := r.rows[header]
		l.first, l.width, names = row.end, len(row.cells), r.headerNames(header)
	} else if len(r.rows) > 0 {
		l.width = len(r.rows[0].cells)
		if names, err = t.borrowNames(r); err != nil {
			return nil, err
		}
	}
	if err := t.checkWidth(r, l.width, names); err != nil {
		return nil, err
	}
	l.schema = newSchema(t.options.Names, names, l.width)
	l.width = max(l.width, len(l.schema.Fields))
	l.emptyRows = cmp.Or(t.options.EmptyRows, s.emptyRows(r, header))
	return l, nil
}

// isLikeSamples tells whether a part has the shape of the first, which shows it to be a table if nothing else does.
func (t *Table) isLikeSamples(s *Start) bool {
	if len(t.samples) == 0 || documentName.MatchString(s.name) {
		return false
	}
	r, first := s.readings[0], t.samples[0]
	return r.separator == first.separator && r.width == first.width
}

// emptyRows tells what a row of bare separators means to the likely writer.
func (s *Start) emptyRows(r *reading, header int) EmptyRows {
	switch {
	case r.quoting == NoQuotes || s.sparkJob() != "":
		return Nulls
	case s.saved || header > 0 || header == 0 && r.rows[0].start > r.origin:
		return Skip
	}
	return NullsUnlessLast
}

// headerOf returns the row that is a part's header, or -1.
func (t *Table) headerOf(r *reading) (int, error) {
	switch {
	case len(r.rows) == 0 || t.options.Header == NoHeader:
		return -1, nil
	case t.options.Header == WithHeader:
		return r.statedHeader(), nil
	case r.separator == HiveSeparator:
		return -1, nil
	}
	first, proven := r.rows[0].cells, r.proven
	if proven >= 0 && len(t.headers) > 0 && !t.contradicts(r, proven) {
		return proven, nil
	}
	if known := t.knownHeader(r); known >= 0 && proven < 0 {
		return known, nil
	}
	switch {
	case proven >= 0 && len(t.headers) == 0 && t.contradicts(r, proven):
		return -1, nil
	case proven >= 0:
	case len(t.headers) > 0:
		if t.continuesHeaders(r) {
			return -1, nil
		}
	case t.unrelated, t.parts == 1 && r.hasAbove(0, typed):
		return -1, nil
	}
	return -1, ambiguous("the first row, %.80q, could be a header or data; %s", first[:min(len(first), 8)], askForHeader)
}

// contradicts tells whether other parts show that a row's text above numbers may be chance: they start with
// unrelated rows that are no headers, and have text in those columns.
func (t *Table) contradicts(r *reading, header int) bool {
	names := namesOf(r.rows[header].cells)
	for _, other := range t.samples {
		if other.width != r.width || other.proven >= 0 || other.rowResembling(names) >= 0 {
			continue
		}
		if !slices.ContainsFunc(r.evidence(header), func(column int) bool { return other.classOfColumn(column, 0) != text }) {
			return true
		}
	}
	return false
}

// knownHeader returns the row of a part that repeats the names of other parts' headers, or -1.
func (t *Table) knownHeader(r *reading) int {
	for _, row := range []int{r.titleRows(), 0} {
		cells := r.rows[row].cells
		known := 0
		for _, name := range cells {
			if t.names[fold(name)] {
				known++
			}
		}
		if known*2 > countFilled(cells) {
			return row
		}
	}
	return -1
}

// continuesHeaders tells whether a part starts with a row that could be data of the first part that has a header.
func (t *Table) continuesHeaders(r *reading) bool {
	if len(t.headers) == 0 || len(r.rows) == 0 {
		return false
	}
	first := t.headers[0]
	header, cells := first.proven, r.rows[0].cells
	if len(cells) != len(first.rows[header].cells) {
		return false
	}
	most := missing
	for _, column := range first.evidence(header) {
		most = max(most, classOf(cells[column]))
	}
	return most == typed
}

// borrowNames returns the names for a part without a header: those of the other parts, if they have one.
func (t *Table) borrowNames(r *reading) ([]string, error) {
	if t.options.Header != FindHeader || !t.continuesHeaders(r) {
		return nil, nil
	}
	names := t.headers[0].headerNames(t.headers[0].proven)
	for _, other := range t.headers[1:] {
		sameName := func(a, b string) bool { return fold(a) == fold(b) }
		if !slices.EqualFunc(names, other.headerNames(other.proven), sameName) {
			return nil, ambiguous("it has no header, and the headers of other parts differ; leave it out with @match")
		}
	}
	return names, nil
}

// checkWidth refuses text that is unlike the other parts, as a note left beside them is.
func (t *Table) checkWidth(r *reading, width int, names []string) error {
	if len(t.samples) > 0 && names == nil && len(r.rows) > 0 && width > 1 {
		if first := t.samples[0]; first.width > 1 && first.separator != r.separator && first.width != r.width {
			return ambiguous("it has no header, and another separator and number of cells than the first part; " +
				"leave one out with @match, or name the separator with @sep")
		}
	}
	isWide := func(other *reading) bool { return other.width > 1 }
	if width > 1 || t.options.Separator != 0 || !slices.ContainsFunc(t.samples, isWide) || r.width > 1 ||
		len(names) == 1 && t.names[fold(names[0])] {
		return nil
	}
	return ambiguous("it has no separator, unlike other parts; leave it out with @match, or name one with @sep")
}

// headerNames returns a header's names, less the unnamed and empty columns that separators at the end of a row make.
func (r *reading) headerNames(header int) []string {
	names := r.rows[header].cells
	isFilled := func(row sampleRow) bool { return len(row.cells) >= len(names) && row.cells[len(names)-1] != "" }
	for len(names) > 1 && !slices.ContainsFunc(r.rows[header:], isFilled) {
		names = names[:len(names)-1]
	}
	return names
}

var cellType = &record.Type{Kind: record.String, Untyped: true}

// newSchema names each column by the given names, or else the stored ones, or else its position.
// A name that is taken gets a number.
func newSchema(given, stored []string, width int) *record.Type {
	schema := &record.Type{Kind: record.Struct, Nameless: given == nil && stored == nil}
	if stored != nil {
		width = len(stored)
	}
	names := make([]string, max(width, len(given)))
	copy(names, stored)
	copy(names, given)
	wanted, taken := map[string]bool{}, map[string]int{}
	for _, name := range names {
		wanted[name] = true
	}
	for i, name := range names {
		unique := cmp.Or(name, "_c"+strconv.Itoa(i))
		for base := unique; taken[unique] > 0 || unique != name && wanted[unique]; {
			taken[base] = max(taken[base], 1) + 1
			unique = base + "_" + strconv.Itoa(taken[base])
		}
		taken[unique] = 1
		schema.Fields = append(schema.Fields, record.Field{Name: record.NewName(unique), Type: cellType})
	}
	return schema
}
