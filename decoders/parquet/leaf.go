package parquet

import (
	"fmt"
	"time"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A cost is about the bytes that something takes, decoded or rendered.
const (
	valueCost   = 8
	punctuation = 4
)

// A leaf is a column of the schema.
type leaf struct {
	*element
	// index is its position among a row group's chunks.
	index          int
	maxRep, maxDef uint32
	physical       spec.Type
	// width is the size of a plain value, or 0 for booleans and byte arrays.
	width int
	typ   *record.Type
	// convert appends plain values of that width.
	convert converter
	// mask keeps the bits of an INT32 that count. Writers may extend the sign of a narrow unsigned number.
	mask int64
	// mend, if set, turns a negative date or timestamp of Java's old calendar into the one that is read.
	mend func(int64) int64
	// The cost of each row and of each entry, apart from the bytes of its value.
	rowCost, entryCost int
}

func (s *schema) newLeaf(e *element, at levels) *leaf {
	l := &leaf{element: e, index: len(s.leaves), maxRep: at.rep, maxDef: at.def, physical: e.Type.V, mask: -1}
	s.leaves = append(s.leaves, l)
	switch {
	case l.physical < spec.Boolean || l.physical > spec.FixedLenByteArray:
		s.fail(e, format.ErrUnsupported, fmt.Sprintf("has the unknown physical type %d", l.physical))
	case l.physical == spec.FixedLenByteArray && e.TypeLength.V <= 0:
		s.fail(e, format.ErrMalformed, "has no positive length")
	}
	l.setPhysicalType()
	l.setLogicalType()
	l.rebase(s.legacy)
	l.entryCost = valueCost + min(max(l.typ.Scale, -l.typ.Scale), 1<<14)
	return l
}

func (l *leaf) setPhysicalType() {
	switch l.physical {
	case spec.Boolean:
		l.typ = &record.Type{Kind: record.Bool}
	case spec.Int32:
		l.width, l.convert, l.typ = 4, l.appendInt32s, &record.Type{Kind: record.Int, Bits: 32}
	case spec.Int64:
		l.width, l.convert, l.typ = 8, appendInt64s, &record.Type{Kind: record.Int, Bits: 64}
	case spec.Int96:
		l.width, l.convert, l.typ = 12, appendInt96s, &record.Type{Kind: record.Timestamp, PerSecond: 1, UTC: true}
	case spec.Float:
		l.width, l.convert, l.typ = 4, appendFloat32s, &record.Type{Kind: record.Float32}
	case spec.Double:
		l.width, l.convert, l.typ = 8, appendFloat64s, &record.Type{Kind: record.Float64}
	case spec.FixedLenByteArray:
		l.width = int(l.TypeLength.V)
		l.convert, l.typ = fixedBytes(l.width), &record.Type{Kind: record.Bytes}
	default:
		l.typ = &record.Type{Kind: record.Bytes}
	}
}

// setLogicalType applies the annotation. One that is unknown or does not fit leaves the physical type.
func (l *leaf) setLogicalType() {
	annotation := l.annotation()
	if _, isNull := annotation.(*spec.NullType); isNull && l.maxDef > 0 {
		l.typ = &record.Type{Kind: record.Null}
		return
	}
	switch l.typ.Kind {
	case record.Int:
		l.annotateInteger(annotation)
	case record.Bytes:
		l.annotateBytes(annotation)
	}
}

func (l *leaf) annotateInteger(annotation fmt.Stringer) {
	switch a := annotation.(type) {
	case *spec.IntType:
		if l.physical == spec.Int32 && (a.BitWidth == 8 || a.BitWidth == 16) {
			l.typ.Bits = int(a.BitWidth)
		}
		if !a.IsSigned {
			l.typ.Kind, l.mask = record.Uint, 1<<l.typ.Bits-1
		}
	case *spec.DecimalType:
		l.typ = decimalType(a)
	case *spec.DateType:
		if l.physical == spec.Int32 {
			l.typ = &record.Type{Kind: record.Date}
		}
	case *spec.TimeType:
		if a.Unit.Value != nil {
			l.typ = &record.Type{Kind: record.Time, PerSecond: perSecond(a.Unit)}
		}
	case *spec.TimestampType:
		if a.Unit.Value != nil {
			l.typ = &record.Type{Kind: record.Timestamp, PerSecond: perSecond(a.Unit), UTC: a.IsAdjustedToUTC}
		}
	}
}

func (l *leaf) annotateBytes(annotation fmt.Stringer) {
	switch a := annotation.(type) {
	case *spec.StringType, *spec.EnumType, *spec.JsonType:
		l.typ.Kind = record.String
	case *spec.DecimalType:
		if l.typ = decimalType(a); l.width > 0 && l.width <= 8 {
			l.convert = bigEndianInts(l.width)
		}
	case *spec.UUIDType:
		if l.width == 16 {
			l.typ.Kind = record.UUID
		}
	case *spec.Float16Type:
		if l.width == 2 {
			l.typ.Kind, l.convert = record.Float32, appendFloat16s
		}
	case *spec.TimestampType:
		if l.width == 12 && a.Unit.Value != nil {
			l.typ = &record.Type{Kind: record.Timestamp, PerSecond: 1, UTC: a.IsAdjustedToUTC}
			l.convert = wideTimestamps(perSecond(a.Unit))
		}
	case intervalType:
		if l.width == 12 {
			l.typ.Kind, l.convert = record.String, appendIntervals
		}
	}
}

func decimalType(t *spec.DecimalType) *record.Type {
	return &record.Type{Kind: record.Decimal, Precision: int(t.Precision), Scale: int(t.Scale)}
}

func perSecond(unit spec.TimeUnit) int64 { return int64(time.Second / unit.Value.Duration()) }

// blame adds the column's name to damage.
func (l *leaf) blame(damage *format.Error) error {
	damage.Cause = fmt.Sprintf("column %q: %s", l.path(), damage.Cause)
	return damage
}
