package vfs_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tuskfs/decoders/message"
	"tuskfs/vfs"
	"tuskfs/vfs/statistics"
)

func TestViewsOfOneFile(t *testing.T) {
	records := example("id", 1, "city", "=北京", "xy", []byte{1, 2}) + example("id", 2, "a/b", "x,y", "xy", []byte{3, 4})
	const lines = `{"city":["=北京"],"id":[1],"xy":[1,2]}` + "\n" + `{"a/b":["x,y"],"id":[2],"xy":[3,4]}` + "\n"
	for _, data := range []string{records, gzipped(records)} {
		newSite(t, tree{"f": data, "me@host": data}).holds(tree{
			"f.jsonl":                       lines,
			"me@host@stream.jsonl":          lines,
			"f@salvage.jsonl":               lines,
			"f@split=0+1.jsonl":             lines,
			"f@split=1+999.jsonl":           "",
			"f@rows=3-.jsonl":               "",
			"f.csv":                         "a/b,city,id,xy\n,=北京,1,\"[1,2]\"\n\"x,y\",,2,\"[3,4]\"\n",
			"f.tsv":                         "a/b\tcity\tid\txy\n\t=北京\t1\t[1,2]\nx,y\t\t2\t[3,4]\n",
			"f@rows=1-1@drop=xy.csv":        "city,id\n=北京,1\n",
			"f@cols=xy,id@flat.csv":         "xy_0,xy_1,id\n1,2,1\n3,4,2\n",
			"f@cols=id+a%2Fb@rows=2-.jsonl": `{"id":[2],"a/b":["x,y"]}` + "\n",
			"f@typed@cols=id+city.jsonl":    `{"id":1,"city":"=北京"}` + "\n" + `{"id":2,"city":null}` + "\n",
			"f@excel@cols=city+id.csv":      "\ufeffcity,id\n'=北京,1\n,2\n",
			"f@split=1+9@cols=id.csv":       "id\n",
			"f@rows=9-@cols=id.jsonl":       "",
			"f@rows=2-9223372036854775807@cols=id@message=tensorflow.Example.csv": "id\n2\n",
		})
	}
}

