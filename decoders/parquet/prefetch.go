package parquet

import (
	"io"
	"iter"
	"sync/atomic"

	"tuskfs/decoders/internal/columnar"
	"tuskfs/internal/cores"
)

// maxPrefetch is the most bytes of small chunks that are fetched at once.
const maxPrefetch = 32 << 20

// A prefetcher prepares the chunks of the next row groups before the scan opens them. It fetches small chunks
// together, and decodes large dictionaries in parallel.
type prefetcher struct {
	src    io.ReaderAt
	footer *footer
	leaves []*leaf
	// stored and dictionaries hold what is ready and not yet taken. Each is refilled only once it is empty.
	stored       map[*columnChunk]columnar.Fetched
	dictionaries map[*columnChunk]*dictionary
	// entered counts the groups that the scan has opened, which is also how many it may decode ahead.
	entered int
}

// load prepares groups[0], and further groups while their small chunks total less than budget.
func (p *prefetcher) load(groups []rowGroup, budget int64) error {
	if p.entered++; len(p.leaves) == 0 {
		return nil
	}
	if len(p.stored) == 0 {
		if err := p.fetchSmallChunks(groups, budget); err != nil {
			return err
		}
	}
	if len(p.dictionaries) == 0 {
		return p.decodeLargeDictionaries(groups[:min(len(groups), p.entered)])
	}
	return nil
}

// take hands over what load has prepared of a chunk. Either result may be empty.
func (p *prefetcher) take(chunk *columnChunk) (columnar.Fetched, *dictionary) {
	stored, dict := p.stored[chunk], p.dictionaries[chunk]
	delete(p.stored, chunk)
	delete(p.dictionaries, chunk)
	return stored, dict
}

// validChunks yields the wanted chunks of a group whose metadata is sound. The scan reports the others.
func (p *prefetcher) validChunks(group *rowGroup) iter.Seq2[*leaf, *columnChunk] {
	return func(yield func(*leaf, *columnChunk) bool) {
		for _, leaf := range p.leaves {
			if leaf.index >= len(group.Columns) {
				continue
			}
			chunk := &group.Columns[leaf.index]
			if p.footer.check(chunk, leaf, group.NumRows) == nil && !yield(leaf, chunk) {
				return
			}
		}
	}
}

// smallSize is the size up to which a chunk is fetched whole.
func (p *prefetcher) smallSize() int64 { return int64(max((2<<20)/len(p.leaves), wholeChunk)) }

// fetchSmallChunks stops after the first group that has a large chunk.
func (p *prefetcher) fetchSmallChunks(groups []rowGroup, budget int64) error {
	var chunks []*columnChunk
	var spans []columnar.Span
	for i, total := 0, int64(0); i < len(groups) && total < budget && len(chunks) == i*len(p.leaves); i++ {
		for _, chunk := range p.validChunks(&groups[i]) {
			if size := chunk.Meta.CompressedSize; size <= p.smallSize() && total+size <= maxPrefetch {
				chunks, total = append(chunks, chunk), total+size
				spans = append(spans, columnar.Span{Start: chunk.start(), End: chunk.end()})
			}
		}
	}
	// Some writers put metadata between chunks. When columns are left out, a gap may be one of them instead,
	// and is read only if it is small beside what is wanted.
	var metadata int64
	if len(p.leaves) == len(groups[0].Columns) {
		metadata = headerGuess
	}
	maxGap := func(s columnar.Span) int64 { return max(s.Size()/8, metadata) }
	fetched, err := columnar.ReadCoalesced(new([]byte), p.src, spans, maxGap)
	p.stored = make(map[*columnChunk]columnar.Fetched, len(fetched))
	for i := range fetched {
		p.stored[chunks[i]] = fetched[i]
	}
	return err
}

// decodeLargeDictionaries serves text corpora, where each group's documents lie wholly in one dictionary page,
// which would keep a scan to one core. It ignores damage and failed reads, which the scan will meet itself.
func (p *prefetcher) decodeLargeDictionaries(groups []rowGroup) error {
	readers := p.dictionaryReaders(groups)
	if len(readers) < 2 || len(readers) > cores.Count() {
		return nil // There is nothing to share, or the columns of one group fill the cores.
	}
	err := columnar.Each(len(readers), true, func(i int) {
		_ = readers[i].loadDictionary()
		readers[i].fetch.release()
	})
	p.dictionaries = map[*columnChunk]*dictionary{}
	for _, r := range readers {
		if r.dictionary != nil {
			p.dictionaries[r.chunk] = r.dictionary
		}
	}
	return err
}

// dictionaryReaders returns a reader for each large dictionary of as many groups as there are cores for.
func (p *prefetcher) dictionaryReaders(groups []rowGroup) (readers []*chunkReader) {
	held := new(atomic.Int64)
	held.Store(maxHeld - allQueues) // which limits the dictionaries to allQueues together
	for i := 0; i < len(groups) && (i == 0 || len(readers)+len(readers)/i <= cores.Count()); i++ {
		for leaf, chunk := range p.validChunks(&groups[i]) {
			if end := min(chunk.Meta.DataOffset, chunk.end()); end-chunk.start() > p.smallSize() {
				readers = append(readers, &chunkReader{
					leaf: leaf, chunk: chunk, fetch: fetcher{src: p.src, end: end}, limit: end, allHeld: held,
				})
			}
		}
	}
	return readers
}
