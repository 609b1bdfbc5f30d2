// Package sequencefile decodes Hadoop's SequenceFiles, which the data and index of a MapFile also are.
package sequencefile

import (
	"errors"
	"io"
	"math"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/window"
	"tuskfs/decoders/record"
)

// Format is the SequenceFile format.
var Format = format.Format{
	Name:       "sequencefile",
	Extensions: []string{".seq", ".sequencefile"},
	Match: func(head []byte) bool {
		return len(head) > len(magic) && string(head[:len(magic)]) == magic && head[len(magic)] <= version
	},
	Open:         open,
	Splittable:   true,
	HasText:      true,
	HasPayload:   true,
	StableSplits: true,
}

var keyName, valueName = record.NewName("key"), record.NewName("value")

func (f *file) Info() format.Info {
	info := format.Info{KeyClass: f.keyClass, ValueClass: f.valueClass, Metadata: f.metadata, Codec: f.codecClass}
	if c, ok := codecOf(f.codecClass); ok {
		info.Codec = strings.TrimPrefix(c.String(), "hadoop-")
	}
	return info
}

func (f *file) Schema(req format.Request) *record.Type {
	if req.AsText {
		return &record.Type{Kind: record.Bytes}
	}
	value := f.valueType.recordType()
	if req.Payload != nil {
		value = req.Payload.Type()
	}
	return &record.Type{
		Kind:   record.Struct,
		Fields: []record.Field{{Name: keyName, Type: f.keyType.recordType()}, {Name: valueName, Type: value}},
	}
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	c, ok := codecOf(f.codecClass)
	if !ok {
		return nil, format.Errorf(format.ErrUnsupported, 0, "the codec %q is unknown", f.codecClass)
	}
	if req.Payload != nil && f.valueType != bytesWritable {
		return nil, format.Errorf(format.ErrUnsupported, 0,
			"only BytesWritable values hold messages, and these are %q", f.valueClass)
	}
	frames := &framing{file: f, codec: c, request: req, end: math.MaxInt64}
	s := &window.Scanner{Framing: frames, Source: src, Request: req, Offset: f.headerEnd, Expansion: 1}
	if f.codecClass != "" {
		s.Expansion = 4
	}
	if req.Range == nil {
		s.Sectioned = true
		return s, s.Resume(from)
	}
	frames.end = req.Range.Start + min(req.Range.Length, math.MaxInt64-req.Range.Start)
	if from != nil {
		return s, s.Resume(from)
	}
	var err error
	if s.Offset, err = frames.first(src, req.Range.Start); errors.Is(err, io.EOF) {
		return noSplits{}, nil
	}
	return s, err
}

type noSplits struct{}

func (noSplits) Next() (format.Split[record.Sink], error) { return format.Split[record.Sink]{}, io.EOF }
