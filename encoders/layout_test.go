package encoders_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/selection"
	"tuskfs/selection/shape"
)

func linkedList() *record.Type {
	t := structOf("id", intType, "next", anyType)
	t.Fields[1].Type = unionOf(of(record.Null), t)
	return t
}

type viewCase struct {
	options Options
	schema  *record.Type
	records string
	want    string
}

func checkViews(t *testing.T, cases map[string]viewCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := view(t, c.options, nil, part{schema: c.schema, decode: records(c.records)})
			must(t, err)
			equal(t, got, c.want)
		})
	}
}

var csv, tsv, typed = Options{Output: CSV}, Options{Output: TSV}, Options{Typed: true}

const awkwardText = `{"a":"","b":null} {"a":"x,y","b":"say \"hi\""} {"a":"x\ty","b":"1\r\n2"} {"a":"ÿ","b":"北京"}`

func TestTables(t *testing.T) {
	twoTexts := structOf("a", textType, "b", textType)
	checkViews(t, map[string]viewCase{
		"CSV quoting": {csv, twoTexts, awkwardText,
			lines(`a,b`, `"",`, `"x,y","say ""hi"""`, "x\ty,\"1\r\n2\"", `"{""b64"":""/w==""}",北京`)},
		"TSV quoting": {tsv, twoTexts, awkwardText,
			lines("a\tb", "\t", "x,y\t\"say \"\"hi\"\"\"", "\"x\ty\"\t\"1\r\n2\"", `"{""b64"":""/w==""}"`+"\t北京")},
		"nested values": {csv,
			structOf("s", structOf("x", floatType, "e", structOf()), "l", listOf(intType),
				"m", mapOf(intType, intType)),
			`{"s":{"x":"NaN","e":{}},"l":[1,2],"m":["map",1,2]} {"s":null,"l":[],"m":null}`,
			lines(`s.x,s.e,l,m`, `NaN,{},"[1,2]","{""1"":2}"`, `,,[],`)},
		"colliding names": {csv,
			structOf("a", structOf("b", intType), "a.b", intType, "a.b_2", intType, "a.b", intType),
			`{"a":{"b":1},"a.b":2,"a.b_2":3,"a.b":4}`, lines(`a.b_3,a.b,a.b_2,a.b_4`, `1,2,3,4`)},
		"a recursive type": {csv, linkedList(), `{"id":1,"next":{"id":2,"next":null}}`,
			lines(`id,next`, `1,"{""id"":2,""next"":null}"`)},
		"a union": {csv, structOf("u", unionOf(textType, structOf("x", intType), structOf("y", intType))),
			`{"u":"s"} {"u":{"x":1}} {"u":{"y":2}}`, lines(`u,u.x,u.y`, `s,,`, `,1,`, `,,2`)},
		"bare values": {csv, unionOf(of(record.Null), textType, structOf("x", intType)), `"s" null {"x":1}`,
			lines(`x,value`, `,s`, `,`, `1,`)},
		"one column has no blank line": {tsv, structOf("", textType), `{"":null} {"":""} {"":"  "} {"":"x"}`,
			lines(`""`, `""`, `""`, `"  "`, `x`)},
		"only nulls": {csv, of(record.Null), `null`, lines(`value`, `""`)},
		"no records": {csv, twoTexts, ``, lines(`a,b`)},
		"no columns": {csv, anyType, ``, ``},
		"features": {csv, anyType, `{"b":[1],"c":[1,2]} {"a":["x"],"b":[],"c":[3]} {"b":null} {"record":"raw"}`,
			lines(`a,b,c,record`, `,1,"[1,2]",`, `x,,[3],`, `,,,`, `,,,raw`)},
		"sequences among examples": {csv, anyType, `{"context":{"id":[1]},"feature_lists":{"f":[[1]]}} {"context":[2]}`,
			lines(`context,context.id,feature_lists.f`, `,1,[[1]]`, `2,,`)},
		"spreadsheet": {Options{Output: CSV, Excel: true}, structOf("=h", textType, "n", floatType),
			`{"=h":"=1+1","n":-1.5} {"=h":" @a,b","n":"-Inf"} {"=h":"a-b","n":-1}`,
			lines("\uFEFF'=h,n", `'=1+1,-1.5`, `"' @a,b",'-Infinity`, `a-b,-1`)},
		"typed": {Options{Output: CSV, Typed: true}, twoTexts, `{"a":"ÿ","b":"NaN"} {"a":"x","b":"y"} {"a":"","b":"y"}`,
			lines(`a,b`, `/w==,`, `eA==,y`, `"",y`)},
	})
}

