package delta

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"tuskfs/vfs/dataset/tabletest"
)

func TestEveryVersionIsWhatSparkRead(t *testing.T) {
	tabletest.VerifyVersions(t, &Format, tabletest.Histories(t, "delta-*", "cases.tsv", "*.jsonl"), "delta-")
}

// numbers returns a Parquet file whose column N counts from 0.
func numbers(tb testing.TB, count int) string {
	rows := make([]struct{ N int32 }, count)
	for i := range rows {
		rows[i].N = int32(i)
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows); err != nil {
		tb.Fatal(err)
	}
	return file.String()
}

func commit(version int) string { return fmt.Sprintf("_delta_log/%020d.json", version) }

// create returns the actions that make a table with the column n, and a partition column p unless its type is empty.
func create(partitionType string) string {
	fields, partitions := `{"name":"n","type":"long"}`, ""
	if partitionType != "" {
		fields, partitions = fmt.Sprintf(`{"name":"p","type":%q},%s`, partitionType, fields), `"p"`
	}
	return fmt.Sprintf(`{"protocol":{"minReaderVersion":3,"readerFeatures":["deletionVectors"]}}
		{"metaData":{"schemaString":%q,"partitionColumns":[%s]}}`+"\n", `{"type":"struct","fields":[`+fields+`]}`, partitions)
}

func add(url, more string) string { return fmt.Sprintf(`{"add":{"path":%q%s}}`+"\n", url, more) }

func vectorOf(storage, text string, size, rows int64) string {
	return fmt.Sprintf(`,"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"sizeInBytes":%d,"cardinality":%d}`,
		storage, text, size, rows)
}

// protocolVector is the inline deletion vector that the protocol has as its example.
const protocolVector = "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"

func TestLogsWrittenByHand(t *testing.T) {
	const two = "{\"n\":0}\n{\"n\":1}\n"
	var undeleted string
	for n := range 30 {
		if !slices.Contains([]int{3, 4, 7, 11, 18, 29}, n) {
			undeleted += fmt.Sprintf("{\"n\":%d}\n", n)
		}
	}
	size := fmt.Sprint(`,"size":`, len(numbers(t, 2)))
	partition := func(kind, value string) string {
		return create(kind) + add("a b", `,"partitionValues":{"P":`+value+`}`)
	}
	rowsWith := func(value string) string { return strings.ReplaceAll(two, "{", `{"p":`+value+",") }
	for name, c := range map[string]struct{ log, rows, cause string }{
		"no files":          {log: create("")},
		"saved on Windows":  {log: "\ufeff" + strings.ReplaceAll(create("")+"\n"+add("a%20b", ""), "\n", "\r\n"), rows: two},
		"removed":           {log: create("") + add("a%20b", "") + `{"remove":{"path":"a b"}}`},
		"absolute":          {log: create("") + add("hdfs://old:8020/warehouse/t/a%20b", size), rows: two},
		"inline vector":     {log: create("") + add("thirty", vectorOf("i", protocolVector, 40, 6)), rows: undeleted},
		"null partition":    {log: partition("date", `""`), rows: rowsWith("null")},
		"decimal partition": {log: partition("decimal(5,2)", `"1.5"`), rows: rowsWith("1.50")},
		"unknown zone":      {log: partition("timestamp", `"2024-01-01 10:00:00"`), rows: rowsWith(`"2024-01-01T10:00:00"`)},

		"bad partition":  {log: partition("integer", `"x"`), cause: `"x" is not a value of type int32`},
		"unknown type":   {log: create("geometry(OGC:CRS84)"), cause: "geometry"},
		"absurd decimal": {log: create("decimal(2000000000,1)"), cause: "decimal(2000000000,1)"},
		"feature":        {log: strings.Replace(create(""), "deletionVectors", "catalogManaged", 1), cause: "catalogManaged"},
		"reader":         {log: strings.Replace(create(""), ":3", ":4", 1), cause: "reader version 4"},
		"no schema":      {log: add("thirty", ""), cause: "no schema"},
		"cut short":      {log: create("") + `{"add":{"path":"thi`, cause: "line 3"},
		"vacuumed":       {log: create("") + add("gone", ""), cause: "it needs gone, but it is missing"},
		"emptied":        {log: create("") + add("empty", ""), cause: "is empty"},
		"twice":          {log: create("") + add("thirty", "") + add("./thirty", ""), cause: "twice"},
		"above":          {log: create("") + add("../secret", ""), cause: "outside"},
		"escaped above":  {log: create("") + add("x/%2E%2E/%2E%2E/secret", ""), cause: "outside"},
		"shallow clone":  {log: create("") + add("file:///source/part", size), cause: "outside"},
		"another's size": {log: create("") + add("file:///source/thirty", size), cause: "outside"},
		"vector above":   {log: create("") + add("thirty", vectorOf("u", "../^-aqEH.-t@S}K{vb[*k^", 40, 6)), cause: "outside"},
		"absurd vector":  {log: create("") + add("thirty", vectorOf("p", "thirty", 1<<60, 6)), cause: "cannot take"},
		"not a vector":   {log: create("") + add("thirty", vectorOf("p", "thirty", 40, 6)), cause: "checksum"},
		"miscounted":     {log: create("") + add("thirty", vectorOf("i", protocolVector, 40, 7)), cause: "states 7"},
		"another's rows": {log: create("") + add("a b", vectorOf("i", protocolVector, 40, 6)), cause: "there are 2 rows"},
	} {
		dir := tabletest.Write(t, t.TempDir(), "secret", numbers(t, 2), "t/a b", numbers(t, 2), "t/thirty", numbers(t, 30),
			"t/empty", "", "t/"+commit(0), c.log)
		want := tabletest.Case{View: name, Check: "exact", Want: c.rows}
		if c.cause != "" {
			want.Check, want.Want = "error", c.cause
		}
		got, err := tabletest.Rows(t.Context(), &Format, filepath.Join(dir, "t"), "")
		want.Verify(t, got, err)
	}
}

func TestAVersionNeedsAllItsCommits(t *testing.T) {
	dir := tabletest.Write(t, t.TempDir(), "a", numbers(t, 1), commit(0), create("")+add("a", ""), commit(2), "",
		"_delta_log/00000000000000000002.checkpoint.0000000001.9999999999.parquet", "one part of too many",
		"_delta_log/00000000000000000002.checkpoint.parquet", "")
	for version, want := range map[string]tabletest.Case{
		"0": {Check: "exact", Want: "{\"n\":0}\n"},
		"":  {Check: "error", Want: "version 2 needs commit 1"},
		"3": {Check: "error", Want: "the newest is 2"},
	} {
		got, err := tabletest.Rows(t.Context(), &Format, dir, version)
		want.Verify(t, got, err)
	}
}

func FuzzCommit(f *testing.F) {
	log := create("decimal(5,2)") + add("thirty", `,"partitionValues":{"p":"1.5"},"stats":"{\"minValues\":{\"n\":0}}"`+
		vectorOf("i", protocolVector, 40, 6))
	tabletest.Fuzz(f, &Format, tabletest.Write(f, f.TempDir(), "thirty", numbers(f, 30), commit(0), log), commit(0))
}

func FuzzCheckpoint(f *testing.F) {
	dir := filepath.Join(tabletest.Histories(f, "delta-0"), "delta-0")
	tabletest.Fuzz(f, &Format, dir, "_delta_log/*20.checkpoint.*", "_delta_log/_sidecars/*20.checkpoint.*")
}
