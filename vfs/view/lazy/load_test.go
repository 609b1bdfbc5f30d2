package lazy_test

import (
	"bytes"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/internal/cores"
	"tuskfs/vfs/view/lazy"
)

const (
	noCursors = 1 << 30
	// A crowd's cache gives its scans 80 MiB, and a quarter more for new readers.
	crowdCache, crowdScan, mostScans = 64 << 20, 18 << 20, 5
)

// A crowd is many views whose scans do not all fit in memory.
type crowd struct {
	decoders   []*decoder
	views      []*lazy.Pieces
	live, peak atomic.Int64 // scans that are decoding
}

func newCrowd(t *testing.T, views, splits, cursorEvery int, cacheSize int64) *crowd {
	c, pool := &crowd{}, newPool(cacheSize)
	t.Cleanup(func() { time.Sleep(time.Second) }) // for the splits that are under way
	for i := range views {
		d := newDecoder(uint64(i), splits, 2000)
		d.cursorEvery = cursorEvery
		scan := func(ctx context.Context, from format.Cursor) (format.Scanner[io.Writer], error) {
			scanner, err := d.scan(ctx, from)
			count := sync.OnceFunc(func() {
				live := c.live.Add(1)
				c.peak.Store(max(c.peak.Load(), live))
				context.AfterFunc(ctx, func() { c.live.Add(-1) })
			})
			return lazy.Holding(scanFunc(func() (format.Split[io.Writer], error) {
				time.Sleep(time.Millisecond)
				count()
				return scanner.Next()
			}), crowdScan), err
		}
		view := pool.Open(lazy.Entry{Cache: pool.cache, Key: cache.Key{}.With(i)}, lazy.Decompression, scan)
		t.Cleanup(view.Close)
		c.decoders, c.views = append(c.decoders, d), append(c.views, view)
	}
	return c
}

// expectWork fails if the splits were decoded more than so many times over, or by too many scans at once.
func (c *crowd) expectWork(t *testing.T, times float64) {
	t.Helper()
	var decoded, splits int64
	for _, d := range c.decoders {
		decoded, splits = decoded+d.decoded.Load(), splits+int64(len(d.splits))
	}
	if float64(decoded) > times*float64(splits) || c.peak.Load() > mostScans {
		t.Errorf("%d splits were decoded for %d, by up to %d scans at once", decoded, splits, c.peak.Load())
	}
}

func (c *crowd) readInTurn(t *testing.T) {
	const step = 700
	got := make([]bytes.Buffer, len(c.views))
	for off, more := int64(0), true; more; off += step {
		more = false
		for i, view := range c.views {
			n, _ := got[i].ReadFrom(io.NewSectionReader(readerAt{view}, off, step))
			more = more || n > 0
		}
	}
	for i, d := range c.decoders {
		if !bytes.Equal(got[i].Bytes(), d.whole()) {
			t.Errorf("view %d has other bytes", i)
		}
	}
}

func TestStreamsThatAreReadInTurnAreDecodedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 200, 40, noCursors, crowdCache)
		c.readInTurn(t)
		c.expectWork(t, 1)
	})
}

func TestReadersAtOnceTakeTurns(t *testing.T) {
	for _, cursorEvery := range []int{1, 7, noCursors} {
		synctest.Test(t, func(t *testing.T) {
			c := newCrowd(t, 100, 40, cursorEvery, crowdCache)
			var readers sync.WaitGroup
			for i, view := range c.views {
				readers.Go(func() {
					var got bytes.Buffer
					if err := lazy.Copy(t.Context(), &got, view); err != nil || !bytes.Equal(got.Bytes(), c.decoders[i].whole()) {
						t.Errorf("view %d: %v, or other bytes", i, err)
					}
				})
			}
			readers.Wait()
			c.expectWork(t, 1)
		})
	}
}

func TestACrowdGetsItsBytesWithoutAnyCache(t *testing.T) {
	for _, cursorEvery := range []int{1, noCursors} {
		synctest.Test(t, func(t *testing.T) {
			c := newCrowd(t, 8, 12, cursorEvery, 0)
			var readers sync.WaitGroup
			for i, view := range c.views {
				readers.Go(func() { check(t, view, c.decoders[i].whole(), nil, uint64(i)) })
			}
			c.readInTurn(t)
			readers.Wait()
		})
	}
}

func TestAStreamWaitsForAReaderWhoPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 1, 40, noCursors, crowdCache)
		if _, err := (readerAt{c.views[0]}).ReadAt(make([]byte, 10_000), 0); err != nil {
			t.Fatal(err)
		}
		time.Sleep(24 * time.Hour)
		c.readInTurn(t)
		c.expectWork(t, 1)
	})
}

func TestPassesQueueAndHoldUpNoReaderOrShortPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const splitTime = 10 * time.Millisecond
		pool := newPool(1 << 30)
		var decoded atomic.Int64
		open := func(key, splits int) *lazy.Pieces {
			d := newDecoder(uint64(key), splits, 100)
			d.before = func(context.Context, int) error {
				time.Sleep(splitTime)
				decoded.Add(1)
				return nil
			}
			view := pool.Open(lazy.Entry{Cache: pool.cache, Key: cache.Key{}.With(key)}, lazy.Records, d.scan)
			t.Cleanup(view.Close)
			return view
		}
		size := func(ctx context.Context, view *lazy.Pieces) error {
			_, err := pool.SizedInAPass(view).Size(ctx)
			return err
		}
		var passes sync.WaitGroup
		ctx, cancel := context.WithCancel(t.Context())
		for i := range 20 * cores.Count() {
			passes.Go(func() { _ = size(ctx, open(i, 20_000)) })
		}
		time.Sleep(10 * time.Second) // They have all left the first level.

		before, started := decoded.Load(), time.Now()
		if _, err := (readerAt{open(-1, 100)}).ReadAt(make([]byte, 100), 0); err != nil {
			t.Error(err)
		}
		if err := size(t.Context(), open(-2, 20)); err != nil {
			t.Error(err)
		}
		took := time.Since(started)
		atOnce := (decoded.Load() - before) / int64(took/splitTime)
		if most := 3 * max(cores.Count(), 2) * (cores.Count() + 2); took > 20*splitTime || atOnce > int64(most) {
			t.Errorf("a reader and a short pass took %v, beside %d splits at once", took, atOnce)
		}
		cancel()
		passes.Wait()
		time.Sleep(splitTime)
	})
}
