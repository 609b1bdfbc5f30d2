package encoders_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

func compactSchema(t *testing.T, schema *record.Type, text string) string {
	t.Helper()
	survey := shape.NewSurvey(schema)
	if (Options{Output: Schema}).NeedsSurvey(schema) {
		must(t, records(text)(survey))
	}
	described, err := schemaJSON(survey)
	must(t, err)
	var compact bytes.Buffer
	must(t, json.Compact(&compact, described))
	return compact.String()
}

func TestSchemaOfDeclaredTypes(t *testing.T) {
	schema := structOf(
		"u", unionOf(of(record.Null), &record.Type{Kind: record.Uint, Bits: 8}, textType),
		"m", mapOf(of(record.Date), listOf(&record.Type{Kind: record.Decimal, Precision: 9, Scale: 2})),
		"<t>", &record.Type{Kind: record.Timestamp, PerSecond: 1e6, UTC: true},
		"r", linkedList())
	equal(t, compactSchema(t, schema, ""), `{"type":"struct","fields":[{"name":"u","type":"uint8 | string"},`+
		`{"name":"m","type":"map","key":{"type":"date"},"value":{"type":"list","element":{"type":"decimal(9,2)"}}},`+
		`{"name":"<t>","type":"timestamp(us,UTC)"},{"name":"r","type":"struct","fields":[{"name":"id","type":"int64"},`+
		`{"name":"next","type":"struct","recursive":true}]}]}`)
}

func TestSchemaOfExamples(t *testing.T) {
	equal(t, compactSchema(t, anyType, `{"it's":[1],"x":[0.5,1.5]} {"it's":[2]}`), `{"records":2,"type":"struct",`+
		`"fields":[{"name":"it's","type":"list","kind":"int64_list","min_length":1,"max_length":1,"present":2,`+
		`"element":{"type":"int64"}},{"name":"x","type":"list","kind":"float_list","min_length":2,"max_length":2,`+
		`"present":1,"element":{"type":"float32"}}],"feature_description":`+
		`"{'it\\'s': tf.io.FixedLenFeature([], tf.int64), 'x': tf.io.VarLenFeature(tf.float32)}","feature_spec":`+
		`{"it's":{"class":"FixedLenFeature","args":{"shape":[],"dtype":"int64"}},`+
		`"x":{"class":"VarLenFeature","args":{"dtype":"float32"}}}}`)
	equal(t, compactSchema(t, anyType, ""), `{"records":0,"type":"struct","fields":[]}`)
}
