package staging

import (
	"io"
	"sync"
	"time"
)

// uploadIdle is how long an upload waits for its writer. It then ends, and leaves no connection open.
const uploadIdle = 2 * time.Second

// An earlyUpload sends a spool to the store while it is still being written. It is also the io.ReaderAt that the
// store reads from, and a read past the end waits for the writer.
type earlyUpload struct {
	spool *spool
	// wake is signalled when size or final changes.
	wake chan struct{}
	done chan struct{}
	err  error // set before done is closed

	mu   sync.Mutex
	size int64
	// final means that size is the end of this upload.
	final bool
}

func startEarlyUpload(from *spool, size int64, send func(io.ReaderAt) error) *earlyUpload {
	u := &earlyUpload{spool: from, wake: make(chan struct{}, 1), done: make(chan struct{}), size: size}
	go func() {
		defer close(u.done)
		u.err = send(u)
	}()
	return u
}

// grow sets the spool's new size, and reports whether the upload is still under way.
func (u *earlyUpload) grow(size int64) bool {
	u.mu.Lock()
	if !u.final {
		u.size = size
	}
	u.mu.Unlock()
	u.signal()
	select {
	case <-u.done:
		return false
	default:
		return true
	}
}

func (u *earlyUpload) signal() {
	select {
	case u.wake <- struct{}{}:
	default:
	}
}

// extent returns the size so far, and whether it is final. If end is set, it first makes it final.
func (u *earlyUpload) extent(end bool) (size int64, final bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.final = u.final || end
	return u.size, u.final
}

// end waits for the upload to finish with the bytes that it knows of, and returns their number.
func (u *earlyUpload) end() (int64, error) {
	size, _ := u.extent(true)
	u.signal()
	<-u.done
	return size, u.err
}

// abandon gives the upload an end of file at its next read, and waits for it. Cancelling it instead could leave
// bytes still on their way to the store.
func (u *earlyUpload) abandon() {
	u.mu.Lock()
	u.size, u.final = 0, true
	u.mu.Unlock()
	u.signal()
	<-u.done
}

func (u *earlyUpload) ReadAt(p []byte, off int64) (int, error) {
	idle := time.NewTimer(uploadIdle)
	defer idle.Stop()
	size, final := u.extent(false)
	for !final && size < off+int64(len(p)) {
		select {
		case <-u.wake:
			size, final = u.extent(false)
		case <-idle.C:
			size, final = u.extent(true)
		}
	}
	return u.spool.first(size).ReadAt(p, off)
}
