package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/encoders/recordfiles"
	"tuskfs/internal/panics"
	"tuskfs/store"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
	"tuskfs/vfs/view/splitindex"
)

const (
	// A source whose splits are not known is cut into batches of about batchBytes, with at most batchRows records.
	batchBytes = 4 << 20
	batchRows  = 4096
	// maxStretch is how many times longer they can become.
	maxStretch = 64
)

// A batchMemory bounds what the batches that are being decoded take together.
type batchMemory struct {
	setUp sync.Once
	free  *semaphore.Weighted
}

// take waits for room. A batch that needs more than there is gets all of it.
func (m *batchMemory) take(ctx context.Context, bytes int64) (giveBack func(), err error) {
	const total = 96 << 20
	m.setUp.Do(func() { m.free = semaphore.NewWeighted(total) })
	bytes = min(bytes, total)
	return func() { m.free.Release(bytes) }, m.free.Acquire(ctx, bytes)
}

// A packedPart gives single records of a source, as recordfiles packs them.
type packedPart struct {
	*part
	at placing
	// key stands for all the packed records.
	key cache.Key
	// index is what was last seen of the source's splits.
	index atomic.Pointer[splitindex.Index]
	open  func(context.Context) (*recordFile, error)
}

// A batch is the records that are decoded together when one of them is wanted. They are cached in pieces.
type batch struct {
	rows name.Rows
	// section is set if the batch is one. That is as quick to fetch again as to read from a disk.
	section format.Cursor
	// stretch is set if the batch does not follow the index.
	stretch int64
}

func newPackedPart(p *part, at placing) *packedPart {
	packed := &packedPart{part: p, at: at, key: p.encodingKey(at)}
	packed.index.Store(&splitindex.Index{})
	packed.open = lazy.Once(func(ctx context.Context) (*recordFile, error) {
		r := p.records()
		defer r.close()
		return r.open(ctx)
	})
	return packed
}

// batchOf returns the shortest batch that can be decoded on its own and holds a record.
func (p *packedPart) batchOf(ctx context.Context, f *recordFile, row int64) (batch, error) {
	if len(p.options.Where)+len(p.options.Grep) == 0 {
		return p.storedBatch(f, row), nil
	}
	r := p.reopened(f, name.AllRows())
	defer r.close()
	if count, err := r.count(ctx, row+1); count <= row {
		return batch{}, cmp.Or(err, p.lost(row))
	}
	kept := r.filter.kept
	b := p.storedBatch(f, kept.Row(row))
	end, _ := kept.Known()
	b.rows = name.Rows{Skip: kept.Before(b.rows.Skip), Last: kept.Before(min(b.rows.Last, end))}
	return b, nil
}

// reopened returns some of the records, without reading the header or footer again. They count their own Fetched.
func (p *packedPart) reopened(f *recordFile, rows name.Rows) *records {
	some := p.withRows(rows)
	some.Source, some.decoding.opened = new(*p.Source), f.stored
	some.Fetched = new(atomic.Int64)
	return some.records()
}

func (p *packedPart) lost(row int64) error {
	return fmt.Errorf("%s no longer has record %d: %w", p.Path, row+1, store.ErrChanged)
}

// storedBatch is batchOf for rows that count all records, whatever a filter keeps.
func (p *packedPart) storedBatch(f *recordFile, row int64) batch {
	split, known := p.index.Load().Holding(row)
	if !known {
		r := p.records()
		defer r.close()
		p.index.Store(new(r.index(f)))
		split, known = p.index.Load().Holding(row)
	}
	if !known {
		rows := int64(batchRows)
		if stated := f.Info().Rows; stated != nil {
			rows = min(*stated/(p.Size/batchBytes+1)+1, rows)
		}
		stretch := p.stretch()
		rows *= stretch
		return batch{rows: name.Rows{Skip: row - row%rows, Last: row - row%rows + rows}, stretch: stretch}
	}
	if section, ok := split.Sections.Holding(row - split.Row); ok {
		first := split.Row + section.Row
		return batch{rows: name.Rows{Skip: first, Last: first + section.Rows}, section: section.Cursor}
	}
	return batch{rows: name.Rows{Skip: split.Row, Last: split.Row + split.Rows}}
}

