package cache

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	// Buffers come in multiples of bufferStep, up to a little over the 1 MiB of a view's largest piece.
	bufferStep  = 32 << 10
	bufferSizes = 33
)

// A Value is bytes that nobody may change. Its memory is used again once each holder has called Release, which spares
// a long read the garbage collector. A holder that never does so may keep the bytes for ever.
type Value struct {
	// Bytes may be cut down by a holder.
	Bytes  []byte
	buffer *buffer // nil for memory that is not used again
}

type buffer struct {
	memory  []byte
	holders atomic.Int32
}

// spareBuffers[i] holds buffers of i+1 steps.
var spareBuffers [bufferSizes]sync.Pool

// Clone returns a copy of data, which the caller holds.
func Clone(data []byte) Value {
	v := newValue(len(data))
	copy(v.Bytes, data)
	return v
}

// newValue returns a value whose bytes are still to be filled in.
func newValue(size int) Value {
	class := (size - 1) / bufferStep
	if size <= bufferStep || class >= bufferSizes {
		return Value{Bytes: make([]byte, size)}
	}
	b, ok := spareBuffers[class].Get().(*buffer)
	if !ok {
		b = &buffer{memory: make([]byte, (class+1)*bufferStep)}
		_ = unix.Madvise(b.memory, unix.MADV_POPULATE_WRITE) // Quicker than a fault for each page, where it exists.
	}
	return Value{b.memory[:size], b}.Hold()
}

// Hold adds a holder. The caller must be one already.
func (v Value) Hold() Value {
	if v.buffer != nil {
		v.buffer.holders.Add(1)
	}
	return v
}

// Release ends one hold.
func (v Value) Release() {
	if b := v.buffer; b != nil && b.holders.Add(-1) == 0 {
		spareBuffers[len(b.memory)/bufferStep-1].Put(b)
	}
}

// From returns v without its first n bytes. The hold goes with it.
func (v Value) From(n int64) Value { return Value{v.Bytes[n:], v.buffer} }
