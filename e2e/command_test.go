package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tuskfs/e2e/cluster"
	"tuskfs/mount"
)

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in:\n%.8000s", part, text)
		}
	}
}

// refuses fails the test unless a command exits with code after one line that has all the parts.
func refuses(t testing.TB, cmd *exec.Cmd, code int, parts ...string) {
	t.Helper()
	result := attempt(t, cmd)
	if result.Code != code || strings.Count(result.Stderr, "\n") != 1 || !strings.HasPrefix(result.Stderr, "tuskfs: ") {
		t.Errorf("%v: want one line and exit status %d, got %d after:\n%s", cmd, code, result.Code, result.Stderr)
	}
	mentions(t, result.Stderr, parts...)
}

// isolated prepares a script that runs as root in a mount namespace of its own, where the FUSE device is open
// to all as udev leaves it. The script may call as_nobody.
func isolated(t *testing.T, dir, script string, args ...string) *exec.Cmd {
	t.Helper()
	needFUSE(t)
	needRoot(t)
	needPrograms(t, "fusermount3")
	cmd := shell(t, dir, `
		mount -t tmpfs none "$DEVICES"; mknod -m 666 "$DEVICES/fuse" c 10 229; mount --bind "$DEVICES/fuse" /dev/fuse
		# Copies of other tests' mounts would keep their daemons alive.
		findmnt -rn -o TARGET -t fuse.tuskfs | while read -r m; do umount -lc "$(printf %b "$m")" || true; done || true
		as_nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
	`+script, args...)
	cmd.Env = append(cmd.Env, "DEVICES="+publicDir(t))
	cmd.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS
	return cmd
}

// clearAfterTest removes a background mount that a failing test has left on dir.
func clearAfterTest(t testing.TB, dir string) string {
	t.Cleanup(func() {
		if mount.Mounted(dir) {
			t.Error("a mount is left on", dir, mount.Unmount(dir, true))
		}
	})
	return dir
}

// processesNaming counts the processes that have an argument.
func processesNaming(t testing.TB, argument string) (count int) {
	for _, name := range must(filepath.Glob("/proc/[0-9]*/cmdline"))(t) {
		if line, _ := os.ReadFile(name); slices.Contains(strings.Split(string(line), "\x00"), argument) {
			count++
		}
	}
	return count
}

// closedAddress returns a loopback address that the test holds, and that takes no connection.
func closedAddress(t *testing.T) string {
	socket := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))(t)
	t.Cleanup(func() { check(t, syscall.Close(socket)) })
	check(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	return fmt.Sprint("127.0.0.1:", must(syscall.Getsockname(socket))(t).(*syscall.SockaddrInet4).Port)
}

