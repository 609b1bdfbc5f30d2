package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"tuskfs/decoders/formattest"
	"tuskfs/e2e/cluster"
)

// leftovers holds the cache folder and the index folder that the first release left after a crash. To record them:
//
//	go test ./e2e -run TestUpgrade -record-with /path/to/that/tuskfs
const leftovers = "testdata/first-release"

var recordWith = flag.String("record-with", "", "the released tuskfs that TestUpgrade is to record "+leftovers+" with")

// An upgrade is a writable mount with an index folder, which one release leaves and the next one takes over.
type upgrade struct {
	*writable
	proxy    *cluster.Proxy
	indexDir string
	data     specimen
}

// TestUpgrade is not parallel: see write_test.go.
func TestUpgrade(t *testing.T) {
	c := cluster.Shared(t)
	u := upgrade{proxy: c.Proxy(t), indexDir: c.TempDir(t), data: newSpecimen(12, 10)}
	c.Chown(t, u.indexDir, hdfsWriter, "staff")
	u.writable = mountWritable(t, c, &u.proxy.Entrance, "--index-dir="+u.proxy.URL(u.indexDir))
	u.write(t, "part", string(u.data.source))
	u.write(t, "log", "old")
	if *recordWith != "" {
		u.record(t)
	} else {
		u.replay(t)
	}
	entries, _ := filepath.Glob(filepath.Join(u.private(), "[di]*", "*"))
	shared, kept := u.sharedEntries(t), must(filepath.Glob(filepath.Join(u.private(), "spool/kept/*")))(t)
	if len(entries) < 2 || len(shared) == 0 || len(kept) != 1 || len(u.temporaries(t, "")) != 1 {
		t.Fatalf("the release left %v, %v, %v and %v", entries, shared, kept, u.temporaries(t, ""))
	}

	u.Start(t)
	formattest.Equal(t, "a view", u.Read(t, "part@.jsonl"), u.data.view)
	same(t, "temporary files", len(u.temporaries(t, "")), 0)
	check(t, u.begin(t, "log", os.O_APPEND, ", new").Close())
	wantText(t, "the file that was being appended to", u.stored(t, "log"), "old, new")
	u.Stop(t)

	for _, entry := range entries {
		if _, err := os.Stat(entry); !os.IsNotExist(err) {
			t.Errorf("the cache entry %s is left: %v", entry, err)
		}
	}
	if now := u.sharedEntries(t); len(now) == 0 || slices.ContainsFunc(now, func(name string) bool {
		return slices.Contains(shared, name)
	}) {
		t.Errorf("the shared entries were %v, and are %v", shared, now)
	}
	same(t, "ledgers", fmt.Sprint(u.ledgers(t)), "[]")
	wantText(t, "the kept spool", string(must(os.ReadFile(kept[0]))(t)), "could not be published")
}

func (u upgrade) private() string {
	return filepath.Join(u.CacheDir, fmt.Sprint("user-", os.Geteuid()))
}

func (u upgrade) ledgers(t *testing.T) []string {
	return must(filepath.Glob(filepath.Join(u.private(), "spool", "*-*")))(t)
}

func (u upgrade) sharedEntries(t *testing.T) (names []string) {
	for _, entry := range (&site{hdfs: u.cluster}).entries(t, u.indexDir) {
		names = append(names, entry.PathSuffix)
	}
	return names
}

// ledgerName spells the name of a ledger of this mount as the release does, without its random end.
func (u upgrade) ledgerName(t *testing.T) string {
	var root struct{ FileStatus storedStatus }
	check(t, json.Unmarshal(u.cluster.WebHDFS(t, "GET", u.folder, "GETFILESTATUS"), &root))
	mounted := fmt.Sprintf("{%s %s} %d", u.proxy.Address("nn1", "rpc"), hdfsWriter, root.FileStatus.FileID)
	return fmt.Sprintf("%.8x-", sha256.Sum256([]byte(mounted)))
}

// crashInAppend leaves the file "log" under the lease of a dead daemon.
func (u upgrade) crashInAppend(t *testing.T) {
	strikes := u.proxy.Strikes()
	f, closed := u.begin(t, "log", os.O_APPEND, strings.Repeat("half made\n", 300)), make(chan error)
	u.proxy.Inject(cluster.Fault{Action: cluster.Stall, Nodes: "dn", After: 2000, Requests: true})
	go func() { closed <- f.Close() }()
	eventually(t, "the append is half made", func() bool { return u.proxy.Strikes() > strikes })
	u.Kill(t)
	if <-closed == nil {
		t.Error("the append succeeded although its daemon was killed")
	}
	u.proxy.Drop("dn")
}

// record has the release leave one thing of each kind, and saves copies.
func (u upgrade) record(t *testing.T) {
	u.Stop(t)
	check(t, os.RemoveAll(u.CacheDir))
	u.Program = *recordWith
	u.Start(t)
	u.Read(t, "part.jsonl")
	lost := u.begin(t, "lost", os.O_CREATE, "could not be published")
	u.cluster.Put(t, u.folder+"/lost", []byte("another client's"))
	same(t, "publishing failed", lost.Close() != nil, true)
	u.Remount(t)
	u.begin(t, "new", os.O_CREATE, "never closed")
	u.crashInAppend(t)
	u.Program = ""

	same(t, "the ledger's name is known", strings.HasPrefix(filepath.Base(u.ledgers(t)[0]), u.ledgerName(t)), true)
	shared := fstest.MapFS{}
	for _, name := range u.sharedEntries(t) {
		shared[strings.TrimPrefix(name, u.indexDir+"/")] = &fstest.MapFile{Data: u.cluster.Get(t, name)}
	}
	check(t, os.RemoveAll(leftovers))
	check(t, os.CopyFS(leftovers+"/cache", os.DirFS(u.private())))
	check(t, os.CopyFS(leftovers+"/shared", shared))
}

// replay puts the recorded files where the release would have left them. Only what names this cluster's things is
// changed: the ledger's name, and the file and the lease of the unfinished append.
func (u upgrade) replay(t *testing.T) {
	u.crashInAppend(t)
	own := must(os.ReadFile(must(filepath.Glob(u.ledgers(t)[0] + "/undo-*"))(t)[0]))(t)
	check(t, os.RemoveAll(u.private()))
	check(t, os.CopyFS(u.private(), os.DirFS(leftovers+"/cache")))
	check(t, os.Rename(u.ledgers(t)[0], filepath.Join(u.private(), "spool", u.ledgerName(t)+"1")))
	for _, name := range must(filepath.Glob(u.ledgers(t)[0] + "/undo-*"))(t) {
		text := must(os.ReadFile(name))(t)
		var entry struct {
			Path   []byte
			Append any
		}
		if check(t, json.Unmarshal(text, &entry)); entry.Append == nil {
			u.cluster.Touch(t, u.folder+string(entry.Path))
		}
		for _, field := range []*regexp.Regexp{regexp.MustCompile(`"ID":\d+`), regexp.MustCompile(`"Name":".*?"`)} {
			text = field.ReplaceAllLiteral(text, field.Find(own))
		}
		check(t, os.WriteFile(name, text, 0o600))
	}
	shared := os.DirFS(leftovers + "/shared")
	u.cluster.PutFS(t, u.indexDir, shared)
	check(t, fs.WalkDir(shared, ".", func(name string, _ fs.DirEntry, err error) error {
		u.cluster.Chown(t, path.Join(u.indexDir, name), hdfsWriter, "staff")
		return err
	}))
}
