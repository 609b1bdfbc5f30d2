package format

// A Scanner cuts a file into splits. Cutting is sequential and cheap; decoding the splits is parallel.
// T receives what a split holds: a record.Sink for records, an io.Writer for bytes.
//
// The cuts depend on the file and the request alone: a scan that resumes at a Cursor gives the same
// splits as the scan that made it. A Scanner may be abandoned at any point, so it leaves no goroutine
// running between calls.
type Scanner[T any] interface {
	// Next returns the next split, or io.EOF after the last. Whole records that come before
	// damage arrive in splits first, and then the damage is an *Error.
	Next() (Split[T], error)
}

// A Split is a unit of a source that decodes alone: whole records, or bytes.
type Split[T any] struct {
	// Cursor resumes a scan at this split. It is nil where that is impossible or too costly to keep.
	Cursor Cursor
	// Row counts the request's records before this split, and Rows those in it. Both are 0 for bytes.
	Row, Rows int64
	// Decode gives dst the contents, up to any damage, in memory that does not grow with their expanded size.
	// It is called at most once, on any goroutine, and may overlap with Next and with other splits.
	Decode func(dst T) error
	// Sections, if set, cut the split finer, for a reader who wants only a few of its records.
	Sections Sections
}

// A Cursor is a position in a scan, never empty. It is stored, so Scan checks it like any other input.
type Cursor []byte

// SplitSize is about how many bytes a split should hold once done bytes of the file lie before it.
// Splits start small, so that a reader of the first lines fetches little.
func SplitSize(done int64) int {
	return int(min(max(done, 64<<10), 1<<20))
}
