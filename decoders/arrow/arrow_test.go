package arrow

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/record"
)

var (
	suite = formattest.Suite{Format: Format}
	seeds = flag.Int("seeds", 16, "how many tables TestRandomTables tries")
)

func TestCorpus(t *testing.T) { suite.Run(t) }

func FuzzArrow(f *testing.F) { suite.Fuzz(f) }

// TestRandomTables reads what pyarrow and polars write for random schemas, values and settings.
func TestRandomTables(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	formattest.Output(t, formattest.Python(t), "testdata/write.py", dir, "0", strconv.Itoa(*seeds))
	cases := formattest.Cases(t, dir)
	if len(cases) != *seeds {
		t.Fatalf("got %d files, want %d", len(cases), *seeds)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			view, err := formattest.JSON(Format, formattest.Source(c.Data(t)), format.Request{})
			if c.Check(t, view, err); len(view) < 200_000 {
				suite.Verify(t, c.Data(t))
			} else if !match(c.Data(t)[:format.HeadSize]) {
				t.Error("Match refuses the file")
			}
		})
	}
}

// A meter counts the bytes that are read of a Source.
type meter struct {
	format.Source
	bytes atomic.Int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	m.bytes.Add(int64(len(p)))
	return m.Source.ReadAt(p, offset)
}

// TestLargeBatch checks that a batch which is too large to fetch at once is read only where rows are wanted.
func TestLargeBatch(t *testing.T) {
	t.Parallel()
	const rows, script = 20_000, `import sys, pyarrow as pa, pyarrow.feather
table = pa.table({"id": range(20_000), "text": [f"{i:01000}" for i in range(20_000)]})
pa.feather.write_feather(table, sys.argv[1], compression="uncompressed")`
	path := filepath.Join(t.TempDir(), "large.arrow")
	formattest.Output(t, formattest.Python(t), "-c", script, path)
	src := &meter{Source: formattest.Source(formattest.ReadFile(t, path))}
	var want []byte
	for i := rows - 500; i < rows; i++ {
		want = fmt.Appendf(want, `{"id":%d,"text":"%01000d"}`+"\n", i, i)
	}
	formattest.Equal(t, "the end", formattest.Must(formattest.JSON(Format, src, format.Request{SkipRows: rows - 500})), want)
	if read := src.bytes.Load(); read > 2<<20 {
		t.Errorf("500 rows took %d bytes", read)
	}
	src.bytes.Store(0)
	err := formattest.EachSplit(Format, src, format.Request{}, func(split formattest.Split) error {
		return split.Decode(record.Discard)
	})
	if read := src.bytes.Load(); err != nil || read > 21e6 {
		t.Errorf("all rows took %d bytes: %v", read, err)
	}
}

func TestInfo(t *testing.T) {
	file := formattest.Must(Format.Open(formattest.Source(formattest.ReadFile(t, "testdata/layouts.arrow"))))
	schema := string(formattest.Must(json.Marshal(file.Info().Schema)))
	for _, want := range []string{
		`{"name":"zoned","type":"timestamp[s, tz=Asia/Tokyo]"}`,
		`{"name":"coded","type":"list","dictionary":true,"fields":[{"name":"item","type":"int64"}]}`,
	} {
		if !strings.Contains(schema, want) {
			t.Errorf("the schema lacks %s: %s", want, schema)
		}
	}
}

func TestSalvageSkipsABatch(t *testing.T) {
	data := formattest.ReadFile(t, "testdata/deltas.arrow")
	f := formattest.Must(Format.Open(formattest.Source(data))).(*file)
	second, _, _ := f.message(formattest.Source(data), f.dictionaryCount+1)
	data[second.buffers[1].Start+8] ^= 1
	view, err := formattest.JSON(Format, formattest.Source(data), format.Request{})
	lines := func(letter string) []byte { return bytes.Repeat([]byte(`{"v":"`+letter+`"}`+"\n"), 9000) }
	if formattest.Equal(t, "the view", view, lines("a")); !errors.Is(err, format.ErrMalformed) {
		t.Errorf("the error is %v", err)
	}
	reports := 0
	view, err = formattest.JSON(Format, formattest.Source(data), format.Request{Salvage: func(*format.Error) { reports++ }})
	if formattest.Equal(t, "the salvaged view", view, slices.Concat(lines("a"), lines("c"))); err != nil || reports != 1 {
		t.Errorf("salvaging gives %d reports and %v", reports, err)
	}
}

// TestAbsurdCounts puts a huge number at each position of small files. None may cost much memory, or panic.
func TestAbsurdCounts(t *testing.T) {
	errEnough := errors.New("enough")
	for _, name := range []string{"layouts-zstd.arrows", "polars.arrow", "version1.feather"} {
		original := formattest.ReadFile(t, "testdata/"+name)
		for at := 0; at+4 <= len(original); at += 4 {
			data := slices.Clone(original)
			binary.LittleEndian.PutUint32(data[at:], 900<<20)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := formattest.EachSplit(Format, formattest.Source(data), format.Request{}, func(split formattest.Split) error {
				return errors.Join(split.Decode(record.Discard), errEnough)
			})
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; used > 64<<20 {
				t.Fatalf("%s, changed at %d, took %d bytes: %v", name, at, used, err)
			}
		}
	}
}
