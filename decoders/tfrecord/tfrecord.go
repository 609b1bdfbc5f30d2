// Package tfrecord decodes TensorFlow's TFRecord files and the Examples and SequenceExamples in them.
package tfrecord

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/window"
	"tuskfs/decoders/record"
)

// A record is its payload's length, that length's CRC, the payload, and the payload's CRC.
const (
	lengthSize = 8
	crcSize    = 4
	headerSize = lengthSize + crcSize
)

// Format is the TFRecord format.
var Format = format.Format{
	Name:         "tfrecord",
	Extensions:   []string{".tfrecord", ".tfrecords", ".tfrec"},
	Match:        func(head []byte) bool { return len(head) >= headerSize && intact(head[:headerSize]) },
	Open:         func(format.Source) (format.File, error) { return file{}, nil },
	HasPayload:   true,
	StableSplits: true,
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// intact tells whether the bytes end with the masked CRC of the rest.
func intact(b []byte) bool {
	data, stored := b[:len(b)-crcSize], b[len(b)-crcSize:]
	return maskedCRC(data) == binary.LittleEndian.Uint32(stored)
}

func maskedCRC(data []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(data, castagnoli), -15) + 0xa282ead8
}

// file is empty because a TFRecord has no header.
type file struct{}

func (file) Info() format.Info { return format.Info{} }

func (file) Schema(req format.Request) *record.Type {
	if req.Payload != nil {
		return req.Payload.Type()
	}
	return Examples{}.Type()
}

func (file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	s := &window.Scanner{Framing: framing{&req}, Source: src, Request: req, Expansion: 1, Sectioned: true}
	return s, s.Resume(from)
}

// framing makes each record a frame.
type framing struct {
	request *format.Request
}

func (framing) Frame(w *window.Window, off int64) (window.Frame, error) {
	header, err := w.Head(off, headerSize)
	if err != nil {
		return window.Frame{}, err
	}
	if len(header) < headerSize {
		return window.Frame{}, format.Errorf(format.ErrTruncated, off, "the file ends inside a record's header")
	}
	if !intact(header[:headerSize]) {
		return window.Frame{}, format.Errorf(format.ErrChecksum, off, "a record's length does not match its CRC")
	}
	length := binary.LittleEndian.Uint64(header)
	if length > format.MaxRecord {
		return window.Frame{}, format.Errorf(format.ErrLimit, off,
			"a record takes %d bytes, and the limit is 1 GiB", length)
	}
	size := headerSize + int64(length) + crcSize
	_, err = w.Slice(off, size, "a record")
	return window.Frame{Start: off, End: off + size, Rows: 1}, err
}

func (framing) Resync(w *window.Window, off int64) (int64, error) {
	if header := w.From(off); Format.Match(header) && binary.LittleEndian.Uint64(header) <= format.MaxRecord {
		return 0, io.EOF // the file ends inside this record, so anything that looks like a record is its payload
	}
	return w.Search(off+1, headerSize, func(b []byte) int {
		for at := 0; at+headerSize <= len(b); at++ {
			if binary.LittleEndian.Uint64(b[at:]) <= format.MaxRecord && intact(b[at:at+headerSize]) {
				return at
			}
		}
		return -1
	})
}

func (f framing) Decode(sink record.Sink, w *window.Window, frames []window.Frame) error {
	e := getExample()
	defer e.release()
	for _, frame := range frames {
		body := w.From(frame.Start)[headerSize : frame.End-frame.Start]
		if !intact(body) {
			return format.Errorf(format.ErrChecksum, frame.Start, "a record's payload does not match its CRC")
		}
		switch payload := body[:len(body)-crcSize]; {
		case f.request.Payload != nil:
			if err := f.request.Payload.Emit(sink, payload); err != nil {
				return format.Errorf(format.ErrMalformed, frame.Start, "a record's payload: %v", err)
			}
		case f.request.Lacks(payload):
			sink.Null()
		case e.parse(payload):
			e.emit(sink)
		default:
			emitRaw(sink, payload)
		}
		if err := sink.EndRecord(); err != nil {
			return err
		}
	}
	return nil
}
