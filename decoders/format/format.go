// Package format is the contract between a file format's decoder and its callers.
package format

import (
	"bytes"
	"io"
	"slices"

	"tuskfs/decoders/record"
)

// HeadSize is how many of a file's first bytes Format.Match is given, if the file has that many.
const HeadSize = 64

// A Format is a kind of file that holds records.
type Format struct {
	Name string
	// Extensions lists the lower-case suffixes that claim a file whose content matches no format.
	Extensions []string
	// Match tells whether a file that starts with head has this format.
	Match func(head []byte) bool
	// Probe, if set, finds files that their first bytes do not give away. It is asked about a file that is not
	// compressed and that no Match claims. path is as much of the file's path as is known.
	Probe func(path string, head []byte, src Source) (bool, error)
	// Open reads the header or footer and no records.
	Open func(src Source) (File, error)
	// Splittable means that Hadoop's reader honours a byte range, and so does Scan.
	Splittable bool
	// StableSplits means that splits and their cursors depend on no part of a request but Range and Salvage.
	StableSplits bool
	// HasText means that Scan honours Request.AsText, and HasPayload that it honours Request.Payload.
	HasText, HasPayload bool
}

// A Source is a file's bytes. Each ReadAt may be a network round trip, and is cheapest where another ended.
type Source interface {
	io.ReaderAt
	// Size may have to decompress the whole file, so only formats with a footer call it.
	Size() (int64, error)
}

// A File is an opened Source. It is immutable and holds nothing that needs closing.
type File interface {
	// Schema is the type of the records that Scan gives for the request, whatever its Columns.
	Schema(req Request) *record.Type
	Info() Info
	// Scan starts at a Split's Cursor from a scan with an equal request, or at the beginning for nil.
	// It reads src, which has the bytes that Open was given.
	Scan(src Source, req Request, from Cursor) (Scanner[record.Sink], error)
}

// A Holder is a File whose scans hold much more than a split between two calls of Next.
type Holder interface {
	// ScanMemory tells about how many bytes that is.
	ScanMemory(req Request) int64
}

// Info is what a file's header or footer says about it.
type Info struct {
	Codec string `json:"codec,omitempty"`
	// Schema is the schema in the format's own terms, as a value for encoding/json.
	Schema     any    `json:"schema,omitempty"`
	KeyClass   string `json:"key_class,omitempty"`
	ValueClass string `json:"value_class,omitempty"`
	// Rows is nil unless the file states it.
	Rows   *int64 `json:"rows,omitempty"`
	Writer string `json:"writer,omitempty"`
	// Metadata holds the writer's own keys. Its values need not be text.
	Metadata map[string][]byte `json:"-"`
}

// A Request narrows or changes what a scan gives.
type Request struct {
	// Range keeps the records that Hadoop's reader gives for that part of the file. Nil keeps all.
	Range *Range
	// SkipRows is a hint that the caller will drop that many records, so splits within them may be left out.
	SkipRows int64
	// Columns is a hint that the caller wants only these top-level fields, in this order. Nil wants all.
	// A decoder that takes it passes over names that it lacks.
	Columns []string
	// Where is a hint that the caller wants only records which meet all the conditions. Stretches whose statistics
	// rule that out may be left out, and still count in Split.Row.
	Where []Condition
	// Containing is a hint that the caller wants only records with a string or bytes value that contains each of
	// these. Any other may be given as null.
	Containing [][]byte
	// AsText makes each record one Bytes value: what `hadoop fs -text` prints for it, less the line end.
	AsText bool
	// Payload, if set, decodes the bytes that a record carries.
	Payload Payload
	// Salvage, if set, is told of each damaged stretch, and the scan goes on after it.
	// It may be called from several goroutines.
	Salvage func(*Error)
}

// Lacks tells whether some stored bytes lack one of Containing.
func (r *Request) Lacks(stored []byte) bool {
	return slices.ContainsFunc(r.Containing, func(text []byte) bool { return !bytes.Contains(stored, text) })
}

// A Range is a stretch of a file's bytes.
type Range struct {
	Start, Length int64
}

// A Payload decodes serialized messages of one type. It is safe for concurrent use.
type Payload interface {
	Type() *record.Type
	// Emit gives sink one value, or fails before giving it anything.
	Emit(sink record.Sink, message []byte) error
}