func TestCommandRefusesToMount(t *testing.T) {
	t.Parallel()
	needFUSE(t)
	data, closed := demoData(t), closedAddress(t)
	taken := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { check(t, taken.Close()) })
	for name, c := range map[string]struct {
		args []string
		code int
		says []string
	}{
		"scheme":       {[]string{"hfds://" + closed}, 2, []string{`"hfds://`, "use hdfs://"}},
		"port":         {[]string{"hdfs://127.0.0.1:80200/"}, 2, []string{"80200", "the port must be"}},
		"no cluster":   {[]string{"hdfs:///data"}, 2, []string{"names no cluster", "HADOOP_CONF_DIR"}},
		"no NameNode":  {[]string{"hdfs://" + closed}, 1, []string{closed, "check that the NameNode is running"}},
		"no source":    {[]string{data + "/none"}, 1, []string{"/none does not exist", "for HDFS write"}},
		"a file":       {[]string{data + "/logs/_SUCCESS"}, 1, []string{"_SUCCESS is not a folder"}},
		"flag":         {[]string{data, "--cache-size=1"}, 2, []string{"--cache-size", "tuskfs mount --help"}},
		"option":       {[]string{data, "-o", "nofail,colour=red"}, 2, []string{`no option "colour"`}},
		"bare option":  {[]string{data, "-o", "cache_dir"}, 2, []string{`"cache_dir" needs a value`}},
		"size":         {[]string{data, "--cache-memory=lots"}, 2, []string{"--cache-memory", "such as 256MiB"}},
		"timeout":      {[]string{data, "--timeout=0"}, 2, []string{"--timeout must be more than 0"}},
		"log":          {[]string{data, "--log-file", data}, 1, []string{data, "another --log-file"}},
		"cache":        {[]string{data, "--cache-dir=/dev/null/x"}, 1, []string{"/dev/null", "--cache-dir"}},
		"metrics":      {[]string{data, "--metrics", taken.Addr().String()}, 1, []string{"in use", "a free HOST:PORT"}},
		"index folder": {[]string{data, "--index-dir", data + "/logs/_SUCCESS"}, 1, []string{"--index-dir", "_SUCCESS"}},
		"proto":        {[]string{data, "--proto", "none.proto"}, 1, []string{"--proto", "none.proto"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := clearAfterTest(t, publicDir(t))
			refuses(t, command(t, binary(t), slices.Concat([]string{"mount"}, c.args, []string{dir})...), c.code, c.says...)
			same(t, "processes left", processesNaming(t, dir), 0)
		})
	}
	missing := publicDir(t) + "/none"
	refuses(t, command(t, binary(t), "mount", data, missing), 1, "mkdir -p "+missing)
	refuses(t, command(t, binary(t), "mount", data), 2, "SOURCE DIR", "tuskfs mount --help")
}

func TestCommandRefusesMountPoint(t *testing.T) {
	t.Parallel()
	const folders = "mkdir -p data/sub; ln -s data link; "
	for _, args := range []string{"data data", "data data/sub", "link data/sub/", "file://$PWD link/sub", "/ data"} {
		refuses(t, isolated(t, publicDir(t), folders+"tuskfs mount "+args), 1, "is inside the source")
	}
	refuses(t, isolated(t, publicDir(t), folders+"tuskfs mount data file:///etc"), 2, "the source comes first")
	refuses(t, isolated(t, publicDir(t), folders+"tuskfs mount --cache-dir link/c /etc data"), 1, "would hide the cache")
	refuses(t, isolated(t, publicDir(t), folders+"as_nobody tuskfs mount /etc data"), 1, "may not write to data")
}

func TestCommandFollowsLinksToMountPoint(t *testing.T) {
	t.Parallel()
	for _, link := range []string{"one", "two/", "short/relative"} {
		same(t, link, succeed(t, isolated(t, publicDir(t), `
			mkdir -p data/sub data-mount deep/er; chown 65534 data-mount; echo hello >data/sub/file
			ln -s data-mount one; ln -s one two; ln -s deep/er short; ln -s ../../data-mount deep/er/relative
			ln -s data-mount/sub inside
			as_nobody tuskfs mount --cache-disk 0 data "$1"
			trap 'as_nobody tuskfs unmount "$1"' EXIT
			as_nobody tuskfs status inside >/dev/null
			as_nobody cat inside/file`, link)), "hello\n")
	}
}

func TestCommandAllowsOthersOnlyIfConfigured(t *testing.T) {
	t.Parallel()
	const script = `
		mkdir data mnt; chown 65534 mnt; echo hello >data/file
		echo "$1" >fuse.conf; mount --bind fuse.conf /etc/fuse.conf
		as_nobody tuskfs mount --cache-disk 0 --allow-other data mnt
		trap 'as_nobody tuskfs unmount mnt' EXIT
		cat mnt/file`
	refuses(t, isolated(t, publicDir(t), script, "#user_allow_other"), 1, "the line user_allow_other in /etc/fuse.conf")
	same(t, "root's read", succeed(t, isolated(t, publicDir(t), script, " user_allow_other # on")), "hello\n")
}

func TestCommandWithoutFUSE(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"mount /etc .", "demo .", "doctor ."} {
		refuses(t, isolated(t, publicDir(t), "mount -t tmpfs none /dev; tuskfs "+args), 1, "no FUSE device", "modprobe")
	}
	refuses(t, isolated(t, publicDir(t), "chmod 600 /dev/fuse; as_nobody tuskfs mount /etc ."), 1, "chmod 666 /dev/fuse")
}

