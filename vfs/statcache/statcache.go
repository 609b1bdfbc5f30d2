// Package statcache remembers for a short time what a store said of files and folders.
package statcache

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"tuskfs/store"
)

// maxEntries bounds the entries of one generation.
const maxEntries = 100_000

// A Cache is safe for concurrent use.
type Cache struct {
	store store.Store
	ttl   time.Duration

	mu sync.Mutex
	// Replies go into young, which becomes old when it is full or a ttl has passed.
	young, old map[request]reply
	born       time.Time
	entries    int
	// changed is when the store was last changed from here. A reply that was under way then is not remembered.
	changed time.Time
	// growing holds the IDs of the files that had a writer when they were last opened. Listings do not tell.
	growing map[uint64]bool
}

// An Entry is the attributes of a file or folder.
type Entry struct {
	store.Info
	// Expires is when they become too old to show.
	Expires time.Time
	// Opened means that they come from opening the file, and so that the user may read it.
	Opened bool
}

// A Listing is the attributes of a folder's entries, sorted by name. Nobody may change them.
type Listing struct {
	Infos   []store.Info
	Expires time.Time
}

// Entry returns entry i.
func (l Listing) Entry(i int) Entry { return Entry{Info: l.Infos[i], Expires: l.Expires} }

// Find returns the entry with a name.
func (l Listing) Find(name string) (Entry, bool) {
	at, found := slices.BinarySearchFunc(l.Infos, name, func(e store.Info, name string) int {
		return strings.Compare(e.Name, name)
	})
	if !found {
		return Entry{}, false
	}
	return l.Entry(at), true
}

type request struct {
	path    string
	listing bool
	// check is set for a request by Check.
	check check
}

// A check is whether the user has some rights to a file or folder, while it has one mode.
type check struct {
	id     uint64
	mode   os.FileMode
	rights uint8
}

type reply struct {
	Entry
	infos  []store.Info
	absent bool
	// refused answers a check.
	refused bool
}

// New returns a cache whose entries expire ttl after the store was asked.
func New(st store.Store, ttl time.Duration) *Cache {
	return &Cache{store: st, ttl: ttl, growing: map[uint64]bool{}}
}

// Absent tells whether err says that no file has a name. A view's name may be one that the store forbids.
func Absent(err error) bool {
	return errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL)
}

// Expiry returns when the reply to a request that is made now expires.
func (c *Cache) Expiry() time.Time { return time.Now().Add(c.ttl) }

// Cached returns a path's attributes without asking the store.
func (c *Cache) Cached(name string) (Entry, bool) {
	known, ok := c.recallPath(name)
	return known.Entry, ok && !known.absent
}

// Stat describes a path. It never answers "absent" from memory, so that a new file opens at once.
func (c *Cache) Stat(ctx context.Context, name string) (Entry, error) {
	if entry, ok := c.Cached(name); ok {
		return entry, nil
	}
	expires := c.Expiry()
	info, err := c.store.Stat(ctx, name)
	return c.note(name, Entry{Info: info.At(name), Expires: expires}, err), err
}

// Lacks tells whether a path is absent, or was within the ttl.
func (c *Cache) Lacks(ctx context.Context, name string) bool {
	if known, ok := c.recallPath(name); ok {
		return known.absent
	}
	_, err := c.Stat(ctx, name)
	return Absent(err)
}

// Open opens a file, and remembers what that showed.
func (c *Cache) Open(ctx context.Context, name string) (store.File, Entry, error) {
	expires := c.Expiry()
	file, err := c.store.Open(ctx, name)
	if err != nil {
		return nil, c.note(name, Entry{Expires: expires}, err), err
	}
	info := file.Info()
	c.mu.Lock()
	if info.Growing {
		c.growing[info.ID] = true
	} else {
		delete(c.growing, info.ID)
	}
	c.mu.Unlock()
	return file, c.note(name, Entry{Info: info.At(name), Expires: expires, Opened: true}, nil), nil
}

// SeenGrowing tells whether a file had a writer when it was last opened.
func (c *Cache) SeenGrowing(id uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.growing[id]
}

// List describes a folder's entries. With fresh it always asks the store.
func (c *Cache) List(ctx context.Context, dir string, fresh bool) (Listing, error) {
	r := request{path: dir, listing: true}
	if known, ok := c.recall(r); ok && !fresh {
		return Listing{known.infos, known.Expires}, nil
	}
	expires := c.Expiry()
	infos, err := c.store.List(ctx, dir)
	for i := range infos {
		if infos[i].HasACL {
			infos[i] = infos[i].At(path.Join(dir, infos[i].Name))
		}
	}
	if err == nil {
		c.remember(r, reply{Entry: Entry{Expires: expires}, infos: infos})
	}
	return Listing{infos, expires}, err
}

// Check remembers whether ask, which tests the user's rights to what info describes, gives a refusal.
func (c *Cache) Check(name string, info store.Info, rights uint8, ask func() error) error {
	r := request{path: name, check: check{info.ID, info.Mode, rights}}
	if known, ok := c.recall(r); ok && known.refused {
		return syscall.EACCES
	} else if ok {
		return nil
	}
	expires := c.Expiry()
	err := ask()
	if err == nil || errors.Is(err, os.ErrPermission) {
		c.remember(r, reply{Entry: Entry{Expires: expires}, refused: err != nil})
	}
	return err
}

func (c *Cache) note(name string, entry Entry, err error) Entry {
	if err == nil || Absent(err) {
		c.remember(request{path: name}, reply{Entry: entry, absent: err != nil})
	}
	return entry
}

// recallPath returns the later of what is known of a path itself and what its folder's listing says.
func (c *Cache) recallPath(name string) (reply, bool) {
	own, ok := c.recall(request{path: name})
	folder, listed := c.recall(request{path: path.Dir(name), listing: true})
	if !listed || name == "/" || ok && own.Expires.After(folder.Expires) {
		return own, ok
	}
	entry, found := Listing{folder.infos, folder.Expires}.Find(path.Base(name))
	return reply{Entry: entry, absent: !found}, true
}

func (c *Cache) recall(r request) (reply, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.young[r]
	if !ok {
		known, ok = c.old[r]
	}
	return known, ok && time.Now().Before(known.Expires)
}

func (c *Cache) remember(r request, latest reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	expires := latest.Expires
	if c.changed.Add(c.ttl).After(expires) || c.young[r].Expires.After(expires) || c.old[r].Expires.After(expires) {
		return
	}
	if c.young == nil || c.entries > maxEntries || time.Since(c.born) > c.ttl {
		c.young, c.old, c.born, c.entries = map[request]reply{}, c.young, time.Now(), 0
	}
	c.young[r] = latest
	c.entries += 1 + len(latest.infos)
}

// Forget drops what is known of a path that has changed, and of its folder.
func (c *Cache) Forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed = time.Now()
	dir := path.Dir(name)
	for _, r := range [...]request{
		{path: name}, {path: name, listing: true}, {path: dir}, {path: dir, listing: true}, {path: path.Dir(dir), listing: true},
	} {
		delete(c.young, r)
		delete(c.old, r)
	}
}

// ForgetAll is for a change to a folder's name, which changes every path below it.
func (c *Cache) ForgetAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.young, c.old, c.changed = nil, nil, time.Now()
}
