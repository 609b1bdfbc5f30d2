package cache

const (
	// keptPassing is how many bytes of passing values stay in memory once they are on disk: a reader may step back.
	keptPassing = 16 << 20
	// passWriters is how many passing values are written at once.
	passWriters = 3
)

// passing tracks the values that were given to Pass, on their way from memory to disk.
type passing struct {
	waiting []Key // to be written
	writers int
	written []passed // oldest first
	bytes   int64    // of written
}

type passed struct {
	key  Key
	cost int64
}

// Pass keeps Data that is unlikely to be read again soon. It goes to disk at once and then leaves memory, so that
// a long read neither evicts what is in use nor grows the heap, which is slower than writing to the disk.
// If the disk cannot keep up, the value waits in memory.
func (c *Cache) Pass(key Key, value Value) {
	c.Keep(key, Data, value)
	if !c.disk.takes(Data) || c.disk.shelf(Data).budget < c.budget {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.passing.waiting = append(c.passing.waiting, key); c.passing.writers < passWriters {
		c.passing.writers++
		go c.writePassing()
	}
}

func (c *Cache) writePassing() {
	c.saving.RLock()
	defer c.saving.RUnlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for p := &c.passing; len(p.waiting) > 0; {
		key := p.waiting[0]
		p.waiting = p.waiting[1:]
		if e := c.saveEntry(key); e != nil {
			c.notePassed(e)
		}
	}
	c.passing.writers--
}

// notePassed records that e is on disk, and evicts all but the newest keptPassing bytes of such values.
func (c *Cache) notePassed(e *entry) {
	p := &c.passing
	p.written, p.bytes = append(p.written, passed{e.key, e.cost()}), p.bytes+e.cost()
	for ; p.bytes > keptPassing; p.written = p.written[1:] {
		p.bytes -= p.written[0].cost
		if element, ok := c.entries[p.written[0].key]; ok && !element.Value.(*entry).unsaved {
			c.unlink(element)
		}
	}
}
