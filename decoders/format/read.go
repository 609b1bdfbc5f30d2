package format

import (
	"errors"
	"io"
	"slices"
)

// MaxRecord is the most bytes that one record, or one block or page that must be held whole, may take.
const MaxRecord = 1 << 30

// trustedLength is the most that is allocated before the file is known to hold that many bytes.
const trustedLength = 4 << 20

// ReadUpTo appends the n bytes at off to dst, or fewer where src ends or fails first.
// The end of src is not an error.
func ReadUpTo(dst []byte, src io.ReaderAt, off int64, n int) ([]byte, error) {
	dst = slices.Grow(dst, n)
	got, err := src.ReadAt(dst[len(dst):len(dst)+n], off)
	if got == n || errors.Is(err, io.EOF) {
		err = nil
	}
	return dst[:len(dst)+got], err
}

// ReadDeclared appends the n bytes at off to dst. The file itself declared off and n,
// so they are checked against it before anything is allocated. what names the bytes in errors.
func ReadDeclared(dst []byte, src io.ReaderAt, off, n int64, what string) ([]byte, error) {
	switch {
	case n < 0 || off < 0 || off >= 1<<62:
		return dst, Errorf(ErrMalformed, max(off, 0), "%s has an impossible length or offset", what)
	case n > MaxRecord:
		return dst, Errorf(ErrLimit, off, "%s takes %d bytes, and the limit is 1 GiB", what, n)
	}
	truncated := func() error { return Errorf(ErrTruncated, off, "the file ends inside %s", what) }
	if n > trustedLength {
		last, err := ReadUpTo(nil, src, off+n-1, 1)
		if err != nil {
			return dst, err
		}
		if len(last) == 0 {
			return dst, truncated()
		}
	}
	filled, err := ReadUpTo(dst, src, off, int(n))
	if err == nil && int64(len(filled)-len(dst)) < n {
		err = truncated()
	}
	return filled, err
}