// stretch tells how many times longer than usual the source's batches are.
func (p *packedPart) stretch() (times int64) {
	stored, _ := p.entry(p.key.With("stretch")).Get()
	_, _ = format.Cursor(stored).Take(&times) // There is none at first.
	return max(times, 1)
}

// stretchTo makes batches about as long as what one had to fetch, as far as the cache can keep them. Otherwise
// a Parquet page with a thousand images would be fetched again for every few of them.
func (p *packedPart) stretchTo(fetched int64, class cache.Class) {
	times := min(fetched, p.maker.Cache.Capacity(class)/4, maxStretch*batchBytes) / batchBytes
	if times >= 4*p.stretch() {
		p.entry(p.key.With("stretch")).Put(format.Cursor(nil).Append(1 << bits.Len64(uint64(times-1))))
	}
}

// record returns a record that the source is known to have. It decodes none outside shown, which the layout may not fit.
func (p *packedPart) record(ctx context.Context, row int64, shown name.Rows) ([]byte, error) {
	f, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	b, err := p.batchOf(ctx, f, row)
	if err != nil {
		return nil, err
	}
	b.rows = name.Rows{Skip: max(b.rows.Skip, shown.Skip), Last: min(b.rows.Last, shown.Last)}
	k := &pieceKeeper{cache: p.maker.Cache, key: p.key.With(b.rows), class: cache.Data, wanted: row - b.rows.Skip}
	if p.Volatile() || b.section != nil {
		k.class = cache.Volatile
	}
	decode := func() ([]byte, error) {
		err := panics.Guard(func() error { return p.decode(ctx, f, b, k) })
		return k.ends, err
	}
	ends, err := k.cache.Load(ctx, k.key, k.class, decode)
	if k.found == nil && err == nil && !k.recall(ends) {
		_, err = decode()
	}
	if k.found != nil { // Damage may follow it.
		return k.found, nil
	}
	return nil, cmp.Or(err, p.lost(row))
}

func (p *packedPart) decode(ctx context.Context, f *recordFile, b batch, k *pieceKeeper) error {
	memory := int64(1 << 20)
	if b.section == nil {
		memory = f.scanMemory() + (1+b.stretch)*batchBytes
	}
	giveBack, err := p.maker.batchMemory.take(ctx, memory)
	if err != nil {
		return err
	}
	defer giveBack()
	r := p.reopened(f, b.rows)
	defer r.close()
	r.unindexed = b.section != nil
	scanner, err := r.encodingScan(p.at)(ctx, b.section)
	for err == nil {
		var split format.Split[io.Writer]
		if split, err = scanner.Next(); err == nil {
			err = split.Decode(k)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if b.stretch > 0 {
		p.stretchTo(r.Fetched.Load(), k.class)
	}
	return nil
}

// A pieceKeeper caches each write of a batch's records as a piece, and picks out one record.
type pieceKeeper struct {
	cache *cache.Cache
	key   cache.Key
	class cache.Class
	// wanted is the record's row in the batch.
	wanted int64
	found  []byte

	rows int64
	// ends has the row that follows each piece. It is cached under the batch's key.
	ends format.Cursor
}

func (k *pieceKeeper) Write(packed []byte) (int, error) {
	piece, first := slices.Clone(packed), k.rows
	k.rows = k.pick(piece, first)
	k.ends = k.ends.Append(k.rows)
	k.cache.Put(k.key.With(first, k.rows), k.class, piece)
	return len(packed), nil
}

// pick looks for the wanted record in a piece that starts at a row, and returns the row that follows the piece.
func (k *pieceKeeper) pick(piece []byte, row int64) int64 {
	for record := range recordfiles.Records(piece) {
		if row == k.wanted {
			k.found = record
		}
		row++
	}
	return row
}

// recall takes the record from the cache, and tells whether it was there.
func (k *pieceKeeper) recall(ends format.Cursor) bool {
	var first, end int64
	for err := error(nil); end <= k.wanted; {
		first = end
		if ends, err = ends.Take(&end); err != nil {
			return false
		}
	}
	piece, _ := k.cache.Get(k.key.With(first, end), k.class)
	k.pick(piece, first)
	return k.found != nil
}
