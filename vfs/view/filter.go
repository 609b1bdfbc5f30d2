package view

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/selection"
	"tuskfs/vfs/view/kept"
	"tuskfs/vfs/view/name"
)

// A filter is that of a source's records, with the index of those that it keeps.
type filter struct {
	*selection.Filter
	kept *kept.Index
}

// newFilter returns nil if the part has all its records.
func (p *part) newFilter() *filter {
	f := selection.NewFilter(p.options.Where, p.options.Grep, p.output.encoder.Form)
	if f == nil {
		return nil
	}
	key := p.recordKey().With("kept", p.withRows(name.AllRows()).optionsKey(name.Filter), p.output.isText())
	return &filter{f, kept.NewIndex(p.entry(key))}
}

// filtersLeft returns the filters for the records of part i: those that its partitions have not met.
func (a *allParts) filtersLeft(i int) (conditions []name.Condition, texts []string) {
	conditions, at := a.columnConditions(), a.placing(i)
	for c := range conditions {
		conditions[c].Key = selection.StoredKey(conditions[c].Key, at.keys)
	}
	return conditions, slices.DeleteFunc(slices.Clone(a.options.Grep), func(text string) bool {
		return slices.ContainsFunc(at.values, func(value *string) bool {
			return value != nil && strings.Contains(*value, text) && record.IsText([]byte(*value))
		})
	})
}

// columnConditions returns a new list of the conditions that are not about partition folders.
func (v *View) columnConditions() []name.Condition {
	isMet := func(c name.Condition) bool { return slices.Contains(v.parts.Partitioned, c.Key) }
	return slices.DeleteFunc(slices.Clone(v.options.Where), isMet)
}

// A recordSplit gives the records of a split that the view has. Its Row and Rows count all that are stored.
type recordSplit struct {
	storedSplit
	// rowOf returns the row of a record that Decode has given, after i others.
	rowOf func(i int) int64
}

// scan returns a function that gives each split of the selected records, and then io.EOF.
func (r *records) scan(ctx context.Context, f *recordFile, from format.Cursor) (func() (recordSplit, error), error) {
	rows, err := r.storedRows(ctx, f)
	if err != nil || rows.Skip >= rows.Last {
		return func() (recordSplit, error) { return recordSplit{}, io.EOF }, err
	}
	return r.scanFiltered(ctx, f, rows, from)
}

// scanFiltered is scan for those of some stored rows that the filter keeps, which it adds to their index.
func (r *records) scanFiltered(
	ctx context.Context, f *recordFile, rows name.Rows, from format.Cursor,
) (func() (recordSplit, error), error) {
	next, err := r.scanStored(ctx, f, rows, from)
	// The rows from passed on have not been in a split. That is unknown at a cursor.
	passed := rows.Skip
	if from != nil {
		passed = name.NoLimit
	}
	return func() (recordSplit, error) {
		split, err := next()
		within := name.Rows{Skip: max(split.Row, rows.Skip), Last: min(split.Row+split.Rows, rows.Last)}
		switch {
		case r.filter == nil:
			return recordSplit{split, func(i int) int64 { return within.Skip + int64(i) }}, err
		case errors.Is(err, io.EOF):
			r.filter.kept.Add(name.Rows{Skip: passed, Last: rows.Last}, nil)
		case err == nil && split.Rows > 0:
			r.filter.kept.Add(name.Rows{Skip: passed, Last: within.Skip}, nil) // Statistics have ruled them out.
			passed = within.Last
			return r.filter.sift(split, within), nil
		}
		return recordSplit{storedSplit: split}, err
	}, err
}

// sift returns what the filter keeps of a split that gives some rows.
func (f *filter) sift(split storedSplit, rows name.Rows) recordSplit {
	tally := new(selection.Tally)
	decode := f.Keep(split.Decode, tally)
	split.Decode = func(sink record.Sink) error {
		if f.kept.HasNone(rows) {
			return nil
		}
		err := decode(sink)
		if err == nil {
			f.kept.Add(rows, tally.Kept)
		} else if n := len(tally.Kept); n > 0 {
			f.kept.Add(name.Rows{Skip: rows.Skip, Last: rows.Skip + tally.Kept[n-1] + 1}, tally.Kept)
		}
		return err
	}
	return recordSplit{split, func(i int) int64 { return rows.Skip + tally.Kept[i] }}
}

// storedRows returns the stored records among which the filter keeps just those that @rows asks for.
// Damage that comes after the first of them is left for their reader to meet.
func (r *records) storedRows(ctx context.Context, f *recordFile) (name.Rows, error) {
	wanted := r.options.Rows
	if r.filter == nil || wanted == name.AllRows() {
		return wanted, nil
	}
	limit := wanted.Last
	if limit == name.NoLimit {
		limit = wanted.Skip + 1
	}
	count, err := r.countKept(ctx, f, limit)
	if count <= wanted.Skip || err != nil && !format.IsDamage(err) {
		return name.Rows{}, err
	}
	rows := name.Rows{Skip: r.filter.kept.Row(wanted.Skip), Last: name.NoLimit}
	if count == wanted.Last {
		rows.Last = r.filter.kept.Row(count-1) + 1
	}
	return rows, nil
}

// countKept returns how many records the filter keeps, or limit if it keeps more. It goes on where their index
// ends, and reads only the columns that the filter needs.
func (r *records) countKept(ctx context.Context, f *recordFile, limit int64) (int64, error) {
	end, count := r.filter.kept.Known()
	if count >= limit || end == name.NoLimit {
		return min(count, limit), nil
	}
	narrow := *f
	if f.schema.Kind == record.Struct {
		narrow.request.Columns = []string{}
		r.filter.Hint(&narrow.request, f.schema)
	}
	scan := func(ctx context.Context) (func() (recordSplit, error), error) {
		return r.scanFiltered(ctx, &narrow, name.Rows{Skip: end, Last: name.NoLimit}, nil)
	}
	sift := func(split recordSplit) (struct{}, error) { return struct{}{}, asDamage(split.Decode(record.Discard)) }
	var err error
	for _, err = range eachSplit(ctx, r.maker.Scheduler, scan, sift) {
		if _, count = r.filter.kept.Known(); count >= limit {
			return limit, nil
		}
	}
	_, count = r.filter.kept.Known()
	return min(count, limit), cmp.Or(err, ctx.Err())
}
