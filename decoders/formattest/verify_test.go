package formattest

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A toy is a format of two-byte records, one to a split, with at most one fault.
type toy struct {
	fault string
	src   format.Source
	req   format.Request
	at    int64
	row   int64
	// shared is the latest record that Next read.
	shared []byte
}

func (t toy) format() format.Format {
	return format.Format{
		Splittable: true,
		Match:      func([]byte) bool { return t.fault != "no match" },
		Open:       func(format.Source) (format.File, error) { return &t, nil },
	}
}

func (t *toy) Schema(format.Request) *record.Type { return &record.Type{Kind: record.Bytes} }
func (t *toy) Info() format.Info                  { return format.Info{} }

func (t *toy) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	s := &toy{fault: t.fault, src: src, req: req}
	if req.Range != nil {
		s.at = (req.Range.Start + 1) / 2 * 2
	}
	switch {
	case t.fault == "range starts early" && req.Range != nil:
		s.at = req.Range.Start / 2 * 2
	case t.fault == "skipped rows are not counted" && from == nil:
		s.at += 2 * min(req.SkipRows, 3)
	case t.fault == "columns lose rows" && req.Columns != nil:
		s.at += 2
	case from != nil && t.fault != "cursor is ignored":
		_, err := from.Take(&s.at, &s.row)
		return s, err
	}
	return s, nil
}

func (t *toy) Next() (Split, error) {
	data, err := format.ReadUpTo(nil, t.src, t.at, 2)
	switch {
	case err != nil && t.fault == "outage is damage":
		return Split{}, format.Errorf(format.ErrTruncated, t.at, "%v", err)
	case err != nil && t.fault != "outage is the end":
		return Split{}, err
	case err != nil, len(data) == 0, t.req.Range != nil && t.at >= t.req.Range.Start+t.req.Range.Length,
		len(data) == 1 && t.fault == "truncation is the end":
		return Split{}, io.EOF
	case len(data) == 1:
		return Split{}, format.Errorf(format.ErrTruncated, t.at, "half a record")
	}
	split := Split{Cursor: format.Cursor(nil).Append(t.at, t.row), Row: t.row, Rows: 1}
	if t.fault == "rows are miscounted" {
		split.Rows++
	}
	t.at, t.row, t.shared = t.at+2, t.row+1, data
	split.Decode = func(sink record.Sink) error {
		if t.fault == "splits share a buffer" {
			data = t.shared
		}
		sink.Bytes(data)
		return sink.EndRecord()
	}
	return split, nil
}

// A witness notes what a check reports, in place of failing.
type witness struct {
	testing.TB
	reports strings.Builder
}

func (w *witness) Error(args ...any)                 { fmt.Fprint(&w.reports, args...) }
func (w *witness) Errorf(format string, args ...any) { w.Error(fmt.Sprintf(format, args...)) }

func (w *witness) Fatalf(format string, args ...any) {
	w.Errorf(format, args...)
	runtime.Goexit()
}

func reportsOf(t *testing.T, check func(testing.TB)) string {
	w := &witness{TB: t}
	var group sync.WaitGroup
	group.Go(func() { check(w) })
	group.Wait()
	return w.reports.String()
}

func TestVerifyFindsEachFault(t *testing.T) {
	for fault, want := range map[string]string{
		"none":                         "",
		"no match":                     "Match and Probe refuse",
		"rows are miscounted":          "has Rows 2",
		"cursor is ignored":            "resumed at split 1",
		"splits share a buffer":        "decoded out of order",
		"range starts early":           "tiled at",
		"skipped rows are not counted": "with SkipRows",
		"columns lose rows":            "with Columns",
		"outage is damage":             "not the Source's own",
		"outage is the end":            "failing: line",
		"truncation is the end":        "ends cleanly",
	} {
		got := reportsOf(t, func(tb testing.TB) {
			Suite{Format: toy{fault: fault}.format()}.Verify(tb, []byte("abcdefghijklmnopqrstuvwxyz"))
		})
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", fault, got, want)
		}
	}
}

func TestCasesKnowWhatComesBeforeDamage(t *testing.T) {
	cases := Cases(t, "testdata")
	if len(cases) != 2 || !cases[0].Damaged || cases[1].Damaged {
		t.Fatalf("got %+v", cases)
	}
	Suite{Format: toy{}.format(), Corpus: "toy"}.Run(t)
	whole := cases[1].Expected(t)
	for _, wrong := range []struct {
		view []byte
		err  error
	}{{whole[:5], nil}, {whole, io.ErrUnexpectedEOF}, {bytes.ToUpper(whole[:5]), io.ErrUnexpectedEOF}} {
		if reportsOf(t, func(tb testing.TB) { cases[0].Check(tb, wrong.view, wrong.err) }) == "" {
			t.Errorf("%q and error %v pass", wrong.view, wrong.err)
		}
	}
}
