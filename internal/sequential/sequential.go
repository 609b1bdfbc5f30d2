// Package sequential spots the reads of a file that continue earlier ones, also when several readers interleave.
package sequential

import "slices"

// A Sequence is reads that each start about where the one before ended. State is the caller's.
type Sequence[T any] struct {
	// End is where its furthest read ended, and Length adds up all its reads.
	End, Length int64
	State       T
}

// Add notes a read of n bytes at off.
func (s *Sequence[T]) Add(off, n int64) { s.End, s.Length = max(s.End, off+n), s.Length+n }

// A Tracker follows the latest Limit sequences. The caller guards it and them against concurrent use.
type Tracker[T any] struct {
	Limit int
	// Forget, if set, is told of each sequence that is no longer followed.
	Forget    func(*Sequence[T])
	sequences []*Sequence[T] // least recently used first
}

// At returns the sequence that ends within slack of off, or a new one.
func (t *Tracker[T]) At(off, slack int64) *Sequence[T] {
	s := &Sequence[T]{End: off}
	at := slices.IndexFunc(t.sequences, func(s *Sequence[T]) bool { return off >= s.End-slack && off <= s.End+slack })
	if at >= 0 {
		s = t.sequences[at]
		t.sequences = slices.Delete(t.sequences, at, at+1)
	} else if len(t.sequences) == t.Limit {
		t.forgetOldest(1)
	}
	t.sequences = append(t.sequences, s)
	return s
}

// Clear forgets all sequences.
func (t *Tracker[T]) Clear() { t.forgetOldest(len(t.sequences)) }

func (t *Tracker[T]) forgetOldest(n int) {
	for _, s := range t.sequences[:n] {
		if t.Forget != nil {
			t.Forget(s)
		}
	}
	t.sequences = slices.Delete(t.sequences, 0, n)
}
