package parquet

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/alp"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

var suite = formattest.Suite{Format: Format}

func TestCorpus(t *testing.T) { suite.Run(t) }

func FuzzParquet(f *testing.F) {
	for _, c := range rareLayouts() {
		f.Add(c.data)
	}
	data, _ := write(f, events(40), parquetgo.PageBufferSize(100), parquetgo.MaxRowsPerRowGroup(25))
	f.Add(data)
	suite.Fuzz(f)
}

type layout struct {
	name string
	data []byte
	// values are those of the field v, one for each row.
	values string
}

const required, optional, repeated = spec.Required, spec.Optional, spec.Repeated

func number(name string, repetition spec.FieldRepetitionType) spec.SchemaElement {
	return scalar(name, repetition, spec.Int32)
}

func rareLayouts() []layout {
	return slices.Concat(rareLists(), rareTypes(), emptyGroups(), rarePages(), writersQuirks())
}

func rareLists() []layout {
	list, oldMap := group("v", required, 1, &spec.ListType{}), group("v", required, 1, nil)
	oldMap.ConvertedType.Set(deprecated.MapKeyValue)
	defs := prefixed(repeat(2, 1))
	oneAndTwo := pages(dataPage(2, spec.Plain, prefixed(repeat(1, 0), repeat(1, 1)), defs, int32s(1, 2)))
	continued := dataPage(2, spec.Plain, prefixed(repeat(1, 1), repeat(1, 0)), defs, int32s(3, 4))
	wrapped := func(name string) []byte {
		return build(field(list, group(name, repeated, 1, nil), number("x", required)), 1, oneAndTwo)
	}
	return []layout{
		{"repeated field", build(field(number("v", repeated)), 1, oneAndTwo), "[1,2]"},
		{"two-level list", build(field(list, number("x", repeated)), 1, oneAndTwo), "[1,2]"},
		{"three-level list", wrapped("bag"), "[1,2]"},
		{"Avro's list", wrapped("array"), `[{"x":1},{"x":2}]`},
		{"Thrift's list", wrapped("v_tuple"), `[{"x":1},{"x":2}]`},
		{"MAP_KEY_VALUE as a map", build(
			field(oldMap, group("map", repeated, 2, nil), number("k", required), number("x", required)),
			1, oneAndTwo, oneAndTwo), `{"1":1,"2":2}`},
		{"row across pages", build(field(number("v", repeated)), 2, append(oneAndTwo, continued)), "[1,2,3] [4]"},
	}
}

func rareTypes() []layout {
	interval, narrow := scalar("v", required, spec.FixedLenByteArray), number("v", required)
	interval.TypeLength.Set(12)
	wide := interval
	wide.LogicalType.Value = &spec.TimestampType{Unit: spec.TimeUnit{Value: &spec.NanoSeconds{}}}
	interval.ConvertedType.Set(deprecated.Interval)
	clock := narrow
	clock.ConvertedType.Set(deprecated.TimeMillis)
	narrow.ConvertedType.Set(deprecated.Uint8)
	return []layout{
		{"negative time", build(field(clock), 1, pages(dataPage(1, spec.Plain, int32s(-13_899_000)))), `"20:08:21"`},
		{"interval", build(field(interval), 1, pages(dataPage(1, spec.Plain, int32s(14, 3, 4050)))), `"P14M3DT4.050S"`},
		{"96-bit timestamp", build(field(wide), 2, pages(dataPage(2, spec.Plain, int32s(-1, -1, -1, 0, 0, 1)))),
			`"1969-12-31T23:59:59.999999999" "2554-07-21T23:34:33.709551616"`},
		{"unsigned with its sign extended", build(field(narrow), 1, pages(dataPage(1, spec.Plain, int32s(-1)))), "255"},
	}
}

func emptyGroups() []layout {
	ones := pages(dataPage(2, spec.Plain, int32s(1, 1)))
	beside := func(elements ...spec.SchemaElement) []byte {
		return build(slices.Concat(field(group("v", required, 2, nil)), elements, field(number("x", required))), 2, ones)
	}
	return []layout{
		{"required empty group", beside(group("e", required, 0, nil)), `{"e":{},"x":1} {"e":{},"x":1}`},
		{"optional empty group", beside(group("e", optional, 0, nil)), `{"e":null,"x":1} {"e":null,"x":1}`},
		{"list of empty groups", beside(group("e", optional, 1, &spec.ListType{}), group("list", repeated, 0, nil)),
			`{"e":null,"x":1} {"e":null,"x":1}`},
		{"only an empty group", build(field(group("v", required, 0, nil)), 2), "{} {}"},
	}
}

