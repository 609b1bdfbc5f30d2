package datanode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

const replicaNotFound = "org.apache.hadoop.hdfs.server.datanode.ReplicaNotFoundException"

// A remoteError is the library's form of a Java exception.
type remoteError interface {
	error
	gohdfs.Error
}

var (
	errNotStarted = errors.New("the DataNode does not have the block")
	// ErrNeedsRecovery means that the DataNodes of a block have restarted while it was being written.
	ErrNeedsRecovery = errors.New("it restarted before the file was closed; `hdfs debug recoverLease` closes it")
)

// VisibleLength asks a block's DataNodes, one after another, how much of it a writer has flushed.
// With skipSilent it leaves out those whose IPC port failed lately, so that a firewall does not slow every call.
func (c *Client) VisibleLength(ctx context.Context, s *Settings, b *wire.LocatedBlock, skipSilent bool) (int64, error) {
	if len(b.Locs) == 0 {
		return 0, ErrNoReplica // as after a restart of the NameNode, which also forgets the length
	}
	replicas := c.replicas(b)
	slices.SortStableFunc(replicas, byFailure)
	var failure error
	for _, r := range replicas {
		length, err := int64(0), fmt.Errorf("DataNode %s failed lately", r.addr)
		if !skipSilent || c.ipcFailures.Last(r.addr).IsZero() {
			length, err = c.askLength(ctx, s, r)
		}
		switch {
		case err == nil:
			return length, nil
		case errors.Is(err, errNotStarted):
		case failure == nil, errors.Is(failure, ErrNeedsRecovery), retry.Cause(err) != nil:
			failure = err // Of all the errors, keep the one that is most worth another try.
		}
	}
	return 0, failure // If no DataNode has the block, its writer has yet to send the first byte.
}

// askLength calls getReplicaVisibleLength, whose answer is -1 if the DataNode has restarted.
//
// The library makes that call, with the login that block tokens need, on the first read of an open file. It shows the
// answer only as the furthest offset that Seek accepts, which is never below 0. So the block is put at offset 1.
func (c *Client) askLength(ctx context.Context, s *Settings, r Replica) (int64, error) {
	file := r.asFile(0)
	file.UnderConstruction, file.IsLastBlockComplete, file.Blocks[0].Offset = true, false, 1
	b := &blockReader{client: c, replica: r, dials: 2} // It tries with SASL and then without.
	if err := b.open(s, file, b.dial); err != nil {
		return 0, err
	}
	defer b.Close()
	err := b.call(ctx, func() error {
		_, err := b.file.Read(nil)
		return err
	})
	remote, refused := errors.AsType[remoteError](err)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case err == nil || errors.Is(err, io.EOF) && b.conn != nil && b.conn.err == nil:
	case b.conn == nil || b.conn.err != nil:
		c.ipcFailures.Add(r.addr)
		return 0, retry.Transient(c.blame(r, err))
	case refused && remote.Exception() == replicaNotFound:
		return 0, errNotStarted
	case refused && retry.Cause(hadoop.NewException(remote.Exception(), "")) != nil:
		return 0, retry.Transient(fmt.Errorf("DataNode %s: %w", r.addr, err))
	default:
		return 0, fmt.Errorf("DataNode %s: %w", r.addr, err)
	}
	end := sort.Search(math.MaxInt, func(off int) bool {
		_, err := b.file.Seek(int64(off)+1, io.SeekStart)
		return err != nil
	})
	if end == 0 {
		return 0, fmt.Errorf("DataNode %s: %w", r.addr, ErrNeedsRecovery)
	}
	return int64(end) - 1, nil
}
