package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"tuskfs/store"
)

// writebackTime is how long a block counts as unsynced, at least. Linux writes it out within 35 s by default.
const writebackTime = 10 * time.Minute

var errCannotSync = fmt.Errorf("HDFS cannot sync a block that it cannot reopen: %w", errors.ErrUnsupported)

// unsyncedFiles remembers the files that the store has lately written without a sync. Its zero value is empty.
type unsyncedFiles struct {
	mu sync.Mutex
	// recent and older give the offset of the first unsynced block, by file id. Each file is in at most one.
	recent, older map[uint64]int64
	rotated       time.Time
}

// note records that the file's block at start, which is its last, has been written with or without a sync.
func (u *unsyncedFiles) note(id uint64, start int64, synced bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	first, known := u.find(id)
	if known && first < start && synced {
		return
	}
	if time.Since(u.rotated) > writebackTime {
		u.recent, u.older, u.rotated = map[uint64]int64{}, u.recent, time.Now()
	}
	delete(u.recent, id)
	delete(u.older, id)
	if known && first < start {
		u.recent[id] = first
	} else if !synced {
		u.recent[id] = start
	}
}

// first returns the offset of a file's first unsynced block, if it has one.
func (u *unsyncedFiles) first(id uint64) (int64, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.find(id)
}

func (u *unsyncedFiles) find(id uint64) (start int64, ok bool) {
	age := time.Since(u.rotated)
	if start, ok = u.recent[id]; ok {
		return start, age < 2*writebackTime
	}
	start, ok = u.older[id]
	return start, ok && age < writebackTime
}

// Sync implements store.Writable. It appends nothing to the last block, and asks for a sync with that.
func (s *Store) Sync(ctx context.Context, name string, a store.Addition) error {
	start, unsynced := s.unsynced.first(a.ID)
	if !unsynced {
		return nil
	}
	before, err := s.Stat(ctx, name)
	if err != nil {
		return err
	}
	settings, err := s.currentSettings(ctx)
	if err != nil {
		return err
	}
	if a.Size-start >= before.BlockSize || s.datanodes.UsesSASL(settings) {
		return errCannotSync
	}
	if err := s.Append(ctx, name, a, syncOnly{}); err != nil {
		return err
	}
	if err := s.Change(ctx, name, store.Change{ModTime: before.ModTime}); err != nil {
		return err
	}
	if _, unsynced = s.unsynced.first(a.ID); unsynced {
		return errCannotSync // Another client has added a block.
	}
	return nil
}

// syncOnly is content that adds nothing to a file.
type syncOnly struct{}

func (syncOnly) ReadAt([]byte, int64) (int, error) { return 0, io.EOF }
func (syncOnly) WantsSync() bool                   { return true }
