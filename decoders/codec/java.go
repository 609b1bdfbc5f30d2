package codec

import "encoding/binary"

// This file reads the framings of two Java libraries, in which Spark compresses its event logs.

const (
	lz4JavaMagic    = "LZ4Block"
	snappyJavaMagic = "\x82SNAPPY\x00"
)

// lz4JavaFramer reads what lz4-java's LZ4BlockOutputStream writes: blocks with a header each, and then an empty one.
type lz4JavaFramer struct {
	stateless
	// unfinished means that the last block was not the empty one.
	unfinished bool
}

func (f *lz4JavaFramer) reset() { f.unfinished = false }

func (f *lz4JavaFramer) step(in *input, out *output) error {
	const what, stored, packed = "an lz4-java block", 0x10, 0x20
	if err := in.end(); err != nil && !f.unfinished {
		return err
	}
	offset := in.offset()
	if err := in.expect(lz4JavaMagic, what); err != nil {
		return err
	}
	header, err := in.take(len(lz4JavaMagic)+13, what)
	if err != nil {
		return err
	}
	method, most := header[8]&0xf0, 1<<(10+header[8]&0x0f)
	length, size := int(binary.LittleEndian.Uint32(header[9:])), int(binary.LittleEndian.Uint32(header[13:]))
	c, sum := LZ4, binary.LittleEndian.Uint32(header[17:])
	if method == stored {
		c = None
	}
	if method != stored && method != packed || size > most || length > maxBlock || (size == 0) != (length == 0) ||
		method == stored && length != size || size == 0 && sum != 0 {
		return malformed(offset, "%s has an impossible header", what)
	}
	data, err := in.take(length, what)
	if f.unfinished = size > 0; err != nil || size == 0 {
		return err
	}
	params := [3]uint32{uint32(c), sum}
	return out.add(block{expand: expandLZ4Java, offset: offset, data: data, size: size, params: params})
}

// expandLZ4Java takes the codec and the checksum as params. The library stores only 28 bits of the hash.
func expandLZ4Java(dst []byte, b block) ([]byte, error) {
	const seed, mask = 0x9747b28c, 1<<28 - 1
	grown, err := appendSized(Codec(b.params[0]), dst, b)
	if err != nil {
		return dst, err
	}
	hash := xxh32{Lanes: xxh32Lanes(seed)}
	if hash.write(grown[len(dst):]); hash.sum()&mask != b.params[1] {
		return dst, badChecksum(b.offset, "an lz4-java block")
	}
	return grown, nil
}

// snappyJavaFramer reads what snappy-java's SnappyOutputStream writes: a header, and raw blocks after their lengths.
type snappyJavaFramer struct{ stateless }

func (snappyJavaFramer) step(in *input, out *output) error {
	const what, header, versionsSize = "a snappy-java block", "a snappy-java header", 8
	if err := in.end(); err != nil {
		return err
	}
	offset := in.offset()
	if offset == 0 || in.peek(1)[0] == snappyJavaMagic[0] {
		if err := in.expect(snappyJavaMagic, header); err != nil {
			return err
		}
		return in.discard(int64(len(snappyJavaMagic)+versionsSize), header)
	}
	field, err := in.take(4, what)
	if err != nil {
		return err
	}
	length := binary.BigEndian.Uint32(field)
	if length > maxBlock {
		return malformed(offset, "%s has the impossible length %d", what, length)
	}
	data, err := in.take(int(length), what)
	if err != nil {
		return err
	}
	size, err := snappySize(data)
	if err != nil || size > maxBlock {
		return malformed(offset, "%s declares an impossible size", what)
	}
	return out.add(block{expand: expandSnappy, offset: offset, data: data, size: size})
}
