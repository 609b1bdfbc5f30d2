package codec

import (
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	zstdBlockHeader = 3
	zstdMaxBlock    = 128 << 10
)

// zstdBlock reads a block's header: the bytes it takes, header included, and the most that it can expand to.
func zstdBlock(header []byte) (length, most int, last bool) {
	const raw, run = 0, 1
	bits := int(header[0]) | int(header[1])<<8 | int(header[2])<<16
	size, last := bits>>3, bits&1 != 0
	switch bits >> 1 & 3 {
	case raw:
		return zstdBlockHeader + size, size, last
	case run:
		return zstdBlockHeader + 1, size, last
	}
	return zstdBlockHeader + size, zstdMaxBlock, last
}

func zstdTrailer(header *zstd.Header) int {
	if header.HasCheckSum {
		return 4
	}
	return 0
}

func zstdWindow(header *zstd.Header) uint64 {
	if header.SingleSegment {
		return header.FrameContentSize
	}
	return header.WindowSize
}

// A zstdFrame reads the bytes of one frame and no further.
type zstdFrame struct {
	in      *input
	header  []byte // is read in place of the frame's own
	left    int    // bytes before the next block header, or before the end
	trailer int
	window  uint64
	last    bool
	starved bool // the input ended or failed first
}

// newZstdFrame starts at a frame that cannot expand to more than most bytes. The library allocates whatever
// window a header asks for, so one that is needlessly large is narrowed.
func newZstdFrame(in *input, header zstd.Header, most int) zstdFrame {
	z := zstdFrame{in: in, left: header.HeaderSize, trailer: zstdTrailer(&header), window: zstdWindow(&header)}
	if enough := uint64(max(most, zstdMaxBlock)); z.window > enough {
		header.SingleSegment, header.WindowSize = false, enough
		z.header, _ = header.AppendTo(nil)
		in.skip(z.left)
		z.left, z.window = 0, enough
	}
	return z
}

func (z *zstdFrame) Read(p []byte) (int, error) {
	if len(z.header) > 0 {
		n := copy(p, z.header)
		z.header = z.header[n:]
		return n, nil
	}
	if z.left == 0 {
		if z.last {
			return 0, io.EOF
		}
		header := z.in.peek(zstdBlockHeader)
		if z.starved = len(header) < zstdBlockHeader; z.starved {
			return 0, io.ErrUnexpectedEOF
		}
		if z.left, _, z.last = zstdBlock(header); z.last {
			z.left += z.trailer
		}
	}
	n, err := z.in.Read(p[:min(len(p), z.left)])
	z.left -= n
	z.starved = err != nil
	return n, err
}
