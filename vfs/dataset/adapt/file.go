package adapt

import (
	"errors"
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// batchSize is about how many bytes of single values are collected into one batch.
const batchSize = 256 << 10

// File returns the rows that a stored file adds to a table with the given schema.
// deleted, which may be nil, holds the positions of the records to leave out, and must not change afterwards.
func File(stored format.File, schema *Column, values Constants, deleted *roaring64.Bitmap) (format.File, error) {
	f := &file{stored: stored, storedType: stored.Schema(format.Request{}), deleted: deleted}
	if deleted == nil {
		f.deleted = roaring64.New()
	}
	if f.storedType.Kind != record.Struct {
		return nil, format.Errorf(format.ErrUnsupported, format.NoOffset, "its records have no columns")
	}
	hasID := func(field record.Field) bool { return field.ID != 0 }
	needsID := func(c *Column) bool { return c.ID != 0 }
	hasName := func(c *Column) bool { return len(c.Stored) > 0 }
	if slices.ContainsFunc(schema.Children, needsID) && !slices.ContainsFunc(schema.Children, hasName) &&
		!slices.ContainsFunc(f.storedType.Fields, hasID) {
		return nil, format.Errorf(format.ErrUnsupported, format.NoOffset,
			"its columns have no field ids, and the table has no name mapping")
	}
	if rows := stored.Info().Rows; rows != nil && !f.deleted.IsEmpty() && f.deleted.Maximum() >= uint64(*rows) {
		return nil, format.Errorf(format.ErrMalformed, format.NoOffset,
			"the table deletes the row at position %d, and there are %d rows", f.deleted.Maximum(), *rows)
	}
	var err error
	f.plan, err = values.plan(schema, f.storedType)
	return f, err
}

type file struct {
	stored     format.File
	storedType *record.Type
	plan       *plan
	deleted    *roaring64.Bitmap
}

func (f *file) Schema(format.Request) *record.Type { return f.plan.typ }

func (f *file) Info() format.Info {
	info := f.stored.Info()
	if info.Rows != nil {
		info.Rows = new(f.liveBefore(*info.Rows))
	}
	return info
}

// liveBefore counts the rows that are left of that many stored records.
func (f *file) liveBefore(position int64) int64 {
	if position <= 0 {
		return 0
	}
	return position - int64(f.deleted.Rank(uint64(position-1)))
}

func (f *file) Scan(src format.Source, req format.Request, from format.Cursor) (format.Scanner[record.Sink], error) {
	s := &scanner{file: f}
	inner := format.Request{Range: req.Range, SkipRows: req.SkipRows, Salvage: req.Salvage}
	for _, c := range req.Where {
		if c.Path = f.plan.storedPath(c.Path, f.storedType); c.Path != nil {
			inner.Where = append(inner.Where, c)
		}
	}
	s.all, s.fetched, inner.Columns = f.project(req.Columns)
	s.given = f.storedType
	// Only Parquet has variants, and it gives just the columns that are asked for.
	if inner.Columns != nil && hasVariants(f.storedType) {
		unwanted := func(field record.Field) bool { return !slices.Contains(inner.Columns, field.Name.String()) }
		s.given = &record.Type{Kind: record.Struct, Fields: slices.DeleteFunc(slices.Clone(f.storedType.Fields), unwanted)}
	}
	s.hasVariants = hasVariants(s.given)
	if count := f.deleted.GetCardinality(); count > 0 {
		if req.Range != nil {
			return nil, errors.New("a byte range does not tell which of its rows the table has deleted")
		}
		// After skipped damage the positions are unknown, so damage ends the scan.
		inner.Salvage = nil
		enough := func(extra int) bool { return f.liveBefore(req.SkipRows+int64(extra)) >= req.SkipRows }
		inner.SkipRows += int64(sort.Search(int(min(count, 1<<30)), enough))
	}
	var err error
	s.stored, err = f.stored.Scan(src, inner, from)
	return s, err
}

// project returns the stored columns that the named ones need, and two plans that give the named ones:
// for a decoder that gives all its columns, and for one that gives only those.
func (f *file) project(names []string) (all, fetched *plan, columns []string) {
	all = new(*f.plan)
	if names != nil {
		byName := map[string]*plan{}
		for _, child := range f.plan.children {
			byName[child.column.Name] = child
		}
		all.children = nil
		for _, name := range names {
			if child := byName[name]; child != nil {
				all.children = append(all.children, child)
				delete(byName, name)
			}
		}
		all.typ = all.typeOfChildren()
	}
	// A decoder gives all the fields that have a wanted name.
	wanted, positions := map[string]bool{}, make([]int, len(f.storedType.Fields))
	for _, child := range all.children {
		if child.from != absent {
			wanted[f.storedType.Fields[child.from].Name.String()] = true
		}
	}
	columns = []string{}
	for i, field := range f.storedType.Fields {
		if name := field.Name.String(); wanted[name] {
			positions[i], columns = len(columns), append(columns, name)
		}
	}
	if len(columns) > len(wanted) || len(columns) == len(positions) {
		return all, all, nil
	}
	fetched = &plan{column: all.column, typ: all.typ}
	for _, child := range all.children {
		if child = new(*child); child.from != absent {
			child.from = positions[child.from]
		}
		fetched.children = append(fetched.children, child)
	}
	return all, fetched, columns
}

type scanner struct {
	*file
	stored       format.Scanner[record.Sink]
	all, fetched *plan
	// given is the type of the records that the decoder gives value by value.
	given       *record.Type
	hasVariants bool
}

func (s *scanner) Next() (format.Split[record.Sink], error) {
	split, err := s.stored.Next()
	if err != nil {
		return split, err
	}
	position, decode := split.Row, split.Decode
	split.Row = s.liveBefore(position)
	split.Rows = s.liveBefore(position+split.Rows) - split.Row
	split.Decode = func(dst record.Sink) error {
		sink := &converter{builder: builder{typ: s.given}, scanner: s, dst: dst, position: position}
		var err error
		if s.hasVariants {
			err = decode(&recorder{to: sink})
		} else {
			err = decode(sink)
		}
		// The whole records before damage come first.
		if failed := sink.flush(); failed != nil {
			return failed
		}
		return err
	}
	return split, nil
}

// A converter takes the stored records of one split, and gives dst the table's rows in batches.
type converter struct {
	builder
	scanner  *scanner
	dst      record.Sink
	position int64
}

func (c *converter) EndRecord() error {
	if err := c.builder.EndRecord(); err != nil || c.size < batchSize {
		return err
	}
	return c.flush()
}

func (c *converter) flush() error {
	if c.rows == 0 {
		return nil
	}
	defer c.reset()
	return c.Batch(c.whole())
}

func (c *converter) Batch(stored *record.Vector) error {
	p := c.scanner.fetched
	if len(stored.Children) == len(c.scanner.storedType.Fields) {
		p = c.scanner.all
	}
	rows, err := p.apply(c.dropDeleted(stored))
	if err != nil {
		return err
	}
	if c.scanner.hasVariants {
		c.replayIn(rows)
		return rows.EmitValues(c.dst)
	}
	return rows.Emit(c.dst)
}

func (c *converter) dropDeleted(stored *record.Vector) *record.Vector {
	start := uint64(c.position)
	c.position += int64(stored.Len)
	deleted := c.scanner.deleted.Iterator()
	if deleted.AdvanceIfNeeded(start); !deleted.HasNext() || deleted.PeekNext() >= uint64(c.position) {
		return stored
	}
	live, next := make([]int32, 0, stored.Len), deleted.Next()
	for entry := range stored.Len {
		if next != start+uint64(entry) {
			live = append(live, int32(entry))
		} else if deleted.HasNext() {
			next = deleted.Next()
		}
	}
	return stored.Take(live)
}
