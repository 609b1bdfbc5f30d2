package staging

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"tuskfs/store"
)

// errReplaced is best effort: HDFS has no conditional rename, so another client can slip in after the check.
var errReplaced = fmt.Errorf("another client created, replaced, lengthened or removed the file: %w", store.ErrChanged)

// publish makes the stored file equal to the draft.
func (d *Draft) publish() error {
	if !d.dirty || d.state != Live {
		return nil
	}
	defer d.area.options.Changed(d.path)
	ctx := context.Background()
	if d.temp == nil {
		if err := d.append(ctx); !needsReplacing(err) {
			return err
		}
	}
	return d.replace(ctx)
}

// needsReplacing tells whether an append failed where a new file may not: the old one may be erasure-coded,
// have too many blocks, or have become read-only since it was opened.
func needsReplacing(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrPermission)
}

func (d *Draft) append(ctx context.Context) error {
	if d.info.Size > d.stored.Size {
		if err := d.revertibly(func(a store.Addition) error {
			return d.area.store.Append(ctx, d.path, a, d.content(d.spool.first(d.info.Size)))
		}); err != nil {
			return err
		}
	}
	d.setTimes(ctx, d.path)
	d.published(ctx, d.stored.ID)
	return nil
}

// revertibly makes an append to the stored file, which is taken back after a failure or a crash.
func (d *Draft) revertibly(appendTo func(store.Addition) error) error {
	a := d.area
	e := entry{Path: []byte(d.path), Append: &store.Addition{ID: d.stored.ID, Size: d.stored.Size, Name: a.newName()}}
	if d.spool.key == nil {
		e.Spool = []byte(d.spool.file.Name())
	}
	entryFile, err := a.ledger.add(e)
	if err != nil {
		return spoolError{err}
	}
	if err := appendTo(*e.Append); err != nil {
		d.hold()
		done := a.markReverting(d.path)
		e.content, e.release = d.spool.first(d.info.Size), func() {
			done()
			d.drop()
		}
		a.cleanUp(entryFile, e, err)
		return err
	}
	removeEntry(entryFile)
	return nil
}

func (d *Draft) replace(ctx context.Context) error {
	if err := d.upload(ctx); err != nil {
		return err
	}
	t := d.temp
	d.setTimes(ctx, t.path)
	if d.stored != nil {
		now, err := d.area.store.Stat(ctx, d.path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && (now.ID != d.stored.ID || now.Size != d.stored.Size) {
			return errReplaced
		} else if err != nil {
			return err
		}
	}
	if err := d.area.rename(ctx, t.path, d.path, d.stored != nil); errors.Is(err, fs.ErrExist) {
		return errReplaced
	} else if err != nil {
		return err
	}
	d.temp = nil
	t.upload.Close()
	removeEntry(t.entry)
	d.published(ctx, t.upload.Info().ID)
	return nil
}

// upload leaves the draft with a temporary file that has all its bytes.
func (d *Draft) upload(ctx context.Context) error {
	if err := d.needTemp(); err != nil {
		return err
	}
	if err := d.fetch(); err != nil {
		return err
	}
	t, content := d.temp, d.content(d.spool.first(d.info.Size))
	if err := t.finishUpload(); err != nil {
		return err
	}
	if !t.spoiled {
		if t.used && t.sent == d.info.Size {
			return nil
		}
		// A file that has bytes may not take more, and one that has waited long may have lost its lease.
		resumed := t.used
		err := t.send(ctx, d.area, content)
		if err == nil || !resumed && !errors.Is(err, syscall.ESTALE) {
			return err
		}
	}
	fresh, err := d.newTempLike(t.path)
	if err != nil {
		return err
	}
	d.area.discard(t, nil)
	d.temp = fresh
	return fresh.send(ctx, d.area, content)
}

// setTimes sets the times that were asked for while the draft was dirty. A failure is reported, but publishing goes on.
func (d *Draft) setTimes(ctx context.Context, name string) {
	if d.times.HasTimes() {
		if err := d.area.store.Change(ctx, name, d.times); err != nil {
			d.area.options.Failed(d.path, fmt.Errorf("cannot set the times: %w", err))
		}
	}
}

// published records that the file with an ID is at the path, and has the draft's bytes.
func (d *Draft) published(ctx context.Context, id uint64) {
	info := d.info
	info.ID = id
	if now, err := d.area.store.Stat(ctx, d.path); err == nil && now.ID == id && now.Size == info.Size {
		info = now
	}
	d.stored, d.written, d.times = &info, false, store.Change{}
	d.noteRecent()
	d.update(func() { d.info, d.dirty = info, false })
}

// fail gives up on the draft if err is not nil. Its path then means the stored file again.
func (d *Draft) fail(err error) {
	if err == nil {
		return
	}
	d.failure = err
	live := d.state == Live
	d.area.unlist(d, Failed)
	d.dropTemp(err)
	if _, local := errors.AsType[spoolError](err); live && d.written && !local {
		err = fmt.Errorf("%w; %s", err, d.keepSpool())
	}
	d.area.options.Failed(d.path, fmt.Errorf("writing failed: %w", err))
}

func (d *Draft) dropTemp(cause error) {
	if d.temp != nil {
		d.area.discard(d.temp, cause)
		d.temp = nil
	}
}

// keepSpool saves what could not be published, and says where it is.
func (d *Draft) keepSpool() string {
	if d.info.Encrypted {
		return "what was written is not kept, since it belongs to an encryption zone"
	}
	switch kept, err := d.spool.keep(d.info.Name); {
	case err != nil:
		return "what was written cannot be kept: " + err.Error()
	case d.inBase > 0:
		return fmt.Sprintf("what was written is kept, from offset %d on, in %s", d.inBase, kept)
	default:
		return "what was written is kept in " + kept
	}
}
