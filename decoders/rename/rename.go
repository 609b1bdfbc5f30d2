// Package rename gives other names to the top-level fields of a file's records.
package rename

import (
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A Renaming gives each field in From the name at the same position in To.
type Renaming struct {
	From, To []string
	// Closed refuses a record that has a field which is not in From.
	Closed bool
}

// ByPosition returns the Renaming that gives the first of the stored names the given ones.
func ByPosition(stored, given []string) Renaming {
	to := slices.Clone(stored)
	copy(to, given)
	return Renaming{From: stored, To: to, Closed: true}
}

// Apply returns the file with its fields renamed.
func (r Renaming) Apply(stored format.File) format.File {
	if !r.Closed && slices.Equal(r.From, r.To) {
		return stored
	}
	f := &file{File: stored, Renaming: r, names: map[string]*record.Name{}, taken: map[string]bool{}}
	for i, from := range slices.Backward(r.From) {
		f.names[from], f.taken[r.To[i]] = record.NewName(r.To[i]), true
	}
	return f
}

type file struct {
	format.File
	Renaming
	// names holds the new name for each in From, and taken those in To.
	names map[string]*record.Name
	taken map[string]bool
}

func (f *file) Schema(req format.Request) *record.Type { return f.renamed(f.File.Schema(req)) }

// renamed returns a struct's type with the new names. It goes by position where it can, since two may be equal.
func (f *file) renamed(stored *record.Type) *record.Type {
	if stored.Kind != record.Struct {
		return stored
	}
	t := *stored
	t.Fields, t.Nameless = slices.Clone(stored.Fields), false
	isWhole := slices.Equal(namesOf(stored), f.From)
	for i := range t.Fields {
		if field := &t.Fields[i]; isWhole {
			field.Name = record.NewName(f.To[i])
		} else if name := f.names[field.Name.String()]; name != nil {
			field.Name = name
		}
	}
	return &t
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	req.Columns, req.Where = f.storedColumns(req.Columns), f.storedConditions(req.Where)
	stored, err := f.File.Scan(src, req, from)
	return scanner{stored, f}, err
}

type scanner struct {
	stored format.Scanner[record.Sink]
	file   *file
}

func (s scanner) Next() (format.Split[record.Sink], error) {
	split, err := s.stored.Next()
	decode := split.Decode
	split.Decode = func(out record.Sink) error { return decode(&sink{Sink: out, file: s.file}) }
	return split, err
}

func (f *file) storedColumns(wanted []string) []string {
	if wanted == nil || len(f.names) < len(f.From) {
		return nil
	}
	storedAs := make(map[string][]string, len(f.To))
	for i, to := range f.To {
		storedAs[to] = append(storedAs[to], f.From[i])
	}
	stored := []string{}
	for _, name := range wanted {
		stored = append(stored, storedAs[name]...)
	}
	return stored
}

// storedConditions leaves out a condition unless just one stored field is shown under its name.
func (f *file) storedConditions(shown []format.Condition) (stored []format.Condition) {
	for _, c := range shown {
		i := slices.Index(f.To, c.Path[0])
		_, isRenamed := f.names[c.Path[0]]
		if i >= 0 && len(f.names) == len(f.From) && !slices.Contains(f.To[i+1:], c.Path[0]) && (isRenamed || f.Closed ||
			!slices.Contains(namesOf(f.File.Schema(format.Request{})), c.Path[0])) {
			c.Path = slices.Concat(f.From[i:i+1], c.Path[1:])
			stored = append(stored, c)
		}
	}
	return stored
}

type sink struct {
	record.Sink
	file *file
	// depth counts the open lists, maps and structs.
	depth int
	err   error
	// stored is the type of the last Vector, and shown that type renamed.
	stored, shown *record.Type
}

func (s *sink) BeginStruct()               { s.depth++; s.Sink.BeginStruct() }
func (s *sink) EndStruct()                 { s.depth--; s.Sink.EndStruct() }
func (s *sink) BeginList(elem record.Kind) { s.depth++; s.Sink.BeginList(elem) }
func (s *sink) EndList()                   { s.depth--; s.Sink.EndList() }
func (s *sink) BeginMap()                  { s.depth++; s.Sink.BeginMap() }
func (s *sink) EndMap()                    { s.depth--; s.Sink.EndMap() }

func (s *sink) Field(name *record.Name) {
	if s.depth == 1 {
		if renamed := s.file.names[name.String()]; renamed != nil {
			name = renamed
		} else if s.file.Closed {
			s.refuse("the first record lacks the field %q, so @names cannot tell its position", name)
		} else if s.file.taken[name.String()] {
			s.refuse("a late record has the field %q, which earlier ones spell in another letter case; "+
				"read this part alone, or leave it out with @match", name)
		}
	}
	s.Sink.Field(name)
}

func (s *sink) refuse(cause string, name *record.Name) {
	s.err = format.Errorf(format.ErrUnsupported, format.NoOffset, cause, name)
}

func (s *sink) EndRecord() error {
	if s.err != nil {
		return s.err
	}
	return s.Sink.EndRecord()
}

// Batch implements record.BatchSink.
func (s *sink) Batch(v *record.Vector) error {
	if v.Type.Kind != record.Struct {
		return v.EmitValues(s)
	}
	if s.stored != v.Type {
		s.stored, s.shown = v.Type, s.file.renamed(v.Type)
	}
	renamed := *v
	renamed.Type = s.shown
	return renamed.Emit(s.Sink)
}

func namesOf(t *record.Type) []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name.String()
	}
	return names
}
