package rpc

import (
	"bytes"
	"testing"

	"tuskfs/store/internal/wire"
)

func FuzzReadReply(f *testing.F) {
	f.Add(wire.Frame(wire.RPCResponseHeader{CallID: 1}, wire.Result{Result: true}))
	f.Add(wire.Frame(wire.RPCResponseHeader{Status: wire.RPCFatal, ExceptionClassName: "a.StandbyException"}))
	f.Fuzz(func(t *testing.T, frame []byte) {
		if len(frame) > 1 {
			frame[0], frame[1] = 0, 0 // A long frame would only spend the time on its buffer.
		}
		body, err := readReply(bytes.NewReader(frame), 1)
		if _, other := readReply(bytes.NewReader(frame), 2); err == nil && (other == nil || !bytes.Contains(frame, body)) {
			t.Errorf("% x gives % x, and to another call %v", frame, body, other)
		}
	})
}
