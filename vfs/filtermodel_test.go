package vfs_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/big"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tuskfs/cache"
	"tuskfs/decoders/formattest"
)

var (
	firstSeed = flag.Int("first-seed", 0, "the first seed of TestAFilterGivesWhatFilteringThePlainViewGives")
	seeds     = flag.Int("seeds", 1, "how many tables that test has each writer write")
	trials    = flag.Int("trials", 16, "how many filters it tries on each")
)

func TestAFilterGivesWhatFilteringThePlainViewGives(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	formattest.Output(t, formattest.Python(t), "testdata/clustered.py", dir, strconv.Itoa(*firstSeed), strconv.Itoa(*seeds))
	s := siteAt(t, dir, cache.New(64<<20, nil))
	for _, file := range []string{"spark4.orc", "spark4.parquet"} {
		s.put(file, string(formattest.ReadFile(t, "testdata/"+file)))
	}
	for _, file := range formattest.Must(os.ReadDir(dir)) {
		t.Run(file.Name(), func(t *testing.T) { newModel(t, s, file.Name(), s.read(file.Name()+".jsonl")).try(*trials) })
	}
}

// TestFiltersOnTheCorpus has the files of old writers, and those that take a JVM to write.
func TestFiltersOnTheCorpus(t *testing.T) {
	t.Parallel()
	const longest = 300 << 10
	for _, dir := range []string{filepath.Join(formattest.Root(t), "decoders"), formattest.CorpusDir(t)} {
		for _, c := range formattest.Cases(t, dir) {
			if c.Damaged || c.IsDir() || c.View != ".jsonl" || strings.Contains(c.Name, "formattest") {
				continue
			}
			t.Run(c.Name, func(t *testing.T) {
				s, file := siteAt(t, filepath.Dir(c.Path), cache.New(64<<20, nil)), filepath.Base(c.Path)
				if plain := s.read(file + "@rows=1-3000.jsonl"); len(plain) <= longest && strings.Count(plain, "\n") < 3000 {
					newModel(t, s, file, plain).try(*trials / 8)
				}
			})
		}
	}
}

// A model filters the JSON lines of a plain view, in the simplest way.
type model struct {
	t       *testing.T
	site    *site
	file    string
	lines   []string
	records []any
	// keys names the columns.
	keys   []string
	random *rand.Rand
}

// An object is a JSON object and its text.
type object struct {
	text   string
	fields map[string]any
}

// parseJSON gives an object, a []any, a string, a json.Number for any other scalar, or nil.
func parseJSON(text json.RawMessage) any {
	switch text[0] {
	case '{':
		var raw map[string]json.RawMessage
		_ = json.Unmarshal(text, &raw)
		o := object{string(text), map[string]any{}}
		for name, value := range raw {
			o.fields[name] = parseJSON(value)
		}
		return o
	case '[':
		var raw []json.RawMessage
		_ = json.Unmarshal(text, &raw)
		list := []any{}
		for _, value := range raw {
			list = append(list, parseJSON(value))
		}
		return list
	case '"':
		var s string
		_ = json.Unmarshal(text, &s)
		return s
	case 'n':
		return nil
	}
	return json.Number(text)
}

func newModel(t *testing.T, s *site, file, plain string) *model {
	seed := uint64(crc32.ChecksumIEEE([]byte(file)))
	m := &model{t: t, site: s, file: file, random: rand.New(rand.NewPCG(seed, uint64(*firstSeed)))}
	keys := map[string]bool{}
	for line := range strings.Lines(plain) {
		value := parseJSON(json.RawMessage(strings.TrimSpace(line)))
		m.lines, m.records = append(m.lines, line), append(m.records, value)
		if o, ok := value.(object); ok && o.fields["b64"] == nil {
			for name := range o.fields {
				keys[name] = true
			}
		}
	}
	if m.keys = slices.Sorted(maps.Keys(keys)); keys["geo"] && keys["i8"] {
		m.keys = append(m.keys, "geo.lat", "geo.name")
	}
	return m
}

// cells returns the texts that a key compares in a value. nil stands for null.
func cells(value any, key string) (found []*string) {
	switch v := value.(type) {
	case []any:
		for _, element := range v {
			found = append(found, cells(element, key)...)
		}
		return found
	case object:
		if field, ok := v.fields[key]; ok && key != "" {
			return cells(field, "")
		} else if name, rest, ok := strings.Cut(key, "."); ok {
			return cells(v.fields[name], rest)
		}
		value = v.text
	}
	if value == nil || key != "" {
		return []*string{nil}
	}
	return []*string{new(fmt.Sprint(value))}
}

