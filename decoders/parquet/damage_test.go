package parquet

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
	"tuskfs/internal/memtest"
)

type refusal struct {
	data  []byte
	kind  error
	cause string
}

func checkRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, r := range refusals {
		var err error
		src := formattest.Source(r.data)
		size := memtest.Allocated(func() { _, err = formattest.JSON(Format, src, format.Request{}) })
		refused := format.IsDamage(err) && errors.Is(err, r.kind) && strings.Contains(err.Error(), r.cause)
		if !refused || size > 64<<20 {
			t.Errorf("want %v with %q; got %v after allocating %d bytes", r.kind, r.cause, err, size)
		}
	}
}

func TestBadFooters(t *testing.T) {
	data, _ := write(t, events(20))
	edit := func(change func(*spec.FileMetaData, *spec.ColumnChunk)) []byte {
		return editFooter(data, func(meta *spec.FileMetaData) { change(meta, &meta.RowGroups[0].Columns[1]) })
	}
	type (
		meta  = *spec.FileMetaData
		chunk = *spec.ColumnChunk
	)
	deep := append(slices.Repeat(field(group("g", spec.Required, 1, nil)), record.MaxDepth), scalar("v", 0, spec.Int32))
	checkRefusals(t, []refusal{
		{[]byte("id,city\n1,Paris\n"), format.ErrMalformed, "neither starts nor ends"},
		{[]byte("PARE....\x04\x00\x00\x00PARE"), format.ErrUnsupported, "encrypted"},
		{edit(func(_ meta, c chunk) { c.CryptoMetadata.Value = &spec.EncryptionWithFooterKey{} }),
			format.ErrUnsupported, `"city": it is encrypted`},
		{edit(func(_ meta, c chunk) { c.FilePath = "part-1" }), format.ErrUnsupported, `another file, "part-1"`},
		{edit(func(_ meta, c chunk) { c.MetaData.Codec = 99 }), format.ErrUnsupported, "codec 99"},
		{edit(func(_ meta, c chunk) { c.MetaData.NumValues++ }), format.ErrMalformed, "21 values for 20 rows"},
		{edit(func(_ meta, c chunk) { c.MetaData.TotalCompressedSize = 1 << 40 }), format.ErrMalformed, "outside"},
		{edit(func(m meta, _ chunk) { m.NumRows++ }), format.ErrMalformed, "20 of 21 rows"},
		{edit(func(m meta, _ chunk) { m.RowGroups[0].NumRows, m.NumRows = 0, 0 }), format.ErrMalformed, "for 0 rows"},
		{edit(func(m meta, _ chunk) { m.RowGroups[0].NumRows = -1 }), format.ErrMalformed, "-1 rows"},
		{edit(func(m meta, _ chunk) { m.Schema = m.Schema[:3] }), format.ErrMalformed, "do not add up"},
		{build(deep, 0, nil), format.ErrLimit, "nests"},
		{withFooter([]byte(magic), bytes.Repeat([]byte{0xfc}, 16<<20)), format.ErrMalformed, "nest too deeply"},
	})
}

