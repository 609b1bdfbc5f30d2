package staging

import (
	"context"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/semaphore"
)

// A File is what the users of one open file share. From the first open for writing until the last close of any
// kind it has a draft, and all of them read from that. The zero File is ready to use.
//
// Its owner keeps the stored file's attributes. It may update them only between Steady and done, or in a callback of
// OpenWriter, CloseWriter or Change.
type File struct {
	draft atomic.Pointer[Draft]
	// version is locked while a draft begins or ends, and never while anything is published.
	version sync.RWMutex

	mu    sync.Mutex
	users int
	// changing lets in one OpenWriter, CloseWriter or Change at a time. It is made on first use.
	changing *semaphore.Weighted
}

// Draft returns the draft that reads must go to, or nil.
func (f *File) Draft() *Draft { return f.draft.Load() }

// State returns that of the draft, or Settled if there is none.
func (f *File) State() State {
	if d := f.Draft(); d != nil {
		return d.State()
	}
	return Settled
}

// Steady keeps drafts from beginning and ending until done is called. It never waits for a publication.
func (f *File) Steady() (done func()) {
	f.version.RLock()
	return f.version.RUnlock
}

// InUse tells whether anybody has the file open.
func (f *File) InUse() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.users > 0
}

// Enter counts a user who has opened the stored file, until Leave.
func (f *File) Enter() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.users++
}

// Join counts a user of a draft, until Leave. It reports false if d is nil, or can no longer be opened.
func (f *File) Join(d *Draft) bool {
	return d != nil && (d.State() == Live || d.State() == Unlinked) && f.attach(d)
}

func (f *File) attach(d *Draft) bool {
	if !d.hold() {
		return false
	}
	f.mu.Lock()
	f.users++
	old := f.draft.Swap(d)
	f.mu.Unlock()
	if old != nil {
		old.drop()
	}
	return true
}

// Leave undoes Enter or Join. The draft goes with the last user.
func (f *File) Leave() {
	f.mu.Lock()
	var d *Draft
	if f.users--; f.users == 0 {
		d = f.draft.Swap(nil)
	}
	f.mu.Unlock()
	if d != nil {
		d.drop()
	}
}

// ReadAt reads from the draft. The caller is a user, and has seen that there is one.
func (f *File) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	d := f.Draft()
	for !d.hold() { // A newer draft has just replaced it.
		d = f.Draft()
	}
	defer d.drop()
	return d.ReadAt(ctx, p, off)
}

// beginChange waits for the change that is under way, unless ctx ends first.
func (f *File) beginChange(ctx context.Context) (end func(), err error) {
	f.mu.Lock()
	if f.changing == nil {
		f.changing = semaphore.NewWeighted(1)
	}
	f.mu.Unlock()
	if !f.changing.TryAcquire(1) { // It spares most calls the cost of watching ctx.
		err = f.changing.Acquire(ctx, 1)
	}
	return func() { f.changing.Release(1) }, err
}

// Adopt gives a new File the draft that Area.Create returned. Its writer ends with CloseWriter.
func (f *File) Adopt(d *Draft) { f.attach(d) }

// OpenWriter counts the writer of the draft that edit returns, until CloseWriter.
// It closes the draft and fails with ESTALE unless accept finds it to be this version of the file.
func (f *File) OpenWriter(ctx context.Context, edit func() (*Draft, error), accept func(*Draft) bool) (*Draft, error) {
	end, err := f.beginChange(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	d, err := edit()
	if err != nil {
		return nil, err
	}
	f.version.Lock()
	accepted := accept(d) && f.attach(d)
	f.version.Unlock()
	if !accepted {
		d.Close()
		return nil, syscall.ESTALE
	}
	return d, nil
}

// CloseWriter is Draft.Close for a writer of the File. It calls closed before anybody in Steady can see the outcome.
func (f *File) CloseWriter(d *Draft, closed func()) {
	end, _ := f.beginChange(context.Background()) // That context never ends.
	defer end()
	defer d.drop()
	defer d.lock()()
	d.removeWriter()
	f.version.Lock()
	defer f.version.Unlock()
	d.settle()
	closed()
	f.Leave()
}

// Change calls set, which changes the file's attributes, at a time when no draft can begin or end.
func (f *File) Change(ctx context.Context, set func()) error {
	end, err := f.beginChange(ctx)
	if err != nil {
		return err
	}
	defer end()
	if f.State() != Live { // A new time makes a new version of the stored file.
		f.version.Lock()
		defer f.version.Unlock()
	}
	set()
	return nil
}
