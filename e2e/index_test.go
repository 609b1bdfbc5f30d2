package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store/local"
	"tuskfs/store/storetest"
	"tuskfs/vfs/indexshare/envelope"
)

// indexedRecords make a source of some 8 MB, of which a tail needs a small part.
const indexedRecords = 32_000

// tuskfs prepares a command that reaches the site's cluster.
func (s *site) tuskfs(t *testing.T, args ...string) *exec.Cmd {
	cmd := command(t, binary(t), args...)
	cmd.Env = append(cmd.Env, s.Env...)
	return cmd
}

// A sharedFile is an entry of an index folder.
type sharedFile struct {
	PathSuffix, Type, Permission, Owner, Group string
	Length                                     int
}

// entries returns the files under a folder of the cluster, each with its whole path.
func (s *site) entries(t *testing.T, dir string) (files []sharedFile) {
	var listing struct {
		FileStatuses struct{ FileStatus []sharedFile }
	}
	check(t, json.Unmarshal(s.hdfs.WebHDFS(t, http.MethodGet, dir, "LISTSTATUS"), &listing))
	for _, file := range listing.FileStatuses.FileStatus {
		if file.PathSuffix = path.Join(dir, file.PathSuffix); file.Type == "FILE" {
			files = append(files, file)
		} else {
			files = append(files, s.entries(t, file.PathSuffix)...)
		}
	}
	return files
}

// expectIndexed fails the test unless stat and tail are right, and fetch only the end of a view's source.
func (s *site) expectIndexed(t *testing.T, view string, want []byte) {
	t.Helper()
	source := sizeOf(t, s.Path(strings.TrimSuffix(view, path.Ext(view))))
	fetched := s.fetched(t, func() {
		same(t, "the size of "+view, sizeOf(t, s.Path(view)), len(want))
		same(t, "the tail of "+view, s.Shell(t, `tail -c 100 "$1"`, view), string(want[len(want)-100:]))
	})
	if fetched > source*2/3 {
		t.Errorf("stat and tail of %s fetched %d of %d bytes", view, fetched, source)
	}
}

func TestIndexAhead(t *testing.T) {
	t.Parallel()
	data := newSpecimen(44, indexedRecords)
	s := prepareSite(t, cluster.Shared(t), tree{
		"d/a": data.source, "d/cut": data.source[:1000], "d/plain": []byte("text"), "d/_hidden": data.source[:1000],
	})
	s.CacheDir = publicDir(t)
	result := attempt(t, s.tuskfs(t, "index", "--cache-dir", s.CacheDir, s.Source+"/d"))
	same(t, "the exit status", result.Code, 1)
	same(t, "the output", result.Stdout, fmt.Sprintf("%d\t%s/d/a.jsonl\n", len(data.view), s.Source))
	same(t, "errors", strings.Count(result.Stderr, "\n"), 1)
	mentions(t, result.Stderr, "/d/cut: ")
	same(t, "decoded data on disk", len(must(filepath.Glob(s.CacheDir+"/*/data/*"))(t)), 0)
	s.Start(t)
	s.expectIndexed(t, "d/a.jsonl", data.view)
	refuses(t, s.tuskfs(t, "index", s.Path("d")), 1, "is in a mount", s.Source+"/d\n")
}

func TestIndexShowsProgress(t *testing.T) {
	t.Parallel()
	needPrograms(t, "script")
	screen := succeed(t, shell(t, demoData(t), `script -qec 'tuskfs index train' /dev/null`))
	mentions(t, screen, "% of 818B", "288\ttrain/part-00000.tfrecord.jsonl")
	same(t, "what stays of the bar", strings.Contains(screen[strings.LastIndex(screen, "\r\x1b[K"):], "%"), false)
}

