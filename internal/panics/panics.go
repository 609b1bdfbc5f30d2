// Package panics turns a panic into an error, so that a bug fails one read and not the whole daemon.
package panics

import (
	"fmt"
	"runtime/debug"
)

// An Error is a recovered panic. It is a fault of the program and never damage to a file, so it wraps nothing.
type Error struct {
	// Value is what was passed to panic, and Stack the trace of the goroutine at that moment.
	Value any
	Stack []byte
}

// Error is one line, without the stack.
func (e *Error) Error() string { return fmt.Sprintf("a bug in tuskfs: panic: %q", fmt.Sprint(e.Value)) }

// Guard returns the error of do, or an *Error if do panics. Each goroutine needs a Guard of its own.
func Guard(do func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &Error{Value: value, Stack: debug.Stack()}
		}
	}()
	return do()
}
