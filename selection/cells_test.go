package selection_test

import (
	"bytes"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
	"tuskfs/selection"
	"tuskfs/selection/shape"
)

func column(t *record.Type, values record.Vector) *record.Vector {
	values.Type, values.Len = t, max(len(values.Ends), len(values.Ints))
	row := &record.Type{Kind: record.Struct, Fields: []record.Field{{Name: record.NewName("a"), Type: t}}}
	return &record.Vector{Type: row, Len: values.Len, Children: []*record.Vector{&values}}
}

func cells(texts ...string) *record.Vector {
	var v record.Vector
	for _, text := range texts {
		v.Data = append(v.Data, text...)
		v.Ends = append(v.Ends, uint32(len(v.Data)))
	}
	return column(&record.Type{Kind: record.String, Untyped: true}, v)
}

func TestTypedCellsTakeTheTypeThatAllPartsAllow(t *testing.T) {
	integers := column(&record.Type{Kind: record.Int}, record.Vector{Ints: []int64{7}})
	for want, parts := range map[string][]*record.Vector{
		`1 2 `:             {cells("1"), cells("2")},
		`1.0 2.5 `:         {cells("1"), cells("2.50")},
		`"1" "2.50" "NA" `: {cells("1", "2.50"), cells("NA")},
		`7 1 `:             {integers, cells(), cells("1")},
		`7 `:               {integers, cells()},
		`7.0 1.5 `:         {integers, cells("1.5")},
		`"7" "True" `:      {integers, cells("True")},
	} {
		for _, emit := range []func(*record.Vector, record.Sink) error{(*record.Vector).Emit, (*record.Vector).EmitValues} {
			var all shape.Survey
			for _, part := range parts {
				survey := shape.NewSurvey(part.Type)
				if err := emit(part, survey); err != nil {
					t.Fatal(err)
				}
				all.Merge(survey)
			}
			layout, err := selection.NewLayout(selection.Options{Typed: true}, &all, nil)
			var view bytes.Buffer
			for i := 0; i < len(parts) && err == nil; i++ {
				err = jsonl.Write(&view, layout.Select(parts[i].Type, nil, func(s record.Sink) error { return emit(parts[i], s) }))
			}
			got := bytes.ReplaceAll(bytes.ReplaceAll(view.Bytes(), []byte(`{"a":`), nil), []byte("}\n"), []byte(" "))
			if string(got) != want || err != nil {
				t.Errorf("got %s and %v, want %s", got, err, want)
			}
		}
	}
}
