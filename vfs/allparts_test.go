package vfs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tuskfs/decoders/delimited"
	"tuskfs/store"
	"tuskfs/vfs"
)

func TestAllPartsJoinsPartitionsAndEvolvedSchemas(t *testing.T) {
	s := newSite(t, tree{
		"_SUCCESS": "", "_temporary/0/f": "junk", "dt=1/.f.crc": "junk", "dt=1/h=9/empty": "",
		"dt=1/h=10/f":                     example("a", 1),
		"dt=1/h=9/f":                      gzipped(example("a", 2, "b", "x")),
		"dt=1-a%2Fb+c/f":                  example("a", 3) + example("a", 4),
		"dt=__HIVE_DEFAULT_PARTITION__/f": example("c", 5),
	})
	s.holds(tree{
		"all-parts.csv": "a,b,c,dt,h\n3,,,1-a/b+c,\n4,,,1-a/b+c,\n1,,,1,10\n2,x,,1,9\n,,5,,\n",
		"all-parts@rows=3-.jsonl": `{"a":[1],"dt":"1","h":"10"}
{"a":[2],"b":["x"],"dt":"1","h":"9"}
{"c":[5],"dt":null,"h":null}
`,
		"dt=1/all-parts.tsv":                                  "a\tb\th\n1\t\t10\n2\tx\t9\n",
		"dt=1/all-parts@typed@drop=h.jsonl":                   `{"a":1,"b":null}` + "\n" + `{"a":2,"b":"x"}` + "\n",
		"all-parts@rows=2-3.csv":                              "a,dt,h\n4,1-a/b+c,\n1,1,10\n",
		"all-parts@cols=h+c@rows=4-.csv":                      "h,c\n9,\n,5\n",
		"all-parts@cols=dt@rows=1-1.jsonl":                    `{"dt":"1-a/b+c"}` + "\n",
		"all-parts@where=h=9..10@cols=a.csv":                  "a\n1\n2\n",
		"all-parts@where=dt=1@where=h=..9@cols=a.csv":         "a\n2\n",
		"all-parts@where=dt=1-a%2Fb%2Bc@cols=a.csv":           "a\n3\n4\n",
		"all-parts@where=dt=__HIVE_DEFAULT_PARTITION__.csv":   "c,dt\n5,\n",
		"all-parts@where=dt=7.csv":                            "",
		"all-parts@match=^dt=1%2Fh=1@cols=a@excel@stream.csv": "\ufeffa\n1\n",
	})
}

func TestAllPartsJoinsFormats(t *testing.T) {
	files := tree{
		"a": fixture(t, "avro/basic-snappy.avro"), "o": fixture(t, "orc/spark4-nested.orc"),
		"p": gzipped(fixture(t, "parquet/spark4-nested.parquet")), "s": fixture(t, "sequencefile/map.seq"),
		"t": example("z", 1) + example("z", 2),
	}
	s, want := newSite(t, files), ""
	for _, name := range []string{"a", "o", "p", "s", "t"} {
		want += s.read(name + ".jsonl")
	}
	rows := strings.Count(want, "\n")
	s.holds(tree{
		"all-parts.jsonl":      want,
		"all-parts@cols=z.csv": "z\n" + strings.Repeat(`""`+"\n", rows-2) + "1\n2\n",
		fmt.Sprintf("all-parts@rows=%d-@cols=z@typed.jsonl", rows): `{"z":2}` + "\n",
	})
	s.put("u", `{"json":1}`)
	s.holds(tree{"all-parts.jsonl": want + `{"json":1}` + "\n"})
}

func TestAllPartsWithoutRecords(t *testing.T) {
	s := newSite(t, tree{"none/_SUCCESS": "", "zero/dt=1/f": "", "rows/dt=1/f": fixture(t, "avro/zero-rows.avro")})
	header := strings.TrimSuffix(s.read("rows/dt=1/f.csv"), "\n")
	s.holds(tree{
		"none/all-parts.jsonl": "", "none/all-parts.csv": "", "none/all-parts.txt": "",
		"none/all-parts@cols=a.csv": "a\n",
		"zero/all-parts.jsonl":      "", "zero/all-parts.csv": "dt\n", "zero/all-parts.txt": "",
		"rows/all-parts.jsonl": "", "rows/all-parts.csv": header + ",dt\n",
	})
}