func TestBadPages(t *testing.T) {
	const many = math.MaxInt32
	list, text := field(scalar("v", spec.Repeated, spec.Int32)), field(scalar("v", spec.Required, spec.ByteArray))
	entries := func(reps, defs []byte, values ...int32) []rawPage {
		return pages(dataPage(2, spec.Plain, prefixed(reps), prefixed(defs), int32s(values...)))
	}
	oneRow, twoRows, full := append(repeat(1, 0), repeat(1, 1)...), repeat(2, 0), repeat(2, 1)
	nullable := field(group("v", spec.Repeated, 1, nil), scalar("x", spec.Optional, spec.Int32))
	pair := append(field(group("v", spec.Repeated, 2, nil)), scalar("x", 0, spec.Int32), scalar("y", 0, spec.Int32))
	checkRefusals(t, []refusal{
		{build(list, 2, entries(oneRow, full, 1, 2)), format.ErrMalformed, "fewer rows"},
		{build(list, 1, entries(twoRows, full, 1, 2)), format.ErrMalformed, "more rows"},
		{build(list, 0, entries(twoRows, full, 1, 2)), format.ErrMalformed, "2 values for 0 rows"},
		{build(list, 2, entries(twoRows, full, 1)), format.ErrMalformed, "fewer values"},
		{build(list, 2, entries(twoRows, repeat(2, 2), 1, 2)), format.ErrMalformed, "levels do not fit"},
		{build(list, 1, entries(oneRow, oneRow, 1)), format.ErrMalformed, "contradict"},
		{build(list, 1, entries(append(repeat(1, 1), repeat(1, 0)...), full, 1, 2)), format.ErrMalformed, "contradict"},
		{build(pair, 2, entries(twoRows, full, 1, 2), entries(twoRows, oneRow, 1)), format.ErrMalformed, "contradict"},
		{build(text, 1, pages(dictionaryPage("a"), dataPage(1, spec.RLEDictionary, []byte{1}, repeat(1, 1)))),
			format.ErrMalformed, "codes do not fit"},
		{build(text, 1, pages(dataPage(1, spec.Plain, int32s(many)))), format.ErrMalformed, "lengths do not fit"},
		{editFooter(build(text, 3, pages(dataPage(1, spec.Plain, int32s(0, 0)), dataPage(1, spec.Plain, int32s(0)))),
			func(meta *spec.FileMetaData) { meta.RowGroups[0].Columns[0].MetaData.NumValues = 3 }),
			format.ErrMalformed, "more values than its header"},
		{build(text, 1, pages(dataPage(1, 77, int32s(0)))), format.ErrUnsupported, "encoding 77"},
		{build(nullable, 1, pages(dataPage(many, spec.Plain,
			prefixed(repeat(1, 0), repeat(many-1, 1)), prefixed(repeat(many, 1))))), format.ErrLimit, "1 GiB"},
	})
}

// TestPagesShareOneLimit starts the count near the limit, which takes gigabytes to reach.
func TestPagesShareOneLimit(t *testing.T) {
	pair := field(group("v", required, 2, nil), number("x", required), number("y", required))
	chunk := slices.Repeat(pages(dataPage(1, spec.Plain, int32s(7))), 3)
	src := formattest.Source(build(pair, 3, chunk, chunk))
	for room, want := range map[int64]error{8: nil, 7: format.ErrLimit} {
		s := newScanner(formattest.Must(open(src)).(*file), src, format.Request{})
		s.held.Store(maxHeld - room)
		if split, err := s.Next(); !errors.Is(err, want) || err == nil && split.Rows != 3 {
			t.Errorf("with room for %d bytes: got %d rows and %v, want %v", room, split.Rows, err, want)
		}
	}
}

func TestEncryptedColumnLeavesOthersReadable(t *testing.T) {
	data, _ := write(t, events(1))
	src := formattest.Source(editFooter(data, func(meta *spec.FileMetaData) {
		meta.RowGroups[0].Columns[1].CryptoMetadata.Value = &spec.EncryptionWithFooterKey{}
	}))
	view := formattest.Must(formattest.JSON(Format, src, format.Request{Columns: []string{"id"}}))
	formattest.Equal(t, "the view", view, []byte(`{"id":0}`+"\n"))
	if _, err := formattest.JSON(Format, src, format.Request{Salvage: func(*format.Error) {}}); !format.IsDamage(err) {
		t.Errorf("salvaging hides the encryption: %v", err)
	}
}

// salvaged returns the view that salvaging gives, and how often it reports damage.
func salvaged(t *testing.T, data []byte) (view []byte, reports int) {
	t.Helper()
	req := format.Request{Salvage: func(*format.Error) { reports++ }}
	view, err := formattest.JSON(Format, formattest.Source(data), req)
	if err != nil && !format.IsDamage(err) {
		t.Fatal(err)
	}
	return view, reports
}

// TestOneByteCorruptions changes each byte of a file that has checksums. No change to a page gives a wrong
// row, even when salvaging. Checksums do not cover the footer, where a change must merely be survived.
func TestOneByteCorruptions(t *testing.T) {
	t.Parallel()
	data, view := write(t, events(24), parquetgo.PageBufferSize(100), parquetgo.Compression(&parquetgo.Snappy))
	refs := pageRefs(data)
	for at := range data {
		changed := bytes.Clone(data)
		changed[at] ^= 1 << (at % 8)
		got, err := formattest.JSON(Format, formattest.Source(changed), format.Request{})
		if err != nil && !format.IsDamage(err) {
			t.Fatalf("byte %d: %v", at, err)
		}
		rescued, reports := salvaged(t, changed)
		page := slices.IndexFunc(refs, func(p *pageRef) bool { return p.start <= int64(at) && int64(at) < p.end })
		if page < 0 {
			continue
		}
		if int64(at) >= refs[page].body && !errors.Is(err, format.ErrChecksum) || !bytes.HasPrefix(view, got) ||
			err == nil && len(got) < len(view) || (err == nil) != (reports == 0) {
			t.Fatalf("byte %d: got %v and %d reports after\n%s", at, err, reports, got)
		}
		for line := range bytes.Lines(rescued) {
			if !bytes.Contains(view, line) {
				t.Fatalf("byte %d: salvaging invents %s", at, line)
			}
		}
	}
}

