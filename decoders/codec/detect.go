package codec

import (
	"encoding/binary"
	"errors"
	"path"
	"slices"
	"strings"

	"tuskfs/decoders/format"
)

// HeadSize is how many of a file's first bytes Detect wants, if the file has that many.
const HeadSize = 4 << 10

// Detect tells how a whole file is compressed. Its first bytes decide. Where they show nothing its extension
// does: either the codec has no magic number, or the file is empty or damaged.
func Detect(name string, head []byte) (Codec, bool) {
	c := byMagic(head)
	if c == None {
		c = ByExtension(name)
	}
	if len(head) >= 8 && isSkippable(head) { // and too long to see past
		switch c {
		case None:
			c = Zstd
		case HadoopLZ4:
			c = LZ4Frame
		}
	}
	return c, c != None
}

// ByExtension returns the codec that a file's name claims, in any letter case, or None.
func ByExtension(name string) Codec {
	switch strings.ToLower(path.Ext(name)) {
	case ".gz", ".gzip":
		return Gzip
	case ".deflate", ".zlib", ".zz":
		return Zlib
	case ".zst", ".zstd":
		return Zstd
	case ".bz2":
		return Bzip2
	case ".xz":
		return Xz
	case ".br":
		return Brotli
	case ".snappy":
		return HadoopSnappy
	case ".sz":
		return SnappyFrame
	case ".lz4":
		return HadoopLZ4
	case ".lzo_deflate":
		return HadoopLZO
	case ".lzo":
		return Lzop
	}
	return None
}

func byMagic(head []byte) Codec {
	starts := func(magic string) bool { return len(head) >= len(magic) && string(head[:len(magic)]) == magic }
	for isSkippable(head) && len(head) >= 8 {
		head = head[min(8+int64(binary.LittleEndian.Uint32(head[4:])), int64(len(head))):]
	}
	switch {
	case starts(gzipMagic):
		return Gzip
	case starts(zstdMagic):
		return Zstd
	case starts(xzMagic):
		return Xz
	case starts(lzopMagic):
		return Lzop
	case starts(lz4Magic), starts(lz4LegacyMagic):
		return LZ4Frame
	case starts(snappyMagic):
		return SnappyFrame
	case starts(lz4JavaMagic) && slices.Contains(head[:min(len(head), 21)], 0): // Text could start so too.
		return LZ4Java
	case starts(snappyJavaMagic):
		return SnappyJava
	case starts(bzip2Magic) && isBzip2(head):
		return Bzip2
	case isZlibHeader(head) && isZlib(head):
		return Zlib
	}
	return None
}

// isBzip2 looks past "BZh", which text can start with, at the level and the mark of a block or of the end.
func isBzip2(head []byte) bool {
	return len(head) >= 10 && head[3] >= '1' && head[3] <= '9' &&
		(string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17\x72\x45\x38\x50\x90")
}

// isZlib tries to inflate head, because one pair of bytes in a thousand is a zlib header: "x^" and "80" are.
// Some text even inflates without a fault, but real deflate data is full of control characters.
func isZlib(head []byte) bool {
	const enough = 32 << 10
	isControl := func(c byte) bool { return c < '\t' || c > '\r' && c < ' ' }
	plain, err := Zlib.Decode(nil, head, enough)
	switch {
	case err == nil:
		return true
	case errors.Is(err, format.ErrMalformed) && len(plain) < HeadSize/4:
		return false
	}
	return len(plain) >= len(head)/2 && len(head) >= 32 && slices.ContainsFunc(head, isControl)
}
