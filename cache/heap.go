package cache

import "runtime/metrics"

// freeHeap is how much the rest of the process may hold before values must make room for it.
const freeHeap = 112 << 20

// A heapGauge tells how much memory is in use beside the cached values. What decoders hold depends
// on the file, so it is measured and not declared.
type heapGauge struct {
	cycle uint64
	other int64
}

// excess returns by how much the rest of the heap was over freeHeap at the last garbage collection.
func (g *heapGauge) excess(cached int64) int64 {
	samples := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	if cycle := samples[0].Value.Uint64(); cycle != g.cycle {
		g.cycle, g.other = cycle, int64(samples[1].Value.Uint64())-cached
	}
	return max(g.other-freeHeap, 0)
}

// room returns how many bytes the values may take now. It leaves an eighth for the pieces that are being read.
func (c *Cache) room() int64 {
	taken := max(c.reserved-freeReserve, c.heap.excess(c.stats.MemoryBytes))
	return max(c.budget-taken, c.budget/8)
}
