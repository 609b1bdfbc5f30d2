package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/decoders/formattest"
	"tuskfs/e2e/cluster"
	"tuskfs/mount"
)

const thirdAccount = "sys"

var threeAccounts = []string{ownerAccount, strangerAccount, thirdAccount}

func newGateway(t *testing.T, files tree, flags ...string) *site {
	t.Helper()
	s := prepareSite(t, cluster.Shared(t), files, append(flags, "--per-user")...)
	needRoot(t)
	s.Start(t)
	return s
}

func idsOf(t *testing.T, account string) (uid, gid int) {
	t.Helper()
	found := must(user.Lookup(account))(t)
	return must(strconv.Atoi(found.Uid))(t), must(strconv.Atoi(found.Gid))(t)
}

// actAs makes the file system calls of do as a local account.
func actAs(t *testing.T, account string, do func()) {
	t.Helper()
	uid, _ := idsOf(t, account)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(t, unix.Setfsuid(uid))
	defer unix.Setfsuid(0) //nolint:errcheck // It never fails.
	do()
}

func (s *site) statusAs(t *testing.T, account string) (status daemonStatus) {
	t.Helper()
	actAs(t, account, func() { check(t, json.Unmarshal(must(mount.ReadStatus(s.Dir))(t), &status)) })
	return status
}

// giveToOwner makes a file or folder the owner account's, with a mode.
func (s *site) giveToOwner(t *testing.T, name string, mode os.FileMode) {
	t.Helper()
	s.hdfs.Chown(t, s.remote(name), ownerAccount, ownerAccount)
	s.hdfs.Chmod(t, s.remote(name), mode)
}

// probe tries all ways to learn of a path, also those that the kernel could answer from its caches.
func probe(path string) map[string]error {
	fd, found := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if found == nil {
		_ = unix.Close(fd)
	}
	_, read := os.ReadFile(path)
	return map[string]error{
		"O_PATH": found, "read": read, "stat": unix.Stat(path, &unix.Stat_t{}),
		"cached stat": unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, unix.STATX_SIZE, &unix.Statx_t{}),
	}
}

func TestWhatOneUserWarmsTellsAnotherNothing(t *testing.T) {
	t.Parallel()
	data := newSpecimen(160, 50)
	s := newGateway(t, tree{"home/in/f": data.source, "open/secret": data.source}, "--metadata-ttl=1h")
	s.giveToOwner(t, "home", 0o700)
	s.giveToOwner(t, "open/secret", 0o600)
	hidden := []string{
		"home/in/f", "home/in/f.jsonl", "home/in/f.info.json", "home/in/all-parts.csv", "home/all-parts.jsonl",
		"home/.views/in/f.jsonl", ".views/home/in/f.jsonl", "home/in/f.records/2/text.txt",
		"open/secret.jsonl", "open/secret.schema.json", "open/secret@rows=1-1.jsonl", "open/secret.records/2/text.txt",
	}
	// These names are public. Their contents and decoded sizes are not.
	unreadable := []string{"open/secret", "open/all-parts.jsonl", "open/all-parts.csv", "open/all-parts.schema.json"}
	warm := func() {
		for _, name := range append(hidden, unreadable...) {
			for way, err := range probe(s.Path(name)) {
				if err != nil {
					t.Errorf("the owner's %s of %s: %v", way, name, err)
				}
			}
		}
	}
	pry := func() {
		for _, name := range append(hidden, "home/in", "home/none", "open/all-parts.records/2/text.txt") {
			for way, err := range probe(s.Path(name)) {
				if !errors.Is(err, syscall.EACCES) {
					t.Errorf("a stranger's %s of %s: %v", way, name, err)
				}
			}
		}
		for _, name := range unreadable {
			if got, err := os.ReadFile(s.Path(name)); !errors.Is(err, syscall.EACCES) || len(got) > 0 {
				t.Errorf("a stranger reads %s: %d bytes, %v", name, len(got), err)
			}
		}
		var cached unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, s.Path(unreadable[1]), unix.AT_STATX_DONT_SYNC, unix.STATX_SIZE, &cached)
		if _, sized := os.Stat(s.Path(unreadable[1])); sized == nil || err == nil && int(cached.Size) == len(data.view) {
			t.Errorf("a stranger learns the size of %s", unreadable[1])
		}
	}
	actAs(t, ownerAccount, func() {
		warm()
		for _, name := range append(hidden, unreadable...) { // An open file keeps its inode and its pages.
			openForTest(t, s.Path(name))
		}
	})
	actAs(t, strangerAccount, pry)
	var all sync.WaitGroup
	for account, do := range map[string]func(){ownerAccount: warm, strangerAccount: pry, thirdAccount: pry} {
		all.Go(func() {
			for range 5 {
				actAs(t, account, do)
			}
		})
	}
	all.Wait()
}

