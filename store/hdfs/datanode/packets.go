package datanode

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"

	"tuskfs/store/internal/link"
	"tuskfs/store/internal/wire"
)

// A packet has a prefix, a header, a checksum for each chunk of its data, and the data.
// The prefix holds the length of the payload (checksums, data, and that length itself), and then that of the header.
const packetPrefix, payloadLengthSize, checksumSize = 6, 4, 4

// ackWindow is how many packets may be on their way.
const ackWindow = 32

// appendPacketStart appends all of a packet but its data.
func appendPacketStart(b []byte, header wire.PacketHeader, data []byte, chunk int) []byte {
	header.DataLen = int32(len(data))
	sums, start := (len(data)+chunk-1)/chunk*checksumSize, len(b)
	b = wire.Append(append(b, make([]byte, packetPrefix)...), header)
	binary.BigEndian.PutUint32(b[start:], uint32(payloadLengthSize+sums+len(data)))
	binary.BigEndian.PutUint16(b[start+payloadLengthSize:], uint16(len(b)-start-packetPrefix))
	table := crc32.MakeTable(crc32.Castagnoli)
	for part := range slices.Chunk(data, chunk) {
		b = binary.BigEndian.AppendUint32(b, crc32.Checksum(part, table))
	}
	return b
}

// A packetSender is a sender on a connection without SASL.
type packetSender struct {
	conn  net.Conn
	in    *bufio.Reader
	stop  func() bool
	chunk int   // bytes for each checksum
	off   int64 // in the block
	// sent and acked count packets.
	sent, acked int64
	buffer      []byte
}

func newPacketSender(ctx context.Context, conn net.Conn, off int64, chunk int) *packetSender {
	return &packetSender{conn: conn, in: bufio.NewReader(conn), stop: link.Interrupt(ctx, conn), off: off, chunk: chunk}
}

// start sends the request, and waits until the whole pipeline is ready.
func (s *packetSender) start(request wire.OpWriteBlock) error {
	if _, err := s.conn.Write(wire.AppendDelimited([]byte(wire.StartWriteBlock), request)); err != nil {
		return err
	}
	var response wire.BlockOpResponse
	err := s.receive(&response)
	if err == nil && response.Status != wire.StatusSuccess {
		return fmt.Errorf("refused with status %d: %s %s", response.Status, response.FirstBadLink, response.Message)
	}
	return err
}

func (s *packetSender) receive(message any) error {
	size, err := binary.ReadUvarint(s.in)
	if err != nil {
		return err
	} else if size > shortBuffer {
		return errBadPacket
	}
	b := make([]byte, size)
	if _, err = io.ReadFull(s.in, b); err != nil {
		return err
	}
	return wire.Decode(b, message)
}

func (s *packetSender) write(p []byte) error {
	if err := s.send(p, false); err != nil {
		return err
	}
	return s.awaitAcks(s.sent - ackWindow)
}

// send sends one packet. An empty one ends the block.
func (s *packetSender) send(data []byte, sync bool) error {
	header := wire.PacketHeader{OffsetInBlock: s.off, SeqNo: s.sent, LastPacketInBlock: len(data) == 0, SyncBlock: sync}
	s.buffer = appendPacketStart(s.buffer[:0], header, data, s.chunk)
	s.off, s.sent = s.off+int64(len(data)), s.sent+1
	if len(data) <= shortBuffer {
		s.buffer, data = append(s.buffer, data...), nil
	}
	_, err := s.conn.Write(s.buffer)
	if err == nil && data != nil {
		_, err = s.conn.Write(data)
	}
	return err
}

// awaitAcks returns once every DataNode has taken that many packets.
func (s *packetSender) awaitAcks(count int64) error {
	for ; s.acked < count; s.acked++ {
		var ack wire.PipelineAck
		if err := s.receive(&ack); err != nil {
			return err
		}
		if at := slices.IndexFunc(ack.Reply, func(status int) bool { return status != wire.StatusSuccess }); at >= 0 {
			return fmt.Errorf("number %d in the pipeline failed with status %d", at+1, ack.Reply[at])
		}
		if len(ack.Reply) == 0 || ack.SeqNo != s.acked {
			return errBadPacket
		}
	}
	return nil
}

func (s *packetSender) finish(sync bool) error {
	if err := s.send(nil, sync); err != nil {
		return err
	}
	return s.awaitAcks(s.sent)
}

func (s *packetSender) close() {
	s.stop()
	_ = s.conn.Close() // The acks have told whether the bytes arrived.
}
