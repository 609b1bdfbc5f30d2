package lazy

// A pass goes through whole sources before it can answer, to find a size or make a survey. Only a few passes work at
// once, so that readers keep their share of the cores. A pass moves to a higher level each time that it has had its
// time on one, and each level has its own queue. So a short pass never waits for a long one.

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// freeSteps is how many splits a pass takes before it queues. That is all of a small file.
	freeSteps = 4
	// A pass has firstLevelTime on the first level, and levelGrowth times as long on each next one.
	firstLevelTime = 250 * time.Millisecond
	levelGrowth    = 8
	passLevels     = 10 // The last lasts a year.
)

type pass struct {
	scheduler *Scheduler
	waiting   atomic.Bool
	queueing  mutex // held while it waits

	mu    sync.Mutex
	steps int
	level int           // the next one
	time  time.Duration // that it will have there
	leave func()        // ends its time on a level; nil if it is on none
	ended bool
}

type (
	passKey       struct{}
	backgroundKey struct{}
)

func passOf(ctx context.Context) *pass {
	p, _ := ctx.Value(passKey{}).(*pass)
	return p
}

// background marks work that no reader is waiting for, and makes it part of p unless that is nil.
func background(ctx context.Context, p *pass) context.Context {
	return context.WithValue(context.WithValue(ctx, passKey{}, p), backgroundKey{}, true)
}

func inBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }

// StartPass makes the work under the returned context a pass, until end is called. Inside a pass it changes nothing.
func (sc *Scheduler) StartPass(ctx context.Context) (_ context.Context, end func()) {
	if passOf(ctx) != nil {
		return ctx, func() {}
	}
	p := &pass{scheduler: sc, time: firstLevelTime}
	return background(ctx, p), func() {
		p.mu.Lock()
		p.ended = true
		p.mu.Unlock()
		p.leaveLevel()
	}
}

// SizedInAPass returns c with a Size that is a pass.
func (sc *Scheduler) SizedInAPass(c Content) Content { return sizedInAPass{c, sc} }

type sizedInAPass struct {
	Content
	scheduler *Scheduler
}

func (c sizedInAPass) Size(ctx context.Context) (int64, error) {
	ctx, end := c.scheduler.StartPass(ctx)
	defer end()
	return c.Content.Size(ctx)
}

// Pace waits until the pass of ctx, if there is one, may take another split.
func Pace(ctx context.Context) error {
	p := passOf(ctx)
	if p == nil {
		return nil
	}
	if err := p.queueing.lock(ctx); err != nil {
		return err
	}
	defer p.queueing.unlock()
	p.mu.Lock()
	p.steps++
	free, tokens := p.steps <= freeSteps || p.leave != nil || p.ended, p.scheduler.levels[p.level]
	p.mu.Unlock()
	if free {
		return nil
	}
	p.waiting.Store(true)
	defer p.waiting.Store(false)
	select {
	case tokens <- struct{}{}:
		p.enterLevel(tokens)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// enterLevel gives up the token by a timer, so that a pass which hangs holds up no other for long.
func (p *pass) enterLevel(tokens chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		<-tokens
		return
	}
	timer := time.AfterFunc(p.time, p.leaveLevel)
	p.leave = func() {
		timer.Stop()
		<-tokens
	}
	if p.level < passLevels-1 {
		p.level, p.time = p.level+1, p.time*levelGrowth
	}
}

func (p *pass) leaveLevel() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.leave != nil {
		p.leave()
		p.leave = nil
	}
}

// isWaiting tells whether p, which may be nil, is in a queue.
func (p *pass) isWaiting() bool { return p != nil && p.waiting.Load() }
