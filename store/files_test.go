package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

func TestPermissions(t *testing.T) {
	c := cluster.Shared(t)
	dir := c.TempDir(t)
	c.Put(t, dir+"/secret", []byte("data"), cluster.Mode(0o600))
	c.Put(t, dir+"/empty", nil, cluster.Mode(0o600))
	c.Put(t, dir+"/shared", []byte("data"), cluster.Mode(0o600))
	c.WebHDFS(t, "PUT", dir+"/shared", "MODIFYACLENTRIES", "aclspec=user:alice:r--")
	c.Put(t, dir+"/closed/f", nil)
	c.Chmod(t, dir+"/closed", 0o700)
	t.Setenv("HADOOP_USER_NAME", "alice")
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		s := open(t, url(dir), connect.Options{})
		for _, path := range []string{"/secret", "/empty", "/closed/f"} {
			_, err := s.Open(t.Context(), path)
			wantError(t, err, fs.ErrPermission, "user=alice")
		}
		_, err := s.List(t.Context(), "/closed")
		wantError(t, err, fs.ErrPermission)
		shared := storetest.Holds(t, s, "/shared", []byte("data")).Info()
		if listed := storetest.List(t, s, "/"); !shared.HasACL || !storetest.Stat(t, s, "/shared").HasACL ||
			!listed[3].HasACL || listed[2].HasACL || shared.Encrypted || shared.Mode != 0o640 {
			t.Errorf("the ACL shows wrongly in %+v or %+v", shared, listed)
		}
		if other := open(t, url(dir), connect.Options{User: "bob"}); other.Identity() == s.Identity() {
			t.Errorf("two users share the identity %s", s.Identity())
		}
		_, err = open(t, url("/"), connect.Options{}).Stat(t.Context(), fmt.Sprint("/.reserved/.inodes/", shared.ID))
		wantError(t, err, fs.ErrNotExist)
	})
}

func TestQuotas(t *testing.T) {
	c := cluster.Shared(t)
	dir := c.TempDir(t)
	c.Put(t, dir+"/f", []byte("data"), cluster.Replication(1))
	c.WebHDFS(t, "PUT", dir, "SETQUOTA", "namespacequota=7", "storagespacequota=9000000000")
	c.WebHDFS(t, "PUT", dir, "SETQUOTABYSTORAGETYPE", "storagetype=SSD", "storagespacequota=500")
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		quotas, err := open(t, url(dir), connect.Options{}).Quotas(t.Context(), "/")
		if want := "map[names:{7 2} space:{9000000000 4} ssd:{500 0}]"; err != nil || fmt.Sprint(quotas) != want {
			t.Errorf("got %v, %v; want %s", quotas, err, want)
		}
	})
}

func TestSnapshots(t *testing.T) {
	c := cluster.Shared(t)
	dir := c.TempDir(t)
	old, more := storetest.Data(1, 3000), storetest.Data(2, 500)
	c.Put(t, dir+"/f", old)
	c.Snapshot(t, dir, "one")
	c.Append(t, dir+"/f", more)
	c.Snapshot(t, dir, "two")
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		s := open(t, url(dir), connect.Options{})
		first := storetest.Holds(t, s, "/.snapshot/one/f", old).Info()
		storetest.Holds(t, s, "/.snapshot/two/f", slices.Concat(old, more))
		paths := map[uint64]string{}
		for _, path := range []string{
			"/", "/f", "/.snapshot", "/.snapshot/one", "/.snapshot/one/f", "/.snapshot/two/f",
		} {
			id := storetest.Stat(t, s, path).ID
			if other, taken := paths[id]; taken || id >= 1<<63 {
				t.Errorf("%s has the id %d, like %q", path, id, other)
			}
			paths[id] = path
		}
		if paths[storetest.List(t, s, "/.snapshot")[0].ID] != "/.snapshot/one" ||
			storetest.List(t, s, "/.snapshot/one")[0].ID != first.ID || paths[first.ID] != "/.snapshot/one/f" {
			t.Error("Stat, List and Open disagree on ids")
		}
		if info := storetest.Stat(t, s, "/.snapshot"); info.Mode&0o555 != 0o555 || info.Owner == "" {
			t.Errorf(".snapshot is %+v", info)
		}
		_, err := open(t, url("/tmp"), connect.Options{}).Stat(t.Context(), "/.snapshot")
		wantError(t, err, fs.ErrNotExist)
	})
}

