package store_test

// Other kinds of cluster, and older releases.

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

// TestObserver has an observer that would answer anyone, and knows of no file.
func TestObserver(t *testing.T) {
	c := cluster.Start(t, cluster.Observer, "dfs.namenode.state.context.enabled=false")
	c.Setenv(t)
	c.Put(t, "/d/f", []byte("new"))
	if _, err := connect.Open(t.Context(), "hdfs://"+c.Address("nn2", "rpc")+"/d", connect.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("the observer does not lag: %v", err)
	}
	withPort := connect.Options{HadoopConf: overriding(t, c.ConfDir, "fs.defaultFS=hdfs://tusk:8020")}
	for _, url := range []string{
		"hdfs://tusk/d", "webhdfs://tusk/d", "hdfs://tusk:8020/d", "webhdfs://tusk:9870/d", "hdfs:///d", "webhdfs:///d",
	} {
		if infos := storetest.List(t, open(t, url, withPort), "/"); len(infos) != 1 || infos[0].Size != 3 {
			t.Errorf("%s lists %+v", url, infos)
		}
	}
	_, err := connect.Open(t.Context(), "hdfs://tusk:9000/d", connect.Options{})
	wantError(t, err, nil, "write hdfs://tusk/")
}

func TestContractWithObserver(t *testing.T) {
	c := cluster.StartExtra(t, cluster.Observer)
	c.Setenv(t)
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) { contract(t, c, url) })
	writeContract(t, c)
}

func TestContractBehindRouter(t *testing.T) {
	c := cluster.StartExtra(t, cluster.Router)
	c.Setenv(t)
	storetest.Run(t, func(t *testing.T) (store.Store, storetest.Editor) {
		name := path.Base(t.Name())
		c.Mkdir(t, "/alone/"+name)
		return open(t, c.URL("/nn1/"+name), connect.Options{}), editor{c, "/alone/" + name}
	})
	writeContract(t, c)
}

func TestContractThroughHTTPFS(t *testing.T) {
	c := cluster.StartExtra(t, cluster.HTTPFS)
	c.Setenv(t)
	checkOldWeb(t, c)
}

// checkOldWeb runs the contract on a web server from before Hadoop 3.4, which does not tell the capacity.
func checkOldWeb(t *testing.T, c *cluster.Cluster, except ...string) {
	contract(t, c, c.WebURL, append(except, "Usage")...)
	if usage, err := open(t, c.WebURL("/"), connect.Options{}).Usage(t.Context()); usage != (store.Usage{}) || err != nil {
		t.Errorf("Usage gives %+v, %v", usage, err)
	}
}

func TestContractOnHadoop2(t *testing.T) {
	for version, except := range map[string][]string{
		"2.10.2": nil,
		// The tests make their files through WebHDFS, which in 2.7 and 2.6 mangles some names. 2.6 cannot truncate.
		"2.7.7": {"Names"},
		"2.6.5": {"ChangeWhileOpen", "RewriteWhileOpen", "ContinuedBy", "append", "Names"},
	} {
		t.Run(version, func(t *testing.T) {
			c := cluster.StartExtra(t, cluster.Default, cluster.Release(version))
			c.Setenv(t)
			t.Run("hdfs", func(t *testing.T) { contract(t, c, c.URL, except...) })
			t.Run("webhdfs", func(t *testing.T) { checkOldWeb(t, c, except...) })
			writeContract(t, c, except...)
			checkQuotas(t, c)
			checkAppendOrRefusal(t, c, strings.HasPrefix(version, "2.6"))
		})
	}
}

func checkQuotas(t *testing.T, c *cluster.Cluster) {
	dir := c.TempDir(t)
	c.Put(t, dir+"/d/f", nil)
	c.Run(t, "dfsadmin", "-setQuota", "10", dir)
	want := store.Quotas{}
	want.Set("names", 10, 3)
	for _, url := range []string{c.URL(dir), c.WebURL(dir)} {
		if got, err := open(t, url, connect.Options{}).Quotas(t.Context(), "/"); err != nil || len(got) != 1 || got["names"] != want["names"] {
			t.Errorf("%s has the quotas %v: %v", url, got, err)
		}
	}
}

// checkAppendOrRefusal makes sure that a refused append leaves the file closed, so that it can be replaced instead.
func checkAppendOrRefusal(t *testing.T, c *cluster.Cluster, refused bool) {
	s := open(t, c.URL(c.TempDir(t)), connect.Options{}).(store.Writable)
	old, want := storetest.Write(t, s, "/f", []byte("old")), []byte("older")
	err := s.Append(t.Context(), "/f", store.Addition{ID: old.ID, Size: old.Size, Name: "append"}, bytes.NewReader(want))
	if refused {
		wantError(t, err, errors.ErrUnsupported)
		want = want[:old.Size]
	} else if err != nil {
		t.Error(err)
	}
	if storetest.Holds(t, s, "/f", want).Info().Growing {
		t.Error("the file is still open")
	}
}

// TestFullHadoop2WithoutAccessTimes meets two refusals that Hadoop 3 words differently, or does not make.
func TestFullHadoop2WithoutAccessTimes(t *testing.T) {
	c := cluster.StartExtra(t, cluster.Default, cluster.Release("2.7.7"),
		"dfs.namenode.accesstime.precision=0", "dfs.datanode.du.reserved=1000000000000000")
	c.Setenv(t)
	s, when := open(t, c.URL("/tmp"), connect.Options{}).(store.Writable), time.UnixMilli(1_600_000_000_000)
	storetest.Write(t, s, "/empty", nil)
	err := s.Change(t.Context(), "/empty", store.Change{ModTime: when, AccessTime: when})
	if got := storetest.Stat(t, s, "/empty").ModTime; err != nil || !got.Equal(when) {
		t.Errorf("the time is %v: %v", got, err)
	}
	wantError(t, store.Put(t.Context(), s, "/f", []byte("x"), store.Change{}), syscall.ENOSPC)
}
