package name

import (
	"fmt"
	"syscall"
)

// An Error says why a name that looks like a view's is not one.
type Error struct {
	// Path is set by the caller that knows it.
	Path  string
	Cause error
}

// Errorf returns an *Error without a path.
func Errorf(format string, args ...any) error { return &Error{Cause: fmt.Errorf(format, args...)} }

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Path, e.Cause) }

// Unwrap gives ENOENT, so that the name stays free for a real file.
func (e *Error) Unwrap() error { return syscall.ENOENT }
