package datanode

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"tuskfs/store/internal/link"
	"tuskfs/store/internal/wire"
)

const (
	// A long transfer gets a long buffer: the copy costs less than the system calls and window updates that it saves.
	longTransfer            = 256 << 10
	shortBuffer, longBuffer = 8 << 10, link.Batch
)

var longBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, longBuffer) }}

var errBadPacket = errors.New("damaged packet")

// A conn is a connection on which the library reads blocks.
//
// Checksums cover a packet's data but not where the data belongs, and the library takes that on trust. So unless SASL
// wraps the traffic, the connection checks that the headers agree with the request and with each other. It thus also
// knows when a transfer is over, and can be used for another.
type conn struct {
	*link.Conn
	// in is short, except during a long transfer.
	in, short *bufio.Reader
	// err is the first failure to read.
	err error
	// spoiled rules out another transfer.
	spoiled  bool
	transfer *transfer
}

// A transfer is the state of one read request.
type transfer struct {
	next, end      int64 // offsets in the block of the next packet and of the request's end
	chunk, sumSize int64 // 0 before the response
	left           int   // bytes until the next header
	over           bool  // the last packet has begun
}

func (c *Client) dial(ctx context.Context, addr string) (*conn, error) {
	socket, err := link.Dial(ctx, addr, c.config.Policy.Patience())
	if err != nil {
		return nil, err
	}
	in := bufio.NewReaderSize(socket, shortBuffer)
	return &conn{Conn: socket, in: in, short: in}, nil
}

func (c *conn) Write(p []byte) (int, error) {
	var request wire.OpReadBlock
	op, isRead := bytes.CutPrefix(p, []byte(wire.StartReadBlock))
	if message, n := protowire.ConsumeBytes(op); isRead && n == len(op) && wire.Decode(message, &request) == nil {
		c.transfer = &transfer{next: request.Offset, end: request.Offset + request.Len}
		c.Expect(request.Len)
		if request.Len >= longTransfer && c.in.Buffered() == 0 {
			c.in = longBuffers.Get().(*bufio.Reader)
			c.in.Reset(c.Conn)
		}
	} else if c.transfer != nil { // What comes before the request is a SASL handshake.
		c.spoiled = true
	}
	return c.Conn.Write(p)
}

func (c *conn) Read(p []byte) (n int, err error) {
	t := c.transfer
	if c.err == nil && t != nil && t.left == 0 {
		c.err = c.checkHeader()
	}
	switch {
	case c.err != nil:
	case t == nil:
		n, c.err = c.in.Read(p)
	default:
		n, c.err = c.in.Read(p[:min(len(p), t.left)])
		t.left -= n
	}
	return n, c.err
}

// checkHeader looks at the response or packet that comes next, without consuming it.
func (c *conn) checkHeader() error {
	if c.transfer.chunk == 0 {
		return c.checkResponse()
	}
	prefix, err := c.in.Peek(packetPrefix)
	if err != nil {
		return err
	}
	payload, headerLen := int64(binary.BigEndian.Uint32(prefix)), int(binary.BigEndian.Uint16(prefix[4:]))
	peeked, err := c.peek(packetPrefix + headerLen)
	if err != nil {
		return err
	}
	var header wire.PacketHeader
	if wire.Decode(peeked[packetPrefix:], &header) != nil {
		return errBadPacket
	}
	t, data := c.transfer, int64(header.DataLen)
	t.over = header.LastPacketInBlock
	if header.OffsetInBlock != t.next || data < 0 || t.over != (data == 0) ||
		payload != payloadLengthSize+(data+t.chunk-1)/t.chunk*t.sumSize+data || t.next+data >= t.end+t.chunk {
		return errBadPacket
	}
	t.next += data
	t.left = packetPrefix + headerLen + int(payload) - payloadLengthSize
	return nil
}

func (c *conn) checkResponse() error {
	prefix, err := c.in.Peek(2)
	if err != nil {
		return err
	}
	size, n := protowire.ConsumeVarint(prefix)
	if n < 0 {
		return errBadPacket
	}
	t := c.transfer
	t.left = n + int(size)
	peeked, err := c.peek(t.left)
	if err != nil {
		return err
	}
	var response wire.BlockOpResponse
	if wire.Decode(peeked[n:], &response) != nil {
		return errBadPacket
	}
	if response.Status != wire.StatusSuccess {
		return nil // The library reports the refusal.
	}
	info := response.ReadOpChecksumInfo
	if info == nil {
		return errBadPacket
	}
	chunk := int64(info.Checksum.BytesPerChecksum)
	if chunk == 0 || info.ChunkOffset != t.next-t.next%chunk {
		return errBadPacket
	}
	t.next, t.chunk = info.ChunkOffset, chunk
	if info.Checksum.Type != wire.ChecksumNone {
		t.sumSize = checksumSize
	}
	return nil
}

func (c *conn) peek(n int) ([]byte, error) {
	if n > shortBuffer {
		return nil, errBadPacket
	}
	return c.in.Peek(n)
}

// finish ends a transfer whose data has all been read, and reports whether the connection can serve another.
func (c *conn) finish() bool {
	t := c.transfer
	if c.spoiled || c.err != nil || t == nil || t.left > 0 || t.next < t.end {
		return false
	}
	if !t.over && (c.checkHeader() != nil || !t.over) {
		return false
	}
	if _, err := c.in.Discard(t.left); err != nil {
		return false
	}
	c.transfer = nil
	c.shrink()
	_, err := c.Conn.Write(wire.AppendDelimited(nil, wire.ClientReadStatus{Status: wire.StatusChecksumOK}))
	return err == nil
}

func (c *conn) shrink() {
	if c.in != c.short {
		longBuffers.Put(c.in)
		c.in = c.short
	}
}

// Close must not overlap a read. To interrupt one, close Conn.
func (c *conn) Close() error {
	c.shrink()
	return c.Conn.Close()
}
