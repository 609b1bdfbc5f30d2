package spell

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"unicode/utf8"

	"tuskfs/decoders/record"
)

// A Style spells single values, as JSON or as the cells of a table. The zero Style is plain JSON.
type Style struct {
	// Separator is the comma or tab between cells, and 0 for JSON.
	Separator byte
	// Finite turns NaN and the infinities into null. Excel keeps text from being taken for a formula.
	Finite, Excel bool
}

// IsCell tells whether values are cells and not JSON.
func (s Style) IsCell() bool { return s.Separator != 0 }

// JSON returns the style for JSON inside a cell.
func (s Style) JSON() Style { return Style{Finite: s.Finite} }

// Null returns the text for null.
func (s Style) Null() string {
	if s.IsCell() {
		return ""
	}
	return "null"
}

// AppendFloat32 appends a float, with NaN and the infinities as words or as null.
func (s Style) AppendFloat32(dst []byte, v float32) []byte {
	if math.Float32bits(v)<<1 < 0xff<<24 {
		return AppendFloat32(dst, v)
	}
	return s.appendNonFinite(dst, float64(v))
}

// AppendFloat64 is AppendFloat32 at double width.
func (s Style) AppendFloat64(dst []byte, v float64) []byte {
	if math.Float64bits(v)<<1 < 0x7ff<<53 {
		return AppendFloat64(dst, v)
	}
	return s.appendNonFinite(dst, v)
}

func (s Style) appendNonFinite(dst []byte, v float64) []byte {
	if s.Finite {
		return append(dst, s.Null()...)
	}
	return s.endWord(AppendFloat64(s.beginWord(dst), v), len(dst))
}

// beginWord and endWord go around text that needs no escapes, such as a date. start is where beginWord began.
func (s Style) beginWord(dst []byte) []byte {
	if s.IsCell() {
		return dst
	}
	return append(dst, '"')
}

func (s Style) endWord(dst []byte, start int) []byte {
	if !s.IsCell() {
		return append(dst, '"')
	}
	if s.Excel {
		return defuse(dst, start)
	}
	return dst
}

// AppendLogical appends a Decimal or Number as a number, and any other kind as a string.
func (s Style) AppendLogical(dst []byte, t *record.Type, v *record.Logical) []byte {
	if t.Kind == record.Decimal || t.Kind == record.Number {
		return AppendLogical(dst, t, v)
	}
	return s.endWord(AppendLogical(s.beginWord(dst), t, v), len(dst))
}

// AppendBytes appends v as a string if it is valid UTF-8, and else as AppendOpaque does.
func (s Style) AppendBytes(dst, v []byte) []byte {
	switch {
	case !s.IsCell():
		return AppendJSONBytes(dst, v)
	case record.IsText(v):
		return s.AppendText(dst, v)
	}
	return s.AppendOpaque(dst, v)
}

// AppendOpaque appends {"b64":"…"}.
func (s Style) AppendOpaque(dst, v []byte) []byte {
	if s.IsCell() {
		return append(base64.StdEncoding.AppendEncode(append(dst, `"{""b64"":""`...), v), `""}"`...)
	}
	return AppendJSONOpaque(dst, v)
}

// BytesLen returns how many bytes AppendBytes appends, less what quoting a cell adds.
func (s Style) BytesLen(v []byte) int {
	if s.IsCell() && record.IsText(v) {
		return len(v)
	}
	return JSONBytesLen(v)
}

// AppendText is AppendBytes for valid UTF-8.
func (s Style) AppendText(dst, text []byte) []byte {
	switch {
	case !s.IsCell():
		return AppendJSONString(dst, text)
	case s.Excel || len(text) == 0:
		return s.endText(append(dst, text...), len(dst))
	case s.needsQuotes(text):
		return AppendQuotedCell(dst, text)
	}
	return append(dst, text...)
}

// endText makes a cell of the text in dst[start:].
func (s Style) endText(dst []byte, start int) []byte {
	if len(dst) == start && s.Separator == ',' {
		return append(dst, `""`...)
	}
	if s.Excel {
		dst = defuse(dst, start)
	}
	return s.Quote(dst, start)
}

// defuse puts an apostrophe before dst[start:] if a spreadsheet could run it as a formula.
func defuse(dst []byte, start int) []byte {
	switch first, _ := utf8.DecodeRune(bytes.TrimLeft(dst[start:], " ")); first {
	case '=', '+', '-', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠':
		return slices.Insert(dst, start, '\'')
	}
	return dst
}

// Quote puts the cell dst[start:] in quotes if it needs them.
func (s Style) Quote(dst []byte, start int) []byte {
	if s.needsQuotes(dst[start:]) {
		return QuoteCell(dst, start)
	}
	return dst
}

// IsVerbatim tells whether no part of text needs more than copying.
func (s Style) IsVerbatim(text []byte) bool {
	if s.IsCell() {
		return !s.Excel && !s.needsQuotes(text)
	}
	return !NeedsEscapes(text)
}

func (s Style) needsQuotes(text []byte) bool {
	if len(text) > 24 {
		return bytes.IndexByte(text, '"') >= 0 || bytes.IndexByte(text, s.Separator) >= 0 ||
			bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
	}
	special := uint64(1)<<'"' | 1<<'\n' | 1<<'\r' | 1<<s.Separator
	var found uint64
	for _, c := range text {
		found |= special >> c
	}
	return found&1 != 0
}
