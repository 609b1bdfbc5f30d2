package lazy

import (
	"context"
	"sync"

	"tuskfs/cache"
)

// Defer returns the Content that open gives on first use. Damage that open finds is where the content ends.
func Defer(open func(context.Context) (Content, error)) Content {
	d := &deferred{}
	d.get = Once(func(ctx context.Context) (Content, error) {
		content, err := open(ctx)
		if err != nil {
			return nil, err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.closed {
			content.Close()
			return nil, context.Canceled
		}
		d.opened = content
		return content, nil
	})
	return d
}

type deferred struct {
	get func(context.Context) (Content, error)

	mu     sync.Mutex
	opened Content
	closed bool
}

func (d *deferred) Slice(ctx context.Context, off int64) (cache.Value, error) {
	content, err := d.get(ctx)
	if err != nil {
		return cache.Value{}, err
	}
	return content.Slice(ctx, off)
}

func (d *deferred) Size(ctx context.Context) (int64, error) {
	content, err := d.get(ctx)
	if err != nil {
		return 0, err
	}
	return content.Size(ctx)
}

func (d *deferred) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.opened != nil && !d.closed {
		d.opened.Close()
	}
	d.closed = true
}
