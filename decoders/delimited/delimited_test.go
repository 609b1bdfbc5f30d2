package delimited_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"tuskfs/decoders/delimited"
	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

type options = delimited.Options

// asFormat reads each file as a dataset of one part.
func asFormat() format.Format {
	var o options
	open := func(src format.Source) (format.File, error) {
		start, err := delimited.ReadStart("f", src, nil, o)
		if err != nil {
			return nil, err
		}
		table := delimited.NewTable(o)
		table.Add(start)
		return table.Layout(start, false)
	}
	return format.Format{Open: open, Match: func([]byte) bool { return true }}
}

// read returns the records of a dataset as JSON lines, and then any error.
func read(o options, parts ...string) (string, error) {
	table, enough := delimited.NewTable(o), false
	var starts []*delimited.Start
	for _, part := range parts {
		start, err := delimited.ReadStart("f", strings.NewReader(part), nil, o)
		if err != nil {
			return "", err
		}
		starts, enough = append(starts, start), enough || table.Add(start)
	}
	var all bytes.Buffer
	for i, start := range starts {
		open := func(format.Source) (format.File, error) { return table.Layout(start, false) }
		view, err := formattest.JSON(format.Format{Open: open}, formattest.Source([]byte(parts[i])), format.Request{})
		if all.Write(view); err != nil {
			return all.String(), err
		}
	}
	return all.String(), nil
}

// brief spells JSON lines without their punctuation, one record after another.
var brief = strings.NewReplacer("}\n{", " / ", "}\n", "", "{", "", `\"`, `"`, `"`, "", `\\`, `\`)

type example struct {
	options
	parts []string
	// want is the records, or after "!" a word of the error.
	want string
}

func parts(texts ...string) []string { return texts }

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		view, err := read(e.options, e.parts...)
		got := brief.Replace(view)
		if cause, fails := strings.CutPrefix(e.want, "!"); fails {
			if err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%.200q gives %.300s and %v, want an error with %q", e.parts, got, err, cause)
			}
		} else if got != e.want || err != nil {
			t.Errorf("%.200q gives\n%.300s and %v, want\n%.300s", e.parts, got, err, e.want)
		}
	}
}

func TestAFileAsPeopleSaveItGivesTheSameRecords(t *testing.T) {
	const clean, want = "id,city\n1,Oslo\n2,Lima\n", "id:1,city:Oslo / id:2,city:Lima"
	for _, text := range []string{
		clean,
		"\ufeffid,city\r\n1,Oslo\r\n2,Lima",
		"id,city\r\r\n1,Oslo\r\r\n2,\"Lima\"\r\r\n",
		"id,city\r1,\"Oslo\"\r2,Lima\r",
		"\n\nid,city\n1,Oslo\n\n  \n2,Lima\r\n\n",
		"id;city\n1;Oslo\n2;Lima\n",
		"id\tcity\n1\tOslo\n2\tLima\n",
		"id|city\n1|Oslo\n2|Lima\n",
		`"id","city"` + "\n" + `"1","Oslo"` + "\n" + `"2","Lima"`,
		"id, city\n1, Oslo\n2, \"Lima\"\n",
		"id ,city \n1,Oslo\n2,Lima\n",
		"id,city,\n1,Oslo,\n2,Lima,\n",
		"sep=;\nid;city\n1;Oslo\n2;Lima\n;\n",
		"Cities\n\nid,city\n1,Oslo\n2,Lima\n",
		"Cities, by number\nid;city\n1;Oslo\n2;Lima\n",
		"Cities,\n,\nid,city\n1,Oslo\n,\n2,Lima\n,\n",
		"# Exported: 2024-01-31\n# By: a, b, c\nid,city\n1,Oslo\n2,Lima\n",
		"\ufeffid;city\r\n1;Oslo\r\n;\r\n2;Lima\r\n;\r\n",
	} {
		check(t, []example{
			{options{}, parts(text), want},
			{options{Header: delimited.WithHeader}, parts(text), want},
			{options{}, parts(clean, text, "", clean), want + " / " + want + " / " + want},
		})
	}
}

func TestSeparators(t *testing.T) {
	no := options{Header: delimited.NoHeader}
	check(t, []example{
		{options{}, parts("id;price\n1;2,5\n2;3,5\n"), "id:1,price:2,5 / id:2,price:3,5"},
		{options{}, parts("id,tags\n1,a|b|c\n2,a|b|c\n"), "id:1,tags:a|b|c / id:2,tags:a|b|c"},
		{options{Header: delimited.WithHeader}, parts("tags\na|b\nc|d\n"), "tags:a|b / tags:c|d"},
		{no, parts("k\t1,2,3\nl\t4,5,6\n"), "_c0:k,_c1:1,2,3 / _c0:l,_c1:4,5,6"},
		{no, parts("1;\"a,b\"\n"), "_c0:1,_c1:a,b"},
		{no, parts("1,a|b\n2,c|d\n"), "!@sep=%2C or @sep=%7C"},
		{no, parts("1,a|b\n", "2,c\n"), "_c0:1,_c1:a|b / _c0:2,_c1:c"},
		{no, parts("\"a,b\"\nc\n"), "_c0:a,b / _c0:c"},
		{options{Separator: '|', Header: delimited.NoHeader}, parts("1,a|b\n"), "_c0:1,a,_c1:b"},
		{options{Separator: ':'}, parts("n:m\n1:\n"), "n:1,m:null"},
		{no, parts("1,a\n", "Read me\n"), "!no separator"},
	})
}

func TestHivesText(t *testing.T) {
	check(t, []example{
		{options{}, parts("x\x01\"a,b\x01\n1\x01\\N\x01c\rd\n\\N\x01\\N\x01\\N\n"),
			`_c0:x,_c1:"a,b,_c2: / _c0:1,_c1:null,_c2:c\rd / _c0:null,_c1:null,_c2:null`},
		{options{Names: []string{"a", "b", "added"}}, parts("1\x012\n"), "a:1,b:2,added:null"},
		{options{Separator: 1}, parts("a\n\n\\N\n"), "_c0:a / _c0: / _c0:null"},
		{options{Quoting: delimited.NoQuotes}, parts("1\t\"a\n2\t\\N\n"), `_c0:1,_c1:"a / _c0:2,_c1:null`},
		{options{Header: delimited.NoHeader}, parts("1\t\"a\n2\tb\n3\tc\"\n"), "!@quote=none"},
	})
}