// checkGrowing follows a file through flushes inside a block, up to a block's end and past it.
func checkGrowing(t *testing.T, c *cluster.Cluster, dir string, stores ...store.Store) {
	data, size := storetest.Data(1, 3000), 0
	w := c.Create(t, dir+"/log", 1024)
	for _, next := range []int{0, 10, 700, 1024, 1030, 1100, 3000} {
		w.Flush(t, data[size:next])
		size = next
		for _, s := range stores {
			f := storetest.Holds(t, s, "/log", data[:size])
			err := storetest.CompareAt(t.Context(), f, data[:size], max(size-3, 0), 10)
			if err != nil || !f.Info().Growing {
				t.Errorf("%s at %d bytes: %v, %+v", s.Identity(), size, err, f.Info())
			}
		}
	}
	w.Close(t)
	for _, s := range stores {
		if storetest.Holds(t, s, "/log", data).Info().Growing {
			t.Errorf("%s: a closed file is growing", s.Identity())
		}
	}
}

// checkForgottenLength restarts the only DataNode of a file that was never closed. Nothing knows its length then.
func checkForgottenLength(t *testing.T, c *cluster.Cluster, dir string, s store.Store) {
	w := c.Create(t, dir+"/unclosed", 1<<20)
	w.Flush(t, storetest.Data(1, 10))
	w.Flush(t, storetest.Data(2, 9990))
	w.Kill()
	c.Restart(t, "dn1")
	_, err := s.Open(t.Context(), "/unclosed")
	wantError(t, err, nil, "cannot tell the length", "recoverLease")
}

func TestGrowingFile(t *testing.T) {
	c := cluster.Shared(t)
	dir, p := c.TempDir(t), c.Proxy(t)
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	withoutWeb := open(t, c.URL(dir), connect.Options{})
	// The proxy lacks the DataNode's IPC port.
	withoutIPC := open(t, p.URL(dir), connect.Options{HadoopConf: p.ConfDir})
	checkGrowing(t, c, dir, withoutWeb, withoutIPC, open(t, c.WebURL(dir), connect.Options{}))
}

func TestReplacedFileLosesItsBlocks(t *testing.T) {
	c := cluster.Shared(t)
	dir := c.TempDir(t)
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		data := storetest.Data(1, 5000)
		c.Put(t, dir+"/f", data)
		f := storetest.Open(t, open(t, url(dir), connect.Options{}), "/f")
		c.Put(t, dir+"/f", storetest.Data(2, 5000))
		var err error
		eventually(t, "the DataNode deletes the block", func() bool {
			err = storetest.CompareAt(t.Context(), f, data, 0, 5000)
			return err != nil
		})
		wantError(t, err, store.ErrChanged)
	})
}

// TestReplacedDuringOpen swaps two files of one length while they are opened. Each id must come with its own bytes.
func TestReplacedDuringOpen(t *testing.T) {
	c := cluster.Shared(t)
	dir, p := c.TempDir(t), c.Proxy(t)
	c.Put(t, dir+"/a", []byte("a"))
	c.Put(t, dir+"/b", []byte("b"))
	s := open(t, p.URL(dir), connect.Options{})
	want := storetest.Stat(t, s, "/a").ID
	// The NameNode is asked about /b in one of the two calls, as if that file had been at /a for a moment.
	for _, call := range []string{"getBlockLocations", "getListing"} {
		swapped := false
		p.Tap(func(_ string, _ bool, data []byte) {
			if !swapped && bytes.Contains(data, []byte(call)) {
				swapped = true
				copy(data, bytes.Replace(data, []byte(dir+"/a"), []byte(dir+"/b"), 1))
			}
		})
		got := storetest.Holds(t, s, "/a", []byte("a")).Info().ID
		if p.Tap(nil); got != want || !swapped {
			t.Errorf("%s: id %d, want %d; swapped: %v", call, got, want, swapped)
		}
	}
}

