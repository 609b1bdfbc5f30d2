package avro

import (
	"cmp"
	"math"
	"strings"

	"github.com/google/uuid"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/calendar"
	"tuskfs/decoders/record"
)

const (
	uuidSize     = 16
	uuidTextSize = 36
	durationSize = 12
	// maxDecimal is the most bytes of a decimal, whose digits take more than linear time to find.
	maxDecimal = 64 << 10
)

// annotate applies the schema's logical type to n, a new node of the given Avro type.
// As the specification asks, an unknown or invalid logical type is ignored.
func (n *node) annotate(kind string, schema object) {
	logical, _ := schema["logicalType"].(string)
	switch kind + " " + logical {
	case "int date":
		n.op, n.typ = opIntCalendar, &record.Type{Kind: record.Date}
	case "int time-millis":
		n.op, n.typ = opIntCalendar, &record.Type{Kind: record.Time, PerSecond: 1e3}
	case "long time-micros":
		n.op, n.typ = opLongCalendar, &record.Type{Kind: record.Time, PerSecond: 1e6}
	case "long timestamp-millis", "long local-timestamp-millis":
		n.timestamp(logical, 1e3)
	case "long timestamp-micros", "long local-timestamp-micros":
		n.timestamp(logical, 1e6)
	case "long timestamp-nanos", "long local-timestamp-nanos":
		n.timestamp(logical, 1e9)
	case "bytes decimal":
		n.decimal(opBytesDecimal, schema, math.Inf(1))
	case "fixed decimal":
		n.decimal(opFixedDecimal, schema, float64(8*n.size-1)*math.Log10(2))
	case "bytes big-decimal":
		n.op, n.typ = opBigDecimal, &record.Type{Kind: record.Decimal}
	case "string uuid":
		n.op, n.typ = opStringUUID, &record.Type{Kind: record.UUID}
	case "fixed uuid":
		if n.size == uuidSize {
			n.op, n.typ = opFixedUUID, &record.Type{Kind: record.UUID}
		}
	case "fixed duration":
		if n.size == durationSize {
			n.op, n.typ = opDuration, durationType()
		}
	}
}

func (n *node) timestamp(logical string, perSecond int64) {
	utc := !strings.HasPrefix(logical, "local-")
	n.op, n.typ = opLongCalendar, &record.Type{Kind: record.Timestamp, PerSecond: perSecond, UTC: utc}
}

// findLegacy tells how the file's writer counted days. Spark before 2.4.6 is known only by the name of its record.
func findLegacy(metadata map[string][]byte, schema any) calendar.Legacy {
	if root, _ := schema.(object); root["name"] == "topLevelRecord" {
		return calendar.Find(metadata, calendar.Spark)
	}
	return calendar.Find(metadata, calendar.Other)
}

// rebase makes a date or an instant that was stored in Java's old calendar read as the one that the writer was given.
func (n *node) rebase(legacy calendar.Legacy) {
	switch t := n.typ; {
	case t.Kind == record.Date && legacy.Dates:
		n.op = opLegacyDate
	case t.UTC && t.PerSecond < 1e9 && legacy.Instants != nil:
		n.op, n.zone = opLegacyInstant, legacy.Instants
	}
}

func (n *node) decimal(op op, schema object, maxPrecision float64) {
	precision, validPrecision := natural(schema["precision"])
	scale, validScale := natural(cmp.Or(schema["scale"], any(0.0)))
	if validPrecision && validScale && max(scale, 1) <= precision && float64(precision) <= maxPrecision {
		n.op, n.typ = op, &record.Type{Kind: record.Decimal, Precision: precision, Scale: scale}
	}
}

func durationType() *record.Type {
	t, part := &record.Type{Kind: record.Struct}, &record.Type{Kind: record.Uint, Bits: 32}
	for _, name := range []string{"months", "days", "milliseconds"} {
		t.Fields = append(t.Fields, record.Field{Name: record.NewName(name), Type: part})
	}
	return t
}

func (d *decoder) logical(n *node) {
	switch n.op {
	case opIntCalendar:
		d.sink.Logical(n.typ, record.Logical{Int: d.int()})
	case opLongCalendar:
		d.sink.Logical(n.typ, record.Logical{Int: d.long()})
	case opLegacyDate:
		d.sink.Logical(n.typ, record.Logical{Int: calendar.Date(d.int())})
	case opLegacyInstant:
		d.sink.Logical(n.typ, record.Logical{Int: n.zone.Instant(d.long(), n.typ.PerSecond)})
	case opBytesDecimal:
		d.decimal(d.bytes(), n.typ)
	case opFixedDecimal:
		d.decimal(d.take(n.size), n.typ)
	case opBigDecimal:
		d.bigDecimal(d.bytes())
	case opStringUUID:
		d.textUUID(d.bytes(), n.typ)
	case opFixedUUID:
		d.sink.Logical(n.typ, record.Logical{Data: d.take(uuidSize)})
	default:
		d.duration(n.typ)
	}
}

func (d *decoder) decimal(unscaled []byte, t *record.Type) {
	if len(unscaled) > maxDecimal {
		d.fail(format.ErrLimit, "a decimal takes %d bytes, and the limit is 64 KiB", len(unscaled))
		unscaled = nil
	}
	d.sink.Logical(t, record.Logical{Data: unscaled})
}

// bigDecimal takes bytes that hold the unscaled value, as Avro bytes, and then the scale.
func (d *decoder) bigDecimal(b []byte) {
	inner := input{buf: b}
	unscaled, scale := inner.bytes(), inner.int()
	if inner.err != nil || !inner.ended() {
		d.fail(format.ErrMalformed, "a big-decimal is not a number and a scale")
	}
	if d.scaled == nil || d.scaled.Scale != int(scale) {
		d.scaled = &record.Type{Kind: record.Decimal, Scale: int(scale)}
	}
	d.decimal(unscaled, d.scaled)
}

// textUUID keeps text that is no UUID as it is: most writers do not check.
func (d *decoder) textUUID(text []byte, t *record.Type) {
	if id, err := uuid.ParseBytes(text); err == nil && len(text) == uuidTextSize {
		d.id = id
		d.sink.Logical(t, record.Logical{Data: d.id[:]})
	} else {
		d.sink.Bytes(text)
	}
}

func (d *decoder) duration(t *record.Type) {
	d.sink.BeginStruct()
	for _, part := range t.Fields {
		d.sink.Field(part.Name)
		d.sink.Uint(uint64(d.uint32()))
	}
	d.sink.EndStruct()
}
