// Package memtest lets tests check that hostile input takes little memory.
package memtest

import "runtime"

// Allocated returns how many bytes do allocates. Its caller must not be a parallel test.
func Allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
