package datanode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"tuskfs/store/internal/link"
	"tuskfs/store/internal/wire"
)

// probeTime is how long a DataNode has to show that it is alive.
const probeTime = 2 * time.Second

// A Pipeline is a block and the DataNodes that are to get it. Each passes the bytes on to the next.
// It is not safe for concurrent use.
type Pipeline struct {
	client   *Client
	settings *Settings
	// holder is the name of the file's lease.
	holder    string
	blockSize int64
	// located has the block's length from before the write.
	located wire.LocatedBlock
	targets []target
	// reopened is set once Reopen has been tried.
	reopened bool
	// sent is the greatest length of the block that a DataNode may have.
	sent int64
}

// A target is a DataNode and the disk that the NameNode chose on it.
type target struct {
	Replica
	storageID   string
	storageType int
}

// NewPipeline returns the pipeline of a block that the NameNode has given to the holder of a file's lease.
func (c *Client) NewPipeline(s *Settings, b *wire.LocatedBlock, holder string, blockSize int64) *Pipeline {
	p := &Pipeline{client: c, settings: s, holder: holder, blockSize: blockSize, located: *b, sent: b.Block.NumBytes}
	for i, r := range c.replicas(b) {
		t := target{Replica: r, storageType: wire.StorageDisk}
		if i < len(b.StorageIDs) && i < len(b.StorageTypes) {
			t.storageID, t.storageType = b.StorageIDs[i], b.StorageTypes[i]
		}
		p.targets = append(p.targets, t)
	}
	return p
}

// Block returns the block as the NameNode knows it.
func (p *Pipeline) Block() wire.ExtendedBlock { return p.located.Block }

// Sent returns the offset in the file up to which bytes have been sent, whether or not they arrived.
func (p *Pipeline) Sent() int64 { return p.located.Offset + p.sent }

func (p *Pipeline) chunkSize() int64 { return int64(max(p.settings.BytesPerChecksum, 1)) }

// Create starts a new block.
func (p *Pipeline) Create(ctx context.Context) (*Writer, error) {
	if !p.client.UsesSASL(p.settings) {
		return p.connect(ctx, wire.StageCreate, 0)
	}
	s, err := p.newSASLSender(ctx)
	return &Writer{pipeline: p, sender: s}, err
}

// Reopen moves the replicas of a file's last block to the generation of next, by which the NameNode will know those
// that miss the append. The caller sends it the returned request before writing.
//
// After a fault, Reopen can be called again. The Writer then starts over, and the DataNodes skip what they have.
func (p *Pipeline) Reopen(ctx context.Context, next *wire.LocatedBlock) (*Writer, *wire.UpdatePipelineRequest, error) {
	stage := wire.StageAppend
	if p.sent > p.located.Block.NumBytes {
		stage = wire.StageStreamingRecovery
	} else if p.reopened {
		stage = wire.StageAppendRecovery
	}
	p.reopened, p.located.BlockToken = true, next.BlockToken
	w, err := p.connect(ctx, stage, next.Block.GenerationStamp)
	if err != nil {
		return nil, nil, err
	}
	update := &wire.UpdatePipelineRequest{ClientName: p.holder, OldBlock: p.located.Block}
	p.located.Block.GenerationStamp = next.Block.GenerationStamp
	update.NewBlock = p.located.Block
	for _, t := range p.targets {
		update.NewNodes, update.StorageIDs = append(update.NewNodes, t.node.ID), append(update.StorageIDs, t.storageID)
	}
	return w, update, nil
}

// connect sets the pipeline up without SASL.
func (p *Pipeline) connect(ctx context.Context, stage int, stamp uint64) (*Writer, error) {
	if len(p.targets) == 0 {
		return nil, ErrNoReplica
	}
	conn, err := link.Dial(ctx, p.targets[0].addr, p.client.config.Policy.Patience())
	if err != nil {
		return nil, writeFault(fmt.Errorf("%s: %w", p.targets[0].addr, link.Plain(err)))
	}
	size := p.located.Block.NumBytes
	s := newPacketSender(ctx, conn, size, int(p.chunkSize()))
	if err := s.start(p.request(stage, stamp)); err != nil {
		s.close()
		return nil, writeFault(err)
	}
	return &Writer{pipeline: p, sender: s, size: size}, nil
}

func (p *Pipeline) request(stage int, stamp uint64) wire.OpWriteBlock {
	base := wire.BaseHeader{Block: p.located.Block, Token: p.located.BlockToken}
	if stage == wire.StageCreate {
		base.Block.NumBytes = p.blockSize // The DataNode reserves this much.
	}
	request := wire.OpWriteBlock{
		Header: wire.ClientOperationHeader{BaseHeader: base, ClientName: p.holder},
		Stage:  stage, PipelineSize: len(p.targets), LatestGenerationStamp: stamp,
		MinBytesRcvd: p.located.Block.NumBytes, MaxBytesRcvd: p.sent,
		RequestedChecksum: wire.Checksum{Type: wire.ChecksumCRC32C, BytesPerChecksum: uint32(p.chunkSize())},
		StorageType:       p.targets[0].storageType, StorageID: p.targets[0].storageID,
	}
	for _, t := range p.targets[1:] {
		request.Targets = append(request.Targets, *t.node)
		request.TargetStorageTypes = append(request.TargetStorageTypes, t.storageType)
		request.TargetStorageIDs = append(request.TargetStorageIDs, t.storageID)
	}
	return request
}

// DropDead finds the DataNodes that do not answer, and tells whether there are any. They are avoided from then on,
// and leave the pipeline unless that would empty it.
//
// The first DataNode cannot always tell which of the others failed, and says nothing for a minute about a frozen one.
func (p *Pipeline) DropDead(ctx context.Context) bool {
	live := slices.DeleteFunc(slices.Clone(p.targets), func(t target) bool {
		dead := !alive(ctx, t.addr, min(probeTime, p.client.config.Policy.Patience()))
		if dead {
			p.client.avoid(t.Replica)
		}
		return dead
	})
	found := len(live) < len(p.targets)
	if len(live) > 0 {
		p.targets = live
	}
	return found
}

// Blame has the dead DataNodes avoided. If all are alive it picks one, so that the next pipeline differs.
func (p *Pipeline) Blame(ctx context.Context) {
	if !p.DropDead(ctx) && len(p.targets) > 0 {
		p.client.avoid(p.targets[rand.N(len(p.targets))].Replica)
	}
}

// alive connects and sends nothing, to which a running DataNode answers by hanging up.
func alive(ctx context.Context, addr string, patience time.Duration) bool {
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	if errors.Join(conn.SetDeadline(time.Now().Add(patience)), conn.(*net.TCPConn).CloseWrite()) != nil {
		return false
	}
	_, err = io.Copy(io.Discard, conn)
	return err == nil
}
