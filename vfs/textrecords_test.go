package vfs_test

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"tuskfs/decoders/formattest"
	"tuskfs/vfs"
)

const bom = "\ufeff"

func siteOfParts(t *testing.T, parts ...string) *site {
	s := newSite(t, nil)
	for i, part := range parts {
		s.put(fmt.Sprint("part-", i), part)
	}
	return s
}

func TestTextPartsAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct {
		view  string
		parts []string
		want  string
	}{
		{".txt", []string{bom + "a", "", bom, gzipped(bom + "b\r\n"), "a\n\n"}, bom + "a\nb\r\na\n\n"},
		{".txt", []string{"caf\xe9\n", "a\x00b\n", "\xe9\x00\n", "a\n\xff\x07\x00\n"}, "caf\xe9\na\x00b\n\xe9\x00\na\n\xff\x07\x00\n"},
		{".txt", []string{"a;b\r\n1;\"2\"\r\n", "a;b\n"}, "a;b\r\n1;\"2\"\r\na;b\n"},
		{".jsonl", []string{`{"a": NaN, "b": 1.50}`, bom + "\n [1]\r\n", "\n", gzipped("{}")}, "{\"a\":\"NaN\",\"b\":1.50}\n[1]\n{}\n"},
		{".csv", []string{"a,b\n1,2", bom + "a,b\r\n3,4\r\n", "", "a,b", gzipped("a,b\n5,6\n")}, "a,b\n1,2\n3,4\n5,6\n"},
		{".csv", []string{bom + "a,b", "\n\na,b\n1,2\n", bom}, "a,b\n1,2\n"},
		{".csv", []string{"a;b\r1;2\r", "a;b\r3;4\r"}, "a,b\n1,2\n3,4\n"},
		{".csv", []string{"a,\"b\nc\"\n1,2\n", "a,\"b\nc\"\n3,4\n"}, "a,\"b\nc\"\n1,2\n3,4\n"},
		{".csv", []string{"a,\"1,b\"\n1,2\n", "a,\"1,b\"\n3,4\n"}, "a,\"1,b\"\n1,2\n3,4\n"},
		{".tsv", []string{"a\t5\" b\n1\t2\"\n", "a\t5\" b\n3\t4\n"}, "a\t\"5\"\" b\"\n1\t\"2\"\"\"\n3\t4\n"},
		{"@rows=2-3.tsv", []string{"a\tb\n1\t2\n3\t4", "a\tb\n", "a\tb\n5\t6\n7\t8\n"}, "a\tb\n3\t4\n5\t6\n"},
		{".csv", []string{"id,city\n1,a\n", "\"id\",\"city\"\n2,b\n", "City; ID\nc; 3\n", "x,id,\nd,4,\n"}, "id,city,x\n1,a,\n2,b,\n3,c,\n4,,d\n"},
		{".csv", []string{"n\n1\n", example("n", 2), `{"n":3}`, "n\n"}, "n\n1\n2\n3\n"},
		{".csv", []string{"id,city\n1,a\n", "2,b\n"}, "id,city\n1,a\n2,b\n"},
		// These have no header, so no row is dropped.
		{"@header=no.csv", []string{"a,1\nb,2\n", "a,1\n"}, "a,1\nb,2\na,1\n"},
		{".csv", []string{"a\x011\n", "a\x01\\N\n"}, "a,1\na,\n"},
		{".csv", []string{"a,b\n", "a,b\n", "c,d\n"}, "a,b\na,b\nc,d\n"},
		{".csv", []string{"1\n2\n", "3\n"}, "1\n2\n3\n"},
		// Here it makes no difference.
		{".tsv", []string{"", "a,b\nc,d\n"}, "a\tb\nc\td\n"},
	} {
		siteOfParts(t, c.parts...).holds(tree{"all-parts" + c.view: c.want})
	}
}

