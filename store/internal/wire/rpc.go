package wire

// Messages of Hadoop RPC, and the frame that carries them.

import (
	"encoding/binary"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// A connection starts with Preamble: the magic, the version and the service class. The kind of login follows.
const (
	Preamble = "hrpc\x09\x00"
	AuthNone = "\x00"
	AuthSASL = "\xdf"
)

// maxFrame is Hadoop's ipc.maximum.response.length.
const maxFrame = 128 << 20

// Frame encodes a call or a reply: a length, and then each message after its own length.
func Frame(messages ...any) []byte {
	p := make([]byte, 4, 256)
	for _, m := range messages {
		p = AppendDelimited(p, m)
	}
	binary.BigEndian.PutUint32(p, uint32(len(p)-4))
	return p
}

// ReadFrame returns the messages of the next frame. There are one to three.
func ReadFrame(r io.Reader) (messages [][]byte, err error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size == 0 || size > maxFrame {
		return nil, ErrDamaged
	}
	p := make([]byte, size)
	if _, err := io.ReadFull(r, p); err != nil {
		return nil, err
	}
	for len(p) > 0 {
		m, n := protowire.ConsumeBytes(p)
		if n < 0 || len(messages) == 3 {
			return nil, ErrDamaged
		}
		messages, p = append(messages, m), p[n:]
	}
	return messages, nil
}

// RPCRequestHeader starts each frame that a client sends.
type RPCRequestHeader struct {
	RPCKind    int    `pb:"1"`
	RPCOp      int    `pb:"2"`
	CallID     int32  `pb:"3,zigzag"`
	ClientID   []byte `pb:"4"`
	RetryCount int32  `pb:"5,zigzag,opt"`
}

// KindProtobuf is the only RPCKind in use.
const KindProtobuf = 2

// RequestHeader names the method of a call.
type RequestHeader struct {
	MethodName                 string `pb:"1"`
	DeclaringClassProtocolName string `pb:"2"`
	ClientProtocolVersion      int    `pb:"3"`
}

// RPCResponseHeader starts each reply.
type RPCResponseHeader struct {
	CallID             int32  `pb:"1"`
	Status             int    `pb:"2"`
	ExceptionClassName string `pb:"4,opt"`
	ErrorMsg           string `pb:"5,opt"`
}

// Values of RPCResponseHeader.Status. After RPCFatal the server hangs up.
const (
	RPCSuccess = 0
	RPCError   = 1
	RPCFatal   = 2
)

// IPCConnectionContext follows the login.
type IPCConnectionContext struct {
	UserInfo *UserInformation `pb:"2"`
	Protocol string           `pb:"3"`
}

// UserInformation names the user of a connection without Kerberos, or the one that a proxy user acts for.
type UserInformation struct {
	EffectiveUser string `pb:"1"`
}

// RPCSASL is one step of a login, or a signed or sealed frame.
type RPCSASL struct {
	State int        `pb:"2"`
	Token []byte     `pb:"3,opt"`
	Auths []SASLAuth `pb:"4"`
}

// Values of RPCSASL.State.
const (
	SASLSuccess   = 0
	SASLNegotiate = 1
	SASLInitiate  = 2
	SASLResponse  = 4
	SASLWrap      = 5
)

// SASLAuth is one way to log in. Protocol and ServerID are the two parts of the server's principal.
type SASLAuth struct {
	Method    string `pb:"1"`
	Mechanism string `pb:"2"`
	Protocol  string `pb:"3,opt"`
	ServerID  string `pb:"4,opt"`
}
