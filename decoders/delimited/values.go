package delimited

import (
	"cmp"
	"errors"
	"io"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// InValues returns a File whose records are the rows that the values of a file of keys and values hold, as in
// Hive's SequenceFile tables. It reads the first record, to count the columns. o must have a Separator.
func InValues(pairs format.File, src format.Source, o Options) (format.File, error) {
	fields := pairs.Schema(format.Request{}).Fields
	if len(fields) != 2 || fields[1].Type.Kind != record.String && fields[1].Type.Kind != record.Bytes {
		return nil, format.Errorf(format.ErrUnsupported, 0, "@sep needs values that are Text or BytesWritable")
	}
	if o.Header == WithHeader {
		return nil, format.Errorf(format.ErrUnsupported, 0, "the values of a SequenceFile have no header; use @names")
	}
	f := &valueRows{File: pairs, dialect: dialect{separator: o.Separator, quoting: o.Quoting, lineEnd: '\n'}}
	if o.Separator == HiveSeparator && o.Quoting == EitherQuoting {
		f.quoting = NoQuotes
	}
	width, err := f.firstWidth(src)
	f.schema = newSchema(o.Names, nil, width)
	return f, err
}

type valueRows struct {
	format.File
	dialect
	schema *record.Type
}

// firstWidth counts the cells of the first value. Damage is left for the scan to meet.
func (f *valueRows) firstWidth(src format.Source) (width int, err error) {
	errCounted := errors.New("counted")
	count := &valueSink{Sink: record.Discard, use: func(row []byte) error {
		d, _ := f.guess(row)
		width = len(d.cells(nil, row))
		return errCounted
	}}
	scanner, err := f.File.Scan(src, format.Request{Salvage: func(*format.Error) {}}, nil)
	for err == nil {
		var split format.Split[record.Sink]
		if split, err = scanner.Next(); err == nil {
			err = split.Decode(count)
		}
	}
	if errors.Is(err, errCounted) || errors.Is(err, io.EOF) || format.IsDamage(err) {
		err = nil
	}
	return width, err
}

func (f *valueRows) Schema(format.Request) *record.Type { return f.schema }

func (f *valueRows) Scan(
	src format.Source, req format.Request, from format.Cursor,
) (format.Scanner[record.Sink], error) {
	s := &valueScanner{file: f, columns: newColumns(f.schema, req.Columns), salvage: req.Salvage}
	req.Columns, req.Where, req.Containing = nil, nil, nil
	var err error
	s.pairs, err = f.File.Scan(src, req, from)
	return s, err
}

type valueScanner struct {
	file    *valueRows
	pairs   format.Scanner[record.Sink]
	columns *columns
	salvage func(*format.Error)
}

func (s *valueScanner) Next() (format.Split[record.Sink], error) {
	split, err := s.pairs.Next()
	decode := split.Decode
	split.Decode = func(sink record.Sink) error {
		b := s.columns.newBatch(s.file.dialect, len(s.file.schema.Fields))
		defer b.release()
		err := decode(&valueSink{Sink: record.Discard, use: func(row []byte) error {
			err := s.add(b, row)
			if damage := format.Damage(err); damage != nil && s.salvage != nil {
				s.salvage(damage)
			} else if err != nil || !b.isFull() {
				return err
			}
			return b.flush(sink)
		}})
		return cmp.Or(b.flush(sink), err)
	}
	return split, err
}

// add adds a row, which must show its own quoting if it depends on that.
func (s *valueScanner) add(b *batch, row []byte) error {
	d := s.file.dialect
	e := d.measure(row)
	if d.quoting == EitherQuoting && d.dependsOnQuoting(row[:e.length], e) {
		q, best := d.likelier(row, e, d.with(Backslash).measure(row), b.width)
		if q == EitherQuoting && best != impossible {
			return ambiguous("the value %.80q depends on the quoting; add @quote=rfc, backslash or none", row)
		}
		d.quoting = q
		e = d.measure(row)
	}
	if e.broken || e.unclosed {
		return format.Errorf(format.ErrMalformed, format.NoOffset,
			"the quotes in the value %.80q do not match; @quote=none takes them as they are", row)
	}
	if b.dialect = d; !b.add(row) {
		return b.tooManyCells(row, format.NoOffset)
	}
	return nil
}

// A valueSink passes on the last bytes of each record, which are its value.
type valueSink struct {
	record.Sink
	value []byte
	use   func(row []byte) error
}

func (s *valueSink) Bytes(v []byte)   { s.value = append(s.value[:0], v...) }
func (s *valueSink) Opaque(v []byte)  { s.Bytes(v) }
func (s *valueSink) EndRecord() error { return s.use(s.value) }
