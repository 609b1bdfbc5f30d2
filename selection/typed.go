package selection

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"math/big"
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
	"tuskfs/encoders/text"
)

// retype adds value i to the tape in the one type that p gives its field, and returns its position.
func (s *selector) retype(p *plan, i int32) int32 {
	switch v := s.values[i]; {
	case p.base64 && (v.kind == record.Bytes || v.kind == opaque):
		data, start := sliceOf(s.text, v), len(s.text)
		if s.full = s.full || start+base64.StdEncoding.EncodedLen(len(data)) > 2*s.limit; !s.full {
			s.text = base64.StdEncoding.AppendEncode(s.text, data)
			s.add(record.Bytes, uint64(start)<<32|uint64(len(s.text)))
		}
	case p.text:
		return s.asText(i, false)
	case !p.fraction:
		return i
	case v.kind == record.Int && int64(v.bits)>>59 == int64(v.bits)>>63:
		s.Logical(tenths, record.Logical{Int: 10 * int64(v.bits)})
	case v.kind == record.Int:
		s.addTenths(big.NewInt(int64(v.bits)), 0)
	case v.kind == record.Uint:
		s.addTenths(new(big.Int).SetUint64(v.bits), 0)
	case v.kind == record.Decimal && isWhole(s.logicals[v.bits].typ):
		s.addTenths(s.logicals[v.bits].Unscaled(), s.logicals[v.bits].typ.Scale)
	case v.kind == record.Number && !bytes.ContainsAny(s.logicals[v.bits].Data, ".eE"):
		number := s.logicals[v.bits]
		s.Logical(number.typ, record.Logical{Data: slices.Concat(number.Data, []byte(".0"))})
	default:
		return i
	}
	return s.last()
}

// last returns the position of the value that was just added, or that of a null if the tape is full.
func (t *tape) last() int32 {
	if t.full {
		return nullValue
	}
	return int32(len(t.values) - 1)
}

// tenths is the type of the whole numbers that share a field with fractions.
var tenths = &record.Type{Kind: record.Decimal, Scale: 1}

// isWhole tells whether a decimal is spelt with no point and no exponent.
func isWhole(t *record.Type) bool { return t.Scale <= 0 && t.Scale >= -spell.MaxPlainScale }

// addTenths adds the whole number n × 10^-scale.
func (t *tape) addTenths(n *big.Int, scale int) {
	n.Mul(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(1-scale)), nil))
	data := make([]byte, n.BitLen()/8+1)
	if n.Sign() < 0 {
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	t.Logical(tenths, record.Logical{Data: n.FillBytes(data)})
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
	w.Buf, w.Style.Finite = w.Buf[:0], !isKey
	s.out, s.spare = w, nil
	s.replay(asStored, i)
	s.out, s.spare = out, w
	if s.full = s.full || w.TooLong; s.full || !isKey && w.Buf[0] == 'n' {
		return nullValue
	}
	s.Bytes(bytes.Trim(w.Buf, `",`))
	return s.last()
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