func TestTyped(t *testing.T) {
	checkViews(t, map[string]viewCase{
		"features": {typed, anyType, `{"b":["ok"],"c":[0.5,"NaN"]} {"a":[1],"b":["ÿ"]} {"a":[]}`, lines(
			`{"a":null,"b":"b2s=","c":[0.5,null]}`, `{"a":1,"b":"/w==","c":null}`, `{"a":null,"b":null,"c":null}`)},
		"mixed numbers": {typed, structOf("n", unionOf(intType, floatType)), `{"n":9007199254740993} {"n":0.5}`,
			lines(`{"n":9007199254740993.0}`, `{"n":0.5}`)},
		"mixed types": {typed, structOf("u", unionOf(intType, floatType, textType, listOf(textType))),
			`{"u":1} {"u":"n"} {"u":["x"]} {"u":null}`,
			lines(`{"u":"1"}`, `{"u":"n"}`, `{"u":"[\"x\"]"}`, `{"u":null}`)},
		"structs in a list": {typed, structOf("l", listOf(unionOf(structOf("x", textType), structOf("y", intType)))),
			`{"l":[{"y":1},{"x":"ÿ"},null]}`, lines(`{"l":[{"x":null,"y":1},{"x":"/w==","y":null},null]}`)},
		"repeated keys": {typed, structOf("m", mapOf(floatType, intType), "m", intType),
			`{"m":["map",1.5,1,"NaN",2,1.5,3],"m":4}`, lines(`{"m":{"NaN":2,"1.5":3},"m_2":4}`)},
		"bare values": {typed, listOf(intType), `[1] null`, lines(`{"value":[1]}`, `{"value":null}`)},
		"a recursive type": {typed, linkedList(), `{"id":1,"next":{"id":2,"next":{"id":3,"next":null}}}`,
			lines(`{"id":1,"next":{"id":2,"next":{"id":3,"next":null}}}`)},
	})
}

const vectors = `{"v":{"type":1,"size":null,"indices":null,"values":[1.5,2.5]}} {"v":null}
	{"v":{"type":0,"size":3,"indices":[2,0],"values":[7.5,8.5]}} {"v":{"type":0,"size":1,"indices":[],"values":[]}}`

func TestFlat(t *testing.T) {
	flatCSV := Options{Output: CSV, Flat: true}
	checkViews(t, map[string]viewCase{
		"vectors": {flatCSV, structOf("v", vectorSchema), vectors,
			lines(`v_0,v_1,v_2`, `1.5,2.5,`, `,,`, `8.5,0.0,7.5`, `0.0,,`)},
		"lists of one length": {flatCSV, anyType, `{"a":[1,2],"a_0":[9],"b":[1,2]} {"b":[1]}`,
			lines(`a_0_2,a_1,a_0,b`, `1,2,9,"[1,2]"`, `,,,[1]`)},
		"lists of structs": {flatCSV, structOf("l", listOf(structOf("x", listOf(intType)))),
			`{"l":[{"x":[1]},{"x":[2]}]}`, lines(`l_0.x_0,l_1.x_0`, `1,2`)},
		"JSON": {Options{Flat: true}, structOf("s", structOf("l", listOf(floatType)), "e", listOf(intType)),
			`{"s":{"l":[1.5,"NaN"]},"e":[]} {"s":{"l":null},"e":[]}`,
			lines(`{"s":{"l_0":1.5,"l_1":"NaN"},"e":[]}`, `{"s":{"l_0":null,"l_1":null},"e":[]}`)},
		"typed JSON": {Options{Flat: true, Typed: true}, structOf("l", listOf(floatType)), `{"l":[1.5,"NaN"]}`,
			lines(`{"l_0":1.5,"l_1":null}`)},
	})
}

