package tfrecord

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

var suite = formattest.Suite{Format: Format, Decompress: decompress}

// decompress undoes the two ways in which TensorFlow compresses a whole file.
func decompress(_ string, data []byte) ([]byte, error) {
	if len(data) == 0 || Format.Match(data) {
		return data, nil
	}
	var stream io.Reader
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		if stream, err = zlib.NewReader(bytes.NewReader(data)); err != nil {
			return nil, format.Errorf(format.ErrMalformed, 0, "%v", err)
		}
	}
	if data, err = io.ReadAll(stream); err != nil {
		return data, format.Errorf(format.ErrTruncated, int64(len(data)), "%v", err)
	}
	return data, nil
}

func header(length uint64) []byte {
	b := binary.LittleEndian.AppendUint64(nil, length)
	return binary.LittleEndian.AppendUint32(b, maskedCRC(b))
}

func frame(payload []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(header(uint64(len(payload))), payload...), maskedCRC(payload))
}

func nest(tag uint64, parts ...[]byte) []byte {
	return protowire.AppendBytes([]byte{byte(tag)}, slices.Concat(parts...))
}

// entry returns a feature with one packed list of numbers, or with one bytes value.
func entry(key string, kind uint8, values []byte) []byte {
	return nest(nested1, nest(nested1, []byte(key)), nest(nested2, nest(uint64(kind), nest(nested1, values))))
}

func intEntry(key string, v int) []byte {
	return entry(key, int64List, binary.AppendUvarint(nil, uint64(v)))
}

// numbered returns count records and their lines.
func numbered(count int) (records, lines [][]byte) {
	for i := range count {
		records = append(records, frame(nest(nested1, intEntry("n", i))))
		lines = append(lines, fmt.Appendf(nil, "{\"n\":[%d]}\n", i))
	}
	return records, lines
}

func TestCorpus(t *testing.T) { suite.Run(t) }

func TestAgainstTensorFlow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "random.tfrecord")
	want := formattest.Output(t, formattest.Python(t), "testdata/oracle.py", path)
	formattest.Equal(t, path, suite.Verify(t, formattest.ReadFile(t, path)), want)
}

// Keys repeat, shuffle, come twice, and keep arriving until the remembered ones are dropped.
func TestKeyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var data, want []byte
	var keys []string
	for i := range 3000 {
		switch random.IntN(5) {
		case 0:
			random.Shuffle(len(keys), func(a, b int) { keys[a], keys[b] = keys[b], keys[a] })
		case 1:
			keys = keys[:random.IntN(len(keys)+1)]
		case 2:
			keys = append(keys, fmt.Sprint(random.IntN(9)), fmt.Sprint(random.IntN(i+1)))
		}
		own := keys
		if i%300 == 150 {
			own = append(slices.Clone(keys), strings.Repeat("k", maxKnown/8+i))
		}
		var entries [][]byte
		var members []string
		last := map[string]int{}
		for at, key := range own {
			entries, last[key] = append(entries, intEntry(key, at)), at
		}
		for _, key := range slices.Sorted(maps.Keys(last)) {
			members = append(members, fmt.Sprintf(`"%s":[%d]`, key, last[key]))
		}
		data = append(data, frame(nest(nested1, entries...))...)
		want = fmt.Appendf(want, "{%s}\n", strings.Join(members, ","))
	}
	got, err := formattest.JSON(Format, formattest.Source(data), format.Request{})
	if err != nil {
		t.Fatal(err)
	}
	formattest.Equal(t, "view", got, want)
}

func TestManySplits(t *testing.T) {
	records, lines := numbered(20_000)
	formattest.Equal(t, "view", suite.Verify(t, slices.Concat(records...)), slices.Concat(lines...))
}