func TestAllPartsNamesTheFileThatDoesNotFit(t *testing.T) {
	one := example("n", 1)
	for _, c := range []struct{ first, second, view, good, cause string }{
		{one, "notes\n", ".jsonl", `{"n":[1]}` + "\n", "no records of a known format"},
		{one, "notes\n", ".csv", "n\n1\n", "does not look like a table"},
		{one, "7\n", "@typed.jsonl", `{"n":1}` + "\n", "no clear header"},
		{one, flipped(one, 14), ".csv", "n\n1\n", "bad checksum"},
		{one, "PAR1 and no more", ".csv", "n\n1\n", "at byte"},
		{"n\n1\n", one, ".txt", "n\n1\n", "has no text"},
		{"n\n1\n", "\x89PNG\r\n\x1a\n\x00\x00", ".txt", "n\n1\n", "neither text nor records"},
		{"n\n1\n", "\xff\xfen\x00\n\x00", ".csv", "n\n1\n", "UTF-16"},
		{"n\n1\n", "n\x00o\x00\n\x00", ".txt", "n\n1\n", "UTF-16"},
	} {
		s := newSite(t, tree{"a": c.first, "b": c.second, "c": c.first})
		err := s.failure("all-parts"+c.view, c.good, c.cause)
		if !vfs.Damaged(err) || !strings.HasPrefix(err.Error(), "/b: ") {
			t.Errorf("%v is not damage that names the file", err)
		}
		s.holds(tree{"all-parts@match=a" + c.view: c.good})
	}
}

func TestALoopOfLinksIsAnError(t *testing.T) {
	s := newSite(t, tree{"d/f": "once\n"})
	if err := os.Symlink(".", filepath.Join(string(s.Folder), "d/again")); err != nil {
		t.Fatal(err)
	}
	s.fails("all-parts.txt", "", "/d/again leads back")
}

func TestSalvageGoesOnToTheLaterParts(t *testing.T) {
	s := newSite(t, tree{"a": flipped(examples(1, 3, 0), 14), "b": "PAR1 and no more", "c": examples(4, 5, 0)})
	s.holds(tree{"all-parts@salvage.csv": "n\n2\n3\n4\n5\n", "all-parts@salvage@rows=2-3.csv": "n\n3\n4\n"})
	s.logged("a", "skipped")
	s.logged("b", "skipped")
}

func TestHeadOfAllPartsOpensOnlyTheFirstFew(t *testing.T) {
	s := newSite(t, nil)
	for i := range 300 {
		s.put(fmt.Sprintf("part-%03d", i), examples(1, 30, 100))
	}
	for _, name := range []string{"all-parts.jsonl", "all-parts@cols=pad.jsonl", "all-parts@rows=1-100.csv"} {
		h := s.open(name)
		_, err := h.ReadAt(t.Context(), make([]byte, 8192), 0)
		h.Close()
		opened, _ := s.spy.asked()
		if slices.Sort(opened); err != nil || len(slices.Compact(opened)) > 12 {
			t.Errorf("%s opened %q: %v", name, opened, err)
		}
	}
}

func TestWhereListsNoOtherPartition(t *testing.T) {
	s := newSite(t, nil)
	for day := range 12 {
		s.put(fmt.Sprintf("dt=%d/h=0/f", day), example("n", day))
		s.put(fmt.Sprintf("dt=%d/h=1/f", day), example("n", 0))
	}
	s.holds(tree{"all-parts@where=dt=9..10@where=h=0@cols=n.csv": "n\n10\n9\n"})
	if _, listed := s.spy.asked(); !slices.Equal(listed, []string{"/", "/dt=10", "/dt=10/h=0", "/dt=9", "/dt=9/h=0"}) {
		t.Errorf("listed %q", listed)
	}
}

func TestAllPartsReusesWhatThePartsDecoded(t *testing.T) {
	s := newSite(t, tree{"a": examples(1, 400, 1000), "b": gzipped(examples(1, 400, 1000))})
	want := s.read("a.jsonl") + s.read("b.jsonl")
	before := s.Stats()
	s.holds(tree{"all-parts.jsonl": want})
	if after := s.Stats(); after.FetchedBytes != before.FetchedBytes {
		t.Errorf("%d more bytes were fetched", after.FetchedBytes-before.FetchedBytes)
	}
}

