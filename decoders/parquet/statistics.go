package parquet

import (
	"regexp"
	"strconv"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// These are the parts of the footer that only a scan with conditions needs.
type (
	fileStatistics struct {
		RowGroups []groupStatistics `thrift:"4,required"`
		Orders    []columnOrder     `thrift:"7,optional"`
	}
	groupStatistics struct {
		Columns []chunkStatistics `thrift:"1,required"`
	}
	chunkStatistics struct {
		Meta struct {
			Statistics statistics `thrift:"12,optional"`
		} `thrift:"3,optional"`
		PagesOffset int64 `thrift:"6,optional"`
		PagesLength int32 `thrift:"7,optional"`
	}
	statistics struct {
		// The first version of the format compared all values as signed.
		SignedMax []byte             `thrift:"1,optional"`
		SignedMin []byte             `thrift:"2,optional"`
		Nulls     thrift.Null[int64] `thrift:"3,optional"`
		Max       []byte             `thrift:"5,optional"`
		Min       []byte             `thrift:"6,optional"`
	}
	columnOrder struct {
		OfType   thrift.Null[struct{}] `thrift:"1,optional"`
		OfFloats thrift.Null[struct{}] `thrift:"2,optional"`
	}
	// pageStatistics is a chunk's column index.
	pageStatistics struct {
		OnlyNulls []bool   `thrift:"1,required"`
		Mins      [][]byte `thrift:"2,required"`
		Maxes     [][]byte `thrift:"3,required"`
		Nulls     []int64  `thrift:"5,optional"`
	}
)

// readStatistics returns nil if they do not parse: the records can be read without them.
func (f *footer) readStatistics() *fileStatistics {
	var s fileStatistics
	if _, err := unmarshal(f.data, &s); err != nil || len(s.RowGroups) != len(f.RowGroups) {
		return nil
	}
	return &s
}

// A trust tells which of a writer's bounds are right.
type trust uint8

const (
	// trustNone is for a writer that we do not know. fastparquet, for one, orders categories by their codes.
	trustNone trust = iota
	// trustSigned is for parquet-mr before 1.10 and parquet-cpp before 1.4. They compared bytes and unsigned numbers
	// as signed, and lost the bounds of a page with NaN. Before 1.8, parquet-mr also overwrote bounds of bytes.
	trustSigned
	// trustAllButLongDecimals is for parquet-cpp before Arrow 4, which compared their bytes wrongly.
	trustAllButLongDecimals
	trustAll
)

var (
	versionedWriter = regexp.MustCompile(`^(parquet-mr|parquet-cpp) version (\d+)\.(\d+)`)
	soundWriter     = regexp.MustCompile(`^(parquet-cpp-arrow|parquet-rs|parquet-mr-trino|delta-rs|DuckDB|Polars|impala)\b`)
)

func trustIn(createdBy string) trust {
	parts := versionedWriter.FindStringSubmatch(createdBy)
	switch {
	case soundWriter.MatchString(createdBy):
		return trustAll
	case parts == nil:
		return trustNone
	}
	major, _ := strconv.Atoi(parts[2])
	minor, _ := strconv.Atoi(parts[3])
	isBefore := func(fixed int) bool { return major < 1 || major == 1 && minor < fixed }
	switch isJava := parts[1] == "parquet-mr"; {
	case isJava && !isBefore(10):
		return trustAll
	case !isJava && !isBefore(4):
		return trustAllButLongDecimals
	}
	return trustSigned
}

// isSigned tells whether the leaf holds numbers that every writer has ordered alike.
func (l *leaf) isSigned() bool {
	return (l.physical == spec.Int32 || l.physical == spec.Int64) && l.typ.Kind != record.Uint && l.typ.Kind != record.Time
}

// hasOrder tells whether bounds that a writer gives in the order of the leaf's type are those of its values.
func (l *leaf) hasOrder(t trust) bool {
	switch l.annotation().(type) {
	case *spec.DecimalType:
		return t == trustAll && l.typ.Kind == record.Decimal
	case nil, *spec.StringType, *spec.EnumType, *spec.JsonType, *spec.IntType, *spec.UUIDType:
		return t > trustSigned && l.physical != spec.Int96
	}
	return false
}

// bounded returns the statistics that have two plain values for bounds, unless those do not fit the leaf.
func (l *leaf) bounded(low, high []byte) format.Statistics {
	s := format.Statistics{Low: l.bound(low), High: l.bound(high)}
	// Writers leave both empty where they give none. A date of the old calendar moves when it is read.
	if s.Low == nil || s.High == nil || len(high) == 0 || l.mend != nil && low[len(low)-1] >= 0x80 {
		return format.Statistics{}
	}
	return s
}

func (l *leaf) bound(plain []byte) *record.Vector {
	v := &record.Vector{Type: l.typ, Len: 1}
	isText := l.typ.Kind == record.String || l.typ.Kind == record.Bytes
	switch {
	case l.physical == spec.Boolean && len(plain) == 1:
		v.Ints = []int64{int64(plain[0] & 1)}
	case isText && plain != nil || l.physical == spec.ByteArray && len(plain) > 0:
		appendBytes(v, plain)
	case l.width > 0 && len(plain) == l.width:
		l.convert(v, plain[:l.width:l.width])
	default:
		return nil
	}
	return v
}