func TestHeaders(t *testing.T) {
	const ask = "!@header"
	check(t, []example{
		{options{}, parts("day,ok\n31/01/2024,x\n"), "day:31/01/2024,ok:x"},
		{options{}, parts("ok\nTrue\nNA\n"), "ok:True / ok:NA"},
		{options{}, parts(",a,a,a_2\n0,1,2,3\n"), "_c0:0,a:1,a_3:2,a_2:3"},
		{options{}, parts("a,1\nb,2\n"), "_c0:a,_c1:1 / _c0:b,_c1:2"},
		{options{}, parts("NA,1\n3,2\n"), "_c0:NA,_c1:1 / _c0:3,_c1:2"},
		{options{}, parts("a,b\nc,d\n"), ask},
		{options{}, parts("NA,b\n3,d\n"), ask},
		{options{}, parts("a,b\nc,d\n", "B,A\ne,f\n"), ask},
		{options{}, parts("r,2023\nn,5\n", "r,2024\ns,7\n"), ask},
		{options{}, parts("a,b\n", "a,b\n", "c,d\n"), "_c0:a,_c1:b / _c0:a,_c1:b / _c0:c,_c1:d"},
		{options{}, parts("NO,1\nNO,2\n", "NO,3\nNO,4\n"), "_c0:NO,_c1:1 / _c0:NO,_c1:2 / _c0:NO,_c1:3 / _c0:NO,_c1:4"},
		{options{}, parts("n,m\n", "n,m\n", "n,m\n", "n,m\n", "n,m\n,x\n", "n,m\n1,y\n"), "n:null,m:x / n:1,m:y"},
		{options{}, parts("n,m\n1,a\n", "2,b\n"), "n:1,m:a / n:2,m:b"},
		{options{}, parts("n,m\n1,2\n", "m,n\n3,4\n", "5,6\n"), "!headers of other parts differ"},
		{options{}, parts("n,m\n1,a\n", "Read me, please\n"), ask},
		// A code that happens to stand above a number is no header where other parts have such codes.
		{options{}, parts("a1,x\n22,y\n", "b2,z\nc3,w\n"), ask},
		{options{}, parts("a,x\n", "b,y\n", "c,z\n", "d,w\n", "e,v\n5,u\n"),
			"_c0:a,_c1:x / _c0:b,_c1:y / _c0:c,_c1:z / _c0:d,_c1:w / _c0:e,_c1:v / _c0:5,_c1:u"},
		{options{}, parts("1,x\n", "2,y\n", "3,z\n", "4,w\n", "n,m\n5,u\n"), ask},
		{options{Names: []string{"x"}}, parts("n,m\n1,a\n"), "x:n,_c1:m / x:1,_c1:a"},
		{options{Names: []string{"x"}, Header: delimited.WithHeader}, parts("n,m\n1,a\n"), "x:1,m:a"},
		// A header of two rows is refused, and a total or units stay the rows that they are.
		{options{}, parts("Details,,Values,\nid,city,price,ok\n1,a,2.5,true\n"), ask},
		{options{}, parts("id,price\n,$\n1,2.5\n"), "id:null,price:$ / id:1,price:2.5"},
		{options{}, parts("id,price\n1,2.5\nTotal,2.5\n"), "id:1,price:2.5 / id:Total,price:2.5"},
		{options{}, parts("id,price\n"), ask},
		{options{Header: delimited.WithHeader}, parts("Title\n\na,b\nc,d\n"), "a:c,b:d"},
	})
}

