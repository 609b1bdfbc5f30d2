package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"tuskfs/decoders/formattest"
	"tuskfs/e2e/cluster"
)

// Every Linux system has these two accounts, each with a group of its name.
const (
	ownerAccount    = "daemon"
	strangerAccount = "bin"
)

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		lacking(t, "root, to act as other users")
	}
	needPrograms(t, "setpriv")
}

// TestPermissions mounts as an HDFS user who is no superuser, whatever the local user may be.
func TestPermissions(t *testing.T) {
	t.Parallel()
	data := newSpecimen(20, 50)
	s := newSite(t, tree{"top/dir/a": data.source, "top/dir/b": data.source}, "--user=alice", "--metadata-ttl=1h")
	ways := tree{
		"top/dir/a": data.source, "top/dir/a.jsonl": data.view, "top/.views/dir/a.jsonl": data.view,
		"top/all-parts.jsonl": bytes.Repeat(data.view, 2), "top/all-parts.records/2/id.json": []byte("[1]\n"),
		"top/dir/a.records/2/id.json": []byte("[1]\n"),
	}
	for _, revoked := range []string{"top/dir/a", "top/dir", "top"} {
		for name, want := range ways {
			formattest.Equal(t, name, s.Read(t, name), want)
		}
		s.hdfs.Chmod(t, s.remote(revoked), 0o700)
		for name := range ways {
			got, err := os.ReadFile(s.Path(name))
			if !errors.Is(err, syscall.EACCES) || bytes.Contains(got, []byte("row")) {
				t.Errorf("with %s revoked, %s gives %d bytes and %v", revoked, name, len(got), err)
			}
		}
		same(t, "test -r", s.Shell(t, `[ -r top/dir/a ] || echo no`), "no\n")
		s.hdfs.Chmod(t, s.remote(revoked), 0o755)
	}

	s.expect(t, "top/dir/a.jsonl", data.view)
	s.Stop(t)
	s.hdfs.Chmod(t, s.remote("top/dir/a"), 0o600)
	s.Start(t)
	_, err := os.ReadFile(s.Path("top/dir/a.jsonl"))
	same(t, "a view on the cache disk", errors.Is(err, syscall.EACCES), true)
	s.hdfs.WebHDFS(t, http.MethodPut, s.remote("top/dir/a"), "MODIFYACLENTRIES", "aclspec=user:alice:r--")
	s.expect(t, "top/dir/a.jsonl", data.view)
}

// as runs a script in the mount as a local account, with further groups if any are named.
func (s *site) as(t *testing.T, account, script string, groups ...string) outcome {
	t.Helper()
	return attempt(t, command(t, "setpriv", "--reuid", account, "--regid", account,
		"--groups", strings.Join(append(groups, account), ","), "bash", "-ec", `cd "$0"; `+script, s.Dir))
}

func (s *site) expectDenied(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		result := s.as(t, strangerAccount, "cat "+name)
		if result.Stdout != "" || !strings.Contains(result.Stderr, "Permission denied") {
			t.Errorf("a stranger reads %s: %d bytes, and %q", name, len(result.Stdout), result.Stderr)
		}
	}
}

