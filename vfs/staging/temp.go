package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"tuskfs/store"
)

// uploadAfter is how many bytes must be waiting before an upload starts ahead of the publication.
const uploadAfter = 2 << 20

// A temp is a temporary file in the store. Publishing renames it to the draft's path.
type temp struct {
	path   string
	entry  string // in the ledger
	upload store.Upload
	// used is set once upload.Send has been called. sent is how many of the draft's bytes the file has.
	used bool
	sent int64
	// spoiled means that the file's bytes are wrong or unknown, so the draft must be uploaded to a new temporary file.
	spoiled bool
	early   *earlyUpload // nil unless one is under way
}

func (a *Area) newTemp(dir string, create func(path string) (store.Upload, error)) (t *temp, err error) {
	t = &temp{path: path.Join(dir, a.newName())}
	if t.entry, err = a.ledger.add(entry{Path: []byte(t.path)}); err != nil {
		return nil, spoolError{err}
	}
	defer a.options.Changed(t.path)
	if t.upload, err = create(t.path); err != nil {
		a.cleanUp(t.entry, entry{Path: []byte(t.path)}, err)
		return nil, err
	}
	return t, nil
}

// discard removes a temporary file. cause is the error that made it useless, or nil.
func (a *Area) discard(t *temp, cause error) {
	t.spoil()
	t.upload.Close()
	a.cleanUp(t.entry, entry{Path: []byte(t.path)}, cause)
}

// cleanUp undoes an entry of the ledger, and leaves it for the next mount if it cannot.
// After an outage it does so in the background, since the caller has already waited for a whole timeout.
func (a *Area) cleanUp(file string, e entry, cause error) {
	undo := func() {
		if a.undo(context.Background(), e) == nil {
			removeEntry(file)
		}
		a.options.Changed(string(e.Path))
		if e.release != nil {
			e.release()
		}
	}
	if errors.Is(cause, store.ErrUnavailable) {
		a.cleanUps.Go(undo)
	} else {
		undo()
	}
}

func (a *Area) undo(ctx context.Context, e entry) error {
	if e.Append != nil {
		if e.content == nil {
			if spool, err := os.Open(string(e.Spool)); err == nil {
				defer spool.Close()
				e.content = spool
			}
		}
		return a.store.Revert(ctx, string(e.Path), *e.Append, e.content)
	}
	// Where the user may not write, removing a missing file would be refused.
	_, err := a.store.Stat(ctx, string(e.Path))
	if err == nil && e.MovedFrom != nil {
		if err = a.store.Rename(ctx, string(e.Path), string(e.MovedFrom), false); !errors.Is(err, fs.ErrExist) {
			return err
		}
		err = nil // It has been replaced.
	}
	if err == nil {
		err = a.store.Remove(ctx, string(e.Path))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// needTemp makes sure that the draft has a temporary file, if it has a name to publish under.
func (d *Draft) needTemp() (err error) {
	if d.temp == nil && d.state == Live {
		d.temp, err = d.newTempLike(d.path)
	}
	return err
}

func (d *Draft) newTempLike(model string) (*temp, error) {
	t, err := d.area.newTemp(path.Dir(d.path), func(name string) (store.Upload, error) {
		return d.area.store.CreateLike(context.Background(), name, model)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("another client removed %s: %w", model, store.ErrChanged)
	}
	return t, err
}

// send brings the file up to date with the content.
func (t *temp) send(ctx context.Context, a *Area, content io.ReaderAt) error {
	if t.used {
		rest := store.Addition{ID: t.upload.Info().ID, Size: t.sent, Name: a.newName()}
		return a.store.Append(ctx, t.path, rest, content)
	}
	t.used = true
	return t.upload.Send(ctx, t.path, content)
}

// feed starts or extends the early upload after a write. It fails only if trying again later cannot help.
func (d *Draft) feed() error {
	t := d.temp
	if t.early != nil && !t.early.grow(d.info.Size) {
		if err := t.finishUpload(); err != nil {
			return err
		}
	}
	if t.early != nil || t.spoiled {
		return nil
	}
	enough := int64(uploadAfter)
	if t.used { // Each restart may leave a short block.
		enough = max(enough, d.info.BlockSize)
	}
	if d.info.Size-t.sent >= enough {
		t.early = startEarlyUpload(d.spool, d.info.Size, func(content io.ReaderAt) error {
			return t.send(context.Background(), d.area, d.content(content))
		})
	}
	return nil
}

// finishUpload waits until the early upload has sent what was written. It reports only a lack of room: after any
// other failure the file is spoiled, and a new one may succeed.
func (t *temp) finishUpload() error {
	if t.early == nil {
		return nil
	}
	sent, err := t.early.end()
	t.early, t.sent, t.spoiled = nil, sent, err != nil
	if isFull(err) {
		return err
	}
	return nil
}

// spoil gives up on what has been uploaded.
func (t *temp) spoil() {
	if t.early != nil {
		t.early.abandon()
		t.early = nil
	}
	t.spoiled = t.used
}
