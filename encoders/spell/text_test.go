package spell

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"tuskfs/decoders/record"
)

// checkBytes compares with package json, which escapes two characters more.
func checkBytes(t *testing.T, v []byte) {
	t.Helper()
	var value any = string(v)
	if !utf8.Valid(v) {
		value = map[string]string{"b64": base64.StdEncoding.EncodeToString(v)}
	}
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	got := AppendJSONBytes(nil, v)
	if JSONBytesLen(v) != len(got) {
		t.Fatalf("JSONBytesLen is %d for %s", JSONBytesLen(v), got)
	}
	escaped := strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`).Replace(string(got))
	check(t, []byte(escaped+"\n"), want.String())
	check(t, AppendQuotedCell([]byte("x"), v), `x"`+strings.ReplaceAll(string(v), `"`, `""`)+`"`)
}

func TestLongTextWithEscapesOfAnyDensity(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	for length := range 5 * blockSize {
		for _, odds := range []int{1, 2, 10, 100} {
			v, odd := bytes.Repeat([]byte("!"), length), "\x00\x01\x1f\n\"\\ #]"[:1+r.IntN(9)]
			for i := range v {
				if r.IntN(odds) == 0 {
					v[i] = odd[r.IntN(len(odd))]
				}
			}
			checkBytes(t, v)
		}
	}
}

func TestEveryByteInEveryPlace(t *testing.T) {
	for length := range 19 {
		for at := range length {
			for c := range 256 {
				v := bytes.Repeat([]byte("!"), length)
				v[at] = byte(c)
				checkBytes(t, v)
			}
		}
	}
}

func TestUnicodeStaysAsItIs(t *testing.T) {
	check(t, AppendJSONBytes(nil, []byte("北京 <a&b>/\x7f\u2028\"")), "\"北京 <a&b>/\x7f\u2028\\\"\"")
}

func FuzzJSONBytes(f *testing.F) {
	f.Add([]byte(""))
	f.Add([]byte("héllo \"wörld\"\\\n\x00 and more"))
	f.Add([]byte("\xed\xa0\x80 is half a surrogate pair"))
	f.Add(bytes.Repeat([]byte("\"北\"\n\x01 ]\\"), 30))
	f.Fuzz(checkBytes)
}

func TestScansOfLongTextMissNoPlace(t *testing.T) {
	for length := range 100 {
		for at := range length {
			for _, c := range []byte("\x00\x1f \"\\\x7f\x80\xff") {
				v := bytes.Repeat([]byte("!"), length)
				v[at] = c
				if record.IsText(v) != (c < utf8.RuneSelf) || NeedsEscapes(v) != (c < ' ' || c == '"' || c == '\\') {
					t.Fatalf("IsText is %v and NeedsEscapes %v for %q", record.IsText(v), NeedsEscapes(v), v)
				}
			}
		}
	}
}
