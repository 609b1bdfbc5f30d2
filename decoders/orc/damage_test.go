package orc

import (
	"bytes"
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/record"
)

type oddFile struct {
	name string
	file built
	// values holds those of column c0 that come before any damage.
	values string
	kind   error
	cause  string
}

func table(rows int64, columns ...builtColumn) built { return built{columns: columns, rows: rows} }

func pairs(k kind, data, secondary []byte) builtColumn {
	return builtColumn{kind: k, streams: [streamKinds][]byte{dataStream: data, secondaryStream: secondary}}
}

func words(size int64, codes ...int64) builtColumn {
	return builtColumn{kind: kindString, encoding: dictionaryV1, dictionarySize: size, streams: [streamKinds][]byte{
		dataStream:       literals(unsigned, codes...),
		lengthStream:     literals(unsigned, 1, 2),
		dictionaryStream: []byte("abb"),
	}}
}

// unscaled encodes integers of any size as zigzag varints.
func unscaled(texts ...string) (stream []byte) {
	for _, text := range texts {
		n, _ := new(big.Int).SetString(text, 10)
		if n.Lsh(n, 1).Sign() < 0 {
			n.Not(n)
		}
		for ; n.BitLen() > 7; n.Rsh(n, 7) {
			stream = append(stream, byte(n.Bits()[0])|0x80)
		}
		stream = append(stream, byte(n.Int64()))
	}
	return stream
}

func oddFiles() []oddFile {
	nines, bad := strings.Repeat("9", maxDigits), format.ErrMalformed
	hive := pairs(kindDecimal, unscaled("15", "-15", "14", "-"+nines, "-"+nines), literals(signed, 11, 11, 11, 0, 38))
	midsummer := pairs(kindTimestamp, literals(signed, 181*86_400), literals(unsigned, 0))
	inZone := func(id string) built { return built{columns: []builtColumn{midsummer}, rows: 1, zone: id} }
	return []oddFile{
		{"Hive 0.11 decimals", table(5, hive),
			"0.0000000002 -0.0000000002 0.0000000001 -" + nines + ".0000000000 -1.0000000000", nil, ""},
		{"three-letter zone", inZone("IET"), `"2015-07-01T01:00:00"`, nil, ""},
		{"fixed zone", inZone("GMT-03:30"), `"2015-07-01T00:00:00"`, nil, ""},
		{"unknown zone", inZone("Mars/Olympus"), "", format.ErrUnsupported, "Mars/Olympus"},
		{"short stream", table(4, longs(literals(signed, 1, 2, 3))), "1 2 3", bad, "ends too early"},
		{"long stream", table(2, longs(literals(signed, 1, 2, 3))), "1", bad, "more values"},
		{"missing stream", table(2, longs(nil)), "", bad, `DATA stream of column 1 ("c0")`},
		{"wide integer", table(2, pairs(kindShort, literals(signed, -1<<15, 1<<15), nil)), "-32768", bad, "16 bits"},
		{"dictionary index", table(3, words(2, 1, 0, 2)), `"bb" "a"`, bad, "entry 2 in a dictionary of 2"},
		{"short dictionary", table(1, words(3, 0)), "", bad, "ends too early"},
		{"huge dictionary", table(1, words(1<<40, 0)), "", format.ErrLimit, "1 GiB"},
		{"huge list", table(2, lists(0, 1<<29), longs(zeros(100))), "[]", format.ErrLimit, "row 2 of stripe 1"},
		{"list without elements", table(1, lists(1e8), longs(zeros(100))), "", bad, "ends too early"},
		{"negative length", table(1, lists(-1), longs(nil)), "", bad, "impossible length"},
		{"union tag", table(2, pairs(kindUnion, []byte{0xfe, 0, 1}, nil), longs(literals(signed, 7))),
			"7", bad, "tag 1"},
		{"fraction", table(1, pairs(kindTimestamp, literals(signed, 0), literals(unsigned, 8e9))), "", bad, "fraction"},
		{"unknown type", table(1, builtColumn{kind: 99}), "", format.ErrUnsupported, "unknown type 99"},
	}
}

func TestOddFiles(t *testing.T) {
	for _, c := range oddFiles() {
		var want strings.Builder
		for value := range strings.FieldsSeq(c.values) {
			want.WriteString(`{"c0":` + value + "}\n")
		}
		got, err := view(c.file.bytes(), format.Request{})
		if got != want.String() || !errors.Is(err, c.kind) || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %q and then %v", c.name, got, err)
		}
	}
}

func TestSalvageGoesOnAtTheNextStripe(t *testing.T) {
	file := table(2, longs(literals(signed, 1, 2)))
	file.stripes = 3
	data, reports := file.bytes(), 0
	data[len(magic)] = 0xff // The first stripe's run now has one value.
	got, err := view(data, format.Request{Salvage: func(*format.Error) { reports++ }})
	const one, two = `{"c0":1}` + "\n", `{"c0":2}` + "\n"
	if want := one + one + two + one + two; got != want || err != nil || reports != 1 {
		t.Errorf("got %q, %v and %d reports", got, err, reports)
	}
}

// ORC has no checksums, so a changed byte may change values. It must never change the number of rows silently.
func TestOneByteCorruptions(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"spark4-nested.orc", "spark4-decimals.orc", "java-char-preview.orc"} {
		data := fixture(t, name)
		whole, _ := view(data, format.Request{})
		for i := range data {
			changed := bytes.Clone(data)
			changed[i] ^= 1 << (i % 8)
			got, err := view(changed, format.Request{})
			if !format.IsDamage(err) && (err != nil || strings.Count(got, "\n") != strings.Count(whole, "\n")) {
				t.Fatalf("%s, byte %d: got %d lines and then %v", name, i, strings.Count(got, "\n"), err)
			}
		}
	}
}

func TestChangedCursorsAreRefusedOrHarmless(t *testing.T) {
	data := randomLongs(2, 5000, 1000).bytes()
	file, _ := open(formattest.Source(data))
	cursor := splits(t, formattest.Source(data), format.Request{})[1].Cursor
	for i := range cursor {
		for _, changed := range []format.Cursor{slices.Concat(cursor[:i], []byte{0x7f}, cursor[i+1:]), cursor[:i+1]} {
			scanner, err := file.Scan(formattest.Source(data), format.Request{}, changed)
			if err == nil {
				var split formattest.Split
				if split, err = scanner.Next(); err == nil {
					err = split.Decode(record.Discard)
				}
			}
			if err != nil && !format.IsDamage(err) && !errors.Is(err, format.ErrCursor) {
				t.Errorf("cursor %x: %v", changed, err)
			}
		}
	}
}
