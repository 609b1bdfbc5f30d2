// Package rpc carries calls to the active NameNode of a name service.
//
// The HDFS library's own transport has one call in flight, cannot be cancelled, does not retry and leaves requests
// unprotected. This one makes all calls to the NameNode instead.
package rpc

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/kerberos"
	"tuskfs/store/internal/link"
	"tuskfs/store/internal/pool"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

const (
	idleConns = 16
	// idleTime is Hadoop's ipc.client.connection.maxidletime.
	idleTime = 10 * time.Second
)

// Config says where the NameNodes are and how to log in.
type Config struct {
	NameNodes []string // host:port
	Policy    retry.Policy
	// User is the name to give when Login is nil.
	User  string
	Login *kerberos.Login
	// Proxy means that Login is a proxy user's, who acts for User.
	Proxy bool
	// Principal is the NameNodes' principal, in which _HOST stands for the host.
	Principal string
	// PrincipalPattern is a glob of other principals that a NameNode may have.
	PrincipalPattern string
	// Protection lists the acceptable levels.
	Protection []Protection
}

// A Client makes any number of calls at once, each on a connection of its own.
type Client struct {
	config Config
	group  *retry.Group
	idle   *pool.Pool[string, *conn]
	id     []byte
	calls  atomic.Int32
}

// New returns a client. It connects when it is first used.
func New(config Config) *Client {
	c := &Client{
		config: config,
		group:  &retry.Group{Policy: config.Policy, Kind: "NameNode", Servers: config.NameNodes},
		idle:   pool.New[string, *conn](idleConns, idleTime),
		id:     make([]byte, 16),
	}
	_, _ = rand.Read(c.id) // Never fails.
	c.group.Vet = c.refuseObserver
	return c
}

// refuseObserver fails for an observer, which would answer with old news unless the cluster has
// dfs.namenode.state.context.enabled. Only an active NameNode takes msync, which changes nothing.
func (c *Client) refuseObserver(ctx context.Context, addr string) error {
	err := c.try("msync", nil, nil)(ctx, addr)
	if _, answered := errors.AsType[*hadoop.Exception](cmp.Or(retry.Cause(err), err)); answered && !hadoop.FromObserver(err) {
		return nil // Old NameNodes lack the call, and a Router fails it while any subcluster is down.
	}
	return err
}

// Call calls a method of ClientProtocol, and outlasts failovers and restarts. A change is made at most once.
// The request is a message of package wire, and response points to one. Either is nil if it says nothing.
func (c *Client) Call(ctx context.Context, method string, request, response any) error {
	return c.group.Do(ctx, c.try(method, request, response))
}

// Probe is Call for first contact. It fails promptly if no NameNode is there.
func (c *Client) Probe(ctx context.Context, method string, request, response any) error {
	return c.group.Probe(ctx, c.try(method, request, response))
}

// Close closes the connections.
func (c *Client) Close() { c.idle.Close() }

// try returns the function that makes one call, as often as it takes.
func (c *Client) try(method string, request, response any) func(context.Context, string) error {
	h := header(c.id, c.calls.Add(1)&math.MaxInt32, 0)
	name := wire.RequestHeader{MethodName: method, DeclaringClassProtocolName: clientProtocol, ClientProtocolVersion: 1}
	return func(ctx context.Context, addr string) error {
		call := wire.Frame(h, name, request)
		h.RetryCount++
		var body []byte
		err := c.withConn(ctx, addr, func(conn *conn) (err error) {
			body, err = conn.roundTrip(call, h.CallID)
			return err
		})
		if err == nil && wire.Decode(body, response) != nil {
			return fmt.Errorf("the NameNode's reply to %s is damaged", method)
		}
		return err
	}
}

// withConn lends a connection to do, and sorts its error into an answer or an outage.
func (c *Client) withConn(ctx context.Context, addr string, do func(*conn) error) (err error) {
	nn, ready := c.idle.Take(addr)
	if !ready {
		socket, err := link.Dial(ctx, addr, c.config.Policy.Patience())
		if err != nil {
			return retry.Transient(link.Plain(err))
		}
		nn = &conn{Conn: socket, in: bufio.NewReader(socket), clientID: c.id}
	}
	stop := link.Interrupt(ctx, nn)
	if !ready {
		err = nn.greet(ctx, addr, &c.config)
	}
	if ready = err == nil; ready {
		err = do(nn)
	}
	refused, answered := errors.AsType[refusal](err)
	if stop() && ready && (err == nil || answered && !refused.fatal) {
		c.idle.Put(addr, nn)
	} else {
		_ = nn.Close()
	}
	switch {
	case err == nil:
		return nil
	case answered:
		return refused.error
	}
	c.idle.Drop(func(other string) bool { return other == addr }) // They have most likely failed as well.
	return retry.Transient(link.Plain(err))
}

// A conn is a connection to a NameNode.
type conn struct {
	net.Conn
	in       *bufio.Reader
	clientID []byte
	wrapper  *kerberos.Session // set under integrity and privacy
}

// greet logs in.
func (c *conn) greet(ctx context.Context, addr string, config *Config) error {
	greeting := wire.IPCConnectionContext{Protocol: clientProtocol}
	if config.Login == nil {
		if _, err := c.Write([]byte(wire.Preamble + wire.AuthNone)); err != nil {
			return err
		}
		greeting.UserInfo = &wire.UserInformation{EffectiveUser: config.User}
	} else if err := c.authenticate(ctx, addr, config); err != nil {
		return err
	} else if config.Proxy { // The NameNode takes the real user from the login.
		greeting.UserInfo = &wire.UserInformation{EffectiveUser: config.User}
	}
	return c.send(wire.Frame(header(c.clientID, contextCallID, -1), greeting))
}

func (c *conn) roundTrip(call []byte, number int32) ([]byte, error) {
	if err := c.send(call); err != nil {
		return nil, err
	}
	if c.wrapper != nil {
		return c.readWrapped(number)
	}
	return readReply(c.in, number)
}

func (c *conn) send(p []byte) (err error) {
	if c.wrapper != nil {
		if p, err = c.wrap(p); err != nil {
			return err
		}
	}
	if _, err = c.Write(p); errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		return nil // The server may have said why it hung up. The next read finds that, or fails.
	}
	return err
}
