package panics

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestGuardPassesErrorsOn(t *testing.T) {
	for _, want := range []error{nil, io.EOF} {
		if got := Guard(func() error { return want }); !errors.Is(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func explode(value any) error { panic(value) }

func TestGuardKeepsTheStackOutOfTheText(t *testing.T) {
	for _, value := range []any{"two\nlines", io.EOF, nil} {
		err := Guard(func() error { return explode(value) })
		caught, ok := errors.AsType[*Error](err)
		if !ok || !bytes.Contains(caught.Stack, []byte("panics.explode")) {
			t.Fatalf("panic(%v) gave %#v", value, err)
		}
		if strings.Contains(err.Error(), "\n") || errors.Is(err, io.EOF) {
			t.Errorf("panic(%v) gave %q, which has several lines or wraps the value", value, err)
		}
	}
}
