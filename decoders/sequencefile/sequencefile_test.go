package sequencefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/record"
	"tuskfs/internal/memtest"
)

var suite = formattest.Suite{Format: Format}

const (
	hash = "0123456789abcdef"
	mark = syncEscape + hash
)

func appendVint(dst []byte, n int) []byte {
	if n < 128 {
		return append(dst, byte(n))
	}
	return binary.BigEndian.AppendUint32(append(dst, 0x8c), uint32(n))
}

func sized(data string) []byte { return append(appendVint(nil, len(data)), data...) }

func fourBytes(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// header starts a file that is compressed in blocks if it has a codec.
func header(key, value, codec string) []byte {
	const classes = "org.apache.hadoop.io."
	compression := []byte{0, 0}
	if codec != "" {
		compression = append([]byte{1, 1}, sized(classes+"compress."+codec)...)
	}
	return slices.Concat([]byte("SEQ\x06"), sized(classes+key), sized(classes+value), compression,
		fourBytes(0), []byte(hash))
}

func plainRecord(key, value []byte) []byte {
	return slices.Concat(fourBytes(len(key)+len(value)), fourBytes(len(key)), key, value)
}

func packZlib(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, 1)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func packSnappy(data []byte) []byte {
	packed := fourBytes(len(data))
	for piece := range slices.Chunk(data, 200_000) {
		chunk := snappy.Encode(nil, piece)
		packed = append(append(packed, fourBytes(len(chunk))...), chunk...)
	}
	return packed
}

type pair [2][]byte

func packedBlock(pack func([]byte) []byte, pairs []pair) []byte {
	var buffers [4][]byte
	for _, p := range pairs {
		for i, item := range p {
			buffers[2*i], buffers[2*i+1] = appendVint(buffers[2*i], len(item)), append(buffers[2*i+1], item...)
		}
	}
	data := appendVint([]byte(mark), len(pairs))
	for _, buffer := range buffers {
		data = append(data, sized(string(pack(buffer)))...)
	}
	return data
}

// numbered returns count stretches that each start with a sync mark and hold size records, and their lines.
func numbered(count, size int, pack func([]byte) []byte) (stretches, lines [][]byte) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range count {
		plain, view, pairs := []byte(mark), []byte(nil), []pair(nil)
		for n := i * size; n < (i+1)*size; n++ {
			value := fmt.Sprintf("user %d opened page %x", random.IntN(1e5), random.Uint32())
			pairs = append(pairs, pair{fourBytes(n), sized(value)})
			plain = append(plain, plainRecord(fourBytes(n), sized(value))...)
			view = fmt.Appendf(view, `{"key":%d,"value":%q}`+"\n", n, value)
		}
		if pack != nil {
			plain = packedBlock(pack, pairs)
		}
		stretches, lines = append(stretches, plain), append(lines, view)
	}
	return stretches, lines
}

func view(data []byte, req format.Request) ([]byte, error) {
	return formattest.JSON(Format, formattest.Source(data), req)
}

type lineSink struct {
	record.Sink
	lines [][]byte
}

func (s *lineSink) Bytes(v []byte) { s.lines = append(s.lines, append(bytes.Clone(v), '\n')) }

func textLines(t *testing.T, data []byte, r *format.Range) [][]byte {
	t.Helper()
	sink := &lineSink{Sink: record.Discard}
	err := formattest.EachSplit(Format, formattest.Source(data), format.Request{AsText: true, Range: r},
		func(split formattest.Split) error { return split.Decode(sink) })
	if err != nil {
		t.Fatal(err)
	}
	return sink.lines
}

func TestCorpus(t *testing.T) { suite.Run(t) }

func TestAgainstHadoop(t *testing.T) {
	dir := t.TempDir()
	formattest.Output(t, "java", "-XX:TieredStopAtLevel=1", "-cp", formattest.Classpath(t), "testdata/Oracle.java", dir)
	paths, _ := filepath.Glob(filepath.Join(dir, "*.seq"))
	if len(paths) == 0 {
		t.Fatal("Hadoop wrote no files")
	}
	for _, path := range paths {
		data, base := formattest.ReadFile(t, path), strings.TrimSuffix(path, ".seq")
		all := textLines(t, data, nil)
		formattest.Equal(t, path, slices.Concat(all...), formattest.ReadFile(t, base+".txt"))
		for line := range strings.Lines(string(formattest.ReadFile(t, base+".ranges"))) {
			var r format.Range
			var count int
			if _, err := fmt.Sscan(line, &r.Start, &r.Length, &count); err != nil {
				t.Fatal(err)
			}
			if got := len(textLines(t, data, &r)); got != count {
				t.Errorf("%s: the range %v has %d records, and Hadoop reads %d", path, r, got, count)
			}
		}
	}
}

