// Package cache keeps immutable byte strings under a budget, in memory and on disk.
//
// Values reach the disk when memory needs their room, when the cache has been idle, and on Close,
// so that writing them does not slow a first read; see also Pass. Nobody may change a value after Put or Get.
package cache

import (
	"container/list"
	"context"
	"sync"
	"time"
)

const (
	// entryOverhead is what an entry costs beside its value.
	entryOverhead = 256
	// freeReserve is how many bytes Reserve grants on top of the budget. Beyond that, values are evicted to make room.
	freeReserve = 64 << 20
	// idleDelay is how long after the last Put values start going to disk.
	idleDelay = time.Second
)

// A Cache is safe for concurrent use.
type Cache struct {
	budget int64
	disk   *Disk // nil keeps nothing on disk
	idle   *time.Timer
	saving sync.RWMutex // read-locked while Pass's values are written, and locked by save and Remove

	mu       sync.Mutex
	entries  map[Key]*list.Element
	recent   list.List // of *entry, most recently used first
	loading  map[Key]chan struct{}
	lastPut  time.Time
	reserved int64
	heap     heapGauge
	passing  passing
	stats    Stats
}

type entry struct {
	key     Key
	class   Class
	value   Value
	unsaved bool
	// awaited tells that a reader is on its way to the value, so that it must reach even a slow disk.
	awaited bool
}

func (e *entry) cost() int64 { return int64(cap(e.value.Bytes)) + entryOverhead }

// Stats tells how a cache is used.
type Stats struct {
	MemoryBytes int64 `json:"memory_bytes"`
	MemoryLimit int64 `json:"memory_limit"`
	DiskBytes   int64 `json:"disk_bytes"`
	DiskLimit   int64 `json:"disk_limit"`
	Hits        int64 `json:"hits"`
	Misses      int64 `json:"misses"`
}

// New returns a cache that holds budget bytes in memory, and more on disk unless that is nil.
func New(budget int64, disk *Disk) *Cache {
	c := &Cache{budget: budget, disk: disk, entries: map[Key]*list.Element{}, loading: map[Key]chan struct{}{}}
	c.idle = time.AfterFunc(idleDelay, func() { c.save(idleDelay) })
	return c
}

// Get is Hold for a caller that keeps the bytes.
func (c *Cache) Get(key Key, class Class) ([]byte, bool) {
	value, ok := c.Hold(key, class)
	return value.Bytes, ok
}

// Hold returns the value that was put under key, if the cache still has it. The caller becomes a holder.
func (c *Cache) Hold(key Key, class Class) (Value, bool) {
	c.mu.Lock()
	if element, ok := c.entries[key]; ok {
		defer c.mu.Unlock()
		c.recent.MoveToFront(element)
		c.count(class, &c.stats.Hits)
		return element.Value.(*entry).value.Hold(), true
	}
	c.mu.Unlock()

	value, ok := c.disk.read(key, class)
	if ok {
		c.insert(&entry{key: key, class: class, value: value.Hold()}, &c.stats.Hits)
	}
	return value, ok
}

// Put is Keep for bytes whose memory is not to be used again.
func (c *Cache) Put(key Key, class Class, data []byte) { c.Keep(key, class, Value{Bytes: data}) }

// Keep makes the cache a holder of value, under key. It counts as a miss, since the value had to be made.
func (c *Cache) Keep(key Key, class Class, value Value) {
	c.keep(&entry{key: key, class: class, value: value})
}

// KeepAhead is Keep for a value that a reader has yet to ask for, and that is costly to make again.
func (c *Cache) KeepAhead(key Key, class Class, value Value) {
	c.keep(&entry{key: key, class: class, value: value, awaited: true})
}

func (c *Cache) keep(e *entry) {
	unsaved := c.disk.takes(e.class)
	e.value, e.unsaved = e.value.Hold(), unsaved
	if c.insert(e, &c.stats.Misses); unsaved {
		c.idle.Reset(idleDelay)
	}
}

// Capacity returns about how many bytes of a class the cache can hold.
func (c *Cache) Capacity(class Class) int64 {
	if c.disk.takes(class) {
		return max(c.budget, c.disk.shelf(class).budget)
	}
	return c.budget
}

