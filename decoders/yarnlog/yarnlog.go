// Package yarnlog decodes the files in which YARN aggregates the logs of a node's containers. A record is one line.
//
// Both layouts are compressed blocks and then an index of them. A TFile's block holds whole containers, and an
// IFile's block is one log. A blockReader cuts one block into batches of lines, and the scanner makes splits of those.
package yarnlog

import (
	"bytes"
	"cmp"
	"slices"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// Format is YARN's aggregated logs, as a TFile or an IFile.
var Format = format.Format{
	Name:  "yarn-log",
	Match: isTFile,
	Probe: isIFile,
	Open:  open,
}

const (
	// maxIndex is the most bytes of an index, which is enough for a million logs.
	maxIndex = 64 << 20
	// maxName is the most bytes of a container's or a log's name, which file systems keep to 255.
	maxName = 1 << 10
	// maxSize is more than any size or offset in a real file.
	maxSize = 1 << 56
)

var (
	textType = &record.Type{Kind: record.String}
	lineType = &record.Type{Kind: record.Struct, Fields: []record.Field{
		{Name: record.NewName("container"), Type: textType},
		{Name: record.NewName("log"), Type: textType},
		{Name: record.NewName("line"), Type: textType},
	}}
)

type file struct {
	info format.Info
	// framed means that each block holds a TFile's keys and values, and not one bare log.
	framed bool
	blocks []block
	// damage, if set, is reported after the last block.
	damage error
}

// A block is bytes of the file that are compressed on their own.
type block struct {
	columnar.Span
	codec codec.Codec
	// size is the stated size once decompressed, and before that of all earlier blocks.
	size, before int64
	// name is that of the one log in an IFile's block.
	name logName
}

type logName struct{ container, log string }

func open(src format.Source) (format.File, error) {
	head, err := format.ReadUpTo(nil, src, 0, idSize)
	if err != nil {
		return nil, err
	}
	size, err := src.Size()
	switch {
	case err != nil:
		return nil, err
	case isTFile(head):
		return openTFile(src, size)
	case len(head) < idSize:
		return nil, format.Errorf(format.ErrTruncated, size, "the file ends inside its header")
	}
	return openIFile(src, head, size)
}

// setBlocks sorts the blocks that an index lists, and checks that they lie apart and before end.
func (f *file) setBlocks(blocks []block, end int64) error {
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.Start, b.Start) })
	var lastEnd, before int64
	for i := range blocks {
		b := &blocks[i]
		if b.Start < lastEnd || b.End < b.Start || b.End > end || b.size < 0 || b.size > maxSize-before {
			return malformed(end, "the index lists an impossible block")
		}
		b.before, before, lastEnd = before, before+b.size, b.End
	}
	f.blocks = blocks
	return nil
}

// codecNamed knows the values of yarn.nodemanager.log-aggregation.compression-type.
func codecNamed(name string, offset int64) (codec.Codec, error) {
	c, ok := map[string]codec.Codec{"none": codec.None, "gz": codec.Zlib, "lzo": codec.HadoopLZO}[name]
	if !ok {
		return c, format.Errorf(format.ErrUnsupported, offset, "the codec %.40q is unknown", name)
	}
	return c, nil
}

func malformed(offset int64, cause string, args ...any) error {
	return format.Errorf(format.ErrMalformed, offset, cause, args...)
}

func isTFile(head []byte) bool { return bytes.HasPrefix(head, []byte(tfileMagic)) }

func (f *file) Info() format.Info                  { return f.info }
func (f *file) Schema(format.Request) *record.Type { return lineType }
