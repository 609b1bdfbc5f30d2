package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/parquet-go/bitpack"

	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/internal/varint"
)

// padding is the spare capacity behind a page's bytes, so that its decoders can load whole words.
const padding = 128

// A hybrid reads levels or dictionary codes from runs that repeat a value or pack several.
// A few bytes can hold billions, so it decodes them in steps. A copy reads on independently.
type hybrid struct {
	data  []byte
	width uint
	// The current run has left more values: those in packed from index at, or else copies of value.
	left, at int
	packed   []byte
	value    uint32
}

// nextRun returns false where the data ends or makes no sense.
func (h *hybrid) nextRun() bool {
	header, n := varint.Uint(h.data)
	if n <= 0 || header > math.MaxUint32 {
		return false
	}
	data, count, width := h.data[n:], int(header>>1), int(h.width)
	h.packed, h.value = nil, 0
	switch size := (width + 7) / 8; {
	case header&1 == 0:
		if size > len(data) {
			return false
		}
		h.value = uint32(binary.LittleEndian.Uint64(data[:8]) & (1<<(8*size) - 1))
		h.left, h.data = count, data[size:]
	case width == 0:
		h.left, h.data = 8*count, data
	case count*width <= len(data):
		h.left, h.at, h.packed, h.data = 8*count, 0, data, data[count*width:]
	default: // Some writers leave out the unused end of the last run.
		h.left, h.at, h.packed, h.data = 8*len(data)/width, 0, data, nil
	}
	return true
}

// take passes up to n values of one run, and returns how many and the index of the first in packed.
// It returns 0 where the data ends.
func (h *hybrid) take(n int) (count, at int) {
	for h.left == 0 {
		if !h.nextRun() {
			return 0, 0
		}
	}
	count, at = min(n, h.left), h.at
	h.left -= count
	h.at += count
	return count, at
}

// read fills dst with values that check has vouched for.
func (h *hybrid) read(dst []uint32) {
	for len(dst) > 0 {
		n, at := h.take(len(dst))
		if h.packed != nil {
			unpack(dst[:n], h.packed, h.width, at)
		} else {
			columnar.Fill(dst[:n], h.value)
		}
		dst = dst[n:]
	}
}

// check tells whether the data starts with n values of at most limit, and counts those that equal it.
// surplus means that more follows them than it takes to fill a group of eight.
func (h hybrid) check(n int, limit uint32, scratch []uint32) (atLimit int, surplus, ok bool) {
	for n > 0 {
		if h.left == 0 && !h.nextRun() {
			return 0, false, false
		}
		step := n
		if h.packed != nil {
			step = min(n, len(scratch))
		}
		step, at := h.take(min(step, h.left))
		switch n -= step; {
		case h.packed == nil && h.value > limit:
			return 0, false, false
		case h.packed == nil && h.value == limit:
			atLimit += step
		case h.packed != nil:
			unpack(scratch[:step], h.packed, h.width, at)
			var over uint64
			for _, value := range scratch[:step] {
				over |= uint64(limit) - uint64(value)
				atLimit += one(value == limit)
			}
			if over > math.MaxUint32 {
				return 0, false, false
			}
		}
	}
	return atLimit, len(h.data) > 0 || h.left >= 8 || h.left > 0 && h.packed == nil && h.width > 0, true
}

// untilZero counts the values before the next 0, among n that check has vouched for.
func (h hybrid) untilZero(n int) int {
	var value [1]uint32
	for seen := 0; seen < n; {
		if h.read(value[:]); value[0] == 0 {
			return seen
		}
		if seen++; h.packed == nil {
			seen, h.left = seen+h.left, 0
		}
	}
	return n
}

// unpack fills dst with the values of the given width from index at. packed is followed by padding.
func unpack[T uint32 | int64](dst []T, packed []byte, width uint, at int) {
	if width == 0 {
		clear(dst)
		return
	}
	packed = packed[at/8*int(width):]
	if skip := at % 8; skip > 0 {
		var group [8]T
		bitpack.Unpack(group[:], packed, width)
		if dst = dst[copy(dst, group[skip:]):]; len(dst) == 0 {
			return
		}
		packed = packed[width:]
	}
	bitpack.Unpack(dst, packed, width)
}

// fromBitPacked reads n levels in the deprecated encoding that puts the highest bit first.
func fromBitPacked(data []byte, n int, width uint) hybrid {
	packed := make([]byte, len(data), len(data)+padding)
	for bit := range uint(n) * width {
		target := bit - bit%width + width - 1 - bit%width
		packed[target/8] |= bits.Reverse8(data[bit/8]) >> (bit % 8) & 1 << (target % 8)
	}
	return hybrid{width: width, left: n, packed: packed}
}

func count(values []uint32, wanted uint32) (n int) {
	for _, value := range values {
		n += one(value == wanted)
	}
	return n
}

// one turns a condition into 1 or 0 without a branch, which nulls and lists would make unpredictable.
func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
