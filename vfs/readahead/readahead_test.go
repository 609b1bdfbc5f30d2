package readahead_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tuskfs/vfs/readahead"
)

const mib = 1 << 20

var errOutage = errors.New("outage")

// file counts what is read of it, and is its own budget.
type file struct {
	data            []byte
	reads, fetched  atomic.Int64
	reserved, limit atomic.Int64
	down            atomic.Bool
}

func open(size int) (*file, *readahead.Reader) {
	f := &file{data: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{1}).Read(f.data)
	f.limit.Store(64 * mib)
	return f, readahead.New(f, int64(size), f)
}

func (f *file) ReadAt(_ context.Context, p []byte, off int64) (int, error) {
	if f.down.Load() {
		return 0, errOutage
	}
	f.reads.Add(1)
	f.fetched.Add(int64(len(p)))
	return bytes.NewReader(f.data).ReadAt(p, off)
}

func (f *file) Reserve(n int) bool {
	if f.reserved.Add(int64(n)) > f.limit.Load() {
		f.Release(n)
		return false
	}
	return true
}

func (f *file) Release(n int) { f.reserved.Add(int64(-n)) }

func (f *file) check(t *testing.T, r *readahead.Reader, off, length int) {
	t.Helper()
	got := make([]byte, length)
	n, err := r.ReadAt(t.Context(), got, int64(off))
	want := f.data[min(off, len(f.data)):min(off+length, len(f.data))]
	if !bytes.Equal(got[:n], want) || (n < length) != errors.Is(err, io.EOF) || n == length && err != nil {
		t.Errorf("%d bytes at %d: got %d, %v, or wrong ones", length, off, n, err)
	}
}

func TestAnyMixOfReadsGivesTheFile(t *testing.T) {
	for _, limit := range []int64{0, 2 * mib, 64 * mib} {
		synctest.Test(t, func(t *testing.T) {
			f, r := open(12*mib + 17)
			f.limit.Store(limit)
			var readers sync.WaitGroup
			for seed := range uint64(4) {
				readers.Go(func() {
					random := rand.New(rand.NewPCG(seed, 0))
					for off, i := 0, 0; i < 150; i++ {
						length := 1 + random.IntN(300_000)
						f.check(t, r, off, length)
						if off += length + random.IntN(2000) - min(1000, length); random.IntN(25) == 0 {
							off = random.IntN(len(f.data))
						}
					}
				})
			}
			readers.Wait()
			r.Close()
			if synctest.Wait(); f.reserved.Load() != 0 {
				t.Errorf("%d bytes are still reserved", f.reserved.Load())
			}
		})
	}
}

func TestInterleavedSequencesAreFetchedOnceInLargeReads(t *testing.T) {
	const columns, column, step = 4, 16 * mib, 64 << 10
	f, r := open(columns * column)
	defer r.Close()
	for off := 0; off < column/2; off += step {
		for c := range columns {
			f.check(t, r, c*column+off, step)
		}
	}
	if reads, fetched := f.reads.Load(), f.fetched.Load(); reads > columns*20 || fetched > columns*(column/2+5*mib) {
		t.Errorf("%d reads fetched %d bytes", reads, fetched)
	}
}

func TestRandomReadsFetchNothingExtra(t *testing.T) {
	f, r := open(32 * mib)
	defer r.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		f.check(t, r, random.IntN(len(f.data)-4096), 4096)
	}
	if fetched := f.fetched.Load(); fetched != 500*4096 {
		t.Errorf("fetched %d bytes", fetched)
	}
}

func TestAnOutageIsAnErrorThatPasses(t *testing.T) {
	f, r := open(16 * mib)
	defer r.Close()
	f.check(t, r, 0, mib)
	f.down.Store(true)
	if _, err := r.ReadAt(t.Context(), make([]byte, mib), mib); !errors.Is(err, errOutage) {
		t.Errorf("got %v", err)
	}
	f.down.Store(false)
	f.check(t, r, mib, mib)
}

func TestAReaderThatStopsGivesItsMemoryBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, r := open(16 * mib)
		defer r.Close()
		f.check(t, r, 0, mib)
		if f.check(t, r, mib, mib); f.reserved.Load() == 0 {
			t.Error("nothing was fetched ahead")
		}
		if time.Sleep(time.Minute); f.reserved.Load() != 0 {
			t.Errorf("%d bytes are still reserved", f.reserved.Load())
		}
	})
}
