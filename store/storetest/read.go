package storetest

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"tuskfs/store"
)

// bigFile spans several blocks of an Editor that writes small ones, and ends inside a checksum chunk.
const bigFile = 700_001

func testEdges(t *testing.T, s store.Store, edit Editor) {
	for _, size := range []int{0, 1, 511, 512, 513, 1 << 16, 1 << 18} {
		data := Data(1, size)
		edit.Put(t, "/f", data)
		f := Holds(t, s, "/f", data)
		for _, read := range [][2]int{{0, 0}, {0, size}, {0, size + 1}, {size / 2, 1},
			{size, 0}, {size, 1}, {size + 9, 1}} {
			if err := CompareAt(t.Context(), f, data, read[0], read[1]); err != nil {
				t.Errorf("in a file of %d bytes: %v", size, err)
			}
		}
		if n, err := f.ReadAt(t.Context(), make([]byte, 1), -1); n != 0 || err == nil {
			t.Errorf("a negative offset gives %d, %v", n, err)
		}
	}
	edit.Put(t, "/f", Data(2, 1100))
	if err := Compare(t.Context(), Open(t, s, "/f"), Data(2, 1100), 7); err != nil {
		t.Errorf("in tiny steps: %v", err)
	}
}

// testConcurrentReads has readers of one File that mostly go on where they stopped, and sometimes jump.
func testConcurrentReads(t *testing.T, s store.Store, edit Editor) {
	data := Data(3, bigFile)
	edit.Put(t, "/f", data)
	f := Open(t, s, "/f")
	var readers sync.WaitGroup
	for seed := range uint64(8) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for i, off := 0, 0; i < 40; i++ {
				if random.IntN(5) == 0 || off > len(data) {
					off = random.IntN(len(data))
				}
				n := random.IntN(1 << random.IntN(19))
				if err := CompareAt(t.Context(), f, data, off, n); err != nil {
					t.Error(err)
					return
				}
				off += n
			}
		})
	}
	readers.Wait()
}

func testBlocks(t *testing.T, s store.Store, edit Editor) {
	edit.Put(t, "/f", Data(4, bigFile))
	f := Open(t, s, "/f")
	blocks, err := f.Blocks(t.Context())
	if errors.Is(err, errors.ErrUnsupported) {
		return
	}
	var end int64
	for _, b := range blocks {
		if b.Offset != end || b.Length != min(f.Info().BlockSize, bigFile-end) || len(b.Hosts) == 0 {
			t.Errorf("after %d bytes comes the block %+v", end, b)
		}
		end += b.Length
	}
	if err != nil || end != bigFile {
		t.Errorf("the blocks cover %d bytes: %v", end, err)
	}
}

func testAppendWhileOpen(t *testing.T, s store.Store, edit Editor) {
	data, more := Data(5, bigFile), Data(6, 1000)
	edit.Put(t, "/f", data)
	f := Open(t, s, "/f")
	edit.Append(t, "/f", more)
	if err := Compare(t.Context(), f, data, 300_000); err != nil {
		t.Error(err)
	}
	Holds(t, s, "/f", slices.Concat(data, more))
}

func testRenameWhileOpen(t *testing.T, s store.Store, edit Editor) {
	data := Data(7, bigFile)
	edit.Put(t, "/f", data)
	f := Open(t, s, "/f")
	edit.Rename(t, "/f", "/moved")
	edit.Put(t, "/f", Data(8, bigFile))
	if err := Compare(t.Context(), f, data, 300_000); err != nil {
		t.Error(err)
	}
}

func testChangeWhileOpen(t *testing.T, s store.Store, edit Editor) {
	data := Data(9, bigFile)
	for name, change := range map[string]func(){
		"replace":  func() { edit.Put(t, "/f", Data(10, bigFile)) },
		"remove":   func() { edit.Remove(t, "/f") },
		"truncate": func() { edit.Truncate(t, "/f", 0) },
	} {
		edit.Put(t, "/f", data)
		f := Open(t, s, "/f")
		if err := CompareAt(t.Context(), f, data, 0, 1000); err != nil {
			t.Fatal(err)
		}
		change()
		if err := Compare(t.Context(), f, data, 300_000); err != nil && !errors.Is(err, store.ErrChanged) {
			t.Errorf("after %s: %v, want the old bytes or ErrChanged", name, err)
		}
	}
}

// testCloseWhileReading closes a file under its readers, as a view does to the decoders that work ahead for it.
func testCloseWhileReading(t *testing.T, s store.Store, edit Editor) {
	data := Data(11, 5000)
	edit.Put(t, "/f", data)
	for round := range 20 {
		f, err := s.Open(t.Context(), "/f")
		if err != nil {
			t.Fatal(err)
		}
		var readers sync.WaitGroup
		for range 3 {
			readers.Go(func() {
				for off := 0; off < len(data); off += 1000 {
					err := CompareAt(t.Context(), f, data, off, 1000)
					if errors.Is(err, ErrWrong) || errors.Is(err, store.ErrChanged) {
						t.Error(err)
					}
				}
			})
		}
		time.Sleep(time.Duration(round) * 10 * time.Microsecond)
		if err := f.Close(); err != nil {
			t.Error(err)
		}
		readers.Wait()
	}
}

// testRewriteWhileOpen cuts a file inside its last block, which HDFS then changes in place.
func testRewriteWhileOpen(t *testing.T, s store.Store, edit Editor) {
	const cut, checkInterval = 100, 600 * time.Millisecond
	data := Data(12, bigFile)
	edit.Put(t, "/f", data)
	f := Open(t, s, "/f")
	for range 2 {
		if err := CompareAt(t.Context(), f, data, 0, 1000); err != nil {
			t.Fatal(err)
		}
		time.Sleep(checkInterval)
	}
	edit.Truncate(t, "/f", bigFile-cut)
	edit.Append(t, "/f", Data(13, 2*cut))
	time.Sleep(checkInterval)
	if err := Compare(t.Context(), f, data, 300_000); err != nil && !errors.Is(err, store.ErrChanged) {
		t.Errorf("%v, want the old bytes or ErrChanged", err)
	}
}

// testContinuedBy has read only the last bytes of the file before each change, as tail -f has.
func testContinuedBy(t *testing.T, s store.Store, edit Editor) {
	data, more := Data(14, 9000), Data(15, 100)
	for name, change := range map[string]func(){
		"append":  func() { edit.Append(t, "/f", more) },
		"nothing": func() {},
		"replace": func() { edit.Put(t, "/f", slices.Concat(data, more)) },
		"rewrite": func() { edit.Truncate(t, "/f", 8995); edit.Append(t, "/f", more) },
	} {
		edit.Put(t, "/f", data)
		f := Open(t, s, "/f")
		check(t, CompareAt(t.Context(), f, data, 8990, 100))
		change()
		if got := f.ContinuedBy(t.Context(), Open(t, s, "/f")); got != (name == "append") {
			t.Errorf("after %s: %v", name, got)
		}
	}
	unread := Open(t, s, "/f")
	if edit.Append(t, "/f", more); !unread.ContinuedBy(t.Context(), Open(t, s, "/f")) {
		t.Error("an append does not continue a file that was never read")
	}
}
