package formattest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/encoders/jsonl"
	"tuskfs/internal/panics"
)

// A Suite tests one format.
type Suite struct {
	Format format.Format
	// Corpus names the format's folder in the full corpus. It defaults to Format.Name.
	Corpus string
	// Decompress, if set, undoes the compression of a whole file, and returns any other file as it is.
	// It returns damage, as a *format.Error, along with the bytes before it.
	Decompress func(path string, data []byte) ([]byte, error)
	// EndsAnywhere means that a file which is cut short may look whole, as text does.
	EndsAnywhere bool
	// Allows, if set, tells whether bad input may give an error that is not damage.
	Allows func(error) bool
}

func (s Suite) cases(tb testing.TB) []Case {
	tb.Helper()
	if s.Corpus == "" {
		return Corpus(tb, s.Format.Name)
	}
	return Corpus(tb, s.Corpus)
}

func (s Suite) source(tb testing.TB, c Case) source {
	tb.Helper()
	src := source{data: c.Data(tb)}
	if s.Decompress != nil {
		src.data, src.damage = s.Decompress(c.Path, src.data)
	}
	return src
}

// Run checks the view of each file in testdata and in the full corpus, and calls Verify on the undamaged ones.
func (s Suite) Run(t *testing.T) {
	cases := s.cases(t)
	if len(cases) == 0 {
		t.Fatal("testdata holds no file with an expected view")
	}
	for _, c := range cases {
		if c.IsDir() || c.View != ".jsonl" {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			src := s.source(t, c)
			view, err := JSON(s.Format, src, format.Request{})
			c.Check(t, view, err)
			if c.Damaged && !format.IsDamage(err) {
				t.Fatalf("the error is not a *format.Error: %v", err)
			}
			if !c.Damaged {
				s.Verify(t, src.data)
			}
		})
	}
}

var errLongView = errors.New("the view is long enough")

// A cappedBuffer ends the decoding of inputs that expand without end.
type cappedBuffer struct{ bytes.Buffer }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.Len() > 4<<20 {
		return 0, errLongView
	}
	return b.Buffer.Write(p)
}

// Fuzz is the body of a fuzz target. Its seeds are the small files in testdata, and any that f has already.
func (s Suite) Fuzz(f *testing.F) {
	for _, c := range Cases(f, "testdata") {
		if c.IsDir() {
			continue
		}
		if data := s.source(f, c).data; len(data) <= 64<<10 {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s.Format.Match(data[:min(len(data), format.HeadSize)])
		s.survive(t, data, format.Request{})
		s.survive(t, data, format.Request{Salvage: func(*format.Error) {}, AsText: s.Format.HasText})
		if half := int64(len(data) / 2); s.Format.Splittable {
			s.survive(t, data, format.Request{Range: &format.Range{Start: half, Length: half}})
		}
	})
}

// survive checks that any input gives lines of JSON and then either the end or damage.
func (s Suite) survive(t *testing.T, data []byte, req format.Request) {
	var view cappedBuffer
	splits := 0
	err := EachSplit(s.Format, Source(data), req, func(split Split) error {
		if splits++; splits > 10_000 {
			return errLongView
		}
		start := view.Len()
		err := jsonl.Write(&view, split.Decode)
		if lines := countLines(view.Bytes()[start:]); err == nil && req.Salvage == nil && lines != split.Rows {
			t.Fatalf("a split of %d rows gave %d lines and no error", split.Rows, lines)
		}
		return err
	})
	if caught, ok := errors.AsType[*panics.Error](err); ok {
		t.Fatalf("%v\n%s", caught, caught.Stack)
	}
	if s.Allows != nil && s.Allows(err) {
		err = nil
	}
	if err != nil && !format.IsDamage(err) && !errors.Is(err, errLongView) && !errors.Is(err, format.ErrLimit) {
		t.Fatalf("the error is not a *format.Error: %v", err)
	}
	for line := range bytes.Lines(view.Bytes()) {
		if !json.Valid(line) {
			t.Fatalf("not JSON: %.500q", line)
		}
	}
}

// Benchmark is the body of a benchmark that turns data into JSON lines on one core.
func (s Suite) Benchmark(b *testing.B, data []byte) {
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	var rows int64
	start := CPUTime(b)
	for b.Loop() {
		err := EachSplit(s.Format, Source(data), format.Request{}, func(split Split) error {
			rows += split.Rows
			return jsonl.Write(io.Discard, split.Decode)
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(CPUTime(b)-start)/float64(max(rows, 1)), "cpu-ns/record")
}
