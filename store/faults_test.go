package store_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

// countRequests counts from now on how often a text occurs in what clients send to some nodes.
func countRequests(p *cluster.Proxy, nodes, text string) func() int {
	var n atomic.Int64
	p.Tap(func(node string, request bool, data []byte) {
		if request && node[:len(nodes)] == nodes {
			n.Add(int64(bytes.Count(data, []byte(text))))
		}
	})
	return func() int { return int(n.Load()) }
}

// proxied returns a file on the shared cluster, its bytes, and the proxy that its reads go through.
func proxied(t *testing.T, size int, timeout time.Duration) (store.File, []byte, *cluster.Proxy) {
	c := cluster.Shared(t)
	dir, p, data := c.TempDir(t), c.Proxy(t), storetest.Data(1, size)
	c.Put(t, dir+"/f", data)
	var (
		s   store.Store
		f   store.File
		err error
	)
	// A busy machine may use up a short timeout.
	eventually(t, "the store opens", func() bool {
		s, err = connect.Open(t.Context(), p.URL(dir), connect.Options{Timeout: timeout})
		return err == nil
	})
	eventually(t, "the file opens", func() bool {
		f, err = s.Open(t.Context(), "/f")
		return err == nil
	})
	t.Cleanup(func() {
		if err := errors.Join(f.Close(), s.Close()); err != nil {
			t.Error(err)
		}
	})
	return f, data, p
}

// TestFlippedHeaders flips each bit of what precedes the checksums, which nothing covers.
func TestFlippedHeaders(t *testing.T) {
	f, data, p := proxied(t, 200_000, 400*time.Millisecond)
	const headers = 48
	for bit := range 8 * headers {
		left := bit / 8
		p.Tap(func(node string, request bool, data []byte) {
			if node == "dn1" && !request && left >= 0 {
				if left < len(data) {
					data[left] ^= 1 << (bit % 8)
				}
				left -= len(data)
			}
		})
		// A busy machine may use up this short timeout. What matters is that no wrong byte gets through.
		err := storetest.CompareAt(t.Context(), f, data, 70_000, 3000)
		if err != nil && !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("bit %d of byte %d: %v", bit%8, bit/8, err)
		}
	}
}

// TestBrokenPacket damages a packet and cuts it short, so that its checksums are never reached.
func TestBrokenPacket(t *testing.T) {
	f, data, p := proxied(t, 200_000, time.Minute)
	p.Inject(cluster.Fault{Action: cluster.Flip, Nodes: "dn", After: 70_000})
	p.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", After: 80_000})
	if err := storetest.Compare(t.Context(), f, data, len(data)); err != nil || p.Strikes() != 2 {
		t.Errorf("%v after %d faults", err, p.Strikes())
	}
}

func TestOutage(t *testing.T) {
	c := cluster.Shared(t)
	dir, data := c.TempDir(t), storetest.Data(1, 100_000)
	c.Put(t, dir+"/f", data)
	for _, action := range []cluster.Action{cluster.Cut, cluster.Stall} {
		p := c.Proxy(t)
		eachProtocol(t, &p.Entrance, func(t *testing.T, url func(string) string) {
			hasty := open(t, url(dir), connect.Options{Timeout: briefTimeout})
			patient := open(t, url(dir), connect.Options{Timeout: time.Hour})
			hastyCalls, patientCalls := calls(t, hasty, data), calls(t, patient, data)
			p.Inject(cluster.Fault{Action: action, Repeat: true})
			brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			var all sync.WaitGroup
			for name := range hastyCalls {
				all.Go(func() {
					if err := patientCalls[name](brief); !errors.Is(err, context.DeadlineExceeded) {
						t.Errorf("an interrupted %s gives %v", name, err)
					}
					if err := hastyCalls[name](t.Context()); !errors.Is(err, store.ErrUnavailable) {
						t.Errorf("%s gives %v", name, err)
					}
				})
			}
			all.Wait()
			p.Heal()
			p.Drop("")
			for name, call := range patientCalls {
				if err := call(t.Context()); err != nil {
					t.Errorf("%s after the outage: %v", name, err)
				}
			}
		})
	}
}

