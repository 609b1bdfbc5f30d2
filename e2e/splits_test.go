package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tuskfs/cache"
	"tuskfs/decoders/formattest"
	"tuskfs/e2e/cluster"
	"tuskfs/store/local"
	"tuskfs/vfs"
	"tuskfs/vfs/inputsplit"
)

// A splitJob is a question to Hadoop's getSplits.
type splitJob struct {
	Name                          string
	BlockSize, NumSplits, MinSize int64
}

// hadoopSplits is testdata/splits.json: the answers of Hadoop 3.4.2's TextInputFormat for synthetic files.
type hadoopSplits struct {
	GetSplits []struct {
		splitJob
		Files []struct {
			Length int64
			Suffix string
		}
		Splits [][3]int64 // the file's number, the start and the length
	}
	LineRecords []struct {
		splitJob
		Content string
		Splits  []struct {
			Start, Length int64
			Lines         [][2]any // the offset and the text
		}
	}
}

func readHadoopSplits(t *testing.T) (answers hadoopSplits) {
	check(t, json.Unmarshal(must(os.ReadFile("testdata/splits.json"))(t), &answers))
	return answers
}

// plan splits a local folder as if it had the job's block size, which HDFS would not always allow.
func (job splitJob) plan(t *testing.T, dir string) []inputsplit.Split {
	files := vfs.New(must(local.New("/"))(t), vfs.Options{Cache: cache.New(1<<20, nil)})
	inputs := must(files.Inputs(t.Context(), dir))(t)
	for i := range inputs {
		inputs[i].BlockSize = job.BlockSize
	}
	return slices.Collect(inputsplit.Splits(inputs, job.NumSplits, job.MinSize))
}

func TestSplitsAreHadoops(t *testing.T) {
	t.Parallel()
	for _, c := range readHadoopSplits(t).GetSplits {
		dir := t.TempDir()
		var names []string
		for i, file := range c.Files {
			names = append(names, filepath.Join(dir, fmt.Sprintf("%03d%s", i, file.Suffix)))
			check(t, os.WriteFile(names[i], nil, 0o644))
			check(t, os.Truncate(names[i], file.Length))
		}
		var got [][3]int64
		for _, split := range c.plan(t, dir) {
			got = append(got, [3]int64{int64(slices.Index(names, split.Path)), split.Start, split.Length})
		}
		same(t, c.Name, fmt.Sprint(got), fmt.Sprint(c.Splits))
	}
}

func TestSplitViewsHoldHadoopsLines(t *testing.T) {
	t.Parallel()
	for _, c := range readHadoopSplits(t).LineRecords {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "lines"), []byte(c.Content), 0o644))
		check(t, os.WriteFile(filepath.Join(dir, "_fence"), []byte("|"), 0o644))
		splits := c.plan(t, dir)
		if len(splits) != len(c.Splits) {
			t.Fatalf("%s: %d splits, want %d", c.Name, len(splits), len(c.Splits))
		}
		var views []string
		want, rest := "", c.Content
		for i, split := range slices.Backward(c.Splits) {
			same(t, c.Name, [2]int64{splits[i].Start, splits[i].Length}, [2]int64{split.Start, split.Length})
			first := len(rest)
			if len(split.Lines) > 0 {
				first = int(split.Lines[0][0].(float64))
			}
			views = append(views, splits[i].View, filepath.Join(dir, "_fence"))
			want, rest = want+rest[first:]+"|", rest[:first]
		}
		same(t, c.Name, succeed(t, command(t, binary(t), append([]string{"cat"}, views...)...)), want)
	}
}

func TestSplitsRankHosts(t *testing.T) {
	t.Parallel()
	var in inputsplit.Input
	check(t, json.Unmarshal([]byte(`{"Size": 300, "BlockSize": 100, "Splittable": true, "Blocks": [
		{"offset": 0, "length": 100, "hosts": ["a", "b"]},
		{"offset": 100, "length": 100, "hosts": ["c", "b"]},
		{"offset": 200, "length": 100, "hosts": ["d", "e"]}]}`), &in))
	for minSize, want := range map[int64]string{1: "[a b][c b][d e]", 130: "[b a][c b][d e]", 170: "[b a][d e]"} {
		got := ""
		for split := range inputsplit.Splits([]inputsplit.Input{in}, 1, minSize) {
			got += fmt.Sprint(split.Hosts)
		}
		same(t, fmt.Sprint("hosts with splits of ", minSize), got, want)
	}
}

// TestSplitsOnHDFS covers every format, compressed and empty files, and names that need care.
func TestSplitsOnHDFS(t *testing.T) {
	t.Parallel()
	c, data := cluster.Shared(t), newSpecimen(40, 30)
	dir := c.TempDir(t)
	c.PutFS(t, dir, os.DirFS(demoData(t)), cluster.BlockSize(512))
	c.Put(t, dir+"/z/a text@1 & 北京", data.view, cluster.BlockSize(1024))
	c.Put(t, dir+"/z/empty", nil)
	c.Put(t, dir+"/z/empty.parquet", nil)
	c.Put(t, dir+"/z/records.gz", gzipOf(t, data.source), cluster.BlockSize(512))
	c.Put(t, dir+"/z/text.gz", gzipOf(t, data.view), cluster.BlockSize(512))
	for _, flags := range [][]string{nil, {"--num", "200"}, {"--num", "200", "--min-size", "2k"}} {
		var views, wholes []string
		listing := succeed(t, command(t, binary(t), append([]string{"splits", c.URL(dir) + "/"}, flags...)...))
		for line := range strings.Lines(listing) {
			var split inputsplit.Split
			check(t, json.Unmarshal([]byte(line), &split))
			same(t, "the hosts in "+line, len(split.Hosts), int(min(split.Length, 1)))
			if views = append(views, split.View); split.Start == 0 {
				wholes = append(wholes, split.Path+"@rows=1-"+filepath.Ext(split.View))
			}
			if strings.HasSuffix(split.Path, "北京") && split.Start == 0 {
				same(t, fmt.Sprint("a split with ", flags), split.Length < 1024, len(flags) == 2)
				same(t, fmt.Sprint("a split with ", flags), split.Length == 2048, len(flags) == 4)
			}
		}
		same(t, "files", len(wholes), 15)
		cat := func(urls []string) []byte {
			return []byte(succeed(t, command(t, binary(t), append([]string{"cat"}, urls...)...)))
		}
		formattest.Equal(t, fmt.Sprint("the splits with ", flags), cat(views), cat(wholes))
	}
}
