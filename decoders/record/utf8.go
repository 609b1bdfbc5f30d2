package record

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

const highBits = 0x8080808080808080

// The states of a machine that reads UTF-8. Each is the shift that finds its successor in transitions.
const (
	invalid = 6 * iota
	between
	needsOne
	needsTwo
	needsThree
	afterE0
	afterED
	afterF0
	afterF4
)

// transitions holds, for each byte, the state that follows each state. The rules are those of RFC 3629.
var transitions = func() (table [256]uint64) {
	for _, rule := range []struct{ from, first, last, to uint64 }{
		{between, 0x00, 0x7f, between}, {between, 0xc2, 0xdf, needsOne},
		{between, 0xe0, 0xe0, afterE0}, {between, 0xe1, 0xec, needsTwo},
		{between, 0xed, 0xed, afterED}, {between, 0xee, 0xef, needsTwo},
		{between, 0xf0, 0xf0, afterF0}, {between, 0xf1, 0xf3, needsThree}, {between, 0xf4, 0xf4, afterF4},
		{needsOne, 0x80, 0xbf, between}, {needsTwo, 0x80, 0xbf, needsOne}, {needsThree, 0x80, 0xbf, needsTwo},
		{afterE0, 0xa0, 0xbf, needsOne}, {afterED, 0x80, 0x9f, needsOne},
		{afterF0, 0x90, 0xbf, needsTwo}, {afterF4, 0x80, 0x8f, needsTwo},
	} {
		for c := rule.first; c <= rule.last; c++ {
			table[c] |= rule.to << rule.from
		}
	}
	return table
}()

// IsText is utf8.Valid, but several times faster where scripts mix: it takes no branch for a character,
// and reads the two halves of v side by side.
func IsText(v []byte) bool {
	const block = 16
	if isASCII(v) {
		return true
	}
	half := len(v) / 2
	for end := min(half+utf8.UTFMax, len(v)); half < end && !utf8.RuneStart(v[half]); {
		half++
	}
	left, right := v[:half], v[half:]
	var l, r uint64 = between, between
	for ; len(left) >= block && len(right) >= block; left, right = left[block:], right[block:] {
		load := binary.LittleEndian
		all := load.Uint64(left) | load.Uint64(left[8:]) | load.Uint64(right) | load.Uint64(right[8:])
		if all&highBits|(l&63^between)|(r&63^between) == 0 {
			continue
		}
		for i := 0; i < block; i += 2 {
			l = transitions[left[i+1]] >> (transitions[left[i]] >> (l & 63) & 63)
			r = transitions[right[i+1]] >> (transitions[right[i]] >> (r & 63) & 63)
		}
		if l&63 == invalid {
			return false
		}
	}
	return endsBetween(l, left) && endsBetween(r, right)
}

func endsBetween(state uint64, rest []byte) bool {
	for _, c := range rest {
		state = transitions[c] >> (state & 63)
	}
	return state&63 == between
}

// isASCII overlaps its loads, so that only the shortest values go byte by byte.
func isASCII(v []byte) bool {
	load := binary.LittleEndian
	if len(v) < 8 {
		var all byte
		for _, c := range v {
			all |= c
		}
		return all < utf8.RuneSelf
	}
	all := load.Uint64(v[len(v)-8:])
	for ; len(v) > 32 && all&highBits == 0; v = v[32:] {
		all |= load.Uint64(v) | load.Uint64(v[8:]) | load.Uint64(v[16:]) | load.Uint64(v[24:])
	}
	if last := len(v) - 8; last > 0 {
		all |= load.Uint64(v) | load.Uint64(v[min(8, last):]) | load.Uint64(v[min(16, last):])
	}
	return all&highBits == 0
}

// IsText tells whether each value in a Vector of strings is valid UTF-8.
func (v *Vector) IsText() bool {
	if len(v.Codes) > 0 {
		values := &v.Dictionary.Values
		isBinary := func(code uint32) bool { return !IsText(values.BytesAt(int(code))) }
		return len(values.Ends) < len(v.Codes) && values.IsText() || !slices.ContainsFunc(v.Codes, isBinary)
	}
	for _, end := range v.Ends {
		if int(end) < len(v.Data) && !utf8.RuneStart(v.Data[end]) {
			return false
		}
	}
	return IsText(v.Data)
}
