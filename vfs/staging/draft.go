package staging

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"tuskfs/store"
)

// A State tells what has become of a draft.
type State int

// The states. Only a Live draft has a name.
const (
	Live State = iota
	// Settled means that the last writer has left, and the stored file has the same bytes.
	Settled
	// Unlinked means that it was removed or renamed over. It can still be read and written.
	Unlinked
	// Failed means that its latest writes will never be published.
	Failed
)

// A Draft is a file that is open for writing. All its writers and readers share it.
type Draft struct {
	area  *Area
	spool *spool
	// base gives the first bytes, which the spool lacks until one of them changes. It is nil if they may not be read.
	base  store.File
	holds atomic.Int32
	// syncs is set by the first Sync. A program that has asked once will ask again, so later uploads sync as they go.
	syncs atomic.Bool

	// Guarded by the lock on the path. Changing the path takes area.mu too.
	path    string
	writers int
	// stored is the file that publishing must find at the path, or nil if it must find none.
	stored *store.Info
	// created is set for a new file, until it is renamed.
	created time.Time
	// temp is set while the next publication is to be by rename.
	temp *temp
	// written marks unpublished changes other than to the length.
	written bool
	// times holds those to set when publishing.
	times   store.Change
	failure error

	// Changing these takes mu as well, so that mu alone is enough to read them.
	mu   sync.Mutex
	info store.Info
	// inBase counts the bytes that come from base.
	inBase int64
	dirty  bool
	state  State
}

func (d *Draft) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

// openBase makes the draft a copy of the stored file.
func (d *Draft) openBase(ctx context.Context, intent Intent) (err error) {
	if intent != Overwrite {
		d.base, err = d.area.store.Open(ctx, d.path)
	}
	switch {
	case intent == Overwrite || intent == Update && errors.Is(err, fs.ErrPermission):
		d.info, err = d.area.store.Stat(ctx, d.path)
	case err == nil:
		d.info = d.base.Info()
	}
	switch {
	case err != nil:
		return err
	case d.info.Mode.IsDir():
		return syscall.EISDIR
	case d.info.Growing && intent == Update:
		return fmt.Errorf("another client is writing the file: %w", syscall.EBUSY)
	}
	d.stored, d.inBase = new(d.info), d.info.Size
	return nil
}

func (d *Draft) closeBase() {
	if d.base != nil {
		_ = d.base.Close() // It was only read.
	}
}

// Describe returns the attributes and the state. Unless the draft is dirty, the attributes are the stored file's.
func (d *Draft) Describe() (info store.Info, state State, dirty bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.info, d.state, d.dirty
}

// State tells what has become of the draft.
func (d *Draft) State() State {
	_, state, _ := d.Describe()
	return state
}

// hold keeps the draft readable until drop, whatever its writers do. It reports false if it is too late.
func (d *Draft) hold() bool {
	for n := d.holds.Load(); n > 0; n = d.holds.Load() {
		if d.holds.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

// drop undoes hold.
func (d *Draft) drop() {
	if d.holds.Add(-1) == 0 {
		d.closeBase()
		d.spool.close()
	}
}

// ReadAt follows io.ReaderAt.
func (d *Draft) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	d.mu.Lock()
	size, inBase := d.info.Size, d.inBase
	d.mu.Unlock()
	return store.ReadWithin(ctx, p, off, size, func(p []byte) error {
		n := min(max(inBase-off, 0), int64(len(p)))
		if n > 0 {
			if d.base == nil {
				return syscall.EACCES
			}
			if _, err := d.base.ReadAt(ctx, p[:n], off); err != nil {
				return err
			}
		}
		_, err := d.spool.ReadAt(p[n:], off+n)
		return err
	})
}

// fetch copies the base's bytes into the spool.
func (d *Draft) fetch() error {
	buffer := make([]byte, min(copySize, d.inBase))
	for off := int64(0); off < d.inBase; off += copySize {
		piece := buffer[:min(copySize, d.inBase-off)]
		if _, err := d.ReadAt(context.Background(), piece, off); err != nil {
			return err
		}
		if err := d.spool.writeAt(piece, off); err != nil {
			return err
		}
	}
	d.update(func() { d.inBase = 0 })
	return nil
}

// edit makes a change to the bytes. A failure is final, so that a file with a gap in it is never published.
func (d *Draft) edit(change func() error) error {
	defer d.lock()()
	if d.failure == nil {
		d.fail(change())
	}
	return d.failure
}

// WriteAt writes all of p, or fails. It reports an earlier failure to upload.
func (d *Draft) WriteAt(p []byte, off int64) error {
	return d.edit(func() error {
		size := d.info.Size
		if err := d.prepare(off); err != nil {
			return err
		}
		if off < d.inBase {
			if err := d.fetch(); err != nil {
				return err
			}
		}
		if off > size {
			if err := d.spool.resize(size, off); err != nil {
				return err
			}
		}
		if err := d.spool.writeAt(p, off); err != nil {
			return err
		}
		d.written = true
		d.changed(max(size, off+int64(len(p))))
		if d.temp != nil && off >= size && d.inBase == 0 {
			return d.feed()
		}
		return nil
	})
}

// Truncate sets the length. That alone is no reason to publish it at Flush, because a shell closes one
// descriptor of `> file` before the command has written anything.
func (d *Draft) Truncate(size int64) error {
	return d.edit(func() error {
		if size == d.info.Size && size > 0 {
			return nil
		}
		if err := d.prepare(size); err != nil {
			return err
		}
		if size == 0 {
			if err := d.needTemp(); err != nil {
				return err
			}
		}
		if err := d.spool.resize(d.info.Size, size); err != nil {
			return err
		}
		d.changed(size)
		return nil
	})
}

// prepare gets ready for a change to the bytes from off on.
func (d *Draft) prepare(off int64) error {
	if d.temp != nil && off < d.info.Size {
		d.temp.spoil()
	}
	if d.stored != nil && off < d.stored.Size {
		return d.needTemp()
	}
	return nil
}

func (d *Draft) changed(size int64) {
	d.times.ModTime = time.Time{}
	d.update(func() {
		d.info.Size, d.info.ModTime, d.inBase = size, time.Now().Truncate(time.Millisecond), min(d.inBase, size)
		d.dirty = true
	})
}

// Flush publishes the draft if it has been written to. It is for each close of a descriptor.
func (d *Draft) Flush() error {
	return d.edit(func() error {
		if !d.written {
			return nil
		}
		return d.publish()
	})
}

// Publish publishes the draft if it differs from the stored file in any way.
func (d *Draft) Publish() error { return d.edit(d.publish) }

// Close ends one writer's use. The last one publishes the draft; Options.Failed is told if that fails.
func (d *Draft) Close() {
	defer d.drop()
	defer d.lock()()
	d.removeWriter()
	d.settle()
}

// removeWriter publishes the draft if it has no other writer.
func (d *Draft) removeWriter() {
	if d.writers--; d.writers == 0 && d.failure == nil {
		if d.dirty { // The writer's close has returned, so it may already have seen this time: keep it.
			d.times.ModTime = d.info.ModTime
		}
		d.fail(d.publish())
	}
}

// settle unlists a draft that has no writer left, so that its path means the stored file again.
func (d *Draft) settle() {
	if d.writers == 0 {
		d.area.unlist(d, Settled)
	}
}
