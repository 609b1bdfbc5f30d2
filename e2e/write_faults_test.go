package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store/storetest"
)

// version is the content of the nth write. Every other one is large enough to be uploaded while it is written.
func version(n int) []byte { return storetest.Data(byte(n), 1000+n+n%2*(3<<20)) }

// overwriteUntilError overwrites a file with one version after another, and returns the last that was acknowledged.
func overwriteUntilError(name string, n int) int {
	for os.WriteFile(name, version(n+1), 0o644) == nil {
		n++
	}
	return n
}

func TestWritingCrashes(t *testing.T) {
	w, random := mountShared(t), rand.New(rand.NewPCG(1, 2))
	w.cluster.Put(t, w.folder+"/.tuskfs-SOMEONEELSES-1.tmp", nil)
	// A second mount with the same cache folder is in the middle of a write throughout.
	other := (&daemon{Source: w.Source, Env: w.Env, Flags: w.Flags, CacheDir: w.CacheDir}).Start(t)
	finish := shell(t, other.Dir, "exec > live; read -r; echo live")
	stdin := must(finish.StdinPipe())(t)
	wait := launch(t, finish)
	eventually(t, "the other mount is writing", func() bool { return len(w.temporaries(t, "")) == 2 })

	var latest [3]int
	for i := range latest {
		w.write(t, fmt.Sprint(i), string(version(0)))
	}
	left := 0
	for range 12 {
		done := make(chan struct{})
		for i := range latest {
			go func() {
				latest[i] = overwriteUntilError(w.Path(fmt.Sprint(i)), latest[i])
				done <- struct{}{}
			}()
		}
		time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		w.Crash(t)
		for range latest {
			<-done
		}
		left += len(w.temporaries(t, "")) - 2
		w.Kill(t)
		w.Start(t)
		for i, n := range latest {
			if got := []byte(w.stored(t, fmt.Sprint(i))); bytes.Equal(got, version(n+1)) {
				latest[i]++
			} else if !bytes.Equal(got, version(n)) {
				t.Fatalf("file %d has %d bytes, and is neither version %d nor the next", i, len(got), n)
			}
		}
		if now := w.temporaries(t, ""); len(now) != 2 {
			t.Fatalf("after a remount the temporary files are %v", now)
		}
	}
	if left == 0 || latest == [3]int{} {
		t.Errorf("the crashes left %d temporary files, and came after the versions %v", left, latest)
	}
	must(stdin.Write([]byte("\n")))(t)
	wait()
	wantText(t, "the other mount's file", w.stored(t, "live"), "live\n")

	f := w.begin(t, "synced", os.O_CREATE, "first")
	check(t, f.Sync())
	must(f.WriteString(", second"))(t)
	check(t, f.Sync())
	must(f.WriteString(", never synced"))(t)
	w.begin(t, "at once", os.O_CREATE|os.O_SYNC, "written")
	w.Kill(t)
	wantText(t, "O_SYNC", w.stored(t, "at once"), "written")
	wantText(t, "synced bytes", w.cluster.Run(t, "fs", "-cat", w.folder+"/synced"), "first, second")
}

