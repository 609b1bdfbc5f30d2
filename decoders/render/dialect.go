package render

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"unicode/utf8"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

const byteOrderMark = "\uFEFF"

// A dialect spells single values, as JSON or as the cells of a table. The zero dialect is plain JSON.
type dialect struct {
	// separator is the comma or tab between cells, and 0 for JSON.
	separator byte
	// finite turns NaN and the infinities into null. excel keeps text from being taken for a formula.
	finite, excel bool
}

func (l *Layout) dialect() dialect {
	separators := [...]byte{CSV: ',', TSV: '\t', Lines: 0}
	return dialect{separator: separators[l.options.Output], finite: l.options.Typed, excel: l.options.Excel}
}

func (d dialect) isTable() bool { return d.separator != 0 }

// json returns the dialect for JSON inside a cell.
func (d dialect) json() dialect { return dialect{finite: d.finite} }

func (d dialect) null() string {
	if d.isTable() {
		return ""
	}
	return "null"
}

func appendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, "true"...)
	}
	return append(dst, "false"...)
}

func (d dialect) appendFloat32(dst []byte, v float32) []byte {
	if math.Float32bits(v)<<1 < 0xff<<24 {
		return spell.AppendFloat32(dst, v)
	}
	return d.appendNonFinite(dst, float64(v))
}

func (d dialect) appendFloat64(dst []byte, v float64) []byte {
	if math.Float64bits(v)<<1 < 0x7ff<<53 {
		return spell.AppendFloat64(dst, v)
	}
	return d.appendNonFinite(dst, v)
}

func (d dialect) appendNonFinite(dst []byte, v float64) []byte {
	if d.finite {
		return append(dst, d.null()...)
	}
	return d.endWord(spell.AppendFloat64(d.beginWord(dst), v), len(dst))
}

// beginWord and endWord go around text that needs no escapes, such as a date. start is where beginWord began.
func (d dialect) beginWord(dst []byte) []byte {
	if d.isTable() {
		return dst
	}
	return append(dst, '"')
}

func (d dialect) endWord(dst []byte, start int) []byte {
	if !d.isTable() {
		return append(dst, '"')
	}
	if d.excel {
		return defuse(dst, start)
	}
	return dst
}

func (d dialect) appendLogical(dst []byte, t *record.Type, v record.Logical) []byte {
	if t.Kind == record.Decimal {
		return spell.AppendLogical(dst, t, v)
	}
	return d.endWord(spell.AppendLogical(d.beginWord(dst), t, v), len(dst))
}

func (d dialect) appendBytes(dst, v []byte) []byte {
	switch {
	case !d.isTable():
		return spell.AppendJSONBytes(dst, v)
	case record.IsText(v):
		return d.appendText(dst, v)
	}
	return d.appendOpaque(dst, v)
}

func (d dialect) appendOpaque(dst, v []byte) []byte {
	if d.isTable() {
		return append(base64.StdEncoding.AppendEncode(append(dst, `"{""b64"":""`...), v), `""}"`...)
	}
	return spell.AppendJSONOpaque(dst, v)
}

// appendText is appendBytes for valid UTF-8.
func (d dialect) appendText(dst, text []byte) []byte {
	switch {
	case !d.isTable():
		return spell.AppendJSONString(dst, text)
	case d.excel || len(text) == 0:
		return d.endText(append(dst, text...), len(dst))
	case d.needsQuotes(text):
		return spell.AppendQuotedCell(dst, text)
	}
	return append(dst, text...)
}

func (d dialect) appendOptional(dst []byte, text *string) []byte {
	if text == nil {
		return append(dst, d.null()...)
	}
	return d.appendBytes(dst, []byte(*text))
}

// endText makes a cell of the text in dst[start:].
func (d dialect) endText(dst []byte, start int) []byte {
	if len(dst) == start && d.separator == ',' {
		return append(dst, `""`...)
	}
	if d.excel {
		dst = defuse(dst, start)
	}
	return d.quote(dst, start)
}

// defuse puts an apostrophe before dst[start:] if a spreadsheet could run it as a formula.
func defuse(dst []byte, start int) []byte {
	switch first, _ := utf8.DecodeRune(bytes.TrimLeft(dst[start:], " ")); first {
	case '=', '+', '-', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠':
		return slices.Insert(dst, start, '\'')
	}
	return dst
}

// quote puts dst[start:] in quotes if a cell needs them.
func (d dialect) quote(dst []byte, start int) []byte {
	if d.needsQuotes(dst[start:]) {
		return alwaysQuote(dst, start)
	}
	return dst
}

func (d dialect) needsQuotes(text []byte) bool {
	if len(text) > 24 {
		return bytes.IndexByte(text, '"') >= 0 || bytes.IndexByte(text, d.separator) >= 0 ||
			bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
	}
	special := uint64(1)<<'"' | 1<<'\n' | 1<<'\r' | 1<<d.separator
	var found uint64
	for _, c := range text {
		found |= special >> c
	}
	return found&1 != 0
}

// alwaysQuote puts dst[start:] in quotes and doubles those that it has, moving it in place from its end.
func alwaysQuote(dst []byte, start int) []byte {
	from, quotes := len(dst), bytes.Count(dst[start:], []byte(`"`))
	dst = slices.Grow(dst, quotes+2)[:from+quotes+2]
	to := len(dst) - 1
	dst[to] = '"'
	for to-from > 1 {
		// The second quote is stored in any case, which saves a branch.
		from--
		c, step := dst[from], 1
		if c == '"' {
			step = 2
		}
		dst[to-1], dst[to-2] = c, '"'
		to -= step
	}
	copy(dst[start+1:], dst[start:from])
	dst[start] = '"'
	return dst
}

// endRow ends the row in dst[start:], whose every cell is followed by a separator.
func (d dialect) endRow(dst []byte, start, columns int) []byte {
	dst = dst[:max(len(dst)-1, start)]
	if columns == 1 && len(bytes.Trim(dst[start:], " \t")) == 0 {
		// Readers skip a blank line.
		dst = alwaysQuote(dst, start)
	}
	return append(dst, '\n')
}

func (d dialect) header(names []string) (line []byte) {
	if d.excel {
		line = append(line, byteOrderMark...)
	}
	start := len(line)
	for _, name := range names {
		line = append(d.appendBytes(line, []byte(name)), d.separator)
	}
	return d.endRow(line, start, len(names))
}
