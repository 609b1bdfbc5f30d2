package adapt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	writer "github.com/parquet-go/parquet-go"

	"tuskfs/decoders/avro"
	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/parquet"
	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
)

var (
	int32s  = record.Type{Kind: record.Int, Bits: 32}
	int64s  = record.Type{Kind: record.Int, Bits: 64}
	doubleT = record.Type{Kind: record.Float64}
	texts   = record.Type{Kind: record.String}
	dates   = record.Type{Kind: record.Date}
	walls   = record.Type{Kind: record.Timestamp, PerSecond: 1e6}
	moments = record.Type{Kind: record.Timestamp, PerSecond: 1e6, UTC: true}
)

func decimals(precision, scale int) record.Type {
	return record.Type{Kind: record.Decimal, Precision: precision, Scale: scale}
}

type storedRow struct {
	N       int32   `parquet:"n,id(1)"`
	Dropped string  `parquet:"dropped,id(2)"`
	City    *string `parquet:"city,dict,id(3)"`
	Tags    []int32 `parquet:"tags,list,id(4)"`
}

func storedRows(count int) []storedRow {
	rows := make([]storedRow, count)
	for i := range rows {
		rows[i] = storedRow{N: int32(i), Dropped: "gone", Tags: []int32{7, 8, 9}[:i%4]}
		if i%3 > 0 {
			rows[i].City = new(fmt.Sprint("city", i%5))
		}
	}
	return rows
}

func asParquet(t *testing.T, rows []storedRow) []byte {
	var file bytes.Buffer
	if err := writer.Write(&file, rows, writer.MaxRowsPerRowGroup(5000)); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func asAvro(_ *testing.T, rows []storedRow) []byte {
	const marker = "0123456789abcdef"
	long := func(dst []byte, n int) []byte { return binary.AppendVarint(dst, int64(n)) }
	text := func(dst []byte, s string) []byte { return append(long(dst, len(s)), s...) }
	file := text(text(long([]byte("Obj\x01"), 1), "avro.schema"), `{"type":"record","name":"r","fields":[
		{"name":"n","type":"int","field-id":1}, {"name":"dropped","type":"string","field-id":2},
		{"name":"city","type":["null","string"],"field-id":3},
		{"name":"tags","type":{"type":"array","items":"int"},"field-id":4}]}`)
	file = append(long(file, 0), marker...)
	for ; len(rows) > 0; rows = rows[min(1000, len(rows)):] {
		var block []byte
		for _, row := range rows[:min(1000, len(rows))] {
			if block = text(long(block, int(row.N)), row.Dropped); row.City == nil {
				block = long(block, 0)
			} else {
				block = text(long(block, 1), *row.City)
			}
			for _, tag := range row.Tags {
				block = long(long(block, 1), int(tag))
			}
			block = long(block, 0)
		}
		file = append(text(long(file, min(1000, len(rows))), string(block)), marker...)
	}
	return file
}

func withID(id int32, name string, c *Column) *Column {
	c.ID, c.Name = id, name
	return c
}

// adapted is a format whose files open as File gives them.
func adapted(f format.Format, schema *Column, values Constants, deleted *roaring64.Bitmap) format.Format {
	open := f.Open
	f.Splittable, f.Open = false, func(src format.Source) (format.File, error) {
		stored, err := open(src)
		if err != nil {
			return nil, err
		}
		return File(stored, schema, values, deleted)
	}
	return f
}

func TestAnAdaptedFileKeepsTheContractOfAFormat(t *testing.T) {
	rows, deleted, random := storedRows(20_000), roaring64.New(), rand.New(rand.NewPCG(1, 2))
	deleted.AddRange(4000, 11_000) // whole splits
	for range 2000 {
		deleted.Add(random.Uint64N(uint64(len(rows))))
	}
	day, added := withID(5, "day", Leaf(dates)), withID(6, "dropped", Leaf(texts))
	added.Default = formattest.Must(Parse(&texts, "new"))
	schema := Nested(record.Struct, day, withID(3, "town", Leaf(texts)), withID(1, "n", Leaf(decimals(12, 2))),
		withID(4, "tags", Nested(record.List, Leaf(doubleT))), added, withID(7, "none", Nested(record.List, Leaf(texts))))
	values := Constants{day: formattest.Must(Parse(&dates, "2024-02-29"))}

	var want bytes.Buffer
	for i, row := range rows {
		town := "null"
		if row.City != nil {
			town = `"` + *row.City + `"`
		}
		if !deleted.Contains(uint64(i)) {
			fmt.Fprintf(&want, `{"day":"2024-02-29","town":%s,"n":%d.00,"tags":[%s],"dropped":"new","none":null}`+"\n",
				town, i, strings.Join([]string{"7.0", "8.0", "9.0"}[:i%4], ","))
		}
	}
	for f, write := range map[*format.Format]func(*testing.T, []storedRow) []byte{
		&parquet.Format: asParquet, &avro.Format: asAvro,
	} {
		t.Run(f.Name, func(t *testing.T) {
			suite := formattest.Suite{Format: adapted(*f, schema, values, deleted)}
			formattest.Equal(t, "the rows", suite.Verify(t, write(t, rows)), want.Bytes())
		})
	}
}

func TestAFileThatDoesNotFitItsTableIsRefused(t *testing.T) {
	data := asParquet(t, storedRows(300))
	for want, c := range map[string]struct {
		column  *Column
		deleted *roaring64.Bitmap
	}{
		`"n" is stored as int32, and the table says string`: {column: withID(1, "n", Leaf(texts))},
		`"n" holds a value that does not fit int8`:          {column: withID(1, "n", Leaf(record.Type{Kind: record.Int, Bits: 8}))},
		`does not fit decimal(3,1)`:                         {column: withID(1, "n", Leaf(decimals(3, 1)))},
		`position 300, and there are 300 rows`:              {withID(1, "n", Leaf(int32s)), roaring64.BitmapOf(300)},
	} {
		f := adapted(parquet.Format, Nested(record.Struct, c.column), nil, c.deleted)
		_, err := formattest.JSON(f, formattest.Source(data), format.Request{})
		if !format.IsDamage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want damage with %q", err, want)
		}
	}
}

