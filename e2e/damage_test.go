package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/decoders/formattest"
	"tuskfs/store/storetest"
	"tuskfs/vfs/statistics"
)

// A wreck is a file with one flipped bit, on a site.
type wreck struct {
	*site
	source, good []byte
	offset       int
}

func TestDamage(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	w := s.wreck(newSpecimen(10, manyRecords), 1500)
	t.Run("size and last byte", w.testSize)
	t.Run("tools fail", w.testTools)
	t.Run("page cache", w.testPageCache)
	t.Run("page cache, at the start of a page", s.wreckAtPage().testPageCache)
	t.Run("reports", w.testReports)
	t.Run("unparsable", w.testUnparsable)
	t.Run("remount", w.testRemount)
}

// wreck damages the record that follows a given one.
func (s *site) wreck(data specimen, lastWhole int) wreck {
	w := wreck{s, data.source, data.view[:data.viewEnds[lastWhole]], data.sourceEnds[lastWhole]}
	w.source[w.offset+40] ^= 1
	return w
}

func (s *site) wreckAtPage() wreck {
	for seed := 0; ; seed++ {
		data := newSpecimen(seed, manyRecords)
		at := slices.IndexFunc(data.viewEnds[:manyRecords-1], func(end int) bool { return end%os.Getpagesize() == 0 })
		if at >= 0 {
			return s.wreck(data, at)
		}
	}
}

func (w wreck) view(t *testing.T, name string) string {
	w.put(t, tree{name: w.source})
	return name + ".jsonl"
}

func (w wreck) expectDamage(t *testing.T, view string) {
	t.Helper()
	got, err := readUnsized(w.Path(view))
	formattest.Equal(t, view, got, w.good)
	same(t, "the error", errors.Unwrap(err), error(syscall.EIO))
}

func (w wreck) testSize(t *testing.T) {
	view := w.view(t, "size")
	w.expectDamage(t, view)
	same(t, "the size", sizeOf(t, w.Path(view)), len(w.good)+1)
	w.expectDamage(t, view)
	_, err := openForTest(t, w.Path(view)).ReadAt(make([]byte, 1), int64(len(w.good)))
	same(t, "the last byte", errors.Unwrap(err), error(syscall.EIO))
}

func (w wreck) testTools(t *testing.T) {
	for i, script := range []string{
		`cat $1`, `grep -c id $1`, `tail -n 1 $1`, `tac $1`, `wc -l $1`, `cp $1 $2`, `tar cf $2/x $1`, `rsync $1 $2`,
		`busybox cat $1`, `rg -c id $1`, `rg --mmap -c id $1`, `jq .id $1`,
		`$3 -c "import shutil; shutil.copyfile('$1', '$2/x')"`,
	} {
		view := w.view(t, fmt.Sprint("tool", i))
		for _, when := range []string{"first", "second"} {
			result := attempt(t, shell(t, w.Dir, script, view, publicDir(t), formattest.Python(t)))
			if result.Code == 0 || result.Code == 127 {
				t.Errorf("%s, the %s time: exit status %d: %s", script, when, result.Code, result.Stderr)
			}
		}
	}
}

func (w wreck) testPageCache(t *testing.T) {
	view := w.view(t, fmt.Sprint("cached", len(w.good)))
	file := openForTest(t, w.Path(view))
	size, page := int(must(file.Stat())(t).Size()), os.Getpagesize()
	sent, err := sendAll(t, file)
	same(t, "sendfile", err, error(syscall.EIO))
	formattest.Equal(t, "sendfile", sent, w.good[:min(len(sent), len(w.good))])

	lastPage := len(w.good) / page * page
	for _, sharing := range []int{unix.MAP_SHARED, unix.MAP_PRIVATE} {
		mapped := must(unix.Mmap(int(openForTest(t, w.Path(view)).Fd()), 0, size, unix.PROT_READ, sharing))(t)
		// This reports the SIGBUS that touching the page would raise.
		same(t, "mapping the last page", unix.Madvise(mapped[lastPage:], unix.MADV_POPULATE_READ), error(syscall.EFAULT))
		check(t, unix.Madvise(mapped[:lastPage], unix.MADV_POPULATE_READ))
		formattest.Equal(t, "the pages before it", mapped[:lastPage], w.good[:lastPage])
		check(t, unix.Munmap(mapped))
	}
}

func (w wreck) testReports(t *testing.T) {
	view := w.view(t, "reported")
	w.Read(t, "reported.info.json")
	w.expectDamage(t, view)
	cause := fmt.Sprintf("bad checksum at byte %d", w.offset)
	named := "/reported: " + cause

	if !slices.ContainsFunc(w.Status(t).Errors, func(p statistics.Problem) bool { return strings.Contains(p.Cause, named) }) {
		t.Errorf("the status lacks %q: %+v", named, w.Status(t).Errors)
	}
	same(t, "the log names it", strings.Contains(w.Log(t), named), true)
	var info struct{ Error string }
	check(t, json.Unmarshal(w.Read(t, "reported.info.json"), &info))
	if !strings.Contains(info.Error, cause) {
		t.Errorf("info.json says %q, want %q", info.Error, cause)
	}
	cat := attempt(t, command(t, binary(t), "cat", w.hdfs.URL(w.remote(view))))
	formattest.Equal(t, "tuskfs cat", []byte(cat.Stdout), w.good)
	if cat.Code != 1 || !strings.Contains(cat.Stderr, named) {
		t.Errorf("tuskfs cat: exit status %d: %s", cat.Code, cat.Stderr)
	}
}

func (w wreck) testUnparsable(t *testing.T) {
	junk := storetest.Data(1, 5000)
	files := tree{"text": []byte("plain words\n")}
	for _, magic := range []string{"PAR1", "ORC", "Obj\x01", "SEQ\x06"} {
		files[fmt.Sprintf("magic-%.3s", magic)] = append([]byte(magic), junk...)
	}
	for _, ext := range []string{"parquet", "orc", "avro", "seq", "tfrecord"} {
		files["junk."+ext] = junk
	}
	w.put(t, files)
	for name := range files {
		want := syscall.EIO
		if name == "text" {
			want = syscall.ENOENT
		}
		_, err := os.ReadFile(w.Path(name + ".jsonl"))
		same(t, name, errors.Unwrap(err), error(want))
	}
}

func (w wreck) testRemount(t *testing.T) {
	view := w.view(t, "remounted")
	w.site = w.another()
	w.Start(t)
	for range 2 {
		same(t, "the size", sizeOf(t, w.Path(view)), len(w.good)+1)
		w.expectDamage(t, view)
		w.Remount(t)
	}
}