// calls returns one of each kind of call on the file /f, which holds data.
func calls(t *testing.T, s store.Store, data []byte) map[string]func(context.Context) error {
	f := storetest.Open(t, s, "/f")
	return map[string]func(context.Context) error{
		"Stat":   func(ctx context.Context) error { _, err := s.Stat(ctx, "/f"); return err },
		"List":   func(ctx context.Context) error { _, err := s.List(ctx, "/"); return err },
		"Open":   func(ctx context.Context) error { return verify(ctx, s, "/f", data) },
		"ReadAt": func(ctx context.Context) error { return storetest.Compare(ctx, f, data, 30_000) },
	}
}

// verify opens a file and reads all of it.
func verify(ctx context.Context, s store.Store, path string, data []byte) error {
	f, err := s.Open(ctx, path)
	if err != nil {
		return err
	}
	return errors.Join(storetest.Compare(ctx, f, data, 200_001), f.Close())
}

func footprint(t *testing.T) (goroutines, descriptors int) {
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	return runtime.NumGoroutine(), len(entries)
}

// TestIdleTransfers leaves 500 files in the middle of a sequential read.
func TestIdleTransfers(t *testing.T) {
	c := cluster.Shared(t)
	dir, data := c.TempDir(t), storetest.Data(1, 100_000)
	c.Put(t, dir+"/f", data)
	goroutines, descriptors := footprint(t)
	t.Run("open", func(t *testing.T) {
		s := open(t, c.URL(dir), connect.Options{})
		for range 500 {
			f := storetest.Open(t, s, "/f")
			for off := 0; off < 2000; off += 1000 {
				if err := storetest.CompareAt(t.Context(), f, data, off, 1000); err != nil {
					t.Fatal(err)
				}
			}
		}
		if _, now := footprint(t); now > descriptors+100 {
			t.Errorf("%d more descriptors are open", now-descriptors)
		}
	})
	wantFootprint(t, goroutines, descriptors)
}

func wantFootprint(t *testing.T, goroutines, descriptors int) {
	t.Helper()
	eventually(t, "goroutines and descriptors are back at their baseline", func() bool {
		g, d := footprint(t)
		return g <= goroutines && d <= descriptors
	})
}

// TestSoak replaces a file under 32 readers, each of which must see one version or ErrChanged.
func TestSoak(t *testing.T) {
	c := cluster.Shared(t)
	dir := c.TempDir(t)
	version := func(n int64) []byte { return storetest.Data(byte(n), 300_000+int(n)) }
	replace := func(n int64) {
		c.Put(t, dir+"/next", version(n), cluster.BlockSize(blockSize))
		c.Rename(t, dir+"/next", dir+"/f")
	}
	replace(0)
	replace(1)
	goroutines, descriptors := footprint(t)
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		s := open(t, url(dir), connect.Options{})
		during(t, 32, func() error {
			f, err := s.Open(t.Context(), "/f")
			if err != nil {
				return err
			}
			err = storetest.Compare(t.Context(), f, version(f.Info().Size-300_000), 90_000)
			if errors.Is(err, store.ErrChanged) {
				err = nil
			}
			return errors.Join(err, f.Close())
		}, func() {
			for n := range int64(8) {
				replace(n)
			}
		})
	})
	wantFootprint(t, goroutines, descriptors)
}

// during has several goroutines repeat work from before trouble begins until after it ends. No repeat may fail.
func during(t *testing.T, workers int, work func() error, trouble func()) {
	var started, all sync.WaitGroup
	var over atomic.Bool
	defer all.Wait()
	defer over.Store(true)
	for range workers {
		started.Add(1)
		all.Go(func() {
			err := work()
			started.Done()
			for last := false; err == nil && !last; err = work() {
				last = over.Load()
				time.Sleep(20 * time.Millisecond) // Leaves the processors to a node that is starting.
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	started.Wait()
	trouble()
}
