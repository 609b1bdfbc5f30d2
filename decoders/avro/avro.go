// Package avro decodes Avro object container files.
package avro

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const (
	magic     = "Obj\x01"
	syncSize  = 16
	maxHeader = 16 << 20
)

// Format is the Avro object container format.
var Format = format.Format{
	Name:         "avro",
	Extensions:   []string{".avro"},
	Match:        func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) },
	Open:         open,
	Splittable:   true,
	StableSplits: true,
}

type file struct {
	info       format.Info
	root       *node
	codec      codec.Codec
	sync       []byte
	firstBlock int64
}

func open(src format.Source) (format.File, error) {
	f := &file{}
	if err := f.readHeader(src); err != nil {
		return nil, err
	}
	metadata := f.info.Metadata
	schema, ok := metadata["avro.schema"]
	if !ok {
		return nil, format.Errorf(format.ErrMalformed, 0, "the header has no schema")
	}
	var err error
	schema = standardJSON(schema)
	if f.root, err = compile(schema, metadata); err != nil {
		return nil, format.Errorf(format.ErrMalformed, 0, "the schema: %v", err)
	}
	f.info.Schema, f.info.Codec = json.RawMessage(schema), cmp.Or(string(metadata["avro.codec"]), "null")
	if f.codec, ok = codecNamed(f.info.Codec); !ok {
		return nil, format.Errorf(format.ErrUnsupported, 0, "codec %.40q", f.info.Codec)
	}
	delete(metadata, "avro.schema")
	delete(metadata, "avro.codec")
	return f, nil
}

func (f *file) readHeader(src format.Source) error {
	in := input{more: io.NewSectionReader(src, 0, math.MaxInt64), limit: maxHeader}
	for _, want := range []byte(magic) {
		if got := in.take(1); len(got) == 1 && got[0] != want {
			in.fail(format.ErrMalformed, "the file does not start as an Avro container does")
		}
	}
	f.info.Metadata = map[string][]byte{}
	for count := in.count(); count > 0; count = in.count() {
		for ; count > 0 && in.err == nil; count-- {
			key := string(in.bytes())
			f.info.Metadata[key] = bytes.Clone(in.bytes())
		}
	}
	f.sync = bytes.Clone(in.take(syncSize))
	f.firstBlock = in.offset()
	switch {
	case errors.Is(in.err, errShort):
		return format.Errorf(format.ErrTruncated, 0, "the file ends inside its header")
	case errors.Is(in.err, errLong):
		return format.Errorf(format.ErrLimit, 0, "the header takes more than 16 MiB")
	}
	return in.err
}

func (f *file) Info() format.Info                  { return f.info }
func (f *file) Schema(format.Request) *record.Type { return f.root.typ }
