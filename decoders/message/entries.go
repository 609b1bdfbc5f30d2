package message

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"tuskfs/decoders/record"
)

// An entry is one of a map's. Its key is either text or a number.
type entry struct {
	key, value chain
	text       []byte
	number     uint64
	index      int32
}

// mapOf emits entries in the order of their keys. Of those with one key, the last counts.
func (e *emitter) mapOf(p *plan, stored chain) {
	key, value := &p.fields[0], &p.fields[1]
	base, parent := len(e.entries), len(e.path)
	for i := range e.each(stored) {
		parts := e.split(p, chain{first: i, last: i})
		next := entry{index: i, key: parts[0], value: parts[1], text: e.pieces[parts[0].last].content}
		if key.typ.Kind != record.String {
			next.number, _ = key.number(next.text)
			next.text = nil
		}
		e.entries, e.chains = append(e.entries, next), e.chains[:len(e.chains)-len(parts)]
	}
	entries := e.entries[base:]
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(key.compare(a, b), cmp.Compare(b.index, a.index))
	})
	e.sink.BeginMap()
	for _, next := range slices.CompactFunc(entries, func(a, b entry) bool { return key.compare(a, b) == 0 }) {
		if e.unknown != nil {
			e.path = fmt.Appendf(e.path[:parent], "[%v]", next.keyOf(key.typ.Kind))
		}
		e.sink.MapKey()
		e.single(key, next.key)
		e.sink.MapValue()
		e.single(value, next.value)
	}
	e.sink.EndMap()
	e.entries = e.entries[:base]
}

func (f *field) compare(a, b entry) int {
	if f.typ.Kind == record.Int {
		return cmp.Compare(int64(a.number), int64(b.number))
	}
	return cmp.Or(cmp.Compare(a.number, b.number), bytes.Compare(a.text, b.text))
}

func (e entry) keyOf(kind record.Kind) any {
	switch kind {
	case record.Bool:
		return e.number != 0
	case record.Int:
		return int64(e.number)
	case record.Uint:
		return e.number
	}
	return string(e.text)
}
