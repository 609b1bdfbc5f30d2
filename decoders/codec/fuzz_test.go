package codec

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

const fuzzLimit = 1 << 20

// fuzz checks that any input gives the end or damage, and that a scan agrees with Decode.
func fuzz(f *testing.F, codecs ...Codec) {
	text := sample(600)
	for i, c := range codecs {
		for _, framing := range framings {
			if framing.codec == c {
				f.Add(uint8(i), framing.pack(f, text))
			}
		}
		for _, file := range formattest.Cases(f, "testdata") {
			if data := file.Data(f); ByExtension(file.Path) == c && len(data) < 3000 {
				f.Add(uint8(i), data)
			}
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		c := codecs[int(choice)%len(codecs)]
		Detect("", data)
		want, wantErr := c.Decode(nil, data, fuzzLimit)
		if errors.Is(wantErr, format.ErrLimit) {
			return
		}
		got, err := scanAll(c, formattest.Source(data))
		if wantErr != nil && (!format.IsDamage(wantErr) || !format.IsDamage(err)) {
			t.Fatalf("%v: Decode fails with %v, and a scan with %v", c, wantErr, err)
		}
		if wantErr == nil && (err != nil || !bytes.Equal(got, want)) {
			t.Fatalf("%v: Decode gives %d bytes, and a scan %d and %v", c, len(want), len(got), err)
		}
	})
}

func FuzzBzip2(f *testing.F) { fuzz(f, Bzip2) }

func FuzzXz(f *testing.F) { fuzz(f, Xz) }

func FuzzFramings(f *testing.F) {
	fuzz(f, Gzip, Zlib, Deflate, Zstd, Brotli, Snappy, LZ4, LZO, HadoopSnappy, HadoopLZ4, HadoopLZO, Lzop, LZ4Frame,
		SnappyFrame, LZ4Java, SnappyJava)
}

// FuzzCursor resumes from cursors that no scan of the data made.
func FuzzCursor(f *testing.F) {
	for _, file := range formattest.Cases(f, "testdata") {
		data := file.Data(f)
		c, _ := Detect(file.Path, data)
		s, err := c.Scan(formattest.Source(data), nil)
		if first, _ := pieces(s, err, 1); len(first) > 0 && len(data) < 3000 {
			f.Add(uint8(c), data, []byte(first[0].cursor))
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, data, cursor []byte) {
		check := func(s format.Scanner[io.Writer], err error) {
			if _, err := pieces(s, err, 2); err != nil && !format.IsDamage(err) && !errors.Is(err, format.ErrCursor) {
				t.Fatal(err)
			}
		}
		check((Codec(choice) % codecCount).Scan(formattest.Source(data), cursor))
		lines := format.Range{Start: int64(choice), Length: int64(len(cursor))}
		check(ScanBzip2Lines(formattest.Source(data), lines, nil))
		check(ScanBzip2Lines(formattest.Source(data), lines, cursor))
	})
}
