package table

import (
	"context"
	"sync"
)

// A lazyMap makes each key's value once. A failure is not kept, so the next caller tries again with its own context.
type lazyMap[K comparable, V any] struct {
	entries sync.Map
}

type lazyEntry[V any] struct {
	// mutex is a channel, so that a waiter can give up.
	mutex chan struct{}
	made  bool
	value V
}

func (m *lazyMap[K, V]) get(ctx context.Context, key K, produce func() (V, error)) (value V, err error) {
	found, ok := m.entries.Load(key)
	if !ok {
		found, _ = m.entries.LoadOrStore(key, &lazyEntry[V]{mutex: make(chan struct{}, 1)})
	}
	e := found.(*lazyEntry[V])
	select {
	case e.mutex <- struct{}{}:
		defer func() { <-e.mutex }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if !e.made {
		if value, err = produce(); err != nil {
			return value, err
		}
		e.made, e.value = true, value
	}
	return e.value, nil
}