func TestCommandRefusesToRead(t *testing.T) {
	t.Parallel()
	const part = "train/part-00000.tfrecord"
	for line, says := range map[string][]string{
		"cat none.jsonl":                     {"none.jsonl: no such file", "check the path"},
		"cat none/all-parts.csv":             {"none", "no such file"},
		"cat $'new\\nline'":                  {`new\nline`},
		"cat train":                          {"train is a folder", "train/all-parts.jsonl"},
		"cat " + part + "@row=1-2.csv":       {`"@row=1-2"`, "@rows"},
		"cat " + part + "@cols=town.jsonl":   {part, "town", "city"},
		"cat orders/all-parts@cols=town.csv": {"all-parts", "town", "city"},
		"cat orders/all-parts@where=d=1.csv": {`"d"`, `"dt"`},
		"cat logs/part-00000.gz.jsonl":       {"try part-00000.gz.txt"},
		"cat " + part + " >/dev/full":        {"no space left"},
		"splits none":                        {"none: no such file"},
		"splits " + part + ".jsonl":          {"is a view"},
		"index none":                         {"none: no such file"},
		"index " + part + "@cols=town.csv":   {part, "town"},
		"status .":                           {"not a tuskfs mount", "findmnt"},
		"unmount .":                          {"not a tuskfs mount", "findmnt"},
		"cat hdfs://" + closedAddress(t):     {"check that the NameNode is running"},
	} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			refuses(t, shell(t, demoData(t), "tuskfs "+line), 1, says...)
		})
	}
	for _, line := range []string{"mout", "cat", "cat s3://b/a", "splits --num -1 .", "index --cache-disk 0 ."} {
		refuses(t, shell(t, demoData(t), "tuskfs "+line), 2, "--help")
	}
}

func TestCommandErrorsOnHDFS(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	dir := c.TempDir(t)
	c.Put(t, dir+"/secret", newSpecimen(41, 1).source, cluster.Mode(0o600))
	for _, verb := range []string{"cat", "splits", "index"} {
		refuses(t, command(t, binary(t), verb, c.URL(dir+"/none")), 1, c.URL(dir+"/none"), "check the path")
		refuses(t, command(t, binary(t), verb, "--user=bob", c.URL(dir+"/secret")), 1, "secret", "you are bob")
	}
	needFUSE(t)
	refuses(t, command(t, binary(t), "mount", c.URL(dir+"/none"), publicDir(t)), 1, "/none does not exist")
}

func TestCommandTellsDamageOnce(t *testing.T) {
	t.Parallel()
	dir, data := t.TempDir(), newSpecimen(42, 200)
	for i := 1; i < 200; i += 4 { // more than the daemon remembers
		data.source[data.sourceEnds[i]-5]++
	}
	check(t, os.WriteFile(filepath.Join(dir, "f"), data.source, 0o644))
	refuses(t, shell(t, dir, "tuskfs cat f.jsonl"), 1, "/f: ", fmt.Sprint("byte ", data.sourceEnds[0]))
	result := attempt(t, shell(t, dir, "tuskfs cat f@salvage.csv"))
	same(t, "the exit status", result.Code, 0)
	same(t, "rows", strings.Count(result.Stdout, "\n"), 1+150)
	same(t, "lines on standard error", strings.Count(result.Stderr, "\n"), 50)
	same(t, "skips", strings.Count(result.Stderr, "/f: skipped: "), 50)
}

func TestCommandAsksWhetherARowIsAHeader(t *testing.T) {
	t.Parallel()
	result := attempt(t, shell(t, t.TempDir(), `echo id,city >a; echo ID,City >b; tuskfs cat all-parts.csv`))
	same(t, "the exit status", result.Code, 1)
	same(t, "the table", result.Stdout, "")
	mentions(t, result.Stderr, "/a: ", `"city"`, "@header=yes")
}
