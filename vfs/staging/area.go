// Package staging lets files be written at any offset on a store that can only create, append and rename.
//
// A file that is open for writing is a Draft, whose bytes go to a local spool. Publishing it either appends to the
// stored file, or renames a temporary file into its place. Cancelling a context only stops a call that is
// waiting for a lock. A change that has begun goes on, since its caller could not otherwise tell what happened.
package staging

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"tuskfs/store"
)

// Options configure an Area. All but MakeRoom are required.
type Options struct {
	// Dir is a private local folder. Several processes may share it.
	Dir string
	// MakeRoom is called when the disk of Dir is full. It deletes some of what can be spared, and tells whether it did.
	MakeRoom func() bool
	// Changed is told of each path whose stored file, or whose folder's entries, may have changed.
	Changed func(path string)
	// Failed is told of each failure that costs a draft its writes.
	Failed func(path string, err error)
}

// An Area holds the drafts of one store. It is safe for concurrent use.
type Area struct {
	store   store.Writable
	options Options
	ledger  *ledger
	// prefix starts the name of each temporary file of this area, and of no other.
	prefix string
	names  atomic.Uint64
	// cleanUps counts the goroutines that wait for an outage to end, to undo a ledger entry.
	cleanUps sync.WaitGroup
	// recent holds a *recentFile by its path.
	recent sync.Map

	mu     sync.Mutex
	drafts map[string]*Draft
	// busy holds the paths that are being changed, and freed is signalled when one no longer is.
	busy  []string
	freed sync.Cond
	// reverting holds the paths whose failed append is being taken back.
	reverting []string
}

// Open returns an empty area, after clearing away what crashed ones have left in the same folder of the same store.
func Open(ctx context.Context, st store.Writable, o Options) (*Area, error) {
	root, err := st.Stat(ctx, "/")
	if err != nil {
		return nil, err
	}
	a := &Area{store: st, options: o, prefix: store.TempPrefix + rand.Text()[:13] + "-", drafts: map[string]*Draft{}}
	a.freed.L = &a.mu
	if a.ledger, err = openLedger(o.Dir, fmt.Sprint(st.Identity(), " ", root.ID), o.MakeRoom); err != nil {
		return nil, err
	}
	a.ledger.sweep(func(e entry) error {
		err := a.undo(ctx, e)
		if err != nil {
			o.Failed(string(e.Path), fmt.Errorf("cannot clear up after an earlier mount: %w", err))
		}
		return err
	})
	return a, nil
}

// Close publishes the drafts that are left, and returns once nothing is under way.
func (a *Area) Close() (err error) {
	for _, d := range a.matching(func(string) bool { return true }) {
		err = errors.Join(err, d.Publish())
	}
	a.cleanUps.Wait()
	a.ledger.close()
	return err
}

// Find returns the draft at a path, or nil.
func (a *Area) Find(name string) *Draft {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.drafts[name]
}

// In returns the drafts in a folder.
func (a *Area) In(dir string) []*Draft {
	return a.matching(func(name string) bool { return path.Dir(name) == dir })
}

// Hides tells whether a name is that of one of the area's temporary files.
func (a *Area) Hides(base string) bool { return strings.HasPrefix(base, a.prefix) }

func (a *Area) matching(match func(name string) bool) (found []*Draft) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, d := range a.drafts {
		if match(name) {
			found = append(found, d)
		}
	}
	return found
}

func (a *Area) newName() string { return fmt.Sprint(a.prefix, a.names.Add(1), ".tmp") }

// Create starts a new file, or fails with EEXIST if it has a draft. The caller closes the draft.
func (a *Area) Create(ctx context.Context, name string, perm store.Perm) (*Draft, error) {
	unlock, err := a.lockPaths(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if a.Find(name) != nil {
		return nil, syscall.EEXIST
	}
	if err := a.store.CheckName(name); err != nil {
		return nil, err
	}
	t, err := a.newTemp(path.Dir(name), func(temp string) (store.Upload, error) {
		return a.store.Create(context.Background(), temp, a.restrict(perm))
	})
	if err != nil {
		return nil, err
	}
	d := &Draft{area: a, path: name, info: t.upload.Info(), temp: t, dirty: true, created: time.Now()}
	if err := a.list(d); err != nil {
		a.discard(t, nil)
		return nil, err
	}
	return d, nil
}

// Mkdir makes a folder.
func (a *Area) Mkdir(name string, perm store.Perm) error {
	defer a.options.Changed(name)
	return a.store.Mkdir(context.Background(), name, a.restrict(perm))
}

// restrict adds the store's umask to the caller's. Either may be what keeps a file private, so neither overrides the other.
func (a *Area) restrict(perm store.Perm) store.Perm {
	perm.Umask |= a.store.Umask()
	return perm
}

// An Intent is what a stored file is opened for.
type Intent int

// The intents. After Overwrite the caller truncates the draft, whose old bytes cannot be read.
const (
	Update Intent = iota
	Overwrite
	// Keep only reads. It lets those who have the file open go on reading after it is removed.
	Keep
)

// Edit returns the draft at a path, or a new one that has the stored file's bytes. The caller closes it.
func (a *Area) Edit(ctx context.Context, name string, intent Intent) (*Draft, error) {
	unlock, err := a.lockPaths(ctx, name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if d := a.Find(name); d != nil {
		d.writers++
		d.hold()
		return d, nil
	}
	if a.isReverting(name) {
		return nil, errReverting
	}
	d := &Draft{area: a, path: name}
	err = d.openBase(ctx, intent)
	if err == nil && intent != Keep {
		err = a.store.CheckWrite(ctx, name)
	}
	if err == nil {
		err = a.list(d)
	}
	if err != nil {
		d.closeBase()
		return nil, err
	}
	return d, nil
}

// list gives a new draft a spool and one writer, and adds it to a.drafts.
func (a *Area) list(d *Draft) (err error) {
	if d.spool, err = newSpool(a.ledger.dir, a.options.MakeRoom, d.info.Encrypted); err != nil {
		return err
	}
	d.writers, d.info.Name = 1, path.Base(d.path)
	d.holds.Store(1)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.drafts[d.path] = d
	return nil
}

// unlist removes a draft from a.drafts, and gives it its final state.
func (a *Area) unlist(d *Draft, now State) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.drafts[d.path] == d {
		delete(a.drafts, d.path)
		d.update(func() { d.state = now })
	}
}
