package encoders_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
	"tuskfs/internal/memtest"
	"tuskfs/selection/shape"
)

func TestJSON(t *testing.T) {
	var got strings.Builder
	must(t, jsonl.Write(&got, func(sink record.Sink) error {
		sink.BeginList(record.Any)
		sink.Uint(math.MaxUint64)
		sink.Opaque([]byte("a"))
		sink.Logical(&record.Type{Kind: record.Decimal, Scale: 2}, record.Logical{Int: 150})
		sink.Logical(of(record.Date), record.Logical{Int: 19753})
		sink.Ints([]int64{-1, 2})
		sink.Ints(nil)
		sink.Float32s([]float32{0.1, float32(math.Inf(1))})
		sink.EndList()
		must(t, sink.EndRecord())
		return records(`{"a":{},"b":[true,null,"NaN"]} "," ["map"] ["map","k",1,2,3,"ÿ",4,["map",null,"x"],5]`)(sink)
	}))
	equal(t, got.String(), lines(
		`[18446744073709551615,{"b64":"YQ=="},1.50,"2024-01-31",[-1,2],[],[0.1,"Infinity"]]`,
		`{"a":{},"b":[true,null,"NaN"]}`, `","`, `{}`,
		`{"k":1,"2":3,"{\"b64\":\"/w==\"}":4,"{\"null\":\"x\"}":5}`))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWritesHoldWholeRecordsEvenAfterAFailure(t *testing.T) {
	const lineSize = 1000
	var sizes []int
	w := writerFunc(func(p []byte) (int, error) {
		sizes = append(sizes, len(p))
		return len(p), nil
	})
	failure := format.Errorf(format.ErrMalformed, 0, "damage")
	err := jsonl.Write(w, func(sink record.Sink) error {
		for range 600 {
			sink.Bytes(bytes.Repeat([]byte("x"), lineSize-3))
			must(t, sink.EndRecord())
		}
		sink.BeginList(record.Int)
		return failure
	})
	if !errors.Is(err, failure) || len(sizes) != 2 || sizes[0] != 525*lineSize || sizes[1] != 75*lineSize {
		t.Fatalf("got writes of %v and error %v", sizes, err)
	}
}

func TestAFailedWriteStopsTheDecoder(t *testing.T) {
	failure := errors.New("closed pipe")
	err := jsonl.Write(writerFunc(func([]byte) (int, error) { return 0, failure }), func(sink record.Sink) (err error) {
		for err == nil {
			sink.Null()
			err = sink.EndRecord()
		}
		return err
	})
	if !errors.Is(err, failure) {
		t.Fatal(err)
	}
}

// hugeValues each render to tens of megabytes or more, from little input.
func hugeValues() map[string]func(record.Sink) {
	zeros, word := make([]byte, 8<<20), make([]byte, 100)
	return map[string]func(record.Sink){
		"escapes": func(sink record.Sink) { sink.Bytes(zeros) },
		"opaque":  func(sink record.Sink) { sink.Opaque(zeros) },
		"elements": func(sink record.Sink) {
			sink.BeginList(record.Any)
			for range 100_000 {
				sink.Bytes(word)
			}
			sink.EndList()
		},
		"keys within keys": func(sink record.Sink) {
			for range 50 {
				sink.BeginMap()
				sink.MapKey()
			}
			sink.Null()
			for range 50 {
				sink.MapValue()
				sink.Null()
				sink.EndMap()
			}
		},
	}
}

func checkRefused(t *testing.T, options Options, schema *record.Type, decode decoder) {
	t.Helper()
	options.MaxRecord = 64 << 10
	layout, err := newLayout(options, shape.NewSurvey(schema), nil)
	must(t, err)
	var got strings.Builder
	used := memtest.Allocated(func() { err = layout.Render(&got, schema, nil, decode) })
	if !errors.Is(err, format.ErrLimit) || used > 4<<20 || got.Len() > 0 {
		t.Errorf("%+v: error %v after allocating %d bytes and writing %d", options, err, used, got.Len())
	}
}

func TestOverlongLinesAreRefusedInBoundedMemory(t *testing.T) {
	for name, emit := range hugeValues() {
		t.Run(name, func(t *testing.T) {
			for _, options := range []Options{{}, csv} {
				checkRefused(t, options, listOf(anyType), func(sink record.Sink) error {
					emit(sink)
					return sink.EndRecord()
				})
			}
		})
	}
	t.Run("a batch", func(t *testing.T) {
		const n = 100_000
		word := &record.Dictionary{Values: record.Vector{Data: make([]byte, 1000), Ends: []uint32{1000}}}
		words := &record.Vector{Type: textType, Len: n, Codes: make([]uint32, n), Dictionary: word}
		list := &record.Vector{Type: listOf(textType), Len: 1, Ends: []uint32{n}, Children: []*record.Vector{words}}
		row := &record.Vector{Type: structOf("l", list.Type), Len: 1, Children: []*record.Vector{list}}
		checkRefused(t, Options{}, row.Type, row.Emit)
		checkRefused(t, csv, row.Type, row.Emit)
	})
}

func TestAnOutageWritesNoShortPiece(t *testing.T) {
	outage := errors.New("outage")
	var out bytes.Buffer
	err := jsonl.Write(&out, func(sink record.Sink) error {
		sink.Int(1)
		return errors.Join(sink.EndRecord(), outage)
	})
	if !errors.Is(err, outage) || out.Len() > 0 {
		t.Errorf("wrote %q before %v", &out, err)
	}
}
