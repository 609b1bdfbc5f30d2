package table

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"tuskfs/store"
)

const (
	// cacheTime is how long a table is kept. Opening a view finds its parts more than once, and so do many readers.
	cacheTime = 30 * time.Second
	// cacheFiles is how many data files the kept tables may have, beyond those of the last one.
	cacheFiles = 500_000
)

// A Cache keeps the tables that one user read last. The zero value is ready, and it is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	reads map[cacheKey]*reading
}

type cacheKey struct {
	format, root string
	query        Query
}

// A reading is one call of a Format's Read. Its other fields are set once done is closed.
type reading struct {
	done chan struct{}
	// table is nil after a failure.
	table *Table
	err   error
	// listings and found are what the Format got from its folder.
	listings map[string][]store.Info
	found    []string
}

func (r *reading) isDone() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Read returns a table with its files sorted by path. It reads none of the metadata again while the listings of that
// stay the same. Either way folder, which must be new, notes all that reading the table uses.
func (c *Cache) Read(ctx context.Context, f *Format, folder *Folder, query Query) (*Table, error) {
	key := cacheKey{f.Name, folder.root, query}
	var stale *reading
	// A reading that began after this call is as new as one of its own would be, but the folder has to agree.
	for range 2 {
		r, isOwn := c.join(key, stale)
		if isOwn {
			defer c.finish(key, r)
			t, err := r.read(ctx, f, folder, query)
			r.err = err
			return t, err
		}
		waited := !r.isDone()
		select {
		case <-r.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		// Otherwise each of those who wait would sit out the outage in turn.
		if waited && errors.Is(r.err, store.ErrUnavailable) {
			return nil, r.err
		}
		if r.table != nil && r.holdsFor(ctx, folder) {
			return r.table, nil
		}
		stale = r
	}
	return new(reading).read(ctx, f, folder, query)
}

// join returns the key's reading. If there is none but stale, it returns a new one for the caller to do.
func (c *Cache) join(key cacheKey, stale *reading) (r *reading, isOwn bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r = c.reads[key]; r != nil && r != stale {
		return r, false
	}
	if c.reads == nil {
		c.reads = map[cacheKey]*reading{}
	}
	r = &reading{done: make(chan struct{})}
	c.reads[key] = r
	return r, true
}

// finish hands r to those who wait for it, and makes room for it.
func (c *Cache) finish(key cacheKey, r *reading) {
	c.mu.Lock()
	defer c.mu.Unlock()
	room := cacheFiles
	maps.DeleteFunc(c.reads, func(_ cacheKey, other *reading) bool {
		if !other.isDone() {
			return false
		}
		if other.table != nil {
			room -= len(other.table.Files) + len(other.found)
		}
		return other.table == nil || room < 0
	})
	close(r.done)
	done := r.done // The timer must not keep a table that was dropped.
	time.AfterFunc(cacheTime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if kept := c.reads[key]; kept != nil && kept.done == done {
			delete(c.reads, key)
		}
	})
}

func (r *reading) read(ctx context.Context, f *Format, folder *Folder, query Query) (*Table, error) {
	t, err := f.Read(ctx, folder, query)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(t.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	r.listings = map[string][]store.Info{}
	for name, info := range maps.Clone(folder.used) {
		if !info.Mode.IsDir() {
			r.found = append(r.found, name)
		} else if r.listings[name], err = folder.List(ctx, name); err != nil {
			return nil, err
		}
	}
	r.table = t
	return t, nil
}

// holdsFor tells whether reading folder would give the same table, and if so has it note what that would use.
func (r *reading) holdsFor(ctx context.Context, folder *Folder) bool {
	same := func(a, b store.Info) bool {
		return a.Name == b.Name && a.Version() == b.Version() && a.Mode == b.Mode && a.Owner == b.Owner && a.Group == b.Group
	}
	for name, before := range r.listings {
		if now, err := folder.List(ctx, name); err != nil || !slices.EqualFunc(before, now, same) {
			return false
		}
	}
	for _, name := range r.found {
		if _, err := folder.find(ctx, name); err != nil {
			return false
		}
	}
	return true
}