func TestATextFileHasTheViewsOfRecords(t *testing.T) {
	const table, lines = "id;zip\n1;007\n2;\n", `{"id":1.10,"geo":{"lat":2}}` + "\n" + `{"id":2}`
	s := newSite(t, tree{"f.csv": table, "z": gzipped(table), "j": lines, "words": "a\nb\n", "text.csv": "a,b\nc,d\n"})
	s.holds(tree{
		"f.csv.jsonl":                       `{"id":"1","zip":"007"}` + "\n" + `{"id":"2","zip":null}` + "\n",
		"z@typed@rows=1-1.jsonl":            `{"id":1,"zip":"007"}` + "\n",
		"z.txt":                             table,
		"z@header=no@sep=,@rows=1-1.jsonl":  `{"_c0":"id;zip"}` + "\n",
		"z@header=yes@names=n@drop=zip.csv": "n\n1\n2\n",
		"j.csv":                             "id,geo.lat\n1.10,2\n2,\n",
		"j@names=n@cols=n.csv":              "n\n1.10\n2\n",
		"words@names=word.csv":              "word\na\nb\n",
		"text.csv.tsv":                      "a\tb\nc\td\n",
	})
	if fields := fmt.Sprint(s.document("z.schema.json")["fields"]); !strings.Contains(fields, "name:zip type:string") {
		t.Errorf("the fields are %s", fields)
	}
	for _, view := range []string{".jsonl", "@rows=1-1.csv", "@salvage.jsonl"} {
		if err := s.failure("text.csv"+view, "", "/text.csv: the first row"); !errors.Is(err, syscall.EINVAL) {
			t.Errorf("%v is not EINVAL", err)
		}
	}
}

func TestTextThatIsNoDataIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ name, text, cause string }{
		{"z/README.md", "Read me, please\n", "does not look like a table"},
		{"z.log", "started\nread 3 files, wrote 2\nended\n", "no separator"},
		{"z.txt", "Made by a, b, c\n", "another separator and number of cells"},
		{"z.csv", "\xff\xfe1\x00\t\x002\x00\n\x00", "UTF-16"},
		{"z.json", "[\n{\"a\":1}\n]\n", "one value on each line"},
		{"z.json", "// exported\n{}\n", `"// exported" is not JSON`},
		{"z.csv", "5\n", "no separator"},
	} {
		s := newSite(t, tree{"a": "1\x01x\n", "b": "2\x01y\n", c.name: c.text})
		err := s.failure("all-parts@names=n+m.jsonl", `{"n":"1","m":"x"}`+"\n"+`{"n":"2","m":"y"}`+"\n", c.cause)
		if !strings.Contains(fmt.Sprint(err), c.name) {
			t.Errorf("%v does not name %s", err, c.name)
		}
	}
}

func TestAPartIsReadAnewWhenItsNeighboursChangeItsMeaning(t *testing.T) {
	s := newSite(t, tree{"b": "2,b\n3,c\n"})
	s.holds(tree{"all-parts.jsonl": `{"_c0":"2","_c1":"b"}` + "\n" + `{"_c0":"3","_c1":"c"}` + "\n"})
	s.put("a", "n,m\n1,a\n")
	s.holds(tree{"all-parts@rows=3-3.jsonl": `{"n":"3","m":"c"}` + "\n", "all-parts.csv": "n,m\n1,a\n2,b\n3,c\n"})
	s.put("0", `{"N":0}`)
	s.holds(tree{"all-parts@rows=4-4.jsonl": `{"N":"3","m":"c"}` + "\n", "all-parts.csv": "N,m\n0,\n1,a\n2,b\n3,c\n"})
}

// notes returns a table with a header, and its records. Each note has a line end, if that is given.
func notes(rows int, lineEnd string) (table, records string) {
	text, want := []byte("id,note\n"), []byte(nil)
	for i := range rows {
		text = fmt.Appendf(text, "%d,\"a,%s%d,\\\"%040x\"\n", i, lineEnd, i, i*i*i)
		want = fmt.Appendf(want, `{"id":"%d","note":%q}`+"\n", i, fmt.Sprintf("a,%s%d,\"%040x", lineEnd, i, i*i*i))
	}
	return string(text), string(want)
}

func TestManyReadersOfRowsThatSpanLinesAndSplits(t *testing.T) {
	const rows = 6000
	table, want := notes(rows, "\n")
	s := siteOfParts(t, table, "id,note\n", gzipped(table), "", want)
	all := strings.SplitAfter(want+want+want, "\n")
	var readers sync.WaitGroup
	for i := range 12 {
		first := i * rows / 4
		readers.Go(func() {
			s.holds(tree{fmt.Sprintf("all-parts@rows=%d-%d.jsonl", first+1, first+1400): strings.Join(all[first:first+1400], "")})
			if i%4 == 0 {
				s.holds(tree{"all-parts.jsonl": want + want + want})
			}
		})
	}
	readers.Wait()
	s.fails("part-0@split=0+1000.jsonl", "", "@split could cut")
}