func TestFlatRefusesBadVectors(t *testing.T) {
	for parts, want := range map[string]error{
		`2,"indices":[2],"values":[1.5]`:                                format.ErrMalformed,
		`2,"indices":[-1],"values":[1.5]`:                               format.ErrMalformed,
		`2,"indices":[0,0],"values":[1.5,2.5]`:                          format.ErrMalformed,
		`2,"indices":[0],"values":[1.5,2.5]`:                            format.ErrMalformed,
		`9223372036854775807,"indices":[],"values":[]`:                  format.ErrLimit,
		fmt.Sprint(selection.MaxColumns+1, `,"indices":[],"values":[]`): format.ErrLimit,
	} {
		p := part{schema: structOf("v", vectorSchema), decode: records(`{"v":{"type":0,"size":` + parts + `}}`)}
		if _, err := view(t, Options{Flat: true}, nil, p); !errors.Is(err, want) {
			t.Errorf("size %s: got %v, want %v", parts, err, want)
		}
	}
}

func TestColumns(t *testing.T) {
	const features = `{"a":[1],"b":[2],"c":[3]} {"a":[4]}`
	checkViews(t, map[string]viewCase{
		"kept": {Options{Columns: []string{"c", "a"}}, anyType, features,
			lines(`{"c":[3],"a":[1]}`, `{"a":[4]}`)},
		"dropped":    {Options{Drop: []string{"a"}}, anyType, features, lines(`{"b":[2],"c":[3]}`, `{}`)},
		"in a table": {Options{Output: CSV, Columns: []string{"c", "a"}}, anyType, features, lines(`c,a`, `3,1`, `,4`)},
		"of nothing": {Options{Output: CSV, Columns: []string{"c", "a"}}, anyType, ``, lines(`c,a`)},
		"lines":      {Options{Output: Lines}, textType, `"a\tÿ" ""`, lines("a\t\xff", "")},
	})
}

func TestBadOptionsNameTheCause(t *testing.T) {
	for want, options := range map[string]Options{
		`there is no column "A"; the columns are "a", "dt"`:               {Columns: []string{"A"}},
		`there is no column "x"; the columns are "a", "dt"`:               {Output: CSV, Drop: []string{"x"}},
		`column "a" is named twice; the columns are "a", "dt"`:            {Columns: []string{"a", "a"}},
		`@drop leaves no column`:                                          {Output: CSV, Drop: []string{"a", "dt"}},
		`@excel needs a .csv or .tsv view`:                                {Excel: true},
		`@cols, @drop, @typed and @flat need a .jsonl, .csv or .tsv view`: {Output: Lines, Flat: true},
	} {
		_, err := newLayout(options, shape.NewSurvey(structOf("a", intType)), []string{"dt"})
		equal(t, fmt.Sprint(err), want)
	}
}

func TestPartsAndPartitions(t *testing.T) {
	parts := []part{
		{structOf("id", intType), records(`{"id":1}`), []*string{new("a,b")}},
		{structOf("dt", intType, "id", intType), records(`{"dt":7,"id":2}`), []*string{nil}},
		{anyType, records(`{"id":[3]} {}`), []*string{new("c")}},
		{intType, records(`4`), []*string{new("d")}},
	}
	for want, options := range map[string]Options{
		lines(`{"id":1,"dt":"a,b"}`, `{"dt_stored":7,"id":2,"dt":null}`, `{"id":[3],"dt":"c"}`, `{"dt":"c"}`,
			`{"value":4,"dt":"d"}`): {},
		lines(`id,dt_stored,value,dt`, `1,,,"a,b"`, `2,7,,`, `3,,,c`, `,,,c`, `,,4,d`): csv,
		lines(`dt,dt_stored`, `"a,b",`, `,7`, `c,`, `c,`, `d,`): {
			Output: CSV, Columns: []string{"dt", "dt_stored"},
		},
		lines(`{"id":1}`, `{"id":2}`, `{"id":[3]}`, `{}`, `{"value":4}`): {Drop: []string{"dt"}},
	} {
		got, err := view(t, options, []string{"dt"}, parts...)
		must(t, err)
		equal(t, got, want)
	}
}

