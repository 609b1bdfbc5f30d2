package shape

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"tuskfs/decoders/record"
)

// Kinds is a set, with one bit for each record.Kind.
type Kinds uint32

// The classes of kinds.
const (
	Integers   Kinds = 1<<record.Int | 1<<record.Uint
	Fractions  Kinds = 1<<record.Float32 | 1<<record.Float64 | 1<<record.Decimal | 1<<record.Number
	Texts      Kinds = 1<<record.String | 1<<record.Bytes
	quotedText Kinds = Texts | 1<<record.UUID | 1<<record.Date | 1<<record.Time | 1<<record.Timestamp
	Containers Kinds = 1<<record.List | 1<<record.Struct | 1<<record.Map
	// Recursion stands for a type that holds itself.
	Recursion Kinds = 1 << 31
)

// KindsOf returns the set of the given kinds.
func KindsOf(kinds ...record.Kind) (set Kinds) {
	for _, kind := range kinds {
		set |= 1 << kind
	}
	return set
}

// Has tells whether kind is in the set.
func (s Kinds) Has(kind record.Kind) bool { return s&(1<<kind) != 0 }

// Mixed tells whether the kinds come out as several types of JSON value.
func (s Kinds) Mixed() bool {
	for _, class := range []Kinds{Integers | Fractions, quotedText} {
		if s&class != 0 {
			return s&^class != 0
		}
	}
	return s&(s-1) != 0
}

// Reaches tells whether t has one of the sought kinds, looking inside unions and the kinds in through.
func Reaches(t *record.Type, sought, through Kinds) bool {
	unfinished := map[*record.Type]bool{}
	var visit func(*record.Type) bool
	visit = func(t *record.Type) bool {
		if inside, seen := unfinished[t]; t == nil || seen {
			return inside && sought&Recursion != 0
		}
		if sought.Has(t.Kind) || t.Kind != record.Union && !through.Has(t.Kind) {
			return sought.Has(t.Kind)
		}
		unfinished[t] = true
		found := visit(t.Key) || visit(t.Elem)
		for _, field := range t.Fields {
			found = found || visit(field.Type)
		}
		unfinished[t] = false
		return found
	}
	return visit(t)
}

// TypeName returns the name of a type without its parts, as in int32 or timestamp(us,UTC).
func TypeName(t *record.Type) string {
	name := [...]string{
		record.Null: "null", record.Bool: "bool", record.Int: "int", record.Uint: "uint",
		record.Float32: "float32", record.Float64: "float64", record.Decimal: "decimal", record.String: "string",
		record.Bytes: "bytes", record.UUID: "uuid", record.Date: "date", record.Time: "time",
		record.Timestamp: "timestamp", record.List: "list", record.Struct: "struct", record.Map: "map",
		record.Number: "number",
	}[t.Kind]
	unit := map[int64]string{1e3: "ms", 1e6: "us", 1e9: "ns"}[t.PerSecond]
	switch {
	case Integers.Has(t.Kind):
		return name + strconv.Itoa(cmp.Or(t.Bits, 64))
	case t.Kind == record.Decimal && t.Precision > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind != record.Time && t.Kind != record.Timestamp:
		return name
	case t.PerSecond == 1:
		// Such a Vector carries its nanoseconds apart.
		unit = "ns"
	}
	if t.UTC && t.Kind == record.Timestamp {
		unit = strings.TrimPrefix(unit+",UTC", ",")
	}
	if unit == "" {
		return name
	}
	return name + "(" + unit + ")"
}
