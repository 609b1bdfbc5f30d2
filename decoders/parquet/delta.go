package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"

	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

var (
	errDeltas  = errors.New("its delta-encoded numbers do not add up")
	errLengths = errors.New("its values' lengths do not fit its bytes")
)

// deltas reads DELTA_BINARY_PACKED numbers in steps. A copy reads on independently.
type deltas struct {
	data                  []byte
	miniblocks, blockStep int
	// next is the number that comes next. Each delta leads to the one after.
	next, minDelta int64
	// remaining counts the deltas that no miniblock has been opened for.
	remaining int
	// widths are those of the block's later miniblocks.
	widths []byte
	// The current miniblock has left more deltas, from index at.
	packed   []byte
	width    uint
	left, at int
}

// newDeltas checks that data starts with n numbers, n > 0, and returns the bytes after them too.
func newDeltas(data []byte, n int) (deltas, []byte, error) {
	var header [3]uint64
	for i := range header {
		value, size := binary.Uvarint(data)
		if size <= 0 {
			return deltas{}, nil, errDeltas
		}
		header[i], data = value, data[size:]
	}
	blockSize, miniblocks, total := header[0], header[1], header[2]
	first, size := binary.Varint(data)
	if size <= 0 || total != uint64(n) || blockSize > 1<<24 || miniblocks == 0 || miniblocks > blockSize ||
		blockSize%(8*miniblocks) != 0 {
		return deltas{}, nil, errDeltas
	}
	d := deltas{data: data[size:], miniblocks: int(miniblocks), blockStep: int(blockSize / miniblocks)}
	d.next, d.remaining = first, n-1
	end := d
	for end.remaining > 0 {
		if !end.nextMiniblock() {
			return deltas{}, nil, errDeltas
		}
	}
	return d, end.data, nil
}

func (d *deltas) nextMiniblock() bool {
	if len(d.widths) == 0 {
		minDelta, size := binary.Varint(d.data)
		if size <= 0 || d.miniblocks > len(d.data)-size {
			return false
		}
		d.minDelta, d.widths, d.data = minDelta, d.data[size:size+d.miniblocks], d.data[size+d.miniblocks:]
	}
	d.width, d.widths = uint(d.widths[0]), d.widths[1:]
	d.packed, d.left, d.at = d.data, min(d.blockStep, d.remaining), 0
	d.remaining -= d.left
	// Some writers do not pad the miniblock that ends a page.
	d.data = d.data[min(d.blockStep/8*int(d.width), len(d.data)):]
	return d.width <= 64 && bitpack.ByteCount(uint(d.left)*d.width) <= len(d.packed)
}

func (d *deltas) read(dst []int64) {
	for len(dst) > 0 {
		if d.left == 0 && d.remaining == 0 {
			dst[0] = d.next
			return
		}
		if d.left == 0 {
			d.nextMiniblock()
		}
		n, next, minDelta := min(len(dst), d.left), d.next, d.minDelta
		unpack(dst[:n], d.packed, d.width, d.at)
		for i, delta := range dst[:n] {
			dst[i], next = next, next+minDelta+delta
		}
		d.next, d.left, d.at, dst = next, d.left-n, d.at+n, dst[n:]
	}
}

type deltaInts struct {
	deltas
	leaf *leaf
}

func (d *deltaInts) read(dst *record.Vector, n int) {
	out := columnar.Extend(&dst.Ints, n)
	if d.deltas.read(out); d.leaf.width == 4 {
		mask := d.leaf.mask
		for i, value := range out {
			out[i] = int64(int32(value)) & mask
		}
	}
	d.leaf.mendAll(out)
}

// deltaBytes reads DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, whose values each share a prefix
// with the one before.
type deltaBytes struct {
	leaf              *leaf
	shares            bool
	prefixes, lengths deltas
	data, previous    []byte
}

// A lengthStep holds the sizes of some values: their shared prefixes, and the rest. They are 32-bit numbers.
type lengthStep struct {
	prefixes, lengths [64]int64
}

func checkDeltaBytes(leaf *leaf, data []byte, n int, shares bool) (_ checkedValues, err error) {
	d := &deltaBytes{leaf: leaf, shares: shares}
	if shares {
		if d.prefixes, data, err = newDeltas(data, n); err != nil {
			return checkedValues{}, err
		}
	}
	if d.lengths, d.data, err = newDeltas(data, n); err != nil {
		return checkedValues{}, err
	}
	longest, err := d.check(n)
	return checkedValues{valueReader: d, longest: longest}, err
}

func (d deltaBytes) check(n int) (longest int, err error) {
	var step lengthStep
	for size, unused := 0, len(d.data); n > 0; {
		count := d.nextStep(&step, n)
		for i := range count {
			prefix, length := int(uint32(step.prefixes[i])), int(uint32(step.lengths[i]))
			if prefix > size || length > unused || d.leaf.width > 0 && prefix+length != d.leaf.width {
				return 0, errLengths
			}
			size, unused = prefix+length, unused-length
			longest = max(longest, size)
		}
		n -= count
	}
	return longest, nil
}

func (d *deltaBytes) nextStep(step *lengthStep, n int) int {
	n = min(n, len(step.lengths))
	if d.lengths.read(step.lengths[:n]); d.shares {
		d.prefixes.read(step.prefixes[:n])
	}
	return n
}

func (d *deltaBytes) read(dst *record.Vector, n int) {
	var step lengthStep
	for n > 0 {
		count := d.nextStep(&step, n)
		for i := range count {
			value := d.data[:uint32(step.lengths[i])]
			if d.data = d.data[len(value):]; d.shares {
				d.previous = append(d.previous[:uint32(step.prefixes[i])], value...)
				value = d.previous
			}
			if d.leaf.width > 0 {
				d.leaf.convert(dst, value)
			} else {
				appendBytes(dst, value)
			}
		}
		n -= count
	}
}
