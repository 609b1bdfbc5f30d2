package encoders_test

import (
	"bytes"
	stdcsv "encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tuskfs/decoders/avro"
	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/orc"
	"tuskfs/decoders/parquet"
	"tuskfs/decoders/record"
	"tuskfs/decoders/sequencefile"
	"tuskfs/decoders/tfrecord"
	"tuskfs/selection/shape"
)

// A sample is an undamaged file of records that is not compressed as a whole.
type sample struct {
	formattest.Case
	format format.Format
	source format.Source
}

// samples returns the files of the full corpus, or else those in the formats' own testdata, but for the longest.
func samples(t *testing.T) (all []sample) {
	formats := []format.Format{avro.Format, orc.Format, parquet.Format, sequencefile.Format, tfrecord.Format}
	for _, f := range formats {
		cases := formattest.Cases(t, filepath.Join(formattest.CorpusDir(t), f.Name))
		if len(cases) == 0 {
			cases = formattest.Cases(t, filepath.Join("..", "decoders", f.Name, "testdata"))
		}
		for _, c := range cases {
			if c.Damaged || c.IsDir() || len(c.Expected(t)) > 200<<10 {
				continue
			}
			if data := c.Data(t); f.Match(data[:min(len(data), format.HeadSize)]) {
				all = append(all, sample{c, f, formattest.Source(data)})
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("no samples")
	}
	return all
}

// view surveys the splits one by one, and returns the view and the survey.
func (s sample) view(t *testing.T, options Options) ([]byte, *shape.Survey) {
	file, err := s.format.Open(s.source)
	must(t, err)
	schema := file.Schema(format.Request{})
	request, survey := format.Request{Columns: options.Wanted(schema)}, shape.NewSurvey(schema)
	if options.NeedsSurvey(schema) {
		must(t, formattest.EachSplit(s.format, s.source, request, func(split formattest.Split) error {
			own := shape.NewSurvey(schema)
			defer survey.Merge(own)
			return split.Decode(own)
		}))
	}
	layout, err := newLayout(options, survey, nil)
	must(t, err)
	view := bytes.NewBuffer(slices.Clone(layout.Header()))
	must(t, formattest.EachSplit(s.format, s.source, request, func(split formattest.Split) error {
		return layout.Render(view, schema, nil, split.Decode)
	}))
	return view.Bytes(), survey
}

// checkWithReaders writes a folder of views for each sample, and has a Python script read them.
func checkWithReaders(t *testing.T, script string, files func(sample) map[string][]byte) {
	python, dir := formattest.Python(t), t.TempDir()
	t.Parallel()
	for _, s := range samples(t) {
		folder := filepath.Join(dir, strings.ReplaceAll(s.Name, "/", "-"))
		for name, data := range files(s) {
			must(t, os.MkdirAll(folder, 0o700))
			must(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
		}
	}
	output, err := exec.CommandContext(t.Context(), python, filepath.Join("testdata", script), dir).CombinedOutput()
	t.Logf("%s", output)
	must(t, err)
}

func TestRealReadersGetTheSourcesValues(t *testing.T) {
	checkWithReaders(t, "read_views.py", func(s sample) map[string][]byte {
		files := map[string][]byte{"expected.jsonl": s.Expected(t)}
		files["view.csv"], _ = s.view(t, Options{Output: CSV})
		files["view.tsv"], _ = s.view(t, Options{Output: TSV})
		files["typed.jsonl"], _ = s.view(t, Options{Typed: true})
		return files
	})
}

func TestTensorFlowParsesWithTheSchema(t *testing.T) {
	checkWithReaders(t, "parse_examples.py", func(s sample) map[string][]byte {
		if s.format.Name != tfrecord.Format.Name {
			return nil
		}
		_, survey := s.view(t, Options{Typed: true})
		schema, err := schemaJSON(survey)
		must(t, err)
		return map[string][]byte{"data": s.Data(t), "expected.jsonl": s.Expected(t), "schema.json": schema}
	})
}

func TestChoosingEveryColumnChangesNothing(t *testing.T) {
	for _, s := range samples(t) {
		file, err := s.format.Open(s.source)
		must(t, err)
		var options Options
		if schema := file.Schema(format.Request{}); schema.Kind == record.Struct {
			for _, field := range schema.Fields {
				options.Columns = append(options.Columns, field.Name.String())
			}
		}
		view, _ := s.view(t, options)
		s.Check(t, view, nil)
	}
}

func TestSparkVectorsBecomeAMatrix(t *testing.T) {
	all := samples(t)
	at := slices.IndexFunc(all, func(s sample) bool { return strings.HasSuffix(s.Name, "spark4-ml-vectors.parquet") })
	if at < 0 {
		t.Skip("no sample has Spark ML vectors")
	}
	view, _ := all[at].view(t, Options{Output: CSV, Flat: true})
	rows, err := stdcsv.NewReader(bytes.NewReader(view)).ReadAll()
	must(t, err)
	header, dense, sparse := rows[0], rows[1], rows[2]
	got := []string{header[1], header[len(header)-1], dense[2], dense[5], sparse[1], sparse[2], sparse[502]}
	want := []string{"features_0", "features_999", "-1.5", "", "0.0", "1.0", "0.14285714285714285"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