func TestAllPartsSeesChangesOnTheNextOpen(t *testing.T) {
	s := newSite(t, tree{"a": example("n", 1)})
	s.holds(tree{"all-parts.csv": "n\n1\n"})
	s.put("b", example("m", 2))
	s.holds(tree{"all-parts.csv": "m,n\n,1\n2,\n"})
	s.put("a", example("n", 3))
	s.holds(tree{"all-parts.csv": "m,n\n,3\n2,\n"})
	s.Folder.Remove(t, "/b")
	s.holds(tree{"all-parts.csv": "n\n3\n"})

	// As cp -p does, this keeps the file's ID, size and time.
	when, file := s.node("a").ModTime, filepath.Join(string(s.Folder), "a")
	err := errors.Join(os.WriteFile(file, []byte(example("n", 4)), 0o600), os.Chtimes(file, when, when))
	if err != nil {
		t.Fatal(err)
	}
	s.holds(tree{"all-parts.csv": "n\n4\n"})
}

func TestAnOpenAllPartsNeverMixesVersions(t *testing.T) {
	rewrite := func(s *site) {
		if err := os.WriteFile(filepath.Join(string(s.Folder), "b"), []byte("longer\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	replace := func(s *site) {
		s.put("_new", "x\n")
		s.Folder.Rename(t, "/_new", "/b")
	}
	for _, change := range []func(*site){rewrite, replace, func(s *site) { s.Folder.Remove(t, "/b") }} {
		s := newSite(t, tree{"a": "a\n", "b": "b\n"})
		s.read("all-parts.txt")
		h := s.open("all-parts.txt")
		change(s)
		if got, err := readHandle(t, h); got != "a\n" || !errors.Is(err, store.ErrChanged) {
			t.Errorf("got %q, %v", got, err)
		}
		h.Close()
	}
}

func TestAllPartsFollowsAWriterThatListingsDoNotShow(t *testing.T) {
	s := newSite(t, tree{"a": example("n", 1)})
	s.startWriter("a")
	s.holds(tree{"all-parts.csv": "n\n1\n"})
	s.Folder.Append(t, "/a", []byte(example("m", 2)))
	s.holds(tree{"all-parts.csv": "m,n\n,1\n2,\n"})
}

func TestAKeptSurveyIsNeverUsedForRecordsThatItDidNotSee(t *testing.T) {
	s := newSite(t, tree{"a": example("n", 1), "b": example("n", 2)})
	h := s.open("all-parts.csv")
	if _, err := h.ReadAt(t.Context(), make([]byte, 1), 0); err != nil {
		t.Fatal(err)
	}
	h.Close()
	s.startWriter("b")
	s.Folder.Append(t, "/b", []byte(example("m", 3)))
	s.holds(tree{"all-parts.csv": "n\n1\n2\n"})
	s.holds(tree{"all-parts.csv": "m,n\n,1\n,2\n3,\n"})
}

func TestTheSurveyOfAFolderOutlivesTheMount(t *testing.T) {
	// Text also has its first parts sampled, and as many more may have been begun by then.
	for part, most := range map[string]int{example("n", 1): 3, "n\n1\n": 3 + delimited.SampledParts + 8} {
		cacheDir := t.TempDir()
		s := newSite(t, nil).remount(cacheDir)
		for i := range 20 {
			s.put(fmt.Sprint(i), part)
		}
		s.holds(tree{"all-parts.csv": "n\n" + strings.Repeat("1\n", 20)})
		s = s.remount(cacheDir)
		h := s.open("all-parts.csv")
		_, err := h.ReadAt(t.Context(), make([]byte, 4), 0)
		h.Close()
		if opened, _ := s.spy.asked(); err != nil || len(opened) > most || h.Node().Size != 42 {
			t.Errorf("the first row of %d bytes opened %q: %v", h.Node().Size, opened, err)
		}
	}
}

func TestNothingOfAnEncryptionZoneReachesTheDisk(t *testing.T) {
	cacheDir := t.TempDir()
	s := newSite(t, tree{"r/a": gzipped(example("secret", 1)), "t/a": "secret\n1\n"})
	s.spy.encrypted = true
	s = s.remount(cacheDir)
	stored := func() (size int64) {
		_ = filepath.WalkDir(cacheDir, func(_ string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil && !entry.IsDir() {
				size += info.Size()
			}
			return nil
		})
		return size
	}
	before := stored()
	s.holds(tree{"r/all-parts.csv": "secret\n1\n", "t/all-parts.csv": "secret\n1\n", "r/a.csv": "secret\n1\n"})
	s.read("r/a.schema.json")
	if s.cache.Close(); stored() != before {
		t.Errorf("%d bytes were stored", stored()-before)
	}
}