func TestManySplits(t *testing.T) {
	for codec, pack := range map[string]func([]byte) []byte{"": nil, "SnappyCodec": packSnappy} {
		stretches, lines := numbered(30, 200, pack)
		data := append(header("IntWritable", "Text", codec), slices.Concat(stretches...)...)
		formattest.Equal(t, codec, suite.Verify(t, data), slices.Concat(lines...))
	}
}

func TestInfo(t *testing.T) {
	f, err := Format.Open(formattest.Source(formattest.ReadFile(t, "testdata/block-snappy.seq")))
	if err != nil {
		t.Fatal(err)
	}
	if info := f.Info(); info.Codec != "snappy" || info.KeyClass != "org.apache.hadoop.io.BooleanWritable" ||
		info.ValueClass != "org.apache.hadoop.io.Text" {
		t.Errorf("got %+v", info)
	}
	data := header("Text", "Text", "")
	data = slices.Concat(data[:len(data)-len(hash)-4], fourBytes(1), sized("by"), sized("\xff"), []byte(hash))
	if f, err = Format.Open(formattest.Source(data)); err != nil || string(f.Info().Metadata["by"]) != "\xff" {
		t.Errorf("the metadata is lost: %v", err)
	}
}

func TestTextWhereHadoopHasNone(t *testing.T) {
	const textID, intID = "\x8c", "\x85"
	sorted := slices.Concat([]byte{0}, fourBytes(1), []byte(textID), sized("k"), []byte(intID), fourBytes(7))
	data := append(header("Custom", "SortedMapWritable", ""), plainRecord([]byte("\x00A"), sorted)...)
	formattest.Equal(t, "text", slices.Concat(textLines(t, data, nil)...), []byte("00 41\t{k=7}\n"))
}

