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
	wantText(t, "a hole", w.Shell(t, "printf x | dd of=g bs=1 seek=3 status=none; cat g; rm g"), "\x00\x00\x00x")
	if _, ok := w.entries(t, ".Trash/"+w.cluster.Superuser+"/Current"+w.folder)["g"]; !ok {
		t.Error("the zone's trash lacks the file")
	}
	w.cluster.ErasureCode(t, w.folder+"/both")
	wantErrno(t, "erasure coding in a zone", os.WriteFile(w.Path("both/f"), nil, 0o644), syscall.ENOTSUP)
}
