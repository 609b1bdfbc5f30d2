package vfs_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"tuskfs/decoders/formattest"
)

// states checks some fields of a JSON view, each as compact JSON with sorted keys.
func (s *site) states(name string, want tree) {
	s.t.Helper()
	document := s.document(name)
	for field, value := range want {
		if got := string(formattest.Must(json.Marshal(document[field]))); got != value {
			s.t.Errorf("%s has the %s\n%s, want\n%s", name, field, got, value)
		}
	}
}

func TestSchemaOfAFolder(t *testing.T) {
	s := newSite(t, tree{
		"d/k=1/a": `{"id":1,"geo":{"lat":1}}` + "\n", "d/k=1/b": "", "d/k=2/c": `{"id":"x","geo":{"lat":2,"lon":3}}` + "\n",
		"d/k=2/d": `{"id":4}` + "\n",
		"t/a":     example("n", 1, "x", "y"), "t/b": example("n", 2),
		"bad/a": example("n", 1), "bad/b": example("n", 1)[:20],
	})
	s.states("d/all-parts.schema.json", tree{"partition_keys": `["k"]`, "records": "3", "differences": `[` +
		`{"field":"id","variants":[{"first":"k=1/a","parts":2,"type":"int64"},{"first":"k=2/c","parts":1,"type":"bytes"}]},` +
		`{"field":"geo","variants":[{"first":"k=1/a","parts":2,"type":"struct"},{"first":"k=2/d","parts":1,"type":"missing"}]},` +
		`{"field":"geo.lon","variants":[{"first":"k=2/c","parts":1,"type":"int64"},{"first":"k=1/a","parts":2,"type":"missing"}]}]`,
	})
	s.states("d/all-parts@where=k=1.schema.json", tree{"differences": "[]", "records": "1"})
	s.states("t/all-parts@drop=x.schema.json", tree{"differences": "[]"})
	s.states("t/all-parts.schema.json", tree{"feature_description": `"{'n': tf.io.FixedLenFeature([], tf.int64), ` +
		`'x': tf.io.VarLenFeature(tf.string)}"`})
	s.fails("bad/all-parts.schema.json", "", "/bad/b: truncated")
}

func TestInfoOfAFolder(t *testing.T) {
	orders := string(formattest.ReadFile(t, filepath.Join(formattest.Root(t),
		"cmd/tuskfs/internal/demo/data/orders/dt=2024-01-30/part-00000.parquet")))
	s := newSite(t, tree{
		"d/k=1/a": orders, "d/k=1/b": orders, "d/k=1/c": "", "d/k=2/d": example("n", 1), "d/k=3/e": orders[:100],
	})
	s.states("d/all-parts@where=k=1.info.json", tree{
		"parts": "3", "rows": "10", "formats": `{"empty":1,"parquet":2}`, "partition_keys": `["k"]`, "error": "null",
		"bytes": string(formattest.Must(json.Marshal(2 * len(orders)))), "quotas": "{}", "mode": `"0750"`,
	})
	s.states("d/all-parts@where=k=1..2.info.json", tree{"parts": "4", "rows": "null"})
	if info := s.document("d/all-parts.info.json"); info["error"] == nil || info["rows"] != nil {
		t.Errorf("a damaged part shows as %v", info)
	}
	s.fails("d/all-parts@where=id=1.info.json", "", `no partition "id"`)

	if err := os.Chmod(filepath.Join(string(s.Folder), "d"), 0o705|fs.ModeSticky); err != nil {
		t.Fatal(err)
	}
	s.states("d.info.json", tree{"mode": `"1705"`, "acl": `["user::rwx","group::---","other::r-x"]`, "parts": "null"})
	for _, rights := range []string{"r--", "--x"} { // The mode stays the same.
		s.Folder.SetACL(t, "/d/k=1/a", "user::rw-,user:bin:"+rights+",group::---,mask::r-x,other::---")
		s.states("d/k=1/a.info.json", tree{
			"mode": `"0650"`, "acl": `["user::rw-","user:bin:` + rights + `","group::---","mask::r-x","other::---"]`,
		})
	}
}
