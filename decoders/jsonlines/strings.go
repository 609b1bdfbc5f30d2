package jsonlines

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// text reads the string at p.at. The result is valid until the next call.
func (p *parser) text() ([]byte, fault) {
	start := p.at + 1
	p.at = start + plainLength(p.line[start:])
	if p.at < len(p.line) && p.line[p.at] == '"' {
		p.at++
		return p.line[start : p.at-1], noFault
	}
	p.unescaped = append(p.unescaped[:0], p.line[start:p.at]...)
	for p.at < len(p.line) {
		if p.line[p.at] == '"' {
			p.at++
			return p.unescaped, noFault
		}
		if f := p.escape(); f != noFault {
			return nil, f
		}
		n := plainLength(p.line[p.at:])
		p.unescaped = append(p.unescaped, p.line[p.at:p.at+n]...)
		p.at += n
	}
	return nil, cutOff
}

// plainLength returns how many bytes come before the first quote or backslash.
func plainLength(text []byte) int {
	const eachByte, highBits = 0x0101010101010101, 0x8080808080808080
	at := 0
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		quotes, backslashes := word^'"'*eachByte, word^'\\'*eachByte
		if found := ((quotes - eachByte) | (backslashes - eachByte)) &^ word & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape appends what the escape at p.at stands for.
func (p *parser) escape() fault {
	const unitLength = len(`\u0000`)
	rest := p.line[p.at:]
	if len(rest) > 1 && escapes[rest[1]] != 0 {
		p.unescaped, p.at = append(p.unescaped, escapes[rest[1]]), p.at+2
		return noFault
	}
	r, ok := codeUnit(rest)
	if !ok {
		if len(rest) < 2 || rest[1] == 'u' && len(rest) < unitLength {
			return cutOff
		}
		return unexpected
	}
	if p.at += unitLength; !utf16.IsSurrogate(r) {
		p.unescaped = utf8.AppendRune(p.unescaped, r)
		return noFault
	}
	low, _ := codeUnit(rest[unitLength:])
	if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
		p.unescaped, p.at = utf8.AppendRune(p.unescaped, pair), p.at+unitLength
	} else {
		// Half a pair is no character. These bytes keep it, where U+FFFD would lose it.
		p.unescaped = append(p.unescaped, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
	}
	return noFault
}

// codeUnit reads the \uXXXX that text starts with.
func codeUnit(text []byte) (rune, bool) {
	var unit [2]byte
	if len(text) < len(`\u0000`) || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	_, err := hex.Decode(unit[:], text[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}