func stringsIn(value any) (found []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, element := range v {
			found = append(found, stringsIn(element)...)
		}
	case object:
		if _, isBinary := v.fields["b64"]; !isBinary {
			for _, name := range slices.Sorted(maps.Keys(v.fields)) {
				found = append(found, stringsIn(v.fields[name])...)
			}
		}
	}
	return found
}

var numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

func inRange(low, high, value string) bool {
	compare := strings.Compare
	if (low == "" || numberPattern.MatchString(low)) && (high == "" || numberPattern.MatchString(high)) {
		if !numberPattern.MatchString(value) {
			return false
		}
		compare = func(a, b string) int {
			x, _ := new(big.Rat).SetString(a)
			y, _ := new(big.Rat).SetString(b)
			return x.Cmp(y)
		}
	}
	return (low == "" || compare(low, value) <= 0) && (high == "" || compare(value, high) <= 0)
}

func escaped(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&out, "%%%02X", b)
	}
	return out.String()
}

func pick[T any](r *rand.Rand, from ...T) (picked T) {
	if len(from) > 0 {
		picked = from[r.IntN(len(from))]
	}
	return picked
}

// where returns an option about the values of neighbouring records, and which records it keeps.
func (m *model) where() (option string, keeps func(record any) bool) {
	const null = "__HIVE_DEFAULT_PARTITION__"
	key, row := pick(m.random, m.keys...), m.random.IntN(len(m.records))
	end := func(row int) string {
		if cell := pick(m.random, cells(m.records[min(row, len(m.records)-1)], key)...); cell != nil && len(*cell) < 200 {
			return *cell
		}
		return null
	}
	low := end(row)
	high := pick(m.random, low, low, end(row+1), end(row+40), "")
	if low == "" && high == "" {
		high = "a"
	}
	if low != "" && !inRange(low, high, low) || high == "" && m.random.IntN(2) == 0 {
		low, high = high, low
	}
	return "@where=" + escaped(key) + "=" + escaped(low) + ".." + escaped(high), func(record any) bool {
		return slices.ContainsFunc(cells(record, key), func(cell *string) bool {
			return cell == nil && low == null && high == null || cell != nil && inRange(low, high, *cell)
		})
	}
}

func (m *model) grep() (option string, keeps func(record any) bool) {
	runes := []rune(pick(m.random, stringsIn(pick(m.random, m.records...))...) + "a")
	start := m.random.IntN(len(runes))
	text := string(runes[start:max(min(start+pick(m.random, 1, 3, 20), len(runes)-1), start+1)])
	return "@grep=" + escaped(text), func(record any) bool {
		return slices.ContainsFunc(stringsIn(record), func(s string) bool { return strings.Contains(s, text) })
	}
}

// try compares filtered views, some of their rows, and the numbers of those, with what the model keeps.
func (m *model) try(times int) {
	for i := 0; i < times && len(m.keys) > 0 && m.keys[0] != ""; i++ {
		name, rows := m.file, make([]int, len(m.records))
		for row := range rows {
			rows[row] = row
		}
		for range pick(m.random, 1, 1, 1, 2) {
			option, keeps := pick(m.random, m.where, m.where, m.where, m.where, m.grep)()
			name, rows = name+option, slices.DeleteFunc(rows, func(row int) bool { return !keeps(m.records[row]) })
		}
		if m.random.IntN(2) == 0 { // Rows are asked for before a full pass, or after it.
			m.check(name, rows)
		}
		first := m.random.IntN(len(rows) + 1)
		last := first + pick(m.random, 1, 30, 1000)
		m.check(fmt.Sprintf("%s@rows=%d-%d", name, first+1, last), rows[first:min(last, len(rows))])
		var numbers strings.Builder
		for _, row := range rows {
			fmt.Fprintf(&numbers, `{"_row":%d}`+"\n", row+1)
		}
		m.holds(name+"@source@cols=_row.jsonl", numbers.String())
	}
}

func (m *model) check(name string, rows []int) {
	var want strings.Builder
	for _, row := range rows {
		want.WriteString(m.lines[row])
	}
	m.holds(name+".jsonl", want.String())
}

func (m *model) holds(name, want string) {
	got, err := m.site.try(name)
	if err != nil || got != want {
		plain, _ := url.PathUnescape(name)
		m.t.Fatalf("%.300q has %d lines and %v, want %d", plain, strings.Count(got, "\n"), err, strings.Count(want, "\n"))
	}
}
