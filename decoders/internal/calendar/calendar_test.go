package calendar

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"strings"
	"testing"
	"time"

	"tuskfs/decoders/formattest"
)

// TestSparksTable compares Instant with the table by which Spark rebases each zone's timestamps.
func TestSparksTable(t *testing.T) {
	const findJar = `import importlib.util as u, pathlib
print(*pathlib.Path(u.find_spec("pyspark").origin).parent.glob("jars/spark-sql-api*.jar"))`
	path := strings.TrimSpace(string(formattest.Output(t, formattest.Python(t), "-c", findJar)))
	jar := formattest.Must(zip.OpenReader(path))
	defer jar.Close()
	var table []struct {
		TZ              string
		Switches, Diffs []int64
	}
	if err := json.Unmarshal(formattest.Must(fs.ReadFile(jar, "julian-gregorian-rebase-micros.json")), &table); err != nil {
		t.Fatal(err)
	}
	if len(table) < 500 {
		t.Fatalf("the table has %d zones", len(table))
	}
	for _, want := range table {
		zone := sparkZone(want.TZ)
		if strings.HasPrefix(want.TZ, "SystemV/") { // IANA does not list these.
			continue
		}
		for i, start := range want.Switches[:len(want.Switches)-1] {
			end := want.Switches[i+1] - 1
			for _, stored := range []int64{start, (start + end) / 2, end} {
				if diff := zone.Instant(stored, 1) - stored; diff != want.Diffs[i] {
					t.Fatalf("%s at %v moves by %d s, want %d", want.TZ, time.Unix(stored, 0).UTC(), diff, want.Diffs[i])
				}
			}
		}
	}
}

func TestFind(t *testing.T) {
	const version, zone = "org.apache.spark.version=", " org.apache.spark.timeZone="
	for _, test := range []struct {
		writer         Writer
		metadata, want string
	}{
		{Other, "", ""},
		{Spark, "", "dates instants int96s"},
		{Other, version + "2.4.8", "dates instants int96s"},
		{Spark, version + "3.0.1", "int96s"},
		{Spark, version + "3.1.0", ""},
		{Spark, version + "3.5.0 org.apache.spark.legacyINT96=" + zone + "Asia/Tokyo", "int96s"},
		{Spark, version + "4.1.2 org.apache.spark.legacyDateTime=" + zone + "+05:30", "dates instants"},
		{Hive, "", "dates int96s"},
		{Hive, "writer.time.zone=UTC", "int96s"},
		{Hive, "writer.time.zone=UTC writer.date.proleptic=false", "dates int96s"},
		{Hive, "writer.time.zone=UTC writer.date.proleptic=true", "int96s"},
		{Other, "writer.time.zone=UTC writer.proleptic=false", "dates instants"},
	} {
		metadata := map[string][]byte{}
		for pair := range strings.FieldsSeq(test.metadata) {
			key, value, _ := strings.Cut(pair, "=")
			metadata[key] = []byte(value)
		}
		legacy := Find(metadata, test.writer)
		got := map[string]bool{"dates": legacy.Dates, "instants": legacy.Instants != nil, "int96s": legacy.Int96s != nil}
		for what, isLegacy := range got {
			if isLegacy != strings.Contains(test.want, what) {
				t.Errorf("writer %d with %q: legacy %s is %v", test.writer, test.metadata, what, isLegacy)
			}
		}
	}
}
