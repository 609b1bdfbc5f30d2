package vfs_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"tuskfs/vfs/dataset/tabletest"
)

func TestNamesThatDifferInLetterCaseAreOne(t *testing.T) {
	s := newSite(t, tree{
		"Day=mon/a": `{"id":1,"itemCount":4,"in":{"ID":1}}`, "day=mon/b": "ID,itemcount\n2,7\n", "day=tue/c": `{"Id":3}`,
	})
	s.holds(tree{
		"all-parts.jsonl": `{"id":1,"itemCount":4,"in":{"ID":1},"Day":"mon"}
{"id":"2","itemCount":"7","Day":"mon"}
{"id":3,"Day":"tue"}
`,
		"all-parts@where=day=mon@cols=itemCount.csv": "itemCount\n4\n7\n",
		"all-parts@where=DAY=tue.csv":                "Id,day\n3,tue\n",
		"all-parts@rows=3-3.jsonl":                   `{"id":3,"Day":"tue"}` + "\n",
	})
}

func TestNamesStayApartIfAnyPartHasBoth(t *testing.T) {
	s := newSite(t, tree{"c/a": `{"n":1}`, "c/b": `{"N":2}`, "c/c": "n,N\n3,4\n", "k/K=1/k=2/f": `{}`, "k/K=2/f": `{}`})
	s.holds(tree{
		"c/all-parts@rows=1-2.jsonl":  `{"n":1}` + "\n" + `{"N":2}` + "\n",
		"c/all-parts.csv":             "n,N\n1,\n,2\n3,4\n",
		"k/all-parts.csv":             "K,k\n1,2\n2,\n",
		"k/all-parts@where=K=1.jsonl": `{"K":"1","k":"2"}` + "\n",
	})
}

func TestALateSecondSpellingIsNotMerged(t *testing.T) {
	early := strings.Repeat(`{"N":2}`+"\n", 2000)
	s := siteOfParts(t, `{"n":1}`, early+`{"N":3,"n":4}`)
	s.fails("all-parts.jsonl", `{"n":1}`+"\n"+strings.ToLower(early), "another letter case")
}

func TestORCColumnsWithoutNames(t *testing.T) {
	files, err := filepath.Glob(tabletest.Unpack(t, "e2e/testdata/cases.tar.zst") + "/orc-col0/*/part-*")
	if err != nil || len(files) != 2 {
		t.Fatal(files, err)
	}
	var nameless, named string
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(newSite(t, tree{"f": string(data)}).read("f.csv"), "_col0") {
			nameless = string(data)
		} else {
			named = string(data)
		}
	}
	s := newSite(t, tree{"0": nameless, "1": named})
	rows := strings.TrimPrefix(s.read("0@cols=_col0.csv"), "_col0\n")
	both := rows + strings.TrimPrefix(s.read("1@cols=id.csv"), "id\n")
	s.holds(tree{
		"all-parts@cols=id.csv":            "id\n" + both,
		"all-parts@names=n@cols=n.csv":     "n\n" + both,
		"all-parts@match=0@cols=_col0.csv": "_col0\n" + rows,
	})
	s.put("2", "other,id\n1,2\n")
	s.fails("all-parts.jsonl", "", `other parts have "id" or "other" there`)
}

func TestFilesThatAreNotTheData(t *testing.T) {
	s := newSite(t, tree{
		"tfds/a-train.tfrecord-00000-of-00001": example("n", 1), "tfds/dataset_info.json": "{\n}", "tfds/features.json": "{\n}",
		"tfds/label.labels.txt": "cat\n", "tfds/b.tfrecord._COPYING_": example("n", 2),
		"text/features.json": "a\n", "text/lone.lzo.index": "b\n", "text/x.labels.txt": "c\n", "text/y.lzo": "", "text/y.lzo.index": "d\n",
	})
	s.holds(tree{"tfds/all-parts.csv": "n\n1\n", "text/all-parts.txt": "a\nb\nc\n"})
}

func TestAReaderOpensEachPartOnce(t *testing.T) {
	const parts = 100
	for _, view := range []string{"all-parts.txt", "all-parts.jsonl"} {
		s := newSite(t, nil)
		for i := range parts {
			s.put(strconv.Itoa(i), `{"n":1}`)
		}
		s.holds(tree{view: strings.Repeat(`{"n":1}`+"\n", parts)})
		if opened, _ := s.spy.asked(); len(opened) != parts {
			t.Errorf("%s opened %d files", view, len(opened))
		}
	}
}
