package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store/storetest"
)

// A drill has readers verify every byte of raw files and views while something fails.
type drill struct {
	*site
	want tree
}

const drillBlock = 128 << 10

func prepareDrill(t *testing.T, c *cluster.Cluster) drill {
	data, raw := newSpecimen(50, manyRecords), storetest.Data(3, 6*drillBlock+1)
	d := drill{prepareSite(t, c, nil), tree{
		"raw": raw, "records.jsonl": data.view, "parts/records.gz.jsonl": data.view, "parts/all-parts.jsonl": data.view,
		"records.records/1500/id.json": []byte("[1499]\n"),
	}}
	files := tree{"raw": raw, "records": data.source, "parts/records.gz": gzipOf(t, data.source)}
	table, rows := []byte("id,note\n"), []byte(nil)
	for i := 0; len(table) < 2*drillBlock; i++ {
		table = fmt.Appendf(table, "%d,\"two\nlines, \\\"%060d\\\"\"\n", i, i)
		rows = fmt.Appendf(rows, `{"id":"%d","note":"two\nlines, \"%060d\""}`+"\n", i, i)
	}
	files["text/a.csv"], files["text/b.csv.gz"], files["text/c.json"] = table, gzipOf(t, table), rows
	d.want["text/all-parts.jsonl"] = slices.Concat(rows, rows, rows)
	d.want["parts/all-parts@grep=row1999.@where=id=7...jsonl"] = data.view[data.viewEnds[1998]:]
	d.want["records@where=id=1000..@rows=501-.jsonl"] = data.view[data.viewEnds[1499]:]
	d.want["text/b.csv.gz@grep=id,.txt"] = []byte("id,note\n")
	d.put(t, files, cluster.BlockSize(drillBlock))
	return d
}

// mount starts a daemon that remembers nothing. A node counts as silent after a quarter of the timeout.
func (d drill) mount(t *testing.T, timeout time.Duration) drill {
	d.site = d.another("--cache-memory=0", "--cache-disk=0", "--metadata-ttl=0", fmt.Sprint("--timeout=", timeout))
	d.Start(t)
	return d
}

// during keeps the readers going from before the action until each has read its file anew after it.
func (d drill) during(t *testing.T, action func()) {
	t.Helper()
	var acted atomic.Bool
	var started, ended sync.WaitGroup
	defer ended.Wait()
	defer acted.Store(true)
	for name, want := range d.want {
		started.Add(1)
		ended.Go(func() {
			done := sync.OnceFunc(started.Done)
			defer done()
			for last := false; !last; time.Sleep(50 * time.Millisecond) {
				last = acted.Load()
				if err := d.verify(name, want); err != nil {
					t.Error(err)
					return
				}
				done()
			}
		})
	}
	started.Wait()
	action()
}

func (d drill) verify(name string, want []byte) error {
	if err := verifyFile(d.Path(name), want); err != nil {
		return err
	}
	info, err := os.Stat(d.Path(name))
	if err == nil && info.Size() != int64(len(want)) {
		err = fmt.Errorf("%s has size %d, want %d", name, info.Size(), len(want))
	}
	return err
}

// expectOutage checks that nothing passes for a missing file, an empty folder or an end.
func (d drill) expectOutage(t *testing.T, calls map[string]func(path string) error) {
	var callers sync.WaitGroup
	for name, call := range calls {
		callers.Go(func() { same(t, name, errors.Unwrap(call(d.Path(name))), error(syscall.EIO)) })
	}
	callers.Wait()
}

func tryRead(path string) error { _, err := readUnsized(path); return err }
func tryStat(path string) error { _, err := os.Stat(path); return err }
func tryList(path string) error { _, err := os.ReadDir(path); return err }

func TestNameNodeOutage(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Default)
	d := prepareDrill(t, c)
	patient, hasty := d.mount(t, patience), d.mount(t, 8*time.Second)
	patient.during(t, func() { c.Restart(t, "nn1") })
	patient.during(t, func() {
		c.Freeze(t, "nn1")
		defer c.Thaw(t, "nn1")
		hasty.expectOutage(t, map[string]func(string) error{
			"raw": tryRead, "records.jsonl": tryStat, "missing": tryStat, "parts": tryList, "parts/.views": tryList,
		})
	})
	for name, want := range d.want {
		eventually(t, "the mount has recovered", func() bool { return hasty.verify(name, want) == nil })
	}
}