// TestWritingBadNetwork reaches the cluster through a proxy.
func TestWritingBadNetwork(t *testing.T) {
	c := cluster.Shared(t)
	p, data := c.Proxy(t), string(storetest.Data(1, 5<<20))
	w := mountWritable(t, c, &p.Entrance, "--timeout", "20s")
	for _, action := range []cluster.Action{cluster.Cut, cluster.Flip} {
		strikes := p.Strikes()
		p.Inject(cluster.Fault{Action: action, Nodes: "dn", After: 3 << 20, Requests: true})
		w.write(t, "f", data)
		p.Inject(cluster.Fault{Action: action, Nodes: "dn", After: 3 << 20, Requests: true})
		check(t, w.begin(t, "f", os.O_APPEND, data).Close())
		if wantText(t, "after faults", w.stored(t, "f"), data+data); p.Strikes() != strikes+2 {
			t.Errorf("%d faults struck", p.Strikes()-strikes)
		}
	}

	w.write(t, "log", "old")
	strikes := p.Strikes()
	p.Inject(cluster.Fault{Action: cluster.Stall, Nodes: "dn", After: 3 << 20, Requests: true})
	f, closed := w.begin(t, "log", os.O_APPEND, data), make(chan error)
	go func() { closed <- f.Close() }()
	eventually(t, "the append is half made", func() bool { return p.Strikes() > strikes })
	w.Crash(t)
	if <-closed == nil {
		t.Error("the append was acknowledged")
	}
	p.Drop("dn")
	w.Kill(t)
	w.Start(t)
	check(t, w.begin(t, "log", os.O_APPEND, ", new").Close())
	wantText(t, "after a crash in an append", w.stored(t, "log"), "old, new")

	// Nothing waits for the release of an emptied file but the unmount.
	p.Delay(50 * time.Millisecond)
	w.Shell(t, ": > empty")
	succeed(t, command(t, binary(t), "unmount", w.Dir))
	wantText(t, "after unmounting", w.stored(t, "empty"), "")
}

func TestWritingOutage(t *testing.T) {
	c := cluster.Shared(t)
	for _, nodes := range []string{"nn", "dn"} {
		p := c.Proxy(t)
		w := mountWritable(t, c, &p.Entrance, "--timeout", "8s")
		w.cluster.Put(t, w.folder+"/f", []byte("old"), cluster.Mode(0o666))
		f := w.begin(t, "f", os.O_TRUNC, "new")
		p.Inject(cluster.Fault{Action: cluster.Cut, Nodes: nodes, Repeat: true, Requests: true})
		wantErrno(t, "without "+nodes, f.Close(), syscall.EIO)
		p.Heal()
		wantText(t, "HDFS, mount and spool", w.stored(t, "f")+string(w.Read(t, "f"))+w.kept(t, "f"), "oldoldnew")
		w.Stop(t)
		if left := w.temporaries(t, ""); len(left) > 0 {
			t.Errorf("left: %v", left)
		}
	}
}

func TestWritingHA(t *testing.T) {
	c := cluster.Start(t, cluster.HA, "dfs.blocksize=2m")
	w := &writable{cluster: c, folder: c.TempDir(t)}
	w.daemon = mountHDFS(t, &c.Entrance, w.folder, "--write")
	data := string(storetest.Data(1, 5<<20+77))
	// The zone comes first, before the same bytes may rightly be on the local disk.
	t.Run("Encryption", func(t *testing.T) { w.sub(t, "zone").testZone(t, data) })
	t.Run("ErasureCoding", func(t *testing.T) { w.sub(t, "striped").testStriped(t, data) })
	t.Run("ErasureCodedModes", func(t *testing.T) {
		c.ErasureCode(t, w.sub(t, "modes").folder)
		w.sub(t, "modes/in").compareModes(t, "027", "027")
	})

	w.write(t, "log", "old")
	w.write(t, "f", "old")
	f := w.begin(t, "f", os.O_TRUNC, data)
	c.Kill(t, "dn2")
	must(f.WriteString(data))(t)
	c.FailOver(t, "nn2")
	must(f.WriteString(data))(t)
	check(t, errors.Join(f.Close(), w.begin(t, "log", os.O_APPEND, data).Close()))
	if status := w.entries(t, "")["log"]; status.Replication != 3 {
		t.Errorf("the dead DataNode may have had no part in %+v", status)
	}
	copied := w.download(t)
	for name, want := range map[string]string{
		"f": data + data + data, "log": "old" + data,
		"striped/f": data + "more", "zone/f": secret + data[len(secret):] + "more",
	} {
		wantText(t, name, string(must(os.ReadFile(copied+"/"+name))(t)), want)
	}
}

