package delimited

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"sync/atomic"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/lines"
	"tuskfs/decoders/internal/window"
	"tuskfs/decoders/record"
)

// EmptyRows says what a row of bare separators is. Spark and pandas write one for a record of nulls, and a
// spreadsheet for a blank row.
type EmptyRows uint8

// The meanings of a row of bare separators.
const (
	// NullsUnlessLast is a record of nulls, but an Ambiguity where no data follows, which is where spreadsheets
	// leave most of theirs.
	NullsUnlessLast EmptyRows = iota
	Nulls
	Skip
)

// A Layout is all that decides the records of one file, and is that file's format.File.
type Layout struct {
	dialect
	// first is the offset of the first row of data.
	first int64
	// width is the most cells that a row may have. Any beyond the columns must be empty.
	width     int
	schema    *record.Type
	emptyRows EmptyRows
	// jobQuoting is that of other files that the same job wrote. It holds if no row shows one.
	jobQuoting Quoting
	// spansLines means that a row is known to take several lines. inRange means that the source is the lines
	// of a range, so that none may.
	spansLines, inRange bool
}

// Key spells all that decides the records, besides the file's bytes.
func (l *Layout) Key() string {
	facts := []any{l.dialect, l.first, l.width, l.emptyRows, l.jobQuoting, l.inRange, l.schema.Nameless}
	return fmt.Sprintf("%v %q", facts, l.names())
}

func (l *Layout) names() (names []string) {
	for _, field := range l.schema.Fields {
		names = append(names, field.Name.String())
	}
	return names
}

// OfLines returns the layout for a source that holds only the lines of a range, as a bzip2 file's range gives them.
func (l *Layout) OfLines(r format.Range) *Layout {
	part := *l
	if part.inRange = true; r.Start > 0 {
		part.first = 0
	}
	if part.emptyRows == NullsUnlessLast {
		part.emptyRows = Nulls
	}
	return &part
}

// Splittable tells whether no row is known to take several lines.
func (l *Layout) Splittable() bool { return !l.spansLines }

// Schema implements format.File.
func (l *Layout) Schema(format.Request) *record.Type { return l.schema }

// Info implements format.File.
func (l *Layout) Info() format.Info { return format.Info{} }

var errSpansLines = &Ambiguity{"a quoted cell holds a line end, so @split could cut its row in two; use @rows"}

// Scan implements format.File. A cursor starts with the quoting that the rows up to the end of its split have shown.
func (l *Layout) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	f := &framing{Layout: l, End: l.lineEnd, src: src, lastStart: lines.LastStart(req.Range)}
	if f.inRange = l.inRange || req.Range != nil; f.inRange && l.spansLines {
		return nil, errSpansLines
	}
	f.columns = newColumns(l.schema, req.Columns)
	quoting := int64(l.quoting)
	if from != nil {
		var err error
		if from, err = from.Take(&quoting); err != nil || quoting > int64(NoQuotes) || len(from) == 0 {
			return nil, format.ErrCursor
		}
	}
	f.found.Store(quoting)
	s := scanner{&window.Scanner{Framing: f, Source: src, Request: req, Offset: l.first, Expansion: 1}, f}
	return s, lines.Seek(s.Scanner, from)
}

type scanner struct {
	*window.Scanner
	framing *framing
}

func (s scanner) Next() (format.Split[record.Sink], error) {
	split, err := s.Scanner.Next()
	split.Cursor = append(format.Cursor(nil).Append(s.framing.found.Load()), split.Cursor...)
	return split, err
}

// A framing makes a frame of each row.
type framing struct {
	*Layout
	lines.End
	src       io.ReaderAt
	columns   *columns
	lastStart int64
	inRange   bool
	// found is the Quoting. It may change once, from EitherQuoting, while earlier splits are being decoded:
	// their rows read the same under both.
	found atomic.Int64
	// dataAt is the offset of a row that is known to hold more than separators.
	dataAt int64
}

func (f *framing) current() dialect { return f.with(Quoting(f.found.Load())) }

// Frame implements window.Framing.
func (f *framing) Frame(w *window.Window, off int64) (window.Frame, error) {
	if off > f.lastStart {
		return window.Frame{}, io.EOF
	}
	e, err := f.current().read(w, off)
	if err == nil && e.quoted {
		e, err = f.checkQuotes(w, off, e)
	}
	if err != nil {
		return window.Frame{}, err
	}
	frame := window.Frame{Start: off, End: off + int64(e.length), Rows: 1}
	if row := w.From(off)[:e.length]; row[0] <= ' ' || row[0] == f.separator {
		var blank bool
		if blank, err = f.isBlank(row, off); blank {
			frame.Rows = 0
		}
	}
	return frame, err
}

