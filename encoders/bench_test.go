package encoders_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

const benchRows = 8192

// ordersBatch has ten columns of mixed types, as a table of orders might.
func ordersBatch() *record.Vector {
	r := rand.New(rand.NewPCG(1, 1))
	v := &record.Vector{Len: benchRows, Type: structOf(
		"id", intType, "user_id", intType, "quantity", intType, "price", floatType, "score", of(record.Float32),
		"city", textType, "note", textType, "paid", of(record.Bool), "day", of(record.Date),
		"created_at", &record.Type{Kind: record.Timestamp, PerSecond: 1e6, UTC: true})}
	for _, field := range v.Type.Fields {
		v.Children = append(v.Children, &record.Vector{Type: field.Type, Len: benchRows})
	}
	c := v.Children
	addText := func(v *record.Vector, prefix string, n int) {
		v.Data = fmt.Append(v.Data, prefix, n)
		v.Ends = append(v.Ends, uint32(len(v.Data)))
	}
	c[5].Dictionary = new(record.Dictionary)
	for i := range 200 {
		addText(&c[5].Dictionary.Values, "city ", i)
	}
	for i := range int64(benchRows) {
		for column, n := range map[int]int64{
			0: 1e6 + i, 1: r.Int64N(1e9), 2: r.Int64N(100), 7: r.Int64N(2), 8: 19000 + r.Int64N(900),
			9: 17e14 + r.Int64N(1e14),
		} {
			c[column].Ints = append(c[column].Ints, n)
		}
		c[3].Float64s = append(c[3].Float64s, r.Float64()*1000)
		c[4].Float32s = append(c[4].Float32s, float32(r.NormFloat64()))
		c[5].Codes = append(c[5].Codes, r.Uint32N(200))
		if c[6].Present = append(c[6].Present, r.IntN(10) > 0); c[6].Present[i] {
			addText(c[6], "order number ", r.IntN(1e6))
		}
	}
	return v
}

// examples gives records as a TFRecord of 40 integers and 40 floats does.
func examples() decoder {
	r := rand.New(rand.NewPCG(2, 2))
	ints, floats := make([]int64, 40*benchRows), make([]float32, 40*benchRows)
	for i := range ints {
		ints[i], floats[i] = r.Int64N(1e5), r.Float32()
	}
	index, label, value := record.NewName("index"), record.NewName("label"), record.NewName("value")
	return func(sink record.Sink) (err error) {
		for i := 0; i < len(ints) && err == nil; i += 40 {
			sink.BeginStruct()
			sink.Field(index)
			sink.Ints(ints[i : i+40])
			sink.Field(label)
			sink.Ints(ints[i : i+1])
			sink.Field(value)
			sink.Float32s(floats[i : i+40])
			sink.EndStruct()
			err = sink.EndRecord()
		}
		return err
	}
}

func BenchmarkRender(b *testing.B) {
	orders := ordersBatch()
	parts := map[string]part{
		"batch":    {schema: orders.Type, decode: orders.Emit},
		"values":   {schema: orders.Type, decode: orders.EmitValues},
		"examples": {schema: anyType, decode: examples()},
	}
	for _, kind := range []string{"batch", "values", "examples"} {
		p := parts[kind]
		measure := func(name string, once func() error) {
			b.Run(kind+"/"+name, func(b *testing.B) {
				for b.Loop() {
					must(b, once())
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchRows), "ns/record")
			})
		}
		for i, options := range []Options{{}, csv, typed} {
			layout, err := newLayout(options, surveyParts(b, options, p), nil)
			must(b, err)
			measure([]string{"json", "csv", "typed"}[i], func() error {
				return layout.Render(io.Discard, p.schema, nil, p.decode)
			})
		}
		measure("survey", func() error { return p.decode(shape.NewSurvey(p.schema)) })
	}
}
