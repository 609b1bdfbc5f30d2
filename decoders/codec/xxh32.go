package codec

import (
	"encoding/binary"
	"math/bits"
)

// The constants of XXH32.
const (
	prime1 uint32 = 2654435761
	prime2 uint32 = 2246822519
	prime3 uint32 = 3266489917
	prime4 uint32 = 668265263
	prime5 uint32 = 374761393
	stripe        = 16
)

// xxh32 is a running XXH32, the checksum of LZ4 frames. The lz4 library keeps its own private.
// The zero value has seed 0, and the fields are exported so that encoding/binary can put them in a cursor.
type xxh32 struct {
	Lanes [4]uint32
	Tail  [stripe]byte
	Total uint64
}

// xxh32Lanes returns the Lanes that a hash with the given seed starts from.
func xxh32Lanes(seed uint32) [4]uint32 {
	return [4]uint32{seed + prime1 + prime2, seed + prime2, seed, seed - prime1}
}

func xxh32Of(data []byte) uint32 {
	var h xxh32
	h.write(data)
	return h.sum()
}

func (h *xxh32) write(data []byte) {
	if h.Total == 0 && h.Lanes == [4]uint32{} {
		h.Lanes = xxh32Lanes(0)
	}
	held := int(h.Total % stripe)
	h.Total += uint64(len(data))
	if held > 0 {
		n := copy(h.Tail[held:], data)
		if held+n < stripe {
			return
		}
		h.stripes(h.Tail[:])
		data = data[n:]
	}
	copy(h.Tail[:], h.stripes(data))
}

// stripes mixes in whole stripes and returns the rest.
func (h *xxh32) stripes(data []byte) []byte {
	a, b, c, d := h.Lanes[0], h.Lanes[1], h.Lanes[2], h.Lanes[3]
	for ; len(data) >= stripe; data = data[stripe:] {
		a = bits.RotateLeft32(a+binary.LittleEndian.Uint32(data)*prime2, 13) * prime1
		b = bits.RotateLeft32(b+binary.LittleEndian.Uint32(data[4:])*prime2, 13) * prime1
		c = bits.RotateLeft32(c+binary.LittleEndian.Uint32(data[8:])*prime2, 13) * prime1
		d = bits.RotateLeft32(d+binary.LittleEndian.Uint32(data[12:])*prime2, 13) * prime1
	}
	h.Lanes = [4]uint32{a, b, c, d}
	return data
}

func (h *xxh32) sum() uint32 {
	sum := h.Lanes[2] + prime5 // That lane is the seed until a stripe has been mixed in.
	if h.Total >= stripe {
		sum = bits.RotateLeft32(h.Lanes[0], 1) + bits.RotateLeft32(h.Lanes[1], 7) +
			bits.RotateLeft32(h.Lanes[2], 12) + bits.RotateLeft32(h.Lanes[3], 18)
	}
	sum += uint32(h.Total)
	tail := h.Tail[:h.Total%stripe]
	for ; len(tail) >= 4; tail = tail[4:] {
		sum = bits.RotateLeft32(sum+binary.LittleEndian.Uint32(tail)*prime3, 17) * prime4
	}
	for _, c := range tail {
		sum = bits.RotateLeft32(sum+uint32(c)*prime5, 11) * prime1
	}
	sum = (sum ^ sum>>15) * prime2
	sum = (sum ^ sum>>13) * prime3
	return sum ^ sum>>16
}
