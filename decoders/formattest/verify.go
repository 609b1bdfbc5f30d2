package formattest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/encoders/jsonl"
	"tuskfs/internal/panics"
)

// Verify checks the contract of package format on an undamaged file, and returns its JSON lines.
// Corpus files seldom have a second split, so call it on a generated file that has several.
func (s Suite) Verify(t testing.TB, data []byte) []byte {
	t.Helper()
	v := verifier{t: t, format: s.Format, data: data, random: rand.New(rand.NewPCG(uint64(len(data)), 0))}
	var err error
	v.file, err = s.Format.Open(Source(data))
	v.must("Open", err)
	head := data[:min(len(data), format.HeadSize)]
	if len(data) > 0 && !s.Format.Match(head) && (s.Format.Probe == nil || !Must(s.Format.Probe("", head, Source(data)))) {
		t.Error("Match and Probe refuse the file")
	}
	v.pieces = v.read(format.Request{}, nil, allSplits)
	v.view = join(v.pieces)
	v.trials = min(max((256<<10)/(len(data)+len(v.view)+1), 1), 12)
	v.counts()
	v.resuming(format.Request{}, v.pieces)
	v.concurrency()
	v.tilings()
	v.skipRows()
	v.columns()
	v.conditions()
	v.salvage()
	v.failures()
	v.panics()
	if !s.EndsAnywhere {
		v.truncations()
	}
	return v.view
}

type verifier struct {
	t      testing.TB
	format format.Format
	data   []byte
	file   format.File
	pieces []piece
	view   []byte
	random *rand.Rand
	// trials is how often a random check runs: less often for a large file.
	trials int
}

// A piece is a split and its JSON lines.
type piece struct {
	Split
	lines []byte
}

const allSplits = 1 << 30

func join(pieces []piece) (view []byte) {
	for _, p := range pieces {
		view = append(view, p.lines...)
	}
	return view
}

func (v *verifier) must(what string, err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatalf("%s: %v", what, err)
	}
}

// read returns up to limit splits, having checked their Row and Rows.
func (v *verifier) read(req format.Request, from format.Cursor, limit int) []piece {
	v.t.Helper()
	var pieces []piece
	maySkip := req.SkipRows > 0 || req.Where != nil
	err := scan(v.file, Source(v.data), req, from, func(split Split) error {
		var lines bytes.Buffer
		if err := jsonl.Write(&lines, split.Decode); err != nil {
			return err
		}
		if n := countLines(lines.Bytes()); n != split.Rows {
			return fmt.Errorf("a split of %d records has Rows %d", n, split.Rows)
		}
		if n := len(pieces); n > 0 && !maySkip && split.Row != pieces[n-1].Row+pieces[n-1].Rows {
			return fmt.Errorf("split %d has Row %d, which does not follow from the one before", n, split.Row)
		}
		if pieces = append(pieces, piece{split, lines.Bytes()}); len(pieces) == limit {
			return errLongView
		}
		return nil
	})
	if !errors.Is(err, errLongView) {
		v.must(fmt.Sprintf("request %+v, range %+v, cursor %x", req, req.Range, from), err)
	}
	if len(pieces) > 0 && from == nil && !maySkip && pieces[0].Row != 0 {
		v.t.Fatalf("the first split of range %+v has Row %d", req.Range, pieces[0].Row)
	}
	return pieces
}

func (v *verifier) counts() {
	if rows := v.file.Info().Rows; rows != nil && *rows != countLines(v.view) {
		v.t.Errorf("Info states %d rows of %d", *rows, countLines(v.view))
	}
	if v.file.Schema(format.Request{}) == nil {
		v.t.Error("the schema is nil")
	}
}

