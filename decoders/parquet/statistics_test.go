package parquet

import (
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

func TestOnlyBoundsThatAWriterGetsRightSkipRows(t *testing.T) {
	type row struct {
		Int     int64   `parquet:"int"`
		Uint    uint32  `parquet:"uint"`
		Float   float64 `parquet:"float"`
		Text    string  `parquet:"text"`
		Decimal [9]byte `parquet:"decimal,decimal(2:20)"`
	}
	data, _ := write(t, []row{{Text: "a"}, {Int: 1, Uint: 1, Float: 1, Text: "é", Decimal: [9]byte{8: 0x80}}},
		parquetgo.MaxRowsPerRowGroup(2))
	asStored := func(*spec.FileMetaData) {}
	onlySigned := func(f *spec.FileMetaData) {
		for i := range f.RowGroups[0].Columns {
			s := &f.RowGroups[0].Columns[i].MetaData.Statistics
			s.Min, s.Max, s.MinValue, s.MaxValue = s.MinValue, s.MaxValue, nil, nil
		}
	}
	for _, c := range []struct {
		writer  string
		edit    func(*spec.FileMetaData)
		trusted string
	}{
		{"parquet-mr version 1.10.1 (build a89df8f)", asStored, "int uint float text decimal"},
		{"parquet-cpp-arrow version 4.0.0", asStored, "int uint float text decimal"},
		{"parquet-mr version 1.15.2", func(f *spec.FileMetaData) { f.ColumnOrders = nil }, "int"},
		{"parquet-mr version 1.15.2", onlySigned, "int"},
		{"parquet-mr version 1.6.0", onlySigned, "int"},
		{"parquet-mr version 1.9.0", asStored, "int"},
		{"parquet-cpp version 1.3.1-SNAPSHOT", asStored, "int"},
		{"parquet-cpp version 1.5.1-SNAPSHOT", asStored, "int uint float text"},
		{"fastparquet-python version 2024.5.0", asStored, ""},
		{"", asStored, ""},
	} {
		edited := editFooter(data, func(f *spec.FileMetaData) {
			f.CreatedBy = c.writer
			c.edit(f)
		})
		for _, column := range strings.Fields("int uint float text decimal") {
			unbounded := func(s format.Statistics) bool { return s.Low == nil }
			req := format.Request{Where: []format.Condition{{Path: []string{column}, Admits: unbounded}}}
			view, err := formattest.JSON(Format, formattest.Source(edited), req)
			if err != nil || (len(view) == 0) != slices.Contains(strings.Fields(c.trusted), column) {
				t.Errorf("%s, column %s: got %q, %v", c.writer, column, view, err)
			}
		}
	}
}
