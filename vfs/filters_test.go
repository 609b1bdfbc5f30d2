package vfs_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"

	"tuskfs/cache"
	"tuskfs/decoders/formattest"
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

func TestANarrowWhereFetchesUnderATenthOfASortedFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	formattest.Output(t, formattest.Python(t), "-c", `
import os, sys, deltalake, numpy, pyarrow, pyarrow.orc, pyarrow.parquet as pq
os.chdir(sys.argv[1])
n, rng = 600_000, numpy.random.default_rng(0)
table = pyarrow.table({"id": numpy.arange(n), "x": rng.random(n), "y": rng.random(n), "z": rng.random(n)})
pq.write_table(table, "groups", row_group_size=20_000)
pq.write_table(table, "page-headers", use_dictionary=False, write_page_index=False)
lists = table.append_column("list", pyarrow.FixedSizeListArray.from_arrays(rng.integers(0, 9, n), 1))
pq.write_table(lists, "page-index", use_dictionary=False, write_page_index=True)
pyarrow.orc.write_table(lists, "row-index", compression="zstd")
pyarrow.orc.write_table(table, "stripes", stripe_size=1 << 19, row_index_stride=1 << 20)
deltalake.write_deltalake("delta", table, writer_properties=deltalake.WriterProperties(max_row_group_size=20_000))
`, dir)
	for _, name := range []string{"groups", "page-headers", "page-index", "row-index", "stripes", "delta/all-parts"} {
		s := siteAt(t, dir, cache.New(64<<20, nil))
		got := s.read(name + "@where=id=400000..400099.jsonl")
		if fetched := s.Stats().FetchedBytes; fetched > 600_000*3*7/10 { // Each random float takes seven bytes at least.
			t.Errorf("%s: %d bytes were fetched", name, fetched)
		}
		s.holds(tree{name + "@rows=400001-400100.jsonl": got})
	}
}

func TestLateRowsOfAFilteredViewNeedNoSecondPass(t *testing.T) {
	file := examples(1, 8000, 1000)
	s := newSite(t, tree{"f": file})
	cacheDir := t.TempDir()
	s = s.remount(cacheDir)
	s.read("f@grep=aaa.jsonl")
	s.read("f@where=n=..9+7000..@cols=pad.csv")
	s = s.remount(cacheDir)
	s.holds(tree{
		"f@grep=aaa@rows=300@cols=n.csv":              "n\n7800\n",
		"f@where=n=..9+7000..@rows=900@cols=n.jsonl":  `{"n":[7890]}` + "\n",
		"f@where=n=..9+7000..@rows=2000@cols=n.jsonl": "",
	})
	if fetched := s.Stats().FetchedBytes; fetched > int64(len(file))/2 {
		t.Errorf("%d of %d bytes were fetched", fetched, len(file))
	}
}

func TestAFilterEndsInTheDamageThatItMeets(t *testing.T) {
	s := newSite(t, tree{"f": examples(1, 5, 3) + flipped(examples(6, 6, 3), 20) + examples(7, 30, 3)})
	for name, good := range map[string]string{
		"f@where=n=2+9@cols=n": `{"n":[2]}` + "\n", "f@where=n=2..@rows=4-9@cols=n": `{"n":[5]}` + "\n",
		"f@where=n=2..@rows=5": "", "f@grep=zzz": "",
	} {
		for range 2 {
			s.fails(name+".jsonl", good, "CRC")
		}
	}
	s.holds(tree{
		"f@where=n=2..@rows=3-4@cols=n.csv":                         "n\n4\n5\n",
		"f@where=n=5..8@salvage@rows=2-@source@cols=n+_row.csv":     "n,_row\n7,6\n8,7\n",
		"f@grep=zzz@salvage@source@drop=pad+_file@typed@rows=1.csv": "n,_row\n25,24\n",
	})
}

func TestManyReadersFilterAtOnce(t *testing.T) {
	s := newSite(t, tree{"d/a": examples(1, 3000, 100), "d/b": gzipped(examples(3001, 6000, 100))})
	var readers sync.WaitGroup
	for i := range 24 {
		readers.Go(func() {
			first := 1 + 200*i
			name := fmt.Sprintf("d/all-parts@where=n=501..@rows=%d-%d@cols=n.csv", first, first+299)
			s.holds(tree{name: "n\n" + numbered("%d\n", 500+first, 500+first+299)})
		})
	}
	readers.Wait()
}