func TestSplitsOfTextGiveEachRecordOnce(t *testing.T) {
	formattest.NeedPrograms(t, "bzip2")
	table, want := notes(6000, "")
	for name, text := range (tree{"table": table, "lines": want}) {
		compress := exec.CommandContext(t.Context(), "bzip2", "-1")
		compress.Stdin = strings.NewReader(text)
		packed, err := compress.Output()
		if err != nil {
			t.Fatal(err)
		}
		files := tree{name: text, name + ".gz": gzipped(text), name + ".bz2": string(packed)}
		s := newSite(t, files)
		for file, stored := range files {
			got, filled, step := "", 0, len(stored)/4+1
			for start := 0; start < len(stored); start += step {
				share := s.read(fmt.Sprintf("%s@split=%d+%d.jsonl", file, start, step))
				got, filled = got+share, filled+min(len(share), 1)
			}
			if got != want || (filled == 1) != strings.HasSuffix(file, ".gz") {
				t.Errorf("%d splits of %s give %d bytes, want %d", filled, file, len(got), len(want))
			}
		}
	}
}

func TestDamagedTextGivesItsWholeRecordsFirst(t *testing.T) {
	table, want := notes(3000, "\n")
	packed := gzipped(table)
	s := newSite(t, tree{"cut/a": packed[:len(packed)/2], "cut/b": table, "wide": "n,m\n1,a\n2,b\n3,c,d\n4,e\n"})
	got, err := s.try("cut/all-parts.jsonl")
	if !vfs.Damaged(err) || !strings.HasSuffix(got, "}\n") || !strings.HasPrefix(want, got) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
	s.fails("wide.csv", "n,m\n1,a\n2,b\n", "has 3 cells")
	s.holds(tree{"cut/all-parts@salvage.jsonl": got + want, "wide@salvage.csv": "n,m\n1,a\n2,b\n4,e\n"})
}

func TestARowThatIsBeingWrittenIsNotShown(t *testing.T) {
	for _, text := range []string{"n,m\n1,a\n2,b", "n,m\n1,a\n2,\"b\nc", `{"n":"1","m":"a"}` + "\n" + `{"n":`} {
		s := newSite(t, tree{"f": text})
		s.startWriter("f")
		s.holds(tree{"f.csv": "n,m\n1,a\n", "all-parts.jsonl": `{"n":"1","m":"a"}` + "\n"})
	}
}

func TestTextIsSampledOnlyForItsViews(t *testing.T) {
	s := newSite(t, tree{"f.csv": "n\n1\n"})
	s.node("f.csv")
	if opened, _ := s.spy.asked(); len(opened) > 0 {
		t.Errorf("a lookup opened %q", opened)
	}
	s.holds(tree{".views/f.csv": "n\n1\n"})
	s.node("f.csv.jsonl")
	s.spy.asked()
	s.node("f.csv.jsonl")
	if opened, _ := s.spy.asked(); len(opened) > 0 {
		t.Errorf("a second lookup opened %q", opened)
	}
}

// Whatever two parts hold, a view gives bytes or a cause, and the same again.
func FuzzTextParts(f *testing.F) {
	f.Add("n,m\n1,\"a\\\"\"\n", `{"N":[1],"x":{"y":null}}`, uint8(1))
	f.Add("T\n\na;A\n1;2\n", "1\x01\\N\n", uint8(2))
	f.Add("\x00\xff\x07", "n\n", uint8(4))
	views := []string{".jsonl", ".csv", "@typed@salvage.jsonl", "@names=a+n@rows=2-.tsv", ".txt"}
	f.Fuzz(func(t *testing.T, first, second string, view uint8) {
		s, name := siteOfParts(t, first, second), "all-parts"+views[int(view)%len(views)]
		got, err := s.try(name)
		if err != nil && !vfs.Damaged(err) && !errors.Is(err, syscall.EINVAL) {
			t.Fatal(err)
		}
		if again, failure := s.try(name); again != got || (failure == nil) != (err == nil) {
			t.Fatalf("got %q and %v, and then %q and %v", got, err, again, failure)
		}
	})
}

func TestThePartsOfOneSparkJobShareTheirQuoting(t *testing.T) {
	const job, other = "-318e1930-9a22-43e9-a5c6-66aa10aed131.csv", "-418e1930-9a22-43e9-a5c6-66aa10aed131.csv"
	const either, rows = `n,m` + "\n" + `1,"a\\,b"`, "n,m\n1,\"a\\,b\"\n2,\"\"\"c\"\n"
	s := newSite(t, tree{"part-0" + job: either, "part-1" + job: "n,m\n" + `2,"\"c"`})
	s.holds(tree{"all-parts.csv": rows})
	s.put("part-2"+other, either)
	s.fails("all-parts.csv", rows, "@quote=backslash")
}