// resuming checks that each Cursor leads to the same split and to the same next one, cursors included.
func (v *verifier) resuming(req format.Request, pieces []piece) {
	for i, first := range pieces {
		if first.Cursor == nil {
			continue
		}
		got, want := v.read(req, first.Cursor, 2), pieces[i:min(i+2, len(pieces))]
		Equal(v.t, fmt.Sprintf("resumed at split %d", i), join(got), join(want))
		same := func(a, b piece) bool { return a.Row == b.Row && a.Rows == b.Rows && bytes.Equal(a.Cursor, b.Cursor) }
		if len(first.Cursor) == 0 || !slices.EqualFunc(got, want, same) {
			v.t.Fatalf("resuming at split %d gives other splits or cursors", i)
		}
	}
}

// concurrency cuts all the splits first, and then decodes them in random order on three goroutines.
func (v *verifier) concurrency() {
	var splits []Split
	v.must("cutting without decoding", scan(v.file, Source(v.data), format.Request{}, nil, func(split Split) error {
		splits = append(splits, split)
		return nil
	}))
	order, pieces, errs := v.random.Perm(len(splits)), make([]piece, len(splits)), make([]error, len(splits))
	var group sync.WaitGroup
	for worker := range 3 {
		group.Go(func() {
			for turn := worker; turn < len(order); turn += 3 {
				var lines bytes.Buffer
				errs[turn] = jsonl.Write(&lines, splits[order[turn]].Decode)
				pieces[order[turn]].lines = lines.Bytes()
			}
		})
	}
	group.Wait()
	v.must("decoding out of order", errors.Join(errs...))
	Equal(v.t, "decoded out of order", join(pieces), v.view)
}

func (v *verifier) tilings() {
	if !v.format.Splittable {
		return
	}
	size := int64(len(v.data))
	for range v.trials {
		cuts := []int64{0, size}
		for range 1 + v.random.IntN(4) {
			cuts = append(cuts, v.random.Int64N(size+1))
		}
		slices.Sort(cuts)
		var view []byte
		for i, start := range cuts[:len(cuts)-1] {
			tile := format.Request{Range: &format.Range{Start: start, Length: cuts[i+1] - start}}
			view = append(view, join(v.read(tile, nil, allSplits))...)
		}
		Equal(v.t, fmt.Sprintf("tiled at %v", cuts), view, v.view)
	}
}

func (v *verifier) skipRows() {
	lines := slices.Collect(bytes.Lines(v.view))
	for range min(v.trials, 3) {
		skip := v.random.IntN(len(lines) + 2)
		var got []byte
		for _, p := range v.read(format.Request{SkipRows: int64(skip)}, nil, allSplits) {
			own := slices.Collect(bytes.Lines(p.lines))
			got = append(got, bytes.Join(own[min(max(skip-int(p.Row), 0), len(own)):], nil)...)
		}
		Equal(v.t, fmt.Sprintf("with SkipRows %d", skip), got, bytes.Join(lines[min(skip, len(lines)):], nil))
	}
}

func (v *verifier) columns() {
	fields := v.file.Schema(format.Request{}).Fields
	for trial := range min(v.trials+1, 3) {
		names := []string{"no such column"}
		for _, i := range v.random.Perm(len(fields))[:min(len(fields), 2*trial)] {
			if fields[i].Name != nil {
				names = append(names, fields[i].Name.String())
			}
		}
		got := join(v.read(format.Request{Columns: names}, nil, allSplits))
		Equal(v.t, fmt.Sprintf("with Columns %q", names), project(got, names), project(v.view, names))
	}
}

// project counts the lines, and keeps the named fields of the first ones.
func project(view []byte, names []string) []byte {
	kept := fmt.Appendln(nil, countLines(view))
	lines := slices.Collect(bytes.Lines(view))
	for _, line := range lines[:min(len(lines), 200)] {
		var fields map[string]json.RawMessage
		if len(names) > 1 && json.Unmarshal(line, &fields) == nil {
			for _, name := range names {
				kept = fmt.Appendf(kept, "%s=%s\n", name, fields[name])
			}
		}
	}
	return kept
}

