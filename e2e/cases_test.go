package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tuskfs/decoders/formattest"
	"tuskfs/vfs/dataset/tabletest"
)

// TestDatasetCases reads whole datasets as real writers left them. The cases beside the module, if they are there,
// may be more than the stored ones. Those hold invented values, written by Spark 4.1 and 2.4, Delta Lake, Iceberg,
// Hive 2.3 and YARN 3.4.
func TestDatasetCases(t *testing.T) {
	t.Parallel()
	dirs := map[string]string{"stored": tabletest.Unpack(t, "e2e/testdata/cases.tar.zst")}
	shared := filepath.Join(formattest.CorpusDir(t), "..", "cases")
	if _, err := os.Stat(shared); err == nil {
		dirs["shared"] = shared
	}
	for name, dir := range dirs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verifyCases(t, dir)
		})
	}
}

// verifyCases copies a folder with a cases.tsv to the cluster, and reads each case's view through a mount.
func verifyCases(t *testing.T, dir string) {
	s := newSite(t, nil)
	cases, uploaded := tabletest.Cases(t, dir), map[string]bool{}
	for _, c := range cases {
		folder, _, _ := strings.Cut(c.View, "/")
		t.Run(c.View, func(t *testing.T) {
			if !uploaded[folder] {
				uploaded[folder] = true
				s.hdfs.PutFS(t, s.remote(folder), os.DirFS(filepath.Join(dir, folder)))
			}
			got, err := readUnsized(s.Path(c.View))
			if err == nil {
				same(t, "the size", sizeOf(t, s.Path(c.View)), len(got))
			} else if result := attempt(t, s.tuskfs(t, "cat", s.Source+"/"+c.View)); result.Code != 0 {
				err = errors.New(result.Stderr)
			}
			c.Verify(t, string(got), err)
		})
	}
}
