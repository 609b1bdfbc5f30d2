package lazy_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"tuskfs/decoders/format"
	"tuskfs/vfs/view/lazy"
)

// textView returns random short lines as a view with tiny pieces, so that line ends fall on their edges.
func textView(seed uint64, end error) (*lazy.Pieces, []byte) {
	random := rand.New(rand.NewPCG(seed, 2))
	text := make([]byte, random.IntN(120))
	for i := range text {
		text[i] = "abcde\r\n\n"[random.IntN(8)]
	}
	d := &decoder{splits: slices.Collect(slices.Chunk(text, 1+random.IntN(9))), cursorEvery: 1, end: end}
	return d.open(newPool(1 << 20)), text
}

func TestLinesAreThoseThatGrepCounts(t *testing.T) {
	for seed := range uint64(300) {
		view, text := textView(seed, io.EOF)
		lines := slices.Collect(bytes.Lines(text))
		skip, last := int(seed%20), int(seed%20+1+seed%17)
		count, err := lazy.CountLines(t.Context(), view, int64(last))
		if err != nil || count != int64(min(len(lines), last)) {
			t.Errorf("seed %d: counted %d of %d lines up to %d: %v", seed, count, len(lines), last, err)
		}
		some := lazy.Lines(view, int64(skip), int64(last))
		check(t, some, bytes.Join(lines[min(skip, len(lines)):min(last, len(lines))], nil), nil, seed)
		some.Close()
	}
}

func TestDamageEndsTextAtAWholeLineAndSparesEarlierRows(t *testing.T) {
	for seed := range uint64(200) {
		view, text := textView(seed, format.Errorf(format.ErrTruncated, 0, "cut"))
		whole, good := lazy.WholeLines(view), text[:bytes.LastIndexByte(text, '\n')+1]
		count := int64(bytes.Count(good, []byte("\n")))
		check(t, lazy.Lines(whole, 0, count), good, nil, seed)
		check(t, lazy.Lines(whole, 0, count+1), good, format.ErrTruncated, seed)
		check(t, whole, good, format.ErrTruncated, seed)
		whole.Close()
	}
}

func TestDamageKeepsBytesThatAreNotLines(t *testing.T) {
	lines, noise := bytes.Repeat([]byte("a line\n"), 20_000), bytes.Repeat([]byte("x"), 40_000)
	for _, tail := range [][]byte{noise[:100], noise} {
		d := &decoder{cursorEvery: 1, end: format.Errorf(format.ErrTruncated, 0, "cut")}
		d.splits = slices.Collect(slices.Chunk(slices.Concat(lines, tail), 25_000))
		whole, want := lazy.WholeLines(d.open(newPool(1<<20))), lines
		if len(tail) == len(noise) {
			want = d.whole()
		}
		check(t, whole, want, format.ErrTruncated, 0)
		whole.Close()
	}
}

func TestHadoopRangesTileTheText(t *testing.T) {
	for seed := range uint64(300) {
		view, text := textView(seed, io.EOF)
		var joined bytes.Buffer
		for start, length := 0, 1+int(seed%13); start < len(text); start += length {
			if err := lazy.Copy(t.Context(), &joined, lazy.HadoopLines(view, int64(start), int64(length))); err != nil {
				t.Fatal(err)
			}
			if at := joined.Len(); at < len(text) && (text[at-1] > '\r' || string(text[at-1:at+1]) == "\r\n") {
				t.Errorf("seed %d: the range at %d ends inside a line", seed, start)
			}
		}
		if view.Close(); !bytes.Equal(joined.Bytes(), text) {
			t.Errorf("seed %d: got %q, want %q", seed, joined.Bytes(), text)
		}
	}
}

func TestJoinGivesThePartsUpToTheFirstDamageAndClosesThem(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			d := newDecoder(seed, 60, 500)
			var open, opened atomic.Int64
			var end error
			good := len(d.splits)
			if seed%2 == 1 {
				end, good = format.ErrMalformed, 40
			}
			openPart := func(_ context.Context, i int) (lazy.Content, error) {
				if opened.Add(1); i == good {
					return nil, format.Errorf(end, 0, "bad part")
				}
				open.Add(1)
				return lazy.WithClose(lazy.Bytes(d.splits[i]), func() { open.Add(-1) }), nil
			}
			whole := lazy.Join(lazy.Parts{Count: len(d.splits), Open: openPart})
			_, err := whole.Slice(t.Context(), 0)
			if synctest.Wait(); err != nil && !errors.Is(err, end) || opened.Load() > 5 {
				t.Errorf("the first byte opened %d parts: %v", opened.Load(), err)
			}
			check(t, whole, bytes.Join(d.splits[:good], nil), end, seed)
			whole.Close()
			if synctest.Wait(); open.Load() != 0 {
				t.Errorf("%d parts are still open", open.Load())
			}
		})
	}
}
