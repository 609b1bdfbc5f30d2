package record

import "sync/atomic"

// A Name is a field's name. Decoders make each once and reuse it, so that it is escaped once.
// Two Names may have the same text.
type Name struct {
	text string
	// Branch marks the made-up name of a union's branch, where the union is shown as a struct.
	Branch bool
	// Key is where the text encoders keep the escaped name. Nothing else may use it.
	Key atomic.Pointer[string]
}

// NewName returns the Name with the given text.
func NewName(text string) *Name { return &Name{text: text} }

func (n *Name) String() string { return n.text }
