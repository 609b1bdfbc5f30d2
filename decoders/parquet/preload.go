package parquet

import (
	"io"
	"sync/atomic"

	"tuskfs/decoders/internal/columnar"
	"tuskfs/internal/cores"
)

// A preloader reads the large dictionaries of several row groups at once. Documents in groups of a thousand rows,
// as text corpora are kept, lie wholly in one such page for each group, which would keep a scan to one core.
type preloader struct {
	src    io.ReaderAt
	footer *footer
	leaves []*leaf
	loaded map[*columnChunk]*dictionary
	// entered counts the scan's groups. It looks no further ahead than it has come.
	entered int
}

// take returns the dictionary of a chunk of groups[0], or nil if load has not read it.
func (p *preloader) take(chunk *columnChunk) *dictionary {
	d := p.loaded[chunk]
	delete(p.loaded, chunk)
	return d
}

// load does nothing while earlier dictionaries are waiting to be taken. A failure is left for the scan to meet.
func (p *preloader) load(groups []rowGroup) error {
	if p.entered++; len(p.loaded) > 0 {
		return nil
	}
	readers := p.readers(groups[:min(len(groups), p.entered)])
	if len(readers) < 2 || len(readers) > cores.Count() {
		return nil // The columns of one group fill the cores, or there is nothing to share.
	}
	err := columnar.Each(len(readers), true, func(i int) {
		_ = readers[i].loadDictionary()
		readers[i].fetch.release()
	})
	p.loaded = map[*columnChunk]*dictionary{}
	for _, r := range readers {
		if r.dictionary != nil {
			p.loaded[r.chunk] = r.dictionary
		}
	}
	return err
}

// readers returns one for each large dictionary of as many groups as there are cores for.
func (p *preloader) readers(groups []rowGroup) (readers []*chunkReader) {
	held := new(atomic.Int64)
	held.Store(maxHeld - allQueues) // which leaves them allQueues together
	for i, group := range groups {
		known := len(readers)
		if len(group.Columns) != len(groups[0].Columns) || i > 0 && known+known/i > cores.Count() {
			break
		}
		for _, leaf := range p.leaves {
			chunk := &group.Columns[leaf.index]
			end := min(chunk.Meta.DataOffset, chunk.end())
			if end-chunk.start() > smallChunk(len(p.leaves)) && p.footer.check(chunk, leaf, group.NumRows) == nil {
				readers = append(readers, &chunkReader{
					leaf: leaf, chunk: chunk, fetch: fetcher{src: p.src, end: end}, limit: end, allHeld: held,
				})
			}
		}
	}
	return readers
}