func TestTraffic(t *testing.T) {
	c := cluster.Shared(t)
	dir, p := c.TempDir(t), c.Proxy(t)
	data := storetest.Data(1, 16<<20)
	c.Put(t, dir+"/big", data)
	s := open(t, p.URL(dir), connect.Options{})
	storetest.Stat(t, s, "/big")
	storetest.List(t, s, "/")
	f := storetest.Open(t, s, "/big")
	if n := p.Connections("dn"); n != 0 {
		t.Errorf("Stat, List and Open made %d connections to DataNodes", n)
	}
	// A file that is being read has its last 4 KiB checked twice a second.
	start := time.Now()
	checks := func() int64 { return int64((time.Since(start) + 250*time.Millisecond) / (500 * time.Millisecond)) }
	for i := range 50 {
		if err := storetest.CompareAt(t.Context(), f, data, i*300_007, 4096); err != nil {
			t.Fatal(err)
		}
	}
	if n, conns := p.Received("dn"), p.Connections("dn"); n > (50+checks())*5000 || conns > 5 {
		t.Errorf("50 reads of 4 KiB took %d bytes over %d connections", n, conns)
	}

	requests := countRequests(p, "dn", "\x00\x1c\x51")
	const columns, step = 16, 8 << 10
	start = time.Now()
	for off := 0; off < len(data)/columns; off += step {
		for column := range columns {
			if err := storetest.CompareAt(t.Context(), f, data, column*len(data)/columns+off, step); err != nil {
				t.Fatal(err)
			}
		}
	}
	if n := requests(); n > 7*columns+1+int(checks()) {
		t.Errorf("%d interleaved readers made %d requests", columns, n)
	}
}

func TestLongListing(t *testing.T) {
	c := cluster.Shared(t)
	dir, p := c.TempDir(t), c.Proxy(t)
	var paths []string
	for i := range 2100 {
		paths = append(paths, fmt.Sprintf("%s/%s%04d", dir, []string{"a", "é"}[i%2], i))
	}
	c.Touch(t, paths...)
	slices.Sort(paths)
	eachProtocol(t, &p.Entrance, func(t *testing.T, url func(string) string) {
		s := open(t, url(dir), connect.Options{})
		calls := countRequests(p, "nn", "ClientProtocol")
		same := func(info store.Info, path string) bool { return dir+"/"+info.Name == path }
		if infos := storetest.List(t, s, "/"); !slices.EqualFunc(infos, paths, same) || calls() > 3 {
			t.Errorf("%d entries in %d calls", len(infos), calls())
		}
	})
}

func TestWrongAddress(t *testing.T) {
	c := cluster.Shared(t)
	dir, p := c.TempDir(t), c.Proxy(t)
	c.Put(t, dir+"/f", nil)
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	p.Inject(cluster.Fault{Action: cluster.Stall, Repeat: true})
	for source, want := range map[string]struct {
		target error
		phrase string
	}{
		"hdfs://" + c.Address("nn1", "web"):     {store.ErrUnavailable, "RPC port"},
		"hdfs://" + c.Address("dn1", "data"):    {store.ErrUnavailable, "RPC port"},
		"webhdfs://" + c.Address("nn1", "rpc"):  {store.ErrUnavailable, "web port"},
		"swebhdfs://" + c.Address("nn1", "web"): {store.ErrUnavailable, "web port"},
		p.URL("/"):                              {store.ErrUnavailable, "silent"},
		c.URL(dir + "/nothing"):                 {fs.ErrNotExist, dir + "/nothing"},
		c.WebURL(dir + "/f"):                    {syscall.ENOTDIR, dir + "/f"},
	} {
		start := time.Now()
		_, err := connect.Open(t.Context(), source, connect.Options{})
		t.Log(err)
		if wantError(t, err, want.target, want.phrase); time.Since(start) > 20*time.Second {
			t.Errorf("%s failed only after %v", source, time.Since(start))
		}
	}
}

