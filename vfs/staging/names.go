package staging

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"syscall"
	"time"

	"tuskfs/store"
)

// maxRescue is the largest file that is copied to the spool so that it stays readable after it is removed.
const maxRescue = 64 << 20

// Remove deletes a file, into the trash if the store has one and the file is not recent.
func (a *Area) Remove(ctx context.Context, name string) error {
	unlock, err := a.lockPaths(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	defer a.options.Changed(name)
	d := a.Find(name)
	d.rescue()
	if d == nil || d.stored != nil {
		err := a.removeStored(name)
		if err != nil && (d == nil || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	d.unlink()
	return nil
}

// rescue fetches the bytes of a stored file that is about to go. It does nothing for a nil draft.
func (d *Draft) rescue() {
	if d != nil && d.inBase <= maxRescue {
		_ = d.fetch() // A read that needs them will report it.
	}
}

// unlink takes a draft's name away. It does nothing for a nil draft.
func (d *Draft) unlink() {
	if d != nil {
		d.area.unlist(d, Unlinked)
		d.dropTemp(nil)
	}
}

// Rename moves a file or a folder, drafts and all. It publishes nothing: a file that a new draft is
// renamed over stays in the store until that draft is published.
func (a *Area) Rename(ctx context.Context, from, to string, replace bool) error {
	unlock, err := a.lockPaths(ctx, from, to)
	if err != nil {
		return err
	}
	defer unlock()
	if err := a.store.CheckName(to); err != nil || from == to {
		return err
	}
	if a.isReverting(from) || a.isReverting(to) {
		return errReverting
	}
	replaced := a.Find(to)
	if replaced != nil && !replace {
		return syscall.EEXIST
	}
	moves, err := a.planMoves(from, to)
	if err == nil {
		replaced.rescue()
		err = a.renameStored(from, to, replace, moves)
	}
	if err != nil { // The new entries stay for the next mount, since an outage can hide a success.
		return err
	}
	replaced.unlink()
	for _, m := range moves {
		m.finish()
	}
	return nil
}

// A move is one draft's part in a rename.
type move struct {
	draft *Draft
	to    string
	// temp is where its temporary file goes, if it has one, and entry is the ledger's entry for that path.
	temp, entry string
}

func (a *Area) planMoves(from, to string) (moves []move, err error) {
	for _, d := range a.matching(func(name string) bool { return name == from || below(name, from) }) {
		m := move{draft: d, to: to + d.path[len(from):]}
		if d.temp != nil && path.Dir(m.to) != path.Dir(d.path) {
			m.temp = path.Join(path.Dir(m.to), path.Base(d.temp.path))
		}
		if d.temp != nil { // An upload must not outlast the path that it writes to.
			d.fail(d.temp.finishUpload())
		}
		if d.failure != nil {
			return moves, d.failure
		}
		if m.temp != "" {
			if m.entry, err = a.ledger.add(entry{Path: []byte(m.temp)}); err != nil {
				return moves, spoolError{err}
			}
		}
		moves = append(moves, m)
	}
	return moves, nil
}

// renameStored makes the changes in the store.
func (a *Area) renameStored(from, to string, replace bool, moves []move) (err error) {
	ctx, d := context.Background(), a.Find(from)
	if d == nil {
		return a.rename(ctx, from, to, replace)
	}
	if moved := moves[0].temp; moved != "" {
		if err := a.store.Rename(ctx, d.temp.path, moved, false); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				_ = a.store.Rename(ctx, moved, d.temp.path, false) // Or else publishing will report it.
			}
		}()
	}
	if d.stored != nil {
		return a.rename(ctx, from, to, replace)
	}
	switch there, err := a.store.Stat(ctx, to); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !replace:
		return syscall.EEXIST
	case there.Mode.IsDir():
		return syscall.EISDIR
	default:
		d.stored = &there
	}
	return nil
}

// finish gives the draft its new name.
func (m move) finish() {
	d, a := m.draft, m.draft.area
	if m.temp != "" {
		removeEntry(d.temp.entry)
		d.temp.path, d.temp.entry = m.temp, m.entry
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.drafts, d.path)
	d.path, d.created, a.drafts[m.to] = m.to, time.Time{}, d
	d.update(func() { d.info.Name = path.Base(m.to) })
}

// Change sets the attributes of a draft. Those of a dirty one reach the stored file no later than its bytes.
func (d *Draft) Change(ctx context.Context, c store.Change) error {
	unlock, err := d.lockUnless(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if d.temp != nil { // A retried upload may create the temporary file anew, and lose the change.
		d.fail(d.temp.finishUpload())
	}
	if d.failure != nil {
		return d.failure
	}
	if d.state != Unlinked {
		if err := d.changeStored(c); err != nil || !d.dirty {
			return err
		}
	}
	if c.HasTimes() {
		d.times.ModTime = cmp.Or(c.ModTime, d.times.ModTime)
		d.times.AccessTime = cmp.Or(c.AccessTime, d.times.AccessTime)
		d.written = true
	}
	d.update(func() {
		i := &d.info
		i.Mode, i.Owner, i.Group = *cmp.Or(c.Mode, &i.Mode), cmp.Or(c.Owner, i.Owner), cmp.Or(c.Group, i.Group)
		i.ModTime, i.AccessTime = cmp.Or(c.ModTime, i.ModTime), cmp.Or(c.AccessTime, i.AccessTime)
	})
	return nil
}

func (d *Draft) changeStored(c store.Change) error {
	ctx, a := context.Background(), d.area
	rights := store.Change{Mode: c.Mode, Owner: c.Owner, Group: c.Group}
	if d.temp != nil {
		return a.store.Change(ctx, d.temp.path, rights)
	}
	defer a.options.Changed(d.path)
	if d.dirty {
		c = rights
	}
	_, err := ChangeStored(a.store, d.path, d.stored.ID, c)
	if err == nil && !d.dirty {
		d.published(ctx, d.stored.ID)
	}
	return err
}

// ChangeStored sets the attributes of the file with an ID, and fails with store.ErrChanged if that is not at the path.
func ChangeStored(st store.Writable, name string, id uint64, c store.Change) (before store.Info, err error) {
	ctx := context.Background()
	if before, err = st.Stat(ctx, name); errors.Is(err, fs.ErrNotExist) || err == nil && before.ID != id {
		return before, errReplaced
	} else if err != nil {
		return before, err
	}
	return before, st.Change(ctx, name, c)
}
