package selection

import (
	"fmt"
	"slices"
	"sync"

	"tuskfs/decoders/record"
	"tuskfs/encoders/text"
)

var tapes = sync.Pool{New: func() any { return new(tape) }}

// An Appender is a Sink that can end every record with the same fields, which is quicker than selecting them.
type Appender interface {
	// Append adds a field to each record, which is a struct or null. A nil value is null.
	Append(name *record.Name, value *string)
}

// Select returns decode with its records selected. They have the given schema, and belong to the partition
// that has these values, one for each key, nil for null.
func (l *Layout) Select(
	schema *record.Type, partitionValues []*string, decode func(record.Sink) error,
) func(record.Sink) error {
	if err := l.checkWanted(schema); err != nil {
		return func(record.Sink) error { return err }
	}
	decode = l.typeCells(schema, decode)
	if l.options.Source {
		partitionValues = append(slices.Clip(partitionValues), &l.origin.File, nil)
	}
	if l.row.fields != nil && l.choice != nil && len(l.choice.inner) > 0 {
		// A plan is for all that the fields which it shows hold, so what they are to lack goes first.
		choosing := &Layout{
			options:       Options{Source: l.options.Source, MaxRecord: l.options.MaxRecord},
			partitionKeys: l.partitionKeys, choice: l.choice, origin: l.origin, row: new(plan),
		}
		shaping := *l
		shaping.partitionKeys, shaping.choice, shaping.options.Source = nil, nil, false
		return shaping.selecting(schema, nil, choosing.selecting(schema, partitionValues, decode))
	}
	return l.selecting(schema, partitionValues, decode)
}

func (l *Layout) selecting(
	schema *record.Type, partitionValues []*string, decode func(record.Sink) error,
) func(record.Sink) error {
	return func(out record.Sink) error {
		if len(partitionValues) != len(l.partitionKeys) {
			return fmt.Errorf("%d partition values for the keys %q", len(partitionValues), l.partitionKeys)
		}
		if l.options.Form == Text || l.passes && len(l.partitionKeys) == 0 {
			return decode(out)
		}
		if appender, ok := out.(Appender); ok && l.passes && l.leavesRoomForPartitions(schema) {
			for i, key := range l.partitionKeys {
				appender.Append(record.NewName(key), partitionValues[i])
			}
			return decode(out)
		}
		s := newSelector(l, out, partitionValues)
		defer s.release()
		return decode(s)
	}
}

// leavesRoomForPartitions tells whether the partition columns can follow any record of the schema as it is.
func (l *Layout) leavesRoomForPartitions(schema *record.Type) bool {
	clashes := func(f record.Field) bool { return yieldsName(f.Name.String(), l.partitionKeys) }
	return l.options.Form == Columnar || schema.Kind == record.Struct && !slices.ContainsFunc(schema.Fields, clashes)
}

// A selector is the Sink that takes each record onto a tape, and replays it to out as a Layout plans.
type selector struct {
	*tape
	layout *Layout
	out    record.Sink

	partitions []partition
	bare       *record.Name
	// bareUnions gives out a union's bare value where the record has a struct for it.
	bareUnions bool
	// selected counts the records that have been passed on.
	selected int
	// renamed holds the new names of the fields that yield theirs to a partition column.
	renamed map[string]*record.Name

	// positions is a stack of lists of positions on the tape.
	positions []int32
	// spare is for spelling values, and is nil while it is in use.
	spare *text.Writer
	err   error
}

// A partition is one partition column. value holds its one value, or is nil for null.
type partition struct {
	name  *record.Name
	value *record.Dictionary
	// numbers marks the column that has each record's number instead.
	numbers bool
}

func newSelector(l *Layout, out record.Sink, partitionValues []*string) *selector {
	s := &selector{
		tape: tapes.Get().(*tape), layout: l, out: out,
		bare: record.NewName(bareName), renamed: map[string]*record.Name{},
	}
	for i, key := range l.partitionKeys {
		p := partition{name: record.NewName(key), numbers: l.options.Source && key == rowName}
		if value := partitionValues[i]; value != nil {
			p.value = &record.Dictionary{Values: record.Vector{Data: []byte(*value), Ends: []uint32{uint32(len(*value))}}}
		}
		s.partitions = append(s.partitions, p)
	}
	s.limit, s.wholeLists = l.options.MaxRecord, !l.changesElements
	s.reset(s.bare)
	return s
}

func (s *selector) release() {
	const mostPooled = 512 << 10
	if cap(s.values)+cap(s.text)+cap(s.ints)+cap(s.floats)+cap(s.encoded) < mostPooled {
		tapes.Put(s.tape)
	}
}

func (s *selector) EndRecord() error {
	switch row := s.completeRow(); {
	case s.full:
	case s.layout.row.fields == nil:
		s.replayChosen(s.layout.choice, row)
	default:
		s.replayStruct(s.layout.row, row)
	}
	if s.selected++; s.full {
		return text.ErrTooLong
	}
	if s.err != nil {
		return s.err
	}
	s.reset(s.bare)
	return s.out.EndRecord()
}

// completeRow makes the record what rowShape describes, and returns its position.
func (s *selector) completeRow() int32 {
	if s.full {
		return absentValue
	}
	row := int32(recordValue)
	switch s.values[row].kind {
	case record.Struct:
	case record.Null:
		s.values[row].kind = record.Struct
	default:
		row = wrapperValue
	}
	s.values[row].bits = uint64(len(s.values))
	if len(s.partitions) == 0 {
		return row
	}
	for field := range s.children(row) {
		name := &s.names[s.values[field].name]
		*name = s.shownName(*name)
	}
	for _, p := range s.partitions {
		switch s.Field(p.name); {
		case p.numbers:
			s.Int(s.layout.origin.Row(s.selected) + 1)
		case p.value == nil:
			s.Null()
		default:
			s.Bytes(p.value.Values.Data)
		}
	}
	s.values[row].bits = uint64(len(s.values))
	return row
}

func (s *selector) shownName(stored *record.Name) *record.Name {
	text := stored.String()
	if !yieldsName(text, s.layout.partitionKeys) {
		return stored
	}
	if s.renamed[text] == nil {
		s.renamed[text] = record.NewName(text + storedSuffix)
	}
	return s.renamed[text]
}
