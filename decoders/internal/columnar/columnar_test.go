package columnar

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"tuskfs/internal/cores"
	"tuskfs/internal/panics"
)

func TestFill(t *testing.T) {
	for n := range 200 {
		s := []int{1}
		Fill(Extend(&s, n), 7)
		if want := append([]int{1}, slices.Repeat([]int{7}, n)...); !slices.Equal(s, want) {
			t.Fatalf("got %v, want %v", s, want)
		}
	}
}

func TestEachCallsOnceForEveryNumber(t *testing.T) {
	for _, parallel := range []bool{false, true} {
		calls := make([]int, 1000)
		err := Each(len(calls), parallel, func(i int) { calls[i]++ })
		if err != nil || slices.Min(calls) != 1 || slices.Max(calls) != 1 {
			t.Errorf("parallel %v: got %v, %v", parallel, calls, err)
		}
	}
}

func TestEachReturnsThePanicOfAnyWorker(t *testing.T) {
	for faulty := range cores.Count() {
		var started sync.WaitGroup
		started.Add(cores.Count())
		err := Each(cores.Count(), true, func(i int) {
			started.Done()
			started.Wait() // so that each number has a goroutine of its own
			if i == faulty {
				panic("injected")
			}
		})
		if _, ok := errors.AsType[*panics.Error](err); !ok {
			t.Errorf("a panic in call %d gave %v", faulty, err)
		}
	}
}