// checkQuotes settles the quoting if the row at off depends on it, and refuses a row whose quotes are wrong.
func (f *framing) checkQuotes(w *window.Window, off int64, e extent) (extent, error) {
	if row := w.From(off)[:e.length]; f.current().quoting == EitherQuoting &&
		(f.dependsOnQuoting(row, e) || f.mayBeSeveralRows(row, e)) {
		var err error
		if err = f.settleQuoting(w, off); err == nil {
			e, err = f.current().read(w, off)
		}
		if err != nil {
			return e, err
		}
	}
	const advice = "if the file is whole, name its quoting with @quote=rfc, backslash or none"
	switch row := w.From(off); {
	case f.inRange && (e.spansLines || e.unclosed || e.broken):
		return e, errSpansLines
	case e.unclosed && e.length < maxRow:
		return e, format.Errorf(format.ErrTruncated, off, "a quote in the row %.80q is never closed; %s", row, advice)
	case e.unclosed:
		return e, format.Errorf(format.ErrLimit, off, "a quote in the row %.80q is open for 256 MiB; %s", row, advice)
	case e.broken:
		return e, format.Errorf(format.ErrMalformed, off,
			"text follows a closing quote in the row %.80q; %s", f.Trim(row[:e.length]), advice)
	}
	return e, nil
}

// mayBeSeveralRows tells whether each line of a row would be a whole row if quotes meant nothing,
// as in the tab-separated output of MapReduce and Hive.
func (f *framing) mayBeSeveralRows(row []byte, e extent) bool {
	if !e.spansLines || f.separator != '\t' || f.width < 2 {
		return false
	}
	for line := range bytes.SplitSeq(f.Trim(row), []byte{byte(f.End)}) {
		if bytes.Count(line, []byte{'\t'}) != f.width-1 {
			return false
		}
	}
	return true
}

// settleQuoting finds the quoting from the row at off or a later one. It leaves a row that fits neither to be damage.
func (f *framing) settleQuoting(w *window.Window, off int64) error {
	found, best, _, err := f.readBoth(w, off, f.width)
	if err != nil || best == impossible {
		return err
	}
	if found == EitherQuoting {
		found, err = f.findQuoting(f.src, off, f.width)
	}
	if found == EitherQuoting && err == nil && f.inRange {
		found, err = f.findQuoting(f.src, f.first, f.width)
	}
	if found = cmp.Or(found, f.jobQuoting); found == EitherQuoting {
		return cmp.Or(err, ambiguous("the row %.80q at byte %d depends on the quoting, and no other row shows it; "+
			"add @quote=rfc (pandas, Excel), @quote=backslash (Spark) or @quote=none (Hive)", w.From(off), off))
	}
	f.found.Store(int64(found))
	return err
}

// isBlank tells whether the row at off is no record.
func (f *framing) isBlank(row []byte, off int64) (bool, error) {
	switch {
	case f.width == 1:
		return len(f.Trim(row)) == 0 && f.quoting != NoQuotes, nil
	case !f.isEmpty(row):
		return false, nil
	case bytes.IndexByte(row, f.separator) < 0 || f.emptyRows == Skip:
		return true, nil
	case f.emptyRows == Nulls || off < f.dataAt:
		return false, nil
	}
	err := eachRow(f.src, off, func(w *window.Window, off int64) (int, error) {
		line, err := f.Line(w, off)
		if format.IsDamage(err) || !f.isEmpty(line) {
			f.dataAt, line = off, nil
		}
		return len(line), err
	})
	if err == nil && off >= f.dataAt {
		err = ambiguous("the rows from byte %d on hold only separators; "+
			"add @blank=skip if they are blank rows, or @blank=null if they are records of nulls", off)
	}
	return false, err
}

// isEmpty tells whether a line holds nothing but separators and spaces.
func (d dialect) isEmpty(line []byte) bool {
	for _, c := range line {
		if c != d.separator && c != ' ' && c != '\n' && c != '\r' {
			return false
		}
	}
	return true
}

// Decode implements window.Framing.
func (f *framing) Decode(sink record.Sink, w *window.Window, frames []window.Frame) error {
	b := f.columns.newBatch(f.current(), f.width)
	defer b.release()
	for _, frame := range frames {
		if frame.Rows == 0 {
			continue
		}
		row := f.Trim(w.From(frame.Start)[:frame.End-frame.Start])
		if !b.add(row) {
			return cmp.Or(b.flush(sink), b.tooManyCells(row, frame.Start))
		}
		if b.isFull() {
			if err := b.flush(sink); err != nil {
				return err
			}
		}
	}
	return b.flush(sink)
}