func TestDamageAndSalvage(t *testing.T) {
	const at = 3000
	records, lines := numbered(6000)
	flipped := func(i int) []byte {
		b := slices.Clone(records[at])
		b[i] ^= 1
		return b
	}
	for name, c := range map[string]struct {
		stretch []byte
		kind    error
	}{
		"length":            {flipped(0), format.ErrChecksum},
		"payload":           {flipped(headerSize), format.ErrChecksum},
		"a hole":            {make([]byte, 600_000), format.ErrChecksum},
		"an absurd length":  {header(math.MaxUint64), format.ErrLimit},
		"a foreign payload": {frame([]byte("text")), format.ErrMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			before := slices.Concat(records[:at]...)
			src := formattest.Source(slices.Concat(before, c.stretch, slices.Concat(records[at+1:]...)))
			got, err := formattest.JSON(Format, src, format.Request{Payload: Examples{}})
			formattest.Equal(t, "before the damage", got, slices.Concat(lines[:at]...))
			damage := format.Damage(err)
			if !errors.Is(err, c.kind) || damage.Offset != int64(len(before)) {
				t.Fatalf("got %v, want %v at byte %d", err, c.kind, len(before))
			}
			var told []format.Error
			salvage := func(damage *format.Error) { told = append(told, *damage) }
			got, err = formattest.JSON(Format, src, format.Request{Payload: Examples{}, Salvage: salvage})
			formattest.Equal(t, "salvaged", got, slices.Concat(slices.Delete(slices.Clone(lines), at, at+1)...))
			if err != nil || !slices.Equal(told, []format.Error{*damage}) {
				t.Errorf("salvaging ends with %v, having reported %v", err, told)
			}
		})
	}
}

func TestSalvageLeavesTheInsideOfACutRecord(t *testing.T) {
	records, lines := numbered(3)
	outer := frame(slices.Concat(records[1], records[2]))
	var told error
	got, err := formattest.JSON(Format, formattest.Source(slices.Concat(records[0], outer[:len(outer)-1])),
		format.Request{Salvage: func(damage *format.Error) { told = damage }})
	if err != nil || !errors.Is(told, format.ErrTruncated) || !bytes.Equal(got, lines[0]) {
		t.Errorf("got %s and %v, having reported %v", got, err, told)
	}
}

func FuzzFile(f *testing.F) { suite.Fuzz(f) }

// FuzzPayload gets past the CRCs, which stop nearly all that FuzzFile tries.
func FuzzPayload(f *testing.F) {
	f.Add(nest(nested1, intEntry("b", 300), entry("a", floatList, make([]byte, 8)), entry("c", bytesList, nil)))
	f.Add(nest(nested2, nest(nested1, nest(nested1, []byte("k")), nest(nested2, nest(nested1, nest(nested3))))))
	f.Fuzz(func(t *testing.T, payload []byte) {
		half := len(payload) / 2
		src := formattest.Source(slices.Concat(frame(payload), frame(payload[:half]), frame(payload)))
		view, err := formattest.JSON(Format, src, format.Request{})
		lines := slices.Collect(bytes.Lines(view))
		if err != nil || len(lines) != 3 || !bytes.Equal(lines[0], lines[2]) || !json.Valid(lines[0]) {
			t.Fatalf("got %s and %v", view, err)
		}
	})
}

func BenchmarkJSON(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	float := func(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, math.Float32bits(random.Float32())) }
	scalars := func() (entries [][]byte) {
		for i := range 25 {
			entries = append(entries, intEntry(fmt.Sprint("count_", i), random.IntN(1000)),
				entry(fmt.Sprint("ratio_", i), floatList, float(nil)))
		}
		return entries
	}
	run := func(name string, entries func() [][]byte) {
		b.Run(name, func(b *testing.B) {
			var data []byte
			for len(data) < 16<<20 {
				data = append(data, frame(nest(nested1, entries()...))...)
			}
			suite.Benchmark(b, data)
		})
	}
	run("libsvm", func() [][]byte {
		var ints, floats []byte
		for range 40 {
			ints, floats = binary.AppendUvarint(ints, random.Uint64N(1e5)), float(floats)
		}
		return [][]byte{entry("index", int64List, ints), entry("value", floatList, floats), intEntry("label", 1)}
	})
	run("scalars", scalars)
	run("shuffled", func() [][]byte {
		entries := scalars()
		random.Shuffle(len(entries), func(a, b int) { entries[a], entries[b] = entries[b], entries[a] })
		return entries
	})
	run("images", func() [][]byte {
		image := make([]byte, 100<<10)
		_, _ = rand.NewChaCha8([32]byte{}).Read(image)
		return [][]byte{entry("image", bytesList, image), intEntry("label", 1)}
	})
}
