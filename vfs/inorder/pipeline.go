// Package inorder does tasks on several goroutines, and hands out their results in the order of the tasks.
package inorder

import (
	"context"

	"tuskfs/internal/panics"
)

// maxQueued bounds the results that one task emits before anybody takes them.
const maxQueued = 32

// A Task emits any number of results. It must stop when emit fails.
type Task[T any] func(emit func(T) error) error

// A Budget limits the memory that work done ahead takes.
type Budget interface {
	Reserve(n int) bool
	Release(n int)
}

// Limits bound how far a Pipeline works ahead.
type Limits[T any] struct {
	// Width is the most tasks that are under way at once.
	Width int
	// Budget, if set, is charged TaskCost for each task that is done ahead, and Cost for each result that waits.
	Budget   Budget
	TaskCost int
	Cost     func(T) int
}

// A Pipeline gets tasks on one goroutine and does each on another. It starts with one task at a time, in case few
// are needed, and works further ahead the more has been taken. One goroutine at a time may call Next or Stop.
type Pipeline[T any] struct {
	limits   Limits[T]
	cancel   context.CancelFunc
	requests chan *job[T] // to the goroutine that gets tasks
	jobs     []*job[T]    // requested and not yet used up, oldest first
	used     int          // jobs used up
}

// A job is one task on its way through a pipeline.
type job[T any] struct {
	reserved int
	results  chan result[T] // closed once err is set
	err      error
}

type result[T any] struct {
	value    T
	reserved int
	// taken is set if the budget had no room for the value. The task then waits for it to close.
	taken chan struct{}
}

// Start returns a pipeline of the tasks that next gives until it fails. The context that next gets ends at Stop.
// A panic in next or in a task becomes its error.
func Start[T any](ctx context.Context, limits Limits[T], next func(context.Context) (Task[T], error)) *Pipeline[T] {
	if limits.Budget == nil {
		limits.Budget, limits.Cost = unlimited{}, func(T) int { return 0 }
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &Pipeline[T]{limits: limits, cancel: cancel, requests: make(chan *job[T], limits.Width)}
	go p.dispatch(ctx, next)
	return p
}

type unlimited struct{}

func (unlimited) Reserve(int) bool { return true }
func (unlimited) Release(int)      {}

// dispatch starts the next task for each request, or fails the request with the error that ended the tasks.
func (p *Pipeline[T]) dispatch(ctx context.Context, next func(context.Context) (Task[T], error)) {
	var err error
	for j := range p.requests {
		var task Task[T]
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = panics.Guard(func() (err error) {
				task, err = next(ctx)
				return err
			})
		}
		if err != nil {
			p.finish(j, err)
			continue
		}
		emit := func(value T) error { return p.queue(ctx, j, value) }
		go func() { p.finish(j, panics.Guard(func() error { return task(emit) })) }()
	}
}

func (p *Pipeline[T]) finish(j *job[T], err error) {
	p.limits.Budget.Release(j.reserved)
	j.err = err
	close(j.results)
}

func (p *Pipeline[T]) queue(ctx context.Context, j *job[T], value T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r := result[T]{value: value, reserved: p.limits.Cost(value)}
	if !p.limits.Budget.Reserve(r.reserved) {
		r.reserved, r.taken = 0, make(chan struct{})
	}
	if j.results <- r; r.taken != nil {
		<-r.taken
	}
	return nil
}

func (p *Pipeline[T]) take(r result[T]) T {
	if p.limits.Budget.Release(r.reserved); r.taken != nil {
		close(r.taken)
	}
	return r.value
}

// request keeps one task under way, and one more for each that has been used up.
func (p *Pipeline[T]) request() {
	for len(p.jobs) < min(p.used+1, p.limits.Width) {
		j := &job[T]{}
		if len(p.jobs) > 0 {
			if j.reserved = p.limits.TaskCost; !p.limits.Budget.Reserve(j.reserved) {
				return
			}
		}
		j.results = make(chan result[T], maxQueued)
		p.jobs = append(p.jobs, j)
		p.requests <- j
	}
}

// Next returns the next result. If ctx ends first, a later call may go on. Any other error is final.
func (p *Pipeline[T]) Next(ctx context.Context) (none T, err error) {
	for {
		p.request()
		j := p.jobs[0]
		select {
		case <-ctx.Done():
			return none, ctx.Err()
		case r, ok := <-j.results:
			if ok {
				return p.take(r), nil
			}
		}
		if j.err != nil {
			return none, j.err
		}
		p.jobs = p.jobs[1:]
		p.used++
	}
}

// Stop ends the pipeline. Its goroutines finish in the background.
func (p *Pipeline[T]) Stop() {
	p.cancel()
	close(p.requests)
	for _, j := range p.jobs {
		go func() {
			for r := range j.results {
				p.take(r)
			}
		}()
	}
}
