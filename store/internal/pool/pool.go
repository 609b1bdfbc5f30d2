// Package pool keeps idle connections and transfers for a while, in case someone wants them again.
package pool

import (
	"io"
	"slices"
	"sync"
	"time"
)

// A Pool holds idle values by key, and closes those that it has no more room or time for.
// It is safe for concurrent use.
type Pool[K comparable, V io.Closer] struct {
	limit int
	life  time.Duration

	mu     sync.Mutex
	idle   []entry[K, V] // oldest first
	timer  *time.Timer   // set while a sweep is due
	closed bool
}

type entry[K comparable, V io.Closer] struct {
	key    K
	value  V
	expiry time.Time
}

// New returns a pool that keeps at most limit values, each for at most life.
func New[K comparable, V io.Closer](limit int, life time.Duration) *Pool[K, V] {
	return &Pool[K, V]{limit: limit, life: life}
}

// Take removes the newest value under key and hands it to the caller.
func (p *Pool[K, V]) Take(key K) (value V, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := len(p.idle) - 1; i >= 0; i-- {
		if p.idle[i].key == key {
			value = p.idle[i].value
			p.idle = slices.Delete(p.idle, i, i+1)
			return value, true
		}
	}
	return value, false
}

// Put hands a value to the pool.
func (p *Pool[K, V]) Put(key K, value V) {
	p.mu.Lock()
	p.idle = append(p.idle, entry[K, V]{key, value, time.Now().Add(p.life)})
	excess := len(p.idle) - p.limit
	if p.closed {
		excess = len(p.idle)
	} else if p.timer == nil {
		p.timer = time.AfterFunc(p.life, p.sweep)
	}
	p.unlockAndClose(func(i int) bool { return i < excess })
}

// Drop closes the values whose keys match.
func (p *Pool[K, V]) Drop(match func(K) bool) {
	p.mu.Lock()
	p.unlockAndClose(func(i int) bool { return match(p.idle[i].key) })
}

// Close closes every value, and from then on each one that is put.
func (p *Pool[K, V]) Close() {
	p.mu.Lock()
	p.closed = true
	if p.timer != nil {
		p.timer.Stop()
	}
	p.unlockAndClose(func(int) bool { return true })
}

func (p *Pool[K, V]) sweep() {
	p.mu.Lock()
	now := time.Now()
	live := func(e entry[K, V]) bool { return e.expiry.After(now) }
	p.timer = nil
	if i := slices.IndexFunc(p.idle, live); i >= 0 {
		p.timer = time.AfterFunc(p.idle[i].expiry.Sub(now), p.sweep)
	}
	p.unlockAndClose(func(i int) bool { return !live(p.idle[i]) })
}

// unlockAndClose removes the chosen entries, and closes them once the lock is free.
func (p *Pool[K, V]) unlockAndClose(chosen func(i int) bool) {
	var dropped []V
	kept := p.idle[:0]
	for i, e := range p.idle {
		if chosen(i) {
			dropped = append(dropped, e.value)
		} else {
			kept = append(kept, e)
		}
	}
	clear(p.idle[len(kept):])
	p.idle = kept
	p.mu.Unlock()
	for _, v := range dropped {
		_ = v.Close() // Nobody is waiting for an idle value.
	}
}
