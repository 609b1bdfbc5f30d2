package staging_test

import (
	"context"
	"errors"
	"io"
	"syscall"
	"testing"

	"tuskfs/store"
	"tuskfs/vfs/staging"
)

// unreachable is a store whose appends meet an outage, and are taken back only when that is over.
type unreachable struct {
	store.Writable
	over chan struct{}
}

func (unreachable) Append(context.Context, string, store.Addition, io.ReaderAt) error {
	return store.ErrUnavailable
}

func (s unreachable) Revert(context.Context, string, store.Addition, io.ReaderAt) error {
	<-s.over
	return nil
}

func TestNoChangeWhileAnAppendIsTakenBack(t *testing.T) {
	x := newFixture(t)
	s := unreachable{x.store, make(chan struct{})}
	area, err := staging.Open(t.Context(), s, staging.Options{
		Dir: x.spools, Changed: func(string) {}, Failed: func(string, error) {},
	})
	check(t, err)
	d, err := area.Edit(t.Context(), "/f", staging.Update)
	check(t, err, d.WriteAt([]byte("more"), 3))
	d.Close()
	if _, err := area.Edit(t.Context(), "/f", staging.Update); !errors.Is(err, syscall.EBUSY) {
		t.Errorf("opening gives %v", err)
	}
	if err := area.Rename(t.Context(), "/f", "/g", false); !errors.Is(err, syscall.EBUSY) {
		t.Errorf("renaming gives %v", err)
	}
	close(s.over)
	check(t, area.Close(), area.Rename(t.Context(), "/f", "/g", false))
}
