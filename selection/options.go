package selection

import (
	"fmt"
	"slices"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
	"tuskfs/selection/where"
)

// A Form is how an output needs its records.
type Form uint8

// The forms.
const (
	// Nested records keep their structure.
	Nested Form = iota
	// Table records are structs of Layout.Columns, in that order. A column that a record lacks is null.
	Table
	// Text records are one Bytes value each, as format.Request.AsText gives them.
	Text
	// Summary takes no records, only Layout.Shape.
	Summary
	// Columnar records are structs of Layout.Type, whose fields come in any order. One that a record lacks is null.
	Columnar
)

// Options say what to select.
type Options struct {
	Form Form
	// Columns, unless empty, keeps only these fields, in this order. Drop leaves fields out. A name that no field has
	// may lead into one, as geo.lat does, and its last step may have wildcards.
	Columns, Drop []string
	// Source adds the columns that tell where a record comes from.
	Source bool
	// Typed gives each field one type. Flat spreads vectors and lists of one length.
	Typed, Flat bool
	// KeepBinary has Typed leave bytes that are not UTF-8 as they are, for an output that can hold them.
	KeepBinary bool
	// PreferMicros gives a Columnar timestamp that has no stored unit microseconds, unless it needs nanoseconds.
	PreferMicros bool
	// MaxRecord is the most bytes that a record may take once it is selected or encoded. 0 means 1.5 GiB.
	MaxRecord int
}

// String spells the options that decide a view's bytes, the same way for equal options.
func (o Options) String() string {
	return fmt.Sprintf("form=%d cols=%q drop=%q typed=%t flat=%t source=%t",
		o.Form, o.Columns, o.Drop, o.Typed, o.Flat, o.Source)
}

// Shaped tells whether the output for one record depends on the others. The Layout of a Shaped view
// needs a Survey of all its parts. Any other uses its Survey only to check the names of columns.
func (o Options) Shaped() bool {
	return o.Form == Table || o.Form == Summary || o.Form == Columnar || o.Typed || o.Flat
}

func (o Options) named() []string { return slices.Concat(o.Columns, o.Drop) }

// NeedsSurvey tells whether a part's Survey must be given its records, because its schema is not enough.
func (o Options) NeedsSurvey(schema *record.Type) bool {
	if o.Form == Summary {
		return IsOpen(schema)
	}
	if o.Form == Columnar {
		return true
	}
	if !o.Shaped() {
		return len(o.named()) > 0 && schema.Kind == record.Any || slices.ContainsFunc(o.named(), func(name string) bool {
			i, rest := fieldFor(schema, name)
			return i >= 0 && rest != "" && IsOpen(schema.Fields[i].Type)
		})
	}
	if schema.Kind == record.Struct {
		unwanted := func(f record.Field) bool { return !o.wants(f.Name.String(), schema) }
		schema = &record.Type{Kind: record.Struct, Fields: slices.DeleteFunc(slices.Clone(schema.Fields), unwanted)}
	}
	open, structs := shape.KindsOf(record.Any), shape.KindsOf(record.Struct)
	return shape.Reaches(schema, open, structs) ||
		o.Flat && shape.Reaches(schema, shape.KindsOf(record.List), structs) ||
		o.Typed && shape.Reaches(schema, open|shape.Texts|shape.Recursion, shape.Containers)
}

// IsOpen tells whether only the values of a type tell all the fields that they have.
func IsOpen(t *record.Type) bool {
	return shape.Reaches(t, shape.KindsOf(record.Any), shape.Containers)
}

// Settled tells whether more records can no longer change the Layout, so that surveying may stop early.
// That is so for a view that is not Shaped, once every column that it names has been seen.
func (o Options) Settled(survey *shape.Survey, partitionKeys []string) bool {
	return !o.Shaped() && o.checkNames(rowShape(survey, o.added(partitionKeys)), false) == nil
}

// Wanted returns the top-level fields that a decoder must give, for format.Request.Columns. Nil wants all.
func (o Options) Wanted(schema *record.Type) []string {
	if schema.Kind != record.Struct || len(o.named()) == 0 {
		return nil
	}
	wanted, seen := []string{}, map[string]bool{}
	for _, field := range schema.Fields {
		name := field.Name.String()
		if seen[name] {
			return nil
		}
		seen[name] = true
		if o.wants(name, schema) {
			wanted = append(wanted, name)
		}
	}
	return wanted
}

// wants tells whether a field of a schema may be shown, under its own name or beside a partition column.
func (o Options) wants(name string, schema *record.Type) bool {
	drops := func(drop string) bool {
		isExact := func(f record.Field) bool { _, ok := where.Below(drop, f.Name.String()); return ok }
		return drop == name || matchesPattern(drop, name) && !slices.ContainsFunc(schema.Fields, isExact)
	}
	return (o.selects(name) || o.selects(name+storedSuffix)) && !slices.ContainsFunc(o.Drop, drops)
}

func (o Options) selects(name string) bool {
	return len(o.Columns) == 0 || slices.ContainsFunc(o.Columns, func(column string) bool {
		_, leadsThere := where.Below(column, name)
		return leadsThere || matchesPattern(column, name)
	})
}

// storedSuffix marks a field that gave up its name to a partition column.
const storedSuffix = "_stored"

// yieldsName tells whether a stored field is shown with storedSuffix added. So is one that has the suffix
// already, which keeps names apart without a look at the other fields.
func yieldsName(name string, partitionKeys []string) bool {
	for !slices.Contains(partitionKeys, name) {
		var ok bool
		if name, ok = strings.CutSuffix(name, storedSuffix); !ok {
			return false
		}
	}
	return true
}