func (v *verifier) salvage() {
	report := func(damage *format.Error) { v.t.Errorf("salvaging an undamaged file: %v", damage) }
	Equal(v.t, "with Salvage", join(v.read(format.Request{Salvage: report}, nil, allSplits)), v.view)
}

var errOutage = errors.New("injected outage")

// A failingSource gives half the bytes and errOutage for one read.
type failingSource struct {
	source
	reads  atomic.Int64
	failAt int64
	// panics makes that read panic instead.
	panics bool
}

func (s *failingSource) ReadAt(p []byte, off int64) (int, error) {
	if s.reads.Add(1) != s.failAt {
		return s.source.ReadAt(p, off)
	}
	if s.panics {
		panic(errOutage)
	}
	n, _ := s.source.ReadAt(p, off)
	return n / 2, errOutage
}

// failures checks that an outage is never taken for damage or for the end, even when salvaging.
func (v *verifier) failures() {
	counted := &failingSource{source: source{data: v.data}}
	_, err := JSON(v.format, counted, format.Request{})
	v.must("counting reads", err)
	reads := v.random.Perm(int(counted.reads.Load()))
	for trial, read := range reads[:min(len(reads), v.trials+1)] {
		var req format.Request
		if trial%2 == 1 {
			req.Salvage = func(damage *format.Error) { v.t.Errorf("an outage is salvaged as damage: %v", damage) }
		}
		got, err := JSON(v.format, &failingSource{source: counted.source, failAt: int64(read + 1)}, req)
		what, want := fmt.Sprintf("with read %d failing", read+1), v.view
		if err != nil {
			if !errors.Is(err, errOutage) || format.IsDamage(err) {
				v.t.Fatalf("%s, the error is not the Source's own: %v", what, err)
			}
			want = want[:min(len(got), len(want))]
		}
		Equal(v.t, what, got, want)
	}
}

// panics checks that a panic on any goroutine of the decoder reaches the caller, and is not salvaged as damage.
func (v *verifier) panics() {
	counted := &failingSource{source: source{data: v.data}}
	req := format.Request{Salvage: func(damage *format.Error) { v.t.Errorf("a panic is salvaged as damage: %v", damage) }}
	_, err := JSON(v.format, counted, req)
	v.must("counting reads", err)
	reads := v.random.Perm(int(counted.reads.Load()))
	for _, read := range reads[:min(len(reads), 2)] {
		src := &failingSource{source: counted.source, failAt: int64(read + 1), panics: true}
		err := panics.Guard(func() error {
			_, err := JSON(v.format, src, req)
			return err
		})
		if _, ok := errors.AsType[*panics.Error](err); !ok || format.IsDamage(err) {
			v.t.Fatalf("with read %d panicking, the error is %v", read+1, err)
		}
	}
}

func (v *verifier) truncations() {
	for trial := range min(2*v.trials, len(v.data)) {
		size := len(v.data) - 1
		if trial > 0 {
			size = v.random.IntN(min(len(v.data), 32<<(trial%4*8)))
		}
		if v.endsCleanly(size) && v.endsCleanly(size+1) {
			v.t.Fatalf("the file ends cleanly both at %d bytes and at %d", size, size+1)
		}
	}
}

// endsCleanly checks that the first size bytes give the first records, and then the end or ErrTruncated.
func (v *verifier) endsCleanly(size int) bool {
	got, err := JSON(v.format, Source(v.data[:size]), format.Request{})
	what := fmt.Sprintf("cut to %d of %d bytes", size, len(v.data))
	if err != nil && (!format.IsDamage(err) || !errors.Is(err, format.ErrTruncated)) {
		v.t.Fatalf("%s, the error is not ErrTruncated: %v", what, err)
	}
	Equal(v.t, what, got, v.view[:min(len(got), len(v.view))])
	return err == nil
}
