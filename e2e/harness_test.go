package e2e

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tuskfs/decoders/formattest"
)

// patience bounds every wait. It is there to end a hang, and says nothing about speed.
const patience = 2 * time.Minute

// prebuilt is a variable that may name a folder with tuskfs and the programs of testdata/build-tools.
const prebuilt = "TUSKFS_TEST_BIN"

// build compiles tuskfs, with the race detector if the tests have it, and returns its folder.
var build = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv(prebuilt); dir != "" {
		return dir, nil
	}
	// go test repeats a cached result unless a file that the test itself looked at has changed.
	if err := filepath.WalkDir("..", func(string, fs.DirEntry, error) error { return nil }); err != nil {
		return "", err
	}
	args := []string{"build", "-o", filepath.Join(binaryDir(), "tuskfs")}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "tuskfs/cmd/tuskfs")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tuskfs: %w\n%s", err, output)
	}
	return binaryDir(), nil
})

func binaryDir() string { return filepath.Join(os.TempDir(), fmt.Sprint("tuskfs-e2e-", os.Getpid())) }

func TestMain(m *testing.M) {
	if err := os.Mkdir(binaryDir(), 0o755); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir())    //nolint:errcheck // no test is left to fail
	_ = flag.Set("test.parallel", "4") // a default for tests that mostly wait
	m.Run()
}

// binary returns the path of the program under test.
func binary(t testing.TB) string {
	t.Helper()
	return filepath.Join(must(build())(t), "tuskfs")
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a result, as in must(os.ReadFile(name))(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

var lacking, needPrograms = formattest.Lacking, formattest.NeedPrograms

func needFUSE(t testing.TB) {
	t.Helper()
	device, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		lacking(t, "FUSE: "+err.Error())
	}
	check(t, device.Close())
}

// eventually waits until done is true.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	start := time.Now()
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatal("gave up waiting until " + what)
		}
		time.Sleep(pause)
	}
}

// publicDir is t.TempDir, but short, and open to other accounts.
func publicDir(t testing.TB) string {
	t.Helper()
	dir := must(os.MkdirTemp(binaryDir(), ""))(t)
	check(t, os.Chmod(dir, 0o777))
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

// command prepares a program that ends with the test, children and all. It has tuskfs on its PATH, a cache folder
// of its own and none of the developer's Hadoop settings. A data race in any tuskfs that it starts fails the test.
func command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	scratch := publicDir(t)
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HADOOP_") }),
		"PATH="+filepath.Dir(binary(t))+":"+os.Getenv("PATH"),
		"XDG_CACHE_HOME="+scratch,
		"LC_ALL=C.UTF-8",
		"GORACE=atexit_sleep_ms=0 log_path="+filepath.Join(scratch, "race"))
	t.Cleanup(func() {
		cancel()
		for _, report := range must(filepath.Glob(filepath.Join(scratch, "race.*")))(t) {
			t.Errorf("%s", must(os.ReadFile(report))(t))
		}
	})
	return cmd
}

// An outcome is what a program left behind. Code is -1 if a signal ended it.
type outcome struct {
	Stdout, Stderr string
	Code           int
}

// launch starts a command, and returns the function that waits for its end.
func launch(t testing.TB, cmd *exec.Cmd) (wait func() outcome) {
	t.Helper()
	return launchWithin(t, cmd, patience)
}

// launchWithin is launch for a command that may need longer than patience.
func launchWithin(t testing.TB, cmd *exec.Cmd, limit time.Duration) (wait func() outcome) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	return func() outcome {
		t.Helper()
		watchdog := time.AfterFunc(limit, func() { _ = cmd.Cancel() })
		err := cmd.Wait()
		if !watchdog.Stop() {
			t.Fatalf("%v hung\n%s", cmd, &stderr)
		}
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			check(t, err)
		}
		return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

// attempt runs a command that may fail.
func attempt(t testing.TB, cmd *exec.Cmd) outcome {
	t.Helper()
	return launch(t, cmd)()
}

// succeed runs a command that must not fail, and returns its standard output.
func succeed(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	return succeedWithin(t, cmd, patience)
}

// succeedWithin is succeed for a command that may need longer than patience.
func succeedWithin(t testing.TB, cmd *exec.Cmd, limit time.Duration) string {
	t.Helper()
	result := launchWithin(t, cmd, limit)()
	if result.Code != 0 {
		t.Fatalf("%v: exit status %d\n%.2000s%s", cmd, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// shell prepares a bash script that runs in dir and stops at its first failure. Its arguments are $1 and on.
func shell(t testing.TB, dir, script string, args ...string) *exec.Cmd {
	t.Helper()
	// The script enters dir itself: a child that blocks in a mount before its exec would hold up this process.
	return command(t, "bash", append([]string{"-euo", "pipefail", "-c", `cd "$0"` + "\n" + script, dir}, args...)...)
}

// python prepares a Python script that runs in dir, or skips the test. Its arguments are sys.argv[1:].
func python(t testing.TB, dir, script string, args ...string) *exec.Cmd {
	t.Helper()
	return shell(t, dir, `exec "$@"`, append([]string{formattest.Python(t), "-P", "-c", script}, args...)...)
}
