package calendar

import "strings"

// Legacy tells which of a file's values were counted as Java's old classes count. The zero value says none.
type Legacy struct {
	// Dates need Date.
	Dates bool
	// Instants and Int96s, unless nil, are the zones whose Instant mends timestamps in UTC and Parquet's INT96.
	Instants, Int96s *Zone
}

// A Writer is a program that a file's schema gives away, where its metadata may name none.
type Writer int

// The writers that used Java's old classes before they began to sign their files.
const (
	Other Writer = iota
	Spark
	Hive
)

// Find reads the keys that Spark and Hive leave in the metadata of a Parquet or Avro file.
func Find(metadata map[string][]byte, writer Writer) Legacy {
	_, bySpark := metadata["org.apache.spark.version"]
	_, byHive := metadata["writer.time.zone"]
	switch {
	case bySpark || writer == Spark && !byHive:
		return ofSpark(metadata)
	case byHive:
		return ofHive(metadata)
	case writer == Hive:
		return Legacy{Dates: true, Int96s: &Zone{}}
	}
	return Legacy{}
}

// ofSpark follows Spark's DataSourceUtils, which compares versions as text. Spark states none before 2.4.6.
func ofSpark(metadata map[string][]byte) (legacy Legacy) {
	version := string(metadata["org.apache.spark.version"])
	_, dateTimes := metadata["org.apache.spark.legacyDateTime"]
	_, int96s := metadata["org.apache.spark.legacyINT96"]
	zone := sparkZone(string(metadata["org.apache.spark.timeZone"]))
	if dateTimes || version < "3.0.0" {
		legacy.Dates, legacy.Instants = true, zone
	}
	if int96s || version < "3.1.0" {
		legacy.Int96s = zone
	}
	return legacy
}

// ofHive is for Hive 3.1.2 and later. A release that states its zone but no calendar wrote Gregorian dates.
// INT96 has Julian days in every release.
func ofHive(metadata map[string][]byte) Legacy {
	zone := &Zone{}
	if string(metadata["writer.zone.conversion.legacy"]) == "true" {
		zone = writerZone(string(metadata["writer.time.zone"]))
	}
	if string(metadata["writer.proleptic"]) == "false" { // Avro's key, which covers timestamps too.
		return Legacy{Dates: true, Instants: zone}
	}
	return Legacy{Dates: string(metadata["writer.date.proleptic"]) == "false", Int96s: zone}
}

// writerZone is java.util.TimeZone.getTimeZone, which gives UTC for an id that it does not know, such as +05:30.
func writerZone(id string) *Zone {
	if strings.HasPrefix(id, "GMT") || !fixedZone.MatchString(id) {
		if zone := LoadZone(id); zone != nil {
			return zone
		}
	}
	return &Zone{}
}