func pageRefs(data []byte) (refs []*pageRef) {
	for _, chunk := range formattest.Must(readFooter(formattest.Source(data))).RowGroups[0].Columns {
		c := chunkReader{chunk: &chunk, limit: chunk.end(), fetch: fetcher{Fetched: columnar.Fetched{Data: data}}}
		for offset := chunk.start(); offset < chunk.end(); offset = refs[len(refs)-1].end {
			refs = append(refs, formattest.Must(c.header(offset)))
		}
	}
	return refs
}

func TestSalvageLosesOnlyTheDamagedPage(t *testing.T) {
	t.Parallel()
	indexed, view := write(t, events(3000), parquetgo.PageBufferSize(1000), parquetgo.DataPageVersion(1))
	lines := slices.Collect(bytes.Lines(view))
	plain := editFooter(indexed, func(meta *spec.FileMetaData) {
		for i := range meta.RowGroups[0].Columns {
			meta.RowGroups[0].Columns[i].OffsetIndexLength = 0
		}
	})
	indexes := formattest.Must(parquetgo.OpenFile(bytes.NewReader(indexed), int64(len(indexed)))).OffsetIndexes()
	for column, index := range indexes {
		page, next := index.PageLocations[2], index.PageLocations[3]
		after := bytes.Join(lines[next.FirstRowIndex:], nil)
		for name, c := range map[string]struct {
			data, after []byte
			at          int64
		}{
			"body": {plain, after, next.Offset - 1}, "indexed body": {indexed, after, next.Offset - 1},
			"header": {plain, nil, page.Offset}, "indexed header": {indexed, after, page.Offset},
		} {
			first := page.FirstRowIndex
			if column >= 3 && !strings.HasPrefix(name, "indexed") {
				first-- // The list before the page may go on in it.
			}
			before, changed := bytes.Join(lines[:first], nil), bytes.Clone(c.data)
			changed[c.at] ^= 0x1b
			got, err := formattest.JSON(Format, formattest.Source(changed), format.Request{})
			if formattest.Equal(t, name, got, before); !format.IsDamage(err) {
				t.Errorf("column %d, %s: got %v", column, name, err)
			}
			got, reports := salvaged(t, changed)
			if formattest.Equal(t, name+", salvaged", got, slices.Concat(before, c.after)); reports != 1 {
				t.Errorf("column %d, %s: %d reports", column, name, reports)
			}
		}
	}
}

func TestSalvagingResumesAtTheSameCuts(t *testing.T) {
	t.Parallel()
	data, _ := write(t, events(11_000), parquetgo.PageBufferSize(3000), parquetgo.DataPageVersion(1))
	req, refs, random := format.Request{Salvage: func(*format.Error) {}}, pageRefs(data), rand.New(rand.NewPCG(3, 4))
	for range 20 {
		data[refs[random.IntN(len(refs))].end-1]++
	}
	same := func(a, b formattest.Split) bool {
		return a.Row == b.Row && a.Rows == b.Rows && bytes.Equal(a.Cursor, b.Cursor)
	}
	splits, _ := cut(t, data, req, nil, math.MaxInt)
	if last := splits[len(splits)-1]; len(splits) < 4 || last.Row+last.Rows >= 11_000 {
		t.Fatalf("got %d splits and %d rows", len(splits), last.Row+last.Rows)
	}
	for i, split := range splits {
		if split.Cursor == nil {
			continue
		}
		if rest, _ := cut(t, data, req, split.Cursor, math.MaxInt); !slices.EqualFunc(rest, splits[i:], same) {
			t.Errorf("resuming at split %d gives other cuts", i)
		}
	}
}