func TestIndexResumes(t *testing.T) {
	t.Parallel()
	data := newSpecimen(45, 2*indexedRecords)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s, cacheDir := prepareSite(t, cluster.Shared(t), tree{"a": data.source}), publicDir(t)
			release := s.slowDown(len(data.source))
			defer release()
			first := s.tuskfs(t, "index", "--cache-dir", cacheDir, s.Source)
			wait := launch(t, first)
			eventually(t, "an index of several splits is on disk", func() bool {
				return slices.ContainsFunc(must(filepath.Glob(cacheDir+"/*/index/*/*"))(t), func(name string) bool {
					info, err := os.Stat(name)
					return err == nil && info.Size() > 150
				})
			})
			check(t, first.Process.Signal(signal))
			if result := wait(); signal == syscall.SIGINT {
				same(t, "the last words", result, outcome{"", "tuskfs: interrupted; the same command goes on from here\n", 1})
			}
			release()
			s.proxy.Drop("dn")

			before := s.proxy.Received("dn")
			mentions(t, succeed(t, s.tuskfs(t, "index", "--cache-dir", cacheDir, s.Source)), fmt.Sprint(len(data.view), "\t"))
			if again := int(s.proxy.Received("dn") - before); again > len(data.source)*9/10 {
				t.Errorf("the second run fetched %d of %d bytes", again, len(data.source))
			}
		})
	}
}

// slowDown makes the DataNodes pause after each fifth of size bytes, and stop before the last few, until release.
// A method of the proxy that is called before then may never return.
func (s *site) slowDown(size int) (release func()) {
	var passed atomic.Int64
	var released atomic.Bool
	s.proxy.Tap(func(node string, request bool, data []byte) {
		if request || !strings.HasPrefix(node, "dn") || released.Load() {
			return
		}
		now := int(passed.Add(int64(len(data))))
		if now*5/size > (now-len(data))*5/size {
			time.Sleep(1100 * time.Millisecond)
		}
		for now > size*19/20 && !released.Load() {
			time.Sleep(50 * time.Millisecond)
		}
	})
	return func() { released.Store(true) }
}

func TestIndexIsShared(t *testing.T) {
	t.Parallel()
	data := newSpecimen(46, indexedRecords)
	s := prepareSite(t, cluster.Shared(t), tree{"a": data.source, "b.gz": gzipOf(t, data.source), "c": data.source})
	for _, name := range []string{"a", "b.gz", "c"} {
		s.hdfs.Chown(t, s.remote(name), "alice", "staff")
	}
	indexDir := s.hdfs.TempDir(t) + "/made/on/demand"
	flag := "--index-dir=" + s.proxy.URL(indexDir)
	succeed(t, s.tuskfs(t, "index", "--user=alice", flag, s.Source+"/a", s.Source+"/b.gz", s.Source+"/a.csv"))
	for _, entry := range s.entries(t, indexDir) {
		same(t, "an entry is small", entry.Length < len(data.source)/50, true)
	}
	owner := s.another("--user=alice", flag)
	owner.Start(t)
	owner.expect(t, "c.jsonl", data.view)
	table := owner.Read(t, "a.csv")
	owner.Stop(t)

	other := s.another("--user=bob", flag)
	other.Start(t)
	for _, view := range []string{"a.jsonl", "b.gz.jsonl", "c.jsonl"} {
		other.expectIndexed(t, view, data.view)
	}
	other.expectIndexed(t, "a.csv", table)
	same(t, "the folder is sized from its parts' indexes", other.fetched(t, func() {
		same(t, "the size of the folder", sizeOf(t, other.Path("all-parts.jsonl")), 3*len(data.view))
	}) < len(data.source)/3, true)

	changed := newSpecimen(47, 10)
	s.put(t, tree{"a": changed.source})
	s.hdfs.Chown(t, s.remote("a"), "alice", "staff")
	other.expect(t, "a.jsonl", changed.view)

	// Only a command whose job it is fails for want of a place to share.
	same(t, "cat", succeed(t, s.tuskfs(t, "cat", "--user=bob", flag, s.Source+"/a.jsonl")), string(changed.view))
	refuses(t, s.tuskfs(t, "index", "--user=bob", flag, s.Source+"/a"), 1, "cannot share", "mode 1777")
}

