// Package retry repeats work that failed for a temporary reason, and fails over between servers.
package retry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"tuskfs/store"
)

const (
	// promptTries follow each other without a pause, because each goes to another server.
	promptTries = 4
	firstPause  = 10 * time.Millisecond
	longestWait = time.Second
)

// A Policy says how long an outage may last.
type Policy struct {
	Timeout time.Duration
	Log     *slog.Logger
}

// Patience is how long one server may be silent. It leaves time to try the others.
func (p Policy) Patience() time.Duration { return p.Timeout / 4 }

// transient hides its cause from errors.Is, so that a temporary fault is never taken for the server's answer.
type transient struct {
	cause error
	limit int
}

func (t *transient) Error() string { return t.cause.Error() }

// Transient marks an error as temporary, so that Do tries again.
func Transient(err error) error { return &transient{cause: err} }

// Limited is Transient for an error that is final when it comes n times in a row.
func Limited(err error, n int) error { return &transient{cause: err, limit: n} }

// Cause returns the error that Transient or Limited marked, or nil if err has no such mark.
func Cause(err error) error {
	if t, ok := errors.AsType[*transient](err); ok {
		return t.cause
	}
	return nil
}

// An outage is store.ErrUnavailable with details. Like transient, it hides its last fault from errors.Is.
type outage struct {
	detail string
	last   error
}

func (o *outage) Error() string { return fmt.Sprint(store.ErrUnavailable, " ", o.detail) }
func (o *outage) Unwrap() error { return store.ErrUnavailable }

// LastFault returns what the last try met before Do or Probe gave up, or nil if err is not from giving up.
func LastFault(err error) error {
	if o, ok := errors.AsType[*outage](err); ok {
		return o.last
	}
	return nil
}

// Do calls try until it returns nil or an unmarked error, ctx ends, or the timeout has passed.
// It never cuts a try short: try must give up on a server that is silent for longer than Patience.
func (p Policy) Do(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(p.Timeout)
	pause, repeats := firstPause, 0
	for tries := 1; ctx.Err() == nil; tries++ {
		err := try()
		if err != nil && ctx.Err() != nil {
			break
		}
		t, ok := errors.AsType[*transient](err)
		if !ok {
			return err
		}
		if repeats++; t.limit == 0 {
			repeats = 0
		} else if repeats >= t.limit {
			return fmt.Errorf("%w: %s", errDamaged, err.Error())
		}
		if time.Now().After(deadline) {
			return &outage{fmt.Sprintf("for %v: %v", p.Timeout, err), t.cause}
		}
		p.Log.Log(ctx, level(tries), "trying again", "error", err, "tries", tries)
		if tries >= promptTries {
			sleep(ctx, min(pause/2+rand.N(pause/2), time.Until(deadline)))
			pause = min(2*pause, longestWait)
		}
	}
	return ctx.Err()
}

var errDamaged = errors.New("no good copy")

// level warns once for each outage, when the prompt tries have not got round it.
func level(tries int) slog.Level {
	if tries == promptTries {
		return slog.LevelWarn
	}
	return slog.LevelDebug
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
