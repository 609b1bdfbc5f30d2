// Package datanode holds all that speaks to a DataNode: reading a block, asking for its length, and writing it.
//
// It is the only user of colinmarc/hdfs's client, which transfers blocks, verifies their checksums and secures the
// connections. What to read or write, and when to try again, is up to the caller, who speaks to the NameNode.
// Temporary errors are marked with retry.Transient.
package datanode

import (
	"sync"
	"time"

	"tuskfs/store/internal/pool"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/rpc"
	"tuskfs/store/internal/wire"
)

const (
	idleConns = 32
	// keepAlive is below dfs.datanode.socket.reuse.keepalive, after which a DataNode hangs up.
	keepAlive = 3 * time.Second
)

// Config says how to reach DataNodes.
type Config struct {
	User   string
	Policy retry.Policy
	// UseHostNames reaches DataNodes by name and not by IP address.
	UseHostNames bool
	// Protection is the least to accept from a DataNode, or 0 if DataNodes do not use SASL.
	Protection rpc.Protection
}

// Settings are what the NameNode tells its clients about transfers.
type Settings struct {
	wire.FSServerDefaults
	// Key is set if EncryptDataTransfer is. It expires.
	Key wire.Opaque
}

// A Client keeps idle connections, and remembers which DataNodes have failed. It is safe for concurrent use.
type Client struct {
	config Config
	idle   *pool.Pool[string, *conn]
	// failures are those of transfers, and ipcFailures those of the port that tells the length of a growing block.
	failures, ipcFailures retry.Failures
	// avoided holds the wire.DatanodeInfo of each DataNode that has failed a write, by address.
	avoided sync.Map
}

// New returns a client. It connects when it is used.
func New(config Config) *Client {
	return &Client{config: config, idle: pool.New[string, *conn](idleConns, keepAlive)}
}

// UsesSASL tells whether transfers start with a SASL handshake. If so, a block cannot be reopened for writing.
func (c *Client) UsesSASL(s *Settings) bool { return c.config.Protection != 0 || s.EncryptDataTransfer }

// Close closes the idle connections.
func (c *Client) Close() { c.idle.Close() }
