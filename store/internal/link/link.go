// Package link makes network connections that never wait for a silent peer for long.
package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// A Conn is a TCP connection. One goroutine at a time may read it.
type Conn struct {
	net.Conn
	patience time.Duration
	expected int64 // bytes still to come, at least
	least    int   // the socket's low-water mark, or 0 for the default
}

// Dial connects over TCP. Connecting, and each read and write, fails after patience without progress.
func Dial(ctx context.Context, addr string, patience time.Duration) (*Conn, error) {
	c, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &Conn{Conn: c, patience: patience}, nil
}

func (c *Conn) Read(p []byte) (n int, err error) {
	defer func() { c.expected -= int64(n) }()
	if c.expected >= Batch {
		if n, err = c.read(p, Batch, batchWait); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	return c.read(p, 1, c.patience)
}

// read takes what has arrived, or else waits for at most wait until least bytes have.
func (c *Conn) read(p []byte, least int, wait time.Duration) (int, error) {
	if err := cmp.Or(c.wakeAt(least), c.SetReadDeadline(time.Now().Add(wait))); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

// Write also gives more time to a read that is waiting, since the peer may have been waiting for this.
func (c *Conn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.patience)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// Interrupt closes c if ctx ends before the returned function is called. That reports whether c is still open.
func Interrupt(ctx context.Context, c io.Closer) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}

// The errors of Plain that callers give advice on.
var (
	ErrLookup = errors.New("cannot look up")
	ErrClosed = errors.New("connection closed")
)

// Plain rewords a network error without the addresses, so that the caller can name the server once.
func Plain(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("%w %s: %s", ErrLookup, dns.Name, dns.Err)
	}
	if sys, ok := errors.AsType[*os.SyscallError](err); ok {
		return sys.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrClosed
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errors.New("timed out")
	}
	return err
}
