package vfs

import (
	"cmp"
	"context"
	"errors"
	"io"

	"tuskfs/cache"
	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/encoders/csv"
	"tuskfs/encoders/jsonl"
	"tuskfs/encoders/schemajson"
	"tuskfs/encoders/txt"
	"tuskfs/selection"
	"tuskfs/vfs/lazy"
	"tuskfs/vfs/viewname"
)

// records is the records of a source that a view's options select.
type records struct {
	source  *source
	options viewname.Options
	// unpacked is the source's bytes if it is compressed as a whole, and otherwise nil.
	unpacked lazy.Content
	open     func(context.Context) (*recordFile, error)
}

// A recordFile is a source whose header or footer has been read.
type recordFile struct {
	format.File
	request format.Request
	schema  *record.Type
}

// records returns the selected records of a source that has a format. The caller closes them, or their view.
func (s *source) records(o viewname.Options) *records {
	r := &records{source: s, options: o}
	if s.kind.Codec != codec.None {
		r.unpacked = s.decompressed()
	}
	r.open = lazy.Once(r.openFile)
	return r
}

func (r *records) close() {
	if r.unpacked != nil {
		r.unpacked.Close()
	}
}

// key stands for the selected records.
func (r *records) key() cache.Key {
	o, split := r.options, format.Range{Length: -1}
	if o.Split != nil {
		split = *o.Split
	}
	return r.source.key.With(split, o.Rows, o.Salvage, r.source.fs.messageKey(o))
}

func (r *records) input(ctx context.Context) format.Source {
	if r.unpacked != nil {
		return contentInput(ctx, r.unpacked)
	}
	return r.source.rawInput(ctx)
}

func (r *records) openFile(ctx context.Context) (*recordFile, error) {
	s, o := r.source, r.options
	f := &recordFile{request: format.Request{SkipRows: o.Rows.Skip, AsText: o.Ext == viewname.Text}}
	f.request.Range, _ = s.narrow(o.Split)
	if o.Salvage {
		f.request.Salvage = func(damage *format.Error) { s.logSkipped(damage) }
	}
	return f, lazy.Guard(func() (err error) {
		if o.Message != "" {
			if f.request.Payload, err = s.fs.messages.Payload(o.Message); err != nil {
				return err
			}
		}
		if f.File, err = s.kind.Format().Open(r.input(ctx)); err != nil {
			return err
		}
		f.schema = f.Schema(f.request)
		f.request.Columns = renderOptions(o).Wanted(f.schema)
		return nil
	})
}

var outputs = map[viewname.Ext]encoders.Output{
	viewname.JSONL: jsonl.Output, viewname.CSV: csv.Output, viewname.TSV: csv.TabOutput,
	viewname.Text: txt.Output, viewname.Schema: schemajson.Output,
}

func renderOptions(o viewname.Options) selection.Options {
	return selection.Options{Form: outputs[o.Ext].Form, Columns: o.Cols, Drop: o.Drop, Typed: o.Typed, Flat: o.Flat}
}

type recordSplit = format.Split[record.Sink]

// scan returns a function that gives the splits of the selected records in turn, and then io.EOF.
func (r *records) scan(ctx context.Context, f *recordFile, from format.Cursor) (func() (recordSplit, error), error) {
	scanner, err := f.Scan(r.input(ctx), f.request, from)
	_, more := r.source.narrow(r.options.Split)
	rows := r.options.Rows
	return func() (recordSplit, error) {
		for more && ctx.Err() == nil {
			split, err := scanner.Next()
			if format.IsDamage(err) && r.options.Salvage {
				r.source.logSkipped(err)
				break
			}
			if err != nil {
				return split, err
			}
			end := split.Row + split.Rows
			if more = end < rows.Last; split.Row < rows.Last && (end > rows.Skip || rows.Skip == 0) {
				return trimSplit(split, rows), nil
			}
		}
		return recordSplit{}, cmp.Or(ctx.Err(), io.EOF)
	}, err
}

// trimSplit leaves out the records of a split that lie outside rows.
func trimSplit(split recordSplit, rows viewname.Rows) recordSplit {
	if split.Row >= rows.Skip && split.Row+split.Rows < rows.Last {
		return split
	}
	decode, skip := split.Decode, max(rows.Skip-split.Row, 0)
	split.Decode = func(sink record.Sink) error {
		if err := decode(selection.Slice(sink, skip, rows.Last-split.Row-skip)); !errors.Is(err, selection.ErrEnough) {
			return err
		}
		return nil
	}
	return split
}

// count returns how many records there are, or limit if there are more. It decodes none.
func (r *records) count(ctx context.Context, limit int64) (int64, error) {
	f, err := r.open(ctx)
	if err != nil {
		return 0, err
	}
	if rows := f.Info().Rows; rows != nil && !r.options.Salvage {
		return min(*rows, limit), nil
	}
	var count int64
	err = lazy.Guard(func() error {
		next, err := r.scan(ctx, f, nil)
		for err == nil && count < limit {
			var split recordSplit
			split, err = next()
			count = max(count, split.Row+split.Rows)
		}
		return err
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return min(count, limit), err
}
