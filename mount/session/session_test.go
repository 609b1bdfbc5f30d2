package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// A realm counts sessions, and lets in all users but those whose tickets it has taken.
type realm struct {
	opened, closed atomic.Int32
	taken          sync.Map
}

const slowUser = 99

func (r *realm) logIn(ctx context.Context, uid, _ uint32) (*Session, error) {
	valid := func() error {
		if _, taken := r.taken.Load(uid); taken {
			return syscall.EACCES
		}
		return nil
	}
	if uid == slowUser {
		<-ctx.Done()
	}
	if err := errors.Join(valid(), ctx.Err()); err != nil {
		return nil, err
	}
	r.opened.Add(1)
	return &Session{StillValid: valid, Close: func() error {
		r.closed.Add(1)
		return nil
	}}, nil
}

func (r *realm) expect(t *testing.T, when string, opened, closed int32) {
	t.Helper()
	if synctest.Wait(); r.opened.Load() != opened || r.closed.Load() != closed {
		t.Errorf("%s: %d opened and %d closed, want %d and %d", when, r.opened.Load(), r.closed.Load(), opened, closed)
	}
}

func acquire(t *testing.T, table *Table, uid uint32) *Session {
	t.Helper()
	s, err := table.Acquire(t.Context(), uid, 0)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestASessionLastsWhileItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &realm{}
		table := NewTable(r.logIn)
		go table.Acquire(t.Context(), slowUser, 0) //nolint:errcheck // It ends with the test.
		var all sync.WaitGroup
		for i := range uint32(20) {
			all.Go(func() { acquire(t, table, i%2).Release() })
		}
		all.Wait()
		r.expect(t, "two users", 2, 0)
		held := acquire(t, table, 1)
		time.Sleep(3 * idleTime)
		r.expect(t, "one is idle", 2, 1)

		r.taken.Store(uint32(1), true)
		if _, err := table.Acquire(t.Context(), 1, 0); !errors.Is(err, syscall.EACCES) {
			t.Errorf("without a ticket: %v", err)
		}
		r.taken.Clear()
		acquire(t, table, 1)
		time.Sleep(3 * idleTime)
		r.expect(t, "a new login", 3, 1)
		held.Release()
		time.Sleep(3 * idleTime)
		r.expect(t, "the old one is let go", 3, 2)
		if err := table.Close(); err != nil {
			t.Error(err)
		}
		r.expect(t, "the end", 3, 3)
	})
}
