package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

// sample returns text with stretches of noise, runs and far repeats.
func sample(size int) []byte {
	random := rand.New(rand.NewPCG(uint64(size), 1))
	var text []byte
	for len(text) < size {
		switch n := random.IntN(min(size/8+1, 3000)); random.IntN(100) {
		case 0:
			for range n {
				text = append(text, byte(random.Uint32()))
			}
		case 1:
			text = append(text, bytes.Repeat([]byte{byte(n)}, n)...)
		case 2, 3, 4:
			from := random.IntN(len(text) + 1)
			text = append(text, text[from:min(from+4*n, len(text))]...)
		default:
			text = fmt.Appendf(text, "%d INFO user=%d path=/api/%x\n", len(text), n, n%17)
		}
	}
	return text[:size]
}

// A packer compresses. It may skip the test.
type packer func(tb testing.TB, text []byte) []byte

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func library(open func(io.Writer) io.WriteCloser) packer {
	return func(tb testing.TB, text []byte) []byte {
		var packed bytes.Buffer
		w := open(&packed)
		if _, err := w.Write(text); errors.Join(err, w.Close()) != nil {
			tb.Fatal("cannot compress")
		}
		return packed.Bytes()
	}
}

func program(name string, args ...string) packer {
	return func(tb testing.TB, text []byte) []byte {
		formattest.NeedPrograms(tb, name)
		command := exec.CommandContext(tb.Context(), name, append(args, "-c")...)
		command.Stdin = bytes.NewReader(text)
		return must(command.Output())
	}
}

// members compresses the text in about count pieces.
func members(count int, pack packer) packer {
	return func(tb testing.TB, text []byte) (packed []byte) {
		for piece := range slices.Chunk(text, len(text)/count+1) {
			packed = append(packed, pack(tb, piece)...)
		}
		return packed
	}
}

func hadoopBlock(pack packer) packer {
	return func(tb testing.TB, text []byte) []byte {
		packed := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
		for piece := range slices.Chunk(text, 50_000) {
			chunk := pack(tb, piece)
			packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(chunk))), chunk...)
		}
		return packed
	}
}

var (
	packGzip    = library(func(w io.Writer) io.WriteCloser { return must(gzip.NewWriterLevel(w, 1)) })
	packZlib    = library(func(w io.Writer) io.WriteCloser { return must(zlib.NewWriterLevel(w, 1)) })
	packStored  = library(func(w io.Writer) io.WriteCloser { return must(gzip.NewWriterLevel(w, 0)) })
	packDeflate = library(func(w io.Writer) io.WriteCloser { return must(flate.NewWriter(w, 1)) })
	packZstd    = library(func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w, zstd.WithEncoderLevel(1))) })
	packBrotli  = library(func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, 1) })
	packFramed  = library(func(w io.Writer) io.WriteCloser { return snappy.NewBufferedWriter(w) })
)

func packSnappy(_ testing.TB, text []byte) []byte { return snappy.Encode(nil, text) }

func packLZ4(_ testing.TB, text []byte) []byte {
	packed := make([]byte, lz4.CompressBlockBound(len(text)))
	return packed[:must(lz4.CompressBlock(text, packed, nil))]
}

func packBGZF(tb testing.TB, text []byte) (packed []byte) {
	for piece := range slices.Chunk(text, 60_000) {
		member := packGzip(tb, piece)
		member[3] = gzipExtra
		extra := binary.LittleEndian.AppendUint16([]byte("\x06\x00BC\x02\x00"), uint16(len(member)+7))
		packed = append(packed, slices.Insert(member, 10, extra...)...)
	}
	return packed
}

// A piece is a split's cursor and bytes.
type piece struct {
	cursor format.Cursor
	text   []byte
}

const allPieces = 1 << 30

// pieces decodes up to count splits. The end is no error.
func pieces(s format.Scanner[io.Writer], err error, count int) (all []piece, _ error) {
	for err == nil && len(all) < count {
		var split format.Split[io.Writer]
		if split, err = s.Next(); err == io.EOF { //nolint:errorlint // A wrapped EOF is not a clean end.
			return all, nil
		}
		if err == nil {
			var text bytes.Buffer
			err = split.Decode(&text)
			all = append(all, piece{split.Cursor, text.Bytes()})
		}
	}
	return all, err
}

func join(all []piece) (text []byte) {
	for _, p := range all {
		text = append(text, p.text...)
	}
	return text
}

func scanAll(c Codec, src format.Source) ([]byte, error) {
	s, err := c.Scan(src, nil)
	all, err := pieces(s, err, allPieces)
	return join(all), err
}

// checkResuming checks that each cursor leads to the same splits, as far as the next cursor.
// It returns the pieces of the first scan.
func checkResuming(t *testing.T, scan func(from format.Cursor) (format.Scanner[io.Writer], error)) []piece {
	t.Helper()
	s, err := scan(nil)
	all, err := pieces(s, err, allPieces)
	if err != nil {
		t.Fatal(err)
	}
	for i, first := range all {
		if first.cursor == nil {
			continue
		}
		want, count := all[i:], allPieces
		if next := slices.IndexFunc(want[1:], func(p piece) bool { return p.cursor != nil }); next >= 0 {
			want, count = want[:next+2], next+2
		}
		s, err := scan(first.cursor)
		got, err := pieces(s, err, count)
		same := func(a, b piece) bool { return bytes.Equal(a.cursor, b.cursor) && bytes.Equal(a.text, b.text) }
		if err != nil || !slices.EqualFunc(got, want, same) {
			t.Fatalf("resuming at split %d gives other splits, and the error %v", i, err)
		}
	}
	return all
}
