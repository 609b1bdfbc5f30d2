package format

import (
	"errors"
	"fmt"
)

// The kinds of damage. A file that is still being written relies on ErrTruncated: use it whenever more
// bytes at the end could have made the file whole, and only then.
var (
	ErrMalformed   = errors.New("malformed")
	ErrChecksum    = errors.New("bad checksum")
	ErrTruncated   = errors.New("truncated")
	ErrUnsupported = errors.New("unsupported")
	ErrLimit       = errors.New("over the limit")
)

// An Error is damage: a fault in the file's bytes, which reading again would meet again.
// Failures of the Source or of the destination are returned as they are, never as an Error.
type Error struct {
	Kind   error
	Offset int64
	Cause  string
}

// NoOffset is the Offset of damage whose position is not known.
const NoOffset = 1<<62 - 1 // the most that a Cursor holds

// Errorf returns damage of the given kind at a byte offset of the Source.
func Errorf(kind error, offset int64, format string, args ...any) *Error {
	return &Error{Kind: kind, Offset: offset, Cause: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Offset == NoOffset {
		return fmt.Sprintf("%v: %s", e.Kind, e.Cause)
	}
	return fmt.Sprintf("%v at byte %d: %s", e.Kind, e.Offset, e.Cause)
}

func (e *Error) Unwrap() error { return e.Kind }

// Damage returns the damage that err holds, or nil if it is no fault in the file's bytes.
func Damage(err error) *Error {
	damage, _ := errors.AsType[*Error](err)
	return damage
}

// IsDamage tells whether err is a lasting fault in a file's bytes, and not a failure to read them.
func IsDamage(err error) bool { return Damage(err) != nil }

// Recurs tells whether the same bytes will always give err: it is damage, or an encoder's refusal of a record.
func Recurs(err error) bool {
	return IsDamage(err) || errors.Is(err, ErrLimit) || errors.Is(err, ErrMalformed)
}
