package vfs

import (
	"context"
	"io"

	"tuskfs/decoders/format"
	"tuskfs/vfs/readahead"
)

// A File is a stored file or a view, open for reading. It gives the bytes of the version that was opened, or an error.
type File interface {
	// Node describes what was opened.
	Node() *Node
	// ReadAt follows io.ReaderAt. A damaged view gives its good bytes, and then an error for which Damaged is true.
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
	// Lend reads len(p) bytes, or up to the end, without copying those that are in memory already.
	Lend(ctx context.Context, p []byte, off int64) (*readahead.Loan, error)
	// Size returns the number of good bytes, with the damage if that is what ends them. It may decode a whole view.
	Size(ctx context.Context) (int64, error)
	// KnownSize returns the size if that takes no decoding and there is no damage, and otherwise Unsized.
	KnownSize() int64
	// Follow takes in what has been appended to a stored file, which is now at path, as tail -f needs.
	// If anything else has happened to it, the File keeps its bytes. Either way its Node is renewed.
	Follow(ctx context.Context, path string)
	// Copy writes all the bytes to w.
	Copy(ctx context.Context, w io.Writer) error
	Close()
}

// Damaged tells whether err is a lasting fault in a file's bytes, and not a failure to read them.
func Damaged(err error) bool { return format.IsDamage(err) }
