package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tuskfs/decoders/formattest"
	"tuskfs/mount"
)

func demoData(t testing.TB) string {
	return filepath.Join(formattest.Root(t), "cmd/tuskfs/internal/demo/data")
}

// checkTour fails the test unless the demo's output has a record of each format.
func checkTour(t *testing.T, output string) {
	t.Helper()
	mentions(t, output,
		`train/part-00000.tfrecord.jsonl:{"city":["北京"],"label":[0],"scores":[0.5,0.45,0.65]}`,
		`counts/part-00000.jsonl:{"key":"北京","value":867}`,
		`part-00000.parquet.jsonl:{"id":2,"city":"北京","amount":65.44}`,
		`part-00000.avro.jsonl:{"time":"2024-01-30T09:07:00Z","action":"view","city":"北京"}`,
		`part-00000.orc.jsonl:{"city":"北京","opened":2011,"sells":["books","tea"]}`,
		"part-00000.gz.txt:09:05 GET /shops/北京 200",
		"item,code,left\ntea,007,12\nbooks,010,40\nitem,code,left\n", "events/all-parts.parquet",
		"id,city,amount,dt\n1,Oslo,83.78,2024-01-30\n")
}

// runAdvice runs the indented lines of the demo's last words, as a user would paste them.
const runAdvice = `
	advice=$(sed -n '/^Try next/,$s/^  //p' <<<"$tour")
	(eval "$(sed '$d; s/^less/cat/' <<<"$advice")")
	eval "$(tail -n 1 <<<"$advice")"`

func TestDemo(t *testing.T) {
	t.Parallel()
	needFUSE(t)
	temp := publicDir(t)
	inTemp := func(script string, args ...string) *exec.Cmd {
		cmd := shell(t, temp, script, args...)
		cmd.Env = append(cmd.Env, "TMPDIR="+temp)
		return cmd
	}
	for _, dir := range []string{"tuskfs-demo", "it's $here"} {
		clearAfterTest(t, filepath.Join(temp, dir))
	}

	// The program's file goes while its daemon runs, as under go run.
	first := succeed(t, inTemp(`cp "$1" copy; ./copy demo; rm copy`, binary(t)))
	checkTour(t, first)
	again := succeed(t, inTemp(`tour=$(tuskfs demo); echo "$tour"`+runAdvice))
	checkTour(t, again)
	mentions(t, again, "city,sells\nOslo,", `"format": "sequencefile"`)
	checkTour(t, succeed(t, inTemp(`tour=$(tuskfs demo "$1"); echo "$tour"`+runAdvice, "it's $here")))
	same(t, "what is left", len(must(os.ReadDir(temp))(t)), 0)

	succeed(t, inTemp(`tuskfs demo`))
	dead := &daemon{Dir: filepath.Join(temp, "tuskfs-demo")}
	check(t, syscall.Kill(dead.Status(t).PID, syscall.SIGKILL))
	eventually(t, "the mount is dead", func() bool {
		_, err := mount.ReadStatus(dead.Dir)
		return err != nil
	})
	checkTour(t, succeed(t, inTemp(`tuskfs demo; tuskfs unmount tuskfs-demo`)))
}

// TestDemoWithoutHome has an ordinary user with no home run the demo while root's is mounted.
func TestDemoWithoutHome(t *testing.T) {
	t.Parallel()
	temp := publicDir(t)
	output := succeed(t, isolated(t, temp, `
		export TMPDIR=$PWD
		tuskfs demo >/dev/null
		trap 'tuskfs unmount tuskfs-demo; echo "left: $(ls)."' EXIT
		as_nobody env -u XDG_CACHE_HOME HOME=/nonexistent bash -ec "$1"`, `tour=$(tuskfs demo); echo "$tour"`+runAdvice))
	checkTour(t, output)
	mentions(t, output, "tuskfs-demo-65534", "left: .")
	same(t, "errors", strings.Contains(output, "tuskfs:"), false)
}
