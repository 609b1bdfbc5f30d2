package selection

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/text"
	"tuskfs/selection/shape"
	"tuskfs/selection/where"
)

// A Filter keeps the records that meet every @where and have the text of every @grep. It is immutable.
type Filter struct {
	conditions []where.Condition
	needles    []*needle
}

// NewFilter returns nil if there is nothing to filter by. The keys are those of stored fields.
func NewFilter(conditions []where.Condition, texts []string, form Form) *Filter {
	if len(conditions)+len(texts) == 0 {
		return nil
	}
	f := &Filter{conditions: conditions}
	for _, sought := range texts {
		f.needles = append(f.needles, newNeedle(sought, form == Text))
	}
	return f
}

// StoredKey returns the key of the stored field that is shown under a key, beside some partition columns.
func StoredKey(key string, partitionKeys []string) string {
	name, _, _ := strings.Cut(key, ".")
	if stored, ok := strings.CutSuffix(name, storedSuffix); ok && yieldsName(stored, partitionKeys) {
		return stored + key[len(name):]
	}
	return key
}

// CheckKeys refuses a condition whose key is no column of the surveyed records, which would select nothing
// in silence. With no schema and no record, any key may be right.
func CheckKeys(conditions []where.Condition, survey *shape.Survey, partitionKeys []string) error {
	row := rowShape(survey, partitionKeys)
	for _, c := range conditions {
		if path, isPattern := resolve(row, c.Key); (path == nil || isPattern) && !survey.IsBlank() {
			return fmt.Errorf("there is no column or partition %q for @where; %s", c.Key, listColumns(row))
		}
	}
	return nil
}

// Hint tells a decoder what the filter will drop, and adds the fields that it needs to those of the request.
func (f *Filter) Hint(req *format.Request, schema *record.Type) {
	if req.Salvage != nil { // Which records survive, and so their numbers, depends on what is read.
		req.Columns = nil
		return
	}
	if req.Where, req.Containing = nil, nil; len(f.needles) > 0 {
		req.Columns = nil
	}
	for _, c := range f.conditions {
		if i, _ := fieldFor(schema, c.Key); i >= 0 && req.Columns != nil {
			if name := schema.Fields[i].Name.String(); !slices.Contains(req.Columns, name) {
				req.Columns = append(slices.Clip(req.Columns), name)
			}
		}
		if path := pathTo(schema, c.Key); path != nil && !c.Holds(nil) {
			req.Where = append(req.Where, format.Condition{Path: path, Admits: c.Admits})
		}
	}
	for _, n := range f.needles {
		if n.isStoredAsText(schema) && !req.AsText {
			req.Containing = append(req.Containing, n.text)
		}
	}
}

// fieldFor returns the first field of t with the longest name that a key leads to or into, or -1,
// and the rest of the key.
func fieldFor(t *record.Type, key string) (position int, rest string) {
	position, rest = -1, key
	for i := 0; t.Kind == record.Struct && i < len(t.Fields); i++ {
		if below, ok := where.Below(key, t.Fields[i].Name.String()); ok && len(below) < len(rest) {
			position, rest = i, below
		}
	}
	return position, rest
}

// pathTo returns the names of the fields that a key leads through, or nil unless it means just one scalar column.
func pathTo(t *record.Type, key string) (path []string) {
	for key != "" {
		i, rest := fieldFor(t, key)
		if i < 0 || len(path) > 0 && isAmbiguous(t, key) {
			return nil
		}
		path, t, key = append(path, t.Fields[i].Name.String()), t.Fields[i].Type, rest
	}
	if shape.Containers.Has(t.Kind) || t.Kind == record.Union || t.Kind == record.Any {
		return nil
	}
	return path
}

func isAmbiguous(t *record.Type, key string) bool {
	leadsOn := func(f record.Field) bool { _, ok := where.Below(key, f.Name.String()); return ok }
	return slices.ContainsFunc(t.Fields[slices.IndexFunc(t.Fields, leadsOn)+1:], leadsOn)
}

// A Tally tells what a Filter has made of the records so far.
type Tally struct {
	// Seen counts them. Kept has, for each that was kept, how many came before it.
	Seen int64
	Kept []int64
}