// secretOf returns what a reader of a source with these bytes can work out.
func secretOf(t *testing.T, source []byte) envelope.Secret {
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/f", source, 0o600))
	file := must(must(local.New(dir))(t).Open(t.Context(), "/f"))(t)
	defer file.Close()
	return must(envelope.SecretOf(t.Context(), file))(t)
}

func TestIndexTrust(t *testing.T) {
	t.Parallel()
	data, shorter := newSpecimen(48, 40), newSpecimen(48, 30)
	s := prepareSite(t, cluster.Shared(t), tree{"a": data.source, "shorter": shorter.source})
	s.hdfs.Chown(t, s.remote("a"), "alice", "staff")
	indexDir, elsewhere := s.hdfs.TempDir(t), s.hdfs.TempDir(t)
	sizeFor := func(user, dir, name string) (size int) {
		output := succeed(t, s.tuskfs(t, "index", "--user", user, "--index-dir", s.proxy.URL(dir), s.Source+name))
		must(fmt.Sscan(output, &size))(t)
		return size
	}
	sizeFor("alice", indexDir, "/a")
	sizeFor("alice", elsewhere, "/shorter")
	name := s.entries(t, indexDir)[0].PathSuffix
	foreignName := s.entries(t, elsewhere)[0].PathSuffix
	good, foreign := s.hdfs.Get(t, name), s.hdfs.Get(t, foreignName)
	forge := func(index []byte) []byte { return secretOf(t, data.source).Seal(path.Base(name), index) }
	forged := forge(secretOf(t, shorter.source).Open(path.Base(foreignName), foreign))
	plant := func(entry []byte, owner string, mode os.FileMode) {
		s.hdfs.Put(t, name, entry, cluster.Mode(mode))
		s.hdfs.Chown(t, name, owner, "staff")
	}
	for i, c := range []struct {
		what, owner string
		mode        os.FileMode
		entry       []byte
	}{
		{"a stranger's", "mallory", 0o644, forged},
		{"writable by others", "alice", 0o664, forged},
		{"another source's", "alice", 0o644, foreign},
		{"changed", "alice", 0o644, slices.Concat(foreign[:len(foreign)-sha256.Size], good[len(good)-sha256.Size:])},
		{"cut", "alice", 0o644, good[:10]},
		{"nonsense", "alice", 0o644, forge(storetest.Data(1, 100))},
	} {
		plant(c.entry, c.owner, c.mode)
		same(t, "the size with an entry that is "+c.what, sizeFor(fmt.Sprint("user", i), indexDir, "/a"), len(data.view))
	}

	plant(forged, "alice", 0o644)
	s.Flags = []string{"--user=alice", "--index-dir", s.proxy.URL(indexDir)}
	s.Start(t)
	if result := attempt(t, shell(t, s.Dir, "tail -n 1 a.jsonl")); result.Code == 0 {
		t.Errorf("a wrong entry gave %q and no error", result.Stdout)
	}
	mentions(t, s.Log(t), "no longer decodes to what its index says")
	s.expect(t, "a.jsonl", data.view)
	s.Stop(t)
	same(t, "the entry is mended", bytes.Equal(s.hdfs.Get(t, name), good), true)
}

