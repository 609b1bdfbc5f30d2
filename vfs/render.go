package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/selection"
	"tuskfs/selection/shape"
	"tuskfs/vfs/lazy"
	"tuskfs/vfs/viewname"
)

// A table is the whole that a file's records are part of. The zero table is the file alone.
type table struct {
	// layout, if set, is shared by all parts. A part then has no header.
	layout *encodedLayout
	// keys and values are the part's partition columns.
	keys   []string
	values []*string
}

func (t table) key() string {
	text := fmt.Sprintf("%q", t.keys)
	if t.layout != nil {
		text += t.layout.Key()
	}
	for _, value := range t.values {
		if value == nil {
			text += " null"
		} else {
			text += fmt.Sprintf(" %q", *value)
		}
	}
	return text
}

// view returns the rendered records. It closes r with itself.
func (r *records) view(t table) lazy.Content {
	layout := lazy.Once(func(ctx context.Context) (*encodedLayout, error) {
		if t.layout != nil {
			return t.layout, nil
		}
		return r.layout(ctx, t.keys)
	})
	key := r.key().With(outputs[r.options.Ext].Name, r.options.Excel, renderOptions(r.options).String(), t.key())
	view := r.source.view(key, func(ctx context.Context, from format.Cursor) (byteScanner, error) {
		f, err := r.open(ctx)
		if err != nil {
			return nil, err
		}
		out := &renderer{schema: f.schema, values: t.values}
		if out.layout, err = layout(ctx); err != nil {
			return nil, err
		}
		if from == nil && t.layout == nil {
			out.header = out.layout.Header()
		}
		out.next, err = r.scan(ctx, f, from)
		return out, err
	})
	return lazy.WithClose(r.source.ending(view, false), func() {
		view.Close()
		r.close()
	})
}

// layout lays out the records by themselves.
func (r *records) layout(ctx context.Context, partitionKeys []string) (*encodedLayout, error) {
	if !needsSurvey(r.options) {
		return newLayout(r.options, nil, nil, partitionKeys)
	}
	survey, err := r.survey(ctx, partitionKeys)
	return newLayout(r.options, survey, err, partitionKeys)
}

// An encodedLayout is a view's columns and the way to write them.
type encodedLayout struct {
	*selection.Layout
	encoders.Encoder
}

// newLayout lays out a view. Damage that cut the survey short is left for the reader to meet after the good records.
func newLayout(o viewname.Options, survey *shape.Survey, surveyErr error, keys []string) (*encodedLayout, error) {
	if surveyErr != nil && !format.IsDamage(surveyErr) {
		return nil, surveyErr
	}
	l := &encodedLayout{}
	var err error
	if l.Layout, err = selection.NewLayout(renderOptions(o), survey, keys); err == nil {
		l.Encoder, err = outputs[o.Ext].Open(l.Layout, encoders.Options{Excel: o.Excel})
	}
	if err = asDamage(err); err != nil && !format.IsDamage(err) {
		err = cmp.Or[error](surveyErr, optionError{err})
	}
	return l, err
}

// An optionError is an option that turns out not to fit the data, such as an unknown column.
type optionError struct{ error }

func (optionError) Unwrap() error { return syscall.EINVAL }

// asDamage makes damage of a renderer's refusal of some record, for which it knows no offset.
func asDamage(err error) error {
	for _, kind := range []error{format.ErrLimit, format.ErrMalformed} {
		if errors.Is(err, kind) && !format.IsDamage(err) {
			return format.Errorf(kind, format.NoOffset, "%s", strings.TrimPrefix(err.Error(), kind.Error()+": "))
		}
	}
	return err
}

// A renderer turns splits of records into splits of text.
type renderer struct {
	next   func() (recordSplit, error)
	header []byte // still to be written
	layout *encodedLayout
	schema *record.Type
	values []*string
}

func (r *renderer) Next() (format.Split[io.Writer], error) {
	if header := r.header; len(header) > 0 {
		r.header = nil
		return constantSplit(header), nil
	}
	split, err := r.next()
	return format.Split[io.Writer]{Cursor: split.Cursor, Decode: func(w io.Writer) error {
		_, err := r.layout.Chunk(w, r.layout.Select(r.schema, r.values, split.Decode))
		return asDamage(err)
	}}, err
}

func constantSplit(data []byte) format.Split[io.Writer] {
	return format.Split[io.Writer]{Decode: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}
