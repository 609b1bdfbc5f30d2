package recent

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type value struct{ open *atomic.Int64 }

func (v value) Close() { v.open.Add(-1) }

func TestValuesAreClosedOnceNeitherKeptNorUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table Table[int, value]
		var open atomic.Int64
		use := func(key int) (done func()) {
			_, done, _ = table.Use(key, func() (value, time.Time, error) {
				open.Add(1)
				return value{&open}, time.Now().Add(time.Second), nil
			})
			return done
		}
		expect := func(when string, want int64) {
			if synctest.Wait(); open.Load() != want {
				t.Errorf("%s, %d values are open, want %d", when, open.Load(), want)
			}
		}
		done := use(0)
		use(0)()
		expect("with two uses of one key", 1)
		table.Forget(0)
		expect("once it is forgotten but in use", 1)
		for key := range maxKept + 10 {
			use(key)()
		}
		expect("with a full table", 1+maxKept)
		time.Sleep(time.Second)
		expect("after their time", 1)
		done()
		expect("at the end", 0)
	})
}
