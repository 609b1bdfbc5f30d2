package vfs_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestALateRecordCostsOneSplitAfterAnyFullPass(t *testing.T) {
	const each, padding, oneSplit = 5000, 1000, 1<<20 + 256<<10 // with the start, where the format is found
	files := tree{"d/a": examples(1, each, padding), "d/b": examples(each+1, 2*each, padding)}
	for _, passes := range [][]string{
		{"d/all-parts.jsonl"}, {"d/all-parts@cols=pad@typed.csv"}, {"d/a@flat.tsv", "d/b@drop=pad.jsonl"},
	} {
		s, cacheDir := newSite(t, files), t.TempDir()
		s = s.remount(cacheDir)
		for _, pass := range passes {
			s.read(pass)
		}
		for i, view := range []string{
			"d/all-parts@rows=%d-%[1]d.jsonl", "d/all-parts@rows=%d-%[1]d@cols=n.csv", "d/all-parts@rows=%d-%[1]d@typed.jsonl",
			"d/b@rows=%d-%[1]d@drop=pad@flat.tsv", "d/b@rows=%d-%[1]d@stream.jsonl",
		} {
			s = s.remount(cacheDir)
			n := 2*each - 100 - i
			name := fmt.Sprintf(view, n)
			if strings.HasPrefix(view, "d/b") {
				name = fmt.Sprintf(view, n-each)
			}
			if got := s.read(name); !strings.Contains(got, fmt.Sprint(n)) || strings.Count(got, "\n") > 2 {
				t.Errorf("%s: got %.80q", name, got)
			}
			if fetched := s.Stats().FetchedBytes; fetched > oneSplit {
				t.Errorf("after %v, %s fetched %d bytes of %d", passes, name, fetched, 2*each*padding)
			}
		}
	}
}

func TestSalvageNumbersRecordsAlikeWithAndWithoutAnIndex(t *testing.T) {
	sound := examples(1, 5000, 1000)
	files := tree{"f": flipped(sound, len(sound)/2)}
	const view = "f@salvage@rows=4000-4000@cols=n.csv"
	want := newSite(t, files).read(view)
	if want == "n\n4000\n" {
		t.Fatal("no record was skipped")
	}
	for _, pass := range []string{"f.jsonl", "f@salvage.jsonl", "f@rows=4500-.jsonl", "f@cols=n.csv"} {
		s := newSite(t, files)
		_, _ = s.try(pass) // Some end in the damage.
		s.holds(tree{view: want})
	}
}
