package mount

import (
	"slices"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fs"
)

// pruneBatch is how many inodes of records the kernel is asked to forget at a time, and how many newer ones it keeps.
const pruneBatch = 4096

// A pruner bounds the inodes that a walk through .records leaves behind. The kernel would keep them
// until the whole machine is short of memory.
type pruner struct {
	mu sync.Mutex
	// inodes is in the order of their lookups.
	inodes  []*fs.Inode
	pruning bool
}

func (p *pruner) add(inode *fs.Inode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inodes = append(p.inodes, inode); len(p.inodes) >= 2*pruneBatch && !p.pruning {
		p.pruning = true
		go p.prune() // The kernel may wait for the very request that is being served.
	}
}

func (p *pruner) prune() {
	for oldest := p.takeOldest(); oldest != nil; oldest = p.takeOldest() {
		// A folder can go only after what is in it.
		slices.Reverse(oldest)
		if oldest[0].NotifyPrune(oldest) != syscall.ENOSYS {
			continue
		}
		// Before Linux 6.18 only names can be taken back, one by one, and also from those who use them.
		for _, inode := range slices.Backward(oldest) {
			if name, parent := inode.Parent(); parent != nil {
				_ = parent.NotifyEntry(name) // It may have gone with its folder.
			}
		}
	}
}

// takeOldest returns nil once few enough are left.
func (p *pruner) takeOldest() []*fs.Inode {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pruning = len(p.inodes) >= 2*pruneBatch; !p.pruning {
		return nil
	}
	oldest := p.inodes[:pruneBatch]
	p.inodes = slices.Clone(p.inodes[pruneBatch:])
	return oldest
}