func TestDataNodeOutage(t *testing.T) {
	t.Parallel()
	d := prepareDrill(t, cluster.Shared(t))
	d.site = d.another("--timeout=8s")
	d.Start(t)
	d.Shell(t, `ls -l records.jsonl`)
	d.proxy.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", Repeat: true})
	d.expectOutage(t, map[string]func(string) error{
		"raw": tryRead, "records.jsonl": tryStat, "records.csv": tryRead, "parts/records.gz.jsonl": tryStat,
		"parts/all-parts.jsonl": tryRead, "parts/.views": tryList, "parts/all-parts.records": tryList,
		"records.records/9/id.json": tryStat,
	})
	d.proxy.Heal()
	d.Remount(t) // an outage must not be stored as damage
	for name, want := range d.want {
		eventually(t, "the mount has recovered", func() bool { return d.verify(name, want) == nil })
	}
}

func TestHighAvailability(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.HA)
	d, coded := prepareDrill(t, c), storetest.Data(4, 3<<20+5)
	c.ErasureCode(t, d.remote("coded"))
	d.put(t, tree{"coded/raw": coded, "coded/text.gz": gzipOf(t, d.want["records.jsonl"])})
	d.want["coded/raw"], d.want["coded/text.gz.txt"] = coded, d.want["records.jsonl"]

	t.Run("encryption zone", d.testEncryptionZone)
	t.Run("bad network", d.testBadNetwork)
	t.Run("frozen DataNode", func(t *testing.T) {
		defer c.Thaw(t, "dn1")
		d.mount(t, 20*time.Second).during(t, func() { c.Freeze(t, "dn1") })
	})
	t.Run("corrupt replicas", func(t *testing.T) {
		d.mount(t, patience).during(t, func() {
			for block := range 4 {
				for _, name := range []string{"raw", "records"} {
					c.CorruptReplica(t, []string{"dn1", "dn2"}[block%2], d.remote(name), int64(block*drillBlock+700))
				}
			}
		})
	})
	t.Run("killed DataNode", func(t *testing.T) {
		d.mount(t, patience).during(t, func() { c.Kill(t, "dn2") })
	})
	t.Run("killed NameNode", func(t *testing.T) {
		d.mount(t, patience).during(t, func() {
			c.Kill(t, "nn1")
			c.FailOver(t, "nn2")
		})
	})
}

func (d drill) testBadNetwork(t *testing.T) {
	d = d.mount(t, 20*time.Second)
	for _, fault := range []cluster.Fault{
		{Action: cluster.Cut, Nodes: "dn", After: 700_001, Repeat: true},
		{Action: cluster.Flip, Nodes: "dn", After: 700_001, Repeat: true},
		{Action: cluster.Cut, Nodes: "nn", After: 20_011, Repeat: true},
		{Action: cluster.Stall, Nodes: "dn", After: 300_000},
		{Action: cluster.Stall, Nodes: "nn", After: 3000},
	} {
		enough := d.proxy.Strikes() + 1
		if fault.Repeat {
			enough += 4
		}
		d.during(t, func() {
			d.proxy.Inject(fault)
			eventually(t, "the fault has struck", func() bool { return d.proxy.Strikes() >= enough || t.Failed() })
		})
		d.proxy.Heal()
	}
}

func (d drill) testEncryptionZone(t *testing.T) {
	data := newSpecimen(51, manyRecords)
	d.hdfs.Encrypt(t, d.remote("vault/zone"), 256)
	d.put(t, tree{"vault/zone/a": data.source, "vault/zone/b.gz": gzipOf(t, data.source)}, cluster.BlockSize(drillBlock))
	s := d.another("--cache-memory=256KiB")
	s.Start(t)
	for name, want := range (tree{
		"zone/a": data.source, "zone/a.jsonl": data.view, "zone/b.gz.txt": data.source, ".views/zone/b.gz.jsonl": data.view,
		"all-parts.jsonl": slices.Concat(data.view, data.view),
	}) {
		s.expect(t, "vault/"+name, want)
	}
	s.Shell(t, `cd vault; wc zone/a{.csv,.schema.json,.info.json,@typed.jsonl} all-parts{.csv,@rows=5-9.jsonl}`)
	s.Remount(t)
	same(t, "files in the cache folder", len(s.cacheFiles(t)), 0)

	s.expect(t, "records.jsonl", d.want["records.jsonl"])
	s.Stop(t)
	same(t, "a view outside the zone is stored", len(s.cacheFiles(t)) > 0, true)
}
