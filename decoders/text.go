package decoders

import (
	"bytes"
	"errors"
	"regexp"
	"unicode/utf8"
)

// TextHeadSize is how many of a file's first bytes CheckText should be given.
const TextHeadSize = 4 << 10

// utf16Start matches how UTF-16 without a byte order mark spells two ASCII letters.
var utf16Start = regexp.MustCompile(`^(?:[ -~]\x00[ -~]\x00|\x00[ -~]\x00[ -~])`)

// CheckText says why a file that starts with head is no text whose lines can be told apart, if it is none.
// Stray bytes, as logs have them, are allowed.
func CheckText(head []byte) error {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")), utf16Start.Match(head):
		return errors.New("it is UTF-16; save it as UTF-8")
	case isBinary(head):
		return errors.New("it holds neither text nor records of a known format")
	}
	return nil
}

// isBinary tells whether head has NUL, is not UTF-8, and has control characters from its first line on.
func isBinary(head []byte) bool {
	lastNUL := bytes.LastIndexByte(head, 0)
	if lastNUL < 0 || utf8.Valid(head[:lastNUL]) {
		return false
	}
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if len(first) > 0 && utf8.Valid(first) && bytes.IndexByte(first, 0) < 0 && countControls(first) == 0 {
		return false
	}
	// One in twelve random bytes is a control character.
	return countControls(head)*32 > len(head)-bytes.Count(head, []byte{0})
}

// countControls counts the control characters that neither text, a terminal nor Hive has a use for.
func countControls(text []byte) (n int) {
	for _, c := range text {
		if c > 0x03 && c < '\b' || c > '\r' && c < ' ' && c != 0x1b {
			n++
		}
	}
	return n
}
