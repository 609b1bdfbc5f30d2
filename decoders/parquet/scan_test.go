package parquet

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/delta"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
	"tuskfs/internal/memtest"
)

func TestManySplits(t *testing.T) {
	for name, options := range map[string][]parquetgo.WriterOption{
		"one row group":    {parquetgo.DataPageVersion(1), parquetgo.Compression(&parquetgo.Snappy)},
		"large pages":      {parquetgo.PageBufferSize(70_000), parquetgo.Compression(&parquetgo.Zstd)},
		"small pages":      {parquetgo.PageBufferSize(2000), parquetgo.MaxRowsPerRowGroup(4000)},
		"small row groups": {parquetgo.MaxRowsPerRowGroup(300)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, view := write(t, events(5200), options...)
			formattest.Equal(t, "the view", suite.Verify(t, data), view)
		})
	}
}

// table returns a file of random numbers.
func table(columns, rows int, options ...parquetgo.WriterOption) []byte {
	fields := parquetgo.Group{}
	for i := range columns {
		fields[fmt.Sprint("c", i)] = parquetgo.Leaf(parquetgo.Int64Type)
	}
	var file bytes.Buffer
	w := parquetgo.NewWriter(&file, append(options, parquetgo.NewSchema("table", fields))...)
	random, row := rand.New(rand.NewPCG(1, 2)), make(parquetgo.Row, columns)
	for range rows {
		for i := range row {
			row[i] = parquetgo.Int64Value(random.Int64()).Level(0, 0, i)
		}
		formattest.Must(w.WriteRows([]parquetgo.Row{row}))
	}
	formattest.Must(0, w.Close())
	return file.Bytes()
}

// cut returns the splits of a scan, up to limit, and what was read for them.
func cut(t *testing.T, data []byte, req format.Request, from format.Cursor, limit int) ([]formattest.Split, *meter) {
	t.Helper()
	src := &meter{Source: formattest.Source(data)}
	scan := formattest.Must(formattest.Must(Format.Open(src)).Scan(src, req, from))
	var splits []formattest.Split
	for len(splits) < limit {
		split, err := scan.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		splits = append(splits, formattest.Must(split, err))
	}
	return splits, src
}

func TestFetchesLittle(t *testing.T) {
	t.Parallel()
	const rows = 50_000
	data := table(20, rows, parquetgo.PageBufferSize(16<<10))
	check := func(what string, percent int64, req format.Request, from format.Cursor, splits int) {
		_, src := cut(t, data, req, from, splits)
		if got := src.bytes.Load(); got*100 > percent*int64(len(data)) {
			t.Errorf("%s fetches %d bytes of %d", what, got, len(data))
		}
	}
	check("the first split", 12, format.Request{}, nil, 1)
	check("one column of twenty", 7, format.Request{Columns: []string{"c7"}}, nil, math.MaxInt)
	check("everything", 102, format.Request{}, nil, math.MaxInt)
	all, _ := cut(t, data, format.Request{}, nil, math.MaxInt)
	check("resuming at the last split", 20, format.Request{}, all[len(all)-1].Cursor, 1)
}

func TestSkippingFetchesOnlyHeaders(t *testing.T) {
	t.Parallel()
	data := table(1, 400_000, parquetgo.PageBufferSize(128<<10))
	splits, src := cut(t, data, format.Request{SkipRows: 399_999}, nil, math.MaxInt)
	if len(splits) != 1 || splits[0].Row != 399_999 || src.bytes.Load() > 256<<10 {
		t.Errorf("the last row takes %d splits and %d bytes", len(splits), src.bytes.Load())
	}
}

func TestSmallRowGroups(t *testing.T) {
	t.Parallel()
	data := table(20, 10_000, parquetgo.MaxRowsPerRowGroup(100))
	if splits, src := cut(t, data, format.Request{}, nil, math.MaxInt); len(splits) > 15 || src.reads.Load() > 15 {
		t.Errorf("100 row groups take %d splits and %d reads", len(splits), src.reads.Load())
	}
	_, footer := cut(t, data, format.Request{}, nil, 0)
	for what, req := range map[string]format.Request{
		"one column":    {Columns: []string{"c7"}},
		"the last rows": {SkipRows: 9_550},
	} {
		if _, src := cut(t, data, req, nil, math.MaxInt); src.bytes.Load()-footer.bytes.Load() > int64(len(data)/18) {
			t.Errorf("%s: fetched %d bytes of %d", what, src.bytes.Load(), len(data))
		}
	}
}

func TestSmallFileTakesTwoReads(t *testing.T) {
	if _, src := cut(t, table(10, 2000), format.Request{}, nil, math.MaxInt); src.reads.Load() != 2 {
		t.Errorf("got %d reads", src.reads.Load())
	}
}

func TestSmallChunkTakesOneRead(t *testing.T) {
	src := &meter{Source: formattest.Source(make([]byte, 2*wholeChunk))}
	f := fetcher{src: src, end: wholeChunk}
	formattest.Must(f.peek(0, 1))
	if formattest.Must(f.peek(100, wholeChunk-100)); src.reads.Load() != 1 || src.bytes.Load() != wholeChunk {
		t.Errorf("%d reads took %d bytes", src.reads.Load(), src.bytes.Load())
	}
}

func TestRangeTakesRowGroupsByTheirMiddle(t *testing.T) {
	data := table(1, 3000, parquetgo.MaxRowsPerRowGroup(1000)) // Each row group has a little over 8000 bytes.
	for r, want := range map[format.Range]int64{
		{Start: 0, Length: 3900}: 0, {Start: 3900, Length: 300}: 1000, {Start: 4200, Length: 1 << 40}: 2000,
	} {
		splits, _ := cut(t, data, format.Request{Range: &r}, nil, math.MaxInt)
		var got int64
		for _, split := range splits {
			got += split.Rows
		}
		if got != want {
			t.Errorf("range %+v has %d rows, want %d", r, got, want)
		}
	}
}

