package view

import (
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"sync/atomic"
	"time"
	"weak"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/encoders/recordfiles"
	"tuskfs/store"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/recent"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// A RecordFolder gives a view's records one by one, in any order. A row is the number of records before one.
// Past the last record its methods fail with io.EOF, or with the damage that ends the records.
//
// It holds nothing that needs closing, outlives its View, and is safe for concurrent use.
type RecordFolder struct {
	view *View
	// expires is when the listing of the parts becomes too old. Until then parts that have been opened stay open.
	expires time.Time
	// all is nil for a single file.
	all    *allParts
	layout func(context.Context) (*layout, error)

	// counting is held by whoever counts more records.
	counting chan struct{}
	counted  atomic.Pointer[counts]
	// last is the record that was asked for last: each step of a path asks again. It may be huge, so it is not held.
	last atomic.Value // of weak.Pointer[Record]
}

// counts tells which parts hold the records, as far as they have been counted.
type counts struct {
	// ends has the row that follows each part.
	ends []int64
	// rows counts the records of those parts, and the first of the next part.
	rows int64
	// end is io.EOF or damage if that follows them.
	end error
}

// A Record is one version of one record.
type Record struct {
	// Key stands for the names and bytes of the files.
	Key cache.Key
	// Path and Info are the source's, as of when it was opened.
	Path string
	Info store.Info
	// Files is nil unless they were asked for.
	Files *recordfiles.Entry

	row int64
}

// RecordFolder returns the records of a view that IsFolder.
func (v *View) RecordFolder(expires time.Time) *RecordFolder {
	f := &RecordFolder{expires: expires, view: v, counting: make(chan struct{}, 1)}
	if v.parts.only == nil {
		f.all = newAllParts(v)
	}
	f.layout = lazy.Once(f.makeLayout)
	f.counted.Store(f.recallCounts())
	f.last.Store(weak.Pointer[Record]{})
	return f
}

func (f *RecordFolder) makeLayout(ctx context.Context) (*layout, error) {
	if f.all != nil {
		if _, err := f.all.plan(ctx); err != nil || f.all.layout != nil {
			return f.all.layout, err
		}
		return f.view.newLayout(nil, nil, f.view.parts.Keys)
	}
	p, err := f.openPart(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if p.Kind.Empty {
		return nil, nil
	}
	if err := p.checkKeys(ctx); err != nil {
		return nil, err
	}
	r := p.withRows(f.view.options.Rows).records()
	defer r.close()
	l, err := r.layout(ctx, nil)
	return l, p.explain(err, false)
}

// openPart opens part i with all its rows, and fails unless the user may read it.
func (f *RecordFolder) openPart(ctx context.Context, i int) (*part, error) {
	if f.all != nil {
		return f.all.openPart(ctx, i, name.AllRows())
	}
	s, err := f.view.parts.open(ctx, i)
	if err != nil {
		return nil, err
	}
	p := (&part{Source: s, recipe: f.view.recipe}).withRows(name.AllRows())
	if p.showsTextRecords() {
		if err := p.findText(ctx, nil); err != nil {
			p.Close()
			return nil, p.explain(err, false)
		}
	}
	return p, nil
}

// Count returns how many records there are, or limit if there are more. Damage comes with the count before it.
// It counts several parts at once.
func (f *RecordFolder) Count(ctx context.Context, limit int64) (int64, error) {
	if _, err := f.layout(ctx); err != nil {
		return 0, err
	}
	rows := f.view.options.Rows
	wanted := min(rows.Skip+limit, rows.Last)
	c, err := f.countTo(ctx, wanted, len(f.view.parts.Parts))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return max(min(c.rows, wanted)-rows.Skip, 0), err
}

// countTo counts until it has found some records, in up to width parts at once.
func (f *RecordFolder) countTo(ctx context.Context, wanted int64, width int) (*counts, error) {
	c := f.counted.Load()
	if c.rows >= wanted {
		return c, nil
	}
	select {
	case f.counting <- struct{}{}:
		defer func() { <-f.counting }()
	case <-ctx.Done():
		return c, ctx.Err()
	}
	defer f.keepCounts(len(f.counted.Load().ends))
	for c = f.counted.Load(); c.rows < wanted; c = f.counted.Load() {
		if c.end != nil {
			return c, c.end
		}
		if err := f.countMore(ctx, *c, wanted, width); err != nil {
			return f.counted.Load(), err
		}
	}
	return c, nil
}

// countMore goes on from c through up to width parts.
func (f *RecordFolder) countMore(ctx context.Context, c counts, wanted int64, width int) error {
	first, parts := len(c.ends), len(f.view.parts.Parts)
	limit := wanted - c.start(first)
	count := func(ctx context.Context, i int) (int64, error) { return f.countPart(ctx, first+i, limit) }
	if first == parts {
		c.end = io.EOF
		f.counted.Store(&c)
	}
	for rows, err := range inorder.Files(ctx, min(width, parts-first), count) {
		if err != nil && !format.IsDamage(err) {
			return err
		}
		c.rows, c.end = c.start(len(c.ends))+rows, err
		if err == nil && rows < limit {
			c.ends = append(c.ends, c.rows)
		}
		if f.counted.Store(new(c)); c.rows >= wanted {
			break
		}
	}
	return ctx.Err()
}

// start returns the row at which part i starts.
func (c *counts) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return c.ends[i-1]
}

func (f *RecordFolder) countPart(ctx context.Context, i int, limit int64) (int64, error) {
	p, err := f.openPart(ctx, i)
	if err != nil {
		return 0, err
	}
	defer p.Close()
	if p.Kind.Empty {
		return 0, p.explain(p.checkEmpty(ctx), p.options.Salvage)
	}
	r := p.records()
	defer r.close()
	count, err := r.countPast(ctx, limit)
	return count, p.explain(err, false)
}

// keepCounts stores the ends of the parts, if there are more than before.
func (f *RecordFolder) keepCounts(before int) {
	if ends := f.counted.Load().ends; len(ends) > before {
		f.view.parts.keep("rows", format.Cursor(nil).Append(ends...))
	}
}

func (f *RecordFolder) recallCounts() *counts {
	ends, _ := f.view.parts.recallNumbers("rows", len(f.view.parts.Parts))
	if !slices.IsSorted(ends) {
		return &counts{}
	}
	c := &counts{ends: ends}
	c.rows = c.start(len(ends))
	return c
}

// locate returns the part that holds a record, and the record's row in it.
func (f *RecordFolder) locate(ctx context.Context, row int64) (part int, rowInPart int64, err error) {
	rows := f.view.options.Rows
	if row >= rows.Last-rows.Skip {
		return 0, 0, io.EOF
	}
	row += rows.Skip
	c, err := f.countTo(ctx, row+1, 1)
	if err != nil {
		return 0, 0, err
	}
	part = sort.Search(len(c.ends), func(i int) bool { return c.ends[i] > row })
	return part, row - c.start(part), nil
}

// A Need tells how much of a record is wanted.
type Need uint8

// Each need includes those before it.
const (
	// NeedKey decodes nothing.
	NeedKey Need = iota
	NeedFiles
	// NeedAccess asks the store whether the user may still read the record's source, and it is still the same.
	NeedAccess
)

// Record returns a record. store.ErrChanged means that the folder is outdated.
func (f *RecordFolder) Record(ctx context.Context, row int64, need Need) (*Record, error) {
	last := f.last.Load().(weak.Pointer[Record]).Value()
	if last != nil && last.row == row && need < NeedAccess {
		return last, nil
	}
	i, rowInPart, err := f.locate(ctx, row)
	if err != nil {
		return nil, err
	}
	p, done, err := f.usePart(ctx, i, need == NeedAccess)
	if err != nil {
		return nil, err
	}
	defer done()
	found := &Record{Key: p.key.With(rowInPart), Path: p.Path, Info: p.File().Info().At(p.Path), row: row}
	switch {
	case need == NeedKey:
		return found, nil
	case last != nil && last.Key == found.Key:
		found.Files = last.Files
	default:
		rows := f.view.options.Rows
		start := rows.Skip + row - rowInPart
		packed, err := p.record(ctx, rowInPart, name.Rows{Skip: rows.Skip - start, Last: rows.Last - start})
		if err != nil {
			return nil, p.explain(err, false)
		}
		found.Files = recordfiles.Unpack(packed)
	}
	f.last.Store(weak.Make(found))
	return found, nil
}

// usePart returns part i, which may have been opened earlier unless it is to be fresh. The caller calls done.
func (f *RecordFolder) usePart(ctx context.Context, i int, fresh bool) (_ *packedPart, done func(), err error) {
	open := func() (*packedPart, time.Time, error) {
		shared, err := f.layout(ctx)
		if err != nil {
			return nil, time.Time{}, err
		}
		p, err := f.openPart(ctx, i)
		if err != nil {
			return nil, time.Time{}, err
		}
		var at placing
		if f.all != nil {
			at = f.all.placing(i)
		}
		at.layout = shared
		return newPackedPart(p, at), f.expires, nil
	}
	key := partOf{f, i}
	if !fresh {
		return f.view.maker.openParts.Use(key, open)
	}
	p, _, err := open()
	if err != nil {
		f.view.maker.openParts.Forget(key)
		f.last.Store(weak.Pointer[Record]{})
		return nil, nil, err
	}
	return p, p.Close, nil
}

// openParts holds the parts that records were taken from lately.
type openParts = recent.Table[partOf, *packedPart]

type partOf struct {
	folder *RecordFolder
	part   int
}