func TestUsersShareDecodingButNotStatus(t *testing.T) {
	t.Parallel()
	data := newSpecimen(161, manyRecords)
	s := newGateway(t, tree{"f": data.source, "home/damaged": data.source[:len(data.source)-9]})
	s.giveToOwner(t, "home", 0o700)
	for _, account := range []string{ownerAccount, strangerAccount} {
		same(t, "the view", s.as(t, account, "cat f.jsonl") == outcome{Stdout: string(data.view)}, true)
	}
	first, second := s.statusAs(t, ownerAccount), s.statusAs(t, strangerAccount)
	if int(first.FetchedBytes) < len(data.source) || int(second.FetchedBytes) > len(data.source)/4 {
		t.Errorf("of %d bytes, two users fetched %d and %d", len(data.source), first.FetchedBytes, second.FetchedBytes)
	}
	same(t, "the cache's figures", second.Cache.MemoryBytes, 0)

	s.as(t, ownerAccount, "cat home/damaged.jsonl")
	for account, sees := range map[string]bool{ownerAccount: true, strangerAccount: false} {
		status := s.as(t, account, "tuskfs status .").Stdout
		same(t, account+" sees the error", strings.Contains(status, "home/damaged"), sees)
		same(t, account+" is named", strings.Contains(strings.Join(strings.Fields(status), " "), "user "+account), true)
	}
	same(t, "the log names the user", strings.Contains(s.Log(t), "msg=problem local_user="+ownerAccount), true)
}

func TestEachUserWritesAsThemselves(t *testing.T) {
	t.Parallel()
	s := newGateway(t, tree{"drop/first": nil}, "--write")
	s.hdfs.Chmod(t, s.remote("drop"), os.ModeSticky|0o777)
	got := s.as(t, ownerAccount, `cd drop; echo 1 >f; echo 2 >>f; mkdir d; cp -p f d/g; stat -c %U f d; cat d/g`)
	same(t, "the owner's work", got, outcome{Stdout: ownerAccount + "\n" + ownerAccount + "\n1\n2\n"})

	var draft *os.File
	actAs(t, ownerAccount, func() { draft = must(os.OpenFile(s.Path("drop/f"), os.O_RDWR, 0))(t) })
	defer draft.Close()
	must(draft.WriteAt([]byte("secret"), 0))(t)
	got = s.as(t, strangerAccount, `cd drop; for try in 'echo 3 >>f' 'chmod 666 f'; do eval "$try" && echo $try; done; true`)
	same(t, "what a stranger changes", got.Stdout, "")
	actAs(t, ownerAccount, func() { // The stranger's lookups have taken the name from this inode.
		same(t, "the owner's draft", string(s.Read(t, "drop/f")), "secret")
	})
	check(t, draft.Close())
	same(t, "the published file", s.as(t, strangerAccount, "cat drop/f").Stdout, "secret")
}

// A process whose file descriptors are copied by a fork would publish the draft, so this test does not run in parallel.
func TestADraftIsItsWritersAlone(t *testing.T) {
	s := newGateway(t, tree{"f": []byte("stored")}, "--write")
	s.giveToOwner(t, "f", 0o644)
	actAs(t, ownerAccount, func() { must(openToWrite(t, s.Path("f")).WriteString("unpublished"))(t) })
	actAs(t, strangerAccount, func() {
		same(t, "the bytes", string(s.Read(t, "f")), "stored")
		same(t, "the size", sizeOf(t, s.Path("f")), len("stored"))
	})
}

