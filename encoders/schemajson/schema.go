// Package schemajson describes the types of records, and for a TFRecord how TensorFlow can parse it.
package schemajson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders"
	"tuskfs/selection"
	"tuskfs/selection/shape"
)

// Output is .schema.json. All of it is header.
var Output = encoders.Output{Name: "schema.json", Form: selection.Summary, New: newEncoder}

type encoder struct {
	encoders.NoTrailer
	text []byte
}

func newEncoder(layout *selection.Layout, _ encoders.Options) (encoders.Encoder, error) {
	text, err := describe(layout.Shape(), folderSchema{})
	return encoder{text: text}, err
}

func (e encoder) Header() []byte                                         { return e.text }
func (encoder) Chunk(io.Writer, func(record.Sink) error) ([]byte, error) { return nil, nil }

// A fieldSchema is the JSON form of a shape.
type fieldSchema struct {
	Name *string `json:"name,omitempty"`
	Type string  `json:"type"`
	// Kind, the lengths and Present are given where no schema tells them.
	Kind      string `json:"kind,omitempty"`
	MinLength *int64 `json:"min_length,omitempty"`
	MaxLength *int64 `json:"max_length,omitempty"`
	Present   *int64 `json:"present,omitempty"`

	Recursive bool           `json:"recursive,omitempty"`
	Fields    []*fieldSchema `json:"fields,omitzero"`
	Element   *fieldSchema   `json:"element,omitempty"`
	Key       *fieldSchema   `json:"key,omitempty"`
	Value     *fieldSchema   `json:"value,omitempty"`
}

func describe(root *shape.Shape, folder folderSchema) ([]byte, error) {
	var schema struct {
		Records *int64 `json:"records,omitempty"`
		fieldSchema
		folderSchema
		parsers
	}
	schema.fieldSchema, schema.folderSchema = *describeShape(root, false), folder
	if records := root.Nulls + root.Values; root.Open || records > 0 {
		schema.Records = &records
	}
	if root.Features {
		schema.Type, schema.Fields = "struct", append([]*fieldSchema{}, schema.Fields...)
		schema.parsers = describeParsers(root)
	}
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	if depth(root) <= mostIndented {
		out.SetIndent("", "  ")
	}
	if err := out.Encode(schema); err != nil {
		return nil, fmt.Errorf("%w: %w", format.ErrLimit, err)
	}
	return text.Bytes(), nil
}

// mostIndented is the deepest schema that is indented, which takes space by the square of the depth.
const mostIndented = 100

func depth(s *shape.Shape) (deepest int) {
	for _, part := range s.Parts() {
		deepest = max(deepest, depth(part))
	}
	return deepest + 1
}

func describeShape(s *shape.Shape, isField bool) *fieldSchema {
	if s == nil {
		return nil
	}
	d := &fieldSchema{Type: typeNames(s), Recursive: s.Recursive}
	if isField {
		d.Name = &s.Name
	}
	if s.Recursive {
		return d
	}
	if isField && s.Open {
		d.Present = &s.Values
	}
	if isField && s.Features {
		d.Kind = strings.Join(featureKinds(s), " | ")
	}
	if s.Lists > 0 && !s.Declared.Has(record.List) {
		d.MinLength, d.MaxLength = &s.MinLen, &s.MaxLen
	}
	for _, field := range s.Ordered() {
		d.Fields = append(d.Fields, describeShape(field, true))
	}
	d.Element, d.Key, d.Value = describeShape(s.Elem, false), describeShape(s.Key, false), describeShape(s.Value, false)
	return d
}

// typeNames lists the declared types, and then the kinds of other values, or else those that empty lists announced.
func typeNames(s *shape.Shape) string {
	var names []string
	for _, name := range s.Types {
		if name != "null" {
			names = append(names, name)
		}
	}
	undeclared := cmp.Or(s.Seen, s.Promised) &^ s.Declared
	if s.Declared&shape.Texts != 0 {
		undeclared &^= shape.Texts
	}
	for kind := record.Bool; kind < record.Union; kind++ {
		if undeclared.Has(kind) {
			names = append(names, shape.TypeName(&record.Type{Kind: kind}))
		}
	}
	if len(names) == 0 {
		return "null"
	}
	return strings.Join(names, " | ")
}
