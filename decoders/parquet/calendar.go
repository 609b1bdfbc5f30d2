package parquet

import (
	"strings"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/internal/calendar"
	"tuskfs/decoders/record"
)

// sparkSchemaKey is the metadata key of the schema in Spark's own terms, which every release of Spark writes.
const sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

// findLegacy tells how the file's writer counted days.
func (f *footer) findLegacy(metadata map[string][]byte) calendar.Legacy {
	writer := calendar.Other
	if strings.HasPrefix(f.CreatedBy, "parquet-mr") { // Other writers copy Spark's key from the files that they read.
		if _, bySpark := metadata[sparkSchemaKey]; bySpark {
			writer = calendar.Spark
		} else if f.Schema[0].Name == "hive_schema" {
			writer = calendar.Hive
		}
	}
	return calendar.Find(metadata, writer)
}

// rebase makes dates and instants that were stored in Java's old calendar read as those that the writer was given.
func (l *leaf) rebase(legacy calendar.Legacy) {
	switch t := l.typ; {
	case t.Kind == record.Date && legacy.Dates:
		l.mend = calendar.Date
	case t.UTC && l.physical == spec.Int96 && legacy.Int96s != nil:
		l.mend = func(seconds int64) int64 { return legacy.Int96s.Instant(seconds, 1) }
	case t.UTC && l.physical == spec.Int64 && t.PerSecond < 1e9 && legacy.Instants != nil:
		l.mend = func(units int64) int64 { return legacy.Instants.Instant(units, t.PerSecond) }
	default:
		return
	}
	convert := l.convert
	l.convert = func(dst *record.Vector, plain []byte) {
		old := len(dst.Ints)
		convert(dst, plain)
		l.mendAll(dst.Ints[old:])
	}
}

// mendAll rebases values that were just decoded, if the leaf needs that.
func (l *leaf) mendAll(values []int64) {
	if l.mend == nil {
		return
	}
	for i, value := range values {
		if value < 0 {
			values[i] = l.mend(value)
		}
	}
}
