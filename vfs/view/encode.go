package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"syscall"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/selection"
	"tuskfs/selection/shape"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

func (r recipe) selection() selection.Options {
	o := r.options
	return selection.Options{
		Form: r.output.encoder.Form, PreferMicros: r.output.encoder.PreferMicros,
		Columns: o.Cols, Drop: o.Drop, Typed: o.Typed, Source: o.Source, Flat: o.Flat,
		KeepBinary: r.output.Ext == RecordsExt,
	}
}

// A layout is a view's columns and the way to write them.
type layout struct {
	*selection.Layout
	encoders.Encoder
}

// A placing tells how a part's records fit into a folder's view. The zero placing is for a file alone.
type placing struct {
	// layout, if set, is shared by all parts. A part then has no header.
	layout *layout
	// keys and values are the part's partition columns.
	keys   []string
	values []*string
	// dir is the folder of the view.
	dir string
}

// file returns the part's name for @source, or nothing without that option.
func (p *part) file(at placing) string {
	if !p.options.Source {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(p.Path, cmp.Or(at.dir, path.Dir(p.Path))), "/")
}

func (p placing) key() string {
	var text []byte
	if p.layout != nil {
		text = append(text, p.layout.Key()...)
	}
	for i, value := range p.values {
		if text = fmt.Appendf(text, " %q", p.keys[i]); value != nil {
			text = fmt.Appendf(text, "=%q", *value)
		}
	}
	return string(text)
}

// encode returns the encoded records. It closes r with itself.
func (r *records) encode(at placing) lazy.Content {
	pieces := r.pieces(r.encodingKey(at), lazy.Records, r.encodingScan(at))
	r.encoded = pieces
	return lazy.WithClose(r.explained(pieces, false), func() {
		pieces.Close()
		r.close()
	})
}

// encodingKey stands for the encoded records.
func (p *part) encodingKey(at placing) cache.Key {
	return p.recordKey().With(p.optionsKey(name.Encode), at.key(), p.file(at))
}

func (r *records) encodingScan(at placing) lazy.ScanFunc {
	layOut := lazy.Once(func(ctx context.Context) (*layout, error) {
		if at.layout != nil {
			return at.layout, nil
		}
		return r.layout(ctx, at.keys)
	})
	return func(ctx context.Context, from format.Cursor) (byteScanner, error) {
		f, err := r.open(ctx)
		if err != nil {
			return nil, err
		}
		out := &encodingScanner{schema: f.schema, values: at.values, file: r.file(at), noted: r.output.encoder.HasTrailer}
		if out.layout, err = layOut(ctx); err != nil {
			return nil, err
		}
		if from == nil && at.layout == nil {
			out.header = out.layout.Header()
		}
		out.next, err = r.scan(ctx, f, from)
		return lazy.Holding(out, f.scanMemory()), err
	}
}

// layout lays out the records by themselves.
func (r *records) layout(ctx context.Context, partitionKeys []string) (*layout, error) {
	if !r.needsSurvey() {
		return r.newLayout(nil, nil, partitionKeys)
	}
	survey, err := r.survey(ctx, partitionKeys)
	return r.newLayout(survey, err, partitionKeys)
}

// newLayout lays out a view. Damage that cut the survey short is left for the reader to meet after the good records.
func (r recipe) newLayout(survey *shape.Survey, surveyErr error, keys []string) (*layout, error) {
	if surveyErr != nil && !format.IsDamage(surveyErr) {
		return nil, surveyErr
	}
	l := &layout{}
	var err error
	if l.Layout, err = selection.NewLayout(r.selection(), survey, keys); err == nil {
		l.Encoder, err = r.output.encoder.Open(l.Layout, encoders.Options{Excel: r.options.Excel})
	}
	if err = asDamage(err); err != nil && !format.IsDamage(err) {
		err = cmp.Or[error](surveyErr, optionError{err})
	}
	return l, err
}

// An optionError is an option that turns out not to fit the data, such as an unknown column.
type optionError struct{ error }

func (optionError) Unwrap() error { return syscall.EINVAL }

// asDamage makes damage of an encoder's refusal of some record, for which it knows no offset.
func asDamage(err error) error {
	for _, kind := range []error{format.ErrLimit, format.ErrMalformed} {
		if errors.Is(err, kind) && !format.IsDamage(err) {
			return format.Errorf(kind, format.NoOffset, "%s", strings.TrimPrefix(err.Error(), kind.Error()+": "))
		}
	}
	return err
}

// An encodingScanner turns splits of records into splits of bytes.
type encodingScanner struct {
	next   func() (recordSplit, error)
	header []byte // still to be written
	layout *layout
	schema *record.Type
	values []*string
	file   string
	noted  bool // the index must keep each chunk's note
}

func (r *encodingScanner) Next() (format.Split[io.Writer], error) {
	if header := r.header; len(header) > 0 {
		r.header = nil
		return constantSplit(header), nil
	}
	split, err := r.next()
	encode := func(w io.Writer) ([]byte, error) {
		from := r.layout.From(selection.Origin{File: r.file, Row: split.rowOf})
		note, err := r.layout.Chunk(w, from.Select(r.schema, r.values, split.Decode))
		return note, asDamage(err)
	}
	if r.noted {
		return format.Split[io.Writer]{Cursor: split.Cursor, Decode: lazy.WithNote(encode)}, err
	}
	return format.Split[io.Writer]{Cursor: split.Cursor, Decode: func(w io.Writer) error {
		_, err := encode(w)
		return err
	}}, err
}

func constantSplit(data []byte) format.Split[io.Writer] {
	return format.Split[io.Writer]{Decode: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}
