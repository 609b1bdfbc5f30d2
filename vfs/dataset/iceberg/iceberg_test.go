package iceberg

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"tuskfs/decoders/formattest"
	"tuskfs/vfs/dataset/table"
	"tuskfs/vfs/dataset/tabletest"
)

func TestEveryVersionIsWhatSparkRead(t *testing.T) {
	tabletest.VerifyVersions(t, &Format, tabletest.Histories(t, "iceberg-*", "cases.tsv", "*.jsonl"), "iceberg-")
}

// A listed is an entry of a manifest that a test writes.
type listed struct {
	Status   int32  `parquet:"status"`
	Sequence *int64 `parquet:"sequence_number"`
	File     struct {
		Content  int32   `parquet:"content"`
		Path     string  `parquet:"file_path"`
		Compared []int32 `parquet:"equality_ids,list"`
	} `parquet:"data_file"`
}

func list(name string, content int32, sequence int64, compared ...int32) (e listed) {
	e.Sequence, e.File.Content, e.File.Path, e.File.Compared = &sequence, content, "hdfs://other/t/"+name, compared
	return e
}

// encode writes Parquet, which the reader takes for a manifest as it takes Avro.
func encode[T any](tb testing.TB, rows ...T) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows); err != nil {
		tb.Fatal(err)
	}
	return file.String()
}

type (
	row struct {
		N   int32   `parquet:"n,id(1)"`
		Old *string `parquet:"old,id(2)"`
	}
	position struct {
		Path string `parquet:"file_path,id(2147483546)"`
		Pos  int64  `parquet:"pos,id(2147483545)"`
	}
)

// metadataWith returns a table that has dropped the column old, and has the given fields after n.
func metadataWith(fields string) string {
	return `{"format-version":3, "location":"hdfs://nn:8020/t/", "current-schema-id":1, "schemas":[
		{"schema-id":0, "fields":[{"id":1,"name":"n","type":"int"}, {"id":2,"name":"old","type":"string"}]},
		{"schema-id":1, "fields":[{"id":1,"name":"n","type":"long"}` + fields + `]}],
		"current-snapshot-id":9, "snapshots":[{"snapshot-id":9, "manifests":["hdfs://nn:8020/t/metadata/m"]}]}`
}

// newTable writes a table whose file data has the rows 0, 1 and 2.
func newTable(tb testing.TB, metadata string, entries ...listed) string {
	dir := tabletest.Write(tb, tb.TempDir(), "secret", encode(tb, row{}))
	return tabletest.Write(tb, filepath.Join(dir, "t"), "metadata/v1.metadata.json", metadata, "metadata/"+hintFile, "1",
		"metadata/m", encode(tb, entries...),
		"data", encode(tb, row{0, new("a")}, row{1, nil}, row{2, new("b")}),
		"imported", encode(tb, struct{ Number int32 }{5}),
		"equal", encode(tb, row{2, nil}),
		"positions", encode(tb, position{"hdfs://other/t/data", 0}, position{"hdfs://other/t/another", 1}))
}

func expect(t *testing.T, dir, version, name, rows, cause string) {
	t.Helper()
	want := tabletest.Case{View: name, Check: "exact", Want: strings.ReplaceAll(rows, "} ", "}\n")}
	if cause != "" {
		want.Check, want.Want = "error", cause
	}
	got, err := tabletest.Rows(t.Context(), &Format, dir, version)
	want.Verify(t, got, err)
}

const allRows = `{"n":0} {"n":1} {"n":2} `

func TestWhichDeletesApply(t *testing.T) {
	for name, c := range map[string]struct {
		deletes     listed
		rows, cause string
	}{
		"positions of the same commit": {deletes: list("positions", positionContent, 5), rows: `{"n":1} {"n":2} `},
		"older positions":              {deletes: list("positions", positionContent, 4), rows: allRows},
		"equal in the same commit":     {deletes: list("equal", equalityContent, 5, 1), rows: allRows},
		"equal since widened":          {deletes: list("equal", equalityContent, 6, 1), rows: `{"n":0} {"n":1} `},
		"null in a dropped column":     {deletes: list("equal", equalityContent, 6, 2), rows: `{"n":0} {"n":2} `},
		"equal in only one of two":     {deletes: list("equal", equalityContent, 6, 1, 2), rows: allRows},
		"nothing to compare":           {deletes: list("equal", equalityContent, 6), cause: "no fields"},
		"an unknown field":             {deletes: list("equal", equalityContent, 6, 77), cause: "field 77"},
		"without the field":            {deletes: list("positions", equalityContent, 6, 1), cause: `lacks column "n"`},
		"without positions":            {deletes: list("equal", positionContent, 6), cause: "no position"},
		"an unknown kind":              {deletes: list("equal", 3, 6), cause: "content type 3"},
		"missing":                      {deletes: list("gone", positionContent, 6), cause: "it needs gone"},
		"above":                        {deletes: list("../secret", dataContent, 6), cause: "outside"},
	} {
		expect(t, newTable(t, metadataWith(""), list("data", dataContent, 5), c.deletes), "", name, c.rows, c.cause)
	}
}

