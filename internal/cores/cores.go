// Package cores tells how much work can be done in parallel.
package cores

import "runtime"

var count = runtime.GOMAXPROCS(0)

// Count is GOMAXPROCS as the program started with it, so it honours CPU affinity and a container's limit. Use it to
// size parallel work: the daemon later raises GOMAXPROCS, to keep threads free for answering the kernel.
func Count() int { return count }
