// Package seal tells a file that has been appended to from one that has been cut and written again.
//
// Both keep their id and may grow, and a DataNode serves a truncated block under its old id too.
// What tells them apart is whether the file still has the same bytes at its old end.
package seal

import (
	"bytes"
	"context"
	"sync"

	"tuskfs/store"
)

// sealSize is how many bytes are compared at an end of the file.
const sealSize = 4 << 10

// A ReadFunc is the ReadAt of a store.File.
type ReadFunc func(ctx context.Context, p []byte, off int64) (int, error)

// A Seal remembers the last bytes of one version of a file. It is safe for concurrent use.
type Seal struct {
	size int64
	// head and tail are how many bytes are compared at each end.
	head, tail int64

	mu sync.Mutex
	// known is the head followed by the tail, or as much of the end of that as has been seen.
	known []byte
}

// OfTail returns a seal for a store that can change a file only by truncating it and by appending.
func OfTail(size int64) *Seal { return &Seal{size: size, tail: min(size, sealSize)} }

// OfEnds returns a seal that compares the first bytes as well.
func OfEnds(size int64) *Seal {
	s := OfTail(size)
	s.head = min(size-s.tail, sealSize)
	return s
}

// note learns from the first read that reaches the end, which saves Check from fetching those bytes too late.
func (s *Seal) note(read []byte, off int64) {
	if off+int64(len(read)) != s.size {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = bytes.Clone(read[max(int64(len(read))-s.tail, 0):])
	}
}

// complete reports whether all the bytes to compare are known.
func (s *Seal) complete() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(len(s.known)) == s.head+s.tail
}

// Check reads the sealed bytes, and fails with store.ErrChanged if they differ from those seen before.
func (s *Seal) Check(ctx context.Context, read ReadFunc) error {
	now := make([]byte, s.head+s.tail)
	if s.head > 0 {
		if _, err := read(ctx, now[:s.head], 0); err != nil {
			return err
		}
	}
	if _, err := read(ctx, now[s.head:], s.size-s.tail); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !bytes.HasSuffix(now, s.known) {
		return store.ErrChanged
	}
	s.known = now
	return nil
}

// Continues implements store.File's ContinuedBy for old, the version that s seals.
func (s *Seal) Continues(ctx context.Context, old, newer store.File) bool {
	if newer.Info().ID != old.Info().ID || newer.Info().Size <= s.size {
		return false
	}
	s.mu.Lock()
	unseen := s.known == nil
	s.mu.Unlock()
	if unseen && s.Check(ctx, old.ReadAt) != nil {
		return false
	}
	return s.Check(ctx, newer.ReadAt) == nil
}
