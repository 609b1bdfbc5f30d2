package vfs_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/parquet"
)

// typed returns the types of a view's columns, as arrow-go reads them, and its rows, as the .parquet view has them.
func (s *site) typed(stem string) (types, rows string) {
	s.t.Helper()
	file := formattest.Must(ipc.NewFileReader(strings.NewReader(s.read(stem + ".arrow"))))
	count := 0
	for i := range file.NumRecords() {
		count += int(formattest.Must(file.RecordBatch(i)).NumRows())
	}
	for _, field := range file.Schema().Fields() {
		types += fmt.Sprint(field.Name, ":", field.Type, " ")
	}
	stored := formattest.Source([]byte(s.read(stem + ".parquet")))
	lines := formattest.Must(formattest.JSON(parquet.Format, stored, format.Request{}))
	if want := bytes.Count(lines, []byte("\n")); count != want {
		s.t.Errorf("%s has %d rows in Arrow and %d in Parquet", stem, count, want)
	}
	return strings.TrimSpace(types), string(lines)
}

// TestALateRecordChangesTheType puts each last line after so many others that the first guess has not seen it.
func TestALateRecordChangesTheType(t *testing.T) {
	for _, c := range []struct{ header, usual, last, types, lastRow string }{
		{"", `{"a":1}`, `{"a":2}`, "a:int64", `{"a":2}`},
		{"", `{"a":1}`, `{"a":2.5}`, "a:float64", `{"a":2.5}`},
		{"", `{"a":1}`, `{"a":[2]}`, "a:utf8", `{"a":"[2]"}`},
		{"", `{"a":1}`, `{"b":true}`, "a:int64 b:bool", `{"a":null,"b":true}`},
		{"", `{"a":1}`, `{"a":1,"a":2}`, "a:int64 a_2:int64", `{"a":1,"a_2":2}`},
		{"", `{"a":1}`, `{"a":18446744073709551615}`, "a:decimal(20, 0)", `{"a":18446744073709551615}`},
		{"", `{"a":0.5}`, `{"a":9007199254740993}`, "a:decimal(38, 1)", `{"a":9007199254740993.0}`},
		{"", `{"a":0.5}`, `{"a":1e999}`, "a:utf8", `{"a":"1e999"}`},
		{"", `{"a":null}`, `{"a":{"b":"x"}}`, "a:struct<b: utf8 nullable>", `{"a":{"b":"x"}}`},
		{"a,b\n", `1,x`, `NA,x`, "a:utf8 b:utf8", `{"a":"NA","b":"x"}`},
		{"a,b\n", `1,x`, `007,x`, "a:utf8 b:utf8", `{"a":"007","b":"x"}`},
		{"a,b\n", `1,`, `2,2024-01-31`, "a:int64 b:date32", `{"a":2,"b":"2024-01-31"}`},
		{"a,b\n", `1,x`, "2,\xff", "a:int64 b:binary", `{"a":2,"b":{"b64":"/w=="}}`},
	} {
		const count = 20_000
		s := newSite(t, tree{"d/f": c.header + strings.Repeat(c.usual+"\n", count) + c.last + "\n"})
		types, rows := s.typed("d/f")
		if types != c.types || !strings.HasSuffix(rows, "\n"+c.lastRow+"\n") || strings.Count(rows, "\n") != count+1 {
			t.Errorf("after %s, %s gives %s and ends %q", c.usual, c.last, types, rows[max(len(rows)-80, 0):])
		}
	}
}

func TestTypedViewsTakeEveryOption(t *testing.T) {
	s := newSite(t, tree{
		"d/k=x/a": `{"id":1,"geo":{"lat":1.5,"lon":2},"v":[1,2]}` + "\n" + `{"id":2,"k":"own","v":[3,4]}` + "\n",
		"d/k=y/b": "",
		"d/k=z/c": `{"id":3,"geo":{"lat":0.5},"v":[5,6]}` + "\n",
	})
	for stem, want := range map[string]string{
		"d/all-parts@cols=id+k":                  `{"id":1,"k":"x"} {"id":2,"k":"x"} {"id":3,"k":"z"}`,
		"d/all-parts@cols=id@rows=2":             `{"id":2}`,
		"d/all-parts@cols=geo.lat@where=id=1+3":  `{"geo":{"lat":1.5}} {"geo":{"lat":0.5}}`,
		"d/all-parts@cols=id+_row@source@rows=3": `{"id":3,"_row":1}`,
		"d/all-parts@drop=v@grep=own":            `{"id":2,"k_stored":"own","k":"x"}`,
		"d/all-parts@where=k=z@typed":            `{"id":3,"geo":{"lat":0.5},"v":[5,6],"k":"z"}`,
		"d/k=z/c@flat@drop=geo":                  `{"id":3,"v_0":5,"v_1":6}`,
		"d/k=y/b":                                ``,
	} {
		if _, rows := s.typed(stem); strings.Join(strings.Fields(rows), " ") != want {
			t.Errorf("%s:\n got %s\nwant %s", stem, rows, want)
		}
	}
	s.fails("d/all-parts@cols=town.arrow", "", `no column "town"`)
	s.fails("d/all-parts@where=town=1.arrow", "", `"town"`)
	s.fails("d/k=z/c@where=town=1.parquet", "", `"town"`)
}

func TestAUnionIsAStructThatFiltersSeeThrough(t *testing.T) {
	// An Avro file of the records 7, "7", "x" and null, each with the one field u.
	const schema = `{"type":"record","name":"r","fields":[{"name":"u","type":["null","int","string"]}]}`
	sync := strings.Repeat("s", 16)
	s := newSite(t, tree{"f": "Obj\x01\x02\x16avro.schema" + string(binary.AppendVarint(nil, int64(len(schema)))) + schema +
		"\x00" + sync + "\x08\x12\x02\x0e\x04\x027\x04\x02x\x00" + sync})
	const sevens = `{"u":{"member0":7,"member1":null}}` + "\n" + `{"u":{"member0":null,"member1":"7"}}` + "\n"
	for stem, want := range map[string]string{
		"f":           sevens + `{"u":{"member0":null,"member1":"x"}}` + "\n" + `{"u":null}` + "\n",
		"f@where=u=7": sevens,
	} {
		if _, rows := s.typed(stem); rows != want {
			t.Errorf("%s:\n got %s\nwant %s", stem, rows, want)
		}
	}
	s.fails("f@where=u.member0=7.arrow", "", "no column")
}

func TestAFooterIsReadAgainWithoutItsParts(t *testing.T) {
	cacheDir, lines := t.TempDir(), strings.Repeat(`{"a":"some text"}`+"\n", 10_000)
	s := newSite(t, tree{"d/a": lines, "d/b": lines}).remount(cacheDir)
	want := s.read("d/all-parts.parquet")

	s = s.remount(cacheDir)
	h := s.open("d/all-parts.parquet")
	defer h.Close()
	footer := make([]byte, 100)
	_, _ = h.ReadAt(t.Context(), footer, h.KnownSize()-100)
	if opened, _ := s.spy.asked(); string(footer) != want[len(want)-100:] || len(opened) > 0 {
		t.Errorf("the view ends %q, and opened %q", footer, opened)
	}
	if s.remount(t.TempDir()).read("d/all-parts.parquet") != want {
		t.Error("another mount gives other bytes")
	}
}
