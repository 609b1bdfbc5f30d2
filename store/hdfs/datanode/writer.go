package datanode

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"tuskfs/store/internal/link"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

// packetSize is eight times Hadoop's, which saves both ends much work for each byte.
const packetSize = 512 << 10

var packetBuffers = sync.Pool{New: func() any { return new([packetSize]byte) }}

// A sender carries one block's bytes to the first DataNode of a pipeline.
type sender interface {
	write(packet []byte) error
	// finish returns once every DataNode has the whole block, and with sync has forced it to disk.
	finish(sync bool) error
	close()
}

// A Writer is a connection that writes one block. Its caller calls Fill, then Finish, and in any case Close.
type Writer struct {
	pipeline *Pipeline
	sender   sender
	size     int64 // of the block so far
}

// Fill sends the file's content until that ends or the block is full, and tells whether it is.
func (w *Writer) Fill(content io.ReaderAt) (full bool, err error) {
	buffer := packetBuffers.Get().(*[packetSize]byte)
	defer packetBuffers.Put(buffer)
	p := w.pipeline
	for more := true; more && w.size < p.blockSize; {
		room := min(packetLength(w.size, p.chunkSize()), p.blockSize-w.size)
		n, err := content.ReadAt(buffer[:room], p.located.Offset+w.size)
		if more = err == nil; !more && !errors.Is(err, io.EOF) {
			return false, err
		}
		if n == 0 {
			break
		}
		w.size += int64(n)
		p.sent = max(p.sent, w.size)
		if err := w.sender.write(buffer[:n]); err != nil {
			return false, writeFault(err)
		}
	}
	if w.size < p.sent {
		return false, errors.New("the content has become shorter than what the DataNodes were sent")
	}
	return w.size == p.blockSize, nil
}

// packetLength returns the length of a packet at an offset, so that it ends where a chunk does.
//
// A DataNode takes a packet that starts inside a chunk only if it ends there too. It also has to rewrite that chunk's
// checksum, and if the connection breaks meanwhile it loses count of its bytes and refuses to recover the block.
func packetLength(off, chunk int64) int64 {
	if begun := off % chunk; begun > 0 || chunk > packetSize {
		return min(chunk-begun, packetSize)
	}
	return packetSize - packetSize%chunk
}

// Finish returns the block once every DataNode has all of it, and with sync has forced it to disk.
func (w *Writer) Finish(sync bool) (wire.ExtendedBlock, error) {
	block := w.pipeline.located.Block
	block.NumBytes = w.size
	return block, writeFault(w.sender.finish(sync))
}

// Close hangs up.
func (w *Writer) Close() { w.sender.close() }

// writeFault marks a DataNode's error, if there is one, as worth another try.
func writeFault(err error) error {
	if err == nil {
		return nil
	}
	return retry.Transient(fmt.Errorf("writing to a DataNode: %w", link.Plain(err)))
}
