package render

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// Version changes whenever the same records would render to other bytes, or a stored Survey changes its meaning.
const Version = 1

// bareName names the column for a record that is not a struct.
const bareName = "value"

// A Layout is a view's columns and the way to write them. It is immutable.
type Layout struct {
	options       Options
	partitionKeys []string
	// row plans the top-level fields. It has none if they pass as they come, which only JSON lines allow.
	row *plan
	// changesElements means that some list of numbers may be spread, or its elements retyped.
	changesElements bool
	header          []byte
	key             string
}

// NewLayout lays out the records that survey describes, with a column for each partition key last.
// survey may be nil if options are not Shaped and name no column.
func NewLayout(options Options, survey *Survey, partitionKeys []string) (*Layout, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	if survey == nil {
		survey = new(Survey)
	}
	if err := survey.err(); err != nil && options.Shaped() {
		return nil, err
	}
	l := &Layout{options: options, partitionKeys: slices.Clone(partitionKeys), row: new(plan)}
	row := rowShape(survey, partitionKeys)
	if survey.root.kinds() == 0 && len(survey.root.Types) == 0 {
		// With no schema and no record, any name may be right.
		row.addMissing(options.named())
	}
	if err := options.checkNames(row); err != nil {
		return nil, err
	}
	if err := l.planRow(row); err != nil {
		return nil, err
	}
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%d %#v %q", Version, []any{options.Output, options.Typed, options.Flat, options.Excel,
		len(options.Columns), append([]string{}, options.Drop...)}, partitionKeys)
	l.row.describe(digest)
	l.key = hex.EncodeToString(digest.Sum(nil)[:16])
	return l, nil
}

// rowShape describes records as they are shown: always a struct, with the partition columns last.
func rowShape(survey *Survey, partitionKeys []string) *shape {
	root := &survey.root
	row := &shape{Open: root.Open, Fields: root.ordered()}
	if bare := root.without(record.Struct); bare.kinds() != 0 || root.kinds() == 0 && len(root.Types) > 0 {
		if i := slices.Index(row.Fields, row.named(bareName)); i >= 0 {
			row.Fields[i] = merged(bareName, row.Fields[i], bare)
		} else {
			row.Fields = append(row.Fields, merged(bareName, bare))
		}
	}
	for i, field := range row.Fields {
		if yieldsName(field.Name, partitionKeys) {
			row.Fields[i] = merged(field.Name+storedSuffix, field)
		}
	}
	for _, key := range partitionKeys {
		row.Fields = append(row.Fields, &shape{Name: key, Declared: setOf(record.String)})
	}
	return row
}

func (s *shape) addMissing(names []string) {
	for _, name := range names {
		if s.named(name) == nil {
			s.Fields = append(s.Fields, &shape{Name: name})
		}
	}
}

func (o Options) checkNames(row *shape) error {
	named := o.named()
	for i, name := range named {
		if slices.Contains(named[:i], name) {
			return fmt.Errorf("column %q is named twice; %s", name, listColumns(row))
		}
		if row.named(name) == nil {
			return fmt.Errorf("there is no column %q; %s", name, listColumns(row))
		}
	}
	return nil
}

func listColumns(row *shape) string {
	const most = 100
	if len(row.Fields) == 0 {
		return "the records have none"
	}
	list := []byte("the columns are")
	for _, field := range row.Fields[:min(len(row.Fields), most)] {
		list = fmt.Appendf(list, " %q,", field.Name)
	}
	if more := len(row.Fields) - most; more > 0 {
		return fmt.Sprintf("%s and %d more", list, more)
	}
	return string(list[:len(list)-1])
}

// shows tells whether a top-level field is part of the view. Dropping a partition column drops its namesake too.
func (l *Layout) shows(name string) bool {
	dropped := func(drop string) bool {
		return name == drop || name == drop+storedSuffix && yieldsName(drop, l.partitionKeys)
	}
	return l.options.selects(name) && !slices.ContainsFunc(l.options.Drop, dropped)
}

