package orc

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/internal/columnar"
)

var suite = formattest.Suite{Format: Format}

func view(data []byte, req format.Request) (string, error) {
	lines, err := formattest.JSON(Format, formattest.Source(data), req)
	return string(lines), err
}

func fixture(tb testing.TB, name string) []byte {
	tb.Helper()
	return formattest.ReadFile(tb, "testdata/"+name)
}

func TestCorpus(t *testing.T) { suite.Run(t) }

// TestRandomTables reads what pyarrow writes for random schemas, values and settings.
func TestRandomTables(t *testing.T) {
	t.Parallel()
	const seeds = 40
	dir := t.TempDir()
	formattest.Output(t, formattest.Python(t), "testdata/random_orc.py", dir, "0", strconv.Itoa(seeds))
	cases := formattest.Cases(t, dir)
	if len(cases) != seeds {
		t.Fatalf("got %d files, want %d", len(cases), seeds)
	}
	for i, c := range cases {
		lines, err := view(c.Data(t), format.Request{})
		if c.Check(t, []byte(lines), err); i%4 == 0 {
			suite.Verify(t, c.Data(t))
		}
	}
}

func TestMatchLeavesTextAlone(t *testing.T) {
	for _, text := range []string{"ORC", "ORCID,name\r\n1,a\r\n", "ORC\tJos\xe9\n", "ORC 北京 \x1b[0m\n"} {
		if match([]byte(text)) {
			t.Errorf("%q matches", text)
		}
	}
}

func TestInfo(t *testing.T) {
	file, err := open(formattest.Source(fixture(t, "spark4-ancient-dates.orc")))
	if err != nil {
		t.Fatal(err)
	}
	info := file.Info()
	if info.Codec != "zstd" || info.Schema != "struct<day:date>" || *info.Rows != 5 ||
		info.Writer != "ORC Java 2.2.2" || string(info.Metadata["org.apache.spark.version"]) != "4.1.2" {
		t.Errorf("got %+v", info)
	}
}

func TestEncryptedColumnIsRefusedAndTheOthersAreRead(t *testing.T) {
	encrypted := fixture(t, "java-encrypted.orc")
	got, err := view(encrypted, format.Request{})
	if got != "" || !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), `("v") is encrypted`) {
		t.Errorf("got %q, %v", got, err)
	}
	others := format.Request{Columns: []string{"d", "c"}}
	want, _ := view(fixture(t, "java-char-brotli.orc"), others)
	got, err = view(encrypted, others)
	if err != nil || got != want || !strings.HasPrefix(got, `{"d":-10.00,"c":"a"}`) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzFile(f *testing.F) {
	for _, c := range oddFiles() {
		f.Add(c.file.bytes())
	}
	suite.Fuzz(f)
}

// FuzzRuns checks that a position in any stream of integers leads back to the same values.
func FuzzRuns(f *testing.F) {
	f.Add([]byte{0x0a, 0x27, 0x10, 0xc6, 0x09, 0x02, 0x02, 0x22, 0x42, 0x42, 0x46}, uint8(7))
	f.Add([]byte{0x8e, 0x02, 0x2b, 0x21, 0x07, 0xd0, 0x1e, 0x00, 0x14, 0x3c, 0xe8}, uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, skip uint8) {
		shared := &streamContext{src: formattest.Source(bytes.Clone(data))}
		s := &stream{streamContext: shared, Span: columnar.Span{End: int64(len(data))}}
		r := runs[int64]{stream: s, appendRun: signed.appendRunV2}
		if _, err := r.read(nil, int(skip)); err != nil {
			return
		}
		at := r.position()
		first, err := r.read(nil, 1)
		if err != nil {
			return
		}
		_, _ = r.read(nil, 2000) // Reading on, into damage too, must not matter.
		if err := r.seek(at); err != nil {
			t.Fatal(err)
		}
		if again, err := r.read(nil, 1); err != nil || again[0] != first[0] {
			t.Fatalf("got %v, %v, and before that %v", again, err, first)
		}
	})
}

func BenchmarkMixed(b *testing.B) { suite.Benchmark(b, fixture(b, "spark4-flat-lz4.orc")) }

func BenchmarkWide(b *testing.B) { suite.Benchmark(b, randomLongs(2000, 1000, 64<<10).bytes()) }
