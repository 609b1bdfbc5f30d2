package view

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/source"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/view/lazy"
)

// parts opens the files of a snapshot, and holds each to one version for the life of a view.
// It also keeps facts about all of them together, which hold only as long as the files are as listed.
type parts struct {
	*snapshot.Snapshot
	sources *source.Opener
	// dir is the folder, unless the view is of one file.
	dir string
	// only is the open source of a view of one file.
	only *source.Source
	// facts has the view's key, from which those of the facts derive.
	facts lazy.Entry

	// grew is set once a part has shown more than was listed. No fact may then be kept.
	grew    atomic.Bool
	fetched atomic.Int64

	mu sync.Mutex
	// asListed holds each part to its listed size, because a fact that was recalled rests on that.
	asListed bool
	opened   map[int]store.Info // the version that each part keeps, once it has been opened
}

// newParts returns the parts of a folder, for the view whose options are spelt out.
func newParts(sources *source.Opener, dir string, found *snapshot.Snapshot, options string) *parts {
	p := &parts{Snapshot: found, sources: sources, facts: lazy.Entry{Cache: sources.Cache}, opened: map[int]store.Info{}}
	p.dir = dir
	digest := sha256.New()
	var line []byte
	if found.Table != nil {
		digest.Write([]byte(found.Table.Key))
	}
	for _, part := range found.Parts {
		info := part.Info
		line = fmt.Appendf(line[:0], "%q %d %o %q %q\n", strings.TrimPrefix(part.Path, dir),
			info.Version(), uint32(info.Mode), info.Owner, info.Group)
		if part.Adapter != nil {
			line = append(line, part.Adapter.Key()...)
		}
		if sources.StatCache.SeenGrowing(info.ID) { // a listing does not show how far it has grown
			line = fmt.Append(line, time.Now().UnixNano())
			p.grew.Store(true)
		}
		digest.Write(line)
		p.facts.Volatile = p.facts.Volatile || info.Encrypted
	}
	p.facts.Key = sources.Root.With(options, cache.Key(digest.Sum(nil)))
	return p
}

// open opens part i of a folder. Every time it gives the same bytes, or an error.
func (p *parts) open(ctx context.Context, i int) (*source.Source, error) {
	s, err := p.sources.Open(ctx, p.Parts[i].Path)
	if statcache.Absent(err) {
		return nil, fmt.Errorf("%s: %w", s.Path, store.ErrChanged)
	}
	if err != nil {
		return nil, err
	}
	s.Fetched = &p.fetched
	if err = p.pin(i, s); err == nil {
		err = s.Detect(ctx)
	}
	if adapter := p.Parts[i].Adapter; adapter != nil && err == nil {
		err = s.Adapt(adapter)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// pin holds s to one version for the life of the view. What a writer is adding beyond that is not read.
func (p *parts) pin(i int, s *source.Source) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	listed := p.Parts[i].Info
	kept, opened := p.opened[i]
	switch {
	case opened:
	case p.asListed || s.ID != listed.ID:
		kept = listed
	default:
		kept = s.Info
	}
	appended := (s.Growing || kept.Growing) && s.ID == kept.ID && s.Size >= kept.Size
	if s.Version() != kept.Version() && !appended {
		return fmt.Errorf("%s: %w", s.Path, store.ErrChanged)
	}
	if kept.Growing || kept.Version() != listed.Version() {
		p.grew.Store(true)
	}
	p.opened[i], s.Info = kept, kept
	return nil
}

func (p *parts) fact(name string) lazy.Entry {
	entry := p.facts
	entry.Key = entry.Key.With(name)
	return entry
}

// keep stores a fact, unless the parts turned out to differ from the listing.
func (p *parts) keep(name string, value []byte) {
	if !p.grew.Load() {
		p.fact(name).Put(value)
	}
}

// recall returns what keep stored for an equal listing, and from then on holds the parts to that listing.
func (p *parts) recall(name string) ([]byte, bool) {
	value, ok := p.fact(name).Get()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !ok || p.grew.Load() {
		return nil, false
	}
	p.asListed = true
	return value, true
}

// recallNumbers is recall for a fact that is a format.Cursor of up to most numbers.
func (p *parts) recallNumbers(name string, most int) (numbers []int64, ok bool) {
	stored, ok := p.recall(name)
	for rest := format.Cursor(stored); len(rest) > 0; {
		var number int64
		var err error
		if rest, err = rest.Take(&number); err != nil || len(numbers) == most {
			return nil, false
		}
		numbers = append(numbers, number)
	}
	return numbers, ok
}
