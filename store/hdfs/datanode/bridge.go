package datanode

import (
	"bytes"
	"cmp"
	"context"
	"net"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"tuskfs/store/internal/rpc"
	"tuskfs/store/internal/wire"
)

// blockPath is the path of the only file that a bridge knows of.
const blockPath = "/block"

// A bridge plays the NameNode for one client of the library, within this process.
//
// The library transfers only whole files, and asks a NameNode for their blocks. To make it transfer one block on
// chosen DataNodes, it is given a bridge as its connection, which describes a file that consists of that block.
// No call reaches a real NameNode. The library writes each frame whole, and reads the reply before it writes again.
type bridge struct {
	net.Conn // never called
	settings *Settings
	// responses holds the response to each method that is about the file.
	responses map[string]any
	reply     bytes.Reader
}

// A dialFunc connects to a DataNode for the library.
type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// newLibraryClient returns a client of the library whose NameNode is a bridge with the given responses.
// With nil settings it makes no SASL handshake.
func (c *Client) newLibraryClient(s *Settings, responses map[string]any, dial dialFunc) (*gohdfs.Client, error) {
	protection := c.config.Protection
	if s == nil {
		s, protection = new(Settings), 0
	} else if s.EncryptDataTransfer {
		protection = rpc.Privacy
	}
	return gohdfs.NewClient(gohdfs.ClientOptions{
		Addresses: []string{"bridge"},
		User:      c.config.User,
		NamenodeDialFunc: func(context.Context, string, string) (net.Conn, error) {
			return &bridge{settings: s, responses: responses}, nil
		},
		DatanodeDialFunc:                   dial,
		UseDatanodeHostname:                c.config.UseHostNames,
		DataTransferProtection:             protection.String(),
		SkipSaslForPrivilegedDatanodePorts: protection <= rpc.Authentication,
	})
}

func (b *bridge) Write(p []byte) (int, error) {
	if string(p) == wire.Preamble+wire.AuthNone {
		return len(p), nil
	}
	messages, err := wire.ReadFrame(bytes.NewReader(p))
	if err != nil || len(messages) < 3 { // Only the greeting is shorter than a call.
		return len(p), err
	}
	var call wire.RPCRequestHeader
	var method wire.RequestHeader
	err = cmp.Or(wire.Decode(messages[0], &call), wire.Decode(messages[1], &method))
	b.reply.Reset(wire.Frame(wire.RPCResponseHeader{CallID: call.CallID}, b.respond(method.MethodName)))
	return len(p), err
}

// respond gives the empty response to a method that it does not know, such as renewLease.
func (b *bridge) respond(method string) any {
	switch method {
	case "getServerDefaults":
		return wire.GetServerDefaultsResponse{ServerDefaults: b.settings.FSServerDefaults}
	case "getDataEncryptionKey":
		return wire.GetDataEncryptionKeyResponse{DataEncryptionKey: b.settings.Key}
	}
	return b.responses[method]
}

func (b *bridge) Read(p []byte) (int, error) { return b.reply.Read(p) }

func (b *bridge) Close() error { return nil }
