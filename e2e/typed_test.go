package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tuskfs/decoders/formattest"
	"tuskfs/e2e/cluster"
	"tuskfs/vfs/dataset/tabletest"
)

// typedScript runs one of the scripts in testdata/typed.
func typedScript(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	script := filepath.Join(formattest.Root(t), "e2e/testdata/typed", name)
	cmd := command(t, formattest.Python(t), append([]string{script}, args...)...)
	cmd.Dir = dir
	return succeedWithin(t, cmd, 10*time.Minute)
}

// TestTypedCorpus compares each case's typed views with its .jsonl, which TestCorpus holds to the source's own reader.
func TestTypedCorpus(t *testing.T) {
	t.Parallel()
	d := mountLocal(t, filepath.Dir(formattest.Root(t)))
	var names []string
	for _, c := range allCases(t) {
		name := must(filepath.Rel(filepath.Dir(formattest.Root(t)), c.Path))(t)
		if c.IsDir() {
			name += "/all-parts"
		}
		if !c.Damaged && c.View == ".jsonl" {
			names = append(names, name)
		}
	}
	same(t, "the differences", typedScript(t, d.Dir, "agree.py", names...), "")
}

// TestTypedDatasets does the same for tables, text and logs, whose .jsonl TestDatasetCases checks.
func TestTypedDatasets(t *testing.T) {
	t.Parallel()
	dir := tabletest.Unpack(t, "e2e/testdata/cases.tar.zst")
	var names []string
	for _, c := range tabletest.Cases(t, dir) {
		if name, ok := strings.CutSuffix(c.View, ".jsonl"); ok && c.Check != "error" {
			names = append(names, name)
		}
	}
	same(t, "some cases", len(names) > 10, true)
	same(t, "the differences", typedScript(t, mountLocal(t, dir).Dir, "agree.py", names...), "")
}

// TestTypedRandomSchemas has pyarrow, pandas, polars and DuckDB load views that nothing has sized, on a writable mount.
func TestTypedRandomSchemas(t *testing.T) {
	t.Parallel()
	local := t.TempDir()
	typedScript(t, local, "schemas.py", "write", local)
	s := prepareSite(t, cluster.Shared(t), nil, "--write")
	s.hdfs.PutFS(t, s.root, os.DirFS(local))
	s.Start(t)
	same(t, "tables", strings.Count(typedScript(t, local, "schemas.py", "load", s.Dir), "\n"), 16)
}

func TestTypedInSpark(t *testing.T) {
	t.Parallel()
	s := prepareSite(t, cluster.Shared(t), tree{"big": newSpecimen(3, manyRecords).source})
	s.hdfs.PutFS(t, s.root, os.DirFS(demoData(t)))
	s.Start(t)
	job := python(t, t.TempDir(), `
import sys
from pyspark.sql import SparkSession
builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = builder.config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1").getOrCreate()
for view in ["big", "orders/all-parts", "events/all-parts", "shops/all-parts"]:
    frame = spark.read.parquet(f"file://{sys.argv[1]}/{view}.parquet")
    rows = frame.toJSON().collect()
    print(len(rows), frame.schema.simpleString(), rows[1])
`, s.Dir)
	job.Env = append(job.Env, "SPARK_LOCAL_IP=127.0.0.1", "TZ=UTC", "PYSPARK_PYTHON="+formattest.Python(t))
	mentions(t, succeedWithin(t, job, 10*time.Minute),
		fmt.Sprint(manyRecords, ` struct<id:bigint,text:string> {"id":1,"text":"北京 héllo <a&b> row1.`),
		`10 struct<id:int,city:string,amount:decimal(6,2),dt:string> {"id":2,"city":"北京","amount":65.44,"dt":"2024-01-30"}`,
		`10 struct<time:timestamp,action:string,city:string> {"time":"2024-01-30T09:07:00.000Z","action":"view","city":"北京"}`,
		`10 struct<city:string,opened:int,sells:array<string>> {"city":"北京","opened":2011,"sells":["books","tea"]}`)
}

// TestTypedUnderFaults has many readers share cold views while the connections to DataNodes are cut.
func TestTypedUnderFaults(t *testing.T) {
	t.Parallel()
	data := newSpecimen(4, 2*manyRecords).source
	calm := prepareSite(t, cluster.Shared(t), nil)
	calm.put(t, tree{"d/k=1/a": data, "d/k=2/b.gz": gzipOf(t, data), "cut": data[:len(data)-9]}, cluster.BlockSize(drillBlock))
	calm.Start(t)
	want := tree{}
	for _, name := range []string{"d/all-parts.arrow", "d/all-parts.parquet", "d/k=1/a@rows=900-.parquet"} {
		want[name] = calm.Read(t, name)
	}

	s := calm.another("--cache-memory=0", "--cache-disk=0")
	s.Start(t)
	s.proxy.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", After: 300 << 10, Repeat: true})
	var readers sync.WaitGroup
	for name, data := range want {
		for range 4 {
			readers.Go(func() {
				if got, err := os.ReadFile(s.Path(name)); err != nil || !bytes.Equal(got, data) {
					t.Errorf("%s gave %d bytes and %v, want %d", name, len(got), err, len(data))
				}
			})
		}
	}
	readers.Wait()
	same(t, "some connection was cut", s.proxy.Strikes() > 0, true)
	s.proxy.Heal()

	for name, magic := range map[string]string{"cut.arrow": "ARROW1", "cut.parquet": "PAR1"} {
		got, err := readUnsized(s.Path(name))
		same(t, "the error of "+name, errors.Unwrap(err), error(syscall.EIO))
		same(t, "the magic numbers in "+name, bytes.Count(got, []byte(magic)), 1)
	}
}
