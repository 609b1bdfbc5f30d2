package cache_test

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"testing"

	"tuskfs/cache"
	"tuskfs/internal/memtest"
)

// Values are evicted, written to disk and read back all the time, so their memory is used again all the time.
func TestAHeldValueNeverChanges(t *testing.T) {
	const size = 100 << 10
	c := onDisk(t, t.TempDir(), 6*size, 20*size)
	want := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, size+i) }
	var users sync.WaitGroup
	for seed := range uint64(4) {
		users.Go(func() {
			random, held := rand.New(rand.NewPCG(seed, 0)), map[int]cache.Value{}
			for range 400 {
				i := random.IntN(24)
				if v, ok := held[i]; ok {
					if !bytes.Equal(v.Bytes, want(i)) {
						t.Errorf("value %d changed while it was held", i)
					}
					v.Release()
					delete(held, i)
				} else if held[i], ok = c.Hold(key(i), cache.Data); !ok {
					held[i] = cache.Clone(want(i))
					c.Pass(key(i), held[i])
				}
			}
		})
	}
	users.Wait()
}

func TestPassingValuesOnAllocatesNothing(t *testing.T) {
	memtest.NeedPools(t)
	c, data := cache.New(4<<20, nil), make([]byte, 512<<10)
	next := 0
	if garbage := memtest.Allocated(func() {
		for range 200 {
			v := cache.Clone(data)
			c.Keep(key(next), cache.Data, v)
			v.Release()
			next++
		}
	}); garbage > 10<<20 {
		t.Errorf("100 MiB through a cache of 4 MiB allocated %d bytes", garbage)
	}
}
