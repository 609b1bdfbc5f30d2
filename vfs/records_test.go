package vfs_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tuskfs/cache"
	"tuskfs/decoders/formattest"
	"tuskfs/vfs"
	"tuskfs/vfs/dataset/tabletest"
)

const png = "\x89PNG\r\n\x1a\n"

// withTTL returns the site as a mount sees it, which keeps attributes and open .records folders for a while.
func (s *site) withTTL() *site {
	return &site{vfs.New(s.spy, vfs.Options{Cache: s.cache, MetadataTTL: time.Hour}), s.Folder, s.t, s.spy, s.cache}
}

// walk reads all the files under a folder, and checks the sizes that it lists.
func (s *site) walk(dir string) tree {
	s.t.Helper()
	files := tree{}
	nodes, err := s.List(s.t.Context(), "/"+dir)
	if err != nil {
		s.t.Fatalf("%s: %v", dir, err)
	}
	for _, node := range nodes {
		if name := path.Join(dir, node.Name); node.Mode.IsDir() {
			for below, content := range s.walk(name) {
				files[path.Join(node.Name, below)] = content
			}
		} else if files[node.Name] = s.read(name); int64(len(files[node.Name])) != node.Size {
			s.t.Errorf("%s is listed with %d bytes, and has %d", name, node.Size, len(files[node.Name]))
		}
	}
	return files
}