func TestAllowOther(t *testing.T) {
	t.Parallel()
	data := newSpecimen(21, 50)
	s := prepareSite(t, cluster.Shared(t), nil, "--allow-other", "--metadata-ttl=1h")
	needRoot(t)
	s.Start(t)
	protections := map[string]func(dir string){
		"mode":   func(dir string) { s.hdfs.Chmod(t, dir+"/in/f", 0o600) },
		"group":  func(dir string) { s.hdfs.Chmod(t, dir+"/in/f", 0o640) },
		"folder": func(dir string) { s.hdfs.Chmod(t, dir+"/in", 0o700) },
		"acl": func(dir string) {
			s.hdfs.WebHDFS(t, http.MethodPut, dir+"/in/f", "MODIFYACLENTRIES", "aclspec=user:"+strangerAccount+":---")
		},
	}
	for kind, protect := range protections {
		for _, dir := range []string{kind, kind + "-revoked"} {
			s.put(t, tree{dir + "/in/f": data.source, dir + "/public": data.source})
			s.hdfs.Chown(t, s.remote(dir+"/in"), ownerAccount, ownerAccount)
			s.hdfs.Chown(t, s.remote(dir+"/in/f"), ownerAccount, ownerAccount)
			var ways []string
			for _, way := range []string{
				"in/f", "in/f.jsonl", "in/f.csv", "in/f.info.json", "in/f.schema.json", "in/f@rows=1-1.jsonl",
				"all-parts.jsonl", "in/all-parts.csv", ".views/in/f.jsonl", "in/.views/f.jsonl",
				"in/f.records/2/text.txt", "all-parts.records/2/text.txt",
			} {
				ways = append(ways, dir+"/"+way)
			}
			warm := "cat " + strings.Join(ways, " ") + " >/dev/null; stat " + strings.Join(ways, " ")
			if dir != kind {
				same(t, "before the revocation", s.as(t, strangerAccount, warm).Stderr, "")
			}
			protect(s.remote(dir))
			s.expectDenied(t, ways...)
			same(t, "the owner's errors", s.as(t, ownerAccount, warm).Stderr, "")
			s.expectDenied(t, ways...)
			if dir == kind {
				same(t, "the fields that a stranger sees", s.as(t, strangerAccount, "ls "+dir+"/all-parts.records/2").Stdout, "")
			}
			public := s.as(t, strangerAccount, "cat "+dir+"/public.jsonl")
			same(t, "a public view", public, outcome{Stdout: string(data.view)})
		}
	}
	member := s.as(t, strangerAccount, "cat group/in/f.jsonl group/all-parts.jsonl", ownerAccount)
	same(t, "a member of the group", member, outcome{Stdout: strings.Repeat(string(data.view), 3)})
	s.expectDenied(t, ".tuskfs-status", s.CacheDir+"/*/*/*", s.CacheDir+"/user-0/index")
}

func TestPrivateByDefault(t *testing.T) {
	t.Parallel()
	s := newSite(t, tree{"public": []byte("text")})
	needRoot(t)
	s.expectDenied(t, s.Path("public"))
}

// TestOrdinaryUser runs in a mount namespace of its own, with the FUSE device open to all as udev leaves it.
func TestOrdinaryUser(t *testing.T) {
	t.Parallel()
	c, data, home := cluster.Shared(t), newSpecimen(22, manyRecords), publicDir(t)
	needFUSE(t)
	needRoot(t)
	needPrograms(t, "unshare", "fusermount3")
	dir := c.TempDir(t)
	c.Put(t, dir+"/mine", data.source, cluster.Mode(0o600))
	c.Chown(t, dir+"/mine", ownerAccount, ownerAccount)
	c.Put(t, dir+"/secret", data.source, cluster.Mode(0o600))
	const asRoot = `
		umount --all --lazy --no-canonicalize --types fuse.tuskfs # these copies would keep other tests' mounts alive
		mkdir "$1/dev"; mount -t tmpfs none "$1/dev"
		mknod -m 666 "$1/dev/fuse" c 10 229; mount --bind "$1/dev/fuse" /dev/fuse
		exec setpriv --reuid $2 --regid $2 --clear-groups bash -euc "$3" "$1" "$4"`
	const asUser = `
		cd "$0"; mkdir mnt
		tuskfs mount "$1" mnt
		trap 'tuskfs unmount mnt; ls -A mnt' EXIT
		ls -s mnt/mine.jsonl
		stat -c '%U %s' mnt/mine.jsonl
		cat mnt/secret.jsonl 2>&1 || cat mnt/mine.jsonl`
	got := succeed(t, command(t, "unshare", "--mount", "--propagation=private", "--pid", "--mount-proc", "--kill-child",
		"bash", "-euc", asRoot, "", home, ownerAccount, asUser, c.URL(dir)))
	want := fmt.Appendf(nil, "0 mnt/mine.jsonl\n%s %d\ncat: mnt/secret.jsonl: Permission denied\n%s",
		ownerAccount, len(data.view), data.view)
	formattest.Equal(t, "output", []byte(got), want)
}
