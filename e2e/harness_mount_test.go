package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/mount"
	"tuskfs/vfs/statistics"
)

// A daemon is `tuskfs mount --foreground` as a process of its own. Its test fails unless it ends cleanly.
type daemon struct {
	Source string
	Flags  []string // none about the log, which tells when the mount is ready
	Env    []string
	// Dir and CacheDir default to new folders.
	Dir, CacheDir string
	// Account is who mounts, if not the test's own user.
	Account *syscall.Credential
	// Program is the tuskfs that mounts, if not the one under test.
	Program string

	logFile string
	cmd     *exec.Cmd // nil while stopped
	ended   chan struct{}
}

// A daemonStatus is what a daemon reports of itself.
type daemonStatus struct {
	statistics.Summary
	PID        int   `json:"pid"`
	Goroutines int   `json:"goroutines"`
	HeapBytes  int64 `json:"heap_bytes"`
}

// mountHDFS mounts a folder of a cluster, reached directly or through a proxy, as the superuser.
func mountHDFS(t testing.TB, via *cluster.Entrance, path string, flags ...string) *daemon {
	t.Helper()
	return (&daemon{Source: via.URL(path), Env: via.Env(), Flags: flags}).Start(t)
}

// mountLocal mounts a local folder.
func mountLocal(t testing.TB, dir string, flags ...string) *daemon {
	t.Helper()
	return (&daemon{Source: "file://" + must(filepath.Abs(dir))(t), Flags: flags}).Start(t)
}

// Start mounts, or mounts again after Stop or Kill, until the end of the test.
func (d *daemon) Start(t testing.TB) *daemon {
	t.Helper()
	needFUSE(t)
	if d.logFile == "" {
		d.makeFolders(t)
	}
	args := append([]string{"mount", "--foreground", "--cache-dir", d.CacheDir}, d.Flags...)
	cmd, ended := command(t, cmp.Or(d.Program, binary(t)), append(args, d.Source, d.Dir)...), make(chan struct{})
	cmd.Env = append(cmd.Env, d.Env...)
	cmd.SysProcAttr.Credential = d.Account
	log := must(os.OpenFile(d.logFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))(t)
	defer log.Close()
	cmd.Stderr = log
	earlier := len(d.Log(t))
	check(t, cmd.Start())
	d.cmd, d.ended = cmd, ended
	go func() {
		_ = cmd.Wait() // Stop looks at the exit status
		close(ended)
	}()
	t.Cleanup(func() { d.Stop(t) })
	eventually(t, "tuskfs has mounted", func() bool {
		return strings.Contains(d.Log(t)[earlier:], "msg=mounted") || d.hasEnded()
	})
	if d.hasEnded() {
		t.FailNow()
	}
	return d
}

func (d *daemon) makeFolders(t testing.TB) {
	t.Helper()
	home := publicDir(t)
	d.logFile = filepath.Join(home, "log")
	if d.CacheDir == "" {
		d.CacheDir = filepath.Join(home, "cache")
	}
	if d.Dir == "" {
		d.Dir = filepath.Join(home, "mnt")
		check(t, os.Mkdir(d.Dir, 0o755))
	}
	if d.Account != nil {
		check(t, os.Chown(d.Dir, int(d.Account.Uid), int(d.Account.Gid)))
	}
	t.Cleanup(func() {
		if log := d.Log(t); t.Failed() {
			t.Logf("the log of tuskfs mount %v %s ends:\n%s", d.Flags, d.Source, log[max(len(log)-6000, 0):])
		}
	})
}

func (d *daemon) hasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

// Stop unmounts, and fails the test if the mount stays busy, or the process lingers or exits with an error.
func (d *daemon) Stop(t testing.TB) {
	t.Helper()
	if d.cmd == nil {
		return
	}
	defer d.Kill(t)
	// Another test's child holds this process's files from its fork to its exec.
	for start := time.Now(); mount.Mounted(d.Dir); time.Sleep(10 * time.Millisecond) {
		if err := mount.Unmount(d.Dir, false); !errors.Is(err, mount.ErrBusy) || time.Since(start) > patience/10 {
			check(t, err)
		}
	}
	eventually(t, "tuskfs has exited", d.hasEnded)
	if !d.cmd.ProcessState.Success() {
		t.Errorf("tuskfs ended with %v", d.cmd.ProcessState)
	}
}

// Crash ends the process with SIGKILL, and leaves its dead mount until Kill or the end of the test.
func (d *daemon) Crash(t testing.TB) {
	t.Helper()
	if d.cmd != nil {
		_ = d.cmd.Process.Kill() // it may have ended
		eventually(t, "tuskfs has died", d.hasEnded)
		d.cmd = nil
	}
	t.Cleanup(func() { d.detach(t) })
}

// Kill is Crash, and then clears the mount away.
func (d *daemon) Kill(t testing.TB) {
	t.Helper()
	d.Crash(t)
	d.detach(t)
}

func (d *daemon) detach(t testing.TB) {
	t.Helper()
	if d.cmd == nil && mount.Mounted(d.Dir) {
		check(t, mount.Unmount(d.Dir, true))
	}
}

// Remount starts a new process with the same folders.
func (d *daemon) Remount(t testing.TB) {
	t.Helper()
	d.Stop(t)
	d.Start(t)
}

// Path returns the local path of a name in the mount.
func (d *daemon) Path(name string) string { return filepath.Join(d.Dir, name) }

// Read returns the content of a name in the mount.
func (d *daemon) Read(t testing.TB, name string) []byte {
	t.Helper()
	return must(os.ReadFile(d.Path(name)))(t)
}

// Shell runs a bash script in the mount, and returns its output.
func (d *daemon) Shell(t testing.TB, script string, args ...string) string {
	t.Helper()
	return succeed(t, shell(t, d.Dir, script, args...))
}

// Python runs a Python script in the mount, and returns its output.
func (d *daemon) Python(t testing.TB, script string, args ...string) string {
	t.Helper()
	return succeed(t, python(t, d.Dir, script, args...))
}

func (d *daemon) Status(t testing.TB) (status daemonStatus) {
	t.Helper()
	check(t, json.Unmarshal(must(mount.ReadStatus(d.Dir))(t), &status))
	return status
}

// Log returns all that the daemon has logged, across remounts.
func (d *daemon) Log(t testing.TB) string {
	t.Helper()
	return string(must(os.ReadFile(d.logFile))(t))
}
