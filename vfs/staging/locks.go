package staging

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
)

// lock waits until nothing is being changed at, above or below some paths, and claims them. It fails only if ctx
// ends while it waits. It calls paths again after each wait, with a.mu held, since a rename may have changed them.
func (a *Area) lock(ctx context.Context, paths func() []string) (unlock func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for slices.ContainsFunc(paths(), a.isBusy) {
		if err := a.awaitUnlock(ctx); err != nil {
			return nil, err
		}
	}
	claimed := paths()
	a.busy = append(a.busy, claimed...)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.busy = slices.DeleteFunc(a.busy, func(name string) bool { return slices.Contains(claimed, name) })
		a.freed.Broadcast()
	}, nil
}

// awaitUnlock waits until any path is unlocked, or ctx ends. The caller holds a.mu.
func (a *Area) awaitUnlock(ctx context.Context) error {
	stop := context.AfterFunc(ctx, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.freed.Broadcast()
	})
	defer stop()
	a.freed.Wait()
	return ctx.Err()
}

func (a *Area) lockPaths(ctx context.Context, paths ...string) (unlock func(), err error) {
	return a.lock(ctx, func() []string { return paths })
}

func (d *Draft) lockUnless(ctx context.Context) (unlock func(), err error) {
	return d.area.lock(ctx, func() []string { return []string{d.path} })
}

func (d *Draft) lock() (unlock func()) {
	unlock, _ = d.lockUnless(context.Background()) // That context never ends.
	return unlock
}

// Await waits until no other change to the draft is under way, unless ctx ends first.
func (d *Draft) Await(ctx context.Context) error {
	unlock, err := d.lockUnless(ctx)
	if err == nil {
		unlock()
	}
	return err
}

var errReverting = fmt.Errorf("a failed append is still being taken back: %w", syscall.EBUSY)

// markReverting keeps a file from being written or renamed until done is called. Either could leave the
// half of a failed append in it. Unlike a lock, it makes nobody wait for an outage to end.
func (a *Area) markReverting(name string) (done func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reverting = append(a.reverting, name)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		i := slices.Index(a.reverting, name)
		a.reverting = slices.Delete(a.reverting, i, i+1)
	}
}

// isReverting tells whether a failed append is being taken back at or below a path.
func (a *Area) isReverting(name string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.ContainsFunc(a.reverting, func(other string) bool { return other == name || below(other, name) })
}

func (a *Area) isBusy(name string) bool {
	return slices.ContainsFunc(a.busy, func(other string) bool {
		return name == other || below(name, other) || below(other, name)
	})
}

func below(name, dir string) bool {
	return len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir)
}
