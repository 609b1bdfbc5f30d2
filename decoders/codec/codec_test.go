package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/internal/memtest"
)

// A framing is one way of writing a codec's data.
type framing struct {
	name  string
	codec Codec
	pack  packer
	// checked means that the text has a checksum.
	checked bool
	// size is enough text for a cursor after the first, or 0 if there can be none.
	size int
}

const (
	severalBlocks = 700 << 10
	checkpoint    = 5 << 20
)

var framings = []framing{
	{"none", None, func(_ testing.TB, text []byte) []byte { return text }, false, severalBlocks},
	{"gzip", Gzip, program("gzip", "-1"), true, checkpoint},
	{"gzip stored", Gzip, packStored, true, checkpoint},
	{"gzip members", Gzip, members(5, packGzip), true, severalBlocks},
	{"bgzf", Gzip, packBGZF, true, severalBlocks},
	{"zlib", Zlib, packZlib, true, checkpoint},
	{"deflate", Deflate, packDeflate, false, checkpoint},
	{"zstd", Zstd, program("zstd", "-1"), true, 0},
	{"zstd frames", Zstd, members(5, packZstd), true, severalBlocks},
	{"zstd long frames", Zstd, members(2, packZstd), true, checkpoint},
	{"bzip2", Bzip2, program("bzip2", "-1"), true, severalBlocks},
	{"bzip2 streams", Bzip2, members(3, program("bzip2")), true, severalBlocks},
	{"xz", Xz, program("xz", "-T1", "--lzma2=preset=6,dict=4KiB,lc=1,lp=3,pb=4", "-Ccrc32"), true, 0},
	{"xz blocks", Xz, program("xz", "-T2", "-0", "--block-size=100000"), true, severalBlocks},
	{"xz streams", Xz, members(3, program("xz", "-T1", "-2", "-Csha256")), true, severalBlocks},
	{"brotli", Brotli, packBrotli, false, 0},
	{"snappy", Snappy, packSnappy, false, 0},
	{"lz4", LZ4, packLZ4, false, 0},
	{"hadoop snappy", HadoopSnappy, members(3, hadoopBlock(packSnappy)), false, severalBlocks},
	{"hadoop lz4", HadoopLZ4, members(3, hadoopBlock(packLZ4)), false, severalBlocks},
	{"lzop", Lzop, members(2, program("lzop")), true, severalBlocks},
	{"lz4 frame", LZ4Frame, program("lz4", "-B4"), true, severalBlocks},
	{"lz4 linked", LZ4Frame, program("lz4", "-B4", "-BD"), true, checkpoint},
	{"lz4 block sums", LZ4Frame, program("lz4", "-B4", "-BX", "--no-frame-crc"), true, severalBlocks},
	{"lz4 legacy", LZ4Frame, members(3, program("lz4", "-l")), false, severalBlocks},
	{"snappy frame", SnappyFrame, packFramed, true, severalBlocks},
	{"lz4-java", LZ4Java, members(2, packLZ4Java), true, severalBlocks},
	{"snappy-java", SnappyJava, packSnappyJava, false, severalBlocks},
}

func eachFraming(t *testing.T, test func(*testing.T, framing)) {
	for _, f := range framings {
		t.Run(f.name, func(t *testing.T) { test(t, f) })
	}
}

// decodings returns what Decode, NewReader and Scan make of data.
func decodings(c Codec, data []byte) (texts [3][]byte, errs [3]error) {
	texts[0], errs[0] = c.Decode(nil, data, format.MaxRecord)
	r := c.NewReader(iotest.HalfReader(bytes.NewReader(data)))
	defer r.Close()
	texts[1], errs[1] = io.ReadAll(r)
	texts[2], errs[2] = scanAll(c, formattest.Source(data))
	return texts, errs
}

func TestCorpus(t *testing.T) {
	for _, c := range formattest.Corpus(t, "text") {
		data := c.Data(t)
		found, _ := Detect(c.Path, data[:min(len(data), HeadSize)])
		texts, errs := decodings(found, data)
		for i := range texts {
			c.Check(t, texts[i], errs[i])
		}
	}
}