func TestMetadataWrittenByHand(t *testing.T) {
	plain := metadataWith("")
	changed := func(from, to string) string { return strings.Replace(plain, from, to, 1) }
	mapping := string(formattest.Must(json.Marshal(`[{"field-id":1,"names":["n","Number"]}]`)))
	for name, c := range map[string]struct{ metadata, file, rows, cause string }{
		"never written":   {metadata: changed(`-id":9`, `-id":-1`)},
		"name mapping":    {changed(`{`, `{"properties":{"schema.name-mapping.default":`+mapping+`},`), "imported", `{"n":5} `, ""},
		"no name mapping": {plain, "imported", "", "no name mapping"},
		"version 4":       {metadata: changed(":3", ":4"), cause: "format version 4"},
		"encrypted":       {metadata: changed(`"manifests"`, `"key-id":"k","manifests"`), cause: "encrypted"},
		"lost snapshot":   {metadata: changed(`-id":9`, `-id":8`), cause: "snapshot 8"},
		"a longer name":   {metadata: changed("t/metadata/m", "t2/metadata/m"), cause: "outside its location"},
		"manifest twice":  {metadata: changed(`"]}]}`, `","/t/metadata/m"]}]}`), cause: "twice"},
		"unknown type":    {metadata: changed(`"long"`, `"interval"`), cause: `"interval"`},
	} {
		expect(t, newTable(t, c.metadata, list(cmp.Or(c.file, "data"), dataContent, 1)), "", name, c.rows, c.cause)
	}
}

const pointType = `{"type":"struct","fields":[{"id":4,"name":"x","type":"int","initial-default":7},{"id":5,"name":"y","type":"int"}]}`

func TestDefaults(t *testing.T) {
	for _, c := range [][3]string{
		{`"long"`, `9007199254740993`, `9007199254740993`},
		{`"boolean"`, `true`, `true`},
		{`"decimal(9, 2)"`, `"14.20"`, `14.20`},
		{`"timestamptz"`, `"2017-11-16T22:31:08.123456+00:00"`, `"2017-11-16T22:31:08.123456Z"`},
		{`"uuid"`, `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`, `"f79c3e09-677c-4bbd-a479-3f349cb785e7"`},
		{`"fixed[2]"`, `"00FF"`, `{"b64":"AP8="}`},
		{`"variant"`, `null`, `null`},
		{`"unknown"`, `null`, `null`},
		{`{"type":"list","element":"float"}`, `[1,null]`, `[1.0,null]`},
		{`{"type":"map","key":"date","value":"string"}`, `{"keys":["2020-01-01"],"values":["a"]}`, `{"2020-01-01":"a"}`},
		{pointType, `{}`, `{"x":7,"y":null}`},
		{pointType, `{"5":1}`, `{"x":7,"y":1}`},
	} {
		metadata := metadataWith(fmt.Sprintf(`,{"id":3,"name":"d","type":%s,"initial-default":%s}`, c[0], c[1]))
		expect(t, newTable(t, metadata, list("equal", dataContent, 1)), "", c[0], `{"n":2,"d":`+c[2]+"}\n", "")
	}
}

func TestWhichMetadataFileIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		// The table has rows only in the first of the files.
		files, hint, version, cause string
	}{
		"hinted":            {files: "v2.metadata.json v1.metadata.json", hint: "\ufeff2\r\n"},
		"a late hint":       {files: "v3.metadata.json v2.metadata.json v1.metadata.json v5.metadata.json", hint: "1"},
		"between two hints": {files: "v2.metadata.json v1.metadata.json 9f-version-hint.temp"},
		"hinted by name":    {files: "00001-a.metadata.json 00001-b.metadata.json 00002-c.metadata.json", hint: "00001-a"},
		"hinted by number":  {files: "00001-a.metadata.json 00002-c.metadata.json", hint: "1"},
		"chosen":            {files: "00009-a.metadata.json 00010-b.metadata.json", version: "9"},
		"latest":            {files: "v10.metadata.json v9.metadata.json", version: table.Latest},
		"no hint":           {files: "00009-a.metadata.json 00010-b.metadata.json", cause: "@version=10"},
		"a bad hint":        {files: "v1.metadata.json", hint: "../v1", cause: "none of its versions"},
		"two of a number":   {files: "00001-a.metadata.json 00001-b.metadata.json", version: "1", cause: "2 metadata files"},
		"no such version":   {files: "v1.metadata.json", version: "2", cause: "the newest is 1"},
	} {
		dir, content := newTable(t, "", list("data", dataContent, 1)), metadataWith("")
		for _, stale := range []string{hintFile, "v1.metadata.json"} {
			if err := os.Remove(filepath.Join(dir, metadataFolder, stale)); err != nil {
				t.Fatal(err)
			}
		}
		for file := range strings.FieldsSeq(c.files) {
			tabletest.Write(t, dir, "metadata/"+file, content)
			content = "not this one"
		}
		if c.hint != "" {
			tabletest.Write(t, dir, "metadata/"+hintFile, c.hint)
		}
		expect(t, dir, c.version, name, allRows, c.cause)
	}
}

func FuzzMetadata(f *testing.F) {
	metadata := metadataWith(`,{"id":3,"name":"d","initial-default":{"5":1},"type":` + pointType + `}`)
	dir := newTable(f, metadata, list("data", dataContent, 1), list("equal", equalityContent, 2, 1, 2),
		list("positions", positionContent, 2))
	tabletest.Fuzz(f, &Format, dir, "metadata/*", "equal", "positions")
}

func FuzzManifests(f *testing.F) {
	tabletest.Fuzz(f, &Format, filepath.Join(tabletest.Histories(f, "iceberg-0"), "iceberg-0"), "metadata/*-m1.avro")
}
