// Package delimited decodes text whose rows are cells between separators: CSV, TSV and Hive's text.
//
// ReadStart samples how a file begins. A Table gathers the starts of a dataset's parts, and gives each part its
// Layout: the dialect, the columns and where the rows begin. Where a wrong guess would change the rows, the
// result is an *Ambiguity.
package delimited

import (
	"bytes"
	"fmt"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/lines"
)

// Format describes delimited text. It has no Match and no Open: a file is opened as the Layout that a Table gives it.
var Format = format.Format{Name: "delimited", Splittable: true, StableSplits: true}

// HiveSeparator is the separator of Hive's text tables.
const HiveSeparator = 0x01

// A Quoting is the way in which a cell holds separators, line ends and quotes.
type Quoting uint8

// The quotings.
const (
	// EitherQuoting is RFC or Backslash, as the first row that can tell them apart shows.
	EitherQuoting Quoting = iota
	// RFC doubles a quote, as RFC 4180 says.
	RFC
	// Backslash puts one before each quote and backslash of a quoted cell, as Spark does.
	Backslash
	// NoQuotes is Hive's text: a quote is a character like any other, and \N is null.
	NoQuotes
)

// An Ambiguity means that the text can be read in several ways, and names the option that chooses one.
// It is not damage, so salvaging never skips it.
type Ambiguity struct{ Cause string }

func (a *Ambiguity) Error() string { return a.Cause }

func ambiguous(format string, args ...any) error { return &Ambiguity{fmt.Sprintf(format, args...)} }

// A dialect is how rows are spelt.
type dialect struct {
	separator byte
	quoting   Quoting
	lineEnd   lines.End
	// padded means that a space after a separator is not part of the cell.
	padded bool
}

// An extent tells where a row ends, and what its quotes were like.
type extent struct {
	// length includes the line end.
	length int
	// open means that the bytes ran out before the line end, and unclosed that they did so between quotes.
	open, unclosed bool
	// broken means that text follows a closing quote. The row is then taken to end with that line.
	broken bool
	// quoted means that some cell has quotes around it, and doubled that one has two together inside.
	quoted, doubled bool
	// stray means that a cell without quotes around it holds one, which writers that quote never allow.
	stray      bool
	spansLines bool
}

// measure finds the end of the row that text starts with.
func (d dialect) measure(text []byte) (e extent) {
	at, end := 0, -1
	for {
		if at > end {
			e.spansLines = end >= 0
			if end = bytes.IndexByte(text[at:], byte(d.lineEnd)) + at; end < at {
				end, e.open = len(text), true
			}
			e.length = min(end+1, len(text))
		}
		quote := at + 1 // Where one cell has quotes, the next often has.
		if at == 0 || quote >= end || text[quote] != '"' || text[at] != d.separator {
			quote = bytes.IndexByte(text[at:end], '"') + at
		}
		switch {
		case quote < at || d.quoting == NoQuotes || e.broken:
			return e
		case !d.startsCell(text, quote):
			at, e.stray = quote+1, true
			continue
		}
		closing, doubled := d.closingQuote(text, quote)
		if e.quoted, e.doubled = true, e.doubled || doubled; closing < 0 {
			e.length, e.open, e.unclosed = len(text), true, true
			return e
		}
		at = closing + 1
		e.broken = at < len(text) && text[at] != d.separator && !d.endsLine(text[at:])
	}
}

// endsLine tells whether text starts with a line end, or with as much of one as it has room for.
func (d dialect) endsLine(text []byte) bool {
	for _, c := range text {
		if c == byte(d.lineEnd) || c != '\r' {
			return c == byte(d.lineEnd) || c == '\n' && len(text) == 1
		}
	}
	return true
}

func (d dialect) startsCell(row []byte, at int) bool {
	return at == 0 || row[at-1] == d.separator || at == 1 && row[0] == '\n' ||
		d.padded && at > 1 && row[at-1] == ' ' && row[at-2] == d.separator
}

// closingQuote returns the position of the quote that closes the one at opening, or -1.
func (d dialect) closingQuote(text []byte, opening int) (at int, doubled bool) {
	for at = opening + 1; ; at++ {
		if at += indexNear(text[at:], '"'); at == len(text) {
			return -1, doubled
		}
		switch {
		case d.quoting == Backslash:
			before := at - 1
			for text[before] == '\\' {
				before--
			}
			if (at-before)%2 == 1 {
				return at, false
			}
		case at+1 < len(text) && text[at+1] == '"':
			at, doubled = at+1, true
		default:
			return at, doubled
		}
	}
}

// A cell is a value as it is stored, without the quotes around it.
type cell struct {
	text   []byte
	quoted bool
}

// cut takes the first cell off a row that measure found whole and not broken, and that has no line end.
// It returns what follows the separator, and whether there was one.
func (d dialect) cut(row []byte) (first cell, rest []byte, more bool) {
	end := -1
	if len(row) > 0 && row[0] == '"' && d.quoting != NoQuotes {
		end, _ = d.closingQuote(row, 0)
	}
	if end > 0 {
		first, end = cell{row[1:end], true}, end+1
	} else {
		if end = bytes.IndexByte(row, d.separator); end < 0 {
			end = len(row)
		}
		first.text = row[:end]
	}
	if end == len(row) {
		return first, nil, false
	}
	if rest = row[end+1:]; d.padded && len(rest) > 0 && rest[0] == ' ' {
		rest = rest[1:]
	}
	return first, rest, true
}

// cells appends all the cells of a row that cut can take.
func (d dialect) cells(dst []cell, row []byte) []cell {
	for more := true; more; {
		var c cell
		c, row, more = d.cut(row)
		dst = append(dst, c)
	}
	return dst
}

// isNull tells whether a cell without quotes is null. Hive tells the empty string from null, so it is kept.
func (d dialect) isNull(text []byte) bool {
	if d.quoting == NoQuotes {
		return string(text) == `\N`
	}
	return len(text) == 0
}

// appendValue appends the text of a cell with its escapes undone.
func (d dialect) appendValue(dst []byte, c cell) []byte {
	escape, text := byte('"'), c.text
	if d.quoting == Backslash {
		escape = '\\'
	}
	for c.quoted {
		at := bytes.IndexByte(text, escape)
		if at < 0 || at+1 == len(text) {
			break
		}
		if next := text[at+1]; next == '"' || next == escape {
			dst = append(append(dst, text[:at]...), next)
		} else {
			dst = append(dst, text[:at+2]...)
		}
		text = text[at+2:]
	}
	return append(dst, text...)
}

func (d dialect) with(q Quoting) dialect {
	d.quoting = q
	return d
}