func (w *writable) testStriped(t *testing.T, data string) {
	w.cluster.ErasureCode(t, w.folder)
	w.write(t, "f", data)
	check(t, os.Chmod(w.Path("f"), 0o640))
	check(t, w.begin(t, "f", os.O_APPEND, "more").Close())
	w.write(t, "small", "small")
	patched := w.begin(t, "patched", os.O_CREATE, data)
	must(patched.WriteAt([]byte("head"), 0))(t)
	check(t, patched.Close())
	wantText(t, "a file whose upload began too early", w.stored(t, "patched"), "head"+data[4:])
	w.cluster.Quota(t, w.folder, 1<<20)
	wantErrno(t, "past a quota", os.WriteFile(w.Path("f"), []byte(data+data), 0), syscall.EDQUOT)
	if entries := w.entries(t, ""); len(entries) != 3 || !entries["f"].ECBit ||
		entries["f"].Permission != "640" || entries["patched"].Permission != "644" {
		t.Errorf("HDFS has %+v", entries)
	}
	wantText(t, "the mount", string(w.Read(t, "small")), "small")
}

const secret = "not for the local disk"

func (w *writable) testZone(t *testing.T, data string) {
	w.cluster.Encrypt(t, w.folder, 256)
	w.write(t, "f", data)
	check(t, w.begin(t, "f", os.O_APPEND, "more").Close())
	f := w.begin(t, "f", 0, secret)
	if len(w.spools(t)) == 0 || holdsText(t, w.CacheDir, secret) || holdsText(t, w.CacheDir, data[9000:9032]) {
		t.Error("there is no spool, or it holds plaintext")
	}
	wantErrno(t, "a rename out of the zone", os.Rename(w.Path("f"), w.Path("../out")), syscall.EXDEV)
	check(t, f.Close())
	wantText(t, "a hole", w.Shell(t, "printf x | dd of=new bs=1 seek=3 status=none; mv new g; cat g; rm g"), "\x00\x00\x00x")
	if _, ok := w.entries(t, ".Trash/"+w.cluster.Superuser+"/Current"+w.folder)["g"]; !ok {
		t.Error("the zone's trash lacks the file")
	}
	w.cluster.ErasureCode(t, w.folder+"/both")
	wantErrno(t, "erasure coding in a zone", os.WriteFile(w.Path("both/f"), nil, 0o644), syscall.ENOTSUP)
}

// TestWritingNodeFaults kills and pauses the nodes of a cluster of its own.
func TestWritingNodeFaults(t *testing.T) {
	c := cluster.Start(t, cluster.Default)
	rival := c.Rival(t)
	t.Run("Sync", func(t *testing.T) { mountWritable(t, c, &c.Entrance).testSync(t) })
	t.Run("InterruptedAppend", func(t *testing.T) { testInterruptedAppend(t, c) })
	t.Run("RivalAppend", func(t *testing.T) { mountWritable(t, c, &c.Entrance).testRivalAppend(t, rival) })
	t.Run("Model", func(t *testing.T) {
		mountWritable(t, c, &c.Entrance).testContest(t, rival, 0, func(seed uint64) bool { return seed < 3 })
	})
}

