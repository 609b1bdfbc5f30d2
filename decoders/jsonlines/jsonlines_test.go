package jsonlines_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/jsonlines"
)

var suite = formattest.Suite{Format: jsonlines.Format, EndsAnywhere: true}

func read(text string) (string, error) {
	view, err := formattest.JSON(jsonlines.Format, formattest.Source([]byte(text)), format.Request{})
	return string(view), err
}

func TestValuesAreKept(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": [1, -2, 2.50, 1E+3, -0, 18446744073709551615, 123456789012345678901234567890], "b" : {}}`: `{"a":[1,-2,2.50,1E+3,-0,18446744073709551615,123456789012345678901234567890],"b":{}}`,

		`["\u5317\ud83d\ude00\/\"\\\n", "\ud800", -9223372036854775808]`: `["北😀/\"\\\n",{"b64":"7aCA"},-9223372036854775808]`,
		`[NaN, Infinity, -Infinity, null, true, false, []]`:              `["NaN","Infinity","-Infinity",null,true,false,[]]`,
		"\ufeff{\"a\":1}\r\n\r\n \t\n\ufeff{\"\\u0061\":2}\n3":           "{\"a\":1}\n{\"a\":2}\n3",
		"{\"a\":1}\r{\"ab\":2}\r":                                        "{\"a\":1}\n{\"ab\":2}",
		"[{}]\n[{}]\n":                                                   "[{}]\n[{}]",
	} {
		if got, err := read(text); got != want+"\n" || err != nil {
			t.Errorf("%q gives %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestDamageNamesItsCause(t *testing.T) {
	for _, c := range []struct {
		line  string
		kind  error
		cause string
	}{
		{`{"a":1`, format.ErrTruncated, "ends inside"},
		{`{"a":"\u00`, format.ErrTruncated, "ends inside"},
		{"{\n\"a\":1}\n", format.ErrMalformed, "one value on each line"},
		{"{}{}\n", format.ErrMalformed, "one value on each line"},
		{`{"a":1,}`, format.ErrMalformed, `not JSON at "}"`},
		{`{"a":007}`, format.ErrMalformed, `not JSON at "007}"`},
		{`{'a':1}`, format.ErrMalformed, "not JSON"},
		{`"\x"`, format.ErrMalformed, "not JSON"},
		{strings.Repeat("[", 20_000), format.ErrLimit, "nested"},
	} {
		got, err := read("{}\n" + c.line)
		if got != "{}\n" || !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.40q gives %q and %v", c.line, got, err)
		}
	}
	if _, err := read(`[{"a":1},{"a":2}]` + "\n"); err == nil || !strings.Contains(err.Error(), "one JSON array") {
		t.Errorf("a JSON document gives %v", err)
	}
}

func TestMatch(t *testing.T) {
	for head, want := range map[string]bool{
		"\ufeff\n {\"a\":NaN}\n": true, `{"a":"cut o`: true, "[1,2]\n": true, "[\n  {\n": true, "{\r\n": true,
		"[INFO] up\n": false, "[2024-01-31] up\n": false, "{main} up\n": false, "{\"a\":1}\t5\n": false, "1\n": false,
	} {
		if jsonlines.Format.Match([]byte(head)) != want {
			t.Errorf("Match(%q) is not %t", head, want)
		}
	}
}

func manyLines(n int) (text []byte) {
	for i := range n {
		text = fmt.Appendf(text, `{"id":%d,"city":"São Paulo","geo":{"lat":%d.50},"k%d":["a\"b",null]}`+"\n", i, i%90, i%7)
	}
	return text
}

func TestTheContractOfAFormat(t *testing.T) {
	text := manyLines(5000)
	formattest.Equal(t, "the view", suite.Verify(t, text), text)
}

func FuzzJSONLines(f *testing.F) {
	f.Add(manyLines(3))
	f.Add([]byte("\ufeff[NaN, -1e5, \"\\ud83d\\ude00\"]\r\n\n{\"a\" : {}}"))
	suite.Fuzz(f)
}

// FuzzAgainstTheStandardLibrary checks that each valid line keeps its value.
func FuzzAgainstTheStandardLibrary(f *testing.F) {
	f.Add(`{"a":[1.50,"\u00e9\n",{"b":null}], "c":-12}`)
	decode := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // A failure leaves nil, which differs.
		return value
	}
	f.Fuzz(func(t *testing.T, line string) {
		if !json.Valid([]byte(line)) || !utf8.ValidString(line) || strings.ContainsAny(line, "\r\n") ||
			bytes.Contains(bytes.ToLower([]byte(line)), []byte(`\ud`)) {
			return
		}
		got, err := read("0\n" + line)
		if err != nil || !reflect.DeepEqual(decode(got[2:]), decode(line)) {
			t.Fatalf("%q gives %q and %v", line, got, err)
		}
	})
}

func BenchmarkJSONLines(b *testing.B) { suite.Benchmark(b, manyLines(200_000)) }

// writeAndCheck writes seeded random values as Python, pandas and polars do, or else checks that each file's view
// has the values that Python reads from the file.
const writeAndCheck = `
import json, random, sys, pandas, polars
rng = random.Random(1)
def text(): return "".join(rng.choices('ab"\\/\n\r\t\x00\x7f é北😀\u2028', k=rng.randint(0, 20)))
def value(depth):
    return rng.choice([
        lambda: None, lambda: rng.random() < 0.5, lambda: rng.randint(-2**70, 2**70) >> rng.randint(0, 70), text,
        lambda: rng.gauss(0, 1) * 10.0 ** rng.randint(-30, 30),
        lambda: [value(depth + 1) for _ in range(rng.randint(0, 3 - depth))],
        lambda: {text(): value(depth + 1) for _ in range(rng.randint(0, 3 - depth))},
    ])()
def load(name):
    return [json.loads(line, parse_float=str, object_pairs_hook=list) for line in open(name, "rb")]
if sys.argv[1] == "write":
    values = [{"n": n, "v": value(0)} for n in range(3000)]
    for name, settings in {"0": {}, "1": {"ensure_ascii": False, "separators": (",", ":")}}.items():
        open(name, "w", encoding="utf-8").writelines(json.dumps(v, **settings) + "\n" for v in values)
    rows = [{"n": n, "x": rng.gauss(0, 1e9), "s": text(), "l": [text()]} for n in range(3000)]
    pandas.DataFrame(rows).to_json("2", orient="records", lines=True)
    polars.DataFrame(rows).write_ndjson("3")
else:
    for name in "0123":
        assert len(load(name)) == 3000 and load(name + ".view") == load(name), name
`

func TestRealWriters(t *testing.T) {
	dir := t.TempDir()
	python := func(step string) {
		cmd := exec.CommandContext(t.Context(), formattest.Python(t), "-c", writeAndCheck, step)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	python("write")
	for _, name := range []string{"/0", "/1", "/2", "/3"} {
		text, err := os.ReadFile(dir + name)
		view, damage := read(string(text))
		if err := errors.Join(err, damage, os.WriteFile(dir+name+".view", []byte(view), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	python("check")
}
