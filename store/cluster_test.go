// These tests run the stores against real clusters. Each kind of cluster is started once.
package store_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

// editor is the storetest.Editor of a cluster's folder. It writes small blocks.
type editor struct {
	c   *cluster.Cluster
	dir string
}

const blockSize = 256 << 10

func (e editor) Put(t testing.TB, path string, data []byte) {
	e.c.Put(t, e.dir+path, data, cluster.BlockSize(blockSize))
}
func (e editor) Append(t testing.TB, path string, data []byte) { e.c.Append(t, e.dir+path, data) }
func (e editor) Rename(t testing.TB, from, to string)          { e.c.Rename(t, e.dir+from, e.dir+to) }
func (e editor) Remove(t testing.TB, path string) {
	e.c.WebHDFS(t, "DELETE", e.dir+path, "DELETE", "recursive=true")
}

func (e editor) Chmod(t testing.TB, path string, mode fs.FileMode) {
	if mode&fs.ModeSticky != 0 {
		mode = mode.Perm() | 0o1000
	}
	e.c.WebHDFS(t, "PUT", e.dir+path, "SETPERMISSION", "permission="+strconv.FormatUint(uint64(mode), 8))
}

func (e editor) SetACL(t testing.TB, path, entries string) {
	e.c.WebHDFS(t, "PUT", e.dir+path, "SETACL", "aclspec="+entries)
}

func (e editor) Truncate(t testing.TB, path string, size int64) {
	e.c.WebHDFS(t, "POST", e.dir+path, "TRUNCATE", "newlength="+strconv.FormatInt(size, 10))
	eventually(t, "the truncation has ended", func() bool {
		blocks := e.c.WebHDFS(t, "GET", e.dir+path, "GET_BLOCK_LOCATIONS")
		return strings.Contains(string(blocks), `"isUnderConstruction":false`)
	})
}

// briefTimeout is for tests that wait it out. A busy machine must still answer within a quarter of it.
const briefTimeout = 6 * time.Second

// open opens a store for the rest of the test.
func open(t testing.TB, source string, o connect.Options) store.Store {
	t.Helper()
	s, err := connect.Open(t.Context(), source, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// eachProtocol runs a test with the function that makes hdfs URLs, and with the one that makes WebHDFS URLs.
func eachProtocol(t *testing.T, e *cluster.Entrance, test func(t *testing.T, url func(path string) string)) {
	t.Run("hdfs", func(t *testing.T) { test(t, e.URL) })
	t.Run("webhdfs", func(t *testing.T) { test(t, e.WebURL) })
}

// wantError checks that err is one line that matches target, unless that is nil, and holds each phrase.
func wantError(t *testing.T, err, target error, phrases ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want one line that matches %v", err, target)
	}
	if !errors.Is(target, fs.ErrNotExist) && errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v passes for a missing file", err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
}

func contract(t *testing.T, c *cluster.Cluster, url func(string) string, except ...string) {
	storetest.Run(t, func(t *testing.T) (store.Store, storetest.Editor) {
		dir := c.TempDir(t)
		return open(t, url(dir), connect.Options{}), editor{c, dir}
	}, except...)
}

func TestContract(t *testing.T) {
	c := cluster.Shared(t)
	c.Setenv(t)
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) { contract(t, c, url) })
}

// overriding returns a configuration folder that is base with some properties, given as "name=value", replaced.
func overriding(t testing.TB, base string, properties ...string) string {
	t.Helper()
	text := `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">`
	for _, name := range []string{"core-site.xml", "hdfs-site.xml"} {
		text += `<xi:include href="` + filepath.Join(base, name) + `"/>`
	}
	dir := storetest.Folder(t.TempDir())
	dir.Put(t, "/core-site.xml", []byte(text+propertyElements(properties)+"</configuration>"))
	return string(dir)
}

func propertyElements(properties []string) (text string) {
	for _, property := range properties {
		name, value, _ := strings.Cut(property, "=")
		text += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	return text
}

// eventually waits for a condition.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// findings returns the steps of connect.Check that passed, and the error of the one that did not.
func findings(t *testing.T, source string, o connect.Options) (passed string, err error) {
	for finding := range connect.Check(t.Context(), source, o) {
		if err = finding.Err; err == nil {
			passed += finding.Step + ": " + finding.Detail + "\n"
		}
	}
	return passed, err
}