func TestMessageDecodesWithTheProtoFilesOfTheMoment(t *testing.T) {
	s, proto := newSite(t, tree{"k=1/f": example("a", 1)}), filepath.Join(t.TempDir(), "m.proto")
	for _, name := range []string{"old", "new"} {
		text := `syntax = "proto3"; package p; message Entry { string ` + name + ` = 1; bytes rest = 2; }
			message Entries { Entry e = 1; } message M { Entries m = 1; }`
		if err := os.WriteFile(proto, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		messages, err := message.Load(t.Context(), []string{proto})
		if err != nil {
			t.Fatal(err)
		}
		s.FS = vfs.New(s.spy, vfs.Options{Cache: s.cache, Messages: messages})
		for view, want := range (tree{
			"k=1/f@message=p.M.jsonl":          `{"m":{"e":{"` + name + `":"a",`,
			"all-parts@message=p.M@cols=m.csv": "m.e." + name + ",m.e.rest",
		}) {
			if got := s.read(view); !strings.HasPrefix(got, want) {
				t.Errorf("%s is %q, and should start with %q", view, got, want)
			}
		}
	}
}

func TestViewsOfText(t *testing.T) {
	const text = "a\r\nb\n\nc"
	newSite(t, tree{"log": text, "z": gzipped(text)}).holds(tree{
		"z.txt":                               text,
		"z@rows=2-.txt":                       "b\n\nc",
		"z@split=0+1.txt":                     text,
		"z@split=1+99.txt":                    "",
		"log@rows=1-2.txt":                    "a\r\nb\n",
		"log@rows=5-.txt":                     "",
		"log@split=1+4@rows=2-.txt":           "\n",
		"log@split=0+9223372036854775807.txt": text,
		"log@stream.txt":                      text,
	})
}

func TestViewsOfEmptyFilesAreEmpty(t *testing.T) {
	files := tree{"a": "", "b.parquet": "", "c.tfrecord.gz": gzipped(""), "d.gz": "", "e.seq": ""}
	s := newSite(t, files)
	for name := range files {
		s.holds(tree{name + ".jsonl": "", name + ".csv": "", name + "@typed@cols=x@rows=1-2.jsonl": ""})
		s.document(name + ".schema.json")
		if cause := s.document(name + ".info.json")["error"]; cause != nil {
			t.Errorf("%s has the error %v", name, cause)
		}
	}
	s.holds(tree{"e.seq.txt": "", "all-parts.jsonl": "", "all-parts.csv": "", "all-parts.txt": ""})
}

func TestNamesThatAreNoViewSayWhy(t *testing.T) {
	s := newSite(t, tree{"f": examples(1, 2, 0), "p": fixture(t, "parquet/polars.parquet"), "log": "a\n",
		"z": gzipped("a\n"), "d/dt=1/f": ""})
	for name, cause := range map[string]string{
		"log.jsonl":                          "no records",
		"log.txt":                            "not compressed",
		"log.schema.json":                    "no records",
		"z.csv":                              "try z.txt",
		"f@drop=image/encoded.jsonl":         "as %2F",
		"f@drop=image":                       "as %2F",
		"p@header=yes.csv":                   "@header is for delimited text",
		"log@sep=ab.csv":                     "one ASCII character",
		"f@names=a+a.csv":                    "twice",
		"p.txt":                              "try p.jsonl",
		"f@row=1-2.jsonl":                    `"@row=1-2": there is no such option`,
		"f@excel.jsonl":                      "does not apply to a .jsonl view",
		"f@flat.schema.json":                 "does not apply to a .schema.json view",
		"f@match=a.jsonl":                    "use it on all-parts.jsonl",
		"f@message=no.Such.jsonl":            "no.Such",
		"p@message=tensorflow.Example.jsonl": "no serialized messages",
		"d/all-parts@split=0+1.jsonl":        "never spans files",
		"d/all-parts@where=day=1.txt":        `no partition "day"`,
		"d@match=x.info.json":                "options choose among",
	} {
		if err := s.failure(name, "", cause); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: %v is not ENOENT", name, err)
		}
		s.logged(name, cause)
	}
}

func (s *site) logged(name, cause string) {
	s.t.Helper()
	problems := s.Stats().Errors
	if !slices.ContainsFunc(problems, func(p statistics.Problem) bool {
		return p.Path == "/"+name && strings.Contains(p.Cause, cause)
	}) {
		s.t.Errorf("the log of %s lacks %q: %v", name, cause, problems)
	}
}

func TestAnUnknownColumnIsAnErrorThatListsTheColumns(t *testing.T) {
	s := newSite(t, tree{"d/f": examples(1, 2, 0), "e/f": fixture(t, "sequencefile/metadata.seq")})
	for _, source := range []string{"d/f", "d/all-parts", "e/f", "e/all-parts"} {
		views := []string{"@cols=m.jsonl", "@drop=m.jsonl", "@cols=m.csv", "@typed@drop=m.jsonl"}
		if strings.HasSuffix(source, "/f") {
			views = append(views, "@cols=m.schema.json")
		}
		for _, view := range views {
			const cause = `there is no column "m"; the columns are "`
			if err := s.failure(source+view, "", cause); !errors.Is(err, syscall.EINVAL) {
				t.Errorf("%s: %v is not EINVAL", source+view, err)
			}
			s.logged(source+view, cause)
		}
	}
}

func TestARealFileWinsOverAView(t *testing.T) {
	files := tree{"f.jsonl": "mine", "all-parts.csv": "mine too", ".views/x": "also mine"}
	s := newSite(t, files)
	s.put("f", examples(1, 1, 0))
	s.holds(files)
}

func TestAViewHasItsSourcesAttributes(t *testing.T) {
	s := newSite(t, tree{"f": examples(1, 1, 0)})
	s.Folder.Chmod(t, "/f", 0o750)
	source, view := s.node("f"), s.node("f.csv")
	if view.Mode != 0o640 || view.Owner != source.Owner || !view.ModTime.Equal(source.ModTime) || view.ID == source.ID {
		t.Errorf("the view is %+v and its source %+v", view.Info, source.Info)
	}
}

