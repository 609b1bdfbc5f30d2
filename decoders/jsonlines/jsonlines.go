// Package jsonlines decodes text that holds one JSON value on each line.
//
// It also takes NaN and the infinities as Python writes them. Numbers keep their digits.
package jsonlines

import (
	"bytes"
	"io"
	"regexp"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/lines"
	"tuskfs/decoders/internal/window"
	"tuskfs/decoders/record"
)

// headSize is how many of a file's first bytes show its line end.
const headSize = 64 << 10

// Format is the JSON lines format. Its files are also text, so it is not among those that package decoders detects.
var Format = format.Format{
	Name:         "jsonlines",
	Match:        match,
	Open:         open,
	Splittable:   true,
	StableSplits: true,
}

var jsonName = regexp.MustCompile(`(?i)\.(jsonl?|ndjson)(\.\w+)?$`)

// IsName tells whether a file's name says that it holds JSON, perhaps compressed.
func IsName(name string) bool { return jsonName.MatchString(name) }

// opening matches the start of an object or a list, which a log's "[INFO]" or "{main}" is not.
var opening = regexp.MustCompile(`^(\{\s*("|\}|$)|\[\s*([\[{"]|$))`)

// match tells whether the first line that is not blank is an object or a list, or starts one that is cut off.
func match(head []byte) bool {
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte(lines.BOM)), " \t\r\n")
	if len(head) == 0 || head[0] != '{' && head[0] != '[' {
		return false
	}
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 {
		head = head[:end]
	}
	p := parser{sink: record.Discard}
	switch p.parse(head) {
	case noFault:
		return true
	case textAfterValue: // perhaps a row whose first cell is JSON
		return head[p.at] == '{' || head[p.at] == ',' && p.at+1 == len(head)
	}
	return opening.Match(head[:min(len(head), 64)])
}

var schema = &record.Type{Kind: record.Any}

type file struct{ lineEnd lines.End }

func open(src format.Source) (format.File, error) {
	head, err := format.ReadUpTo(nil, src, 0, headSize)
	if format.IsDamage(err) {
		err = nil
	}
	return file{lines.EndOf(head)}, err
}

func (file) Schema(format.Request) *record.Type { return schema }

func (file) Info() format.Info { return format.Info{} }

func (f file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	frames := &framing{End: f.lineEnd, lastStart: lines.LastStart(req.Range)}
	s := &window.Scanner{Framing: frames, Source: src, Request: req, Expansion: 1}
	return s, lines.Seek(s, from)
}

// A framing makes a frame of each line.
type framing struct {
	lines.End
	lastStart int64
}

// Frame implements window.Framing.
func (f *framing) Frame(w *window.Window, off int64) (window.Frame, error) {
	if off > f.lastStart {
		return window.Frame{}, io.EOF
	}
	line, err := f.Line(w, off)
	frame := window.Frame{Start: off, End: off + int64(len(line)), Rows: 1}
	if err != nil || line[0] == '{' {
		return frame, err
	}
	// A BOM may start any line, where files were joined.
	value := bytes.TrimLeft(bytes.TrimPrefix(line, []byte(lines.BOM)), " \t\r\n")
	if frame.Start = frame.End - int64(len(value)); len(value) == 0 {
		frame.Rows = 0
	}
	if off == 0 && listOfObjects.Match(value[:min(len(value), 64)]) {
		err = f.refuseLoneList(w, frame.End)
	}
	return frame, err
}

var listOfObjects = regexp.MustCompile(`^\[\s*\{`)

// refuseLoneList fails if no line starts at off: the file is then a JSON document whose records are in one list.
func (f *framing) refuseLoneList(w *window.Window, off int64) error {
	next, err := f.Line(w, off)
	if err == io.EOF || err == nil && lines.IsBlank(next) { //nolint:errorlint // Line does not wrap it.
		return format.Errorf(format.ErrUnsupported, 0, "the file is one JSON array, and %s", oneValueEach)
	}
	return nil
}

const oneValueEach = "JSON lines hold one value on each line; `jq -c '.[]'` converts an array"

// Decode implements window.Framing.
func (f *framing) Decode(sink record.Sink, w *window.Window, frames []window.Frame) error {
	p := newParser(sink)
	defer p.release()
	for _, frame := range frames {
		if frame.Rows == 0 {
			continue
		}
		line := w.From(frame.Start)[:frame.End-frame.Start]
		if fault := p.parse(line); fault != noFault {
			return f.damage(fault, line, p.at, frame.Start)
		}
		if err := sink.EndRecord(); err != nil {
			return err
		}
	}
	return nil
}

// damage explains a fault at a position in the line that starts at off.
func (f *framing) damage(fault fault, line []byte, at int, off int64) error {
	shown := f.Trim(line)
	switch fault {
	case tooDeep:
		return format.Errorf(format.ErrLimit, off, "a value is nested more than %d deep", record.MaxDepth)
	case cutOff:
		if line[len(line)-1] != byte(f.End) {
			return format.Errorf(format.ErrTruncated, off, "the file ends inside the value %.80q", shown)
		}
		return format.Errorf(format.ErrMalformed, off, "the line %.80q ends inside a value, and %s", shown, oneValueEach)
	case textAfterValue:
		return format.Errorf(format.ErrMalformed, off+int64(at),
			"%.20q follows the value in the line %.80q, and %s", f.Trim(line[at:]), shown, oneValueEach)
	}
	return format.Errorf(format.ErrMalformed, off+int64(at), "the line %.80q is not JSON at %.20q", shown, f.Trim(line[at:]))
}