// shown returns the top-level fields that are part of the view, in its order.
func (l *Layout) shown(fields []*shape) []*shape {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f *shape) bool { return !l.shows(f.Name) })
	slices.SortStableFunc(fields, func(a, b *shape) int {
		return slices.Index(l.options.Columns, a.Name) - slices.Index(l.options.Columns, b.Name)
	})
	return fields
}

// Narrow returns survey without the top-level fields that the view leaves out. The result is only to be read.
func (l *Layout) Narrow(survey *Survey) *Survey {
	narrow := *survey
	narrow.root.Fields, narrow.root.index = l.shown(survey.root.Fields), nil
	return &narrow
}

func (l *Layout) planRow(row *shape) error {
	o := l.options
	if !o.Shaped() && len(o.Columns) == 0 {
		return nil
	}
	fields := l.shown(row.Fields)
	if len(fields) == 0 && len(row.Fields) > 0 && o.isTable() && !row.Open {
		return errors.New("@drop leaves no column")
	}
	p := planner{Options: o}
	if o.isTable() {
		l.row.width = p.fields(l.row, row, fields, true)
	} else {
		p.object(l.row, row, fields, true)
	}
	if l.changesElements = o.Flat || p.retypes; p.tooWide {
		return errTooWide
	}
	if o.isTable() && len(fields) > 0 {
		l.header = l.dialect().header(l.row.names())
	}
	return nil
}

// Header returns what comes before the first record: nothing, except in a table. The caller must not change it.
func (l *Layout) Header() []byte { return l.header }

// Key returns a short digest of all that decides the bytes, besides the records and the partition values.
func (l *Layout) Key() string { return l.key }

// Render writes the records that decode gives its Sink, as JSON does. They have the given schema, and belong
// to the partition that has these values, one for each key, nil for null. It is safe for concurrent use.
func (l *Layout) Render(
	w io.Writer, schema *record.Type, partitionValues []*string, decode func(record.Sink) error,
) error {
	return l.render(w, schema, partitionValues, decode, MaxLine)
}

func (l *Layout) render(
	w io.Writer, schema *record.Type, partitionValues []*string, decode func(record.Sink) error, limit int,
) error {
	if len(partitionValues) != len(l.partitionKeys) {
		return fmt.Errorf("%d partition values for the keys %q", len(partitionValues), l.partitionKeys)
	}
	j := newJSONWriter(limit)
	var sink record.Sink = j
	switch {
	case l.options.Output == Lines:
		sink = &lineWriter{Sink: record.Discard, output: &j.output}
	case l.row.fields == nil && len(l.options.Drop) == 0 && l.onlyAppends(schema):
		j.extra = partitionMembers(l.partitionKeys, partitionValues)
	default:
		s := newShaper(l, j, partitionValues)
		defer s.release()
		sink = s
	}
	return j.run(w, func() error { return decode(sink) })
}

// onlyAppends tells whether the partition columns can follow any record of the schema as it is.
func (l *Layout) onlyAppends(schema *record.Type) bool {
	clashes := func(f record.Field) bool { return yieldsName(f.Name.String(), l.partitionKeys) }
	return len(l.partitionKeys) == 0 || schema.Kind == record.Struct && !slices.ContainsFunc(schema.Fields, clashes)
}

func partitionMembers(keys []string, values []*string) (members []byte) {
	for i, value := range values {
		members = append(members, spell.JSONKey(record.NewName(keys[i]))...)
		members = append(dialect{}.appendOptional(members, value), ',')
	}
	return members
}

// A lineWriter writes the Bytes of each record as one line.
type lineWriter struct {
	record.Sink
	*output
}

func (l *lineWriter) Bytes(v []byte) {
	if l.reserve(len(v)) {
		l.buf = append(l.buf, v...)
	}
}

func (l *lineWriter) EndRecord() error {
	l.buf = append(l.buf, '\n')
	return l.endLine()
}