func TestRows(t *testing.T) {
	check(t, []example{
		{options{}, parts("n,m,o\n1\n2,\"\",\n,,\n3,5\" x,\n"),
			`n:1,m:null,o:null / n:2,m:,o:null / n:null,m:null,o:null / n:3,m:5" x,o:null`},
		{options{}, parts("n,m\n1,a\n2,b\n3,c,d\n"), "!3 cells"},
		{options{}, parts("n,m\n1,a\n2,b\n3,c,\n"), "!3 cells"},
		{options{}, parts("n,m\n1,a\n2,\"b\n3,c\n"), "!never closed"},
		{options{}, parts("n,m\n1,a\n2,\"b\" c\n"), "!@quote"},
		{options{}, parts("n,m\n1,a\n,\n,\n"), "!@blank"},
		{options{EmptyRows: delimited.Skip}, parts("n,m\n1,a\n,\n"), "n:1,m:a"},
		{options{EmptyRows: delimited.Nulls}, parts("n,m\n1,a\n,\n"), "n:1,m:a / n:null,m:null"},
	})
}

func TestTheQuotingIsFoundWhereverItShows(t *testing.T) {
	filler := strings.Repeat("0,\"plain, text\"\n", 10_000)
	for _, c := range []struct{ first, last, want string }{
		{`1,"\\a,"`, `2,"\"b\""`, `n:1,m:\a, / n:2,m:"b"`},
		{`1,"\\a,"`, `2,"""b"""`, `n:1,m:\\a, / n:2,m:"b"`},
		{`1,"\\a,"`, `2,"c:\b,"`, `n:1,m:\\a, / n:2,m:c:\b,`},
		{`1,a\`, `2,"b\",c"`, `n:1,m:a\ / n:2,m:b",c`},
		{`1,a\`, `2,"b,\"`, `n:1,m:a\ / n:2,m:b,\`},
		{`1,"\\a,"`, `2,b`, "@quote=backslash"},
		{`1,"a""b"`, `2,"a\"b"`, "@quote"},
	} {
		view, err := read(options{}, "n,m\n"+filler+c.first+"\n"+filler+c.last+"\n")
		got := brief.Replace(strings.ReplaceAll(view, `{"n":"0","m":"plain, text"}`+"\n", ""))
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && got != c.want {
			t.Errorf("%s and %s give %.200s and %v, want %s", c.first, c.last, got, err, c.want)
		}
	}
}

// manyRows has the note only in its second half.
func manyRows(n int, note string) []byte {
	text := []byte("Title\n\nid,note,city,price\n")
	for i := range n {
		text = fmt.Appendf(text, "%d,%s,Oslo,%d.25\r\n", i, []string{"", "plain text", note}[i%(2+2*i/n)], i%977)
	}
	return text
}

func TestTheContractOfAFormat(t *testing.T) {
	for note, splittable := range map[string]bool{`"a \"b\", c"`: true, "\"a\n\"\"b\"": false} {
		suite := formattest.Suite{Format: asFormat(), EndsAnywhere: true}
		suite.Format.Splittable = splittable
		if view := suite.Verify(t, manyRows(12_000, note)); bytes.Count(view, []byte("\n")) != 12_000 {
			t.Errorf("%d records", bytes.Count(view, []byte("\n")))
		}
	}
}

func TestARangeIsRefusedWhereARowSpansLines(t *testing.T) {
	text := manyRows(12_000, "\"a\nb\"")
	for _, start := range []int{0, len(text) - 1000} {
		req := format.Request{Range: &format.Range{Start: int64(start), Length: int64(len(text))}}
		req.Salvage = func(damage *format.Error) { t.Errorf("skipped: %v", damage) }
		if _, err := formattest.JSON(asFormat(), formattest.Source(text), req); err == nil ||
			!strings.Contains(err.Error(), "@split") {
			t.Errorf("the range at %d gives %v", start, err)
		}
	}
}

func TestSalvageSkipsOnlyTheDamagedRows(t *testing.T) {
	skipped := 0
	view, err := formattest.JSON(asFormat(), formattest.Source([]byte("n,m\n1,a\n2,b,c\n3,\"d\"e\n4,f\n5,\"g\n6,h\n")),
		format.Request{Salvage: func(*format.Error) { skipped++ }})
	if got := brief.Replace(string(view)); got != "n:1,m:a / n:4,m:f / n:6,m:h" || skipped != 3 || err != nil {
		t.Errorf("got %s and %v, with %d skipped", got, err, skipped)
	}
}

func asksForAnOption(err error) bool {
	_, isAmbiguous := errors.AsType[*delimited.Ambiguity](err)
	return isAmbiguous || errors.Is(err, delimited.ErrNoTable)
}

func FuzzDelimited(f *testing.F) {
	for _, seed := range []string{
		"n,m\n1,\"a\\\"b\"\n,\n2,\"c\nd\"\n", "\ufeffT;\r\n;\r\nn;m\r\n1;\"a\"\"\"\r\n", "1\x01\\N\n", "n, m\r1, \"a\"\r",
		"sep=|\nn|m|\n1|a|\n", "1\t\"a\n2\tb\"\n",
	} {
		f.Add([]byte(seed))
	}
	suite := formattest.Suite{Format: asFormat(), Allows: asksForAnOption}
	suite.Format.Splittable = true
	suite.Fuzz(f)
}

func FuzzParts(f *testing.F) {
	f.Add("n,m\n1,a\n", "T\n\nM;N\nb;2\n", uint8(0))
	f.Add("1,a|b\n", ",\n", uint8(1))
	f.Fuzz(func(t *testing.T, first, second string, choice uint8) {
		o := options{Header: delimited.Header(choice % 3), Quoting: delimited.Quoting(choice / 3 % 4)}
		_, err := read(o, first, second, first)
		if err != nil && !asksForAnOption(err) && !format.IsDamage(err) {
			t.Fatal(err)
		}
	})
}

func BenchmarkJSONLines(b *testing.B) {
	formattest.Suite{Format: asFormat()}.Benchmark(b, manyRows(300_000, `"a, b"`))
}
