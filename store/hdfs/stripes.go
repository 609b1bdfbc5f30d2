package hdfs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/reedsolomon"

	"tuskfs/store/internal/ranges"
)

// A stripes reads an erasure-coded file straight from its units, whose checksums WebHDFS would not pass on.
type stripes struct {
	striping
	file *file
	name string
	// units has a reader for each unit of a group, so that a sequential read of the file is sequential in each.
	units []*ranges.Reader
	// coder is made when the first cell has to be rebuilt.
	coder func() (reedsolomon.Encoder, error)
}

func (f *file) newStripes(name string, policy striping) *stripes {
	s := &stripes{striping: policy, file: f, name: name, coder: sync.OnceValues(policy.newCoder)}
	for i := range policy.data + policy.parity {
		open := func(ctx context.Context, off, end int64) (ranges.Transfer, int64, error) {
			group, _ := f.layout.Load().at(off) // readCell has found it, and a later layout has the same groups.
			unit := policy.unit(group, i)
			return f.store.read(ctx, f.store.datanodes.Healthiest(unit.LocatedBlock), off, min(end, unit.end))
		}
		s.units = append(s.units, f.store.transfers.Reader(name, f.info.Size, open))
	}
	return s
}

func (s *stripes) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	return s.file.store.transfers.Persist(ctx, s.name, s.file.info.Size, p, off, s.readCell)
}

// readCell reads up to the end of one cell: from its own unit, unless that is the one most likely to fail.
func (s *stripes) readCell(ctx context.Context, p []byte, off int64) (int, error) {
	var inputs []int
	group, err := s.file.blockAt(ctx, off, func(group block) (failed time.Time) {
		inputs, failed = s.healthiest(group, off)
		return failed
	})
	if err != nil {
		return 0, err
	}
	unit, at, left := s.locate(group, off)
	p = p[:min(int64(len(p)), left, group.end-off)]
	if inputs[0] == unit {
		return s.units[unit].Try(ctx, p, at)
	}
	shards := make([][]byte, len(s.units))
	for _, i := range inputs {
		shards[i] = make([]byte, len(p)) // Past its end a unit counts as zeros.
		stored := min(int64(len(p)), max(s.unit(group, i).end-at, 0))
		if n, failure := s.units[i].Try(ctx, shards[i][:stored], at); n == 0 && failure != nil {
			return 0, failure
		} else if failure != nil {
			p, err = p[:n], failure
		}
	}
	for _, i := range inputs {
		shards[i] = shards[i][:len(p)]
	}
	shards[unit] = p[:0]
	if failure := s.rebuild(shards, unit); failure != nil {
		return 0, failure
	}
	return len(p), err
}

// rebuild fills the empty shard i, which has the room, from the others that are not empty.
func (s *stripes) rebuild(shards [][]byte, i int) error {
	coder, err := s.coder()
	if err != nil {
		return err
	}
	wanted := make([]bool, s.data)
	wanted[i] = true
	return coder.ReconstructSome(shards, wanted)
}

// healthiest returns the units to read for the byte at off, and when the least healthy of them failed.
func (s *stripes) healthiest(group block, off int64) (units []int, failed time.Time) {
	own, at, _ := s.locate(group, off)
	failures := make([]time.Time, len(s.units))
	if failures[own] = s.lastFailure(s.unit(group, own)); failures[own].IsZero() {
		return []int{own}, failures[own]
	}
	for i := range s.units {
		if unit := s.unit(group, i); at < unit.end {
			failures[i] = s.lastFailure(unit)
		}
		units = append(units, i)
	}
	slices.SortStableFunc(units, func(a, b int) int { return failures[a].Compare(failures[b]) })
	if units = units[:s.data]; slices.Contains(units, own) {
		units = []int{own}
	}
	return units, failures[units[len(units)-1]]
}

func (s *stripes) lastFailure(unit block) time.Time {
	return s.file.store.datanodes.Healthiest(unit.LocatedBlock).Failed
}

func (s *stripes) Close() (err error) {
	for _, unit := range s.units {
		err = errors.Join(err, unit.Close())
	}
	return err
}
