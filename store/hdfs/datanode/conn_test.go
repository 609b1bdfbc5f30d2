package datanode

import (
	"bufio"
	"bytes"
	"io"
	"testing"

	"tuskfs/store/internal/wire"
)

const fuzzChunk = 16

// reply is what a DataNode sends for a range of a block: whole chunks, in packets of three.
func reply(block []byte, off, end int) []byte {
	off, end = off-off%fuzzChunk, min((end+fuzzChunk-1)/fuzzChunk*fuzzChunk, len(block))
	b := wire.AppendDelimited(nil, wire.BlockOpResponse{ReadOpChecksumInfo: &wire.ReadOpChecksumInfo{
		Checksum: wire.Checksum{Type: wire.ChecksumCRC32C, BytesPerChecksum: fuzzChunk}, ChunkOffset: int64(off),
	}})
	for seq := int64(0); ; seq++ {
		data := block[off:min(off+3*fuzzChunk, end)]
		header := wire.PacketHeader{OffsetInBlock: int64(off), SeqNo: seq, LastPacketInBlock: len(data) == 0}
		b, off = append(appendPacketStart(b, header, data, fuzzChunk), data...), off+len(data)
		if len(data) == 0 {
			return b
		}
	}
}

// passed returns how much of a reply the packet checker lets through, and the state that it ends in.
func passed(t *testing.T, reply []byte, off, end int) (int, *transfer) {
	in := bufio.NewReaderSize(bytes.NewReader(reply), shortBuffer)
	c := &conn{in: in, short: in, transfer: &transfer{next: int64(off), end: int64(end)}}
	got, _ := io.ReadAll(c) // Whatever the error, the bytes before it have reached the library.
	if !bytes.HasPrefix(reply, got) {
		t.Fatalf("the checker has changed %x into %x", reply, got)
	}
	return len(got), c.transfer
}

// FuzzPacketChecker puts any bytes into a sound reply, and also has the DataNode answer for another range.
func FuzzPacketChecker(f *testing.F) {
	block := bytes.Repeat([]byte("0123456"), 36)
	f.Add(uint8(20), uint8(200), uint8(20), uint16(0), []byte{})
	f.Add(uint8(20), uint8(200), uint8(40), uint16(13), []byte{0x7f})
	f.Add(uint8(0), uint8(1), uint8(0), uint16(0), reply(block, 0, 200))
	f.Fuzz(func(t *testing.T, first, length, served uint8, at uint16, damage []byte) {
		off := int(first) % len(block)
		end := off + 1 + int(length)%(len(block)-off)
		sound := reply(block, off, end)
		if n, state := passed(t, sound, off, end); n != len(sound) || !state.over || state.next < int64(end) {
			t.Fatalf("%d of %d sound bytes pass, to %+v", n, len(sound), state)
		}
		if other := int(served) % len(block); other/fuzzChunk != off/fuzzChunk {
			if n, _ := passed(t, reply(block, other, len(block)), off, end); n > 0 {
				t.Fatalf("a reply from %d passes for one from %d", other, off)
			}
		}
		cut := int(at) % len(sound)
		damaged := append(append(sound[:cut:cut], damage...), sound[min(cut+len(damage), len(sound)):]...)
		if _, state := passed(t, damaged, off, end); state.chunk > 0 &&
			(state.next <= int64(off)-state.chunk || state.next >= int64(end)+state.chunk) {
			t.Fatalf("packets pass up to %d for the range from %d to %d", state.next, off, end)
		}
	})
}
