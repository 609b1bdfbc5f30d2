package hdfs

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sort"
	"time"

	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

var errChanging = retry.Transient(errors.New("the file keeps changing"))

// A layout tells where a file's blocks were at one moment. HDFS never reuses a block's id, so reading by
// a layout cannot give the bytes of another file that has taken the path.
type layout struct {
	status  *wire.HDFSFileStatus
	blocks  []block
	fetched time.Time
	// open marks a file that a writer has open, and unsized one whose last block's length only DataNodes know.
	open, unsized bool
}

// A block is a block and the offset in the file up to which it may be read.
type block struct {
	*wire.LocatedBlock
	end int64
}

func newBlock(located *wire.LocatedBlock) block { return block{located, located.End()} }

// locate fetches a file's status and layout, and fails unless the user may read the file.
//
// No one call gives all three. getBlockLocations checks the permission but does not say whose blocks it found, and
// a listing of the file pairs a status with blocks but checks nothing. So both go out at once, and must agree.
func (s *Store) locate(ctx context.Context, full string) (*layout, error) {
	asked := time.Now()
	var listing *wire.DirectoryListing
	listed := make(chan error, 1)
	go func() {
		var err error
		listing, err = s.listPage(ctx, full, "", true)
		listed <- err
	}()
	blocks, err := s.blocks(ctx, full, wholeFile)
	if err != nil {
		return nil, err
	}
	if err := <-listed; err != nil {
		return nil, err
	}
	if len(listing.PartialListing) == 0 || !describes(&listing.PartialListing[0], blocks) {
		return nil, errChanging
	}
	status := &listing.PartialListing[0]
	status.Locations = nil // An open file needs only one list.
	return newLayout(status, blocks, asked), nil
}

// describes reports whether a status from a listing is of the version that has these blocks.
func describes(status *wire.HDFSFileStatus, blocks *wire.LocatedBlocks) bool {
	listed := cmp.Or(status.Locations, new(wire.LocatedBlocks))
	return status.Path == "" && firstID(blocks) == firstID(listed) &&
		blocks.UnderConstruction == listed.UnderConstruction &&
		(blocks.UnderConstruction || blocks.FileLength == status.Length)
}

// firstID returns the id of the first block, or 0 if there is none.
func firstID(list *wire.LocatedBlocks) uint64 {
	switch {
	case len(list.Blocks) > 0:
		return list.Blocks[0].Block.BlockID
	case list.LastBlock != nil:
		return list.LastBlock.Block.BlockID
	}
	return 0
}

func newLayout(status *wire.HDFSFileStatus, list *wire.LocatedBlocks, asked time.Time) *layout {
	l := &layout{status: status, fetched: asked, open: list.UnderConstruction}
	for i := range list.Blocks {
		l.blocks = append(l.blocks, newBlock(&list.Blocks[i]))
	}
	// The list lacks a last block that the NameNode believes to be empty.
	if last := list.LastBlock; l.open && last != nil {
		if n := len(l.blocks); n > 0 && l.blocks[n-1].Block.BlockID == last.Block.BlockID {
			l.blocks = l.blocks[:n-1]
		}
		b := newBlock(last)
		if l.unsized = !list.IsLastBlockComplete; l.unsized {
			b.end = math.MaxInt64
		}
		l.blocks = append(l.blocks, b)
	}
	return l
}

// at returns the block that holds the byte at off.
func (l *layout) at(off int64) (block, bool) {
	i := sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].Offset > off }) - 1
	if i < 0 {
		return block{}, false
	}
	return l.blocks[i], off < l.blocks[i].end
}

// holds reports whether the first size bytes of l lie in the same blocks as those of old.
func (l *layout) holds(old *layout, size int64) bool {
	for i, b := range old.blocks {
		if b.Offset < size &&
			(i >= len(l.blocks) || l.blocks[i].Block.BlockID != b.Block.BlockID || l.blocks[i].Offset != b.Offset) {
			return false
		}
	}
	_, ok := l.at(size - 1)
	return ok
}
