package encoders_test

import (
	"io"

	"tuskfs/decoders/record"
	"tuskfs/encoders"
	tables "tuskfs/encoders/csv"
	"tuskfs/encoders/jsonl"
	"tuskfs/encoders/schemajson"
	"tuskfs/encoders/txt"
	"tuskfs/selection"
	"tuskfs/selection/shape"
)

// The tests of this package join a survey, a layout and an encoder, as a view does.

const (
	JSONL = iota
	CSV
	TSV
	Lines
	Schema
)

var outputs = [...]encoders.Output{
	JSONL: jsonl.Output, CSV: tables.Output, TSV: tables.TabOutput, Lines: txt.Output, Schema: schemajson.Output,
}

// Options are what a view's name says.
type Options struct {
	Output             int
	Columns, Drop      []string
	Typed, Flat, Excel bool
	MaxRecord          int
}

func (o Options) selection() selection.Options {
	return selection.Options{
		Form: outputs[o.Output].Form, Columns: o.Columns, Drop: o.Drop, Typed: o.Typed, Flat: o.Flat,
		MaxRecord: o.MaxRecord,
	}
}

func (o Options) isTable() bool                        { return o.selection().Form == selection.Table }
func (o Options) NeedsSurvey(schema *record.Type) bool { return o.selection().NeedsSurvey(schema) }
func (o Options) Wanted(schema *record.Type) []string  { return o.selection().Wanted(schema) }

func (o Options) Settled(survey *shape.Survey, keys []string) bool {
	return o.selection().Settled(survey, keys)
}

type encodedLayout struct {
	encoders.Encoder
	layout *selection.Layout
	key    string
}

func newLayout(o Options, survey *shape.Survey, keys []string) (*encodedLayout, error) {
	layout, err := selection.NewLayout(o.selection(), survey, keys)
	if err != nil {
		return nil, err
	}
	output, options := outputs[o.Output], encoders.Options{Excel: o.Excel}
	encoder, err := output.Open(layout, options)
	return &encodedLayout{encoder, layout, output.Key(layout, options)}, err
}

func (l *encodedLayout) Key() string { return l.key }

func (l *encodedLayout) Render(w io.Writer, schema *record.Type, partitionValues []*string, decode decoder) error {
	_, err := l.Chunk(w, l.layout.Select(schema, partitionValues, decode))
	return err
}

func schemaJSON(survey *shape.Survey) ([]byte, error) {
	layout, err := newLayout(Options{Output: Schema}, survey, nil)
	if err != nil {
		return nil, err
	}
	return layout.Header(), nil
}
