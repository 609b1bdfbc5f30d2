package encoders_test

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

type decoder = func(record.Sink) error

func of(kind record.Kind) *record.Type { return &record.Type{Kind: kind} }

func listOf(elem *record.Type) *record.Type { return &record.Type{Kind: record.List, Elem: elem} }

func mapOf(key, value *record.Type) *record.Type {
	return &record.Type{Kind: record.Map, Key: key, Elem: value}
}

func unionOf(branches ...*record.Type) *record.Type {
	t := of(record.Union)
	for _, branch := range branches {
		t.Fields = append(t.Fields, record.Field{Type: branch})
	}
	return t
}

// structOf takes names and types in turn.
func structOf(fields ...any) *record.Type {
	t := of(record.Struct)
	for i := 0; i < len(fields); i += 2 {
		name := record.NewName(fields[i].(string))
		t.Fields = append(t.Fields, record.Field{Name: name, Type: fields[i+1].(*record.Type)})
	}
	return t
}

var (
	anyType                      = &record.Type{Kind: record.Any, Features: true}
	intType, floatType, textType = of(record.Int), of(record.Float64), of(record.String)

	vectorSchema = structOf("type", intType, "size", intType, "indices", listOf(intType), "values", listOf(floatType))
)

// records decodes JSON values. In a string, ÿ is the byte 0xFF. "NaN" and "-Inf" are floats,
// and a list that starts with "map" holds keys and values in turn.
func records(text string) decoder {
	return func(sink record.Sink) error {
		tokens := json.NewDecoder(strings.NewReader(text))
		tokens.UseNumber()
		for tokens.More() {
			emitValue(sink, tokens, nextToken(tokens))
			if err := sink.EndRecord(); err != nil {
				return err
			}
		}
		return nil
	}
}

func nextToken(tokens *json.Decoder) json.Token {
	token, err := tokens.Token()
	if err != nil {
		panic(err)
	}
	return token
}

func emitValue(sink record.Sink, tokens *json.Decoder, token json.Token) {
	switch v := token.(type) {
	case nil:
		sink.Null()
	case bool:
		sink.Bool(v)
	case json.Number:
		if n, err := v.Int64(); err == nil {
			sink.Int(n)
		} else {
			f, _ := v.Float64()
			sink.Float32(float32(f))
		}
	case string:
		if v == "NaN" || v == "-Inf" {
			f, _ := strconv.ParseFloat(v, 64)
			sink.Float64(f)
		} else {
			sink.Bytes([]byte(strings.ReplaceAll(v, "ÿ", "\xff")))
		}
	case json.Delim:
		emitContainer(sink, tokens, v)
	}
}

func emitContainer(sink record.Sink, tokens *json.Decoder, open json.Delim) {
	token := nextToken(tokens)
	switch {
	case open == '{':
		sink.BeginStruct()
		for ; token != json.Delim('}'); token = nextToken(tokens) {
			sink.Field(record.NewName(token.(string)))
			emitValue(sink, tokens, nextToken(tokens))
		}
		sink.EndStruct()
	case token == "map":
		sink.BeginMap()
		for token = nextToken(tokens); token != json.Delim(']'); token = nextToken(tokens) {
			sink.MapKey()
			emitValue(sink, tokens, token)
			sink.MapValue()
			emitValue(sink, tokens, nextToken(tokens))
		}
		sink.EndMap()
	default:
		sink.BeginList(record.Any)
		for ; token != json.Delim(']'); token = nextToken(tokens) {
			emitValue(sink, tokens, token)
		}
		sink.EndList()
	}
}

// A part is one file of a view.
type part struct {
	schema     *record.Type
	decode     decoder
	partitions []*string
}

// surveyParts surveys each part apart, and merges them as they come back from the index.
func surveyParts(t testing.TB, options Options, parts ...part) *shape.Survey {
	t.Helper()
	var whole shape.Survey
	for _, p := range parts {
		survey := shape.NewSurvey(p.schema)
		if options.NeedsSurvey(p.schema) {
			must(t, p.decode(survey))
		}
		stored, err := survey.MarshalBinary()
		must(t, err)
		must(t, survey.UnmarshalBinary(stored))
		whole.Merge(survey)
	}
	return &whole
}

func view(t testing.TB, options Options, keys []string, parts ...part) (string, error) {
	t.Helper()
	layout, err := newLayout(options, surveyParts(t, options, parts...), keys)
	if err != nil {
		return "", err
	}
	out := bytes.NewBuffer(bytes.Clone(layout.Header()))
	for _, p := range parts {
		if err = layout.Render(out, p.schema, p.partitions, p.decode); err != nil {
			break
		}
	}
	return out.String(), err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }
