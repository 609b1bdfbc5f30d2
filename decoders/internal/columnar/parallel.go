package columnar

import (
	"cmp"
	"sync"
	"sync/atomic"

	"tuskfs/internal/cores"
	"tuskfs/internal/panics"
)

// Each calls do with every number below n, on all cores if parallel is set, and waits for the calls.
// If a call panics, some numbers may be left out, and the error is a *panics.Error.
func Each(n int, parallel bool, do func(i int)) error {
	if !parallel {
		return EachOn(1, n, do)
	}
	return EachOn(cores.Count(), n, do)
}

// EachOn is Each on some number of goroutines, which may be more than the cores if the calls wait for reads.
func EachOn(workers, n int, do func(i int)) error {
	var next atomic.Int64
	work := func() error {
		return panics.Guard(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
			return nil
		})
	}
	if workers = min(n, workers); workers < 2 {
		return work()
	}
	errs := make([]error, workers)
	var others sync.WaitGroup
	for i := 1; i < workers; i++ {
		others.Go(func() { errs[i] = work() })
	}
	errs[0] = work()
	others.Wait()
	return cmp.Or(errs...)
}
