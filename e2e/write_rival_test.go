package e2e

// A model of appends by a mount and by Hadoop's own client to the same files, while nodes and the daemon fail.

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
)

// A record starts with its writer's mark, which no other byte equals.
const mountMark, rivalMark = 0xfe, 0xff

// An appendAttempt is a record that a writer tried to append.
type appendAttempt struct {
	record       []byte
	acknowledged bool
}

// A contested is a file, and each writer's attempts in order. Its first bytes count as the rival's.
type contested struct {
	name         string
	mount, rival []appendAttempt
}

// newRecord has a length that is seldom a multiple of a checksum's chunk, and now and then fills a block.
func newRecord(random *rand.Rand, mark byte) []byte {
	record := make([]byte, 8+random.IntN([]int{1, 600, 600, 70_000, 1 << 20, 6 << 20}[random.IntN(6)]))
	_, _ = rand.NewChaCha8([32]byte(fmt.Appendf(nil, "%032d", random.Uint64()))).Read(record) // Never fails.
	for i := range record {
		record[i] &= 0x7f
	}
	record[0] = mark
	return record
}

// verify fails unless data has each acknowledged record once, whole and in order. A record whose append failed may be
// there too, but one of the mount's only whole, or if the rival got in before it could be taken back.
func (f *contested) verify(data []byte) error {
	left := map[byte][]appendAttempt{mountMark: f.mount, rivalMark: f.rival}
	for off, end := 0, 0; off < len(data); off = end {
		for end++; end < len(data) && data[end] < mountMark; {
			end++
		}
		found, attempts := data[off:end], left[data[off]]
		i := slices.IndexFunc(attempts, func(a appendAttempt) bool { return a.acknowledged || bytes.HasPrefix(a.record, found) })
		if i < 0 || attempts[i].acknowledged && !bytes.Equal(attempts[i].record, found) {
			return fmt.Errorf("the %d bytes at %d, %.8x, are not their writer's next record", len(found), off, found)
		}
		if found[0] == mountMark && len(found) < len(attempts[i].record) && bytes.IndexByte(data[end:], rivalMark) != 0 {
			return fmt.Errorf("%d bytes of a failed append have stayed at %d", len(found), off)
		}
		left[found[0]] = attempts[i+1:]
	}
	if slices.ContainsFunc(slices.Concat(left[mountMark], left[rivalMark]), func(a appendAttempt) bool { return a.acknowledged }) {
		return fmt.Errorf("an acknowledged append is missing after %d bytes", len(data))
	}
	return nil
}

