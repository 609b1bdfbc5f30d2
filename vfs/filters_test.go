package vfs_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"
)

const people = `{"id":1,"geo":{"lat":59.9,"lon":10.7},"tags":["a","北京"],"pets":[{"kind":"cat","age":3}]}
{"id":2,"geo":null,"tags":[],"a.b":1,"a":{"b":2,"c":3}}
{"id":3,"geo":{"lat":-12,"lon":-77},"pets":[{"kind":"dog","age":9},{"kind":"cat","age":1}],"x*":1,"xy":2}
`

func TestWhereTakesAnyColumn(t *testing.T) {
	s := newSite(t, tree{
		"p.json": people, "t": examples(1, 9, 0), "c.csv": "zip,n\n007,1\n7.0,2\n,3\nx,4\n",
		"d/dt=1/a": example("n", 1, "dt", "x") + example("n", 2), "d/dt=2/a": example("n", 2, "late", 1),
		"d/b": example("n", 2),
	})
	s.holds(tree{
		"p.json@where=geo.lat=..0@cols=id.csv":                        "id\n3\n",
		"p.json@where=geo.lat=__HIVE_DEFAULT_PARTITION__@cols=id.csv": "id\n2\n",
		"p.json@where=tags=北京@cols=id.csv":                            "id\n1\n",
		"p.json@where=pets.kind=cat@where=pets.age=5..@cols=id.csv":   "id\n3\n",
		"p.json@where=a.b=1@cols=id.csv":                              "id\n2\n",
		"p.json@where=a.b=2@cols=id.jsonl":                            "",
		`p.json@where=a={"b":2%2C"c":3}@cols=id.csv`:                  "id\n2\n",
		"c.csv@where=zip=7.csv":                                       "zip,n\n007,1\n7.0,2\n",
		"c.csv@where=zip=__HIVE_DEFAULT_PARTITION__+x@cols=n.tsv":     "n\n3\n4\n",
		"t@where=n=2+7..@rows=2-3.csv":                                "n\n7\n8\n",
		"t@where=n=2+7..@rows=4.jsonl":                                `{"n":[9]}` + "\n",
		"t@where=n=2+7..@rows=5-.jsonl":                               "",
		"t@rows=3.csv":                                                "n\n3\n",
		"d/all-parts@where=n=2@rows=2-@source@cols=_file+_row.csv":    "_file,_row\ndt=1/a,2\ndt=2/a,1\n",
		"d/all-parts@where=dt=1@where=n=1.csv":                        "dt_stored,n,dt\nx,1,1\n",
		"d/all-parts@where=dt_stored=x@cols=n.csv":                    "n\n1\n",
		"d/all-parts@where=late=1@cols=dt.csv":                        "dt\n2\n",
		"d/all-parts@where=late=2.jsonl":                              "",
	})
	for _, name := range []string{"p.json", "t", "c.csv", "d/all-parts", "d/all-parts@where=dt=1@rows=1"} {
		for _, key := range []string{"town", "geo.alt", "*"} {
			if err := s.failure(name+"@where="+key+"=1.jsonl", "", `"`+key+`" for @where`); !errors.Is(err, syscall.EINVAL) {
				t.Errorf("%s by %s: %v is not EINVAL", name, key, err)
			}
		}
	}
}

func TestGrepKeepsRecordsAndLines(t *testing.T) {
	long := strings.Repeat("x", 300_000)
	s := newSite(t, tree{
		"p.json": people, "d/city=Oslo/a": example("s", "a"), "d/city=Lima/a": example("s", "Oslo") + example("s", "b"),
		"t":        example("Oslo", 1) + example("s", "Oslo\xff") + example("s", "in Oslo"),
		"log":      numbered("line %d\n", 1, 30_000) + long + "end" + long + "\nthe end",
		"l/a.gz":   gzipped("\ufeffa 1\nb 2\na 3"),
		"l/b":      "\ufeffa 4\r\nb 5\n",
		"short.gz": strings.TrimSuffix(gzipped("a 1\nb 2\n"), "\x00\x00"),
	})
	s.holds(tree{
		"p.json@grep=北@cols=id.csv":              "id\n1\n",
		"p.json@grep=cat@grep=dog@cols=id.csv":   "id\n3\n",
		"p.json@grep=kind.jsonl":                 "",
		"t@grep=Oslo@source.jsonl":               `{"s":["in Oslo"],"_file":"t","_row":3}` + "\n",
		"d/all-parts@grep=Oslo.csv":              "s,city\nOslo,Lima\na,Oslo\n",
		"log@grep=e 2999.txt":                    "line 2999\n" + numbered("line %d\n", 29990, 29999),
		"log@grep=e 2999@grep=7.txt":             "line 29997\n",
		"log@grep=e 2999@rows=3.txt":             "line 29991\n",
		"log@grep=end.txt":                       long + "end" + long + "\nthe end",
		"log@grep=1%0Aline.txt":                  "",
		"log@grep=line@split=0+7.txt":            "line 1\nline 2\n",
		"l/all-parts@grep=a.txt":                 "\ufeffa 1\na 3\na 4\r\n",
		"l/all-parts@grep=b@rows=2-.txt":         "b 5\n",
		"l/all-parts@grep=nothing like this.txt": "",
	})
	s.fails("short.gz@grep=b.txt", "b 2\n", "short.gz")
}

func TestColsAndDropTakePatternsAndNestedNames(t *testing.T) {
	s := newSite(t, tree{
		"p.json": people, "t": example("image/encoded", "x", "image/width", 3, "_row", 7, "label", 1),
	})
	s.holds(tree{
		"t@drop=*encoded+_*.jsonl":                      `{"image/width":[3],"label":[1]}` + "\n",
		"t@cols=label+image%2F*.jsonl":                  `{"label":[1],"image/encoded":["x"],"image/width":[3]}` + "\n",
		"t@cols=*+_row@drop=i*@source.csv":              "_row_stored,label,_file,_row\n7,1,t,1\n",
		"p.json@cols=geo.lon+geo.lat+id.csv":            "geo.lon,geo.lat,id\n10.7,59.9,1\n,,2\n-77,-12,3\n",
		"p.json@cols=geo.l*t+pets.age@rows=2-.jsonl":    `{"geo":null}` + "\n" + `{"geo":{"lat":-12},"pets":[{"age":9},{"age":1}]}` + "\n",
		"p.json@cols=pets@drop=pets.age@rows=1.csv":     "pets\n" + `"[{""kind"":""cat""}]"` + "\n",
		"p.json@cols=geo+geo.lat@rows=1@typed.jsonl":    `{"geo":{"lat":59.9,"lon":10.7}}` + "\n",
		"p.json@cols=geo.lat+_row@source@rows=3.csv":    "geo.lat,_row\n-12,3\n",
		"p.json@cols=a.b@rows=2.jsonl":                  `{"a.b":1}` + "\n",
		"p.json@cols=x*@rows=3.jsonl":                   `{"x*":1}` + "\n",
		"p.json@drop=geo.*+pets+tags+id@rows=1-1.jsonl": `{"geo":{}}` + "\n",
	})
	s.fails("p.json@cols=geo.alt.csv", "", `no column "geo.alt"`)
	s.fails("p.json@drop=z*.jsonl", "", `no column "z*"`)
}
