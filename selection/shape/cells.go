package shape

import (
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
)

// WithCellTypes returns the Survey with a type for each column of delimited text: a string, unless typed is set
// and all its cells have another. It also returns those other types by the column's name.
// The result shares its shapes with s, and is only to be read.
func (s *Survey) WithCellTypes(typed bool) (*Survey, map[string]*record.Type) {
	result, converted := &Survey{root: s.root, fields: s.fields}, map[string]*record.Type{}
	result.root.Fields = slices.Clone(s.root.Fields)
	for i, field := range s.root.Fields {
		if !field.Untyped {
			continue
		}
		column, t := *field, field.Cells.Type()
		switch others := field.Kinds(); {
		case typed && field.Cells == 0 && others != 0: // Only other formats have values for it.
			continue
		case typed && t != nil && others&^companions(t.Kind) == 0:
			converted[field.Name] = t
			column.Extent.add(&Extent{
				Inexact:         field.Cells&cell.LargeInteger != 0,
				FinerThanMicros: field.Cells&cell.FinerThanMicros != 0, BeyondNanos: field.Cells&cell.BeyondNanos != 0,
			})
		default:
			t = &record.Type{Kind: record.String}
		}
		column.Types = slices.Clone(column.Types)
		column.declare(t)
		result.root.Fields[i] = &column
	}
	return result, converted
}

// companions returns the kinds that can share a column with kind, and not turn it into text.
func companions(kind record.Kind) Kinds {
	if numbers := Integers | Fractions; numbers.Has(kind) {
		return numbers
	}
	return KindsOf(kind)
}

// seeCells is Survey.Bytes for a Vector of cells.
func (s *Shape) seeCells(v *record.Vector) {
	s.Values += int64(v.Count())
	for i := 0; i < len(v.Ends) && !s.Cells.IsText(); i++ {
		s.Cells.See(v.BytesAt(i))
	}
}
