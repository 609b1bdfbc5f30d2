package encoders_test

import (
	"bytes"
	stdcsv "encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
	"tuskfs/selection"
	"tuskfs/selection/shape"
)

// A generator makes random types and Vectors.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) structType(depth int) *record.Type {
	var fields []any
	for range g.IntN(5) {
		name := pick(g, "a", "b", "c", "a.b", "a_0", "dt", "", `a name, with "much" in it`)
		fields = append(fields, name, g.anyType(depth))
	}
	return structOf(fields...)
}

func (g generator) anyType(depth int) *record.Type {
	if depth > 0 {
		switch g.IntN(10) {
		case 0, 1:
			return g.structType(depth - 1)
		case 2, 3:
			return listOf(g.anyType(depth - 1))
		case 4:
			return mapOf(g.anyType(depth-1), g.anyType(depth-1))
		case 5:
			return unionOf(g.anyType(depth-1), g.anyType(depth-1))
		}
	}
	return &record.Type{
		Kind:  record.Null + record.Kind(g.IntN(int(record.Timestamp))),
		Scale: g.IntN(4), PerSecond: pick[int64](g, 1, 1e3, 1e6, 1e9), UTC: g.IntN(2) == 0,
	}
}

func (g generator) vector(t *record.Type, n int) *record.Vector {
	v := &record.Vector{Type: t, Len: n}
	if g.IntN(3) == 0 {
		for range n {
			v.Present = append(v.Present, g.IntN(3) > 0)
		}
		n = v.Count()
	}
	switch {
	case shape.Containers.Has(t.Kind) || t.Kind == record.Union:
		g.children(v, n)
	case t.Kind != record.Null && g.IntN(3) == 0:
		v.Dictionary = new(record.Dictionary)
		size := 1 + g.IntN(3)
		g.scalars(&v.Dictionary.Values, t, size)
		for range n {
			v.Codes = append(v.Codes, uint32(g.IntN(size)))
		}
	default:
		g.scalars(v, t, n)
	}
	return v
}

func (g generator) children(v *record.Vector, n int) {
	t := v.Type
	counts := []int{0, 0}
	spread := g.IntN(3)
	for range n {
		if t.Kind == record.Union {
			v.Tags = append(v.Tags, uint8(g.IntN(2)))
			counts[v.Tags[len(v.Tags)-1]]++
		} else if t.Kind != record.Struct {
			counts[0] += 2 - g.IntN(spread+1)
			v.Ends = append(v.Ends, uint32(counts[0]))
		}
	}
	for i, field := range t.Fields {
		if t.Kind == record.Union {
			n = counts[i]
		}
		v.Children = append(v.Children, g.vector(field.Type, n))
	}
	for _, child := range []*record.Type{t.Key, t.Elem} {
		if child != nil {
			v.Children = append(v.Children, g.vector(child, counts[0]))
		}
	}
}

func (g generator) scalars(v *record.Vector, t *record.Type, n int) {
	words := []string{"", "x", " ", "北京", strings.Repeat("long ", 9), "=1", "a,b\t", "\"\\\n", "\xe5\x8c", "\x97"}
	words = words[:1+g.IntN(len(words))]
	for range n {
		f := pick(g, g.NormFloat64(), g.NormFloat64(), 0, math.NaN(), math.Inf(-1))
		switch t.Kind {
		case record.Float32:
			v.Float32s = append(v.Float32s, float32(f))
		case record.Float64:
			v.Float64s = append(v.Float64s, f)
		case record.String, record.Bytes, record.UUID:
			v.Data = append(v.Data, pick(g, words...)...)
			v.Ends = append(v.Ends, uint32(len(v.Data)))
		default:
			v.Ints = append(v.Ints, int64(g.Uint64())>>g.IntN(64))
		}
	}
}

func (g generator) options(first *record.Type) Options {
	o := Options{Output: pick(g, JSONL, JSONL, CSV, TSV), Typed: g.IntN(3) == 0, Flat: g.IntN(4) == 0}
	o.Excel = o.isTable() && g.IntN(3) == 0
	if first.Kind == record.Struct && len(first.Fields) > 0 {
		name := []string{pick(g, first.Fields...).Name.String()}
		o.Columns, o.Drop = pick(g, name, nil, nil, nil), nil
		if o.Columns == nil && !o.isTable() {
			o.Drop = pick(g, name, nil, nil)
		}
	}
	return o
}

