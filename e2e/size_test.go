package e2e

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/decoders/formattest"
)

// endless is the size that the kernel holds for an unsized view.
const endless = 1 << 50

// sizeRules tests, one by one, the rules by which a view gets its size.
type sizeRules struct {
	*site
	specimen
}

func TestSize(t *testing.T) {
	t.Parallel()
	r := sizeRules{newSite(t, nil, "--metadata-ttl=1h"), newSpecimen(3, manyRecords)}
	t.Run("lookups never decode", r.testLookups)
	t.Run("stat decodes once", r.testStat)
	t.Run("listed programs", r.testListedPrograms)
	t.Run("shells", r.testShells)
	t.Run("sendfile", r.testSendfile)
	t.Run("sendfile after read", r.testSendfileAfterRead)
	t.Run("ls during sizing", r.testListingDuringSizing)
	t.Run("a size is kept", r.testSizeIsKept)
	t.Run("versions", r.testVersions)
	t.Run("stream", r.testStream)
	t.Run("exact sizes", r.testExactSizes)
}

// unread stores the specimen anew, and returns the name of its view.
func (r sizeRules) unread(t *testing.T) string {
	name := "part-" + rand.Text()
	r.put(t, tree{name: r.source})
	return name + ".jsonl"
}

func (r sizeRules) unreadStream(t *testing.T) string {
	return strings.TrimSuffix(r.unread(t), ".jsonl") + "@stream.jsonl"
}

func (r sizeRules) testLookups(t *testing.T) {
	view := r.unread(t)
	var cached unix.Statx_t
	fetched := r.fetched(t, func() {
		check(t, unix.Statx(unix.AT_FDCWD, r.Path(view), unix.AT_STATX_DONT_SYNC, unix.STATX_SIZE, &cached))
		must(os.ReadDir(r.Path(".views")))(t)
	})
	if fetched > len(r.source)/2 {
		t.Errorf("a lookup and a listing fetched %d bytes of %d", fetched, len(r.source))
	}
	same(t, "the kernel's own size", cached.Size, endless)
	same(t, "the size", sizeOf(t, r.Path(view)), len(r.view))
}

func (r sizeRules) testStat(t *testing.T) {
	view := r.unread(t)
	same(t, "the size", sizeOf(t, r.Path(view)), len(r.view))
	same(t, "bytes fetched by the read that follows", r.fetched(t, func() { r.expect(t, view, r.view) }), 0)
}

// peeks holds a command for each program that must not wait for the size.
func peeks() []string {
	return []string{
		`cat $1 | head -c 1`,
		`head -n 1 $1`, `head -5 $1`, `less $1 | head -c 1`, `more $1 </dev/null | head -c 1`, `grep -m 1 id $1`,
		`awk '{ print; exit }' $1`, `gawk '{ print; exit }' $1`, `mawk '{ print; exit }' $1`, `sed 1q $1`,
		`jq -n input $1`, `cut -c 1-200 $1 | head -c 1`, `ls -l $1`,
		`[ -s $1 ] && read -r line <$1 && echo $line`, `dash -c "[ -s $1 ] && echo full"`,
	}
}

func (r sizeRules) testListedPrograms(t *testing.T) {
	needPrograms(t, "less", "more", "gawk", "mawk", "jq", "dash")
	r.put(t, tree{"long": newSpecimen(4, 10*manyRecords).source})
	for _, peek := range peeks() {
		if result := attempt(t, shell(t, r.Dir, peek, "long.jsonl")); result.Stdout == "" {
			t.Errorf("%s: %+v", peek, result)
		}
		if r.isSized(t, "long.jsonl") {
			t.Fatalf("%s sized the view", peek)
		}
	}
	// grep skips the rest of its input with SEEK_END.
	same(t, "bytes left after grep", r.Shell(t, `{ grep id >/dev/null; cat; } <$1 | wc -c`, r.unread(t)), "0\n")

	view := r.unread(t)
	r.Shell(t, `ls -l $1`, view)
	var cached unix.Statx_t
	check(t, unix.Statx(unix.AT_FDCWD, r.Path(view), unix.AT_STATX_DONT_SYNC, unix.STATX_SIZE, &cached))
	same(t, "the kernel's own size after ls was told 0", cached.Size, endless)
}

func (r sizeRules) testShells(t *testing.T) {
	script := gzipOf(t, []byte("# settings\nanswer=42\n"))
	r.put(t, tree{"nothing.gz": gzipOf(t, nil), "bash.gz": script, "dash.gz": script})
	same(t, "[ -s ] on an empty view", r.Shell(t, `[ -s nothing.gz.txt ] || echo empty`), "empty\n")
	same(t, "source in bash", r.Shell(t, `source ./bash.gz.txt; echo "${answer-unset}"`), "42\n")
	r.put(t, tree{"awk.gz": gzipOf(t, []byte("# a program\nBEGIN { print 42 }\n"))})
	same(t, "a program for awk", r.Shell(t, `gawk -f awk.gz.txt; mawk -f awk.gz.txt`), "42\n42\n")
	same(t, ". in dash", r.Shell(t, `dash -c '. ./dash.gz.txt; echo $answer'`), "42\n")
}

func (r sizeRules) testSendfile(t *testing.T) {
	view := r.unread(t)
	sent, err := sendAll(t, openForTest(t, r.Path(view)))
	// Kernels differ in whether sendfile goes through the page cache.
	if refused := errors.Is(err, syscall.EINVAL) && len(sent) == 0; !refused && (err != nil || !bytes.Equal(sent, r.view)) {
		t.Errorf("an unsized view sent %d bytes and then %v, want EINVAL or all", len(sent), err)
	}
	sizeOf(t, r.Path(view))
	formattest.Equal(t, "a sized view", must(sendAll(t, openForTest(t, r.Path(view))))(t), r.view)
}

