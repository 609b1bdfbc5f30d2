package e2e

import (
	"strings"
	"testing"

	"tuskfs/e2e/cluster"
)

// ordersTable is Python that makes the same table each time.
const ordersTable = `
import datetime, numpy, pyarrow
rng, n = numpy.random.default_rng(1), 3000
table = pyarrow.table({
    "id": numpy.arange(n) + 2**60,
    "price": pyarrow.array(rng.normal(size=n) * 10.0 ** rng.integers(-9, 20, n), mask=rng.random(n) < 0.1),
    "note": [["a,b", 'say "hi"', "two\nlines", "北京\t", None][i % 5] for i in range(n)],
    "paid": rng.random(n) < 0.5,
    "dt": [f"day {i // 1000}" for i in range(n)],
})
`

func TestDataFrameLibrariesReadAFoldersValues(t *testing.T) {
	t.Parallel()
	cluster.Shared(t)
	local := publicDir(t)
	succeed(t, python(t, local, ordersTable+`
import pyarrow.parquet
pyarrow.parquet.write_to_dataset(table, "orders", partition_cols=["dt"], use_threads=False)
`))
	// Each reader has a name of its own, so that it meets a view that nothing has sized.
	mountCopyOf(t, local).Python(t, ordersTable+`
import duckdb, pandas, polars, pyarrow.json
for reader, got in {
    "pandas": pyarrow.Table.from_pandas(pandas.read_csv("orders/all-parts.csv")),
    "DuckDB": pyarrow.table(duckdb.read_csv("orders/all-parts.tsv")),
    "pyarrow": pyarrow.json.read_json("orders/all-parts@typed.jsonl"),
    "polars": polars.read_ndjson("orders/all-parts@typed@rows=1-.jsonl").to_arrow(),
    "Parquet itself": pyarrow.Table.from_pandas(pandas.read_parquet("orders")),
}.items():
    assert got.to_pylist() == table.to_pylist(), reader
`)
}

func TestAllPartsFollowsTheCluster(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	dir := c.TempDir(t)
	d := mountHDFS(t, &c.Entrance, dir, "--metadata-ttl", "1h")
	holds := func(want string) {
		t.Helper()
		if got := d.Shell(t, `cat all-parts.csv`) + string(d.Read(t, "all-parts.csv")); got != want+want {
			t.Fatalf("got %q, want %q twice", got, want)
		}
	}
	c.Put(t, dir+"/a", []byte("n\n1\n"))
	holds("n\n1\n")
	c.Put(t, dir+"/b", []byte("n\n2"))
	holds("n\n1\n2\n")
	c.Put(t, dir+"/a", []byte("n\n3\n"))
	holds("n\n3\n2\n")

	writer := c.Create(t, dir+"/c", 1<<20)
	writer.Flush(t, []byte("n\n"))
	holds("n\n3\n2\n")
	writer.Flush(t, []byte("4\n"))
	holds("n\n3\n2\n4\n")
	writer.Flush(t, []byte("5\n"))
	writer.Close(t)
	holds("n\n3\n2\n4\n5\n")
}

func TestAWrongOptionIsExplained(t *testing.T) {
	t.Parallel()
	d := mountCopyOf(t, "testdata/examples/vectors")
	for name, cause := range map[string]string{
		"all-parts@col=id.csv":  "there is no such option; try @blank, @cols",
		"all-parts@cols=ID.csv": "there is no column",
	} {
		read := attempt(t, shell(t, d.Dir, `cat "$1"`, name))
		if read.Code == 0 || read.Stdout != "" || !strings.Contains(d.Log(t), cause) {
			t.Errorf("cat %s: %+v, and the log should say %q", name, read, cause)
		}
		cmd := command(t, binary(t), "cat", d.Source+"/"+name)
		cmd.Env = append(cmd.Env, d.Env...)
		if told := attempt(t, cmd); told.Code != 1 || !strings.Contains(told.Stderr, cause) {
			t.Errorf("tuskfs cat %s: %+v", name, told)
		}
	}
}