// Load gets a value or makes it. Only one caller at a time calls load for a key. If that fails, the next one tries.
func (c *Cache) Load(ctx context.Context, key Key, class Class, load func() ([]byte, error)) ([]byte, error) {
	for {
		c.mu.Lock()
		done, busy := c.loading[key]
		if !busy {
			c.loading[key] = make(chan struct{})
		}
		c.mu.Unlock()
		if !busy {
			break
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.loading[key])
		delete(c.loading, key)
	}()
	if value, ok := c.Get(key, class); ok {
		return value, nil
	}
	value, err := load()
	if err == nil {
		c.Put(key, class, value)
	}
	return value, err
}

// Remove forgets a value that turned out to be wrong.
func (c *Cache) Remove(key Key, class Class) {
	c.saving.Lock()
	defer c.saving.Unlock()
	c.mu.Lock()
	if element, ok := c.entries[key]; ok {
		c.unlink(element)
	}
	c.mu.Unlock()
	c.disk.remove(key, class)
}

// Reserve charges n bytes of work done ahead to the budget, until Release. It reports false, and
// charges nothing, once such work would take more than half of the room for values.
func (c *Cache) Reserve(n int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reserved+int64(n) > freeReserve+c.budget/2 {
		return false
	}
	c.reserved += int64(n)
	return true
}

// Release gives back reserved bytes.
func (c *Cache) Release(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reserved -= int64(n)
}

// Stats reports the cache's use. Hits and misses leave Index values out.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	stats := c.stats
	c.mu.Unlock()
	stats.MemoryLimit = c.budget
	stats.DiskBytes, stats.DiskLimit = c.disk.usage()
	return stats
}

// Close writes to disk what is not there yet.
func (c *Cache) Close() {
	c.idle.Stop()
	c.save(0)
}

func (c *Cache) count(class Class, counter *int64) {
	if class != Index {
		*counter++
	}
}

func (c *Cache) insert(e *entry, counter *int64) {
	c.mu.Lock()
	c.count(e.class, counter)
	if e.unsaved {
		c.lastPut = time.Now()
	}
	if old, ok := c.entries[e.key]; ok {
		c.unlink(old)
	}
	c.entries[e.key] = c.recent.PushFront(e)
	c.stats.MemoryBytes += e.cost()

	var spilled []*entry
	for room := c.room(); c.stats.MemoryBytes > room; {
		if oldest := c.recent.Back().Value.(*entry); oldest.unsaved {
			oldest.unsaved = false
			oldest.value.Hold()
			spilled = append(spilled, oldest)
		}
		c.unlink(c.recent.Back())
	}
	c.mu.Unlock()
	for _, e := range spilled {
		if e.class == Data && !e.awaited {
			c.disk.spill(e.key, e.value.Bytes)
		} else {
			c.disk.write(e.key, e.class, e.value.Bytes)
		}
		e.value.Release()
	}
}

func (c *Cache) unlink(element *list.Element) {
	e := c.recent.Remove(element).(*entry)
	delete(c.entries, e.key)
	c.stats.MemoryBytes -= e.cost()
	e.value.Release()
}

// save writes unsaved values to disk, oldest first. It skips them while the last Put is more recent than idleFor.
func (c *Cache) save(idleFor time.Duration) {
	c.saving.Lock()
	defer c.saving.Unlock()
	for _, key := range c.unsavedKeys() {
		c.mu.Lock()
		if time.Since(c.lastPut) >= idleFor {
			c.saveEntry(key)
		}
		c.mu.Unlock()
	}
}

// saveEntry writes the value under key if it is unsaved, and returns its entry if that put it on disk.
// The caller holds c.mu, which is unlocked during the write.
func (c *Cache) saveEntry(key Key) *entry {
	element, ok := c.entries[key]
	if !ok || !element.Value.(*entry).unsaved {
		return nil
	}
	e := element.Value.(*entry)
	e.unsaved = false
	defer e.value.Hold().Release()
	c.mu.Unlock()
	defer c.mu.Lock()
	if !c.disk.write(e.key, e.class, e.value.Bytes) {
		return nil
	}
	return e
}

func (c *Cache) unsavedKeys() []Key {
	c.mu.Lock()
	defer c.mu.Unlock()
	var keys []Key
	for element := c.recent.Back(); element != nil; element = element.Prev() {
		if e := element.Value.(*entry); e.unsaved {
			keys = append(keys, e.key)
		}
	}
	return keys
}