// checkRandomView renders random parts whole and value by value. Both must give the same, well-formed view.
func checkRandomView(t *testing.T, seed uint64) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	keys := pick(g, nil, []string{"dt"})
	var whole, byValue []part
	rows := 0
	for range 1 + g.IntN(2) {
		schema := pick(g, g.structType(3), g.structType(1), g.structType(0), g.anyType(2))
		one, two := g.vector(schema, g.IntN(8)), g.vector(schema, g.IntN(8))
		values := []*string{pick(g, nil, new(""), new("=a,b"))}[:len(keys)]
		rows += one.Len + two.Len
		whole = append(whole, part{schema, func(s record.Sink) error {
			return errors.Join(one.Emit(s), two.Emit(s))
		}, values})
		byValue = append(byValue, part{schema, func(s record.Sink) error {
			return errors.Join(one.EmitValues(s), two.EmitValues(s))
		}, values})
	}
	options := g.options(whole[0].schema)
	got, err := view(t, options, keys, whole...)
	want, wantErr := view(t, options, keys, byValue...)
	if err != nil || wantErr != nil || got != want {
		t.Fatalf("seed %d, %+v: got %v\n%s\nwant %v\n%s", seed, options, err, got, wantErr, want)
	}
	if n := countRows(t, options, got); n != rows && strings.Trim(got, "\n") != "" {
		t.Fatalf("seed %d, %+v: %d rows, want %d:\n%s", seed, options, n, rows, got)
	}
}

// countRows parses a view with the standard library, which insists that a table's rows have one width.
func countRows(t *testing.T, options Options, view string) int {
	if !options.isTable() {
		for line := range bytes.Lines([]byte(view)) {
			if !json.Valid(line) {
				t.Fatalf("not JSON: %s", line)
			}
		}
		return strings.Count(view, "\n")
	}
	reader := stdcsv.NewReader(strings.NewReader(strings.TrimPrefix(view, "\uFEFF")))
	if options.Output == TSV {
		reader.Comma = '\t'
	}
	rows, err := reader.ReadAll()
	must(t, err)
	return len(rows) - 1
}

func TestBatchesEqualValues(t *testing.T) {
	for seed := range uint64(1500) {
		checkRandomView(t, seed)
	}
}

func FuzzBatchesEqualValues(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(checkRandomView)
}

func TestSlicesTileBatches(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 1))}
	schema := structOf("n", intType, "l", listOf(textType))
	batches := []*record.Vector{g.vector(schema, 3), g.vector(schema, 4), g.vector(schema, 2)}
	render := func(skip, take int64) (_ string, err error) {
		var out strings.Builder
		must(t, jsonl.Write(&out, func(sink record.Sink) error {
			sink = selection.Slice(sink, skip, take)
			for i := 0; i < len(batches) && err == nil; i++ {
				err = batches[i].Emit(sink)
			}
			return nil // A view does not pass ErrEnough on to the encoder either.
		}))
		return out.String(), err
	}
	whole, err := render(0, math.MaxInt64)
	must(t, err)
	all := strings.SplitAfter(whole, "\n")
	for skip := range int64(10) {
		for take := range int64(11) {
			got, err := render(skip, take)
			equal(t, got, strings.Join(all[skip:min(skip+take, 9)], ""))
			if errors.Is(err, selection.ErrEnough) != (skip+take <= 9) {
				t.Fatalf("skip %d, take %d: %v", skip, take, err)
			}
		}
	}
}

func TestLongBatchesEqualValues(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(7, 7))}
	for range 300 {
		v := g.vector(g.structType(2), 1+g.IntN(160))
		var got, want strings.Builder
		must(t, jsonl.Write(&got, v.Emit))
		must(t, jsonl.Write(&want, v.EmitValues))
		if got.String() != want.String() {
			t.Fatalf("got\n%s\nwant\n%s", &got, &want)
		}
	}
}
