package spell

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"

	"tuskfs/decoders/record"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// AppendJSONBytes appends v as a JSON string if it is valid UTF-8, and else as AppendJSONOpaque does.
func AppendJSONBytes(dst, v []byte) []byte {
	switch {
	case isPlainASCII(v):
		return append(append(append(dst, '"'), v...), '"')
	case record.IsText(v):
		return AppendJSONString(dst, v)
	}
	return AppendJSONOpaque(dst, v)
}

// JSONBytesLen returns how many bytes AppendJSONBytes appends.
func JSONBytesLen(v []byte) int {
	if !record.IsText(v) {
		return JSONOpaqueLen(v)
	}
	length := len(v) + len(`""`)
	for n := jsonEscaping.unchanged(v); n < len(v); n = jsonEscaping.unchanged(v) {
		length, v = length+jsonEscaping.lengthOf(v[n])-1, v[n+1:]
	}
	return length
}

// JSONOpaqueLen returns how many bytes AppendJSONOpaque appends.
func JSONOpaqueLen(v []byte) int { return base64.StdEncoding.EncodedLen(len(v)) + len(`{"b64":""}`) }

// NeedsEscapes tells whether text holds a byte that a JSON string cannot hold as it is.
func NeedsEscapes(text []byte) bool {
	if bytes.IndexByte(text, '"') >= 0 || bytes.IndexByte(text, '\\') >= 0 {
		return true
	}
	controls := func(b []byte) uint64 {
		word := binary.LittleEndian.Uint64(b)
		return (word - ' '*eachByte) &^ word
	}
	for ; len(text) > 32; text = text[32:] {
		if (controls(text)|controls(text[8:])|controls(text[16:])|controls(text[24:]))&highBits != 0 {
			return true
		}
	}
	return jsonEscaping.unchanged(text) < len(text)
}

// isPlainASCII tells whether v is ASCII that needs no escapes. Loads overlap, so that no loop goes byte by byte.
func isPlainASCII(v []byte) bool {
	isPlain := func(word uint64) bool { return jsonEscaping.marks(word)|word&highBits == 0 }
	if len(v) < 8 {
		return isPlain(shortWord(v))
	}
	for rest := v; len(rest) > 8; rest = rest[8:] {
		if !isPlain(binary.LittleEndian.Uint64(rest)) {
			return false
		}
	}
	return isPlain(binary.LittleEndian.Uint64(v[len(v)-8:]))
}

// AppendJSONOpaque appends {"b64":"…"}.
func AppendJSONOpaque(dst, v []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, `{"b64":"`...), v), `"}`...)
}

// shortWord returns a word that holds each of fewer than eight bytes at least once, and otherwise only digits.
func shortWord(v []byte) uint64 {
	switch n := len(v); {
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(v)) | uint64(binary.LittleEndian.Uint32(v[n-4:]))<<32
	case n > 0:
		return uint64(v[0]) | uint64(v[n/2])<<8 | uint64(v[n-1])<<16 | asciiZeros&^0xffffff
	}
	return asciiZeros
}

// JSONKey returns a name as it starts a member of a JSON object, colon included.
func JSONKey(name *record.Name) string {
	if key := name.Key.Load(); key != nil {
		return *key
	}
	var room [64]byte
	text := AppendJSONBytes(room[:0], []byte(name.String()))
	if text[0] != '"' {
		text = AppendJSONString(nil, text)
	}
	key := string(append(text, ':'))
	name.Key.Store(&key)
	return key
}