func TestIndexIsNoMoreReadable(t *testing.T) {
	t.Parallel()
	s := prepareSite(t, cluster.Shared(t), tree{"top/dir/a": newSpecimen(49, 5).source})
	indexDir, file, top := s.hdfs.TempDir(t), s.remote("top/dir/a"), s.remote("top")
	flag := "--index-dir=" + s.proxy.URL(indexDir)
	s.hdfs.Chown(t, file, s.hdfs.Superuser, "staff")
	access := func() string {
		entry := s.entries(t, indexDir)[0]
		if entry.Permission == "640" {
			return entry.Permission + " " + entry.Group
		}
		return entry.Permission
	}
	for _, c := range []struct {
		file, top   os.FileMode
		group, want string
	}{
		{0o644, 0o755, "staff", "644"}, {0o600, 0o755, "staff", "600"}, {0o640, 0o755, "guests", "640 staff"},
		{0o604, 0o755, "staff", "600"}, {0o666, 0o750, "staff", "640 staff"}, {0o644, 0o750, "guests", "600"},
		{0o644, 0o711, "guests", "644"}, {0o644, 0o700, "staff", "600"},
	} {
		s.hdfs.Chmod(t, file, c.file)
		s.hdfs.Chmod(t, top, c.top)
		s.hdfs.Chown(t, top, s.hdfs.Superuser, c.group)
		succeed(t, s.tuskfs(t, "index", "--cache-disk=0", flag, s.proxy.URL(file)))
		same(t, fmt.Sprintf("the entry for %+v", c), access(), c.want)
	}

	s.hdfs.Remove(t, s.entries(t, indexDir)[0].PathSuffix)
	below := (&daemon{Source: s.proxy.URL(top + "/dir"), Env: s.Env, Flags: []string{flag}}).Start(t)
	below.Read(t, "a.jsonl")
	below.Stop(t)
	same(t, "the entry from a mount below the private folder", access(), "600")

	s.hdfs.Chmod(t, top, 0o755)
	s.hdfs.WebHDFS(t, http.MethodPut, file, "MODIFYACLENTRIES", "aclspec=user:bob:---")
	succeed(t, s.tuskfs(t, "index", flag, s.proxy.URL(file)))
	same(t, "the entry for a file with an ACL", access(), "600")
}

func TestIndexTellsNothingAfterAChmod(t *testing.T) {
	t.Parallel()
	var text bytes.Buffer
	for i := range 400_000 {
		fmt.Fprintf(&text, "confidential %x\n", sha256.Sum256(fmt.Append(nil, i)))
	}
	source := gzipOf(t, text.Bytes())
	s := prepareSite(t, cluster.Shared(t), tree{"a.gz": source})
	indexDir := s.hdfs.TempDir(t)
	flag := "--index-dir=" + s.proxy.URL(indexDir)
	succeed(t, s.tuskfs(t, "index", flag, s.Source+"/a.gz"))
	s.hdfs.Chmod(t, s.remote("a.gz"), 0o600)

	name := s.entries(t, indexDir)[0].PathSuffix
	entry := s.hdfs.Get(t, name)
	holdsText := func(data []byte) bool { return bytes.Contains(data, []byte("confidential")) }
	same(t, "the index holds text", holdsText(secretOf(t, source).Open(path.Base(name), entry)), true)
	same(t, "its entry shows text", holdsText(entry), false)
	result := attempt(t, s.tuskfs(t, "index", "--user=bob", flag, s.Source+"/a.gz"))
	same(t, "bob learns of the size", strings.Contains(result.Stdout+result.Stderr, fmt.Sprint(text.Len())), false)
	mentions(t, result.Stderr, "ermission denied")
}

func TestIndexLeavesOutEncryptedAndGrowing(t *testing.T) {
	t.Parallel()
	cluster.Shared(t)
	data := newSpecimen(50, 5)
	s := prepareSite(t, cluster.Start(t, cluster.HA), tree{"plain": data.source})
	s.hdfs.Encrypt(t, s.remote("zone"), 128)
	s.put(t, tree{"zone/a": data.source})
	s.hdfs.Create(t, s.remote("growing"), 1<<20).Flush(t, data.source)
	indexDir := s.hdfs.TempDir(t)
	output := succeed(t, s.tuskfs(t, "index", "--index-dir", s.proxy.URL(indexDir), s.Source))
	same(t, "views sized", strings.Count(output, fmt.Sprint(len(data.view), "\t")), 3)
	same(t, "entries", len(s.entries(t, indexDir)), 1)
}
