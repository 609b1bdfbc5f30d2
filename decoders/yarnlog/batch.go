package yarnlog

import (
	"bytes"
	"slices"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

const (
	// vectorRows is the most lines that a sink gets at once.
	vectorRows = 2048
	// maxPooled is the largest buffer worth keeping for reuse.
	maxPooled = 4 << 20
)

// A batch holds whole lines of one or more logs.
type batch struct {
	text []byte
	logs []excerpt
	rows int64
	// overhead is the memory that logs take.
	overhead int
	// cursor resumes the block at this batch, if hasCursor is set.
	cursor    format.Cursor
	hasCursor bool
}

// An excerpt is the part of a batch's text that comes from one log. It starts where the one before it ends.
type excerpt struct {
	name logName
	end  int
}

var (
	batches = sync.Pool{New: func() any { return new(batch) }}
	vectors = sync.Pool{New: func() any {
		columns := []*record.Vector{{Type: textType}, {Type: textType}, {Type: textType}}
		return &record.Vector{Type: lineType, Children: columns}
	}}
)

func newBatch() *batch {
	b := batches.Get().(*batch)
	*b = batch{text: b.text[:0], logs: b.logs[:0]}
	return b
}

func (b *batch) size() int { return len(b.text) + b.overhead }

// add doubles the text's room when it is full, so that a very long line leaves little garbage.
func (b *batch) add(data []byte) {
	if len(data) > cap(b.text)-len(b.text) {
		b.text = slices.Grow(b.text, max(len(data)+len(data)/8, min(len(b.text), 256<<20)))
	}
	b.text = append(b.text, data...)
}

// endLog records that the text from start on comes from the named log. Its last line needs no line end.
func (b *batch) endLog(name logName, start int) {
	if start == len(b.text) {
		return
	}
	if b.text[len(b.text)-1] != '\n' {
		b.rows++
	}
	b.rows += int64(bytes.Count(b.text[start:], []byte{'\n'}))
	b.logs = append(b.logs, excerpt{name: name, end: len(b.text)})
	b.overhead += len(name.container) + len(name.log)
}

// emit gives sink the lines, and gives up the batch.
func (b *batch) emit(sink record.Sink) error {
	v, start := vectors.Get().(*record.Vector), 0
	for _, log := range b.logs {
		names := &record.Dictionary{Values: record.Vector{
			Type: textType, Len: 2, Data: []byte(log.name.container + log.name.log),
			Ends: []uint32{uint32(len(log.name.container)), uint32(len(log.name.container) + len(log.name.log))},
		}}
		for text := b.text[start:log.end]; len(text) > 0; {
			text = fillVector(v, names, text)
			if err := v.Emit(sink); err != nil {
				return err
			}
		}
		start = log.end
	}
	if cap(b.text) <= maxPooled {
		batches.Put(b)
		vectors.Put(v)
	}
	return nil
}

// fillVector sets v to the first lines of text, and returns the rest. names holds their container and their log.
func fillVector(v *record.Vector, names *record.Dictionary, text []byte) []byte {
	v.Reset()
	lines := v.Children[2]
	for ; len(text) > 0 && v.Len < vectorRows; v.Len++ {
		line := text
		if end := bytes.IndexByte(text, '\n'); end < 0 {
			text = nil
		} else if line, text = text[:end], text[end+1:]; end > 0 && line[end-1] == '\r' {
			line = line[:end-1]
		}
		lines.Data = append(lines.Data, line...)
		lines.Ends = append(lines.Ends, uint32(len(lines.Data)))
	}
	lines.Len = v.Len
	for code, column := range v.Children[:2] {
		column.Len, column.Dictionary = v.Len, names
		columnar.Fill(columnar.Extend(&column.Codes, v.Len), uint32(code))
	}
	return text
}