func TestUnsurveyedRecordsFailAndLoseNothing(t *testing.T) {
	for _, options := range []Options{csv, typed, {Flat: true}} {
		surveyed := part{schema: anyType, decode: records(`{"a":[1]}`)}
		layout, err := newLayout(options, surveyParts(t, options, surveyed), nil)
		must(t, err)
		for _, other := range []string{`{"b":[1]}`, `{"a":[1,2]}`} {
			err = layout.Render(new(strings.Builder), anyType, nil, records(other))
			if !errors.Is(err, selection.ErrUnsurveyed) {
				t.Errorf("%+v, %s: got %v", options, other, err)
			}
		}
		err = layout.Render(new(strings.Builder), anyType, nil, func(sink record.Sink) error {
			sink.BeginStruct()
			sink.Field(record.NewName("a"))
			sink.Ints([]int64{1, 2})
			sink.EndStruct()
			return sink.EndRecord()
		})
		if !errors.Is(err, selection.ErrUnsurveyed) {
			t.Errorf("%+v, a whole list: got %v", options, err)
		}
	}
}

func TestWhatNeedsASurvey(t *testing.T) {
	table := structOf("n", intType, "s", textType, "l", listOf(intType), "m", mapOf(intType, anyType))
	for _, c := range []struct {
		options Options
		schema  *record.Type
		want    bool
	}{
		{Options{}, anyType, false},
		{Options{Drop: []string{"n"}}, anyType, true},
		{Options{Drop: []string{"n"}}, table, false},
		{csv, anyType, true},
		{csv, table, false},
		{csv, linkedList(), false},
		{Options{Typed: true, Columns: []string{"n", "l"}}, table, false},
		{Options{Typed: true, Columns: []string{"s"}}, table, true},
		{Options{Flat: true, Drop: []string{"l"}}, table, false},
		{Options{Flat: true}, table, true},
	} {
		if got := c.options.NeedsSurvey(c.schema); got != c.want {
			t.Errorf("%+v on kind %d: got %v", c.options, c.schema.Kind, got)
		}
	}
}

func TestSurveyingMayStopOnceNamesAreSeen(t *testing.T) {
	options, survey := Options{Columns: []string{"b", "dt"}}, shape.NewSurvey(anyType)
	for i, next := range []string{`{"a":[1]}`, `{"b":[1]}`} {
		must(t, records(next)(survey))
		if options.Settled(survey, []string{"dt"}) != (i == 1) || csv.Settled(survey, nil) {
			t.Errorf("wrong after %s", next)
		}
	}
}

func TestWanted(t *testing.T) {
	schema := structOf("a", intType, "dt", intType, "c", intType)
	for _, c := range []struct {
		options Options
		want    []string
	}{
		{csv, nil},
		{Options{Columns: []string{"c", "dt_stored"}}, []string{"dt", "c"}},
		{Options{Columns: []string{"partition"}}, []string{}},
		{Options{Drop: []string{"a"}}, []string{"dt", "c"}},
	} {
		if got := c.options.Wanted(schema); !slices.Equal(got, c.want) || (got == nil) != (c.want == nil) {
			t.Errorf("%+v: got %#v", c.options, got)
		}
	}
}

func TestKeyChangesWithTheBytesAlone(t *testing.T) {
	key := func(options Options, text string, partitionKeys ...string) string {
		survey := surveyParts(t, options, part{schema: anyType, decode: records(text)})
		layout, err := newLayout(options, survey, partitionKeys)
		must(t, err)
		return layout.Key()
	}
	const one = `{"a":["x"],"b":[1]}`
	keepA := Options{Columns: []string{"a"}}
	keys := []string{
		key(Options{}, one), key(Options{}, one, "dt"), key(keepA, one), key(Options{Drop: []string{"a"}}, one),
		key(csv, one), key(tsv, one), key(Options{Output: CSV, Excel: true}, one), key(Options{Output: Lines}, one),
		key(csv, `{"a":["x","y"],"b":[1]}`), key(csv, `{"a":["x"]}`),
		key(typed, one), key(typed, `{"a":["ÿ"],"b":[1]}`),
	}
	if slices.Sort(keys); len(slices.Compact(slices.Clone(keys))) != len(keys) {
		t.Errorf("keys repeat: %q", keys)
	}
	equal(t, key(csv, one+one), key(csv, one))
	equal(t, key(keepA, `{"a":[1,2],"z":[1]}`), key(keepA, one))
}