func TestConstantsAreParsedAndWidened(t *testing.T) {
	nanos, times := record.Type{Kind: record.Timestamp, PerSecond: 1e9}, record.Type{Kind: record.Time, PerSecond: 1e6}
	for _, c := range []struct {
		from, to   record.Type
		text, want string
	}{
		{int32s, int64s, "-7", "-7"},
		{int32s, doubleT, "-7", "-7.0"},
		{int32s, int32s, "2147483648", ""},
		{int64s, doubleT, "1", ""},
		{int64s, decimals(38, 19), "-9223372036854775808", "-9223372036854775808.0000000000000000000"},
		{record.Type{Kind: record.Float32}, doubleT, "0.1", "0.10000000149011612"},
		{doubleT, doubleT, "-Infinity", `"-Infinity"`},
		{decimals(9, 8), decimals(9, 8), "1E-8", "0.00000001"},
		{decimals(20, 2), decimals(22, 4), "-1.5", "-1.5000"},
		{decimals(9, 2), decimals(9, 2), "1.005", ""},
		{decimals(9, 2), decimals(9, 1), "1", ""},
		{decimals(9, 2), decimals(9, 2), "1e999999999", ""},
		{dates, walls, "1969-12-31", `"1969-12-31T00:00:00"`},
		{dates, nanos, "9999-12-31", ""},
		{dates, moments, "2024-01-01", ""},
		{nanos, walls, "1969-12-31T23:59:59.9999999", `"1969-12-31T23:59:59.999999"`},
		{moments, moments, "2024-01-01T00:00:00+01:00", `"2023-12-31T23:00:00Z"`},
		{times, times, "22:31:08.123456", `"22:31:08.123456"`},
		{record.Type{Kind: record.Bytes}, record.Type{Kind: record.UUID}, "short", ""},
	} {
		var got bytes.Buffer
		value, err := Parse(&c.from, c.text)
		if err == nil {
			value, err = Cell{newCells(value.one), 0}.As(Leaf(c.to))
		}
		if err == nil {
			err = jsonl.Write(&got, value.repeat(1).Emit)
		}
		if strings.TrimSpace(got.String()) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s %s as %s: got %q and %v, want %q", describe(&c.from), c.text, describe(&c.to), &got, err, c.want)
		}
	}
}

func TestATimestampWithoutAZoneIsNotTakenForUTC(t *testing.T) {
	if got := *formattest.Must(Parse(&moments, "2024-01-01 10:00:00")).Text(); got != "2024-01-01T10:00:00" {
		t.Error(got)
	}
}
