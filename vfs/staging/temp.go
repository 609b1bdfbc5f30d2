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

// streamAfter is how many bytes must be waiting before an upload starts ahead of the publication.
const streamAfter = 2 << 20

// A temp is a temporary file in the store, on its way to becoming a draft's next version.
type temp struct {
	path   string
	entry  string // in the ledger
	upload store.Upload
	// used is set once the upload has been sent. The file then has the draft's first sent bytes.
	used bool
	sent int64
	// spoiled means that what the file has is of no use, and that another must take its place.
	spoiled bool
	stream  *stream
}

func (a *Area) newTemp(dir string, create func(path string) (store.Upload, error)) (t *temp, err error) {
	t = &temp{path: path.Join(dir, a.newName())}
	if t.entry, err = a.ledger.note(entry{Path: []byte(t.path)}); err != nil {
		return nil, spoolError{err}
	}
	defer a.options.Changed(t.path)
	if t.upload, err = create(t.path); err != nil {
		a.cleanUp(t.entry, entry{Path: []byte(t.path)}, err)
		return nil, err
	}
	return t, nil
}

// discard removes a temporary file, because of an error or of none.
func (a *Area) discard(t *temp, cause error) {
	t.spoil()
	t.upload.Close()
	a.cleanUp(t.entry, entry{Path: []byte(t.path)}, cause)
}

// cleanUp undoes an entry of the ledger, and leaves it for the next mount if it cannot.
// When the cause is an outage, the caller has waited long enough.
func (a *Area) cleanUp(file string, e entry, cause error) {
	undo := func() {
		if a.undo(context.Background(), e) == nil {
			strike(file)
		}
		a.options.Changed(string(e.Path))
		if e.release != nil {
			e.release()
		}
	}
	if errors.Is(cause, store.ErrUnavailable) {
		a.chores.Go(undo)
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

// feed lets the upload run while the draft is being written. It fails once the upload has failed for good.
func (d *Draft) feed() error {
	t := d.temp
	if t.stream != nil && !t.stream.grow(d.info.Size) {
		if err := t.rest(); err != nil {
			return err
		}
	}
	if t.stream != nil || t.spoiled {
		return nil
	}
	enough := int64(streamAfter)
	if t.used { // Each restart may leave a short block.
		enough = max(enough, d.info.BlockSize)
	}
	if d.info.Size-t.sent >= enough {
		t.stream = startStream(d.spool, d.info.Size, func(content io.ReaderAt) error {
			return t.send(context.Background(), d.area, d.content(content))
		})
	}
	return nil
}

// rest lets the upload take what has been written, and waits for it. It reports only a lack of room:
// after any other failure a fresh start may succeed.
func (t *temp) rest() error {
	if t.stream == nil {
		return nil
	}
	sent, err := t.stream.end()
	t.stream, t.sent, t.spoiled = nil, sent, err != nil
	if isFull(err) {
		return err
	}
	return nil
}

// spoil gives up on what has been uploaded.
func (t *temp) spoil() {
	if t.stream != nil {
		t.stream.abandon()
		t.stream = nil
	}
	t.spoiled = t.used
}
