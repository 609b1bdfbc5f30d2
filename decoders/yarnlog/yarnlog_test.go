package yarnlog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/internal/memtest"
)

const application = "application_1706572800000_0001"

var suite = formattest.Suite{Format: Format}

func TestCorpus(t *testing.T) { suite.Run(t) }

func FuzzLogs(f *testing.F) { suite.Fuzz(f) }

// FuzzCursor resumes from cursors that no scan made.
func FuzzCursor(f *testing.F) {
	src := formattest.Source(formattest.ReadFile(f, "testdata/tfile-gz"))
	file := formattest.Must(open(src))
	f.Add([]byte(format.Cursor(nil).Append(0, 0, 0, 200, 50, 1, 20, 1, 1, 'c', 'l', 0, 0)))
	f.Fuzz(func(t *testing.T, cursor []byte) {
		s, err := file.Scan(src, format.Request{}, cursor)
		for err == nil {
			_, err = s.Next()
		}
		if !isEOF(err) && !format.IsDamage(err) && !errors.Is(err, format.ErrCursor) {
			t.Fatal(err)
		}
	})
}

// writeLogs fills a folder as a NodeManager's containers would, and returns each log's JSON lines.
func writeLogs(t *testing.T, dir string) map[logName][]byte {
	random, views := rand.New(rand.NewPCG(1, 2)), map[logName][]byte{}
	for i, lines := range []int{3, 0, 150_000, 1, 900, 40, 9000, 7, 7, 5000, 5000} {
		container := fmt.Sprintf("container_1706572800000_0001_01_%06d", i+1)
		for log, count := range map[string]int{"stderr": lines, "stdout": lines / 20, "gc-😀.log": min(lines, 2)} {
			var text []byte
			for n := range count {
				line := fmt.Sprintf("%d INFO \"task\" 堆 %x", n, random.Uint64())
				line = strings.Repeat(line, map[int]int{0: 1, 1: 0, 2: 5000}[min(n%60_000, 3)%3])
				text = append(append(text, line...), []string{"\n", "\r\n"}[i%2]...)
				record := formattest.Must(json.Marshal(struct {
					Container string `json:"container"`
					Log       string `json:"log"`
					Line      string `json:"line"`
				}{container, log, line}))
				views[logName{container, log}] = append(append(views[logName{container, log}], record...), '\n')
			}
			if count > 2 && log == "stdout" {
				text = bytes.TrimRight(text, "\r\n")
			}
			path := filepath.Join(dir, application, container, log)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return views
}

func byLog(view []byte) map[logName][]byte {
	views := map[logName][]byte{}
	for line := range bytes.Lines(view) {
		parts := bytes.SplitN(line, []byte{'"'}, 9)
		name := logName{string(parts[3]), string(parts[7])}
		views[name] = append(views[name], line...)
	}
	return views
}

func TestYARNsOwnWriters(t *testing.T) {
	classpath, logs, out := formattest.Classpath(t), t.TempDir(), t.TempDir()
	want := writeLogs(t, logs)
	styles := []string{"tfile-none", "tfile-gz", "ifile-none", "ifile-gz-rolling"}
	java := []string{"-XX:TieredStopAtLevel=1", "-cp", classpath, "testdata/Aggregate.java"}
	t.Setenv("LC_ALL", "C.UTF-8")
	formattest.Output(t, "java", slices.Concat(java, []string{logs, out}, styles)...)
	for _, style := range styles {
		t.Run(style, func(t *testing.T) {
			data := formattest.ReadFile(t, formattest.Must(filepath.Glob(filepath.Join(out, style, "*", "node*")))[0])
			view := formattest.Must(formattest.JSON(Format, formattest.Source(data), format.Request{}))
			got := byLog(view)
			for name := range want {
				formattest.Equal(t, fmt.Sprint(name), got[name], want[name])
			}
			if len(got) != len(want) {
				t.Errorf("there are %d logs of %d", len(got), len(want))
			}
			if cursorsInsideBlocks(t, data) == 0 {
				t.Error("a seek into the large log would start at its beginning")
			}
			if style == "tfile-gz" || style == "ifile-none" {
				suite.Verify(t, data)
			}
		})
	}
}

func cursorsInsideBlocks(t *testing.T, data []byte) (count int) {
	err := formattest.EachSplit(Format, formattest.Source(data), format.Request{}, func(s formattest.Split) error {
		if len(s.Cursor) > 40 && s.Row > 50_000 {
			count++
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func view(data []byte, req format.Request) ([]byte, error) {
	return formattest.JSON(Format, formattest.Source(data), req)
}

func TestRoundWithoutItsIndex(t *testing.T) {
	data := formattest.ReadFile(t, "testdata/ifile-gz-rolling")
	want := formattest.ReadFile(t, "testdata/ifile-gz-rolling.expected.jsonl")
	for _, size := range []int{1, 4<<10 - 10, 100_000} {
		growing := append(slices.Clip(data), make([]byte, size)...)
		got, err := view(growing, format.Request{})
		if formattest.Equal(t, "the indexed logs", got, want); !errors.Is(err, format.ErrTruncated) {
			t.Errorf("%d more bytes give %v", size, err)
		}
		for path, want := range map[string]bool{"/logs/" + application + "/node_8041": true, "/copy/node_8041": false} {
			if got := formattest.Must(isIFile(path, growing, formattest.Source(growing))); got != want {
				t.Errorf("%s is an IFile: %v", path, got)
			}
		}
	}
}

func TestIndexThatForgotEarlierRounds(t *testing.T) {
	first := formattest.ReadFile(t, "testdata/ifile-none")
	empty := slices.Concat([]byte("\n"+javaMagic+"\x73\x72\x00\x10$IndexedLogsMeta12345678\x02\x00\x01"),
		[]byte("L\x00\x0ccompressName\x70\x78\x70\x74\x00\x04none"))
	got, err := view(slices.Concat(first, empty, []byte{0, 0, 0, byte(len(empty) - 1)}, first[:idSize]), format.Request{})
	formattest.Equal(t, fmt.Sprint(err), got, formattest.ReadFile(t, "testdata/ifile-none.expected.jsonl"))
}

func TestSalvageSkipsOneBlock(t *testing.T) {
	data := formattest.ReadFile(t, "testdata/ifile-gz-rolling")
	whole := formattest.Must(view(data, format.Request{}))
	blocks := formattest.Must(open(formattest.Source(data))).(*file).blocks
	damaged := blocks[slices.IndexFunc(blocks, func(b block) bool { return b.size > 0 })]
	data[damaged.Start] ^= 0xff
	if _, err := view(data, format.Request{}); !errors.Is(err, format.ErrMalformed) {
		t.Errorf("the error is %v", err)
	}
	var reports []int64
	req := format.Request{Salvage: func(e *format.Error) { reports = append(reports, e.Offset) }}
	got := byLog(formattest.Must(view(data, req)))
	if !slices.Equal(reports, []int64{damaged.Start}) || len(got) != len(byLog(whole))-1 || got[damaged.name] != nil {
		t.Errorf("damage is reported at %v, and %d logs are left", reports, len(got))
	}
}

func TestOtherTFilesAreNamed(t *testing.T) {
	data := bytes.Replace(formattest.ReadFile(t, "testdata/tfile-none"), []byte(versionKey), []byte("ANOTHER"), 1)
	if _, err := view(data, format.Request{}); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("the error is %v", err)
	}
}

// endless is a file that repeats one line.
type endless struct{ format.Source }

func (endless) ReadAt(p []byte, offset int64) (int, error) {
	for i := range p {
		p[i] = "a line of a log\n"[(offset+int64(i))%16]
	}
	return len(p), nil
}

func TestHugeLogTakesLittleMemory(t *testing.T) {
	huge := block{size: 8 << 30}
	huge.End = huge.size
	s := formattest.Must((&file{blocks: []block{huge}}).Scan(endless{}, format.Request{}, nil))
	var rows int64
	allocated := memtest.Allocated(func() {
		for range 8 {
			rows += formattest.Must(s.Next()).Rows
		}
	})
	if rows == 0 || allocated > 64<<20 {
		t.Errorf("%d lines take %d bytes", rows, allocated)
	}
}

func TestVLong(t *testing.T) {
	for text, want := range map[string]int64{
		"\x7f": 127, "\xe0": -32, "\xcc\x80": 128, "\xcb\xdf": -33, "\xa8\x14\x00": 5120, "\x98\x00\x00": -1 << 20,
		"\x90\x10\x00\x00": 1 << 20, "\x83\xf0\x00\x00\x00": -1 << 28, "\x84\x02\x00\x00\x00\x01": 1<<33 + 1,
	} {
		if in := fieldsOf([]byte(text)); in.vlong() != want || in.err != nil {
			t.Errorf("%q is not %d: %v", text, want, in.err)
		}
	}
	in := fieldsOf([]byte("\x84\x02"))
	if in.vlong(); !errors.Is(in.err, io.ErrUnexpectedEOF) {
		t.Errorf("a short number gives %v", in.err)
	}
}
