package recordfiles

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"tuskfs/decoders/record"
	"tuskfs/encoders/text"
)

// files returns the content of each file of the one record that emit gives, by its path.
func files(t *testing.T, emit func(record.Sink)) map[string]string {
	t.Helper()
	var packed bytes.Buffer
	if _, err := (encoder{limit: text.MaxLine}).Chunk(&packed, func(s record.Sink) error {
		emit(s)
		return s.EndRecord()
	}); err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	var walk func(string, *Entry)
	walk = func(dir string, folder *Entry) {
		for _, e := range folder.Entries {
			name := path.Join(dir, e.Name)
			if !filepath.IsLocal(e.Name) || e.Name == "." || strings.ContainsAny(e.Name, "/\x00\n") ||
				!utf8.ValidString(e.Name) || len(e.Name) > 255 || len(name) > 2500 || folder.Find(e.Name) != e {
				t.Errorf("%q is no name for an entry of %q", e.Name, dir)
			}
			if walk(name, e); !e.IsFolder() {
				found[name] = string(e.Content)
			}
		}
	}
	for one := range Records(packed.Bytes()) {
		walk("", Unpack(one))
	}
	return found
}

// numberedFields gives each field its position as a string.
func numberedFields(names []string) func(record.Sink) {
	return func(s record.Sink) {
		s.BeginStruct()
		for i, name := range names {
			s.Field(record.NewName(name))
			s.Bytes(fmt.Append(nil, i))
		}
		s.EndStruct()
	}
}

var awkwardNames = [][2]string{
	{"a", "a.txt"},
	{"a/b", "a/b.txt"},
	{"a", "a_2.txt"},
	{"a.txt/b", "a.txt_2/b.txt"},
	{"a.txt/c", "a.txt_2/c.txt"},
	{"../../up", "%2E%2E/%2E%2E/up.txt"},
	{"/etc/passwd", "_/etc/passwd.txt"},
	{"", "_.txt"},
	{"./x/", "%2E/x/_.txt"},
	{"nul\x00\n\xff北", "nul%00%0A%FF北.txt"},
	{strings.Repeat("北", 99), strings.Repeat("北", 66) + ".txt"},
	{strings.Repeat("北", 98), strings.Repeat("北", 66) + "_2.txt"},
	{strings.Repeat("d/", 10) + "e", strings.Repeat("d/", 8) + "d%2Fd%2Fe.txt"},
}

func TestNames(t *testing.T) {
	var names []string
	want := map[string]string{}
	for i, pair := range awkwardNames {
		names, want[pair[1]] = append(names, pair[0]), fmt.Sprint(i)
	}
	if got := files(t, numberedFields(names)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// FuzzNames checks that every field gets a file of its own inside the folder.
func FuzzNames(f *testing.F) {
	for _, pair := range awkwardNames {
		f.Add(strings.Join([]string{pair[0], pair[1] + "/x", pair[0], pair[0] + "_2"}, ","))
	}
	f.Add(strings.Repeat(strings.Repeat("\x01", 300)+"/", 30))
	f.Add(strings.Repeat("a,", 20_000))
	f.Fuzz(func(t *testing.T, list string) {
		names, seen := strings.Split(list, ","), map[string]bool{}
		for _, content := range files(t, numberedFields(names)) {
			seen[content] = true
		}
		if len(seen) != len(names) {
			t.Errorf("%d fields became %d files", len(names), len(seen))
		}
	})
}

func TestValues(t *testing.T) {
	list := func(elem record.Kind, values ...string) func(record.Sink) {
		return func(s record.Sink) {
			s.BeginList(elem)
			for _, value := range values {
				if value == "null" {
					s.Null()
				} else {
					s.Bytes([]byte(value))
				}
			}
			s.EndList()
		}
	}
	for _, c := range []struct {
		emit         func(record.Sink)
		ext, content string
	}{
		{record.Sink.Null, ".json", "null\n"},
		{func(s record.Sink) { s.Bytes(nil) }, ".txt", ""},
		{func(s record.Sink) { s.Opaque([]byte{0xff, ','}) }, ".bin", "\xff,"},
		{func(s record.Sink) { s.Float32s([]float32{0.5}) }, ".json", "[0.5]\n"},
		{list(record.Bytes, "a,"), ".txt", "a,"},
		{list(record.Bytes, ""), ".txt", ""},
		{list(record.Bytes), ".json", "[]\n"},
		{list(record.Bytes, "[", "b"), ".json", `["[","b"]` + "\n"},
		{list(record.Bytes, "", "\xff"), ".json", `["",{"b64":"/w=="}]` + "\n"},
		{list(record.Bytes, "a", "null"), ".json", `["a",null]` + "\n"},
		{list(record.Bytes, "null", "a"), ".json", `[null,"a"]` + "\n"},
		{list(record.String, "a"), ".json", `["a"]` + "\n"},
	} {
		if got := files(t, c.emit); !reflect.DeepEqual(got, map[string]string{"value" + c.ext: c.content}) {
			t.Errorf("got %q, want %q in value%s", got, c.content, c.ext)
		}
		got := files(t, func(s record.Sink) {
			s.BeginStruct()
			s.Field(record.NewName("f"))
			c.emit(s)
			s.Field(record.NewName("g"))
			numberedFields([]string{"h"})(s)
			s.EndStruct()
		})
		if !reflect.DeepEqual(got, map[string]string{"f" + c.ext: c.content, "g.json": `{"h":"0"}` + "\n"}) {
			t.Errorf("got %q, want %q in f%s", got, c.content, c.ext)
		}
	}
}

func TestLimit(t *testing.T) {
	for limit := 1; limit < 100; limit++ {
		var packed bytes.Buffer
		_, err := encoder{limit: limit}.Chunk(&packed, func(s record.Sink) error {
			numberedFields(strings.Split("a,b,c,d,e,f,g,h,i,j", ","))(s)
			return s.EndRecord()
		})
		if !errors.Is(err, text.ErrTooLong) || packed.Len() > 0 {
			t.Errorf("with a limit of %d: %d bytes, %v", limit, packed.Len(), err)
		}
	}
}

func TestExtensions(t *testing.T) {
	for content, want := range map[string]string{
		"\xff\xd8\xff\xe0\x00\x10JFIF":             ".jpg",
		"\xff\xd8\xff\xdb\x00\x03\x00\xff\xc0":     ".jpg",
		"\xff\xd8\xff\xdb\x00\x03\x00\x10\x20":     ".bin",
		"RIFF\x24\x00\x00\x00WAVEfmt \x00\x00":     ".wav",
		"BM\x08\x00\x00\x00\x00\x00":               ".bmp",
		"\x93NUMPY\x01\x00":                        ".npy",
		"\x00\x00\x00\x18ftypisom":                 ".mp4",
		"GIF89a is a format":                       ".txt",
		"BMW\x00\x00\x00\x00\xff":                  ".bin",
		"\x00\x00\x01\x00\xff\xfb\x00\x00\x01\x00": ".bin",
		"\x00": ".txt",
	} {
		if got := extension([]byte(content)); got != want {
			t.Errorf("%q is %s, want %s", content, got, want)
		}
	}
}