func TestWideTableHasFewCursors(t *testing.T) {
	t.Parallel()
	splits, _ := cut(t, table(1000, 400, parquetgo.PageBufferSize(4<<10)), format.Request{}, nil, math.MaxInt)
	size := 0
	for _, split := range splits {
		size += len(split.Cursor)
	}
	if len(splits) < 4 || size > 4000 {
		t.Errorf("%d splits have %d bytes of cursors", len(splits), size)
	}
}

func TestHugeExpansionComesInSmallSplits(t *testing.T) {
	const many = math.MaxInt32
	long, text := strings.Repeat("x", 200_000), field(scalar("v", spec.Required, spec.ByteArray))
	prefixes, lengths := make([]int32, 100_000), make([]int32, 100_000)
	for i := range prefixes[1:] {
		prefixes[i+1], lengths[0] = int32(len(long)), int32(len(long))
	}
	deltas := func(values []int32) []byte {
		return formattest.Must(new(delta.BinaryPackedEncoding).EncodeInt32(nil, values))
	}
	for name, data := range map[string][]byte{
		"nulls": build(field(scalar("v", spec.Optional, spec.Int32)), many,
			pages(dataPage(many, spec.Plain, prefixed(repeat(many, 0))))),
		"a long value after short ones": build(text, many, pages(dictionaryPage("a", long),
			dataPage(many, spec.RLEDictionary, []byte{1}, repeat(10_000, 0), repeat(many-10_000, 1)))),
		"shared prefixes": build(text, 100_000,
			pages(dataPage(100_000, spec.DeltaByteArray, deltas(prefixes), deltas(lengths), []byte(long)))),
	} {
		var splits []formattest.Split
		if size := memtest.Allocated(func() { splits, _ = cut(t, data, format.Request{}, nil, 8) }); size > 64<<20 {
			t.Errorf("%s: 8 splits allocate %d bytes", name, size)
		}
		for _, split := range splits {
			var view bytes.Buffer
			if err := jsonl.Write(&view, split.Decode); err != nil || view.Len() == 0 || view.Len() > 4<<20 {
				t.Errorf("%s: a split renders to %d bytes, error %v", name, view.Len(), err)
			}
		}
	}
}

func TestDamagedCursors(t *testing.T) {
	t.Parallel()
	data, _ := write(t, events(3000), parquetgo.PageBufferSize(2000))
	src := formattest.Source(data)
	file := formattest.Must(Format.Open(src))
	splits, _ := cut(t, data, format.Request{}, nil, math.MaxInt)
	good := splits[len(splits)-1].Cursor
	for i := range good {
		if _, err := file.Scan(src, format.Request{}, good[:i]); !errors.Is(err, format.ErrCursor) {
			t.Errorf("a cursor cut to %d of %d bytes gives %v", i, len(good), err)
		}
		for _, flip := range []byte{1, 0x40, 0x80} {
			changed := bytes.Clone(good)
			changed[i] ^= flip
			scan, err := file.Scan(src, format.Request{}, changed)
			if err == nil {
				_, err = scan.Next()
			}
			if err != nil && !errors.Is(err, format.ErrCursor) && !format.IsDamage(err) && !errors.Is(err, io.EOF) {
				t.Errorf("cursor %x gives %v", changed, err)
			}
		}
	}
}

func TestDocumentsInDictionaries(t *testing.T) {
	const groups, perGroup = 6, 40
	type document struct {
		Text string `parquet:"text,dict" json:"text"`
		// The more columns there are, the sooner a dictionary counts as large.
		A, B, C, D, E, F, G int32
	}
	random, rows := rand.NewChaCha8([32]byte{}), make([]document, groups*perGroup)
	for i := range rows {
		text := make([]byte, 4000+10*i)
		_, _ = random.Read(text)
		rows[i].Text = hex.EncodeToString(text)
	}
	data, view := write(t, rows, parquetgo.MaxRowsPerRowGroup(perGroup))
	formattest.Equal(t, "the view", suite.Verify(t, data), view)
	if _, src := cut(t, data, format.Request{}, nil, 1); src.bytes.Load() > int64(len(data)/groups*3/2) {
		t.Errorf("the first split fetched %d of %d bytes", src.bytes.Load(), len(data))
	}
	if _, src := cut(t, data, format.Request{}, nil, 1000); src.bytes.Load() > int64(len(data)*5/4) {
		t.Errorf("the scan fetched %d of %d bytes", src.bytes.Load(), len(data))
	}

	data[bytes.Index(data, []byte(rows[2*perGroup].Text))]++ // in a dictionary that is read ahead
	lines := bytes.SplitAfter(view, []byte("\n"))
	got, reports := salvaged(t, data)
	formattest.Equal(t, "the rest", got, bytes.Join(slices.Delete(lines, 2*perGroup, 3*perGroup), nil))
	if reports == 0 {
		t.Error("the damage is not reported")
	}
}

func TestBatchMemoryCountsEverySlice(t *testing.T) {
	list := &record.Vector{Present: make([]bool, 1000), Ends: make([]uint32, 100), Children: []*record.Vector{{}}}
	b := batch{vector: &record.Vector{Children: []*record.Vector{list}}, segments: make([]segment, 1)}
	b.segments[0].vector = record.Vector{Present: make([]bool, 10), Nanos: make([]uint32, 1)}
	if got := b.memory(); got != 1000+400+10+4 {
		t.Errorf("the batch holds %d bytes", got)
	}
}
