package codec

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"tuskfs/decoders/format"
)

const (
	zstdMagic = "\x28\xb5\x2f\xfd"
	// maxWholeFrame is the most that a frame of a file may expand to and still be held whole.
	maxWholeFrame = 8 << 20
)

var zstdPool = sync.Pool{New: func() any {
	// With a concurrency of 1 a decoder starts no goroutine, so it needs no closing. These options cannot fail.
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
	return d
}}

// zstdFramer gives out small frames as blocks, and streams the others.
type zstdFramer struct {
	stateless
	stream *zstd.Decoder // nil between frames
	frame  zstdFrame
}

func (f *zstdFramer) reset() {
	if f.stream != nil && f.frame.window <= maxPooled {
		_ = f.stream.Reset(nil)
		zstdPool.Put(f.stream)
	}
	f.stream = nil
}

func (f *zstdFramer) step(in *input, out *output) error {
	if f.stream == nil {
		return f.begin(in, out)
	}
	_, err := out.read(f.stream, in.offset())
	switch {
	case err == nil || errors.Is(err, format.ErrLimit):
		return err
	case f.frame.starved:
		return in.short("a zstd frame")
	case errors.Is(err, io.EOF):
		f.reset()
		return nil
	}
	return zstdDamage(err, in.offset())
}

func (f *zstdFramer) begin(in *input, out *output) error {
	if err := in.end(); err != nil {
		return err
	}
	if isSkippable(in.peek(4)) {
		return skipSkippable(in)
	}
	offset := in.offset()
	header, err := peekZstdHeader(in)
	if err != nil {
		return err
	}
	frame, most := peekZstdFrame(in, &header, out)
	if frame.data != nil {
		in.skip(len(frame.data))
		return out.add(frame)
	}
	if out.headOnly {
		most = min(most, zstdMaxBlock)
	}
	if f.frame = newZstdFrame(in, header, most); f.frame.window > maxWindow {
		return format.Errorf(format.ErrLimit, offset, "a zstd frame needs a window of more than 128 MiB")
	}
	f.stream = zstdPool.Get().(*zstd.Decoder)
	return f.stream.Reset(&f.frame)
}

func peekZstdHeader(in *input) (header zstd.Header, err error) {
	if err := in.expect(zstdMagic, "a zstd frame"); err != nil {
		return header, err
	}
	switch err := header.Decode(in.peek(zstd.HeaderMaxSize + 1)); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return header, in.short("a zstd frame")
	case err != nil:
		return header, zstdDamage(err, in.offset())
	}
	return header, nil
}

// peekZstdFrame returns the next frame if all of it is there and it is small enough to hold. It also returns
// the most that the bytes which are there can expand to, or MaxInt if they are too many to look at.
func peekZstdFrame(in *input, header *zstd.Header, out *output) (frame block, most int) {
	maxLength, maxSize := 4*format.SplitSize(out.done), maxWholeFrame
	if in.src == nil { // Decode has all the input at hand, and will hold all the output.
		maxLength, maxSize = math.MaxInt, max(maxSize, out.room())
	}
	length := header.HeaderSize
	for last := false; !last; {
		data := in.peek(length + zstdBlockHeader)
		if len(data) < length+zstdBlockHeader {
			return block{}, most
		}
		var blockLength, blockSize int
		blockLength, blockSize, last = zstdBlock(data[length:])
		if length, most = length+blockLength, most+blockSize; length > maxLength || most > maxSize {
			return block{}, math.MaxInt
		}
	}
	length += zstdTrailer(header)
	data := in.peek(length)
	if len(data) < length || header.FrameContentSize > uint64(most) || header.WindowSize > maxWindow {
		return block{}, most
	}
	frame = block{expand: expandZstd, offset: in.offset(), data: data, size: most, inexact: true}
	if header.HasFCS {
		frame.size, frame.inexact = int(header.FrameContentSize), false
	}
	return frame, most
}

func expandZstd(dst []byte, b block) ([]byte, error) {
	d := zstdPool.Get().(*zstd.Decoder)
	if !b.inexact {
		dst = slices.Grow(dst, b.size)
	}
	grown, err := d.DecodeAll(b.data, dst)
	if err != nil {
		return appendGoodBlocks(dst, d, b), zstdDamage(err, b.offset)
	}
	zstdPool.Put(d)
	return grown, nil
}

// appendGoodBlocks streams a damaged frame, because DecodeAll leaves part of the bad block behind.
func appendGoodBlocks(dst []byte, d *zstd.Decoder, b block) []byte {
	var in input
	in.openBytes(b.data)
	header, _ := peekZstdHeader(&in)
	frame, good := newZstdFrame(&in, header, b.size), bytes.NewBuffer(dst)
	if d.Reset(&frame) == nil {
		_, _ = d.WriteTo(good)
	}
	return good.Bytes()
}

func zstdDamage(err error, offset int64) error {
	switch {
	case errors.Is(err, zstd.ErrCRCMismatch):
		return badChecksum(offset, "a zstd frame")
	case errors.Is(err, zstd.ErrUnknownDictionary):
		return format.Errorf(format.ErrUnsupported, offset, "a zstd frame needs a dictionary")
	}
	return malformed(offset, "a zstd frame is corrupt: %v", err)
}

func (f *zstdFramer) resumable(*output) bool { return f.stream == nil }
