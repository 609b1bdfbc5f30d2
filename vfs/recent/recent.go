// Package recent keeps what was costly to open for a short time, so that a burst of requests opens it once.
package recent

import (
	"sync"
	"time"
)

// maxKept is the most values that a Table keeps. Any more are closed as soon as their user is done.
const maxKept = 512

// A Table holds open values by their keys. One that has a method Close() is closed once it is neither kept nor used.
// The zero Table is empty, and is safe for concurrent use.
type Table[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	value   V
	expires time.Time
	// users counts the table too, while it keeps the value.
	users int
}

// Use returns the value that is kept under key, or else opens one and keeps it until the time that open names.
// The caller calls done when it no longer needs the value.
func (t *Table[K, V]) Use(key K, open func() (V, time.Time, error)) (value V, done func(), err error) {
	e := t.find(key)
	if e == nil {
		e = &entry[V]{users: 1}
		if e.value, e.expires, err = open(); err != nil {
			return value, nil, err
		}
		t.keep(key, e)
	}
	return e.value, func() { t.release(e) }, nil
}

// Forget drops the value under key. Its users keep it.
func (t *Table[K, V]) Forget(key K) { t.drop(key, nil) }

func (t *Table[K, V]) find(key K) *entry[V] {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[key]
	if e == nil || !time.Now().Before(e.expires) {
		return nil
	}
	e.users++
	return e
}

func (t *Table[K, V]) keep(key K, e *entry[V]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	left := time.Until(e.expires)
	if left <= 0 || t.entries[key] != nil || len(t.entries) >= maxKept {
		return
	}
	if t.entries == nil {
		t.entries = map[K]*entry[V]{}
	}
	e.users++
	t.entries[key] = e
	time.AfterFunc(left, func() { t.drop(key, e) })
}

// drop removes the entry under key, if that is only or only is nil.
func (t *Table[K, V]) drop(key K, only *entry[V]) {
	t.mu.Lock()
	e := t.entries[key]
	if e == nil || only != nil && e != only {
		t.mu.Unlock()
		return
	}
	delete(t.entries, key)
	t.mu.Unlock()
	t.release(e)
}

func (t *Table[K, V]) release(e *entry[V]) {
	t.mu.Lock()
	e.users--
	unused := e.users == 0
	t.mu.Unlock()
	if closer, ok := any(e.value).(interface{ Close() }); ok && unused {
		closer.Close()
	}
}
