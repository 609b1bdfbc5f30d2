package lazy

import (
	"context"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/internal/panics"
)

// A mutex is a lock whose waiters can give up. The zero value is unlocked.
type mutex struct {
	setUp sync.Once
	held  chan struct{}
}

func (m *mutex) lock(ctx context.Context) error {
	m.setUp.Do(func() { m.held = make(chan struct{}, 1) })
	select {
	case m.held <- struct{}{}:
		return nil
	default:
	}
	select {
	case m.held <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *mutex) unlock() { <-m.held }

// Once returns a function that calls compute until it succeeds or finds damage, and then repeats that result.
// One caller computes at a time, under its own context; when it fails or panics a waiter takes over.
func Once[T any](compute func(context.Context) (T, error)) func(context.Context) (T, error) {
	var (
		mu    mutex
		done  bool
		value T
		err   error
	)
	return func(ctx context.Context) (T, error) {
		if err := mu.lock(ctx); err != nil {
			return *new(T), err
		}
		defer mu.unlock()
		if !done {
			err = panics.Guard(func() (err error) {
				value, err = compute(ctx)
				return err
			})
			done = err == nil || format.IsDamage(err)
		}
		return value, err
	}
}
