package e2e

// Some programs and system calls go by a file's size, and so may never read up to the end or the error.

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/decoders/formattest"
)

// A kernelCopy copies some bytes from an offset without passing them through the process.
type kernelCopy func(t *testing.T, in, out *os.File, offset *int64) (int, error)

func kernelCopies() map[string]kernelCopy {
	const step = 1 << 16
	return map[string]kernelCopy{
		"sendfile": func(_ *testing.T, in, out *os.File, offset *int64) (int, error) {
			return unix.Sendfile(int(out.Fd()), int(in.Fd()), offset, step)
		},
		"copy_file_range": func(_ *testing.T, in, out *os.File, offset *int64) (int, error) {
			return unix.CopyFileRange(int(in.Fd()), offset, int(out.Fd()), nil, step, 0)
		},
		"splice": func(t *testing.T, in, out *os.File, offset *int64) (int, error) {
			r, w, err := os.Pipe()
			check(t, err)
			defer r.Close()
			n, err := unix.Splice(int(in.Fd()), offset, int(w.Fd()), nil, step/2, 0)
			check(t, w.Close())
			must(out.Write(must(io.ReadAll(r))(t)))(t)
			return int(n), err
		},
	}
}

// The tests that write to a mount are not parallel: see write_test.go.
func TestCopiesInTheKernel(t *testing.T) {
	data := newSpecimen(5, manyRecords)
	s := newSite(t, nil, "--write")
	for name, copySome := range kernelCopies() {
		t.Run(name, func(t *testing.T) {
			for _, start := range []int{0, 1, 4096, 300_001, len(data.view) - 1} {
				source := fmt.Sprint(name, start)
				s.put(t, tree{source: data.source})
				in := openForTest(t, s.Path(".views/"+source+".jsonl"))
				expect := func(when string) {
					got, err := copySome.toEnd(t, in, s.Path("out"), int64(start))
					if (err == nil || when != "unsized") && !bytes.Equal(got, data.view[start:]) {
						t.Errorf("from %d, %s: %d bytes of %d, and then %v", start, when, len(got), len(data.view)-start, err)
					}
				}
				expect("unsized")
				s.Shell(t, `stat "$1"`, in.Name())
				expect("sized by another")
				must(in.Stat())(t)
				expect("sized")
			}
		})
	}
	// cat is told the size 0, and uses copy_file_range within a mount.
	s.put(t, tree{"cat": data.source})
	counters := s.Shell(t, `cat .views/cat.jsonl /proc/self/io > out; tail -n 7 out`)
	formattest.Equal(t, "cat", s.Read(t, "out"), append(data.view, counters...))
	var read, written, reads int
	must(fmt.Sscanf(counters, "rchar: %d\nwchar: %d\nsyscr: %d", &read, &written, &reads))(t)
	if reads > 100 {
		t.Errorf("cat took %d calls for %d bytes", reads, read)
	}
}

// toEnd copies to a new file until the end or an error, and gives up if that takes many calls.
func (copySome kernelCopy) toEnd(t *testing.T, in *os.File, target string, offset int64) (copied []byte, err error) {
	out := must(os.Create(target))(t)
	for calls, n := 0, 1; n > 0 && calls < 100; calls++ {
		n, err = copySome(t, in, out, &offset)
	}
	check(t, out.Close())
	return must(os.ReadFile(target))(t), err
}

func TestMappings(t *testing.T) {
	data := newSpecimen(6, manyRecords)
	s := newSite(t, tree{"fstat": data.source, "stat": data.source, "file": []byte("old bytes")}, "--write")
	t.Run("view", func(t *testing.T) {
		view := openForTest(t, s.Path(".views/fstat.jsonl"))
		formattest.Equal(t, "after fstat", mapFile(t, view, int(must(view.Stat())(t).Size()))(), data.view)
		view = openForTest(t, s.Path(".views/stat.jsonl"))
		formattest.Equal(t, "after stat", mapFile(t, view, sizeOf(t, view.Name()))(), data.view)
	})
	t.Run("overwrite", func(t *testing.T) {
		content := mapFile(t, openForTest(t, s.Path("file")), len("old bytes"))
		same(t, "a mapped file", string(content()), "old bytes")
		writer := must(os.OpenFile(s.Path("file"), os.O_WRONLY, 0))(t)
		defer writer.Close()
		for _, word := range []string{"new", "odd"} {
			must(writer.WriteAt([]byte(word), 0))(t)
			same(t, "after an overwrite", string(content()), word+" bytes")
		}
	})
}