func TestResuming(t *testing.T) {
	eachFraming(t, func(t *testing.T, f framing) {
		text := sample(max(f.size, severalBlocks))
		data := f.pack(t, text)
		all := checkResuming(t, func(from format.Cursor) (format.Scanner[io.Writer], error) {
			return f.codec.Scan(formattest.Source(data), from)
		})
		formattest.Equal(t, "scanned", join(all), text)
		cursors := slices.DeleteFunc(all[1:], func(p piece) bool { return p.cursor == nil })
		if (len(cursors) > 0) != (f.size > 0) || f.size == checkpoint && len(cursors) > 1 {
			t.Fatalf("there are %d cursors after the first", len(cursors))
		}
	})
}

func TestSplitsDecodeAtOnce(t *testing.T) {
	text := sample(severalBlocks)
	eachFraming(t, func(t *testing.T, f framing) {
		var splits []format.Split[io.Writer]
		s := must(f.codec.Scan(formattest.Source(f.pack(t, text)), nil))
		for split, err := s.Next(); err == nil; split, err = s.Next() {
			splits = append(splits, split)
		}
		all := make([]piece, len(splits))
		var group sync.WaitGroup
		for i, split := range slices.Backward(splits) {
			group.Go(func() {
				var own bytes.Buffer
				if err := split.Decode(&own); err != nil {
					t.Error(err)
				}
				all[i].text = own.Bytes()
			})
		}
		group.Wait()
		formattest.Equal(t, "joined", join(all), text)
	})
}

func TestChecksumAfterResuming(t *testing.T) {
	text := sample(checkpoint)
	for c, pack := range map[Codec]packer{Gzip: packGzip, Zlib: packZlib, LZ4Frame: program("lz4", "-B4")} {
		data := pack(t, text)
		data[len(data)-map[Codec]int{Gzip: 8, Zlib: 4, LZ4Frame: 4}[c]] ^= 1
		s, err := c.Scan(formattest.Source(data), nil)
		all, _ := pieces(s, err, allPieces)
		all = slices.DeleteFunc(all, func(p piece) bool { return p.cursor == nil })
		s, err = c.Scan(formattest.Source(data), all[len(all)-1].cursor)
		if _, err = pieces(s, err, allPieces); len(all) < 2 || !errors.Is(err, format.ErrChecksum) {
			t.Errorf("%v: from the last of %d cursors the error is %v", c, len(all), err)
		}
	}
}

