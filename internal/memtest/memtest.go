// Package memtest lets tests check how much memory some work takes.
package memtest

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// Allocated returns how many bytes do allocates. Its caller must not be a parallel test.
func Allocated(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// NeedPools skips a test under the race detector, which empties pools at random.
func NeedPools(t *testing.T) {
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
}