// numbers lists a .records folder, and returns how many entries came before the error.
func (s *site) numbers(dir string) (count int64, err error) {
	s.t.Helper()
	listing, err := s.OpenFolder(s.t.Context(), "/"+dir)
	for err == nil {
		var node *vfs.Node
		if node, err = listing.At(s.t.Context(), count); err == nil {
			if count++; node.Name != strconv.FormatInt(count, 10) {
				s.t.Fatalf("entry %d of %s is %s", count, dir, node.Name)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return count, nil
	}
	return count, err
}

func TestRecordFolders(t *testing.T) {
	first := example("image/encoded", png+"one", "image/label", 3, "note", "北京")
	s := newSite(t, tree{
		"d/k=a/p0": first + example("raw", "\xff\x00"), "d/k=a/p1": "", "d/k=b/p2.gz": gzipped(examples(1, 2, 0)),
		"real": first, "real.records/1": "mine",
		"t.csv": "id,city\n7,Oslo\n", "j": `{"a":1}` + "\n" + `{"a":{"x":"b"}}` + "\n",
	})
	for dir, want := range map[string]tree{
		"d/k=a/p0.records": {
			"1/image/encoded.png": png + "one", "1/image/label.json": "[3]\n", "1/note.txt": "北京", "2/raw.bin": "\xff\x00",
		},
		"d/k=a/p0@cols=image%2Fencoded@rows=1-1.records": {"1/image/encoded.png": png + "one"},
		"d/.views/k=b/p2.gz@typed.records":               {"1/n.json": "1\n", "2/n.json": "2\n"},
		"d/all-parts@rows=2-3.records":                   {"1/raw.bin": "\xff\x00", "1/k.txt": "a", "2/n.json": "[1]\n", "2/k.txt": "b"},
		"d/all-parts@where=k=b@drop=k.records":           {"1/n.json": "[1]\n", "2/n.json": "[2]\n"},
		"d/all-parts@where=n=2@source.records":           {"1/n.json": "[2]\n", "1/k.txt": "b", "1/_file.txt": "k=b/p2.gz", "1/_row.json": "2\n"},
		"t.csv.records":                                  {"1/id.txt": "7", "1/city.txt": "Oslo"},
		"j@grep=b.records":                               {"1/a.json": `{"x":"b"}` + "\n"},
		"d/k=a/p0@typed@drop=note@rows=1-1.records":      {"1/image/encoded.png": png + "one", "1/image/label.json": "3\n"},
		"d/k=a/p1.records":                               {},
		"d/k=a/p0@split=1+99.records":                    {},
		"real.records":                                   {"1": "mine"},
	} {
		if got := s.walk(dir); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", dir, got, want)
		}
	}
	for name, want := range map[string]error{
		"": syscall.EISDIR, "1": syscall.EISDIR, "1/image": syscall.EISDIR, "1/note.txt/x": syscall.ENOTDIR,
		"0/note.txt": fs.ErrNotExist, "01/note.txt": fs.ErrNotExist, "+1/note.txt": fs.ErrNotExist, "3": fs.ErrNotExist,
		"1/note": fs.ErrNotExist, "9223372036854775807": fs.ErrNotExist,
	} {
		if _, err := s.try(path.Join("d/k=a/p0.records", name)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", name, err, want)
		}
	}
	if _, err := s.numbers("d/all-parts@cols=town.records"); !errors.Is(err, syscall.EINVAL) {
		t.Errorf("an unknown column gave %v", err)
	}
}

// TestRecordFoldersAgreeWithLines compares each record's files with its line of JSON, in a random order.
func TestRecordFoldersAgreeWithLines(t *testing.T) {
	var sources []string
	for _, pattern := range []string{"avro/testdata/*.avro", "orc/testdata/*.orc", "parquet/testdata/*.parquet",
		"sequencefile/testdata/*.seq", "tfrecord/testdata/*.tfrecord"} {
		found := formattest.Must(filepath.Glob(filepath.Join(formattest.Root(t), "decoders", pattern)))
		if sources = append(sources, found...); len(found) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
	}
	for _, source := range sources {
		newSite(t, tree{path.Base(source): string(formattest.ReadFile(t, source))}).compareRecords(path.Base(source))
	}
}

func TestRecordFoldersWithOptions(t *testing.T) {
	s := newSite(t, tree{
		"d/k=1/a": examples(1, 900, 300), "d/k=2/b.gz": gzipped(examples(901, 1500, 300)),
		"t/a.csv": "id,word\n" + numbered("%d,some words\n", 1, 20_000), "t/b.csv": "id,word\n0,more words\n",
	})
	for _, stem := range []string{
		"d/all-parts", "d/all-parts@grep=qq", "d/all-parts@where=n=850..1100@rows=20-200@source", "d/k=1/a@grep=zz@typed",
		"t/all-parts", "t/all-parts@where=id=9000..9100+0@typed", "t/a.csv@split=70000+90000",
	} {
		if s.compareRecords(stem) == 0 {
			t.Errorf("%s has no records", stem)
		}
	}
}

func TestRecordFoldersOfTables(t *testing.T) {
	dir, compared := tabletest.Histories(t), 0
	s := siteAt(t, dir, cache.New(64<<20, nil))
	for _, entry := range formattest.Must(os.ReadDir(dir)) {
		if entry.IsDir() {
			stem := entry.Name() + "/all-parts@version=latest"
			rows := s.compareRecords(stem)
			if compared += rows; rows == 0 {
				continue
			}
			info := s.document(stem + ".info.json")
			if stated, ok := info["rows"]; ok && stated != float64(rows) || info["table"] == nil {
				t.Errorf("%s has %d records, and the info %v", stem, rows, info)
			}
		}
	}
	if compared == 0 {
		t.Error("no table has records")
	}
}

// compareRecords checks some of a view's records, and returns how many it has. Damage has its own test.
func (s *site) compareRecords(stem string) int {
	s = s.withTTL()
	text, err := s.try(stem + ".jsonl")
	if err != nil {
		return 0
	}
	lines := slices.Collect(strings.Lines(text))
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(lines))
	for _, i := range order[:min(len(order), 10)] {
		if files := s.walk(fmt.Sprint(stem, ".records/", i+1)); !showsLine(files, lines[i]) {
			s.t.Errorf("%s: record %d is\n%.500q\nand its line %.500s", stem, i+1, files, lines[i])
		}
	}
	if count, err := s.numbers(stem + ".records"); count != int64(len(lines)) || err != nil {
		s.t.Errorf("%s lists %d of %d records: %v", stem, count, len(lines), err)
	}
	return len(lines)
}

