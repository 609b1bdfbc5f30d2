package lazy_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/internal/panics"
	"tuskfs/vfs/view/lazy"
)

var errOutage = errors.New("outage")

// A decoder stands in for a format: it gives fixed splits, and faults on demand.
type decoder struct {
	splits      [][]byte
	cursorEvery int
	end         error
	decoded     atomic.Int64
	before      func(ctx context.Context, split int) error
}

func newDecoder(seed uint64, count, maxSize int) *decoder {
	random := rand.New(rand.NewPCG(seed, 0))
	d := &decoder{cursorEvery: 1, end: io.EOF}
	for i := range count {
		split := make([]byte, random.IntN(maxSize)*min(random.IntN(8), 1))
		_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(i)}).Read(split)
		d.splits = append(d.splits, split)
	}
	return d
}

func (d *decoder) whole() []byte { return bytes.Join(d.splits, nil) }

// A pool is a scheduler and its cache.
type pool struct {
	*lazy.Scheduler
	cache *cache.Cache
}

func (d *decoder) open(p pool) *lazy.Pieces {
	return p.Open(lazy.Entry{Cache: p.cache}, lazy.Records, d.scan)
}

func (d *decoder) scan(ctx context.Context, from format.Cursor) (format.Scanner[io.Writer], error) {
	var next int64
	if from != nil {
		if _, err := from.Take(&next); err != nil {
			return nil, err
		}
	}
	return scanFunc(func() (format.Split[io.Writer], error) {
		next++
		return d.split(ctx, int(next-1))
	}), nil
}

func (d *decoder) split(ctx context.Context, i int) (split format.Split[io.Writer], err error) {
	if i >= len(d.splits) {
		return split, d.end
	}
	if i%d.cursorEvery == 0 {
		split.Cursor = format.Cursor(nil).Append(int64(i))
	}
	split.Decode = func(w io.Writer) error {
		if d.decoded.Add(1); d.before != nil {
			if err := d.before(ctx, i); err != nil {
				return err
			}
		}
		_, err := w.Write(d.splits[i])
		return err
	}
	return split, nil
}

type scanFunc func() (format.Split[io.Writer], error)

func (f scanFunc) Next() (format.Split[io.Writer], error) { return f() }

type readerAt struct{ lazy.Content }

func (r readerAt) ReadAt(p []byte, off int64) (int, error) {
	return lazy.ReadAt(context.Background(), r.Content, p, off)
}

func poolOf(c *cache.Cache) pool { return pool{lazy.NewScheduler(c), c} }

func newPool(budget int64) pool { return poolOf(cache.New(budget, nil)) }

// check reads c at random and then in order, and asks its size. end is nil for a clean end.
func check(t *testing.T, c lazy.Content, want []byte, end error, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	for range 20 {
		off, got := random.IntN(len(want)+3), make([]byte, 1+random.IntN(len(want)/4+1))
		n, err := readerAt{c}.ReadAt(got, int64(off))
		if !bytes.Equal(got[:n], want[min(off, len(want)):min(off+len(got), len(want))]) {
			t.Errorf("seed %d: wrong bytes at %d: %v", seed, off, err)
		} else if n < len(got) && !errors.Is(err, end) && (end != nil || !errors.Is(err, io.EOF)) {
			t.Errorf("seed %d: a short read at %d ended in %v, want %v", seed, off, err, end)
		}
	}
	var got bytes.Buffer
	if err := lazy.Copy(t.Context(), &got, c); !errors.Is(err, end) || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("seed %d: copied %d bytes and %v, want %d and %v", seed, got.Len(), err, len(want), end)
	}
	if size, err := c.Size(t.Context()); size != int64(len(want)) || !errors.Is(err, end) {
		t.Errorf("seed %d: size %d and %v, want %d and %v", seed, size, err, len(want), end)
	}
}

func TestConcurrentRandomReadsEqualTheWhole(t *testing.T) {
	for seed := range uint64(24) {
		synctest.Test(t, func(t *testing.T) { // which also fails if a goroutine is left behind
			d := newDecoder(seed, 40, 5000)
			if seed == 0 {
				d = newDecoder(seed, 4, 3<<20)
			}
			d.cursorEvery = []int{1, 5, 1000}[seed%3]
			var end error
			if seed%2 == 1 {
				end, d.end = format.ErrChecksum, format.Errorf(format.ErrChecksum, 7, "bad")
			}
			budget := cache.New([]int64{0, 10_000, 1 << 30, 0}[seed%4], nil)
			for seed%8 == 3 && budget.Reserve(1<<20) { // no room to work ahead
				continue
			}
			view := d.open(poolOf(budget))
			defer view.Close()
			var readers sync.WaitGroup
			for i := range uint64(4) {
				readers.Go(func() { check(t, view, d.whole(), end, seed*10+i) })
			}
			readers.Wait()
		})
	}
}

func TestAViewIsAWellBehavedReader(t *testing.T) {
	d := newDecoder(1, 10, 200)
	view := d.open(newPool(0))
	defer view.Close()
	if err := iotest.TestReader(io.NewSectionReader(readerAt{view}, 0, int64(len(d.whole()))), d.whole()); err != nil {
		t.Error(err)
	}
}

func TestOnlyWhatIsReadIsDecodedAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, pool := newDecoder(2, 100, 1000), newPool(1<<30)
		d.splits[0] = []byte("first")
		view := d.open(pool)
		defer view.Close()
		_, _ = view.Slice(t.Context(), 0)
		if synctest.Wait(); d.decoded.Load() != 1 {
			t.Errorf("the first byte decoded %d splits", d.decoded.Load())
		}
		_, _ = view.Size(t.Context())
		again := d.open(pool)
		defer again.Close()
		got, err := io.ReadAll(io.NewSectionReader(readerAt{again}, 0, 1<<30))
		if err != nil || !bytes.Equal(got, d.whole()) || d.decoded.Load() != 100 {
			t.Errorf("sizing and reading decoded %d splits of 100: %v", d.decoded.Load(), err)
		}
	})
}

func TestAStoredIndexKeepsTheSizeTheDamageAndTheCursors(t *testing.T) {
	d, pool := newDecoder(3, 100, 10_000), newPool(8000) // room for the index alone
	d.end = format.Errorf(format.ErrTruncated, 1234, "cut short")
	first := d.open(pool)
	_, _ = first.Size(t.Context())
	first.Close()

	d.decoded.Store(0)
	view := d.open(pool)
	defer view.Close()
	size, err := view.Size(t.Context())
	if size != int64(len(d.whole())) || err == nil || err.Error() != d.end.Error() || d.decoded.Load() != 0 {
		t.Fatalf("size %d and %v after decoding %d splits", size, err, d.decoded.Load())
	}
	data, err := view.Slice(t.Context(), size/2)
	if err != nil || data.Bytes[0] != d.whole()[size/2] || d.decoded.Load() != 1 {
		t.Errorf("a seek decoded %d splits: %v", d.decoded.Load(), err)
	}
}

func TestASplitThatChangesIsAnErrorAndTheIndexIsRebuilt(t *testing.T) {
	for name, change := range map[string]func(*decoder){
		"other bytes": func(d *decoder) { d.splits[5][0]++ },
		"longer":      func(d *decoder) { d.splits[5] = append(d.splits[5], 'x') },
		"gone":        func(d *decoder) { d.splits = d.splits[:5] },
	} {
		d, pool := &decoder{cursorEvery: 1, end: io.EOF}, newPool(4000)
		for range 10 {
			d.splits = append(d.splits, make([]byte, 3000))
		}
		view := d.open(pool)
		_, _ = view.Size(t.Context())
		change(d)
		if _, err := view.Slice(t.Context(), 5*3000); !errors.Is(err, lazy.ErrIndex) {
			t.Errorf("%s: got %v", name, err)
		}
		view.Close()
		view = d.open(pool)
		check(t, view, d.whole(), nil, 0)
		view.Close()
	}
}

func TestAnOutageIsNeitherTheEndNorDamage(t *testing.T) {
	d := newDecoder(4, 20, 1000)
	var down atomic.Bool
	down.Store(true)
	d.before = func(_ context.Context, split int) error {
		if split == 10 && down.Load() {
			return errOutage
		}
		return nil
	}
	view := d.open(newPool(1 << 20))
	defer view.Close()
	if _, err := view.Size(t.Context()); !errors.Is(err, errOutage) || format.IsDamage(err) {
		t.Errorf("got %v", err)
	}
	down.Store(false)
	check(t, view, d.whole(), nil, 0)
}

func TestAPanicFailsOneReadAndIsNotRemembered(t *testing.T) {
	d := newDecoder(5, 6, 1000)
	var panicked atomic.Bool
	d.before = func(_ context.Context, split int) error {
		if split == 3 && !panicked.Swap(true) {
			panic("bug")
		}
		return nil
	}
	view := d.open(newPool(1 << 20))
	defer view.Close()
	_, err := view.Size(t.Context())
	if bug, ok := errors.AsType[*panics.Error](err); !ok || format.IsDamage(err) ||
		!bytes.Contains(bug.Stack, []byte(t.Name())) {
		t.Errorf("got %v, want a panic with its stack", err)
	}
	check(t, view, d.whole(), nil, 0)
}

func TestAReaderThatGivesUpLeavesTheOthersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDecoder(6, 5, 1000)
		d.before = func(ctx context.Context, _ int) error {
			time.Sleep(time.Second)
			return ctx.Err()
		}
		view := d.open(newPool(1 << 20))
		defer view.Close()
		var other sync.WaitGroup
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		started := time.Now()
		other.Go(func() {
			if size, err := view.Size(t.Context()); err != nil || size != int64(len(d.whole())) {
				t.Errorf("the other reader got %d and %v", size, err)
			}
		})
		_, err := view.Size(ctx)
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(started) > time.Millisecond {
			t.Errorf("got %v after %v", err, time.Since(started))
		}
		if other.Wait(); d.decoded.Load() != 5 {
			t.Errorf("%d splits were decoded for 5", d.decoded.Load())
		}
	})
}
