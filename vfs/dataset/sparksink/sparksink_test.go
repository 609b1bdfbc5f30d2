package sparksink

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tuskfs/vfs/dataset/tabletest"
)

func stored(tb testing.TB) string { return filepath.Join(tabletest.Histories(tb, "sink-1"), "sink-1") }

func TestOnlyCommittedBatchesAreRead(t *testing.T) {
	dir := stored(t)
	remove := func(name string) {
		if err := os.Remove(filepath.Join(dir, logFolder, name)); err != nil {
			t.Fatal(err)
		}
	}
	// Five batches have three rows each, and the compact file stands for the first three.
	remove("0")
	if rows, err := tabletest.Rows(t.Context(), &Format, dir, ""); strings.Count(rows, "\n") != 15 || err != nil {
		t.Errorf("got %s and %v", rows, err)
	}
	for _, c := range [][2]string{
		{"v2\n", `version "v2"`},
		{"v1\n" + `{"path":"hdfs://nn/sink-1/../secret","action":"add"}`, "outside"},
		{"v1\n" + `{"path":"hdfs://nn/sink-1/x","action":"move"}`, `"move"`},
	} {
		rows, err := tabletest.Rows(t.Context(), &Format, tabletest.Write(t, dir, logFolder+"/5", c[0]), "")
		tabletest.Case{View: c[0], Check: "error", Want: c[1]}.Verify(t, rows, err)
	}
	remove("3")
	rows, err := tabletest.Rows(t.Context(), &Format, dir, "")
	tabletest.Case{Check: "error", Want: "no file for batch 3"}.Verify(t, rows, err)
}

func FuzzLog(f *testing.F) { tabletest.Fuzz(f, &Format, stored(f), logFolder+"/[24]*") }
