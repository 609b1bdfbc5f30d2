package hdfs

import (
	"github.com/klauspost/reedsolomon"

	"tuskfs/store/internal/wire"
)

// A striping is an erasure coding policy. A group's bytes are dealt out to its data units, a cell at a time.
// Any of its units, as many as there are data units, give all the others.
type striping struct {
	codec        string
	data, parity int
	cell         int64
}

// builtInStripings are Hadoop's own policies, of which a status has only the id. Number 3 has the codec rs-legacy.
var builtInStripings = map[int]striping{
	1: {"rs", 6, 3, 1 << 20}, 2: {"rs", 3, 2, 1 << 20}, 4: {"xor", 2, 1, 1 << 20}, 5: {"rs", 10, 4, 1 << 20},
}

// striped tells whether a file is erasure-coded. Policy 0 is plain replication.
func striped(status *wire.HDFSFileStatus) bool {
	return status.ECPolicy != nil && status.ECPolicy.ID != 0
}

// stripingOf returns an erasure-coded file's policy, and whether its codec is known.
func stripingOf(status *wire.HDFSFileStatus) (striping, bool) {
	const mostUnits = 16 // A block's id has four bits for the unit.
	policy := status.ECPolicy
	s := builtInStripings[policy.ID]
	if schema := policy.Schema; schema != nil {
		s = striping{schema.CodecName, schema.DataUnits, schema.ParityUnits, policy.CellSize}
	}
	known := s.codec == "rs" || s.codec == "xor" && s.parity == 1
	return s, known && s.data > 0 && s.data+s.parity <= mostUnits && s.cell > 0
}

// locate returns the unit that holds the byte at off, its offset there, and how many bytes the cell has left.
func (s striping) locate(group block, off int64) (unit int, at, left int64) {
	cell, within := (off-group.Offset)/s.cell, (off-group.Offset)%s.cell
	return int(cell % int64(s.data)), group.Offset + cell/int64(s.data)*s.cell + within, s.cell - within
}

// unit returns one of a group's units as a plain block. It starts where the group does.
func (s striping) unit(group block, i int) block {
	stripe, column := s.cell*int64(s.data), int64(i)
	if i >= s.data {
		column = 0 // Parity is as long as the longest data unit.
	}
	size := group.end - group.Offset
	size = size/stripe*s.cell + min(max(size%stripe-column*s.cell, 0), s.cell)

	unit := &wire.LocatedBlock{Block: group.Block, Offset: group.Offset}
	unit.Block.BlockID, unit.Block.NumBytes = group.Block.BlockID+uint64(i), size
	for n, index := range group.BlockIndices {
		if int(index) == i && n < min(len(group.Locs), len(group.BlockTokens)) {
			unit.Locs, unit.BlockToken = append(unit.Locs, group.Locs[n]), group.BlockTokens[n]
		}
	}
	return newBlock(unit)
}

// newCoder returns a coder that computes the same parity as Hadoop's.
func (s striping) newCoder() (reedsolomon.Encoder, error) {
	if s.codec == "xor" {
		return reedsolomon.New(s.data, s.parity, reedsolomon.WithFastOneParityMatrix())
	}
	return reedsolomon.New(s.data, s.parity, reedsolomon.WithCauchyMatrix())
}