// showsLine tells whether each field of a line of JSON is one of the files, whatever its name.
func showsLine(files tree, line string) bool {
	values := []json.RawMessage{json.RawMessage(strings.TrimSpace(line))}
	bare := len(files) == 1 && (files["value.json"] == line || strings.HasPrefix(line, `{"b64":`))
	if decoder := json.NewDecoder(strings.NewReader(line)); line[0] == '{' && !bare {
		values = nil
		for _, _ = decoder.Token(); decoder.More(); {
			_, _ = decoder.Token()
			values = append(values, nil)
			_ = decoder.Decode(&values[len(values)-1])
		}
	}
	unmatched := map[string]int{}
	for name, content := range files {
		unmatched[fmt.Sprint(strings.HasSuffix(name, ".json"), content)]++
	}
	for _, value := range values {
		key := fmt.Sprint(true, string(value)+"\n")
		var text string
		var binary struct{ B64 []byte }
		inner := []byte(strings.TrimSuffix(strings.TrimPrefix(string(value), "["), "]"))
		switch {
		case unmatched[key] > 0:
		case json.Unmarshal(inner, &text) == nil:
			key = fmt.Sprint(false, text)
		case json.Unmarshal(inner, &binary) == nil:
			key = fmt.Sprint(false, string(binary.B64))
		}
		if unmatched[key]--; unmatched[key] < 0 {
			return false
		}
	}
	return len(values) == len(files)
}

func TestRecordCostsItsOwnBytes(t *testing.T) {
	const size = 100_000
	cacheDir := t.TempDir()
	s := newSite(t, tree{"f": examples(1, 60, size)}).remount(cacheDir)
	if _, _, err := s.Index(t.Context(), "/f"); err != nil {
		t.Fatal(err)
	}
	s = s.remount(cacheDir).withTTL()
	for i, n := range []int{47, 3, 60, 21} {
		s.holds(tree{
			fmt.Sprintf("f.records/%d/n.json", n):  fmt.Sprintf("[%d]\n", n),
			fmt.Sprintf("f.records/%d/pad.txt", n): strings.Repeat(string(rune('a'+n%26)), size),
		})
		if fetched := s.Stats().FetchedBytes; fetched > int64(i+1)*(size+100) {
			t.Fatalf("%d records took %d bytes", i+1, fetched)
		}
	}
	if count, err := s.numbers("f@where=n=10..40.records"); count != 31 || err != nil {
		t.Fatalf("a filter keeps %d records: %v", count, err)
	}
	before := s.Stats().FetchedBytes
	if s.holds(tree{"f@where=n=10..40.records/19/n.json": "[28]\n"}); s.Stats().FetchedBytes-before > size+100 {
		t.Errorf("a record that a filter keeps took %d bytes", s.Stats().FetchedBytes-before)
	}
	// Sections must not have got into the index as splits.
	s.holds(tree{"f@cols=n@rows=20-50.jsonl": numbered("{\"n\":[%d]}\n", 20, 50)})
}

// TestRecordsOfParquetAreFetchedFewTimes has one page hold all the images, as pyarrow writes them.
func TestRecordsOfParquetAreFetchedFewTimes(t *testing.T) {
	const images, size = 300, 100_000
	dir := t.TempDir()
	formattest.Output(t, formattest.Python(t), "-c", `
import sys, pyarrow, pyarrow.parquet
images = [(b"%05d" % n) * 20_000 for n in range(1, 301)]
pyarrow.parquet.write_table(pyarrow.table({"image": images}), sys.argv[1], compression="none")`, dir+"/f")
	s := siteAt(t, dir, cache.New(256<<20, nil)).withTTL()
	for n := 1; n <= images; n++ {
		s.holds(tree{fmt.Sprintf("f.records/%d/image.txt", n): strings.Repeat(fmt.Sprintf("%05d", n), size/5)})
	}
	if fetched := s.Stats().FetchedBytes; fetched > 3*images*size+1<<20 {
		t.Errorf("a file of %d bytes took %d", images*size, fetched)
	}
}

func TestRecordsHaveManyReaders(t *testing.T) {
	const parts, each, readers = 12, 700, 8
	files := tree{}
	for i := range parts {
		files[fmt.Sprintf("d/p%02d", i)] = examples(i*each+1, (i+1)*each, 300)
	}
	s := newSite(t, files).withTTL()
	order := rand.New(rand.NewPCG(3, 4)).Perm(parts * each)
	var group sync.WaitGroup
	for reader := range readers {
		group.Go(func() {
			for i := reader; i < len(order); i += 10 * readers {
				s.holds(tree{fmt.Sprintf("d/all-parts.records/%d/n.json", order[i]+1): fmt.Sprintf("[%d]\n", order[i]+1)})
			}
		})
		group.Go(func() {
			if count, err := s.numbers("d/all-parts.records"); count != parts*each || err != nil {
				t.Errorf("listed %d records: %v", count, err)
			}
		})
	}
	group.Wait()
}

