package codec

import (
	"encoding/binary"
	"slices"
	"testing"
)

// The packers here make large inputs. testdata has files from the libraries themselves.

func packLZ4Java(tb testing.TB, text []byte) (packed []byte) {
	appendBlock := func(token byte, data []byte, size int, sum uint32) {
		packed = append(append(packed, lz4JavaMagic...), token)
		packed = must(binary.Append(packed, binary.LittleEndian, []uint32{uint32(len(data)), uint32(size), sum}))
		packed = append(packed, data...)
	}
	for plain := range slices.Chunk(text, 32<<10) {
		hash := xxh32{Lanes: xxh32Lanes(0x9747b28c)}
		hash.write(plain)
		if data := packLZ4(tb, plain); len(data) < len(plain) {
			appendBlock(0x25, data, len(plain), hash.sum()&0xfffffff)
		} else {
			appendBlock(0x15, plain, len(plain), hash.sum()&0xfffffff)
		}
	}
	appendBlock(0x15, nil, 0, 0)
	return packed
}

func packSnappyJava(tb testing.TB, text []byte) []byte {
	packed := []byte(snappyJavaMagic + "\x00\x00\x00\x01\x00\x00\x00\x01")
	for plain := range slices.Chunk(text, 32<<10) {
		data := packSnappy(tb, plain)
		packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(data))), data...)
	}
	return packed
}
