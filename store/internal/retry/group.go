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

// ErrBusy marks the cause of a transient error as coming from a server that is there, but cannot serve just now.
var ErrBusy = errors.New("the server is not ready")

// A Group is a set of servers of which any one may be the one that answers, such as the NameNodes of a name service.
type Group struct {
	Policy
	// Kind names the servers in errors.
	Kind    string
	Servers []string

	current atomic.Int32
}

// Do is Policy.Do with a server for each try. It stays with a server until that fails.
func (g *Group) Do(ctx context.Context, try func(ctx context.Context, server string) error) error {
	failures := make([]string, len(g.Servers))
	return g.Policy.Do(ctx, func() error { return g.tryCurrent(ctx, try, failures) })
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
			err := try(brief, server)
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
