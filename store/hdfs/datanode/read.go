package datanode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"tuskfs/store/internal/link"
	"tuskfs/store/internal/ranges"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

// damagedTries is how many reads in a row may fail their checksum before the block counts as lost.
const damagedTries = 10

// A blockReader reads a range of one replica through a library client of its own.
type blockReader struct {
	client  *Client
	replica Replica
	library *gohdfs.Client
	file    *gohdfs.FileReader
	conn    *conn
	// idle is a connection from an earlier transfer, until the library dials.
	idle *conn
	// dials is how many more connections the library may make. It must not resume a broken transfer by itself.
	dials int

	// During a call into the library: its context, and the function that keeps the context from closing conn.
	ctx  context.Context
	stop func() bool
}

// Read returns a transfer of the bytes from off to end, which are offsets in the file and lie in the replica.
func (c *Client) Read(s *Settings, r Replica, off, end int64) (ranges.Transfer, error) {
	if r.node == nil {
		return nil, ErrNoReplica
	}
	reader := &blockReader{client: c, replica: r, dials: 1}
	if idle, ok := c.idle.Take(r.addr); ok {
		// It has had its handshake, if one is needed, and is in the clear. Each request still carries a block token.
		reader.idle, s = idle, nil
	}
	if err := reader.open(s, r.asFile(end-r.block.Offset), reader.dial); err != nil {
		return nil, err
	}
	if _, err := reader.file.Seek(off-r.block.Offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return reader, nil
}

// asFile describes a closed file that consists of the first size bytes of the replica.
func (r Replica) asFile(size int64) *wire.LocatedBlocks {
	b := wire.LocatedBlock{Block: r.block.Block, Locs: []wire.DatanodeInfo{*r.node}, BlockToken: r.block.BlockToken}
	b.Block.NumBytes = size
	return &wire.LocatedBlocks{FileLength: size, Blocks: []wire.LocatedBlock{b}, IsLastBlockComplete: true}
}

func (b *blockReader) open(s *Settings, file *wire.LocatedBlocks, dial dialFunc) (err error) {
	status := &wire.HDFSFileStatus{FileType: wire.TypeFile, Length: file.FileLength}
	b.library, err = b.client.newLibraryClient(s, map[string]any{
		"getFileInfo":       wire.GetFileInfoResponse{FS: status},
		"getBlockLocations": wire.GetBlockLocationsResponse{Locations: file},
	}, dial)
	if err != nil {
		return err
	}
	if b.file, err = b.library.Open(blockPath); err != nil {
		return errors.Join(err, b.library.Close())
	}
	return nil
}

func (b *blockReader) dial(_ context.Context, _, addr string) (_ net.Conn, err error) {
	if b.dials--; b.dials < 0 {
		return nil, io.ErrUnexpectedEOF
	}
	conn := b.idle
	if b.idle = nil; conn == nil {
		if conn, err = b.client.dial(b.ctx, addr); err != nil {
			return nil, err
		}
	}
	if b.conn != nil {
		b.stop()
		_ = b.conn.Close() // The library has given up on it.
	}
	b.conn, b.stop = conn, link.Interrupt(b.ctx, conn.Conn)
	return lentConn{conn}, nil
}

// A lentConn is closed by its blockReader, since the library forgets to after a failure.
type lentConn struct{ net.Conn }

func (lentConn) Close() error { return nil }

// call runs a function that uses the library, and cuts the connection if ctx ends meanwhile.
func (b *blockReader) call(ctx context.Context, use func() error) (err error) {
	if b.ctx = ctx; b.conn != nil {
		b.stop = link.Interrupt(ctx, b.conn.Conn)
	}
	defer func() {
		if recover() != nil { // The library trusts the lengths in a packet's header.
			err = errBadPacket
		}
		if b.conn != nil && (!b.stop() || err != nil) {
			b.conn.spoiled = true
		}
	}()
	return use()
}

func (b *blockReader) Read(ctx context.Context, p []byte) (n int, _ error) {
	var latest int
	err := b.call(ctx, func() error {
		for n < len(p) {
			more, err := b.file.Read(p[n:])
			if err != nil {
				return err
			}
			n, latest = n+more, more
		}
		return nil
	})
	if err == nil {
		return n, nil
	}
	badSum := errors.Is(err, checksumError())
	if !badSum {
		n -= latest // The library hands out the start of a broken packet unchecked, and fails only the next read.
	}
	if ctx.Err() != nil {
		return n, ctx.Err()
	}
	if badSum || errors.Is(err, errBadPacket) {
		return n, retry.Limited(b.client.blame(b.replica, err), damagedTries)
	}
	return n, retry.Transient(b.client.blame(b.replica, err))
}

func (b *blockReader) Close() error {
	err := b.library.Close()
	switch {
	case b.idle != nil:
		b.client.idle.Put(b.replica.addr, b.idle)
	case b.conn == nil:
	case b.conn.finish():
		b.client.idle.Put(b.replica.addr, b.conn)
	default:
		err = cmp.Or(err, b.conn.Close())
	}
	return err
}

// checksumError returns the library's error for data that does not match its checksum.
// The library does not export that value, so it is made to read one such packet from memory.
var checksumError = sync.OnceValue(func() error {
	sums := wire.ReadOpChecksumInfo{Checksum: wire.Checksum{Type: wire.ChecksumCRC32C, BytesPerChecksum: 1}}
	reply := wire.AppendDelimited(nil, wire.BlockOpResponse{ReadOpChecksumInfo: &sums})
	reply = append(appendPacketStart(reply, wire.PacketHeader{}, []byte("a"), 1), 'b')
	b := blockReader{client: &Client{config: Config{User: "nobody"}}}
	err := b.open(new(Settings), Replica{block: new(wire.LocatedBlock), node: new(wire.DatanodeInfo)}.asFile(1),
		func(context.Context, string, string) (net.Conn, error) {
			return cannedConn{bytes.NewReader(reply), nil}, nil
		})
	if err != nil {
		return err
	}
	defer b.Close()
	_, err = b.file.Read(make([]byte, 1))
	return err
})

// A cannedConn gives a fixed reply, whatever it is sent.
type cannedConn struct {
	reply    io.Reader
	net.Conn // never called
}

func (c cannedConn) Read(p []byte) (int, error) { return c.reply.Read(p) }
func (cannedConn) Write(p []byte) (int, error)  { return len(p), nil }
func (cannedConn) SetDeadline(time.Time) error  { return nil }
func (cannedConn) Close() error                 { return nil }
