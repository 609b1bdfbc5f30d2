package spell

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
)

// An escaping says how each byte is spelled between quotes.
type escaping struct {
	// The bytes that change are special, and those that are less than limit once flipped. Each fills a word.
	special, flip, limit uint64
	// spellings has the bytes of each, and their number in the highest.
	spellings [256]uint64
}

var (
	// Flipping one bit puts the quote right after the control characters.
	jsonEscaping = newEscaping('\\', 0x02, 0x21, func(c byte) string {
		const letters = "uuuuuuuubtnufr"
		if c >= ' ' {
			return `\` + string(c)
		} else if int(c) < len(letters) && letters[c] != 'u' {
			return `\` + letters[c:c+1]
		}
		return fmt.Sprintf(`\u%04x`, c)
	})
	cellEscaping = newEscaping('"', 0, 0, func(byte) string { return `""` })
)

func newEscaping(special, flip, limit uint64, spell func(byte) string) *escaping {
	e := &escaping{special: special * eachByte, flip: flip * eachByte, limit: limit * eachByte}
	for c := range uint64(len(e.spellings)) {
		word := [8]byte{byte(c), 7: 1}
		if c == special || c^flip < limit {
			word[7] = byte(copy(word[:7], spell(byte(c))))
		}
		e.spellings[c] = binary.LittleEndian.Uint64(word[:])
	}
	return e
}

// AppendJSONString appends valid UTF-8 in quotes, escaping only what JSON requires.
func AppendJSONString(dst, text []byte) []byte { return jsonEscaping.appendQuoted(dst, text) }

// AppendQuotedCell appends text in quotes, and doubles those that it has.
func AppendQuotedCell(dst, text []byte) []byte { return cellEscaping.appendQuoted(dst, text) }

// QuoteJSON is AppendJSONString for the text in dst[start:], which it replaces.
func QuoteJSON(dst []byte, start int) []byte { return jsonEscaping.quote(dst, start) }

// QuoteCell is AppendQuotedCell for the text in dst[start:], which it replaces.
func QuoteCell(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '"') < 0 {
		return append(slices.Insert(dst, start, '"'), '"')
	}
	return cellEscaping.quote(dst, start)
}

func (e *escaping) quote(dst []byte, start int) []byte {
	both := e.appendQuoted(dst, dst[start:])
	return append(both[:start], both[len(dst):]...)
}

// marks sets the high bit of each byte of word that changes. Bytes above such a one may be marked falsely.
func (e *escaping) marks(word uint64) uint64 {
	return (((word ^ e.flip) - e.limit) | ((word ^ e.special) - eachByte)) &^ word & highBits
}

func (e *escaping) lengthOf(c byte) int { return int(e.spellings[c] >> 56) }

// unchanged returns how many bytes at the start of text stay as they are.
func (e *escaping) unchanged(text []byte) int {
	i := 0
	for ; i+8 <= len(text); i += 8 {
		if found := e.marks(binary.LittleEndian.Uint64(text[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && e.lengthOf(text[i]) == 1 {
		i++
	}
	return i
}

func (e *escaping) appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for ; len(text) >= 2*blockSize; text = text[blockSize:] {
		dst = slices.Grow(dst, blockRoom)
		dst = dst[:len(dst)+e.spellBlock((*[blockRoom]byte)(dst[len(dst):cap(dst)]), (*[2 * blockSize]byte)(text))]
	}
	for len(text) >= 8 {
		word := binary.LittleEndian.Uint64(text)
		if found := e.marks(word); found == 0 {
			dst, text = appendWord(dst, word, 8), text[8:]
		} else {
			n := bits.TrailingZeros64(found) / 8
			dst, text = appendWord(appendWord(dst, word, n), e.spellings[text[n]], e.lengthOf(text[n])), text[n+1:]
		}
	}
	for _, c := range text {
		dst = appendWord(dst, e.spellings[c], e.lengthOf(c))
	}
	return append(dst, '"')
}

const (
	blockSize = 64
	// blockRoom holds a block of the longest escapes, and a block's copy after any offset that a mask lets through.
	blockMask = 8*blockSize - 1
	blockRoom = blockMask + 1 + blockSize
)

// spellBlock spells the first half of text, and returns the length. It finds all escapes first, and copies a whole
// block after each: where they fall is too random for a branch.
func (e *escaping) spellBlock(out *[blockRoom]byte, text *[2 * blockSize]byte) int {
	const gather = 0x0002040810204081 // moves each byte's high bit into the highest byte
	var found uint64
	for i := 0; i < blockSize; i += 8 {
		found = found>>8 | e.marks(binary.LittleEndian.Uint64(text[i:]))*gather&(0xff<<56)
	}
	copyBlock((*block)(out[:]), (*block)(text[:]))
	grown := 0
	for ; found != 0; found &= found - 1 {
		at := bits.TrailingZeros64(found) & (blockSize - 1)
		binary.LittleEndian.PutUint64(out[(at+grown)&blockMask:], e.spellings[text[at]])
		grown += e.lengthOf(text[at]) - 1
		copyBlock((*block)(out[(at+1+grown)&blockMask:]), (*block)(text[at+1:]))
	}
	return blockSize + grown
}

type block [blockSize]byte

// copyBlock goes in pieces that the compiler moves without a call.
func copyBlock(to, from *block) {
	type piece = [16]byte
	*(*piece)(to[:]), *(*piece)(to[16:]) = piece(from[:]), piece(from[16:])
	*(*piece)(to[32:]), *(*piece)(to[48:]) = piece(from[32:]), piece(from[48:])
}
