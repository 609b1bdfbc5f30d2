package datanode

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"tuskfs/store/internal/link"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

// ErrNoReplica is the transient error for a block that the NameNode lists no DataNode for.
var ErrNoReplica = retry.Transient(errors.New("no live DataNode has the block; see `hdfs fsck`"))

// Missing is the Failed time of a block without replicas. It is later than any failure.
var Missing = time.Unix(1<<40, 0)

// A Replica is a block on one DataNode.
type Replica struct {
	// Failed is when the DataNode last failed, or the zero time if it has not lately.
	Failed time.Time

	block *wire.LocatedBlock
	node  *wire.DatanodeInfo // nil if the block has no replicas
	addr  string
}

// replicas returns a block's replicas, nearest first.
func (c *Client) replicas(b *wire.LocatedBlock) []Replica {
	all := make([]Replica, len(b.Locs))
	for i := range b.Locs {
		node := &b.Locs[i]
		host := node.ID.IPAddr
		if c.config.UseHostNames {
			host = node.ID.HostName
		}
		addr := net.JoinHostPort(host, strconv.Itoa(node.ID.XferPort))
		all[i] = Replica{Failed: c.failures.Last(addr), block: b, node: node, addr: addr}
	}
	return all
}

func byFailure(a, b Replica) int { return a.Failed.Compare(b.Failed) }

// Healthiest returns the nearest replica that has not failed lately, or else the one that failed longest ago.
func (c *Client) Healthiest(b *wire.LocatedBlock) Replica {
	if len(b.Locs) == 0 {
		return Replica{Failed: Missing, block: b}
	}
	return slices.MinFunc(c.replicas(b), byFailure)
}

// blame counts a failed read against a DataNode, and names it in the error.
func (c *Client) blame(r Replica, err error) error {
	c.failures.Add(r.addr)
	c.idle.Drop(func(addr string) bool { return addr == r.addr })
	return fmt.Errorf("DataNode %s: %w", r.addr, link.Plain(err))
}

// avoid counts a failed write against a DataNode.
func (c *Client) avoid(r Replica) {
	if _, known := c.avoided.Swap(r.addr, *r.node); !known || c.failures.Last(r.addr).IsZero() {
		c.config.Policy.Log.Warn("a write failed; avoiding a DataNode for a while", "datanode", r.addr)
	}
	c.failures.Add(r.addr)
}

// Avoided returns the DataNodes that have failed a write lately.
func (c *Client) Avoided() (nodes []wire.DatanodeInfo) {
	for addr, node := range c.avoided.Range {
		if !c.failures.Last(addr.(string)).IsZero() {
			nodes = append(nodes, node.(wire.DatanodeInfo))
		}
	}
	return nodes
}
