package delimited_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"tuskfs/decoders/delimited"
	"tuskfs/decoders/formattest"
)

var (
	seed     = flag.Int("seed", 1, "the seed of the datasets that real writers write")
	datasets = flag.Int("datasets", 100, "how many datasets they write")
)

// A written is what testdata/write.py says about a dataset.
type written struct {
	Writer, Separator string
	Header            bool
	Names             []string
	Parts             [][][]*string
}

// answer sets the option that an Ambiguity asks for to the truth, and tells whether that changed anything.
func (w *written) answer(o *options, question string) bool {
	switch {
	case strings.Contains(question, "@sep") && o.Separator == 0:
		o.Separator = w.Separator[0]
	case strings.Contains(question, "@header") && o.Header == delimited.FindHeader:
		o.Header = map[bool]delimited.Header{true: delimited.WithHeader, false: delimited.NoHeader}[w.Header]
	case strings.Contains(question, "@quote") && o.Quoting == delimited.EitherQuoting:
		o.Quoting = map[bool]delimited.Quoting{true: delimited.Backslash, false: delimited.RFC}[w.Writer == "spark"]
	case strings.Contains(question, "@blank") && o.EmptyRows == delimited.NullsUnlessLast:
		o.EmptyRows = delimited.Nulls
	default:
		return false
	}
	return true
}

func (w *written) records(t *testing.T) string {
	var lines strings.Builder
	for _, rows := range w.Parts {
		for _, row := range rows {
			opening := "{"
			for i, value := range row {
				name := map[bool]string{true: w.Names[i], false: "_c" + strconv.Itoa(i)}[w.Header]
				text, err := json.Marshal(value)
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(&lines, "%s%q:%s", opening, name, text)
				opening = ","
			}
			lines.WriteString("}\n")
		}
	}
	return lines.String()
}

func readWritten(t *testing.T, dir string) (w written, texts []string) {
	description, err := os.ReadFile(dir + ".json")
	err = errors.Join(err, json.Unmarshal(description, &w))
	for i := range w.Parts {
		text, failure := os.ReadFile(fmt.Sprint(dir, "/", i))
		texts, err = append(texts, string(text)), errors.Join(err, failure)
	}
	if err != nil {
		t.Fatal(err)
	}
	return w, texts
}

// Each dataset gives the rows that its writer was given, at once or with the options that errors ask for.
func TestRealWriters(t *testing.T) {
	dir := t.TempDir()
	write := exec.CommandContext(t.Context(), formattest.Python(t), "testdata/write.py",
		dir, strconv.Itoa(*seed), strconv.Itoa(*datasets))
	if output, err := write.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	asked := 0
	for n := range *datasets {
		w, texts := readWritten(t, fmt.Sprint(dir, "/", n))
		var o options
		got, err := read(o, texts...)
		if err != nil {
			asked++
		}
		for err != nil && w.answer(&o, err.Error()) {
			got, err = read(o, texts...)
		}
		if want := w.records(t); got != want || err != nil {
			t.Errorf("%d, by %s with %+v: %.150q gives\n%.200s and %v, want\n%.200s", n, w.Writer, o, texts, got, err, want)
		}
	}
	if t.Logf("%d of %d need an option", asked, *datasets); asked > *datasets/3 {
		t.Error("that is too many")
	}
}
