// Package codec undoes compression: of blocks inside a record file, and of whole files.
//
// Each codec is one framer, which Decode, NewReader and Scan all drive. Damage is a *format.Error whose
// offset counts compressed bytes. Empty input is empty output under every codec.
package codec

import (
	"errors"
	"io"
	"math"
	"sync"

	"tuskfs/decoders/format"
)

// A Codec is a compression method together with its framing.
type Codec uint8

// The codecs.
const (
	None Codec = iota
	Gzip
	Zlib
	Deflate // one bare stream; what follows is ignored, as Python's Avro writers leave part of a zlib trailer
	Zstd
	Bzip2
	Xz
	Brotli
	Snappy // one raw block
	LZ4    // one raw block
	LZO    // one raw LZO1X block
	HadoopSnappy
	HadoopLZ4
	HadoopLZO
	Lzop
	LZ4Frame
	SnappyFrame
	LZ4Java
	SnappyJava
	codecCount
)

func (c Codec) String() string {
	return [codecCount]string{
		None: "none", Gzip: "gzip", Zlib: "zlib", Deflate: "deflate", Zstd: "zstd", Bzip2: "bzip2", Xz: "xz",
		Brotli: "brotli", Snappy: "snappy", LZ4: "lz4", LZO: "lzo", HadoopSnappy: "hadoop-snappy",
		HadoopLZ4: "hadoop-lz4", HadoopLZO: "hadoop-lzo", Lzop: "lzop", LZ4Frame: "lz4-frame",
		SnappyFrame: "snappy-frame", LZ4Java: "lz4-java", SnappyJava: "snappy-java",
	}[c]
}

// A framer walks one codec's framing.
type framer interface {
	// reset readies the framer for the start of a file.
	reset()
	// step consumes some input and gives out a bounded amount, perhaps nothing. It returns io.EOF at a clean end.
	step(in *input, out *output) error
}

func (c Codec) newFramer() framer {
	switch c {
	case Gzip, Zlib, Deflate:
		return newInflater(c)
	case Zstd:
		return new(zstdFramer)
	case Bzip2:
		return new(bzip2Framer)
	case Xz:
		return new(xzFramer)
	case Brotli:
		return new(brotliFramer)
	case Snappy, LZ4, LZO:
		return rawFramer{c}
	case HadoopSnappy:
		return &hadoopFramer{chunks: Snappy}
	case HadoopLZ4:
		return &hadoopFramer{chunks: LZ4}
	case HadoopLZO:
		return &hadoopFramer{chunks: LZO}
	case Lzop:
		return new(lzopFramer)
	case LZ4Frame:
		return new(lz4Framer)
	case SnappyFrame:
		return snappyFramer{}
	case LZ4Java:
		return new(lz4JavaFramer)
	case SnappyJava:
		return snappyJavaFramer{}
	default:
		return plainFramer{}
	}
}

// A decoder is the reusable state of one pass over compressed bytes.
type decoder struct {
	codec  Codec
	framer framer
	in     input
	out    output
}

var decoderPools [codecCount]sync.Pool

func (c Codec) decoder() *decoder {
	d, ok := decoderPools[c].Get().(*decoder)
	if !ok {
		d = &decoder{codec: c, framer: c.newFramer()}
	}
	d.framer.reset()
	return d
}

func (d *decoder) release() {
	d.in.close()
	d.out = output{packed: d.out.packed}
	decoderPools[d.codec].Put(d)
}

// Decode appends all of src, decompressed, to dst, and may overwrite dst's spare capacity.
// More than limit bytes is an error that matches format.ErrLimit.
// With any other damage it also returns the bytes that came before it.
func (c Codec) Decode(dst, src []byte, limit int) ([]byte, error) {
	d := c.decoder()
	defer d.release()
	d.in.openBytes(src)
	d.out.plain, d.out.start, d.out.limit, d.out.goal = dst, len(dst), max(limit, 0), math.MaxInt
	for {
		switch err := d.framer.step(&d.in, &d.out); {
		case errors.Is(err, io.EOF):
			return d.out.plain, nil
		case err != nil:
			return d.out.plain, err
		}
	}
}

// At moves damage that Decode or a reader found to the offset of the compressed block in the caller's file.
// The caller had the whole block, so one that ends early is malformed. Other errors, and nil, stay as they are.
func At(err error, offset int64) error {
	damage := format.Damage(err)
	if damage == nil {
		return err
	}
	kind := damage.Kind
	if errors.Is(kind, format.ErrTruncated) {
		kind = format.ErrMalformed
	}
	return &format.Error{Kind: kind, Offset: offset, Cause: damage.Cause}
}

func malformed(offset int64, cause string, args ...any) error {
	return format.Errorf(format.ErrMalformed, offset, cause, args...)
}

func badChecksum(offset int64, what string) error {
	return format.Errorf(format.ErrChecksum, offset, "%s does not match its checksum", what)
}

func overLimit(offset int64, limit int) error {
	return format.Errorf(format.ErrLimit, offset, "compressed data expands to more than %d bytes", limit)
}
