// Package arrow decodes Arrow's IPC files and streams, and Feather, whose version 2 is an IPC file.
//
// Each is a schema and then messages: dictionaries, and batches of rows. A message's body holds the buffers of
// its columns, which are read value by value where they lie.
package arrow

import (
	"bytes"
	"encoding/binary"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

const (
	fileMagic    = "ARROW1"
	featherMagic = "FEA1"
	// continuation starts each message since Arrow 0.15.
	continuation = "\xff\xff\xff\xff"
	// maxMetadata is the most bytes of a footer or of a message's header.
	maxMetadata = 64 << 20
	// maxCount is more than any count or offset in a real file, and leaves room to scale one by a value's width.
	maxCount = 1 << 48
)

// Format is Arrow IPC and Feather.
var Format = format.Format{
	Name:       "arrow",
	Extensions: []string{".arrow", ".arrows", ".feather"},
	Match:      match,
	Open:       open,
}

func match(head []byte) bool {
	if len(head) < 12 {
		return false
	}
	switch length, root := binary.LittleEndian.Uint32(head[4:]), binary.LittleEndian.Uint32(head[8:]); {
	case bytes.HasPrefix(head, []byte(continuation)):
		return length%8 == 0 && length <= maxMetadata && root%4 == 0 && root > 0 && root < length
	case bytes.HasPrefix(head, []byte(featherMagic)):
		return length == 0 // Padding, which text lacks.
	}
	return bytes.HasPrefix(head, []byte(fileMagic+"\x00\x00"))
}

type file struct {
	*schema
	info format.Info
	// A position is the number of a message in a file, and its offset in a stream. first is that of the first one.
	first int64
	// message reads the header at a position, and returns the next position. After the last it returns io.EOF.
	message func(src format.Source, position int64) (*message, int64, error)
	// dictionaryCount is how many of a file's messages are dictionaries, which come first. It is -1 for a stream.
	dictionaryCount int64
}

func open(src format.Source) (format.File, error) {
	head, err := format.ReadDeclared(nil, src, 0, 8, "its header")
	if err != nil {
		return nil, err
	}
	var f *file
	switch {
	case bytes.HasPrefix(head, []byte(fileMagic)):
		f, err = openFile(src)
	case bytes.HasPrefix(head, []byte(featherMagic)):
		f, err = openFeather(src)
	default:
		f, err = openStream(src)
	}
	if err != nil {
		return nil, err
	}
	f.info.Schema, f.info.Metadata = describe(f.root.children), f.metadata
	return f, nil
}

func (f *file) Schema(format.Request) *record.Type { return f.root.typ }
func (f *file) Info() format.Info                  { return f.info }

func malformed(offset int64, cause string, args ...any) error {
	return format.Errorf(format.ErrMalformed, offset, cause, args...)
}

func isCount(n int64) bool { return n >= 0 && n < maxCount }

// readFooter returns the FlatBuffer that a file has before its last bytes: its length, and then magic.
func readFooter(src format.Source, magic string) (table, error) {
	size, err := src.Size()
	if err != nil {
		return table{}, err
	}
	end := size - 4 - int64(len(magic))
	trailer, err := format.ReadUpTo(nil, src, max(end, 0), 4+len(magic))
	if err != nil {
		return table{}, err
	}
	if end < 8 || !bytes.HasSuffix(trailer, []byte(magic)) {
		return table{}, format.Errorf(format.ErrTruncated, size, "the file does not end with an Arrow footer")
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	return readFlatBuffer(src, end-length, length, "the footer")
}