func TestMountTable(t *testing.T) {
	c := cluster.Shared(t)
	dir, p, folder := c.TempDir(t), c.Proxy(t), storetest.Folder(t.TempDir())
	c.Put(t, dir+"/a/f", []byte("hdfs"))
	folder.Put(t, "/g", []byte("local"))
	folder.Put(t, "/data/hidden-by-nothing", nil)
	p.Close()
	const table = "fs.viewfs.mounttable.all."
	o := connect.Options{HadoopConf: overriding(t, c.ConfDir, "fs.defaultFS=viewfs://all",
		table+"link./data/a="+c.URL(dir+"/a"), table+"link./data/web="+c.WebURL(dir+"/a"),
		table+"link./down="+p.URL("/"), table+"link./s3=s3a://bucket/x", table+"linkFallback=file://"+string(folder))}
	s := open(t, "viewfs:///", o)
	for path, want := range map[string]string{
		"/": "data down g s3", "/data": "a hidden-by-nothing web", "/data/a": "f",
	} {
		var names []string
		for _, info := range storetest.List(t, s, path) {
			names = append(names, info.Name)
			if stat, err := s.Stat(t.Context(), path+"/"+info.Name); err == nil && stat.ID != info.ID {
				t.Errorf("List shows %+v, Stat %+v", info, stat)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s lists %q, want %q", path, got, want)
		}
	}
	storetest.Holds(t, s, "/g", []byte("local"))
	if storetest.Holds(t, s, "/data/a/f", []byte("hdfs")).Info().ID ==
		storetest.Holds(t, s, "/data/web/f", []byte("hdfs")).Info().ID {
		t.Error("the files of two links share an id")
	}
	storetest.Holds(t, open(t, "viewfs://all/data/a", o), "/f", []byte("hdfs"))
	_, err := s.List(t.Context(), "/down")
	wantError(t, err, store.ErrUnavailable)
	_, err = s.Stat(t.Context(), "/s3/x")
	wantError(t, err, connect.ErrURL, "s3a://bucket")
	if _, err = s.Stat(t.Context(), "/data/nothing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestDataNodesByHostName(t *testing.T) {
	c := cluster.Shared(t)
	dir, p := c.TempDir(t), c.Proxy(t)
	c.Put(t, dir+"/f", []byte("data"))
	// The NameNode's replies give the DataNode the proxy's address, where it is cut off, and the name localhost.
	host, _, _ := strings.Cut(p.Address("dn1", "data"), ":")
	p.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", Repeat: true})
	p.Tap(func(_ string, _ bool, data []byte) {
		copy(data, bytes.ReplaceAll(data, []byte(host+"\x12\x09"+host), []byte(host+"\x12\x09localhost")))
	})
	o := connect.Options{HadoopConf: overriding(t, p.ConfDir, "dfs.client.use.datanode.hostname=true")}
	if storetest.Holds(t, open(t, p.URL(dir), o), "/f", []byte("data")); p.Connections("dn") > 0 {
		t.Error("the DataNode's IP address got a connection")
	}
}

func TestCheck(t *testing.T) {
	c := cluster.Shared(t)
	dir, p := c.TempDir(t), c.Proxy(t)
	c.Put(t, dir+"/deep/f", []byte("data"))
	o := connect.Options{HadoopConf: p.ConfDir, User: "alice"}
	passed, err := findings(t, "hdfs://"+dir, o)
	if want := fmt.Sprintf("configuration: %s; NameNode %s\nlogin: alice, without Kerberos\n"+
		"NameNode: %s has 1 entries\nDataNodes: read from %[3]s/deep/f\nWebHDFS: http://%s\n",
		p.ConfDir, p.Address("nn1", "rpc"), dir, p.Address("nn1", "web")); passed != want || err != nil {
		t.Errorf("got\n%s%v\nwant\n%s", passed, err, want)
	}
	o.Timeout = briefTimeout
	fails := func(step int, advice string) {
		t.Helper()
		passed, err := findings(t, "hdfs://"+dir, o)
		if wantError(t, err, nil, advice); strings.Count(passed, "\n") != step {
			t.Errorf("%v comes after\n%s", err, passed)
		}
	}
	o.WebHDFS = "http://" + p.Address("nn1", "rpc")
	fails(4, "--webhdfs")
	p.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", Repeat: true})
	fails(3, "dfs.client.use.datanode.hostname")
	p.Close()
	fails(2, "NameNode is running")
	o.HadoopConf = t.TempDir()
	fails(0, "--hadoop-conf")
}
