package codec

import (
	"io"

	"tuskfs/decoders/format"
)

// Head returns up to the first n decompressed bytes of r, or those before damage, where n is at most 64 KiB.
// It takes little memory whatever window the stream asks for.
func (c Codec) Head(r io.Reader, n int) ([]byte, error) {
	plain := c.newReader(r)
	defer plain.Close()
	plain.decoder.out.headOnly = true
	head, err := io.ReadAll(io.LimitReader(plain, int64(n)))
	if format.IsDamage(err) {
		err = nil
	}
	return head, err
}

// ScanMemory returns about how much history a Scan holds of a file that starts with head.
func (c Codec) ScanMemory(head []byte) int64 {
	var in input
	in.openBytes(head)
	switch c {
	case Zstd:
		if header, err := peekZstdHeader(&in); err == nil {
			return 2 * int64(min(zstdWindow(&header), maxWindow)) // The library moves its history in a buffer of two.
		}
	case Xz:
		var first xzBlock
		if _, err := in.take(xzHeaderSize, "an xz header"); err == nil && first.begin(&in, xzNoCheck) == nil {
			return 2 * min(first.window, maxWindow)
		}
	case Brotli, Bzip2:
		return 4 << 20 // brotli's usual window, and the tables of a bzip2 block
	}
	return 0
}
