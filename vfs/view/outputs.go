package view

import (
	"context"
	"iter"

	"tuskfs/cache"
	"tuskfs/decoders"
	"tuskfs/decoders/codec"
	"tuskfs/encoders"
	"tuskfs/encoders/arrow"
	"tuskfs/encoders/csv"
	"tuskfs/encoders/jsonl"
	"tuskfs/encoders/parquet"
	"tuskfs/encoders/recordfiles"
	"tuskfs/encoders/schemajson"
	"tuskfs/encoders/txt"
	"tuskfs/selection"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// An output is one extension of views, and the way to make its bytes.
type output struct {
	name.Output
	encoder encoders.Output
	// describe is set for an output that tells about one file, and does not show its records.
	describe func(p *part, viewKey cache.Key) lazy.Content
	// describeFolder does that for all the parts of a folder.
	describeFolder func(*allParts, context.Context) ([]byte, error)
}

const recordTraits = name.Data | name.Fields | name.Records

// The extensions of the default views.
const jsonlExt, textExt = ".jsonl", ".txt"

// InfoExt is the extension of the one view that a folder has under its own name too.
const InfoExt = ".info.json"

// RecordsExt is the extension of the one view that is a folder.
const RecordsExt = ".records"

// outputs is the table of all outputs.
var outputs = []output{
	{Output: name.Output{Ext: jsonlExt, Traits: recordTraits}, encoder: jsonl.Output},
	{Output: name.Output{Ext: ".csv", Traits: recordTraits | name.Table}, encoder: csv.Output},
	{Output: name.Output{Ext: ".tsv", Traits: recordTraits | name.Table}, encoder: csv.TabOutput},
	{Output: name.Output{Ext: ".arrow", Traits: recordTraits}, encoder: arrow.Output},
	{Output: name.Output{Ext: ".parquet", Traits: recordTraits}, encoder: parquet.Output},
	{Output: name.Output{Ext: textExt, Traits: name.Data}, encoder: txt.Output},
	{Output: name.Output{Ext: RecordsExt, Traits: recordTraits}, encoder: recordfiles.Output},
	{Output: name.Output{Ext: ".schema.json", Traits: name.Data | name.Fields}, encoder: schemajson.Output,
		describe: (*part).schema, describeFolder: (*allParts).schema},
	{Output: name.Output{Ext: InfoExt}, describe: (*part).info, describeFolder: (*allParts).info},
}

func outputOf(ext string) *output {
	for i := range outputs {
		if outputs[i].Ext == ext {
			return &outputs[i]
		}
	}
	return nil
}

// isText tells whether the output shows lines or bytes, and not fields.
func (o *output) isText() bool { return o.encoder.Form == selection.Text }

// Readings gives each way to read a file's name as that of a view.
func Readings(text string) iter.Seq[name.Name] {
	all := make([]name.Output, len(outputs))
	for i := range outputs {
		all[i] = outputs[i].Output
	}
	return name.Readings(text, all)
}

// OutputFor returns the output that shows all of a file of some kind: JSON lines for records, and else text.
func OutputFor(kind decoders.Kind) name.Output {
	if kind.Format() != nil {
		return outputOf(jsonlExt).Output
	}
	return outputOf(textExt).Output
}

// NeedsView tells whether a file of some kind is hard to read as it is stored.
func NeedsView(kind decoders.Kind) bool { return kind.Format() != nil || kind.Codec != codec.None }
