package text

import (
	"strconv"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// longValue is the length from which a value's rendering is measured before it is made.
const longValue = 256 << 10

//revive:disable:exported // The methods of record.Sink are described there.

// A Writer is a record.Sink that spells scalars in its Style, and anything else as JSON.
// It puts a comma after every value, which whatever ends a list, object, key or line replaces.
type Writer struct {
	Lines
	Style spell.Style
	// keys holds the unfinished map keys.
	keys []key
	// row writes batches. It is kept for its memory.
	row column
}

// A key tells where a map's key starts, and the style to go back to after it.
type key struct {
	start int
	style spell.Style
}

// endValue takes buf, which is w.Buf with one more value.
func (w *Writer) endValue(buf []byte) {
	w.Buf = append(buf, ',') //nolint:gocritic // In two steps it is too large to inline.
	w.bound()
}

func (w *Writer) close(bracket byte) { w.endValue(closeWith(w.Buf, bracket)) }

// closeWith ends a list or an object, replacing the comma after its last value.
func closeWith(dst []byte, bracket byte) []byte {
	if n := len(dst); n > 0 && dst[n-1] == ',' {
		dst = dst[:n-1]
	}
	return append(dst, bracket)
}

func (w *Writer) Null()             { w.endValue(append(w.Buf, w.Style.Null()...)) }
func (w *Writer) Bool(v bool)       { w.endValue(strconv.AppendBool(w.Buf, v)) }
func (w *Writer) Int(v int64)       { w.endValue(spell.AppendInt(w.Buf, v)) }
func (w *Writer) Uint(v uint64)     { w.endValue(spell.AppendUint(w.Buf, v)) }
func (w *Writer) Float32(v float32) { w.endValue(w.Style.AppendFloat32(w.Buf, v)) }
func (w *Writer) Float64(v float64) { w.endValue(w.Style.AppendFloat64(w.Buf, v)) }

func (w *Writer) Bytes(v []byte) {
	if len(v) < longValue || w.Reserve(w.Style.BytesLen(v)) {
		w.endValue(w.Style.AppendBytes(w.Buf, v))
	}
}

func (w *Writer) Opaque(v []byte) {
	if w.Reserve(spell.JSONOpaqueLen(v)) {
		w.endValue(w.Style.AppendOpaque(w.Buf, v))
	}
}

func (w *Writer) Logical(t *record.Type, v record.Logical) {
	w.endValue(w.Style.AppendLogical(w.Buf, t, &v))
}

func (w *Writer) BeginList(record.Kind) { w.Buf = append(w.Buf, '[') }
func (w *Writer) EndList()              { w.close(']') }

func (w *Writer) Ints(v []int64) {
	w.endValue(appendInts(w.Buf, v, w.Start+w.Limit))
}

func (w *Writer) Float32s(v []float32) {
	w.endValue(appendFloat32s(w.Buf, w.Style, v, w.Start+w.Limit))
}

// appendInts appends a list, but stops once dst is longer than limit.
func appendInts(dst []byte, v []int64, limit int) []byte {
	dst = append(dst, '[')
	for i := 0; i < len(v) && len(dst) <= limit; i++ {
		dst = append(spell.AppendInt(dst, v[i]), ',')
	}
	return closeWith(dst, ']')
}

// appendFloat32s is appendInts for floats.
func appendFloat32s(dst []byte, style spell.Style, v []float32, limit int) []byte {
	dst = append(dst, '[')
	for i := 0; i < len(v) && len(dst) <= limit; i++ {
		dst = append(style.AppendFloat32(dst, v[i]), ',')
	}
	return closeWith(dst, ']')
}

func (w *Writer) BeginStruct() { w.Buf = append(w.Buf, '{') }
func (w *Writer) EndStruct()   { w.close('}') }

func (w *Writer) Field(name *record.Name) {
	if key := name.Key.Load(); key != nil { // This saves a call, since JSONKey is too large to inline.
		w.Buf = append(w.Buf, *key...)
	} else {
		w.Buf = append(w.Buf, spell.JSONKey(name)...)
	}
}

func (w *Writer) BeginMap() { w.Buf = append(w.Buf, '{') }
func (w *Writer) EndMap()   { w.close('}') }

func (w *Writer) MapKey() {
	w.keys = append(w.keys, key{len(w.Buf), w.Style})
	w.Style.Finite = false // A key is a string, which can tell NaN from null.
}

func (w *Writer) MapValue() {
	last := w.keys[len(w.keys)-1]
	w.keys, w.Style = w.keys[:len(w.keys)-1], last.style
	if !w.TooLong {
		w.Buf = endKey(w.Buf[:len(w.Buf)-1], last.start)
		w.bound()
	}
}

// endKey makes an object's key of the JSON value in dst[start:]. Any but a string becomes a string of its text.
func endKey(dst []byte, start int) []byte {
	if dst[start] != '"' {
		dst = spell.QuoteJSON(dst, start)
	}
	return append(dst, ':')
}

func (w *Writer) EndRecord() error {
	if !w.TooLong {
		w.Buf[len(w.Buf)-1] = '\n'
	}
	return w.EndLine()
}
