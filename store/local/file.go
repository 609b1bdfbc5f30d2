package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tuskfs/store"
	"tuskfs/store/internal/seal"
)

// appendGrace covers the moment in which an append has set the time but not yet the size.
const appendGrace = 50 * time.Millisecond

type file struct {
	os   *os.File
	name string
	info store.Info
	seal *seal.Seal

	mu   sync.Mutex
	seen state // the latest state that is known to hold the version's bytes
}

// A state is what fstat shows of a file's contents.
type state struct{ size, modTime, changeTime int64 }

// written reports a write that did not make the file longer.
func (s state) written(since state) bool {
	return s.size < since.size || s.size == since.size && s.modTime != since.modTime
}

func (s *folder) Open(ctx context.Context, name string) (store.File, error) {
	// Opening a device or a pipe can block or have effects, so look first.
	if _, err := s.Stat(ctx, name); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: cause(err)}
	}
	osFile, err := os.OpenFile(s.path(name), os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: cause(err)}
	}
	f := &file{os: osFile, name: name}
	if err := f.pin(ctx, s); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.Join(cause(err), osFile.Close())}
	}
	return f, nil
}

// pin records the version that f reads.
func (f *file) pin(ctx context.Context, s *folder) (err error) {
	var st unix.Statx_t
	if err := unix.Statx(int(f.os.Fd()), "", unix.AT_EMPTY_PATH, statFields, &st); err != nil {
		return err
	}
	if f.info, err = s.info(&st, f.os.Name(), path.Base(f.name)); err != nil {
		return err
	}
	if f.info.Mode.IsDir() {
		return unix.EISDIR
	}
	f.seen = state{f.info.Size, f.info.ModTime.UnixNano(), f.info.ChangeTime.UnixNano()}
	f.seal = seal.OfEnds(f.info.Size)
	return f.seal.Check(ctx, f.readUnchecked)
}

func (f *file) Info() store.Info { return f.info }

func (f *file) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	return store.ReadWithin(ctx, p, off, f.info.Size, func(p []byte) error {
		_, err := f.readUnchecked(ctx, p, off)
		if err == nil {
			err = f.unchanged(ctx)
		}
		if err != nil {
			return &fs.PathError{Op: "read", Path: f.name, Err: err}
		}
		return nil
	})
}

func (f *file) readUnchecked(_ context.Context, p []byte, off int64) (int, error) {
	n, err := f.os.ReadAt(p, off)
	if errors.Is(err, io.EOF) {
		return n, store.ErrChanged
	}
	return n, cause(err)
}

// unchanged fails if the file has been written to, other than by appending.
func (f *file) unchanged(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	now, err := f.state()
	if err != nil || now == f.seen {
		return err
	}
	for start := time.Now(); err == nil && now.written(f.seen) && time.Since(start) < appendGrace; {
		time.Sleep(time.Millisecond)
		now, err = f.state()
	}
	if err != nil {
		return err
	}
	if now.written(f.seen) {
		return store.ErrChanged
	}
	if err := f.seal.Check(ctx, f.readUnchecked); err != nil {
		return err
	}
	f.seen = now
	return nil
}

// state does not use the bare descriptor, which a Close meanwhile would hand to another file.
func (f *file) state() (state, error) {
	info, err := f.os.Stat()
	if err != nil {
		return state{}, cause(err)
	}
	st := info.Sys().(*syscall.Stat_t)
	return state{st.Size, st.Mtim.Nano(), st.Ctim.Nano()}, nil
}

func (f *file) ContinuedBy(ctx context.Context, newer store.File) bool {
	return f.seal.Continues(ctx, f, newer)
}

func (f *file) Blocks(context.Context) ([]store.Block, error) { return nil, errors.ErrUnsupported }

func (f *file) Close() error { return f.os.Close() }
