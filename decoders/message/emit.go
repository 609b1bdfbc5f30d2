package message

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"strconv"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"tuskfs/decoders/record"
)

// Emit implements format.Payload.
func (p *plan) Emit(sink record.Sink, serialized []byte) error {
	if err := p.check(serialized, record.MaxDepth/2); err != nil { // a list of messages is two levels
		return fmt.Errorf("not a %s: %w", p.name, err)
	}
	e := emitters.Get().(*emitter)
	defer emitters.Put(e)
	e.sink, e.unknown, e.sawUnknown = sink, nil, false
	e.pieces = append(e.pieces[:0], piece{}, piece{content: serialized})
	e.chains, e.entries = e.chains[:0], e.entries[:0]
	whole := chain{first: 1, last: 1}
	sink.BeginStruct()
	e.fields(p, whole)
	if e.sawUnknown {
		sink.Field(unknownName)
		sink.BeginMap()
		e.sink, e.unknown, e.path = record.Discard, sink, append(e.path[:0], '$')
		e.fields(p, whole)
		sink.EndMap()
	}
	sink.EndStruct()
	return nil
}

var emitters = sync.Pool{New: func() any { return new(emitter) }}

// An emitter walks a serialized message in the order of its definition. Fields may be stored in any order and
// more than once: the last scalar counts, and the pieces of a list or a message are joined.
type emitter struct {
	sink record.Sink
	// These are stacks, with the innermost message on top. The first piece is empty, and stands for none.
	pieces  []piece
	chains  []chain
	entries []entry
	text    []byte

	sawUnknown bool
	// unknown, if set, is given a map entry for each message with unknown fields: its path, and their bytes.
	unknown record.Sink
	path    []byte
}

// A piece is the content of one occurrence of a field.
type piece struct {
	content []byte
	next    int32
}

// A chain links the pieces of one field. The zero chain is empty.
type chain struct{ first, last int32 }

func (e *emitter) each(c chain) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i := c.first; i > 0 && yield(i) && i != c.last; {
			i = e.pieces[i].next
		}
	}
}

// split pushes and returns a chain for each field of a message, and then one of its unknown fields.
func (e *emitter) split(p *plan, message chain) []chain {
	base := len(e.chains)
	e.chains = append(e.chains, make([]chain, len(p.fields)+1)...)
	chains := e.chains[base:]
	for i := range e.each(message) {
		for b := e.pieces[i].content; len(b) > 0; {
			f, content, size := p.cut(b)
			if f == nil {
				e.link(&chains[len(p.fields)], b[:size])
			} else {
				for _, rival := range f.rivals {
					chains[rival] = chain{}
				}
				e.link(&chains[f.index], content)
			}
			b = b[size:]
		}
	}
	return chains
}

func (e *emitter) link(c *chain, content []byte) {
	added := int32(len(e.pieces))
	e.pieces = append(e.pieces, piece{content: content})
	e.pieces[c.last].next = added
	c.first, c.last = cmp.Or(c.first, added), added
}

func (e *emitter) fields(p *plan, message chain) {
	pieces, chains, parent := len(e.pieces), len(e.chains), len(e.path)
	stored := e.split(p, message)
	if unknown := stored[len(p.fields)]; unknown.first > 0 {
		e.noteUnknown(unknown)
	}
	for i := range p.fields {
		f := &p.fields[i]
		if e.sink.Field(f.name); e.unknown != nil {
			e.path = append(append(e.path[:parent], '.'), f.name.String()...)
		}
		switch {
		case f.isList:
			e.list(f, stored[i])
		case f.isMap:
			e.mapOf(f.message, stored[i])
		case f.hasPresence && stored[i].first == 0:
			e.sink.Null()
		default:
			e.single(f, stored[i])
		}
	}
	e.pieces, e.chains = e.pieces[:pieces], e.chains[:chains]
}

func (e *emitter) noteUnknown(fields chain) {
	if e.sawUnknown = true; e.unknown == nil {
		return
	}
	e.text = e.text[:0]
	for i := range e.each(fields) {
		e.text = append(e.text, e.pieces[i].content...)
	}
	e.unknown.MapKey()
	e.unknown.Bytes(e.path)
	e.unknown.MapValue()
	e.unknown.Opaque(e.text)
}

func (e *emitter) list(f *field, elements chain) {
	parent, count := len(e.path), 0
	e.sink.BeginList(f.typ.Kind)
	for i := range e.each(elements) {
		if e.unknown != nil {
			e.path = fmt.Appendf(e.path[:parent], "[%d]", count)
		}
		if count++; !f.packable {
			e.single(f, chain{first: i, last: i})
			continue
		}
		for packed := e.pieces[i].content; len(packed) > 0; {
			bits, size := f.number(packed)
			e.number(f, bits)
			packed = packed[size:]
		}
	}
	e.sink.EndList()
}

// single emits a value that is neither a list nor a map. With no piece it is zero or empty.
func (e *emitter) single(f *field, stored chain) {
	switch content := e.pieces[stored.last].content; {
	case f.message != nil:
		e.sink.BeginStruct()
		e.fields(f.message, stored)
		e.sink.EndStruct()
	case f.wire == protowire.BytesType:
		e.sink.Bytes(content)
	default:
		bits, _ := f.number(content)
		e.number(f, bits)
	}
}

func (e *emitter) number(f *field, bits uint64) {
	switch f.typ.Kind {
	case record.Bool:
		e.sink.Bool(bits != 0)
	case record.Int:
		e.sink.Int(int64(bits))
	case record.Uint:
		e.sink.Uint(bits)
	case record.Float32:
		e.sink.Float32(math.Float32frombits(uint32(bits)))
	case record.Float64:
		e.sink.Float64(math.Float64frombits(bits))
	default:
		symbol, ok := f.symbols[int64(bits)]
		if !ok { // A number with no symbol is spelt in digits.
			e.text = strconv.AppendInt(e.text[:0], int64(bits), 10)
			symbol = e.text
		}
		e.sink.Bytes(symbol)
	}
}
