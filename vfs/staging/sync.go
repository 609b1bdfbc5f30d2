package staging

import (
	"context"
	"io"
	"sync/atomic"

	"tuskfs/store"
)

// Sync publishes the draft, and has the store force to disk all that this mount has written to the file.
func (d *Draft) Sync() error {
	d.syncs.Store(true)
	return d.edit(func() error {
		if err := d.publish(); err != nil || d.state != Live {
			return err
		}
		defer d.area.options.Changed(d.path)
		ctx := context.Background()
		err := d.revertibly(func(a store.Addition) error { return d.area.store.Sync(ctx, d.path, a) })
		if !needsReplacing(err) {
			return err
		}
		d.times.ModTime = d.info.ModTime
		return d.replace(ctx)
	})
}

// A syncableContent tells a store whether its draft has been asked to sync. See store.WantsSync.
type syncableContent struct {
	io.ReaderAt
	syncs *atomic.Bool
}

func (c syncableContent) WantsSync() bool { return c.syncs.Load() }

// content returns bytes of the draft in the form to give to the store.
func (d *Draft) content(bytes io.ReaderAt) io.ReaderAt { return syncableContent{bytes, &d.syncs} }