// Keep returns decode with only the records that f keeps. The tally has each before the Sink does.
func (f *Filter) Keep(decode func(record.Sink) error, tally *Tally) func(record.Sink) error {
	return func(out record.Sink) error {
		whole := &Layout{options: Options{MaxRecord: text.MaxLine}, row: new(plan)}
		s := &sieve{selector: newSelector(whole, out, nil), kept: out, tally: tally}
		defer s.release()
		for _, c := range f.conditions {
			s.tests = append(s.tests, keyedTest{where.NewTest(c), c.Key})
		}
		for _, n := range f.needles {
			s.finders = append(s.finders, &finder{Sink: record.Discard, needle: n})
		}
		return decode(s)
	}
}

// A sieve is the Sink of a Filter. It holds each record on a tape until it is known to be kept.
type sieve struct {
	*selector
	kept    record.Sink
	tally   *Tally
	tests   []keyedTest
	finders []*finder
}

type keyedTest struct {
	*where.Test
	key string
}

func (s *sieve) EndRecord() error {
	if s.full {
		return text.ErrTooLong
	}
	keeps := s.keepsRecord()
	if s.tally.Seen++; !keeps {
		s.reset(s.bare)
		return nil
	}
	s.tally.Kept = append(s.tally.Kept, s.tally.Seen-1)
	s.out, s.bareUnions = s.kept, false
	s.replay(asStored, recordValue)
	s.reset(s.bare)
	return s.kept.EndRecord()
}

// give shows value i to a test. That sees unions as they are stored, so that every output has the same records.
func (s *sieve) give(to record.Sink, i int32) {
	s.out, s.bareUnions = to, true
	s.replay(asStored, i)
}

func (s *sieve) keepsRecord() bool {
	for _, f := range s.finders {
		if f.found = false; f.spelt != 0 || bytes.Contains(s.text, f.text) {
			s.give(f, recordValue)
		}
		if !f.found {
			return false
		}
	}
	for _, t := range s.tests {
		field, rest := s.fieldFor(t.key)
		t.Start(rest)
		if s.give(t.Test, field); !t.Holds() {
			return false
		}
	}
	return true
}

// fieldFor is the function of that name for the record on the tape.
func (s *sieve) fieldFor(key string) (field int32, rest string) {
	field, rest = absentValue, key
	row := s.withoutBranch(recordValue)
	if s.values[row].kind != record.Struct {
		if below, ok := where.Below(key, bareName); ok {
			return row, below
		}
		return field, rest
	}
	for child := range s.children(row) {
		if below, ok := where.Below(key, s.nameOf(child)); ok && len(below) < len(rest) {
			if field, rest = child, below; rest == "" {
				break
			}
		}
	}
	return field, rest
}

// Batch looks only at the columns that it must.
func (s *sieve) Batch(v *record.Vector) error {
	if v.Type.Kind == record.Null && len(s.finders) > 0 {
		s.tally.Seen += int64(v.Len)
		return nil
	}
	if v.Type.Kind != record.Struct || len(v.Present) > 0 {
		return v.EmitValues(s)
	}
	kept := s.keptEntries(v)
	for _, entry := range kept {
		s.tally.Kept = append(s.tally.Kept, s.tally.Seen+int64(entry))
	}
	switch s.tally.Seen += int64(v.Len); len(kept) {
	case 0:
		return nil
	case v.Len:
		return v.Emit(s.kept)
	}
	return v.Take(kept).Emit(s.kept)
}

func (s *sieve) keptEntries(v *record.Vector) []int32 {
	found := make([][]*record.Vector, len(s.finders))
	for i, f := range s.finders {
		found[i] = slices.DeleteFunc(slices.Clone(v.Children), func(c *record.Vector) bool { return !f.mayBeIn(c) })
		if len(found[i]) == 0 {
			return nil
		}
	}
	kept := make([]int32, v.Len)
	for i := range kept {
		kept[i] = int32(i)
	}
	for _, t := range s.tests {
		i, rest := fieldFor(v.Type, t.key)
		kept = sift(kept, v.Children[max(i, 0):i+1], t.Test, func() { t.Start(rest) }, t.Holds)
	}
	for i, f := range s.finders {
		kept = sift(kept, found[i], f, func() { f.found = false }, func() bool { return f.found })
	}
	return kept
}

// sift leaves the entries for which holds is true, once sink has been given their values after start.
func sift(entries []int32, columns []*record.Vector, sink record.Sink, start func(), holds func() bool) []int32 {
	readers := make([]record.Reader, len(columns))
	for i, column := range columns {
		if len(entries) < column.Len {
			column = column.Take(entries)
		}
		readers[i] = record.NewReader(column)
	}
	left := entries[:0]
	for _, entry := range entries {
		start()
		for i := range readers {
			readers[i].Next(sink)
		}
		if holds() {
			left = append(left, entry)
		}
	}
	return left
}