// Writers store what they cannot compress, and then carry on.
func TestStoredStretches(t *testing.T) {
	noise := make([]byte, 140_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	text := slices.Concat(noise[:70_000], sample(30_001), noise[7:], sample(30_002))
	eachFraming(t, func(t *testing.T, f framing) {
		texts, errs := decodings(f.codec, f.pack(t, text))
		for i, err := range errs {
			if formattest.Equal(t, fmt.Sprint(err), texts[i], text); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestDecodeLimit(t *testing.T) {
	eachFraming(t, func(t *testing.T, f framing) {
		for _, size := range []int{1, 100, 150_000} {
			text := sample(size)
			data := f.pack(t, text)
			got, err := f.codec.Decode([]byte("kept"), data, size)
			if formattest.Equal(t, fmt.Sprint(err), got, append([]byte("kept"), text...)); err != nil {
				t.Fatal(err)
			}
			if _, err := f.codec.Decode(got[:0], data, size-1); !errors.Is(err, format.ErrLimit) {
				t.Errorf("one byte over the limit of %d gives %v", size-1, err)
			}
		}
	})
}

func TestDecodeAllocatesNothing(t *testing.T) {
	memtest.NeedPools(t)
	text := sample(100_000)
	eachFraming(t, func(t *testing.T, f framing) {
		data, dst := f.pack(t, text), []byte(nil)
		if n := testing.AllocsPerRun(10, func() { dst = must(f.codec.Decode(dst[:0], data, len(text))) }); n > 0 &&
			f.codec != Brotli { // whose library makes a few tables anew
			t.Errorf("%v allocations", n)
		}
	})
}

func TestDamage(t *testing.T) {
	text := sample(3000)
	eachFraming(t, func(t *testing.T, f framing) {
		data := f.pack(t, text)
		isRaw := f.codec == Snappy || f.codec == LZ4
		cleanCuts := 0
		for size := 1; size < len(data) && f.codec != None && !isRaw; size += min(size/20+1, (len(data)-size)/20+1) {
			got, err := scanAll(f.codec, formattest.Source(data[:size]))
			if err == nil {
				cleanCuts++
			}
			if !bytes.HasPrefix(text, got) || err != nil && !errors.Is(err, format.ErrTruncated) || cleanCuts > 2 {
				t.Fatalf("cut to %d of %d bytes: %d bytes and %v", size, len(data), len(got), err)
			}
		}
		random := rand.New(rand.NewPCG(1, 1))
		for range 40 {
			flipped := bytes.Clone(data)
			flipped[random.IntN(len(data))] ^= 1 << random.IntN(8)
			got, err := scanAll(f.codec, formattest.Source(flipped))
			if err != nil && !format.IsDamage(err) || f.checked && err == nil && !bytes.Equal(got, text) {
				t.Fatalf("a flipped bit gives %d bytes and %v", len(got), err)
			}
		}
	})
}

func TestTrailingGarbage(t *testing.T) {
	text := sample(3000)
	eachFraming(t, func(t *testing.T, f framing) {
		for _, garbage := range []string{"?", strings.Repeat("garbage ", 5)} {
			texts, errs := decodings(f.codec, append(f.pack(t, slices.Clip(text)), garbage...))
			for i, err := range errs {
				if format.IsDamage(err) == (f.codec == None || f.codec == Deflate) {
					t.Errorf("%q gives %v", garbage, err)
				}
				if f.codec != None && f.codec != Snappy && f.codec != LZ4 {
					formattest.Equal(t, garbage, texts[i], text)
				}
			}
		}
	})
}

// errOutage wraps the end of file, as a lost connection's error does.
var errOutage = fmt.Errorf("outage: %w", io.EOF)

type failingSource struct{ format.Source }

func (s failingSource) ReadAt(p []byte, off int64) (int, error) {
	n, _ := s.Source.ReadAt(p, off)
	return n, errOutage
}

func TestOutageIsNeitherDamageNorTheEnd(t *testing.T) {
	text := sample(3000)
	eachFraming(t, func(t *testing.T, f framing) {
		data := f.pack(t, text)
		for _, size := range []int{0, 3, 9, len(data) / 2, len(data) - 1, len(data)} {
			got, err := scanAll(f.codec, failingSource{formattest.Source(data[:size])})
			if !errors.Is(err, errOutage) || format.IsDamage(err) || len(got) > 0 {
				t.Errorf("failing after %d bytes gives %d bytes and %v", size, len(got), err)
			}
		}
	})
}

func TestAbsurdSizesAllocateLittle(t *testing.T) {
	for _, c := range []struct {
		codec Codec
		data  string
	}{
		{Snappy, "\xff\xff\xff\xff\x03\x00a"},
		{HadoopSnappy, "\x3f\xff\xff\xff\x00\x00\x00\x06\xff\xff\xff\x1f\x00a"},
		{HadoopLZ4, "\x3f\xff\xff\xff\x03\xff\xff\xff\x10a"},
		{HadoopLZO, "\x3f\xff\xff\xff\x00\x00\x00\x05\x12a\x11\x00\x00"},
		{Zstd, zstdMagic + "\xa0\xff\xff\xff\x3f\x09\x00\x00a"},      // a size of 1 GiB
		{Zstd, zstdMagic + "\xa0\xff\xff\xff\x07\x09\x00\x00a"},      // a size of 128 MiB
		{Zstd, zstdMagic + "\x00\xf0\x08\x00\x00a"},                  // a window of 1 TiB
		{Zstd, zstdMagic + "\x00\x88\x08\x00\x00a"},                  // a window of 128 MiB
		{LZ4Frame, "\x50\x2a\x4d\x18\xff\xff\xff\xff" + "not there"}, // a skippable frame
	} {
		var errs [3]error
		if n := memtest.Allocated(func() { _, errs = decodings(c.codec, []byte(c.data)) }); n > 16<<20 {
			t.Errorf("%v %q allocates %d bytes", c.codec, c.data, n)
		}
		if !format.IsDamage(errs[0]) || !format.IsDamage(errs[1]) || !format.IsDamage(errs[2]) {
			t.Errorf("%v %q gives %v", c.codec, c.data, errs)
		}
	}
}

func TestHugeZstdWindow(t *testing.T) {
	pack := program("zstd", "-1", "--long=28")
	text := sample(severalBlocks)
	got, err := scanAll(Zstd, formattest.Source(pack(t, text)))
	formattest.Equal(t, fmt.Sprint("a short frame, ending with ", err), got, text)
	long := pack(t, make([]byte, 2*maxWholeFrame))
	if _, err := scanAll(Zstd, formattest.Source(long)); !errors.Is(err, format.ErrLimit) {
		t.Errorf("a long frame gives %v", err)
	}
}

func TestBombsComeInSmallSplits(t *testing.T) {
	zeros := make([]byte, 24<<20)
	for c, pack := range map[Codec]packer{Gzip: packGzip, Zstd: packZstd, Xz: program("xz", "-0", "-T1")} {
		s, err := c.Scan(formattest.Source(pack(t, zeros)), nil)
		all, err := pieces(s, err, allPieces)
		if err != nil || len(join(all)) != len(zeros) ||
			slices.ContainsFunc(all, func(p piece) bool { return len(p.text) > 4<<20 }) {
			t.Errorf("%v gives %d splits and %v", c, len(all), err)
		}
	}
}

func TestAt(t *testing.T) {
	_, err := Gzip.Decode(nil, packGzip(t, sample(100))[:30], 100)
	damage := format.Damage(At(err, 77))
	if !errors.Is(err, format.ErrTruncated) || !errors.Is(damage, format.ErrMalformed) || damage.Offset != 77 {
		t.Errorf("%v becomes %v", err, damage)
	}
	if At(nil, 1) != nil || format.IsDamage(At(errOutage, 1)) {
		t.Error("At makes damage of something else")
	}
}

func TestDetect(t *testing.T) {
	eachFraming(t, func(t *testing.T, f framing) {
		byName := []Codec{None, Deflate, Brotli, Snappy, LZ4, HadoopSnappy, HadoopLZ4}
		for _, size := range []int{1, 50_000} {
			data := f.pack(t, sample(size))
			if got, ok := Detect("part-0", data[:min(len(data), HeadSize)]); ok == slices.Contains(byName, f.codec) ||
				ok && got != f.codec {
				t.Errorf("%d bytes are taken for %v", size, got)
			}
		}
	})
	skippable := "\x50\x2a\x4d\x18\x01\x00\x00\x00?"
	for _, c := range []struct {
		name, head string
		want       Codec
	}{
		{"LOG.SNAPPY", "\x00\x00\x00\x00", HadoopSnappy},
		{"a.snappy", snappyMagic, SnappyFrame},
		{"a.lz4", "\x00\x00\x00\x00", HadoopLZ4},
		{"a", skippable + lz4Magic, LZ4Frame},
		{"a", skippable, Zstd},
		{"a.bz2", gzipMagic, Gzip},
		{"a.gz", "damaged", Gzip},
		{"a.snappy.parquet", "PAR1", None},
		{"a", "BZh9 is how bzip2 starts", None},
		{"a", "x^2 + y^2 = 1\n", None},
		{"a", "x^" + strings.Repeat("2", HeadSize-2), None},
		{"a", "80,1,2\n80,3,4\n", None},
	} {
		if got, _ := Detect(c.name, []byte(c.head)); got != c.want {
			t.Errorf("%s with %.20q is taken for %v", c.name, c.head, got)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	text := sample(4 << 20)
	for _, f := range framings {
		b.Run(f.name, func(b *testing.B) {
			data, dst := f.pack(b, text), []byte(nil)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				dst = must(f.codec.Decode(dst[:0], data, len(text)))
			}
		})
	}
}

func TestBzip2RunsAreSizedOnce(t *testing.T) {
	text := bytes.Repeat([]byte("aaaa\xfb"), 20_000)
	var got []byte
	used := memtest.Allocated(func() { got = appendRuns(nil, text) })
	// Under the race detector slices.Grow allocates twice.
	if !bytes.Equal(got, bytes.Repeat([]byte("a"), 255*20_000)) || used > uint64(len(got))*5/2 {
		t.Errorf("got %d bytes after allocating %d", len(got), used)
	}
}
