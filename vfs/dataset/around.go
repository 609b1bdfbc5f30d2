package dataset

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"tuskfs/store"
)

// aroundTime is how long a look above the store's root holds. Each costs a connection.
const aroundTime = 10 * time.Minute

// A Root tells where a store's "/" lies in its file system.
type Root struct {
	Path string
	// OpenWhole connects to the whole file system.
	OpenWhole func(context.Context) (store.Store, error)

	known atomic.Pointer[around]
}

// around is the table that a Root lies in, if any.
type around struct {
	location
	expires time.Time
}

// check fails if the root lies in a table, whose metadata is then out of reach.
func (r *Root) check(ctx context.Context) error {
	if r == nil || r.Path == "/" {
		return nil
	}
	known := r.known.Load()
	if known == nil || time.Now().After(known.expires) {
		whole, err := r.OpenWhole(ctx)
		if err != nil {
			return err
		}
		defer whole.Close()
		known = &around{expires: time.Now().Add(aroundTime)}
		if known.location, _, err = tableAbove(ctx, whole, r.Path); err != nil {
			return err
		}
		r.known.Store(known)
	}
	if known.format == nil {
		return nil
	}
	return fmt.Errorf("the mount starts inside the %s table %s; mount that folder for its rows%s",
		known.format.Name, known.root, filesHint)
}
