package encoders_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	stored "tuskfs/decoders/parquet"
	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/encoders/arrow"
	"tuskfs/encoders/parquet"
	"tuskfs/selection"
	"tuskfs/selection/shape"
)

// columnarFile writes each Vector as a chunk, in the layout of a survey.
func columnarFile(
	output encoders.Output, survey *shape.Survey, vectors []*record.Vector, emit func(*record.Vector, record.Sink) error,
) ([]byte, error) {
	options := selection.Options{Form: output.Form, PreferMicros: output.PreferMicros}
	layout := formattest.Must(selection.NewLayout(options, survey, []string{"dt"}))
	encoder := formattest.Must(output.Open(layout, encoders.Options{}))
	file := bytes.NewBuffer(bytes.Clone(encoder.Header()))
	var chunks []encoders.Chunk
	for _, v := range vectors {
		start := file.Len()
		note, err := encoder.Chunk(file, layout.Select(v.Type, []*string{new("x")}, func(s record.Sink) error { return emit(v, s) }))
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, encoders.Chunk{Size: int64(file.Len() - start), Note: note})
	}
	err := encoder.Trailer(file, chunks)
	return file.Bytes(), err
}

// TestColumnarLayouts gives parts of clashing types. A survey's layout must hold them, whole or value by value.
// A layout from the schemas alone must give the same bytes, or else refuse them.
func TestColumnarLayouts(t *testing.T) {
	refused, stood := 0, 0
	for seed := range uint64(600) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		var vectors []*record.Vector
		guess, survey, rows := &shape.Survey{}, &shape.Survey{}, 0
		for len(vectors) < 2 {
			schema := pick(g, g.structType(2), g.structType(0), structOf("a", g.anyType(0)), g.anyType(1))
			// Views turn unions into structs beforehand, and the generator's UUIDs have any length.
			if shape.Reaches(schema, shape.KindsOf(record.Union, record.UUID), shape.Containers) {
				continue
			}
			v, seen := g.vector(schema, g.IntN(24)), shape.NewSurvey(schema)
			guess.Merge(seen)
			must(t, pick(g, v.Emit, v.EmitValues)(seen))
			survey.Merge(seen)
			vectors, rows = append(vectors, v), rows+v.Len
		}
		output := pick(g, arrow.Output, parquet.Output)
		want, err := columnarFile(output, survey, vectors, (*record.Vector).EmitValues)
		got, wholeErr := columnarFile(output, survey, vectors, (*record.Vector).Emit)
		if err != nil || wholeErr != nil || !bytes.Equal(got, want) {
			t.Fatalf("seed %d: %d bytes and %v, but value by value %d and %v", seed, len(got), wholeErr, len(want), err)
		}
		if n := countColumnarRows(want); n != rows {
			t.Fatalf("seed %d: %d rows, want %d", seed, n, rows)
		}
		switch got, err = columnarFile(output, guess, vectors, (*record.Vector).Emit); {
		case errors.Is(err, selection.ErrUnsurveyed):
			refused++
		case err != nil || !bytes.Equal(got, want):
			t.Errorf("seed %d: the schemas alone give other bytes, or %v", seed, err)
		default:
			stood++
		}
	}
	if refused < 40 || stood < 40 {
		t.Errorf("%d guesses were refused, and %d stood", refused, stood)
	}
}

func countColumnarRows(file []byte) (rows int) {
	if bytes.HasPrefix(file, []byte("PAR1")) {
		lines := formattest.Must(formattest.JSON(stored.Format, formattest.Source(file), format.Request{}))
		return bytes.Count(lines, []byte("\n"))
	}
	reader := formattest.Must(ipc.NewFileReader(bytes.NewReader(file)))
	for i := range reader.NumRecords() {
		rows += int(formattest.Must(reader.RecordBatch(i)).NumRows())
	}
	return rows
}

// TestALargeChunkIsCutIntoBatches also has the chunk end in damage, inside a record.
func TestALargeChunkIsCutIntoBatches(t *testing.T) {
	const count = 100
	schema, value := structOf("text", textType), []byte(strings.Repeat("x", 100<<10))
	layout := formattest.Must(selection.NewLayout(selection.Options{Form: selection.Columnar}, shape.NewSurvey(schema), nil))
	encoder, damage := formattest.Must(arrow.Output.Open(layout, encoders.Options{})), format.Errorf(format.ErrMalformed, 0, "x")
	file := bytes.NewBuffer(bytes.Clone(encoder.Header()))
	note, err := encoder.Chunk(file, func(sink record.Sink) error {
		for i := 0; ; i++ {
			sink.BeginStruct()
			sink.Field(schema.Fields[0].Name)
			if sink.Bytes(value); i == count {
				return damage
			}
			sink.EndStruct()
			must(t, sink.EndRecord())
		}
	})
	chunk := encoders.Chunk{Size: int64(file.Len() - len(encoder.Header())), Note: note}
	must(t, encoder.Trailer(file, []encoders.Chunk{chunk}))
	batches := formattest.Must(ipc.NewFileReader(bytes.NewReader(file.Bytes()))).NumRecords()
	if rows := countColumnarRows(file.Bytes()); !errors.Is(err, damage) || rows != count || batches != 3 {
		t.Errorf("%d rows in %d batches, and %v", rows, batches, err)
	}
	if chunk.Size++; !errors.Is(encoder.Trailer(io.Discard, []encoders.Chunk{chunk}), format.ErrCursor) {
		t.Error("the trailer takes a note that does not fit its chunk")
	}
}
