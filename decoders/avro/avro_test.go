package avro

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
	"tuskfs/internal/memtest"
)

var suite = formattest.Suite{Format: Format}

func view(data []byte, req format.Request) ([]byte, error) {
	return formattest.JSON(Format, formattest.Source(data), req)
}

func TestCorpus(t *testing.T) { suite.Run(t) }

func TestAgainstFastavro(t *testing.T) {
	dir := t.TempDir()
	formattest.Output(t, formattest.Python(t), "testdata/oracle.py", dir)
	cases := formattest.Cases(t, dir)
	if len(cases) == 0 {
		t.Fatal("fastavro wrote nothing")
	}
	for _, c := range cases {
		got, err := view(c.Data(t), format.Request{})
		c.Check(t, got, err)
	}
}

func recordOf(fields string) string {
	return `{"type":"record","name":"a.R","fields":[` + fields + `]}`
}

func TestValues(t *testing.T) {
	const decimal = `{"type":"bytes","logicalType":"decimal"`
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"duration": {oneRow(`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`,
			[]byte("\x01\x00\x00\x00\x02\x00\x00\x00\xff\xff\xff\xff")),
			`{"months":1,"days":2,"milliseconds":4294967295}`},
		"big-decimal": {oneRow(`{"type":"array","items":{"type":"bytes","logicalType":"big-decimal"}}`,
			2, string(encode("\xfb\x2e", 3)), string(encode("\x07", -2)), 0), `[-1.234,700]`},
		"not a UUID": {oneRow(`{"type":"string","logicalType":"uuid"}`, `"n/a"`), `"\"n/a\""`},
		"a UUID of four bytes": {oneRow(`{"type":"fixed","name":"U","size":4,"logicalType":"uuid"}`,
			[]byte("abcd")), `"abcd"`},
		"no precision":   {oneRow(decimal+`}`, "A"), `"A"`},
		"too much scale": {oneRow(decimal+`,"precision":2,"scale":3}`, "A"), `"A"`},
		"too much precision": {oneRow(`{"type":"fixed","name":"D","size":1,"logicalType":"decimal","precision":3}`,
			[]byte("A")), `"A"`},
		"a logical type on the field": {oneRow(recordOf(`{"name":"d","type":"int","logicalType":"date"}`),
			7), `{"d":7}`},
		"invalid defaults and names": {oneRow(recordOf(
			`{"name":"NaN-\"1","type":"int","default":null},{"name":"北","type":"int","default":[NaN,-Infinity]}`),
			1, 2), `{"NaN-\"1":1,"北":2}`},
		"namespaces": {oneRow(recordOf(`{"name":"p","type":{"type":"enum","name":"E","symbols":["inherited"]}},`+
			`{"name":"q","type":{"type":"enum","name":"E","namespace":"","symbols":["null"]}},`+
			`{"name":"r","type":{"type":"enum","name":"F","namespace":"","symbols":["outer"]}},`+
			`{"name":"s","type":"E"},{"name":"t","type":".E"},{"name":"u","type":{"type":"F"}}`), 0, 0, 0, 0, 0, 0),
			`{"p":"inherited","q":"null","r":"outer","s":"inherited","t":"null","u":"outer"}`},
		"a block with no records": {slices.Concat(header(`"int"`, "null"), framed(0, nil), framed(1, encode(4))), `4`},
		"a long header":           {oneRow(`{"type":"int","doc":"`+strings.Repeat("x", 100_000)+`"}`, 4), `4`},
	} {
		t.Run(name, func(t *testing.T) {
			formattest.Equal(t, "view", suite.Verify(t, c.file), []byte(c.want+"\n"))
			if _, err := json.Marshal(formattest.Must(Format.Open(formattest.Source(c.file))).Info()); err != nil {
				t.Error(err)
			}
		})
	}
}

// doubling returns a schema that takes no bytes and has 2^levels values.
func doubling(levels int) string {
	schema := `{"type":"record","name":"R0","fields":[]}`
	for i := range levels {
		schema = fmt.Sprintf(
			`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":"R%d"}]}`,
			i+1, schema, i)
	}
	return schema
}

