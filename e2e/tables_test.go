package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tuskfs/decoders/formattest"
	"tuskfs/e2e/cluster"
	"tuskfs/vfs/dataset/tabletest"
)

// historySeeds returns the seeds of TUSKFS_TEST_HISTORIES, which asks for a long run, or else the given ones.
func historySeeds(short ...string) (seeds []string, long bool) {
	if seeds = strings.Fields(os.Getenv("TUSKFS_TEST_HISTORIES")); len(seeds) > 0 {
		return seeds, true
	}
	return short, false
}

// verifyHistories runs a writer of tables, and compares each version with what the writer read back.
func verifyHistories(t *testing.T, script string, args func(dir string) []string) {
	dir, scripts := t.TempDir(), filepath.Join(formattest.Root(t), "vfs/dataset/testdata/histories")
	command := append([]string{formattest.Python(t), filepath.Join(scripts, script)}, args(dir)...)
	succeedWithin(t, shell(t, t.TempDir(), `exec "$@"`, command...), time.Hour)
	succeed(t, shell(t, dir, `find . -name '*.crc' -delete`))
	verifyCases(t, dir)
}

func TestHistoriesBySpark(t *testing.T) {
	t.Parallel()
	jars := formattest.TableJars(t)
	verifyHistories(t, "with_spark.py", func(dir string) []string {
		seeds, long := historySeeds()
		if !long {
			return []string{jars, dir, "5", "delta-4", "iceberg-3"}
		}
		args := []string{jars, dir, "25", "delta-variants", "iceberg-variants"}
		for _, seed := range seeds {
			args = append(args, "delta-"+seed, "iceberg-"+seed, "sink-"+seed)
		}
		return args
	})
}

func TestHistoriesByOtherWriters(t *testing.T) {
	t.Parallel()
	verifyHistories(t, "with_packages.py", func(dir string) []string {
		seeds, _ := historySeeds("0", "3")
		return append([]string{dir}, seeds...)
	})
}

// newTableSite has two of the tables that Spark wrote, and returns their rows by their names.
func newTableSite(t *testing.T, flags ...string) (*site, map[string]string) {
	dir, rows := tabletest.Histories(t, "delta-1/*", "delta-1.jsonl", "iceberg-5/*", "iceberg-5.jsonl"), map[string]string{}
	s := newSite(t, nil, flags...)
	for _, table := range []string{"delta-1", "iceberg-5"} {
		s.hdfs.PutFS(t, s.remote(table), os.DirFS(filepath.Join(dir, table)))
		rows[table] = tabletest.Sorted(string(formattest.ReadFile(t, filepath.Join(dir, table+".jsonl"))))
	}
	return s, rows
}

func TestTables(t *testing.T) {
	t.Parallel()
	needRoot(t)
	s, rows := newTableSite(t, "--allow-other", "--metadata-ttl=1h")

	t.Run("many readers while connections break", func(t *testing.T) {
		for i := range int64(4) {
			s.proxy.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "dn", After: 1000 + 40_000*i})
		}
		s.proxy.Inject(cluster.Fault{Action: cluster.Cut, Nodes: "nn", After: 20_000})
		defer s.proxy.Heal()
		var readers sync.WaitGroup
		for table, want := range rows {
			for range 6 {
				readers.Go(func() {
					got, err := readUnsized(s.Path(table + "/all-parts.jsonl"))
					tabletest.Case{View: table, Check: "any-order", Want: want}.Verify(t, string(got), err)
				})
			}
		}
		readers.Wait()
		same(t, "several connections broke", s.proxy.Strikes() > 2, true)
	})

	t.Run("splits and index", func(t *testing.T) {
		for table, want := range rows {
			url := s.Source + "/" + table
			name := url
			if table == "delta-1" {
				name += "/all-parts@version=latest.jsonl"
			}
			job := shell(t, t.TempDir(), `tuskfs splits --num 99 "$1" | jq -r .view | xargs -d '\n' tuskfs cat`, name)
			job.Env = append(job.Env, s.Env...)
			same(t, "the rows of the splits", tabletest.Sorted(succeed(t, job)), want)
			same(t, "the index", succeed(t, s.tuskfs(t, "index", url)), fmt.Sprintf("%d\t%s/all-parts.jsonl\n", len(want), url))
		}
	})

	t.Run("no part", func(t *testing.T) {
		result := attempt(t, s.tuskfs(t, "cat", s.Source+"/delta-1/all-parts@match=nothing.jsonl"))
		same(t, "the result", outcome{Stdout: result.Stdout, Code: result.Code}, outcome{})
		mentions(t, result.Stderr, "selects no part")
	})

	t.Run("a mount inside", func(t *testing.T) {
		inside := mountHDFS(t, &s.proxy.Entrance, s.remote("iceberg-5/data"))
		if _, err := readUnsized(inside.Path("all-parts.jsonl")); err == nil {
			t.Error("the stored files pass for the table's rows")
		}
		mentions(t, inside.Log(t), "inside the Iceberg table "+s.remote("iceberg-5"))
		same(t, "@files has rows", len(inside.Read(t, "all-parts@files@rows=1-1.jsonl")) > 0, true)
	})

	t.Run("another user needs the right to every file", func(t *testing.T) {
		for _, pattern := range []string{
			"delta-1/_delta_log", "delta-1/_delta_log/*20.checkpoint.*1.*", "delta-1/deletion_vector_*",
			"iceberg-5/metadata/*.avro", "iceberg-5/data/equal-*", "iceberg-5/data/*/*-00001.parquet", "iceberg-5/data",
		} {
			table, _, _ := strings.Cut(pattern, "/")
			view, names := table+"/all-parts.jsonl", must(filepath.Glob(s.Path(pattern)))(t)
			chmod := func(mode os.FileMode) {
				for _, name := range names {
					s.hdfs.Chmod(t, s.remote(strings.TrimPrefix(name, s.Dir)), mode)
				}
			}
			same(t, "a stranger's rows", tabletest.Sorted(s.as(t, strangerAccount, "cat "+view).Stdout), rows[table])
			chmod(0o700)
			s.expectDenied(t, view)
			same(t, "the owner's rows", tabletest.Sorted(string(s.Read(t, view))), rows[table])
			s.expectDenied(t, view)
			chmod(0o755)
		}
	})
}