func rarePages() []layout {
	bitPacked := dataPage(3, spec.Plain, []byte{0b10_01_00_00}, int32s(7))
	bitPacked.DataPageHeader.V.DefinitionLevelEncoding = spec.BitPacked
	padded := dataPage(1, spec.Plain, int32s(9, 0, 0))
	codes := dataPage(2, spec.RLEDictionary, []byte{1}, repeat(2, 1))
	floats := dataPage(2, spec.ALP, formattest.Must(new(alp.Encoding).EncodeDouble(nil, []float64{1.25, -0.1})))
	return []layout{
		{"bit-packed levels", build(field(group("v", optional, 1, nil), number("x", optional)), 3, pages(bitPacked)),
			`{"x":7} {"x":null} null`},
		{"codes after plain values", build(field(scalar("v", required, spec.ByteArray)), 7,
			pages(dictionaryPage("a", "b"), codes, dataPage(1, spec.Plain, prefixed([]byte("c"))), codes, codes)),
			`"b" "b" "c" "b" "b" "b" "b"`},
		{"padded pages", build(field(number("v", required)), 2, pages(padded, padded)), "9 9"},
		{"ALP", build(field(scalar("v", required, spec.Double)), 2, pages(floats)), "1.25 -0.1"},
	}
}

func writersQuirks() []layout {
	pairs := scalar("v", required, spec.FixedLenByteArray)
	pairs.TypeLength.Set(2)
	lengths := pages(dictionaryPage("ab", "cd"), dataPage(2, spec.RLEDictionary, []byte{1}, repeat(2, 1)),
		dataPage(2, spec.Plain, prefixed([]byte("ef")), prefixed([]byte("gh"))),
		dataPage(2, spec.Plain, []byte("ijkl"), make([]byte, 8)))
	empty, one := dataPage(0, spec.Plain), dataPage(1, spec.Plain, int32s(1))
	noBits := pages(dictionaryPage("a"), dataPage(2, spec.RLEDictionary, []byte{0, 2 << 1}))
	nullArray := pages(dataPage(4, spec.Plain, prefixed(repeat(1, 0), repeat(1, 1), repeat(1, 0), repeat(1, 1)),
		prefixed(repeat(2, 0), repeat(2, 2)), int32s(1, 2)))
	return []layout{
		{"null array with an entry for each element", build(
			field(group("v", optional, 1, &spec.ListType{}), number("x", repeated)), 2, nullArray), "null [1,2]"},
		{"fixed values with lengths", build(field(pairs), 6, lengths), `"cd" "cd" "ef" "gh" "ij" "kl"`},
		{"empty pages", build(field(number("v", required)), 2, pages(empty, one, empty, one, empty)), "1 1"},
		{"codes of no bits", build(field(scalar("v", required, spec.ByteArray)), 2, noBits), `"a" "a"`},
		{"compressed page marked as plain", mismarkedFile(), "5 6"},
	}
}

func mismarkedFile() []byte {
	p := rawPage{body: snappy.Encode(nil, int32s(5, 6))}
	p.Type, p.UncompressedPageSize = spec.DataPageV2, 8
	p.DataPageHeaderV2.Set(spec.DataPageHeaderV2{NumValues: 2, NumRows: 2, IsCompressed: thrift.New(false)})
	return editFooter(build(field(number("v", required)), 2, pages(p)), func(meta *spec.FileMetaData) {
		chunk := &meta.RowGroups[0].Columns[0].MetaData
		chunk.Codec, chunk.NumValues = spec.Snappy, 2
	})
}

func TestRareLayouts(t *testing.T) {
	for _, c := range rareLayouts() {
		t.Run(c.name, func(t *testing.T) {
			want := `{"v":` + strings.ReplaceAll(c.values, " ", "}\n{\"v\":") + "}\n"
			formattest.Equal(t, "the view", suite.Verify(t, c.data), []byte(want))
		})
	}
}

func TestInfo(t *testing.T) {
	data, _ := write(t, events(3), parquetgo.Compression(&parquetgo.Zstd),
		parquetgo.KeyValueMetadata("job", "nightly"), parquetgo.CreatedBy("tests", "1", "a"))
	info := formattest.Must(Format.Open(formattest.Source(data))).Info()
	if info.Codec != "zstd" || *info.Rows != 3 || info.Writer != "tests version 1(build a)" ||
		string(info.Metadata["job"]) != "nightly" {
		t.Errorf("got %+v", info)
	}
	const tags = `{"name":"tags","repetition":"required","logical_type":"LIST","fields":[` +
		`{"name":"list","repetition":"repeated","fields":[` +
		`{"name":"element","repetition":"required","physical_type":"BYTE_ARRAY","logical_type":"STRING"}]}]}`
	if schema := string(formattest.Must(json.Marshal(info.Schema))); !strings.Contains(schema, tags) {
		t.Errorf("the schema is %s", schema)
	}
}

func TestColumnsComeInTheOrderAsked(t *testing.T) {
	data, _ := write(t, []event{{ID: 7, Tags: []string{"a"}}})
	req := format.Request{Columns: []string{"tags", "missing", "id"}}
	formattest.Equal(t, "the view", formattest.Must(formattest.JSON(Format, formattest.Source(data), req)),
		[]byte(`{"tags":["a"],"id":7}`+"\n"))
}

// BenchmarkJSON renders generated rows, or the file that $TUSKFS_BENCH_FILE names.
func BenchmarkJSON(b *testing.B) {
	if path := os.Getenv("TUSKFS_BENCH_FILE"); path != "" {
		suite.Benchmark(b, formattest.ReadFile(b, path))
		return
	}
	data, _ := write(b, events(200_000), parquetgo.Compression(&parquetgo.Snappy))
	suite.Benchmark(b, data)
}