func openToWrite(t *testing.T, name string) *os.File {
	t.Helper()
	file := must(os.OpenFile(name, os.O_RDWR, 0))(t)
	t.Cleanup(func() { check(t, file.Close()) })
	return file
}

func TestInotifyTellsOnlyThoseWhoMayList(t *testing.T) {
	t.Parallel()
	s := newGateway(t, tree{"home/secret-name": nil})
	s.giveToOwner(t, "home", 0o711)
	watchers := map[string]int{}
	for _, account := range []string{strangerAccount, ownerAccount} {
		actAs(t, account, func() {
			fd := must(unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC))(t)
			t.Cleanup(func() { check(t, unix.Close(fd)) })
			must(unix.InotifyAddWatch(fd, s.Path("home"), unix.IN_OPEN))(t)
			watchers[account] = fd
		})
	}
	actAs(t, ownerAccount, func() { s.Read(t, "home/secret-name") })
	for account, fd := range watchers {
		events := make([]byte, 4096)
		_, _ = unix.Read(fd, events) // EAGAIN if there are none
		same(t, account+" is told the name", strings.Contains(string(events), "secret-name"), account == ownerAccount)
	}
}

func TestAWorkingFolderOutlastsAStrangersLookups(t *testing.T) {
	t.Parallel()
	s := newGateway(t, tree{"home/work/f": nil})
	s.giveToOwner(t, "home", 0o700)
	for _, name := range []string{"home", "home/work"} {
		var folder *os.File
		actAs(t, ownerAccount, func() { folder = openForTest(t, s.Path(name)) })
		actAs(t, strangerAccount, func() { probe(s.Path(name)) })
		// This link and getcwd go by the same state of the name.
		eventually(t, name+" has its name again", func() bool {
			return must(os.Readlink(fmt.Sprint("/proc/self/fd/", folder.Fd())))(t) == s.Path(name)
		})
	}
}

func TestUsersOutlastAFailingNode(t *testing.T) {
	t.Parallel()
	files := tree{}
	for i, account := range threeAccounts {
		files[account] = newSpecimen(162+i, manyRecords).source
	}
	s := newGateway(t, files)
	s.proxy.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", After: 200_001, Repeat: true})
	var all sync.WaitGroup
	for _, account := range threeAccounts {
		all.Go(func() {
			actAs(t, account, func() { formattest.Equal(t, account, s.Read(t, account), files[account]) })
		})
	}
	all.Wait()
	same(t, "the fault struck", s.proxy.Strikes() > 0, true)
}

func TestPerUserRefusesWhatItCannotKeepApart(t *testing.T) {
	t.Parallel()
	s := prepareSite(t, cluster.Shared(t), tree{"private/f": nil})
	needFUSE(t)
	s.hdfs.Chmod(t, s.remote("private"), 0o750)
	for cause, args := range map[string][]string{
		"leave out --user":      {"--user=alice", s.Source},
		"leave out --index-dir": {"--index-dir", s.Source, s.Source},
		"takes an hdfs:// URL":  {s.proxy.WebURL(s.root)},
		"everyone may list":     {s.Source + "/private"},
	} {
		args = append([]string{"mount", "--foreground", "--per-user"}, append(args, publicDir(t))...)
		if got := attempt(t, command(t, binary(t), args...)); got.Code != 1 || !strings.Contains(got.Stderr, cause) {
			t.Errorf("%v: %+v", args, got)
		}
	}
}

