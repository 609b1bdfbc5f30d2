package sequencefile

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"tuskfs/decoders/record"
)

// A textSink turns each record into what `hadoop fs -text` prints: Java's toString of key and value.
type textSink struct {
	record.Sink // for the calls that no Writable makes
	target      record.Sink
	line        []byte
	opened      int // the length of line when the last map began
}

func (t *textSink) BeginStruct() { t.line, t.opened = t.line[:0], 0 }

func (t *textSink) Field(name *record.Name) {
	if name == valueName {
		t.line = append(t.line, '\t')
	}
}

func (t *textSink) EndRecord() error {
	t.target.Bytes(t.line)
	return t.target.EndRecord()
}

func (t *textSink) Null()             { t.line = append(t.line, "(null)"...) }
func (t *textSink) Bool(v bool)       { t.line = strconv.AppendBool(t.line, v) }
func (t *textSink) Int(v int64)       { t.line = strconv.AppendInt(t.line, v, 10) }
func (t *textSink) Float32(v float32) { t.line = appendJavaFloat(t.line, float64(v), 32) }
func (t *textSink) Float64(v float64) { t.line = appendJavaFloat(t.line, v, 64) }
func (t *textSink) MapValue()         { t.line = append(t.line, '=') }
func (t *textSink) EndMap()           { t.line = append(t.line, '}') }

func (t *textSink) BeginMap() {
	t.line = append(t.line, '{')
	t.opened = len(t.line)
}

func (t *textSink) MapKey() {
	if len(t.line) != t.opened {
		t.line = append(t.line, ", "...)
	}
}

// Opaque spells bytes as BytesWritable does.
func (t *textSink) Opaque(v []byte) {
	const digits = "0123456789abcdef"
	if len(v) == 0 {
		return
	}
	line := slices.Grow(t.line, 3*len(v))
	for _, b := range v {
		line = append(line, digits[b>>4], digits[b&15], ' ')
	}
	t.line = line[:len(line)-1]
}

// Bytes replaces what is not UTF-8, as Text does.
func (t *textSink) Bytes(v []byte) {
	if record.IsText(v) {
		t.line = append(t.line, v...)
		return
	}
	for len(v) > 0 {
		r, width := utf8.DecodeRune(v)
		if r == utf8.RuneError && width == 1 {
			width = malformedWidth(v)
		}
		t.line, v = utf8.AppendRune(t.line, r), v[width:]
	}
}

// malformedWidth tells how many bytes Java replaces by one U+FFFD: the start of a character, or a whole surrogate.
func malformedWidth(v []byte) int {
	const surrogateLead = 0xed
	most := min(len(v), 3)
	width := 1
	for width < most && (!utf8.FullRune(v[:width+1]) || v[0] == surrogateLead && !utf8.RuneStart(v[width])) {
		width++
	}
	return width
}