// testSync counts the replicas that DataNodes force to disk.
func (w *writable) testSync(t *testing.T) {
	w.cluster.Put(t, w.folder+"/blocks", nil, cluster.Mode(0o666), cluster.BlockSize(1<<20))
	for _, step := range []struct {
		script string
		syncs  int64
	}{
		{"echo first > f; echo more >> f", 0},
		{"sync f", 1},
		{"sync f", 0},
		{"echo synced | dd of=f oflag=append conv=notrunc,fsync", 1},
		{"echo new | dd of=new conv=fdatasync", 1},
		{"echo new | dd of=each oflag=sync", 1},
		{"echo new > readonly; chmod 444 readonly; sync readonly", 1},
		{"head -c 3500000 /dev/zero > blocks", 0},
		{"sync blocks", 4},
		{"head -c 3500000 /dev/zero | dd of=blocks bs=64k conv=fsync", 4},
	} {
		before := w.cluster.Syncs(t)
		w.Shell(t, step.script)
		if got := w.cluster.Syncs(t) - before; got < step.syncs || step.syncs == 0 && got > 0 {
			t.Errorf("%s: %d replicas were synced, want %d", step.script, got, step.syncs)
		}
	}
	wantText(t, "synced files", w.stored(t, "f")+w.stored(t, "readonly")+w.stored(t, "blocks"),
		"first\nmore\nsynced\nnew\n"+string(make([]byte, 3_500_000)))
	w.Shell(t, `echo old > dated; touch -d @1000000000 dated; sync dated`)
	w.Remount(t)
	wantText(t, "the time after a sync", w.Shell(t, "stat -c %Y dated"), "1000000000\n")
}

// testInterruptedAppend breaks off a long append to a file that ends inside a checksum's chunk.
func testInterruptedAppend(t *testing.T, c *cluster.Cluster) {
	p, old, more := c.Proxy(t), storetest.Data(1, 1_000_000), storetest.Data(2, 40<<20)
	w := mountWritable(t, c, &p.Entrance, "--timeout", "40s")
	for _, name := range []string{"crash1", "crash2", "cut"} {
		c.Put(t, w.folder+"/"+name, old, cluster.Mode(0o666))
		halfway, sent := make(chan struct{}), 0
		p.Tap(func(node string, request bool, data []byte) {
			if node == "dn1" && request && sent < len(more)/4 {
				if sent += len(data); sent >= len(more)/4 {
					close(halfway)
				}
			}
		})
		result, want := make(chan error, 1), string(old)
		go func() { result <- w.appendWithDD(t, name, more, "") }()
		select {
		case <-halfway:
		case err := <-result:
			t.Fatalf("%s: the append ended early with %v", name, err)
		}
		if name == "cut" {
			p.Drop("dn")
			check(t, <-result)
			want += string(more)
		} else {
			p.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", Repeat: true, Requests: true})
			if w.Crash(t); <-result == nil {
				t.Fatalf("%s: the append was acknowledged", name)
			}
			p.Heal()
			w.Kill(t)
			w.Start(t)
		}
		check(t, w.appendWithDD(t, name, []byte("next"), ""))
		wantText(t, name, w.stored(t, name), want+"next")
	}
}

// testRivalAppend has Hadoop's client wait for the lease of a file whose append waits for the only DataNode.
func (w *writable) testRivalAppend(t *testing.T, rival cluster.Rival) {
	w.write(t, "log", "first\n")
	w.cluster.Kill(t, "dn1")
	ours, theirs := make(chan error, 1), make(chan error, 1)
	go func() { ours <- w.appendWithDD(t, "log", []byte("AAAA\n"), ",fsync") }()
	eventually(t, "the mount has taken the lease", func() bool { return w.isOpen(t, "log") })
	go func() {
		outcome, err := cluster.Refused, error(nil)
		for ; outcome != cluster.Appended && err == nil; time.Sleep(10 * time.Millisecond) {
			outcome, err = rival.Append(w.folder+"/log", []byte("BBBB\n"), false)
		}
		theirs <- err
	}()
	w.cluster.Restart(t, "dn1")
	check(t, errors.Join(<-ours, <-theirs))
	wantText(t, "both appends", w.stored(t, "log"), "first\nAAAA\nBBBB\n")
}

// isOpen tells whether a client holds the lease of a file.
func (w *writable) isOpen(t *testing.T, name string) bool {
	return bytes.Contains(w.cluster.WebHDFS(t, "GET", w.folder+"/"+name, "GET_BLOCK_LOCATIONS"), []byte(`"isUnderConstruction":true`))
}
