package delimited

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/lines"
)

const (
	// HeadSize is the size of a sample, which grows up to maxSample if it takes that to hold leastRows.
	HeadSize  = 64 << 10
	maxSample = 16 << 20
	leastRows = 4
	// sampleRows is the most rows of a sample that are looked at.
	sampleRows = 200

	separators = "\t,;|"
)

var (
	// separatorLine is the first line by which a file tells Excel its separator.
	separatorLine = regexp.MustCompile(`^"?sep=([^\r\n"])"?[\r\n]`)
	// tableName and documentName match the names of files that are tables, and that are none, whatever they hold.
	tableName    = regexp.MustCompile(`(?i)\.[ctp]sv(\.\w+)?$`)
	documentName = regexp.MustCompile(`(?i)^(readme|license)(\.\w+)*$|\.(md|html|xml|ya?ml)$`)
	// sparkPart matches the names that Spark gives its parts. Its group is the same for all that one job wrote.
	sparkPart = regexp.MustCompile(`^part-(?:r-)?\d+-(?:tid-\d+-)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
)

// Options are what a user says about the text. The zero Options leave all to be found.
type Options struct {
	Separator byte
	Quoting   Quoting
	Header    Header
	EmptyRows EmptyRows
	// Names names the columns by position.
	Names []string
}

// A Start is how a file begins.
type Start struct {
	name string
	// readings has one for each separator that fits best. It is empty if the file has no rows.
	readings []*reading
	// saved means that the file shows the marks of a spreadsheet.
	saved bool
	// blankUpTo is the end of a file that has no rows.
	blankUpTo int64
}

// A reading is a file's first rows under one separator.
type reading struct {
	dialect
	// rows leaves out those without values.
	rows []sampleRow
	// width is the number of cells that most rows have, and agreeing counts those rows.
	width, agreeing int
	// shown is the quoting that the first row to depend on it fits better.
	shown Quoting
	// proven is the row that proves to be a header, or -1.
	proven int
	// faults counts the rows with quotes where this separator allows none.
	faults     int
	spansLines bool
	// origin is where the text starts, after any BOM and separator line.
	origin int64
}

type sampleRow struct {
	start, end int64
	cells      []string
}

// ReadStart samples the file with the given name. Damage only ends the sample.
// head, unless nil, is the file's first HeadSize bytes, or all of them if it has fewer.
func ReadStart(name string, src io.ReaderAt, head []byte, o Options) (*Start, error) {
	for size := HeadSize; ; size *= 4 {
		var err error
		if head == nil || size > HeadSize {
			head, err = format.ReadUpTo(head, src, int64(len(head)), size-len(head))
		}
		if err != nil && !format.IsDamage(err) {
			return nil, err
		}
		s := parseStart(name, head, err == nil && len(head) < size, o)
		isShort := len(s.readings) == 0 || len(s.readings[0].rows) < leastRows
		switch {
		case err != nil && len(s.readings) == 0:
			return nil, err
		case len(head) < size || !isShort || size >= maxSample && len(s.readings) > 0:
			return s, nil
		case size >= maxSample:
			return nil, format.Errorf(format.ErrLimit, 0, "no row ends within the first 16 MiB")
		}
	}
}

// parseStart reads head under each likely separator. whole means that the file has no more.
func parseStart(name string, head []byte, whole bool, o Options) *Start {
	text, hasBOM := bytes.CutPrefix(head, []byte(lines.BOM))
	s := &Start{name: name, saved: hasBOM, blankUpTo: int64(len(head))}
	d := dialect{separator: o.Separator, quoting: o.Quoting, lineEnd: lines.EndOf(text)}
	if stated := separatorLine.FindSubmatch(text[:min(len(text), 16)]); stated != nil {
		if text, s.saved = text[len(stated[0]):], true; d.separator == 0 {
			d.separator = stated[1][0]
		}
	}
	origin := len(head) - len(text)
	for _, d.separator = range candidates(text, d) {
		if d.separator == HiveSeparator && d.quoting == EitherQuoting {
			d.quoting = NoQuotes
		}
		if r := d.sample(head, origin, whole); r != nil {
			s.consider(r)
		}
	}
	if len(s.readings) > 1 && s.readings[0].width == 1 {
		s.readings = s.readings[:1]
	}
	return s
}

// candidates returns the separators that are worth trying, a comma first.
func candidates(text []byte, d dialect) []byte {
	if d.separator != 0 {
		return []byte{d.separator}
	}
	first, _, _ := bytes.Cut(bytes.TrimLeft(text, "\r\n"), []byte{byte(d.lineEnd)})
	if bytes.IndexByte(first, HiveSeparator) >= 0 {
		return []byte{HiveSeparator}
	}
	found := []byte{','}
	for _, c := range []byte(separators) {
		if c != ',' && bytes.IndexByte(text, c) >= 0 {
			found = append(found, c)
		}
	}
	return found
}

// consider keeps r if no other reading is better.
func (s *Start) consider(r *reading) {
	order := 1
	if len(s.readings) > 0 {
		order = slices.Compare(r.merit(), s.readings[0].merit())
	}
	if order > 0 {
		s.readings = nil
	}
	if order >= 0 {
		s.readings = append(s.readings, r)
	}
}

// merit ranks readings. A separator must cut the first row of the table, which a character that is only
// common in the values does not. Then more rows should agree on the width, with their quotes in order.
func (r *reading) merit() []int {
	top := r.statedHeader()
	if r.separator == '\t' {
		top = r.titleRows()
	}
	if len(r.rows) == 0 || len(r.rows[top].cells) == 1 ||
		r.faults*2 > len(r.rows) && len(r.rows) > 2 && r.agreeing < len(r.rows) {
		return []int{0, -r.faults}
	}
	agreeing := r.agreeing
	if r.width == 1 {
		agreeing = 0
	}
	return []int{1, 1000 * (agreeing - r.faults) / len(r.rows)}
}

// sample reads the rows of head from origin on. It returns nil if there are none.
func (d dialect) sample(head []byte, origin int, whole bool) *reading {
	if r := d.padding().sampleRows(head, origin, whole); r != nil && r.width > 1 {
		return r
	}
	return d.sampleRows(head, origin, whole)
}

// padding returns d with a space expected after each separator.
func (d dialect) padding() dialect {
	d.padded = true
	return d
}

// sampleRows returns nil if there are no rows, or if the dialect is padded and they are not.
func (d dialect) sampleRows(head []byte, origin int, whole bool) *reading {
	r := &reading{dialect: d, origin: int64(origin)}
	isPadded, hasText := false, false
	var cells []cell
	for at := origin; at < len(head) && len(r.rows) < sampleRows; {
		as, e := d.guess(head[at:])
		if e.open && !whole {
			break
		}
		r.shown = cmp.Or(r.shown, as.quoting)
		if e.broken || e.unclosed {
			as = d.with(NoQuotes)
			e = as.measure(head[at:])
			e.stray = true
		}
		row := d.lineEnd.Trim(head[at : at+e.length])
		start := at
		if at += e.length; d.isEmpty(row) {
			hasText = hasText || !lines.IsBlank(row)
			continue
		}
		if d.padded {
			spaces, all := as.countPadding(row)
			if isPadded = isPadded || spaces > 0; !all {
				return nil
			}
		}
		cells = as.cells(cells[:0], row)
		r.add(sampleRow{int64(start), int64(at), as.values(cells)}, e)
	}
	if d.padded && !isPadded || len(r.rows) == 0 && !hasText {
		return nil
	}
	r.countWidths(head[origin:])
	r.proven = r.proveHeader()
	return r
}

// guess measures a row under the quoting that fits it better. The scan does not rely on this guess.
func (d dialect) guess(text []byte) (dialect, extent) {
	e := d.measure(text)
	if d.quoting != EitherQuoting || !d.dependsOnQuoting(text[:e.length], e) {
		return d, e
	}
	other := d.with(Backslash).measure(text)
	if q, _ := d.likelier(text, e, other, 0); q == Backslash {
		return d.with(q), other
	} else if q == RFC {
		d.quoting = q
	}
	return d, e
}

// countPadding counts the separators that a space follows, and tells whether all that could be padded are.
func (d dialect) countPadding(row []byte) (spaces int, all bool) {
	for rest := row; ; {
		var more bool
		if _, rest, more = d.cut(rest); !more {
			return spaces, true
		}
		switch {
		case d.separator != ',' && d.separator != ';' || d.quoting == NoQuotes:
			return 0, false
		case row[len(row)-len(rest)-1] == ' ':
			spaces++
		case len(rest) > 0 && rest[0] != '"' && rest[0] != d.separator:
			return 0, false
		}
	}
}

// values returns the text of cells without the spaces around it, and "" for null.
func (d dialect) values(cells []cell) []string {
	values := make([]string, len(cells))
	var text []byte
	for i, c := range cells {
		if c.quoted || !d.isNull(c.text) {
			text = d.appendValue(text[:0], c)
			values[i] = strings.TrimSpace(string(text))
		}
	}
	return values
}

func (r *reading) add(row sampleRow, e extent) {
	r.rows, r.spansLines = append(r.rows, row), r.spansLines || e.spansLines
	if e.stray {
		r.faults++
	}
}

func (r *reading) countWidths(text []byte) {
	if len(r.rows) == 0 {
		first, _, _ := bytes.Cut(bytes.TrimLeft(text, " \r\n"), []byte{byte(r.lineEnd)})
		r.width = bytes.Count(first, []byte{r.separator}) + 1
	}
	counts := map[int]int{}
	for _, row := range r.rows {
		width := len(row.cells)
		if counts[width]++; counts[width] > r.agreeing || counts[width] == r.agreeing && width > r.width {
			r.width, r.agreeing = width, counts[width]
		}
	}
}

// IsName tells whether a file's name says that it is a table, perhaps a compressed one.
func IsName(name string) bool { return tableName.MatchString(name) }

// sparkJob returns the id of the Spark job that wrote the file, or "".
func (s *Start) sparkJob() string {
	if match := sparkPart.FindStringSubmatch(s.name); match != nil {
		return match[1]
	}
	return ""
}

// IsEmpty tells whether the file has no rows.
func (s *Start) IsEmpty() bool { return len(s.readings) == 0 }

// IsTable tells whether the text looks like a table, as a log or a README does not: its name or an option says so,
// most rows have one number of cells, or its one column holds numbers, dates or booleans.
func (s *Start) IsTable(o Options) bool {
	switch {
	case s.IsEmpty() || IsName(s.name):
		return true
	case documentName.MatchString(s.name):
		return false
	case o.Separator != 0 || o.Header != FindHeader || o.Quoting != EitherQuoting || o.Names != nil:
		return true
	}
	r := s.readings[0]
	if r.width == 1 {
		return r.classOfColumn(0, 0) == typed || r.classOfColumn(0, 1) == typed
	}
	return r.agreeing*2 >= len(r.rows)-r.titleRows()
}
