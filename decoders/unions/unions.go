// Package unions shows each union in a file's records as a struct with a field for each branch: member0, member1, …
package unions

import (
	"strconv"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// AsStructs returns f with its unions as structs, in which a value fills the field of its branch and no other.
func AsStructs(f format.File) format.File {
	var c converter
	if c.convert(f.Schema(format.Request{})); len(c.names) == 0 {
		return f
	}
	return &file{File: f, names: c.names}
}

type file struct {
	format.File
	// names holds a name for each branch of the widest union.
	names []*record.Name
}

func (f *file) Schema(req format.Request) *record.Type {
	return (&converter{names: f.names}).convert(f.File.Schema(req))
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	req.Where = nil // Its paths lead through fields that the file lacks.
	inner, err := f.File.Scan(src, req, from)
	return scanner{inner, f.names}, err
}

type scanner struct {
	format.Scanner[record.Sink]
	names []*record.Name
}

func (s scanner) Next() (format.Split[record.Sink], error) {
	split, err := s.Scanner.Next()
	decode := split.Decode
	split.Decode = func(out record.Sink) error { return decode(&sink{out, s.names}) }
	return split, err
}

type sink struct {
	record.Sink
	names []*record.Name
}

var _ record.UnionSink = (*sink)(nil)

func (s *sink) BeginBranch(i int) {
	s.BeginStruct()
	s.Field(s.names[i])
}

func (s *sink) EndBranch() { s.EndStruct() }

// A converter copies types, which may hold themselves.
type converter struct {
	names  []*record.Name
	copies map[*record.Type]*record.Type
}

func (c *converter) convert(t *record.Type) *record.Type {
	if made, ok := c.copies[t]; ok || t == nil {
		return made
	}
	if c.copies == nil {
		c.copies = map[*record.Type]*record.Type{}
	}
	made := *t
	c.copies[t] = &made
	made.Key, made.Elem, made.Fields = c.convert(t.Key), c.convert(t.Elem), nil
	for i, field := range t.Fields {
		if t.Kind == record.Union {
			if i == len(c.names) {
				c.names = append(c.names, record.NewName("member"+strconv.Itoa(i)))
				c.names[i].Branch = true
			}
			made.Kind, field.Name = record.Struct, c.names[i]
		}
		field.Type = c.convert(field.Type)
		made.Fields = append(made.Fields, field)
	}
	return &made
}
