package view

import (
	"context"
	"io"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/vfs/readahead"
	"tuskfs/vfs/source"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// A part is a source, with the options that select its share of a view.
// Closing a Content that is made from it leaves the source open.
type part struct {
	*source.Source
	recipe
	decoding decoding
}

// withRows returns the part with other rows selected.
func (p *part) withRows(rows name.Rows) *part {
	other := *p
	other.options.Rows = rows
	return &other
}

// alone returns the view that has no other part.
func (p *part) alone(ctx context.Context, viewKey cache.Key) (lazy.Content, error) {
	if p.showsTextRecords() {
		if err := p.findText(ctx, nil); err != nil {
			return nil, p.explain(err, false)
		}
	}
	if err := p.checkKeys(ctx); err != nil {
		return nil, err
	}
	switch {
	case p.output.describe != nil:
		return p.output.describe(p, viewKey), nil
	case p.showsRecords():
		return p.records().encode(placing{}), nil
	default:
		return p.text(), nil
	}
}

// showsRecords tells whether the view is made from the source's records, and not from its bytes.
func (p *part) showsRecords() bool {
	f := p.Kind.Format()
	return !p.Kind.Empty && p.output.Has(name.Data) && (!p.output.isText() || f != nil && f.HasText)
}

// byteRange turns @split into the range to read, which is nil for all. It reports false for one that holds nothing.
func (p *part) byteRange() (*format.Range, bool) {
	switch split := p.options.Split; {
	case split == nil:
		return nil, true
	case split.Length == 0:
		return nil, false
	case !p.Splittable():
		return nil, split.Start == 0
	default:
		return split, true
	}
}

// entry returns where an index of the source is kept on this machine.
func (p *part) entry(key cache.Key) lazy.Entry {
	return lazy.Entry{Cache: p.maker.Cache, Key: key, Volatile: p.Volatile()}
}

// sharedEntry is entry for an index that other machines may use too.
func (p *part) sharedEntry(key cache.Key) lazy.Entry {
	entry := p.entry(key)
	if p.maker.Share != nil && !entry.Volatile {
		entry.Shared = p.maker.Share.Entry(key, p.Path, p.Info)
	}
	return entry
}

type byteScanner = format.Scanner[io.Writer]

func (p *part) pieces(key cache.Key, layer lazy.Layer, scan lazy.ScanFunc) *lazy.Pieces {
	return p.maker.Scheduler.Open(p.sharedEntry(key), layer, scan)
}

// decompressed returns the bytes of a source that is compressed as a whole.
func (p *part) decompressed() *lazy.Pieces {
	const usualRatio = 64 // A small file seldom fills the window that it asks for.
	scan := func(ctx context.Context, from format.Cursor) (byteScanner, error) {
		scanner, err := p.Kind.Codec.Scan(p.Input(ctx), from)
		return lazy.Holding(scanner, min(p.Kind.ScanMemory, usualRatio*p.Size)), err
	}
	return p.pieces(p.Key.With("decompressed"), lazy.Decompression, scan)
}

// stored is a source's own bytes as Content, read ahead.
type stored struct {
	source *source.Source
	ahead  *readahead.Reader
}

func (p *part) stored() lazy.Content {
	return stored{p.Source, readahead.New(p.Source, p.Size, p.maker.Cache)}
}

func (s stored) Slice(ctx context.Context, off int64) (cache.Value, error) {
	data, err := s.source.Cached(ctx, s.ahead, off)
	return cache.Value{Bytes: data}, err
}

func (s stored) Size(context.Context) (int64, error) { return s.source.Size, nil }

func (s stored) Close() { s.ahead.Close() }

// A contentInput gives a decoder some Content, read under one context.
type contentInput struct {
	ctx     context.Context
	content lazy.Content
}

func (in contentInput) ReadAt(p []byte, off int64) (int, error) {
	return lazy.ReadAt(in.ctx, in.content, p, off)
}

func (in contentInput) Size() (int64, error) { return in.content.Size(in.ctx) }