func TestBadInput(t *testing.T) {
	const huge = math.MaxInt64
	list := recordOf(`{"name":"next","type":["null","R"]}`)
	malformed, limit := format.ErrMalformed, format.ErrLimit
	for _, c := range []struct {
		file  []byte
		kind  error
		cause string
	}{
		{[]byte("id,name\n"), malformed, "does not start as"},
		{encode([]byte(magic), 0, []byte(marker)), malformed, "no schema"},
		{encode([]byte(magic), 1, huge, make([]byte, 1<<20)), limit, "header takes"},
		{header(`"int"`, "rot13"), format.ErrUnsupported, "rot13"},
		{header(`"Int"`, "null"), malformed, `"Int" is not defined`},
		{header(`[["int"]]`, "null"), malformed, "holds a union"},
		{header(strings.Repeat("[", 1<<20), "null"), malformed, "depth"},
		{encode(header(`"int"`, "null"), 1, 1<<50), format.ErrTruncated, "inside a block"},
		{encode(header(`"int"`, "null"), -1, 0), malformed, "impossible count"},
		{encode(header(`"null"`, "null"), framed(maxEmpty+1, nil)), limit, "claims"},
		{encode(header(`"int"`, "snappy"), framed(1, []byte("ab"))), malformed, "too short"},
		{oneRow(`"int"`, 1, 2), malformed, "bytes after"},
		{oneRow(`"int"`, 1<<31), malformed, "32 bits"},
		{oneRow(`"long"`, bytes.Repeat([]byte{0xff}, 11)), malformed, "64 bits"},
		{oneRow(`"boolean"`, 1), malformed, "boolean is 2"},
		{oneRow(`"string"`, -1), malformed, "negative"},
		{oneRow(`"string"`, huge), malformed, "ends inside"},
		{oneRow(`["int"]`, 1), malformed, "branch"},
		{oneRow(`{"type":"enum","name":"E","symbols":["A"]}`, -1), malformed, "symbol"},
		{oneRow(`{"type":"map","values":"null"}`, huge), malformed, "ends inside"},
		{oneRow(`{"type":"map","values":"int"}`, huge, make([]byte, 2*maxFrame)), limit, "1 GiB"},
		{oneRow(`{"type":"array","items":"int"}`, huge, make([]byte, 2*maxFrame)), limit, "1 GiB"},
		{oneRow(`{"type":"array","items":"int"}`, math.MinInt64, 0), malformed, "impossible size"},
		{oneRow(`{"type":"array","items":"null"}`, huge), limit, "no bytes"},
		{oneRow(`{"type":"array","items":{"type":"fixed","name":"F","size":0}}`, huge), limit, "no bytes"},
		{oneRow(doubling(60)), limit, "no bytes"},
		{oneRow(recordOf(`{"name":"a","type":"R"},{"name":"b","type":"R"}`)), limit, "deeper"},
		{oneRow(list, bytes.Repeat(encode(1), record.MaxDepth), 0), limit, "deeper"},
		{oneRow(`{"type":"bytes","logicalType":"big-decimal"}`, "\x7f"), malformed, "big-decimal"},
		{oneRow(`{"type":"bytes","logicalType":"decimal","precision":9}`, strings.Repeat("9", 1<<20)),
			limit, "decimal"},
	} {
		err := formattest.EachSplit(Format, formattest.Source(c.file), format.Request{},
			func(split formattest.Split) error { return split.Decode(record.Discard) })
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.120q gives %v, want %v: %s", c.file, err, c.kind, c.cause)
		}
	}
	if _, err := view(oneRow(list, bytes.Repeat(encode(1), record.MaxDepth-1), 0), format.Request{}); err != nil {
		t.Errorf("at the greatest depth: %v", err)
	}
}

func TestManySplits(t *testing.T) {
	blocks, lines := numbered(300, 100)
	data := slices.Concat(header(`"string"`, "null"), slices.Concat(blocks...))
	formattest.Equal(t, "view", suite.Verify(t, data), slices.Concat(lines...))
}