func TestACLs(t *testing.T) {
	t.Parallel()
	needPrograms(t, "getfacl")
	data := newSpecimen(165, 5)
	for _, flag := range []string{"--allow-other", "--per-user"} {
		s := prepareSite(t, cluster.Shared(t), tree{"d/named": data.source, "d/grouped": data.source, "e/f": data.source},
			flag, "--write")
		needRoot(t)
		s.hdfs.Chmod(t, s.remote("e"), 0o755)
		s.Start(t)
		for name, entries := range map[string]string{
			"d/named":   "user:bin:r--,group::---,other::---",
			"d/grouped": "group:bin:r--,group::---,other::---",
			"d":         "user:sys:---",
			"e":         "default:user:sys:rwx",
		} {
			s.hdfs.WebHDFS(t, http.MethodPut, s.remote(name), "MODIFYACLENTRIES", "aclspec="+entries)
		}
		const ways = "cat d/named@.jsonl d/grouped@.jsonl d/all-parts@.jsonl d/named@.records/1/id.json e/f@.jsonl"
		view := string(data.view)
		same(t, flag+": named in the ACLs", s.as(t, strangerAccount, ways),
			outcome{Stdout: strings.Repeat(view, 4) + "[0]\n" + view})
		same(t, flag+": not named", s.as(t, ownerAccount, ways).Stdout, view)
		same(t, flag+": kept out", s.as(t, thirdAccount, "ls d || ls e").Stdout, "f\n")
		same(t, flag+": getfacl", s.as(t, ownerAccount, "getfacl -c d/named; getfacl -cd e"), outcome{Stdout: "" +
			"user::rw-\nuser:bin:r--\ngroup::---\nmask::r--\nother::---\n\n" +
			"user::rwx\nuser:sys:rwx\ngroup::r-x\nmask::rwx\nother::r-x\n\n"})
		same(t, flag+": cp -p", s.Shell(t, "cp -p e/f copy; stat -c %a copy"), "644\n")
	}
}

// TestContainerSharesItsMount stands a mount namespace in for the host, and another with its own processes and
// groups for the container of docs/gateway.md. Each caller then has pid 0.
func TestContainerSharesItsMount(t *testing.T) {
	t.Parallel()
	data := newSpecimen(166, manyRecords)
	s := prepareSite(t, cluster.Shared(t), tree{"f": data.source, "mine": []byte("mine\n"), "ours": []byte("ours\n")})
	needFUSE(t)
	needRoot(t)
	needPrograms(t, "unshare")
	s.giveToOwner(t, "mine", 0o600)
	s.giveToOwner(t, "ours", 0o640)
	const container = `
		sed '/^daemon:/s/[^:]*$/bin/' /etc/group >group; mount --bind group /etc/group
		tuskfs doctor --per-user "$0" | grep -o -e --pid=host -e 'their login name'
		tuskfs mount --foreground --per-user "$0" shared/each 2>each.log &
		tuskfs mount --foreground --allow-other "$0" shared/one 2>one.log && wait $!`
	const signalled = `
import os, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
print(os.stat("shared/each/f.jsonl").st_size)
signal.setitimer(signal.ITIMER_REAL, 0)`
	const host = `
		umount --all --lazy --no-canonicalize --types fuse.tuskfs # these copies would keep other tests' mounts alive
		cd "$0"; mkdir -p shared/{each,one}; mount --bind shared shared; mount --make-rshared shared
		unshare --mount --propagation=unchanged --pid --fork --kill-child --mount-proc bash -euc "$1" "$2" &
		trap 'kill -KILL $!' ERR
		until mountpoint -q shared/each && mountpoint -q shared/one; do kill -0 $!; sleep 0.05; done
		as() { setpriv --reuid $1 --regid $1 --groups $2 cat $3 2>&1 || true; }
		as daemon daemon shared/each/mine; as bin bin shared/each/mine; as bin daemon shared/one/ours
		"$3" -c "$4"
		umount shared/each shared/one; wait $!`
	got := succeed(t, command(t, "unshare", "--mount", "--propagation=private",
		"bash", "-euc", host, publicDir(t), container, s.Source, formattest.Python(t), signalled))
	same(t, "output", got, fmt.Sprint(
		"--pid=host\ntheir login name\nmine\ncat: shared/each/mine: Permission denied\nours\n", len(data.view), "\n"))
}
