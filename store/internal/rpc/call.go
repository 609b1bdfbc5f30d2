package rpc

import (
	"errors"
	"io"

	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/wire"
)

const (
	// The frames of a login have these numbers instead of a call's.
	contextCallID, saslCallID = -3, -33

	clientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
)

var errNotRPC = errors.New("the reply is not Hadoop RPC")

// header starts a call. A NameNode that sees a client's number again repeats its answer, and not the change.
func header(client []byte, number, retries int32) wire.RPCRequestHeader {
	return wire.RPCRequestHeader{RPCKind: wire.KindProtobuf, CallID: number, ClientID: client, RetryCount: retries}
}

// A refusal is a well-formed reply that reports an exception.
type refusal struct {
	error
	fatal bool // the server hangs up
}

// readReply returns the body of the reply to a call.
func readReply(r io.Reader, number int32) ([]byte, error) {
	var h wire.RPCResponseHeader
	messages, err := wire.ReadFrame(r)
	if err == nil {
		err = wire.Decode(messages[0], &h)
	}
	switch matches := h.CallID == number; {
	case errors.Is(err, wire.ErrDamaged):
	case err != nil:
		return nil, err
	case h.Status == wire.RPCSuccess && matches && len(messages) == 2:
		return messages[1], nil
	case h.Status == wire.RPCError && matches, h.Status == wire.RPCFatal:
		return nil, refusal{hadoop.NewException(h.ExceptionClassName, h.ErrorMsg), h.Status == wire.RPCFatal}
	}
	return nil, errNotRPC
}