// mapFile maps a file until the end of the test, and returns the function that copies the mapping.
func mapFile(t *testing.T, f *os.File, size int) (content func() []byte) {
	mapped := must(unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED))(t)
	t.Cleanup(func() { check(t, unix.Munmap(mapped)) })
	return func() []byte {
		// A write takes a bad page for an error, where copy would raise SIGBUS.
		name := filepath.Join(t.TempDir(), "copy")
		check(t, os.WriteFile(name, mapped, 0o600))
		return must(os.ReadFile(name))(t)
	}
}

func TestToolsThatTrustTheSizeOfADamagedView(t *testing.T) {
	t.Parallel()
	needPrograms(t, "node", "coreutils", "busybox")
	s := newSite(t, nil)
	large, small := s.wreck(newSpecimen(7, 6*manyRecords), 5*manyRecords), s.wreck(newSpecimen(8, 9), 5)
	for i, script := range []string{
		`head -n -1 $1`, `head -c -1 $1`, `head -c -9 <$1`, `coreutils head -n -1 $1`, `coreutils tac $1`,
		`busybox tail -n 1 $1`, `tail -c 5 $1`, `node -e 'fs.copyFileSync(...process.argv.slice(1))' $1 $2/copy`,
		`node -e 'fs.readFileSync(process.argv[1])' $1`,
	} {
		for _, w := range []wreck{large, small} {
			view := w.view(t, fmt.Sprint(i, "-", len(w.good)))
			for _, when := range []string{"first", "second"} {
				if result := attempt(t, shell(t, s.Dir, script, view, publicDir(t))); result.Code == 0 {
					t.Errorf("%s succeeds on %d good bytes, the %s time", script, len(w.good), when)
				}
			}
		}
	}
}

func TestToolsOnAStream(t *testing.T) {
	t.Parallel()
	needPrograms(t, "node", "rg", "rsync")
	data, plain := newSpecimen(9, manyRecords), t.TempDir()
	s := newSite(t, nil)
	mayFail := []tool{
		{"tarfile", `$PY -c "import tarfile; tarfile.open('$TMP/t', 'w').add('$F')" && tar xOf $TMP/t`},
		{"getsize", `$PY -c "import os; print(open('$F').read(os.path.getsize('$F')))"`},
	}
	mustWork := []tool{
		{"node", `node -e "fs.copyFileSync('$F', '$TMP/copy')" && cat $TMP/copy`},
		{"rg", `rg -c row $F`}, {"wc", `wc $F | tr -s ' ' | sed 's/^ //'`},
		{"chunks", `$PY -c "import pandas; print(sum(map(len, pandas.read_json('$F', lines=True, chunksize=99))))"`},
	}
	for _, tool := range sizingTools() {
		switch tool.name {
		case "tar", "rsync", "cp", "cmp", "split", "copyfile":
			mustWork = append(mustWork, tool)
		case "mmap", "duckdb", "polars":
			mayFail = append(mayFail, tool)
		}
	}
	view := strings.Replace(toolView, ".jsonl", "@stream.jsonl", 1)
	check(t, os.WriteFile(filepath.Join(plain, view), data.view, 0o644))
	for i, tool := range append(mustWork, mayFail...) {
		t.Run(tool.name, func(t *testing.T) {
			s.put(t, tree{tool.name + "/" + toolSource: data.source})
			try := func(dir string) outcome {
				cmd := toolCommand(t, tool, dir)
				cmd.Env = append(cmd.Env, "F="+view, "PLAIN="+filepath.Join(plain, view))
				return attempt(t, cmd)
			}
			if got := try(s.Path(tool.name)); got.Code == 0 || i < len(mustWork) {
				want := try(plain)
				same(t, "the exit status, with "+got.Stderr+want.Stderr, [2]int{got.Code, want.Code}, [2]int{})
				formattest.Equal(t, "the output", []byte(got.Stdout), []byte(want.Stdout))
			}
		})
	}
}
