// Package selection stands between a decoder and an encoder. It chooses rows and columns, adds partition values,
// and gives the records of all parts one shape.
package selection

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
	"tuskfs/encoders/text"
	"tuskfs/selection/shape"
)

// bareName names the column for a record that is not a struct.
const bareName = "value"

// A Layout is a view's columns and the plan for filling them. It is immutable.
type Layout struct {
	options Options
	// partitionKeys names the columns that are added to each record, with those of Options.Source.
	partitionKeys []string
	choice        *choice
	origin        Origin
	// records is what Shape returns.
	records shape.Shape
	// row plans the top-level fields. It has none if they pass as they come.
	row *plan
	// changesElements means that some list of numbers may be spread, or its elements retyped.
	changesElements bool
	nameless        bool
	// passes means that the stored fields go to the sink as they come.
	passes bool
	// cellTypes holds the columns of delimited text that become another type than string, by their stored names.
	cellTypes map[string]*record.Type
	// cellForms holds the forms of a Columnar view's columns of delimited text whose type another cell could change.
	cellForms map[string]cell.Types
	key       string
}

// NewLayout lays out the records that survey describes, with a column for each partition key last.
// survey may be nil if options are not Shaped and name no column.
func NewLayout(options Options, survey *shape.Survey, partitionKeys []string) (*Layout, error) {
	if options.Form == Text && (options.Typed || options.Flat || len(options.named()) > 0) {
		return nil, errors.New("@cols, @drop, @typed and @flat need a .jsonl, .csv or .tsv view")
	}
	survey = cmp.Or(survey, new(shape.Survey))
	if err := survey.Err(); err != nil && options.Shaped() {
		return nil, err
	}
	options.Typed = options.Typed && options.Form != Columnar
	options.MaxRecord = cmp.Or(options.MaxRecord, text.MaxLine)
	if options.Source && slices.ContainsFunc(partitionKeys, isSourceName) {
		return nil, fmt.Errorf("@source adds %s and %s, and a partition has one of these names", fileName, rowName)
	}
	partitionKeys = options.added(partitionKeys)
	l := &Layout{options: options, partitionKeys: partitionKeys, row: new(plan)}
	survey, l.cellTypes = survey.WithCellTypes(options.Typed || options.Form == Columnar)
	root, row := survey.Root(), rowShape(survey, partitionKeys)
	if survey.IsBlank() {
		// With no schema and no record, any name may be right.
		addMissing(row, options.named())
	}
	l.nameless = root.Nameless && !root.Titled
	if err := options.checkNames(row, survey.IsBlank()); err != nil {
		return nil, err
	}
	if options.Source {
		row.Fields[len(row.Fields)-1] = shape.Merged(rowName, shape.NewSurvey(rowType).Root())
	}
	if l.choice = newChoice(options, row, partitionKeys); options.Form == Summary {
		l.records = *root
		l.records.Fields = l.choice.shapes(root.Fields)
	} else if err := l.planRow(row); err != nil {
		return nil, err
	}
	if options.Form == Columnar {
		l.cellForms = undecidedCells(root)
	}
	l.passes = !options.Source && (l.row.fields == nil && l.choice == nil || l.fitsAsStored(root))
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%s partitions=%q nameless=%t ", options, partitionKeys, l.nameless)
	l.row.describe(digest)
	for _, name := range options.named() {
		path, isPattern := resolve(row, name)
		_, _ = fmt.Fprintf(digest, " %q%t", path, isPattern)
	}
	for _, name := range slices.Sorted(maps.Keys(l.cellTypes)) {
		_, _ = fmt.Fprintf(digest, " %q=%s", name, shape.TypeName(l.cellTypes[name]))
	}
	l.key = hex.EncodeToString(digest.Sum(nil)[:16])
	return l, nil
}

// rowShape describes records as they are shown: always a struct, with the partition columns last.
func rowShape(survey *shape.Survey, partitionKeys []string) *shape.Shape {
	root := survey.Root()
	row := &shape.Shape{Facts: shape.Facts{Open: root.Open, Features: root.Features}, Fields: root.Ordered()}
	if bare := root.Without(record.Struct); bare.Kinds() != 0 || root.Kinds() == 0 && len(root.Types) > 0 {
		if i := slices.Index(row.Fields, row.Named(bareName)); i >= 0 {
			row.Fields[i] = shape.Merged(bareName, row.Fields[i], bare)
		} else {
			row.Fields = append(row.Fields, shape.Merged(bareName, bare))
		}
	}
	for i, field := range row.Fields {
		if yieldsName(field.Name, partitionKeys) {
			row.Fields[i] = shape.Merged(field.Name+storedSuffix, field)
		}
	}
	for _, key := range partitionKeys {
		facts := shape.Facts{Name: key, Declared: shape.KindsOf(record.String)}
		row.Fields = append(row.Fields, &shape.Shape{Facts: facts})
	}
	return row
}

func addMissing(s *shape.Shape, names []string) {
	for _, name := range names {
		if s.Named(name) == nil && !strings.Contains(name, wildcard) {
			s.Fields = append(s.Fields, &shape.Shape{Facts: shape.Facts{Name: name}})
		}
	}
}

func (o Options) checkNames(row *shape.Shape, anyIsRight bool) error {
	named := o.named()
	for i, name := range named {
		if slices.Contains(named[:i], name) {
			return fmt.Errorf("column %q is named twice; %s", name, listColumns(row))
		}
		if path, _ := resolve(row, name); path == nil && !anyIsRight {
			return fmt.Errorf("there is no column %q; %s", name, listColumns(row))
		}
	}
	return nil
}

func listColumns(row *shape.Shape) string {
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

// shows tells whether a top-level field is part of the view.
func (l *Layout) shows(name string) bool { return l.choice.rank(name) >= 0 }

// checkWanted refuses a part that has taken a name in @drop for a pattern, and so may not give a column that is shown.
func (l *Layout) checkWanted(schema *record.Type) error {
	if schema.Kind != record.Struct || !strings.Contains(strings.Join(l.options.Drop, ""), wildcard) {
		return nil
	}
	for _, field := range schema.Fields {
		if name := field.Name.String(); l.shows(name) && !l.options.wants(name, schema) {
			return fmt.Errorf("@drop has a column's own name, which would match %q in a part that lacks that column; "+
				"use @cols: %w", name, syscall.EINVAL)
		}
	}
	return nil
}

func (l *Layout) planRow(row *shape.Shape) error {
	o := l.options
	if !o.Shaped() {
		return nil
	}
	fields := l.choice.shapes(row.Fields)
	if len(fields) == 0 && len(row.Fields) > 0 && (o.Form == Table || o.Form == Columnar) && !row.Open {
		return errors.New("@drop leaves no column")
	}
	p := planner{Options: o}
	p.object(l.row, row, fields, true)
	if l.changesElements = o.Flat || p.retypes; p.tooWide {
		return errTooWide
	}
	return nil
}

// Options returns the options, with MaxRecord filled in.
func (l *Layout) Options() Options { return l.options }

// Columns returns the top-level fields of a view that is Shaped. Their names differ.
// Selected records use these very Names, so they can be compared as pointers. The caller must not change them.
func (l *Layout) Columns() []*record.Name { return l.row.names }

// Nameless tells whether the names of the stored columns are made up in every part.
func (l *Layout) Nameless() bool { return l.nameless }

// Shape describes the records of a Summary, less the fields that it leaves out. The caller must not change it.
func (l *Layout) Shape() *shape.Shape { return &l.records }

// Key returns a short digest of all that decides how records are selected, besides the partition values.
func (l *Layout) Key() string { return l.key }