func (s *site) node(name string) *vfs.Node {
	s.t.Helper()
	node, err := s.Lookup(s.t.Context(), "/"+name)
	if err != nil {
		s.t.Fatal(err)
	}
	return node
}

func (s *site) document(name string) (fields map[string]any) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.read(name)), &fields); err != nil {
		s.t.Fatalf("%s: %v", name, err)
	}
	return fields
}

func TestInfoAndSchemaDescribeAFile(t *testing.T) {
	s := newSite(t, tree{
		"t": gzipped(examples(1, 3, 2)), "s": fixture(t, "sequencefile/scalars-int-long.seq"),
		"p": fixture(t, "parquet/spark4-zero-rows.parquet"), "a": fixture(t, "avro/basic-deflate.avro"),
		"o": fixture(t, "orc/spark4-zero-rows.orc"), "z": gzipped("text\n"),
	})
	for _, c := range [][3]string{
		{"t.info.json", "format", `"tfrecord"`},
		{"t.info.json", "codec", `"gzip"`},
		{"s.info.json", "key_class", `"org.apache.hadoop.io.IntWritable"`},
		{"p.info.json", "rows", `0`},
		{"a.info.json", "codec", `"deflate"`},
		{"o.info.json", "format", `"orc"`},
		{"z.info.json", "format", `"text"`},
		{"s.schema.json", "fields", `[{"name":"key","type":"int32"},{"name":"value","type":"int64"}]`},
		{"s@drop=key.schema.json", "fields", `[{"name":"value","type":"int64"}]`},
		{"t.schema.json", "records", `3`},
		{"t@rows=2-.schema.json", "records", `2`},
		{"t@cols=n.schema.json", "feature_spec",
			`{"n":{"args":{"dtype":"int64","shape":[]},"class":"FixedLenFeature"}}`},
	} {
		if got, _ := json.Marshal(s.document(c[0])[c[1]]); string(got) != c[2] {
			t.Errorf("%s has %s %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestViewsOfADamagedFile(t *testing.T) {
	const line = `{"n":[%d]}` + "\n"
	data := flipped(examples(1, 9, 0), len(examples(1, 5, 0))-6)
	s := newSite(t, tree{"f": data, "z": gzipped(data), "x.tfrecord.gz": "\x1f\x8bjunk", "x.PARQUET": "not Parquet"})
	for _, f := range []string{"f", "z"} {
		s.fails(f+".jsonl", numbered(line, 1, 4), "/"+f+": bad checksum at byte")
		s.fails(f+".csv", "n\n1\n2\n3\n4\n", "bad checksum")
		s.fails(f+"@rows=3-5@typed.jsonl", numbered(`{"n":%d}`+"\n", 3, 4), "bad checksum")
		s.fails(f+".schema.json", "", "bad checksum")
		s.holds(tree{
			f + "@rows=2-4.csv":         "n\n2\n3\n4\n",
			f + "@salvage.jsonl":        numbered(line, 1, 4) + numbered(line, 6, 9),
			f + "@salvage@rows=4-6.csv": "n\n4\n6\n7\n",
		})
		s.logged(f, "skipped: bad checksum")
	}
	for _, f := range []string{"x.tfrecord.gz", "x.PARQUET"} {
		for _, view := range []string{".jsonl", ".csv", ".schema.json", "@cols=a.jsonl"} {
			if err := s.failure(f+view, "", f); !vfs.Damaged(err) {
				t.Errorf("%s: %v is not damage", f+view, err)
			}
		}
	}
	for _, f := range []string{"f", "z", "x.tfrecord.gz", "x.PARQUET"} {
		if cause, _ := s.document(f + ".info.json")["error"].(string); !strings.Contains(cause, "at byte") {
			t.Errorf("%s.info.json has the error %q", f, cause)
		}
	}
}

func TestAViewOfAGrowingFileEndsAtTheLastWholeRecord(t *testing.T) {
	cut := func(data string) string { return data[:len(data)-3] }
	for _, c := range []struct{ data, view, want string }{
		{cut(examples(1, 3, 0)), ".csv", "n\n1\n2\n"},
		{cut(gzipped(examples(1, 2, 0))), "@rows=2-.jsonl", `{"n":[2]}` + "\n"},
		{cut(fixture(t, "parquet/polars.parquet")), ".jsonl", ""},
		{"one\ntwo\nthr", "@stream.txt", "one\ntwo\n"},
		{cut(gzipped("one\ntwo\nthr")), ".txt", "one\ntwo\n"},
	} {
		s := newSite(t, tree{"f": c.data})
		s.startWriter("f")
		s.holds(tree{"f" + c.view: c.want, "all-parts" + c.view: c.want})
		if info := s.document("f.info.json"); info["error"] != nil || info["being_written"] != true {
			t.Errorf("the info is %v", info)
		}
	}
}

func TestRowsDecodesNoFurtherThanItMust(t *testing.T) {
	s := newSite(t, tree{"d/f": examples(1, 4000, 1000)})
	s.holds(tree{"d/f@rows=2-3@cols=n.csv": "n\n2\n3\n", "d/all-parts@rows=2-3@cols=n.csv": "n\n2\n3\n"})
	if fetched := s.Stats().FetchedBytes; fetched > 1<<20 {
		t.Errorf("%d bytes of 4 MB were fetched", fetched)
	}
}

func TestDotViewsMirrorsTheTree(t *testing.T) {
	s := newSite(t, tree{
		"d/f": examples(1, 1, 0), "d/z.gz": gzipped("z\n"), "d/plain": "p\n", "d/_SUCCESS": "", "d/.f.crc": "x",
		"d/_temporary/f": "x", "d/_k=1/g": examples(2, 2, 0),
	})
	for dir, want := range map[string][]string{
		"d":             {".f.crc", "_SUCCESS", "_k=1", "_temporary", "f", "plain", "z.gz"},
		"d/.views":      {"_k=1", "f.jsonl", "plain", "z.gz.txt"},
		".views/d/_k=1": {"g.jsonl"},
		".views":        {"d"},
	} {
		nodes, err := s.List(t.Context(), "/"+dir)
		var names []string
		for _, listed := range nodes {
			if names = append(names, listed.Name); !listed.Same(s.node(dir + "/" + listed.Name)) {
				t.Errorf("%s/%s is not what its folder lists", dir, listed.Name)
			}
		}
		if err != nil || !slices.Equal(names, want) {
			t.Errorf("%s lists %q, %v; want %q", dir, names, err, want)
		}
	}
	if s.node("d/.views").ID == s.node("d").ID || s.node("d/.views").ID == s.node(".views/d").ID {
		t.Error("a mirrored folder shares its ID")
	}
	s.holds(tree{"d/.views/_k=1/g.jsonl": `{"n":[2]}` + "\n", "d/.views/z.gz.txt": "z\n", "d/.views/plain": "p\n"})
	for _, name := range []string{"f", "_SUCCESS", "_temporary/f", ".views/plain"} {
		s.fails("d/.views/"+name, "", "no such file")
	}
}

func TestAFileThatChangesWhileItsFormatIsFoundIsTakenAnew(t *testing.T) {
	changing := func(to string) *site {
		s := newSite(t, tree{"d/f": examples(1, 9, 0)})
		s.spy.afterOpen = func() {
			if err := os.WriteFile(filepath.Join(string(s.Folder), "d/f"), []byte(to), 0o644); err != nil {
				t.Error(err)
			}
		}
		return s
	}
	record, line := example("n", 7), `{"n":[7]}`+"\n"
	changing(record).holds(tree{"d/f.jsonl": line})
	changing(record).holds(tree{"d/.views/f.jsonl": line})
	changing("text").holds(tree{"d/.views/f": "text"})
	changing(record).node("d/f.jsonl")
	if nodes, err := changing(record).List(t.Context(), "/d/.views"); err != nil || nodes[0].Name != "f.jsonl" {
		t.Errorf("the listing is %v, %v", nodes, err)
	}
}
