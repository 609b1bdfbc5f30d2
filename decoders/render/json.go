package render

import (
	"io"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// longValue is the length from which a value's rendering is measured before it is made.
const longValue = 256 << 10

// JSON writes the records that decode gives its Sink as JSON lines. Each Write holds whole records, and
// where the writes fall depends on the records alone. Records that ended before a failure are written.
func JSON(w io.Writer, decode func(record.Sink) error) error {
	j := newJSONWriter(MaxLine)
	return j.run(w, func() error { return decode(j) })
}

// A jsonWriter puts a comma after every value. Whatever ends a list, object, key or line overwrites it.
type jsonWriter struct {
	output
	dialect dialect
	// extra holds members to add to every record, each with its comma.
	extra []byte
	// keys holds where each unfinished map key starts.
	keys  []int
	batch batch
}

func newJSONWriter(limit int) *jsonWriter { return &jsonWriter{output: output{limit: limit}} }

// endValue takes buf, which is j.buf with one more value.
func (j *jsonWriter) endValue(buf []byte) {
	j.buf = append(buf, ',') //nolint:gocritic // In two steps it is too large to inline.
	j.bound()
}

func (j *jsonWriter) close(bracket byte) { j.endValue(closeWith(j.buf, bracket)) }

// closeWith ends a list or an object, in place of the comma after its last value.
func closeWith(dst []byte, bracket byte) []byte {
	if n := len(dst); n > 0 && dst[n-1] == ',' {
		dst = dst[:n-1]
	}
	return append(dst, bracket)
}

func (j *jsonWriter) Null()             { j.endValue(append(j.buf, "null"...)) }
func (j *jsonWriter) Bool(v bool)       { j.endValue(appendBool(j.buf, v)) }
func (j *jsonWriter) Int(v int64)       { j.endValue(spell.AppendInt(j.buf, v)) }
func (j *jsonWriter) Uint(v uint64)     { j.endValue(spell.AppendUint(j.buf, v)) }
func (j *jsonWriter) Float32(v float32) { j.endValue(j.dialect.appendFloat32(j.buf, v)) }
func (j *jsonWriter) Float64(v float64) { j.endValue(j.dialect.appendFloat64(j.buf, v)) }

func (j *jsonWriter) Bytes(v []byte) {
	if len(v) < longValue || j.reserve(spell.JSONBytesLen(v)) {
		j.endValue(spell.AppendJSONBytes(j.buf, v))
	}
}

func (j *jsonWriter) Opaque(v []byte) {
	if j.reserve(spell.JSONOpaqueLen(v)) {
		j.endValue(spell.AppendJSONOpaque(j.buf, v))
	}
}

func (j *jsonWriter) Logical(t *record.Type, v record.Logical) {
	j.endValue(j.dialect.appendLogical(j.buf, t, v))
}

func (j *jsonWriter) BeginList(record.Kind) { j.buf = append(j.buf, '[') }
func (j *jsonWriter) EndList()              { j.close(']') }

func (j *jsonWriter) Ints(v []int64) {
	j.endValue(appendInts(j.buf, v, j.line+j.limit))
}

func (j *jsonWriter) Float32s(v []float32) {
	j.endValue(j.dialect.appendFloat32s(j.buf, v, j.line+j.limit))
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
func (d dialect) appendFloat32s(dst []byte, v []float32, limit int) []byte {
	dst = append(dst, '[')
	for i := 0; i < len(v) && len(dst) <= limit; i++ {
		dst = append(d.appendFloat32(dst, v[i]), ',')
	}
	return closeWith(dst, ']')
}

func (j *jsonWriter) BeginStruct()            { j.buf = append(j.buf, '{') }
func (j *jsonWriter) Field(name *record.Name) { j.buf = append(j.buf, spell.JSONKey(name)...) }
func (j *jsonWriter) EndStruct()              { j.close('}') }

func (j *jsonWriter) BeginMap() { j.buf = append(j.buf, '{') }
func (j *jsonWriter) MapKey()   { j.keys = append(j.keys, len(j.buf)) }
func (j *jsonWriter) EndMap()   { j.close('}') }

func (j *jsonWriter) MapValue() {
	start := j.keys[len(j.keys)-1]
	j.keys = j.keys[:len(j.keys)-1]
	j.endString(start, ':')
}

// endString turns the last value, which begins at start, into a string, and replaces its comma by end.
func (j *jsonWriter) endString(start int, end byte) {
	if !j.tooLong {
		j.buf = append(asString(j.buf[:len(j.buf)-1], start), end)
		j.bound()
	}
}

// asString replaces the JSON value in dst[start:] by a string that holds its text, unless it is a string.
func asString(dst []byte, start int) []byte {
	if dst[start] == '"' {
		return dst
	}
	both := spell.AppendJSONString(dst, dst[start:])
	return append(both[:start], both[len(dst):]...)
}

func (j *jsonWriter) EndRecord() error {
	if j.tooLong {
		return errLineTooLong
	}
	if len(j.extra) > 0 {
		j.addExtra()
	}
	j.buf[len(j.buf)-1] = '\n'
	return j.endLine()
}

// addExtra reopens the record, which is an object or null.
func (j *jsonWriter) addExtra() {
	if last := len(j.buf) - len("},"); j.buf[j.line] == '{' && last > j.line+1 {
		j.buf = append(j.buf[:last], ',')
	} else {
		j.buf = append(j.buf[:j.line], '{')
	}
	j.buf = append(closeWith(append(j.buf, j.extra...), '}'), ',')
}

func (j *jsonWriter) Batch(v *record.Vector) error {
	compile := func(v *record.Vector) ([]column, bool) {
		c, ok := j.dialect.compile(nil, v)
		return []column{c}, ok
	}
	return j.batch.write(v, j, &j.output, compile, func() error {
		j.buf = append(j.buf, ',')
		return j.EndRecord()
	})
}
