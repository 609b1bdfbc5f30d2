package lazy

import (
	"context"

	"tuskfs/cache"
)

// An Entry is where one index is kept: in the cache and, if Shared is set, for other machines too.
type Entry struct {
	Cache *cache.Cache
	// Key stands for all that decides the index.
	Key cache.Key
	// Volatile keeps the index, and the pieces that it lists, off the disk.
	Volatile bool
	Shared   Shared
}

// Shared is where machines leave a complete index for each other.
type Shared interface {
	// Fetch returns what was offered, or nil.
	Fetch(ctx context.Context) []byte
	// Offer may leave an index there, perhaps later. made tells that it was not found in the cache or fetched.
	Offer(made bool, index func() []byte)
	// Reject tells that the index has proved wrong.
	Reject()
}

func (e Entry) class(class cache.Class) cache.Class {
	if e.Volatile {
		return cache.Volatile
	}
	return class
}

// Get returns what the cache has.
func (e Entry) Get() ([]byte, bool) { return e.Cache.Get(e.Key, e.class(cache.Index)) }

// Put has the cache keep the index.
func (e Entry) Put(index []byte) { e.Cache.Put(e.Key, e.class(cache.Index), index) }

// Discard forgets an index that has proved wrong.
func (e Entry) Discard() {
	if e.Cache.Remove(e.Key, e.class(cache.Index)); e.Shared != nil {
		e.Shared.Reject()
	}
}

func (e Entry) fetch(ctx context.Context) []byte {
	if e.Shared == nil {
		return nil
	}
	return e.Shared.Fetch(ctx)
}

func (e Entry) offer(made bool, index func() []byte) {
	if e.Shared != nil {
		e.Shared.Offer(made, index)
	}
}

// Load returns an index that is made in one go: from the cache, from another machine, or else from build.
func (e Entry) Load(ctx context.Context, build func() ([]byte, error)) ([]byte, error) {
	made := false
	index, err := e.Cache.Load(ctx, e.Key, e.class(cache.Index), func() ([]byte, error) {
		if index := e.fetch(ctx); index != nil {
			return index, nil
		}
		made = true
		return build()
	})
	if err == nil {
		e.offer(made, func() []byte { return index })
	}
	return index, err
}
