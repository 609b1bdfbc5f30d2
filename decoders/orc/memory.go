package orc

import "tuskfs/decoders/format"

// ScanMemory implements format.Holder. Each column holds what it has fetched ahead, and a chunk of each stream.
func (f *file) ScanMemory(req format.Request) int64 {
	if len(f.stripes) == 0 {
		return 0
	}
	var columns int64
	f.root.project(req.Columns).walk(func(*node) { columns++ })
	most := min(columns*maxFetch, fetchBudget) + columns*2*int64(f.compression.chunkSize)
	return 3 * min(max(f.stripes[0].dataLength, 0), most/3)
}
