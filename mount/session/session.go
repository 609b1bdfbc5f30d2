// Package session gives each local user of a mount a namespace of their own, for as long as they use it.
package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tuskfs/vfs"
)

const (
	// checkEvery is how long a login is trusted before it is checked again.
	checkEvery = time.Second
	// idleTime is how long a session outlives its last request, unless it has open files.
	idleTime = time.Minute
)

// A Session is the store as one of its users sees it.
type Session struct {
	FS *vfs.FS
	// Writer is nil if the mount is read-only.
	Writer *vfs.Writer
	// StillValid fails once the user no longer holds what they logged in with. Only a Table calls it, and Close.
	StillValid func() error
	Close      func() error

	holds   atomic.Int64
	checked time.Time // guarded by the Table's mu
}

// Hold keeps the session open until Release.
func (s *Session) Hold() *Session {
	s.holds.Add(1)
	return s
}

// Release ends a Hold or an Acquire.
func (s *Session) Release() { s.holds.Add(-1) }

// Acquire makes a Session the Source that serves every user.
func (s *Session) Acquire(context.Context, uint32, uint32) (*Session, error) { return s.Hold(), nil }

// A Source has a session for each user that it lets in.
type Source interface {
	// Acquire returns a user's session, which the caller releases. pid is the process that asks, or 0.
	Acquire(ctx context.Context, uid, pid uint32) (*Session, error)
}

// A LogIn opens a session for a user.
type LogIn func(ctx context.Context, uid, pid uint32) (*Session, error)

// A Table is the Source that logs each user in on their own. It is safe for concurrent use.
type Table struct {
	logIn LogIn

	mu      sync.Mutex
	current map[uint32]*Session
	// open also has the sessions that a later login has replaced, and that still have open files.
	open map[*Session]bool
	// busy has a channel for each user whose login is being made or checked, which is closed after that.
	busy map[uint32]chan struct{}
}

// NewTable returns a table without sessions.
func NewTable(logIn LogIn) *Table {
	return &Table{
		logIn:   logIn,
		current: map[uint32]*Session{}, open: map[*Session]bool{}, busy: map[uint32]chan struct{}{},
	}
}

// Acquire implements Source. One user's slow login holds up no other user.
func (t *Table) Acquire(ctx context.Context, uid, pid uint32) (*Session, error) {
	for {
		t.mu.Lock()
		s, done := t.current[uid], t.busy[uid]
		if s != nil && time.Since(s.checked) < checkEvery {
			defer t.mu.Unlock()
			return s.Hold(), nil
		} else if done == nil {
			t.busy[uid] = make(chan struct{})
			t.mu.Unlock()
			return t.renew(ctx, uid, pid, s)
		}
		t.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// renew returns the session that a user has, if that is still valid, or else a new one. The user is marked as busy.
func (t *Table) renew(ctx context.Context, uid, pid uint32, had *Session) (s *Session, err error) {
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		close(t.busy[uid])
		delete(t.busy, uid)
		if delete(t.current, uid); s == nil {
			return
		}
		if t.current[uid], s.checked = s.Hold(), time.Now(); s != had {
			t.open[s], s.Close = true, sync.OnceValue(s.Close)
			t.closeWhenIdle(uid, s)
		}
	}()
	if had != nil && had.StillValid() == nil {
		return had, nil
	}
	return t.logIn(ctx, uid, pid)
}

func (t *Table) closeWhenIdle(uid uint32, s *Session) {
	time.AfterFunc(idleTime, func() {
		t.mu.Lock()
		idle := s.holds.Load() == 0 && t.busy[uid] == nil && time.Since(s.checked) >= idleTime
		if idle && t.current[uid] == s {
			delete(t.current, uid)
		} else if !idle && t.open[s] {
			t.closeWhenIdle(uid, s)
		}
		t.mu.Unlock()
		if idle {
			_ = s.Close() // Each failure to publish is in the user's statistics.
			t.mu.Lock()
			defer t.mu.Unlock()
			delete(t.open, s)
		}
	})
}

// Close closes all sessions. It is for a mount that has ended.
func (t *Table) Close() (err error) {
	t.mu.Lock()
	open := slices.Collect(maps.Keys(t.open))
	clear(t.open)
	t.mu.Unlock()
	for _, s := range open {
		err = errors.Join(err, s.Close())
	}
	return err
}
