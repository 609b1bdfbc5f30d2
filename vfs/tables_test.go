package vfs_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"

	"tuskfs/cache"
	"tuskfs/vfs/dataset/tabletest"
	"tuskfs/vfs/inputsplit"
)

// numbersFile returns a Parquet file with one column, n.
func numbersFile(t testing.TB, numbers ...int64) string {
	type row struct {
		N int64 `parquet:"n"`
	}
	var file bytes.Buffer
	w := parquet.NewGenericWriter[row](&file)
	for _, n := range numbers {
		if _, err := w.Write([]row{{n}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func commitOf(table string, version int) string {
	return fmt.Sprintf("%s/_delta_log/%020d.json", table, version)
}

// createTable gives a Delta table the columns p, which partitions it, and another.
func createTable(column string) string {
	schema := `{"type":"struct","fields":[{"name":"p","type":"integer"},{"name":"` + column + `","type":"long"}]}`
	return fmt.Sprintf(`{"protocol":{"minReaderVersion":1}}`+"\n"+
		`{"metaData":{"schemaString":%q,"partitionColumns":["p"]}}`+"\n", schema)
}

func addFile(file string, p, low, high int) string {
	return fmt.Sprintf(`{"add":{"path":%q,"partitionValues":{"p":"%d"},"stats":%q}}`+"\n",
		file, p, fmt.Sprintf(`{"minValues":{"n":%d},"maxValues":{"n":%d}}`, low, high))
}

// newTableSite has a table in lake/kind=x, whose version 2 replaced one of its two files.
func newTableSite(t *testing.T) *site {
	const table = "lake/kind=x"
	return newSite(t, tree{
		table + "/p=1/old": numbersFile(t, 1), table + "/p=1/n@w+%": numbersFile(t, 2, 3), table + "/p=2/a": numbersFile(t, 4),
		table + "/p=3/uncommitted": numbersFile(t, 9), table + "/other/a": numbersFile(t, 8),
		"lake/kind=y/plain": numbersFile(t, 5),
		commitOf(table, 0):  createTable("n"),
		commitOf(table, 1):  addFile("p=1/old", 1, 1, 1) + addFile("p=2/a", 2, 4, 4),
		commitOf(table, 2):  `{"remove":{"path":"p=1/old"}}` + "\n" + addFile("p=1/n@w+%25", 1, 2, 3),
	})
}

func TestATableHasItsOwnRowsAndColumns(t *testing.T) {
	s := newTableSite(t)
	s.holds(tree{
		"lake/kind=x/all-parts.csv":                     "p,n\n1,2\n1,3\n2,4\n",
		"lake/kind=x/all-parts@version=latest.csv":      "p,n\n1,2\n1,3\n2,4\n",
		"lake/kind=x/all-parts@version=1.csv":           "p,n\n1,1\n2,4\n",
		"lake/kind=x/all-parts@version=0.csv":           "p,n\n",
		"lake/kind=x/all-parts@rows=2-3@cols=p.jsonl":   "{\"p\":1}\n{\"p\":2}\n",
		"lake/kind=x/all-parts@files@match=^p.csv":      "n,p\n2,1\n3,1\n1,1\n4,2\n9,3\n",
		"lake/kind=x/p=1/all-parts.csv":                 "p,n\n1,2\n1,3\n",
		"lake/kind=x/p=1/all-parts@version=1.csv":       "p,n\n1,1\n",
		"lake/kind=x/p=3/all-parts.csv":                 "p,n\n",
		"lake/kind=x/p=1/old.csv":                       "n\n1\n",
		"lake/kind=x/_delta_log/all-parts@rows=1-1.txt": `{"protocol":{"minReaderVersion":1}}` + "\n",
		"lake/all-parts.csv":                            "p,n,kind\n1,2,x\n1,3,x\n2,4,x\n,5,y\n",
		"lake/all-parts@where=kind=y.csv":               "n,kind\n5,y\n",
	})
	s.fails("lake/kind=x/other/all-parts.csv", "", "none of its live files is in /lake/kind=x/other (@files")
	s.fails("lake/kind=x/all-parts@version=3.csv", "", "the newest is 2")
	s.fails("lake/kind=x/all-parts@version=1@files.csv", "", "@version needs")
	s.fails("lake/kind=y/all-parts@version=1.csv", "", "@version needs")
	s.fails("lake/all-parts@version=1.csv", "", "use it in /lake/kind=x")
}

func TestACommitThatOnlyChangesTheSchemaChangesTheView(t *testing.T) {
	s := newTableSite(t)
	for version, column := range []string{"n", "added"} {
		s.put(commitOf("lake/kind=x", 3+version), createTable(column))
		value := map[string]string{"n": "2", "added": "null"}[column]
		s.holds(tree{"lake/all-parts@rows=1-1.jsonl": fmt.Sprintf(`{"p":1,%q:%s,"kind":"x"}`+"\n", column, value)})
	}
}

func TestWhereOpensOnlyTheFilesOfATableThatMayMatch(t *testing.T) {
	for where, rows := range map[string]string{"p=2": "2,4\n", "n=4..": "2,4\n", "n=3": "1,3\n"} {
		s := newTableSite(t)
		s.holds(tree{"lake/kind=x/all-parts@where=" + where + ".csv": "p,n\n" + rows})
		opened, _ := s.spy.asked()
		opened = slices.Compact(slices.DeleteFunc(opened, func(name string) bool { return path.Ext(name) == ".json" }))
		if len(opened) != 1 {
			t.Errorf("%s opened %q", where, opened)
		}
	}
}

func TestFormatsThatAreNotReadAreNamed(t *testing.T) {
	for format, mark := range map[string]string{
		"Hudi": ".hoodie/hoodie.properties", "Paimon": "schema/schema-0", "Hive ACID": "p=1/delta_0000001_0000001_0000/b",
	} {
		s := newSite(t, tree{"lake/t/" + mark: "", "lake/t/p=1/a": numbersFile(t, 1)})
		for _, dir := range []string{"lake", "lake/t", "lake/t/p=1"} {
			s.fails(dir+"/all-parts.jsonl", "", "the "+format+" table")
			if _, err := s.Inputs(t.Context(), "/"+dir); err == nil || !strings.Contains(err.Error(), format) {
				t.Errorf("the splits of %s in %s: %v", dir, format, err)
			}
		}
		s.holds(tree{"lake/t/all-parts@files@match=a$.csv": "n,p\n1,1\n"})
	}
}

func TestSplitsAndIndexesOfATable(t *testing.T) {
	s := newTableSite(t)
	for name, want := range map[string]string{
		"/lake":                                  `{"p":1,"n":2} {"p":1,"n":3} {"p":2,"n":4} {"n":5} `,
		"/lake/kind=x/p=1":                       `{"p":1,"n":2} {"p":1,"n":3} `,
		"/lake/kind=x/all-parts@version=1.jsonl": `{"p":1,"n":1} {"p":2,"n":4} `,
		"/lake/kind=x/p=1/all-parts@files.jsonl": `{"n":2} {"n":3} {"n":1} `,
	} {
		inputs, err := s.Inputs(t.Context(), name)
		var got string
		for split := range inputsplit.Splits(inputs, 20, 1) {
			got += strings.ReplaceAll(s.read(split.View[1:]), "\n", " ")
		}
		if got != want || err != nil {
			t.Errorf("the splits of %s hold %s and %v, want %s", name, got, err, want)
		}
	}
	jobs, err := s.IndexJobs(t.Context(), "/lake")
	if err != nil || len(jobs) != 2 || jobs[0].Path != "/lake/kind=x/all-parts.jsonl" || jobs[1].Path != "/lake/kind=y/plain" {
		t.Errorf("the index jobs are %v and %v", jobs, err)
	}
}

// Each commit replaces the table's one file with a file that holds the commit's number three times.
func TestReadersSeeWholeVersionsWhileCommitsLand(t *testing.T) {
	const commits, readers = 40, 8
	s := newSite(t, tree{"t/0": numbersFile(t, 0, 0, 0), commitOf("t", 0): createTable("n") + addFile("0", 1, 0, 0)})
	var group sync.WaitGroup
	for range readers {
		group.Go(func() {
			for seen := 0; seen < commits; {
				got, err := s.try("t/all-parts@cols=n.csv")
				version := -1
				_, _ = fmt.Sscanf(got, "n\n%d", &version)
				if err != nil || version < seen || got != "n\n"+strings.Repeat(fmt.Sprintln(version), 3) {
					t.Errorf("after version %d came %q and %v", seen, got, err)
					return
				}
				seen = version
			}
		})
	}
	for i := 1; i <= commits; i++ {
		s.put(fmt.Sprint("t/", i), numbersFile(t, int64(i), int64(i), int64(i)))
		s.put(commitOf("t", i), fmt.Sprintf(`{"remove":{"path":"%d"}}`+"\n", i-1)+addFile(fmt.Sprint(i), 1, i, i))
	}
	group.Wait()
}

// Options on tables that Spark wrote must give what they give on a plain copy of the rows.
func TestOptionsOnRealTables(t *testing.T) {
	dir := tabletest.Histories(t)
	s, random := siteAt(t, dir, cache.New(64<<20, nil)), rand.New(rand.NewPCG(3, 4))
	for _, table := range []string{"delta-0", "delta-2", "iceberg-7", "sink-1", "delta-variants", "iceberg-variants"} {
		lines := slices.Collect(strings.Lines(s.read(table + "/all-parts.jsonl")))
		tabletest.Case{View: table, Check: "any-order", Want: s.read(table + ".jsonl")}.Verify(t, strings.Join(lines, ""), nil)
		for range 5 {
			skip := random.IntN(len(lines))
			last := skip + 1 + random.IntN(len(lines)-skip)
			s.holds(tree{fmt.Sprintf("%s/all-parts@rows=%d-%d.jsonl", table, skip+1, last): strings.Join(lines[skip:last], "")})
		}
		rows := make([]map[string]json.RawMessage, len(lines))
		for i, line := range lines {
			if err := json.Unmarshal([]byte(line), &rows[i]); err != nil {
				t.Fatal(err)
			}
		}
		for column := range rows[0] {
			var values string
			matching := map[string]string{}
			for i, row := range rows {
				values += fmt.Sprintf("{%q:%s}\n", column, row[column])
				matching[string(row[column])] += lines[i]
			}
			s.holds(tree{table + "/all-parts@cols=" + column + ".jsonl": values})
			for value, want := range matching {
				if value != "null" && !strings.ContainsAny(value[:1], "[{") && column != "raw" && (column != "id" || random.IntN(8) == 0) {
					value = strings.NewReplacer(`"`, "", "%", "%25", "/", "%2F", "+", "%2B").Replace(value)
					s.holds(tree{table + "/all-parts@where=" + column + "=" + value + ".jsonl": want})
				}
			}
		}
	}
}
