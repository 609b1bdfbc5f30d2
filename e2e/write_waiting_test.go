package e2e

import (
	"fmt"
	"os"
	"regexp"
	"syscall"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
)

// TestDuringLatePublication stalls the upload that follows the last close of a file that was only given a length.
// Whatever reads must go on, and whatever has to wait must end on a signal and change nothing.
func TestDuringLatePublication(t *testing.T) {
	const size = 3 << 20
	c := cluster.Shared(t)
	p := c.Proxy(t)
	w := mountWritable(t, c, &p.Entrance, "--timeout=1h", "--metadata-ttl=0")
	w.Shell(t, "mkdir d; echo other > d/other")
	p.Inject(cluster.Fault{Action: cluster.Stall, Nodes: "dn", Requests: true, After: 1 << 20})
	resume := func() { p.Heal(); p.Drop("dn") }
	t.Cleanup(resume)
	defer time.AfterFunc(patience*3/2, resume).Stop() // No watchdog can kill a call that is deaf.
	w.Shell(t, "truncate -s $1 d/f", fmt.Sprint(size))
	eventually(t, "the upload has stalled", func() bool { return p.Strikes() > 0 })

	read := func(when string) {
		t.Helper()
		wantText(t, "reading "+when, w.Shell(t, `ls -l d >/dev/null; ls d; stat -c %s d/f; cat d/f | wc -c; cat d/other`),
			fmt.Sprintf("f\nother\n%d\n%[1]d\nother\n", size))
	}
	read("alone")
	for _, test := range []struct {
		script string
		// locksFolder marks the calls during which the kernel itself keeps others out of the folder.
		locksFolder bool
	}{
		{"exec 3>> d/f", false}, {"exec 3> d/f", false}, {"exec chmod 600 d/f", false}, {"exec sync d/f", false},
		{"exec rm d/f", true}, {"exec mv d/f d/g", true}, {"exec mv d/other d/f", true}, {"exec mv d e", true},
	} {
		cmd := shell(t, w.Dir, test.script)
		wait := launch(t, cmd)
		awaitBlocked(t, cmd.Process.Pid)
		if !test.locksFolder {
			read("beside " + test.script)
		}
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		same(t, "the exit status of "+test.script, wait().Code, -1)
	}
	read("afterwards")

	modified := w.Shell(t, "stat -c %y d/f")
	resume()
	wantText(t, "the time once it is published", w.Shell(t, ": >> d/f; stat -c %y d/f"), modified)
	w.Shell(t, "echo -n end >> d/f")
	wantText(t, "HDFS", w.stored(t, "d/f"), string(make([]byte, size))+"end")
	same(t, "the mode", w.entries(t, "d")["f"].Permission, "644")
	same(t, "errors", w.Status(t).ErrorCount, 0)
}

// awaitBlocked waits until a process has slept in one system call for a while.
func awaitBlocked(t *testing.T, pid int) {
	t.Helper()
	var last string
	var repeats int
	eventually(t, "the process waits", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if repeats++; string(status) != last || !sleeping.Match(status) {
			last, repeats = string(status), 0
		}
		return repeats > 8
	})
}

var sleeping = regexp.MustCompile(`State:\s+[SD]`)