func TestSalvage(t *testing.T) {
	const at = 150
	blocks, lines := numbered(300, 100)
	for name, c := range map[string]struct {
		stretch []byte
		lost    int
	}{
		"a record":    {framed(2, encode("whole", -1)), 1},
		"a size":      {encode(1, 1<<29, []byte(marker)), 1},
		"a marker":    {bytes.Replace(blocks[at], []byte(marker), make([]byte, syncSize), 1), 2},
		"a long hole": {append(make([]byte, 600_000), marker...), 1},
	} {
		t.Run(name, func(t *testing.T) {
			before := slices.Concat(header(`"string"`, "null"), slices.Concat(blocks[:at]...))
			var told []int64
			got, err := view(slices.Concat(before, c.stretch, slices.Concat(blocks[at+1:]...)),
				format.Request{Salvage: func(damage *format.Error) { told = append(told, damage.Offset) }})
			formattest.Equal(t, "view", got, slices.Concat(slices.Delete(slices.Clone(lines), at, at+c.lost)...))
			if err != nil || !slices.Equal(told, []int64{int64(len(before))}) {
				t.Errorf("salvaging ends with %v, having reported offsets %v and not %d", err, told, len(before))
			}
		})
	}
}

// A checker takes a view that should be one stretch over and over.
type checker struct {
	twice   []byte
	written int
}

func (c *checker) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, len(c.twice)/2) {
		if !bytes.HasPrefix(c.twice[c.written%(len(c.twice)/2):], part) {
			return 0, fmt.Errorf("the view differs after byte %d", c.written)
		}
		c.written += len(part)
	}
	return len(p), nil
}

func TestHugeBlockStreams(t *testing.T) {
	const repeats, maxAllocated = 1000, 96 << 20
	text := strings.Repeat("long ", 30_001)
	rows := encode(math.MinInt64, text, 300, "short")
	lines := fmt.Sprintf("{\"n\":%d,\"s\":%q}\n{\"n\":300,\"s\":\"short\"}\n", math.MinInt64, text)
	var stored bytes.Buffer
	compressor := formattest.Must(zstd.NewWriter(&stored,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20)))
	for range repeats {
		formattest.Must(compressor.Write(rows))
	}
	formattest.Must(0, compressor.Close())
	decode := func(w io.Writer) error {
		schema := recordOf(`{"name":"n","type":"long"},{"name":"s","type":"string"}`)
		data := slices.Concat(header(schema, "zstandard"), framed(2*repeats, stored.Bytes()))
		return formattest.EachSplit(Format, formattest.Source(data), format.Request{},
			func(split formattest.Split) error { return jsonl.Write(w, split.Decode) })
	}
	var err error
	out := checker{twice: []byte(lines + lines)}
	allocated := memtest.Allocated(func() { err = decode(&out) })
	if err != nil || out.written != repeats*len(lines) {
		t.Fatalf("%d bytes of %d, then %v", out.written, repeats*len(lines), err)
	}
	if allocated > maxAllocated {
		t.Errorf("%d bytes were allocated", allocated)
	}
	stored.Bytes()[stored.Len()-1] ^= 1
	out.written = 0
	if err := decode(&out); err == nil || out.written > 0 {
		t.Errorf("a bad checksum gives %d bytes, then %v", out.written, err)
	}
}

func FuzzFile(f *testing.F) { suite.Fuzz(f) }

// FuzzRecord varies a schema and a record without breaking the container around them.
func FuzzRecord(f *testing.F) {
	for _, c := range formattest.Cases(f, "testdata") {
		opened, _ := formattest.Must(Format.Open(formattest.Source(c.Data(f)))).(*file)
		if first := (input{buf: c.Data(f)[opened.firstBlock:]}); opened.info.Codec == "null" && first.long() > 0 {
			f.Add(formattest.Must(json.Marshal(opened.info.Schema)), first.bytes())
		}
	}
	f.Fuzz(func(t *testing.T, schema, row []byte) {
		got, err := view(oneRow(string(schema), row), format.Request{})
		if !format.IsDamage(err) && (err != nil || len(got) == 0) {
			t.Fatalf("got %.200q and %v", got, err)
		}
		if len(got) > 0 && !json.Valid(got) {
			t.Fatalf("not JSON: %.200q", got)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	for _, c := range formattest.Cases(b, "testdata") {
		if strings.Contains(c.Name, "basic-") {
			data := c.Data(b)
			opened, _ := formattest.Must(Format.Open(formattest.Source(data))).(*file)
			data = append(data, bytes.Repeat(data[opened.firstBlock:], 200)...)
			b.Run(opened.info.Codec, func(b *testing.B) { suite.Benchmark(b, data) })
		}
	}
}
