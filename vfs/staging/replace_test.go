package staging_test

import (
	"context"
	"syscall"
	"testing"

	"tuskfs/store"
	"tuskfs/vfs/staging"
)

// federated is a store that never replaces a file in one step, and whose changes all fail after a number of them.
type federated struct {
	store.Writable
	changesLeft int
}

func (s *federated) change(do func() error) error {
	if s.changesLeft--; s.changesLeft < 0 {
		return syscall.EIO
	}
	return do()
}

func (s *federated) Rename(ctx context.Context, from, to string, replace bool) error {
	if _, err := s.Stat(ctx, to); err == nil && replace {
		return store.ErrCannotReplace
	}
	return s.change(func() error { return s.Writable.Rename(ctx, from, to, replace) })
}

func (s *federated) Remove(ctx context.Context, name string) error {
	return s.change(func() error { return s.Writable.Remove(ctx, name) })
}

// TestReplacingInSteps stops a replacement after each step. The next area must leave exactly one version.
func TestReplacingInSteps(t *testing.T) {
	for steps, want := range []string{"old", "old", "new", "new"} {
		x := newFixture(t)
		area, err := staging.Open(t.Context(), &federated{x.store, steps}, staging.Options{
			Dir: x.spools, Changed: func(string) {}, Failed: func(string, error) {},
		})
		check(t, err)
		d, err := area.Edit(t.Context(), "/f", staging.Update)
		check(t, err, d.WriteAt([]byte("new"), 0))
		if err := d.Flush(); (err == nil) != (want == "new") {
			t.Errorf("after %d steps: %v", steps, err)
		}
		d.Close()
		check(t, area.Close(), x.open(t).Close())
		x.holds(t, []byte(want))
	}
}
