package tfrecord

import (
	"errors"

	"tuskfs/decoders/record"
)

var (
	recordName       = record.NewName("record")
	contextName      = record.NewName("context")
	featureListsName = record.NewName("feature_lists")

	errNotExample = errors.New("not a tensorflow.Example or SequenceExample")
)

// Examples is the format.Payload that decodes Examples and SequenceExamples as a TFRecord's own scan does.
type Examples struct{}

// Type is Any: each Example has its own features.
func (Examples) Type() *record.Type { return &record.Type{Kind: record.Any, Features: true} }

// Emit gives sink the Example or SequenceExample in message.
func (Examples) Emit(sink record.Sink, message []byte) error {
	e := getExample()
	defer e.release()
	if !e.parse(message) {
		return errNotExample
	}
	e.emit(sink)
	return nil
}

func emitRaw(sink record.Sink, payload []byte) {
	sink.BeginStruct()
	sink.Field(recordName)
	sink.Bytes(payload)
	sink.EndStruct()
}

func (e *example) emit(sink record.Sink) {
	if !e.sequence {
		e.emitContext(sink)
		return
	}
	sink.BeginStruct()
	sink.Field(contextName)
	e.emitContext(sink)
	sink.Field(featureListsName)
	e.emitLists(sink)
	sink.EndStruct()
}

func (e *example) emitContext(sink record.Sink) {
	sink.BeginStruct()
	for _, at := range e.contextKeys.order() {
		sink.Field(e.contextKeys.name(at))
		e.emitFeature(sink, e.context[at])
	}
	sink.EndStruct()
}

func (e *example) emitLists(sink record.Sink) {
	sink.BeginStruct()
	for _, at := range e.listKeys.order() {
		sink.Field(e.listKeys.name(at))
		sink.BeginList(record.List)
		for _, step := range e.steps[e.lists[at].start:e.lists[at].end] {
			e.emitFeature(sink, step)
		}
		sink.EndList()
	}
	sink.EndStruct()
}

func (e *example) emitFeature(sink record.Sink, f feature) {
	switch f.kind {
	case int64List:
		sink.Ints(e.ints[f.start:f.end])
	case floatList:
		sink.Float32s(e.floats[f.start:f.end])
	case bytesList:
		sink.BeginList(record.Bytes)
		for _, value := range e.blobs[f.start:f.end] {
			sink.Bytes(value)
		}
		sink.EndList()
	default:
		sink.Null()
	}
}
