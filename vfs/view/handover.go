package view

import (
	"maps"
	"slices"
	"sync"
)

// mostHandedOver is more than the parts that a reader opens at a time.
const mostHandedOver = 16

// A handover keeps the last few parts that were opened only for their names, so that their readers need not open
// them again. The zero value is empty.
type handover struct {
	mu     sync.Mutex
	parts  map[int]*part
	closed bool
}

// give takes over part i.
func (h *handover) give(i int, p *part) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed || h.parts[i] != nil {
		p.Close()
		return
	}
	if h.parts == nil {
		h.parts = map[int]*part{}
	}
	if h.parts[i] = p; len(h.parts) > mostHandedOver {
		first := slices.Min(slices.Collect(maps.Keys(h.parts)))
		h.parts[first].Close()
		delete(h.parts, first)
	}
}

// take returns part i, which the caller closes, or nil.
func (h *handover) take(i int) *part {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.parts[i]
	delete(h.parts, i)
	return p
}

func (h *handover) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.parts {
		p.Close()
	}
	h.parts, h.closed = nil, true
}
