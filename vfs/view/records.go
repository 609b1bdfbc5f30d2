package view

import (
	"cmp"
	"context"
	"errors"
	"io"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/decoders/unions"
	"tuskfs/internal/panics"
	"tuskfs/selection"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
	"tuskfs/vfs/view/splitindex"
)

// fewRows is the most records whose bytes are cached between their survey and their encoding.
const fewRows = 1000

// records is the records of a source that a view's options select.
type records struct {
	*part
	// unpacked is the bytes to decode if they are not just the stored ones, and otherwise nil.
	unpacked lazy.Content
	open     func(context.Context) (*recordFile, error)
	splits   *splitindex.Keeper
	// filter is nil if there is none.
	filter *filter
	// encoded is set by encode.
	encoded *lazy.Pieces
	// unindexed keeps the scans out of the index, because they start at a section.
	unindexed bool
}

// A recordFile is a source whose header or footer has been read.
type recordFile struct {
	format.File
	// stored is the file as its format opened it.
	stored  format.File
	request format.Request
	schema  *record.Type
}

// records returns the selected records of a source that shows records. The caller closes them, or their encoding.
func (p *part) records() *records {
	r := &records{part: p, splits: splitindex.NewKeeper(p.entry(p.storedKey().With("splits")))}
	switch {
	case p.showsTextRecords():
		r.unpacked = p.unpackedText()
	case p.Kind.Codec != codec.None:
		r.unpacked = p.decompressed()
	}
	r.open, r.filter = lazy.Once(r.openFile), p.newFilter()
	return r
}

func (r *records) close() {
	if r.filter != nil {
		r.filter.kept.Store()
	}
	if r.splits.Store(); r.unpacked != nil {
		r.unpacked.Close()
	}
}

func (r *records) input(ctx context.Context) format.Source {
	if r.unpacked != nil {
		return contentInput{ctx, r.unpacked}
	}
	if rows := r.options.Rows; rows.Last-rows.Skip <= fewRows && r.needsSurvey() && r.filter == nil && !r.unindexed {
		return r.RereadInput(ctx)
	}
	return r.Input(ctx)
}

func (r *records) openFile(ctx context.Context) (f *recordFile, err error) {
	o := r.options
	f = &recordFile{request: format.Request{AsText: r.output.isText()}}
	if r.Kind.Codec == codec.None { // otherwise unpacked holds only the range
		f.request.Range, _ = r.byteRange()
	}
	if o.Salvage {
		f.request.Salvage = func(damage *format.Error) { r.logSkipped(damage) }
	}
	if o.Message != "" {
		if f.request.Payload, err = r.maker.Messages.Payload(o.Message); err != nil {
			return nil, err
		}
	}
	if f.File = r.decoding.opened; f.File == nil {
		if f.File, err = r.format().Open(r.input(ctx)); err != nil {
			return nil, err
		}
	}
	if f.stored = f.File; r.format().StableSplits && !r.unindexed {
		f.File = r.splits.Indexed(f.File)
	}
	if r.showsUnionsAsStructs() {
		f.File = unions.AsStructs(f.File)
	}
	if r.Adapter != nil {
		if f.File, err = r.Adapter.Adapt(ctx, f.File, r.input(ctx)); err != nil {
			return nil, err
		}
	}
	if f.File, err = r.withNames(f.File, r.input(ctx), f.request); err != nil {
		return nil, err
	}
	f.schema = f.Schema(f.request)
	f.request.Columns = r.selection().Wanted(f.schema)
	if r.filter != nil {
		r.filter.Hint(&f.request, f.schema)
	}
	return f, nil
}

func (f *recordFile) scanMemory() int64 {
	if holder, ok := f.stored.(format.Holder); ok {
		return holder.ScanMemory(f.request)
	}
	return 0
}

type storedSplit = format.Split[record.Sink]

// scanStored returns a function that gives each split of some stored records, and then io.EOF.
func (r *records) scanStored(
	ctx context.Context, f *recordFile, rows name.Rows, from format.Cursor,
) (func() (storedSplit, error), error) {
	request := f.request
	request.SkipRows = rows.Skip
	scanner, err := f.Scan(r.input(ctx), request, from)
	_, more := r.byteRange()
	return func() (storedSplit, error) {
		for more && ctx.Err() == nil {
			split, err := scanner.Next()
			if format.IsDamage(err) && r.options.Salvage {
				r.logSkipped(err)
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
		return storedSplit{}, cmp.Or(ctx.Err(), io.EOF)
	}, err
}

// trimSplit leaves out the records of a split that lie outside rows.
func trimSplit(split storedSplit, rows name.Rows) storedSplit {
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

// index returns what is known of the splits, where it numbers the records as scanStored does.
func (r *records) index(f *recordFile) splitindex.Index {
	if _, holdsAny := r.byteRange(); !holdsAny || r.Adapter != nil { // A table may have deleted some.
		return splitindex.Index{}
	}
	return r.splits.Index(f.request)
}

// count returns how many records the source has, or limit if there are more. Only a filter decodes any.
func (r *records) count(ctx context.Context, limit int64) (int64, error) {
	count, err := r.countPast(ctx, limit)
	return min(count, limit), err
}

// countPast is count, but gives as many records past limit as it happens to know of.
func (r *records) countPast(ctx context.Context, limit int64) (int64, error) {
	f, err := r.open(ctx)
	if err != nil {
		return 0, err
	}
	if r.filter != nil {
		_, err := r.countKept(ctx, f, limit)
		_, count := r.filter.kept.Known()
		return count, err
	}
	if rows := f.Info().Rows; rows != nil && !r.options.Salvage && r.options.Split == nil {
		return *rows, nil
	}
	index := r.index(f)
	count := index.Rows()
	if index.Complete || count >= limit {
		return count, nil
	}
	ctx, endPass := r.maker.Scheduler.StartPass(ctx)
	defer endPass()
	err = panics.Guard(func() error {
		next, err := r.scan(ctx, f, index.CursorBefore(count))
		for err == nil && count < limit {
			var split recordSplit
			if err = lazy.Pace(ctx); err == nil {
				split, err = next()
			}
			count = max(count, split.Row+split.Rows)
		}
		return err
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return count, err
}
