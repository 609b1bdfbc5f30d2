package codec

import (
	"encoding/binary"
	"errors"

	"tuskfs/decoders/format"
)

// hadoopFramer reads what Hadoop's BlockCompressorStream writes: blocks, each its expanded size and then
// as many length-prefixed raw chunks as it takes to reach that size.
type hadoopFramer struct {
	chunks Codec
	left   int64 // expanded bytes that the current block has yet to give
}

func (f *hadoopFramer) reset() { f.left = 0 }

func (f *hadoopFramer) step(in *input, out *output) error {
	if f.left == 0 {
		if err := in.end(); err != nil {
			return err
		}
		size, err := f.length(in)
		if f.left = size; size == 0 {
			return err
		}
	}
	offset := in.offset()
	length, err := f.length(in)
	if err != nil {
		return err
	}
	if length == 0 || length > min(f.left+f.left/4+1024, maxBlock) {
		return malformed(offset, "a Hadoop %v chunk has the impossible length %d", f.chunks, length)
	}
	data, err := in.take(int(length), "a compressed block")
	if err != nil {
		return err
	}
	return f.chunk(data, offset, out)
}

func (f *hadoopFramer) length(in *input) (int64, error) {
	field, err := in.take(4, "a compressed block")
	if err != nil {
		return 0, err
	}
	n := int32(binary.BigEndian.Uint32(field))
	if n < 0 {
		return 0, malformed(in.offset()-4, "a Hadoop %v block has a negative length", f.chunks)
	}
	return int64(n), nil
}

// chunk gives out one chunk. Only a snappy chunk states its size. For the others, nothing tells a further
// chunk from the next block until this one is expanded, so that cannot wait.
func (f *hadoopFramer) chunk(data []byte, offset int64, out *output) (err error) {
	most := int(min(f.left, maxBlock))
	if f.chunks == Snappy {
		size, err := snappySize(data)
		if err != nil || size > most {
			return malformed(offset, "a Hadoop snappy chunk declares an impossible size")
		}
		f.left -= int64(size)
		return out.add(block{expand: expandSnappy, offset: offset, data: data, size: size})
	}
	before, room := len(out.plain), out.room()
	out.plain, err = appendRaw(f.chunks, out.plain, data, min(most, room))
	f.left -= int64(len(out.plain) - before)
	if errors.Is(err, format.ErrLimit) && most <= room {
		return malformed(offset, "a Hadoop %v chunk is larger than its block", f.chunks)
	}
	return At(err, offset)
}

func expandSnappy(dst []byte, b block) ([]byte, error) { return appendSized(Snappy, dst, b) }

func (f *hadoopFramer) resumable(*output) bool { return true }

func (f *hadoopFramer) save(in *input) (int64, format.Cursor) {
	return in.offset(), format.Cursor(nil).Append(f.left)
}

func (f *hadoopFramer) load(state format.Cursor, _ *input) error {
	_, err := state.Take(&f.left)
	return err
}
