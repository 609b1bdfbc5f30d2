package inorder_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tuskfs/internal/panics"
	"tuskfs/vfs/inorder"
)

type budget struct{ left atomic.Int64 }

func (b *budget) Reserve(n int) bool {
	if b.left.Add(int64(-n)) < 0 {
		b.Release(n)
		return false
	}
	return true
}

func (b *budget) Release(n int) { b.left.Add(int64(n)) }

func TestResultsComeInOrderAndTheBudgetComesBack(t *testing.T) {
	const tasks, resultsEach = 30, 40
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) { // which also fails if a goroutine is left behind
			random, b, started := rand.New(rand.NewPCG(seed, 0)), &budget{}, 0
			room, wanted := random.Int64N(100), 1+random.IntN(tasks*resultsEach)
			b.left.Store(room)
			limits := inorder.Limits[int]{Width: 4, Budget: b, TaskCost: 10, Cost: func(int) int { return 1 }}
			p := inorder.Start(t.Context(), limits, func(context.Context) (inorder.Task[int], error) {
				first, delay := started*resultsEach, time.Duration(random.IntN(100))
				if started++; started > tasks {
					return nil, io.EOF
				}
				return func(emit func(int) error) (err error) {
					for i := 0; i < resultsEach && err == nil; i++ {
						time.Sleep(delay)
						err = emit(first + i)
					}
					return err
				}, nil
			})
			for want := range wanted {
				if got, err := p.Next(t.Context()); got != want || err != nil {
					t.Fatalf("seed %d: got %d and %v, want %d", seed, got, err, want)
				}
			}
			p.Stop()
			if time.Sleep(time.Second); b.left.Load() != room {
				t.Errorf("seed %d: %d of %d bytes came back", seed, b.left.Load(), room)
			}
		})
	}
}

func TestAFailureComesAfterTheEarlierValues(t *testing.T) {
	next := 0
	for value, err := range inorder.Files(t.Context(), 20, func(_ context.Context, i int) (int, error) {
		if i == 12 {
			panic("a bug")
		}
		return i, nil
	}) {
		if _, isPanic := errors.AsType[*panics.Error](err); isPanic != (next == 12) || !isPanic && value != next {
			t.Fatalf("result %d is %d and %v", next, value, err)
		}
		next++
	}
	if next != 13 {
		t.Errorf("got %d results", next)
	}
}
