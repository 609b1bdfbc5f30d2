package selection

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
	"tuskfs/encoders/text"
)

// replayRetyped gives s.out value i in the one type that p gives its field, unless the value has that type.
func (s *selector) replayRetyped(p *plan, i int32) bool {
	switch v := s.values[i]; {
	case p.base64 && (v.kind == record.Bytes || v.kind == opaque):
		s.encoded = base64.StdEncoding.AppendEncode(s.encoded[:0], sliceOf(s.text, v))
		s.out.Bytes(s.encoded)
	case p.text:
		s.replay(asStored, s.asText(i, false))
	case !p.fraction:
		return false
	case v.kind == record.Int:
		s.withFraction(spell.AppendInt(s.encoded[:0], int64(v.bits)))
	case v.kind == record.Uint:
		s.withFraction(spell.AppendUint(s.encoded[:0], v.bits))
	case v.kind == record.Decimal || v.kind == record.Number:
		t, number := s.logicalAt(v)
		s.withFraction(spell.AppendLogical(s.encoded[:0], t, &number))
	default:
		return false
	}
	return true
}

var numberType = &record.Type{Kind: record.Number}

// withFraction gives s.out a number's text, ended by ".0" if a reader would take it for an integer.
func (s *selector) withFraction(number []byte) {
	if s.encoded = number; !bytes.ContainsAny(number, ".eE") {
		s.encoded = append(s.encoded, ".0"...)
	}
	s.out.Logical(numberType, record.Logical{Data: s.encoded})
}

// asText returns the position of a string that holds value i, as JSON unless it is a string there.
// What is null in JSON stays null, except in a map's key.
func (s *selector) asText(i int32, isKey bool) int32 {
	if v := s.values[i]; s.full || v.kind == record.Bytes && record.IsText(sliceOf(s.text, v)) {
		return i
	}
	out, w := s.out, s.spare
	if w == nil {
		w = &text.Writer{Lines: text.Lines{Limit: s.limit}}
	}
	w.Buf, w.Style.Finite = w.Buf[:0], !isKey && s.layout.options.Typed
	s.out, s.spare = w, nil
	s.replay(asStored, i)
	s.out, s.spare = out, w
	if s.full = s.full || w.TooLong; s.full || !isKey && w.Buf[0] == 'n' {
		return nullValue
	}
	if s.Bytes(bytes.Trim(w.Buf, `",`)); s.full {
		return nullValue
	}
	return int32(len(s.values) - 1)
}

// pushKeys finds the keys of map i. With @typed, a key that comes again later is absentValue,
// because readers of typed JSON refuse a repeated key.
func (s *selector) pushKeys(i int32) []int32 {
	n := 0
	for range s.children(i) {
		n++
	}
	keys := s.push(n / 2)
	for k, key := 0, i+1; k < len(keys); k, key = k+1, s.after(s.after(key)) {
		keys[k] = key
	}
	if s.layout.options.Typed && len(keys) > 1 {
		s.dropRepeated(keys)
	}
	return keys
}

func (s *selector) dropRepeated(keys []int32) {
	texts, order := s.push(len(keys)), s.push(len(keys))
	defer s.pop(texts)
	defer s.pop(order)
	for k, key := range keys {
		texts[k], order[k] = s.asText(key, true), int32(k)
	}
	if s.full {
		clear(keys)
		return
	}
	compare := func(a, b int32) int {
		return bytes.Compare(sliceOf(s.text, s.values[texts[a]]), sliceOf(s.text, s.values[texts[b]]))
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(compare(a, b), cmp.Compare(a, b)) })
	for n, k := range order[:len(order)-1] {
		if compare(k, order[n+1]) == 0 {
			keys[k] = absentValue
		}
	}
}