func TestDamagedRecordFolders(t *testing.T) {
	five := examples(1, 5, 0)
	s := newSite(t, tree{
		"cut/a": five[:len(five)-3], "cut/b": five, "flipped": flipped(five, len(examples(1, 3, 0))-6),
		"mixed/a": five, "mixed/b": "\x00\x01 neither text nor records",
	})
	for dir, want := range map[string]int64{"cut/a.records": 5, "cut/all-parts.records": 5, "mixed/all-parts.records": 6} {
		if count, err := s.numbers(dir); count != want || !vfs.Damaged(err) {
			t.Errorf("%s lists %d entries, and then %v", dir, count, err)
		}
		if _, err := s.Lookup(t.Context(), fmt.Sprintf("/%s/%d", dir, want)); !vfs.Damaged(err) {
			t.Errorf("the last entry of %s gives %v", dir, err)
		}
	}
	s.holds(tree{
		"cut/all-parts.records/4/n.json": "[4]\n", "cut/all-parts@salvage.records/5/n.json": "[1]\n",
		"flipped.records/2/n.json": "[2]\n", "flipped@salvage.records/3/n.json": "[4]\n",
	})
	s.fails("cut/all-parts.records/6/n.json", "", "/cut/a: truncated")
	s.fails("flipped.records/3/n.json", "", "/flipped: bad checksum")
}

func TestRecordsFollowTheirSource(t *testing.T) {
	s := newSite(t, tree{"d/k=1/a": examples(1, 3, 0), "d/k=1/b": examples(4, 6, 0)}).withTTL()
	lookUp := func(name string) *vfs.Node { return formattest.Must(s.Lookup(t.Context(), "/"+name)) }
	for i, dir := range []string{"d/all-parts.records/5", "d/k=1/b.records/2"} {
		before, folder, open := s.read(dir+"/n.json"), lookUp(dir), s.open(dir+"/n.json")
		s.put("d/k=1/b", examples(1000*(i+1), 1000*(i+1)+4, 0))
		s.holds(tree{dir + "/n.json": fmt.Sprintf("[%d]\n", 1000*(i+1)+1)})
		if got, err := readHandle(t, open); got != before || err != nil {
			t.Errorf("an open file gave %q, %v", got, err)
		}
		if !folder.Holds(open.Node()) || folder.Holds(lookUp(dir+"/n.json")) {
			t.Errorf("%s does not keep to its version", dir)
		}
	}
	s.put("d/k=2/c", examples(7, 7, 0))
	s.holds(tree{"d/all-parts.records/9/n.json": "[7]\n"})
}

func TestRecordsHaveTheModeOfTheirPart(t *testing.T) {
	s := newSite(t, tree{"d/a": examples(1, 1, 0), "d/b": examples(2, 2, 0)})
	for name, mode := range map[string]fs.FileMode{"d": 0o751, "d/a": 0o644, "d/b": 0o640} {
		if err := os.Chmod(filepath.Join(string(s.Folder), name), mode); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]fs.FileMode{
		"all-parts.records": fs.ModeDir | 0o751, "all-parts.records/1": fs.ModeDir | 0o755, "b.records": fs.ModeDir | 0o750,
		"all-parts.records/2": fs.ModeDir | 0o750, "all-parts.records/2/n.json": 0o640,
	} {
		if node := formattest.Must(s.Lookup(t.Context(), "/d/"+name)); node.Mode != want {
			t.Errorf("%s has mode %v, want %v", name, node.Mode, want)
		}
	}
}

func TestARecordNeedNotFitTheTypesOfThoseThatRowsLeavesOut(t *testing.T) {
	s := newSite(t, tree{"d/a": example("n", 0), "d/b": example("x", "other") + example("n", 2) + example("y", 3)})
	s.holds(tree{
		"d/b@typed@rows=2.records/1/n.json": "2\n", "d/all-parts@typed@rows=3.records/1/n.json": "2\n",
	})
}