// testSendfileAfterRead looks each name up again in between, which renews the size that the kernel holds.
func (r sizeRules) testSendfileAfterRead(t *testing.T) {
	s := r.another("--metadata-ttl=0")
	s.Start(t)
	for _, header := range []int{1, 4096, 300_001, len(r.view) - 2, len(r.view) - 1, len(r.view)} {
		view := r.unread(t)
		got := s.Shell(t, `{ head -c $2; ls -l $1 >/dev/null; busybox cat; } <$1`, view, fmt.Sprint(header))
		formattest.Equal(t, fmt.Sprint("after ", header, " bytes"), []byte(got), r.view)
		formattest.Equal(t, "the page cache", s.Read(t, view), r.view)
		s.expect(t, view, r.view)
	}
}

// sendAll reads a file with sendfile alone.
func sendAll(t *testing.T, in *os.File) ([]byte, error) {
	out := must(os.CreateTemp(t.TempDir(), ""))(t)
	defer out.Close()
	for {
		if n, err := unix.Sendfile(int(out.Fd()), int(in.Fd()), nil, 1<<16); n <= 0 {
			return must(os.ReadFile(out.Name()))(t), err
		}
	}
}

func (r sizeRules) testListingDuringSizing(t *testing.T) {
	view := r.unread(t)
	same(t, "sized at first", r.isSized(t, view), false)
	blocked, release := r.hold("dn")
	defer release()
	end := make(chan string, 1)
	go func() { end <- fmt.Sprint(seekEnd(r.Path(view))) }()
	eventually(t, "sizing has begun", blocked)
	same(t, "views being sized", len(r.Status(t).Sizing), 1)
	same(t, "ls waited for the size", r.isSized(t, view), false)
	release()
	same(t, "SEEK_END", <-end, fmt.Sprint(len(r.view), nil))
}

// seekEnd waits for a view's size: in lseek or, before Linux 6.6, already in open.
func seekEnd(name string) (int64, error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Seek(0, io.SeekEnd)
}

// testSizeIsKept has no cache, so that only the node can know the size.
func (r sizeRules) testSizeIsKept(t *testing.T) {
	view := r.unread(t)
	s := r.another("--cache-memory=0", "--cache-disk=0", "--metadata-ttl=0")
	s.Start(t)
	sizeOf(t, s.Path(view))
	same(t, "the size that ls shows", strings.Fields(s.Shell(t, `ls -l $1`, view))[4], fmt.Sprint(len(r.view)))
	formattest.Equal(t, "the mapping", mapFile(t, openForTest(t, s.Path(view)), len(r.view))(), r.view)
	if fetched := s.fetched(t, func() { s.expect(t, view, r.view) }); fetched > len(r.source)/2 {
		t.Errorf("a second read fetched %d bytes, and so missed the page cache", fetched)
	}
}

func (r sizeRules) testVersions(t *testing.T) {
	for seed, records := range []int{100, 300, 50} {
		data := newSpecimen(seed, records)
		r.put(t, tree{"changing": data.source})
		for name, want := range (tree{"changing": data.source, "changing.jsonl": data.view}) {
			formattest.Equal(t, name, r.Read(t, name), want)
			r.expect(t, name, want)
		}
	}
}

func (r sizeRules) testStream(t *testing.T) {
	view := r.unreadStream(t)
	for range 2 {
		printed := r.Python(t, `import os, sys; assert os.path.isfile(sys.argv[1])
print(open(sys.argv[1]).read(), end="")`, view)
		formattest.Equal(t, "Python", []byte(printed), r.view)
	}
	r.put(t, tree{"huge": newSpecimen(4, 10*manyRecords).source})
	r.Python(t, `import os; os.stat("huge@stream.jsonl"); open("huge@stream.jsonl").readline()`)
	same(t, "Python sized it", r.isSized(t, "huge@stream.jsonl"), false)
	formattest.Equal(t, "Go", r.Read(t, view), r.view)
	same(t, "the size", sizeOf(t, r.Path(view)), len(r.view))
	for _, script := range []string{
		`tail -n +1 $1`, `tac $1 | tac`, `busybox cat $1`, `coreutils cat $1 | cat`, `grep "" $1`,
		`cp $1 $2/copy; cat $2/copy`, `[ -s $1 ] && cat $1`, `{ head -c 100; busybox cat; } <$1`,
	} {
		view := r.unreadStream(t)
		formattest.Equal(t, script, []byte(r.Shell(t, script, view, publicDir(t))), r.view)
	}
	view = r.unreadStream(t)
	same(t, "wc -c", r.Shell(t, `wc -c <$1`, view), fmt.Sprintln(len(r.view)))
	same(t, "seeking", r.Python(t, `import sys; print(open(sys.argv[1]).seekable())`, view), "False\n")
}

func (r sizeRules) testExactSizes(t *testing.T) {
	s := r.another("--exact-sizes")
	s.Start(t)
	for _, peek := range []string{`ls -l $1`, `grep -m 1 id $1`, `[ -s $1 ]`} {
		view := r.unread(t)
		if fetched := s.fetched(t, func() { s.Shell(t, peek, view) }); fetched < len(r.source) {
			t.Errorf("%s fetched %d bytes of %d", peek, fetched, len(r.source))
		}
		same(t, "the size that ls shows", strings.Fields(s.Shell(t, `ls -l $1`, view))[4], fmt.Sprint(len(r.view)))
	}
	view := r.unreadStream(t)
	same(t, "ls sized a @stream", s.isSized(t, view), false)
	s.Shell(t, `[ -s $1 ]`, view)
	same(t, "a shell sized a @stream", s.isSized(t, view), true)
}
