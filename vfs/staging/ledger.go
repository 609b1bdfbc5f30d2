package staging

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"tuskfs/store"
)

const (
	entryPattern, spoolPattern = "undo-*", "spool-*"
	// keptFolder holds the spools of failed uploads. Nothing ever clears it.
	keptFolder = "kept"
)

// A ledger is an area's own local folder. It holds the spools, and an entry for each thing in the store that
// a crash would leave unfinished. The folder is locked for as long as its process lives.
type ledger struct {
	dir string
	// peers is the pattern of the names of all ledgers of the same store.
	peers string
	lock  *os.File
	room  roomMaker
}

// An entry names a temporary file, or a file that is being appended to.
type entry struct {
	Path   []byte // JSON would mangle a string that is not UTF-8
	Append *store.Addition
	// MovedFrom is set if the temporary file is a user's file that was moved aside, to be replaced.
	MovedFrom []byte `json:",omitempty"`
	// Spool is the local file with an append's bytes, unless they are encrypted. They tell it from another client's.
	Spool []byte `json:",omitempty"`

	// content has the same bytes for the process that made the append, until it calls release.
	content io.ReaderAt
	release func()
}

func openLedger(parent, storeName string, room roomMaker) (*ledger, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	l := &ledger{peers: fmt.Sprintf("%.8x-*", sha256.Sum256([]byte(storeName))), room: room}
	return l, room.retry(func() error { return l.makeFolder(parent) })
}

// makeFolder locks the folder before it gives it a name that other mounts sweep.
func (l *ledger) makeFolder(parent string) error {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(parent, "")
	if err != nil {
		return err
	}
	l.dir = filepath.Join(parent, l.peers[:len(l.peers)-1]+filepath.Base(fresh))
	if l.lock, err = lockFolder(fresh); err != nil {
		return err
	}
	return os.Rename(fresh, l.dir)
}

// lockFolder locks a file in dir, since NFS cannot lock a folder.
func lockFolder(dir string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Name(), err)
	}
	return lock, nil
}

// add writes an entry, and returns its file for removeEntry.
func (l *ledger) add(e entry) (name string, err error) {
	err = l.room.retry(func() error {
		file, err := os.CreateTemp(l.dir, entryPattern)
		if err != nil {
			return err
		}
		defer file.Close()
		name = file.Name()
		if err = json.NewEncoder(file).Encode(e); err != nil {
			removeEntry(name)
		}
		return err
	})
	return name, err
}

// removeEntry removes an entry. One that stays does no harm: undoing what is finished does nothing.
func removeEntry(file string) { _ = os.Remove(file) }

// sweep undoes the entries of the same store's ledgers whose process has ended.
func (l *ledger) sweep(undo func(entry) error) {
	for _, dir := range matches(filepath.Dir(l.dir), l.peers) {
		lock, err := lockFolder(dir)
		if err != nil {
			continue
		}
		for _, file := range matches(dir, entryPattern) {
			// An entry that was cut short was never acted on.
			var e entry
			if text, err := os.ReadFile(file); err == nil && (json.Unmarshal(text, &e) != nil || undo(e) == nil) {
				removeEntry(file)
			}
		}
		(&ledger{dir: dir, lock: lock}).close()
	}
}

// close removes the folder, unless it has entries for the next mount. So does that mount, if this fails.
func (l *ledger) close() {
	for _, file := range matches(l.dir, spoolPattern) {
		_ = os.Remove(file)
	}
	if len(matches(l.dir, entryPattern)) == 0 {
		_ = os.RemoveAll(l.dir)
	}
	_ = l.lock.Close()
}

// matches is filepath.Glob for a folder whose own name is no pattern.
func matches(dir, pattern string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if ok, _ := filepath.Match(pattern, e.Name()); ok {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}