func TestJavaFloats(t *testing.T) {
	for want, v := range map[string]float32{
		"1.0E7": 1e7, "9999999.0": 9999999, "0.001": 1e-3, "1.0E-4": 1e-4, "1.4E-45": 1e-45, "1.23456794E9": 1234567890,
		"3.4028235E38": math.MaxFloat32, "-Infinity": float32(math.Inf(-1)),
		"1.17549435E-38": 0x1p-126, "2.5243549E-29": 0x1p-95, "2.24E-44": 0x1p-145,
	} {
		if got := appendJavaFloat(nil, float64(v), 32); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// lengthPayload gives the length of each message, and refuses empty ones.
type lengthPayload struct{}

func (lengthPayload) Type() *record.Type { return &record.Type{Kind: record.Int} }

func (lengthPayload) Emit(sink record.Sink, message []byte) error {
	if len(message) == 0 {
		return errors.New("it is empty")
	}
	sink.Int(int64(len(message)))
	return nil
}

func TestPayload(t *testing.T) {
	records := slices.Concat(plainRecord(nil, append(fourBytes(3), "abc"...)), plainRecord(nil, fourBytes(0)))
	req := format.Request{Payload: lengthPayload{}}
	got, err := view(append(header("NullWritable", "BytesWritable", ""), records...), req)
	if string(got) != `{"key":null,"value":3}`+"\n" || !errors.Is(err, format.ErrMalformed) {
		t.Errorf("got %s and %v", got, err)
	}
	if _, err := view(header("NullWritable", "Text", ""), req); !errors.Is(err, format.ErrUnsupported) {
		t.Errorf("Text values give %v", err)
	}
}

func TestDamageAndSalvage(t *testing.T) {
	const at = 20
	overwrite := func(offset int, with string) func([]byte) []byte {
		return func(stretch []byte) []byte {
			copy(stretch[(offset+len(stretch))%len(stretch):], with)
			return stretch
		}
	}
	for name, c := range map[string]struct {
		codec  string
		damage func([]byte) []byte
		kind   error
	}{
		"sync mark":         {"", overwrite(9, "?"), format.ErrMalformed},
		"long record":       {"", overwrite(syncSize, "\x00\x00\x40"), format.ErrMalformed},
		"absurd record":     {"", overwrite(syncSize, "\x7f"), format.ErrLimit},
		"a hole":            {"", func([]byte) []byte { return make([]byte, 600_000) }, format.ErrMalformed},
		"block's mark":      {"DefaultCodec", overwrite(0, "?"), format.ErrMalformed},
		"block's checksum":  {"DefaultCodec", overwrite(-2, "??"), format.ErrChecksum},
		"negative count":    {"DefaultCodec", overwrite(syncSize, "\xf0"), format.ErrMalformed},
		"too small a count": {"DefaultCodec", overwrite(syncSize, "\x00"), format.ErrMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			stretches, lines := numbered(40, 100, map[string]func([]byte) []byte{"DefaultCodec": packZlib}[c.codec])
			stretches[at] = c.damage(stretches[at])
			data := append(header("IntWritable", "Text", c.codec), slices.Concat(stretches...)...)
			got, err := view(data, format.Request{})
			if formattest.Equal(t, "before the damage", got, slices.Concat(lines[:at]...)); !errors.Is(err, c.kind) {
				t.Errorf("got %v, want %v", err, c.kind)
			}
			told := 0
			got, err = view(data, format.Request{Salvage: func(*format.Error) { told++ }})
			formattest.Equal(t, "salvaged", got, slices.Concat(slices.Delete(lines, at, at+1)...))
			if err != nil || told != 1 {
				t.Errorf("salvaging ends with %v after %d reports", err, told)
			}
		})
	}
}

func TestLargeCompressedValue(t *testing.T) {
	file := func(codec string, value []byte) []byte {
		start := bytes.Replace(header("NullWritable", "Text", codec), []byte{1, 1}, []byte{1, 0}, 1)
		return append(start, plainRecord(nil, value)...)
	}
	long := strings.Repeat("a", maxExpanded)
	got, err := view(file("SnappyCodec", packSnappy(sized(long))), format.Request{})
	if string(got) != `{"key":null,"value":"`+long+`"}`+"\n" || err != nil {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
	absurd := file("SnappyCodec", bytes.Repeat(packSnappy([]byte(long)), format.MaxRecord/maxExpanded+1))
	size := memtest.Allocated(func() { _, err = view(absurd, format.Request{}) })
	if !errors.Is(err, format.ErrLimit) || size > format.MaxRecord/2 {
		t.Errorf("got %v after allocating %d bytes", err, size)
	}
}

func TestRefusals(t *testing.T) {
	oneMap := func(data []byte) []byte {
		return append(header("NullWritable", "MapWritable", ""), plainRecord(nil, data)...)
	}
	plain, mapInKey := header("Text", "Text", ""), []byte("\x00\x00\x00\x00\x01\x87")
	for name, c := range map[string]struct {
		data []byte
		kind error
	}{
		"other content":   {[]byte("ACGT"), format.ErrMalformed},
		"old version":     {[]byte("SEQ\x03"), format.ErrUnsupported},
		"unknown codec":   {header("Text", "Text", "SecretCodec"), format.ErrUnsupported},
		"RCFile":          {header("hive.RCFile$KeyBuffer", "hive.RCFile$ValueBuffer", ""), format.ErrUnsupported},
		"huge class name": {appendVint([]byte("SEQ\x06"), 1<<30), format.ErrLimit},
		"huge metadata":   {append(plain[:len(plain)-len(hash)-4], fourBytes(1<<30)...), format.ErrLimit},
		"huge map":        {oneMap(append([]byte{0}, fourBytes(1<<30)...)), format.ErrMalformed},
		"deep map":        {oneMap(bytes.Repeat(mapInKey, 2*record.MaxDepth)), format.ErrLimit},
	} {
		if got, err := view(c.data, format.Request{}); len(got) > 0 || !errors.Is(err, c.kind) {
			t.Errorf("%s gives %s and %v", name, got, err)
		}
	}
}

func TestBlockTooLargeToHold(t *testing.T) {
	var pairs []pair
	var want [][]byte
	for n := range 180 {
		value := strings.Repeat(string(rune('a'+n%26)), maxExpanded/170)
		pairs = append(pairs, pair{fourBytes(n), sized(value)})
		want = append(want, fmt.Appendf(nil, "%d\t%s\n", n, value))
	}
	data := append(header("IntWritable", "Text", "DefaultCodec"), packedBlock(packZlib, pairs)...)
	if !slices.EqualFunc(textLines(t, data, nil), want, bytes.Equal) {
		t.Error("the records differ")
	}
	data[len(data)-1]++
	if got, err := view(data, format.Request{}); len(got) > 0 || !errors.Is(err, format.ErrChecksum) {
		t.Errorf("a bad checksum gives %d bytes and %v", len(got), err)
	}
}

func FuzzFile(f *testing.F) {
	// Stored blocks let changes through to the records, which a codec's checksum would not.
	stretches, _ := numbered(2, 3, func(data []byte) []byte { return data })
	f.Add(append(header("IntWritable", "Text", "PassthroughCodec"), slices.Concat(stretches...)...))
	suite.Fuzz(f)
}

func BenchmarkJSON(b *testing.B) {
	for codec, pack := range map[string]func([]byte) []byte{"": nil, "SnappyCodec": packSnappy} {
		stretches, _ := numbered(16, 25_000, pack)
		data := append(header("IntWritable", "Text", codec), slices.Concat(stretches...)...)
		b.Run("codec="+codec, func(b *testing.B) { suite.Benchmark(b, data) })
	}
}
