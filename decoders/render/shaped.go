package render

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// fieldCells writes the cells of a struct's fields, each followed by a separator.
func (s *shaper) fieldCells(p *plan, i int32) {
	fields := s.pushFields(p, i)
	for f, field := range p.fields {
		if fields[f] == absentValue && field.width == 1 { // most cells, where features are sparse
			s.out.buf = append(s.out.buf, s.dialect.separator)
			continue
		}
		s.cells(field, s.unwrap(field, fields[f]))
	}
	s.pop(fields)
}

func (s *shaper) cells(p *plan, i int32) {
	if p.spread > 0 {
		elements := s.pushElements(p, i)
		for _, element := range elements {
			s.cells(p.elem, element)
		}
		s.pop(elements)
		return
	}
	kind := s.values[i].kind
	inFields := kind == record.Null || kind == record.Struct && p.fields != nil
	switch {
	case !inFields && p.cell == nil:
		s.err = errUnsurveyed
	case !inFields:
		s.cell(p.cell, i)
	}
	if p.cell != nil {
		s.out.buf = append(s.out.buf, s.dialect.separator)
		s.out.bound()
	}
	if p.fields != nil {
		s.fieldCells(p, i)
	}
}

func (s *shaper) cell(p *plan, i int32) {
	out, v := s.out, s.values[i]
	start := len(out.buf)
	if !nested.has(v.kind) {
		if s.hasRoom(v) {
			out.buf = s.appendScalar(out.buf, s.dialect, p, v)
		}
	} else if s.json(p, i); !out.tooLong {
		out.buf = s.dialect.quote(out.buf[:len(out.buf)-1], start)
	}
}

// hasRoom measures a long value before it is written.
func (s *shaper) hasRoom(v value) bool {
	if len(s.text) < longValue || v.kind != record.Bytes && v.kind != opaque {
		return true
	}
	text := runOf(s.text, v)
	if v.kind == opaque || !record.IsText(text) {
		return s.out.reserve(spell.JSONOpaqueLen(text))
	}
	return s.out.reserve(len(text))
}

func (s *shaper) appendScalar(dst []byte, d dialect, p *plan, v value) []byte {
	start := len(dst)
	switch v.kind {
	case record.Null:
		return append(dst, d.null()...)
	case record.Bool:
		return appendBool(dst, v.bits != 0)
	case record.Float32:
		return d.appendFloat32(dst, math.Float32frombits(uint32(v.bits)))
	case record.Float64:
		return d.appendFloat64(dst, math.Float64frombits(v.bits))
	case record.Bytes, opaque:
		return appendBinary(dst, d, runOf(s.text, v), v.kind, p != nil && p.base64)
	case record.Int:
		dst = spell.AppendInt(dst, int64(v.bits))
	case record.Uint:
		dst = spell.AppendUint(dst, v.bits)
	default:
		l := s.logicals[v.bits]
		if dst = d.appendLogical(dst, l.typ, l.Logical); v.kind != record.Decimal {
			return dst
		}
	}
	if p != nil && p.fraction && !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendBinary(dst []byte, d dialect, v []byte, kind record.Kind, asBase64 bool) []byte {
	switch {
	case asBase64 && len(v) == 0:
	case asBase64:
		return d.endWord(base64.StdEncoding.AppendEncode(d.beginWord(dst), v), len(dst))
	case kind == opaque:
		return d.appendOpaque(dst, v)
	}
	return d.appendBytes(dst, v)
}

// json writes value i and a comma.
func (s *shaper) json(p *plan, i int32) {
	out, v := s.out, s.values[i]
	start := len(out.buf)
	elem := p.element()
	switch {
	case out.tooLong:
	case v.kind == record.Struct:
		s.object(p, i)
	case v.kind == record.List:
		out.BeginList(record.Any)
		for child := range s.children(i) {
			s.json(elem, child)
		}
		out.EndList()
	case v.kind == wholeInts:
		out.Ints(runOf(s.ints, v))
	case v.kind == wholeFloats:
		out.Float32s(runOf(s.floats, v))
	case v.kind == record.Map:
		s.entries(elem, i)
	case v.kind == record.Bytes && (p == nil || !p.base64):
		out.Bytes(runOf(s.text, v))
	case s.hasRoom(v):
		out.endValue(s.appendScalar(out.buf, out.dialect, p, v))
	}
	if p != nil && p.text && !out.tooLong && out.buf[start] != 'n' {
		out.endString(start, ',')
	}
}

func (s *shaper) object(p *plan, i int32) {
	s.out.BeginStruct()
	if p != nil && p.fields != nil {
		fields, keys := s.pushFields(p, i), p.keys
		for f, field := range p.fields {
			keys = s.members(field, s.unwrap(field, fields[f]), keys)
		}
		s.pop(fields)
	} else {
		for child := range s.children(i) {
			if name := s.names[s.values[child].name]; p != s.layout.row || s.layout.shows(name.String()) {
				s.out.Field(name)
				s.json(nil, child)
			}
		}
	}
	s.out.EndStruct()
}

// members writes one field under the first of keys, and returns the keys that it left.
func (s *shaper) members(p *plan, i int32, keys []string) []string {
	if p.spread > 0 {
		elements := s.pushElements(p, i)
		for _, element := range elements {
			keys = s.members(p.elem, element, keys)
		}
		s.pop(elements)
		return keys
	}
	if i != absentValue || s.layout.options.Typed {
		s.out.buf = append(s.out.buf, keys[0]...)
		s.json(p, i)
	}
	return keys[1:]
}

func (s *shaper) entries(p *plan, i int32) {
	out, finite := s.out, s.out.dialect.finite
	out.BeginMap()
	base := len(s.starts)
	for key, end := i+1, s.after(i); key < end; key = s.after(s.after(key)) {
		start := len(out.buf)
		out.dialect.finite = false // Keys are strings, which can tell NaN from null.
		s.json(nil, key)
		out.dialect.finite = finite
		out.endString(start, ':')
		s.starts = append(s.starts, [2]int{start, len(out.buf)})
		s.json(p, s.after(key))
	}
	if s.layout.options.Typed && !out.tooLong && len(s.starts) > base+1 {
		out.buf = s.keepLast(out.buf, s.starts[base:])
	}
	s.starts = s.starts[:base]
	out.EndMap()
}

// keepLast removes each entry whose key comes again later. Readers of typed JSON refuse a repeated key.
func (s *shaper) keepLast(buf []byte, starts [][2]int) []byte {
	key := func(entry int32) []byte { return buf[starts[entry][0]:starts[entry][1]] }
	order, replaced := s.push(len(starts)), s.push(len(starts))
	defer s.pop(order)
	defer s.pop(replaced)
	for entry := range order {
		order[entry] = int32(entry)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return bytes.Compare(key(a), key(b)) })
	for n, entry := range order[:len(order)-1] {
		if bytes.Equal(key(entry), key(order[n+1])) {
			replaced[entry] = 1
		}
	}
	kept := buf[:starts[0][0]]
	for entry, start := range starts[:len(starts)-1] {
		if replaced[entry] == 0 {
			kept = append(kept, buf[start[0]:starts[entry+1][0]]...)
		}
	}
	return append(kept, buf[starts[len(starts)-1][0]:]...)
}