// appendWithDD appends from another process. If this one had the file open, each child that it starts would publish it.
func (w *writable) appendWithDD(t *testing.T, name string, data []byte, conversions string) error {
	cmd := command(t, "dd", "of="+w.Path(name), "bs=1M", "oflag=append", "conv=nocreat,notrunc"+conversions, "status=none")
	cmd.Stdin = bytes.NewReader(data)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// A contest plays seeded rounds on a cluster of its own.
type contest struct {
	*writable
	rival cluster.Rival

	mu     sync.Mutex
	counts map[string]int
}

func (c *contest) count(event string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[event]++
}

// remount waits for what the old daemon has to take back, and lets the new one clear up after a crash.
func (c *contest) remount(t *testing.T, timeout string) {
	c.Stop(t)
	c.Flags = []string{"--write", "--user", hdfsWriter, "--timeout", timeout}
	c.Start(t)
}

// faults are taken in order, one for each seed.
var faults = []string{"kill the daemon", "kill dn", "pause dn", "kill the daemon and dn", "pause nn", "seize leases"}

func (c *contest) strike(t *testing.T, random *rand.Rand, fault string) {
	nodes := c.cluster.Nodes(fault[len(fault)-2:])
	if strings.HasPrefix(fault, "kill the daemon") {
		c.Crash(t)
	}
	pause := time.Duration(500+random.IntN(3000)) * time.Millisecond
	switch {
	case fault == "seize leases":
		time.Sleep(pause)
	case len(nodes) == 0:
	case strings.HasPrefix(fault, "kill"):
		c.cluster.Restart(t, nodes[random.IntN(len(nodes))])
	default:
		node := nodes[random.IntN(len(nodes))]
		c.cluster.Freeze(t, node)
		time.Sleep(pause)
		c.cluster.Thaw(t, node)
	}
	c.count(fault)
}

// repeat calls step, with random numbers of its own and short pauses, until stop is called.
func repeat(seed uint64, step func(*rand.Rand)) (stop func()) {
	var stopped atomic.Bool
	var done sync.WaitGroup
	done.Go(func() {
		for random := rand.New(rand.NewPCG(seed, 1)); !stopped.Load(); {
			step(random)
			time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		}
	})
	return func() {
		stopped.Store(true)
		done.Wait()
	}
}

func (c *contest) appendAsMount(t *testing.T, random *rand.Rand, f *contested) error {
	record := newRecord(random, mountMark)
	err := c.appendWithDD(t, f.name, record, []string{"", "", ",fsync"}[random.IntN(3)])
	f.mount = append(f.mount, appendAttempt{record, err == nil})
	c.count(map[bool]string{true: "mount appended", false: "mount failed"}[err == nil])
	return err
}

func (c *contest) appendAsRival(t *testing.T, random *rand.Rand, f *contested, seize bool) {
	record := newRecord(random, rivalMark)
	outcome, err := c.rival.Append(c.folder+"/"+f.name, record, seize)
	if err != nil {
		t.Error(err)
	} else if outcome != cluster.Refused {
		f.rival = append(f.rival, appendAttempt{record, outcome == cluster.Appended})
	}
	c.count("rival " + map[cluster.Outcome]string{
		cluster.Appended: "appended", cluster.Refused: "was refused", cluster.Failed: "failed",
	}[outcome])
}

// play has one fault strike while the mount appends to three files, and the rival to two of them.
func (c *contest) play(t *testing.T, seed uint64) {
	random, fault := rand.New(rand.NewPCG(seed, 0)), faults[seed%uint64(len(faults))]
	c.remount(t, []string{"8s", "1m"}[random.IntN(2)])
	var files [3]contested
	for i := range files {
		files[i] = contested{name: fmt.Sprint(seed, "-", i), rival: []appendAttempt{{newRecord(random, rivalMark), true}}}
		c.cluster.Put(t, c.folder+"/"+files[i].name, files[i].rival[0].record, cluster.Mode(0o666), cluster.BlockSize(4<<20))
	}
	func() {
		for i := range files {
			defer repeat(random.Uint64(), func(r *rand.Rand) { _ = c.appendAsMount(t, r, &files[i]) })() // It is recorded.
		}
		defer repeat(random.Uint64(), func(r *rand.Rand) {
			c.appendAsRival(t, r, &files[r.IntN(2)], fault == "seize leases")
		})()
		time.Sleep(time.Duration(200+random.IntN(1500)) * time.Millisecond)
		c.strike(t, random, fault)
		time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
	}()

	if c.cmd == nil {
		c.Kill(t)
	}
	c.remount(t, "90s")
	for i := range files {
		f := &files[i]
		if err := c.appendAsMount(t, random, f); err != nil {
			t.Fatalf("seed %d, %s: %s takes no more appends: %v", seed, fault, f.name, err)
		}
		stored := []byte(c.stored(t, f.name))
		if err := f.verify(stored); err != nil {
			t.Fatalf("seed %d, %s: in %s %v", seed, fault, f.name, err)
		}
		wantText(t, "the mount's "+f.name, string(c.Read(t, f.name)), string(stored))
		c.cluster.Remove(t, c.folder+"/"+f.name)
	}
}

// testContest plays from one seed on for as long as more says.
func (w *writable) testContest(t *testing.T, rival cluster.Rival, first uint64, more func(seed uint64) bool) {
	c, seed := &contest{writable: w, rival: rival, counts: map[string]int{}}, first
	defer func() { t.Logf("seeds %d to %d: %v", first, seed-1, c.counts) }()
	for ; more(seed) && !t.Failed(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { c.play(t, seed) })
	}
	if c.counts["mount appended"] == 0 || c.counts["rival appended"] == 0 {
		t.Error("a writer never got through")
	}
}

// TestWritingModelAtLength takes as long as TUSKFS_TEST_SOAK says: half on one DataNode, and half on three.
func TestWritingModelAtLength(t *testing.T) {
	setting := os.Getenv("TUSKFS_TEST_SOAK")
	if setting == "" {
		t.Skip("TUSKFS_TEST_SOAK is not set")
	}
	for i, profile := range []cluster.Profile{cluster.Default, cluster.HA} {
		t.Run(string(profile), func(t *testing.T) {
			c := cluster.Start(t, profile)
			end := time.Now().Add(must(time.ParseDuration(setting))(t) / 2)
			mountWritable(t, c, &c.Entrance).testContest(t, c.Rival(t), uint64(1000*(i+1)), func(uint64) bool {
				return time.Now().Before(end)
			})
		})
	}
}
