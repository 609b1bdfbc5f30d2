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
		for i, start := range []int{0, 1, 4096, 300_001, len(data.view) - 1} {
			source := fmt.Sprint(name, i)
			s.put(t, tree{source: data.source})
			in := openForTest(t, s.Path(".views/"+source+".jsonl"))
			for _, when := range []string{"unsized", "sized by another", "sized"} {
				out := must(os.Create(s.Path("out")))(t)
				offset, calls, n, err := int64(start), 0, 1, error(nil)
				for ; n > 0 && calls < 100; calls++ {
					n, err = copySome(t, in, out, &offset)
				}
				check(t, out.Close())
				if got := s.Read(t, "out"); (err == nil || when != "unsized") && !bytes.Equal(got, data.view[start:]) {
					t.Errorf("%s from %d, %s: %d bytes of %d in %d calls, and then %v",
						name, start, when, len(got), len(data.view)-start, calls, err)
				}
				if when == "unsized" {
					s.Shell(t, `stat "$1"`, in.Name())
				} else {
					must(in.Stat())(t)
				}
			}
		}
	}
}

func TestMappings(t *testing.T) {
	data := newSpecimen(6, manyRecords)
	s := newSite(t, tree{"fstat": data.source, "stat": data.source, "file": []byte("old bytes")}, "--write")
	mapAll := func(f *os.File, size int) []byte {
		mapped := must(unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED))(t)
		t.Cleanup(func() { check(t, unix.Munmap(mapped)) })
		return mapped
	}
	// A write to a file takes a bad page for an error, where a copy would raise SIGBUS.
	copyOf := func(mapped []byte) []byte {
		name := filepath.Join(t.TempDir(), "copy")
		check(t, os.WriteFile(name, mapped, 0o600))
		return must(os.ReadFile(name))(t)
	}
	view := openForTest(t, s.Path(".views/fstat.jsonl"))
	formattest.Equal(t, "after fstat", copyOf(mapAll(view, int(must(view.Stat())(t).Size()))), data.view)
	view = openForTest(t, s.Path(".views/stat.jsonl"))
	formattest.Equal(t, "after stat", copyOf(mapAll(view, sizeOf(t, view.Name()))), data.view)

	mapped := mapAll(openForTest(t, s.Path("file")), len("old bytes"))
	same(t, "a mapped file", string(copyOf(mapped)), "old bytes")
	s.Shell(t, `printf new | dd of=file conv=notrunc status=none`)
	same(t, "after an overwrite", string(copyOf(mapped)), "new bytes")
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