func TestSchemaThatUnfoldsWithoutEndIsRefused(t *testing.T) {
	schema := intType
	for range 60 {
		schema = structOf("a", schema, "b", schema)
	}
	survey := shape.NewSurvey(schema)
	if _, err := newLayout(csv, survey, nil); !errors.Is(err, format.ErrLimit) || typed.NeedsSurvey(schema) {
		t.Errorf("got %v", err)
	}
	_, err := newLayout(Options{Columns: []string{"b"}}, survey, nil)
	must(t, err)
}

func TestOversizedHeadersAreRefused(t *testing.T) {
	nest := func(depth int, names ...string) *record.Type {
		schema := intType
		for range depth {
			var fields []any
			for _, name := range names {
				fields = append(fields, name, schema)
			}
			schema = structOf(fields...)
		}
		return schema
	}
	long := strings.Repeat("x", 1<<20)
	for name, schema := range map[string]*record.Type{
		"long names in many fields":     nest(16, long, "b"),
		"a long name over many columns": structOf(long, nest(10, "a", "b")),
		"too deep":                      nest(record.MaxDepth+1, "a"),
	} {
		if _, err := newLayout(csv, shape.NewSurvey(schema), nil); !errors.Is(err, format.ErrLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	deepest := nest(record.MaxDepth, "a")
	got, err := view(t, csv, nil, part{schema: deepest, decode: records(`{"a":null}`)})
	must(t, err)
	equal(t, got, lines("a"+strings.Repeat(".a", record.MaxDepth-1), `""`))
	_, err = schemaJSON(shape.NewSurvey(deepest))
	must(t, err)
}

func TestOnlyFeaturesAreSortedAndUnwrapped(t *testing.T) {
	checkViews(t, map[string]viewCase{
		"plain": {csv, of(record.Any), `{"b":[1],"a":{"d":[2],"c":3}}`, lines(`b,a.d,a.c`, `[1],[2],3`)},
	})
}

func TestHeaderIsLeftOutOnlyIfNoPartHasNames(t *testing.T) {
	named := part{schema: structOf("_c0", intType), decode: records(`{"_c0":1}`)}
	nameless := part{schema: structOf("_c0", intType), decode: named.decode}
	nameless.schema.Nameless = true
	for want, parts := range map[string][]part{"1\n1\n": {nameless, nameless}, "_c0\n1\n1\n": {nameless, named}} {
		got, err := view(t, csv, nil, parts...)
		must(t, err)
		equal(t, got, want)
	}
}

func TestWholeNumbersAmongFractions(t *testing.T) {
	number, hundreds := of(record.Number), &record.Type{Kind: record.Decimal, Scale: -2}
	numbers := part{schema: listOf(of(record.Any)), decode: func(sink record.Sink) error {
		sink.BeginList(record.Any)
		for _, text := range []string{"2.50", "1E3", "-100000000000000000000"} {
			sink.Logical(number, record.Logical{Data: []byte(text)})
		}
		sink.Int(math.MinInt64)
		sink.Uint(math.MaxUint64)
		sink.Logical(hundreds, record.Logical{Data: []byte{0x80}})
		sink.EndList()
		return sink.EndRecord()
	}}
	for want, options := range map[string]Options{
		`[2.50,1E3,-100000000000000000000,-9223372036854775808,18446744073709551615,-12800]`:                   {},
		`{"value":[2.50,1E3,-100000000000000000000.0,-9223372036854775808.0,18446744073709551615.0,-12800.0]}`: typed,
	} {
		got, err := view(t, options, nil, numbers)
		must(t, err)
		equal(t, got, lines(want))
	}
}
