package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestCatGivesTheCauseInsideAMount(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	w := s.wreck(newSpecimen(11, 20), 9)
	s.put(t, tree{"dir/sound": newSpecimen(11, 20).source, "dir/damaged": w.source})
	writable := s.another("--write")
	writable.Start(t)
	for name, cause := range map[string]string{
		"damaged.jsonl": "bad checksum at byte", "damaged@.jsonl": "bad checksum at byte",
		"sound@cols=ID.csv": "there is no column", "sound@col=id.csv": "there is no such option",
	} {
		for _, mounted := range []*site{s, writable} {
			told := attempt(t, shell(t, mounted.Path("dir"), `tuskfs cat "$1"`, name))
			if told.Code != 1 || !strings.Contains(told.Stderr, cause) {
				t.Errorf("tuskfs cat %s in a mount with %v: exit status %d: %s", name, mounted.Flags, told.Code, told.Stderr)
			}
		}
	}
}

func TestTailFailsWhenItCannotFollowAView(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil, "--metadata-ttl=100ms")
	first, second := gzipOf(t, []byte("one\n")), gzipOf(t, []byte("two\n"))
	writer := s.hdfs.Create(t, s.remote("flushed.gz"), 1<<20)
	defer writer.Close(t)
	writer.Flush(t, first)
	s.put(t, tree{"appended.gz": first})
	sizeOf(t, s.Path("appended.gz.txt")) // tail then reads it through the page cache
	for name, grow := range map[string]func(){
		"flushed.gz":  func() { writer.Flush(t, second) },
		"appended.gz": func() { s.hdfs.Append(t, s.remote("appended.gz"), second) },
	} {
		followed := must(os.Create(filepath.Join(t.TempDir(), "followed")))(t)
		tail := command(t, "timeout", fmt.Sprint(patience.Seconds()), "tail", "-fs0.1", s.Path(name+".txt"))
		tail.Stdout = followed
		wait := launch(t, tail)
		eventually(t, "tail has printed", func() bool { return sizeOf(t, followed.Name()) == len("one\n") })
		time.Sleep(300 * time.Millisecond) // for a few of its polls
		same(t, "tail failed before the file grew", strings.Contains(s.Log(t), "path=/"+name), false)
		grow()
		if result := wait(); result.Code != 1 || !strings.Contains(result.Stderr, "Stale file handle") {
			t.Errorf("%s: %+v", name, result)
		}
		check(t, followed.Close())
	}
}
