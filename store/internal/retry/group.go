package retry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// probeTime is how long Probe waits for each server.
const probeTime = 4 * time.Second

// vetTime is how long a success of Vet counts. An active NameNode takes two commands to become an observer.
const vetTime = 2 * time.Second

// ErrBusy marks the cause of a transient error as coming from a server that is there, but cannot serve just now.
var ErrBusy = errors.New("the server is not ready")

// A Group is a set of servers of which any one may be the one that answers, such as the NameNodes of a name service.
type Group struct {
	Policy
	// Kind names the servers in errors.
	Kind    string
	Servers []string
	// Vet, if set, fails for a server that would answer but is not to be believed. In a group of several, it is called
	// before a server's first try, and again every few seconds of use.
	Vet func(ctx context.Context, server string) error

	current atomic.Int32
	vetted  atomic.Pointer[vetting]
}

// A vetting is the latest success of Vet.
type vetting struct {
	server string
	time   time.Time
}

// Do is Policy.Do with a server for each try. It stays with a server until that fails.
func (g *Group) Do(ctx context.Context, try func(ctx context.Context, server string) error) error {
	failures := make([]string, len(g.Servers))
	vetted := func(ctx context.Context, server string) error { return g.vetAndTry(ctx, server, try) }
	return g.Policy.Do(ctx, func() error { return g.tryCurrent(ctx, vetted, failures) })
}

func (g *Group) vetAndTry(ctx context.Context, server string, try func(context.Context, string) error) error {
	last := g.vetted.Load()
	if g.Vet != nil && len(g.Servers) > 1 && (last == nil || last.server != server || time.Since(last.time) > vetTime) {
		if err := g.Vet(ctx, server); err != nil {
			return err
		}
		g.vetted.Store(&vetting{server, time.Now()})
	}
	return try(ctx, server)
}

// Probe is Do for first contact. It asks each server once, and waits out an outage only if some server is there.
func (g *Group) Probe(ctx context.Context, try func(ctx context.Context, server string) error) error {
	failures := make([]string, len(g.Servers))
	busy, last := false, error(nil)
	for range g.Servers {
		err := g.tryCurrent(ctx, func(ctx context.Context, server string) error {
			wait := min(probeTime, g.Timeout)
			brief, cancel := context.WithTimeout(ctx, wait)
			defer cancel()
			err := g.vetAndTry(brief, server, try)
			last = Cause(err)
			busy = busy || errors.Is(last, ErrBusy)
			if err != nil && brief.Err() != nil {
				return Transient(fmt.Errorf("silent for %v", wait))
			}
			return err
		}, failures)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if Cause(err) == nil {
			return err
		}
	}
	if busy {
		return g.Do(ctx, try)
	}
	return &outage{"from " + summary(failures), last}
}

// tryCurrent moves on to the next server if the current one fails, and then reports what each server last said.
func (g *Group) tryCurrent(ctx context.Context, try func(context.Context, string) error, failures []string) error {
	i := g.current.Load()
	err := try(ctx, g.Servers[i])
	if Cause(err) == nil || ctx.Err() != nil {
		return err
	}
	g.current.CompareAndSwap(i, (i+1)%int32(len(g.Servers)))
	failures[i] = fmt.Sprintf("%s %s: %v", g.Kind, g.Servers[i], err)
	return Transient(errors.New(summary(failures)))
}

func summary(failures []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(failures), func(s string) bool { return s == "" }), "; ")
}
