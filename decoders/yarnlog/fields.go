package yarnlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

var errField = errors.New("a length is impossible")

// fields reads the big-endian numbers and the strings that Java writes. After an error it gives zeros.
type fields struct {
	from io.Reader
	err  error
	word [8]byte
}

func fieldsOf(data []byte) *fields { return &fields{from: bytes.NewReader(data)} }

func (f *fields) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *fields) fill(dst []byte) []byte {
	if f.err == nil {
		_, f.err = io.ReadFull(f.from, dst)
	}
	if f.err != nil {
		clear(dst)
	}
	return dst
}

// number reads width bytes, which give a negative number only if there are eight.
func (f *fields) number(width int) int64 {
	clear(f.word[:])
	f.fill(f.word[8-width:])
	return int64(binary.BigEndian.Uint64(f.word[:]))
}

// vlong reads a TFile's variable-length integer, which differs from that of Hadoop's Writables.
func (f *fields) vlong() int64 {
	switch first := int64(int8(f.number(1))); {
	case first >= -32:
		return first
	case first >= -72:
		return (first+52)<<8 | f.number(1)
	case first >= -104:
		return (first+88)<<16 | f.number(2)
	case first >= -120:
		return (first+112)<<24 | f.number(3)
	case first >= -125:
		width := int(first + 129)
		return f.number(width) << (64 - 8*width) >> (64 - 8*width)
	}
	f.fail(errField)
	return 0
}

// text reads a string of the given length, which is at most 64 KiB.
func (f *fields) text(length int64) string {
	if length < 0 || length > 64<<10 {
		f.fail(errField)
		return ""
	}
	return string(f.fill(make([]byte, length)))
}

// utf reads what DataOutput.writeUTF writes.
func (f *fields) utf() string { return fromModifiedUTF8(f.text(f.number(2))) }

func (f *fields) skip(n int64) {
	if n < 0 {
		f.fail(errField)
	}
	if f.err == nil {
		_, f.err = io.CopyN(io.Discard, f.from, n)
	}
}

// fromModifiedUTF8 joins each pair of surrogates, which Java encodes one by one.
func fromModifiedUTF8(s string) string {
	const pairSize = 6
	for i := 0; i+pairSize <= len(s); i++ {
		if s[i] == 0xed && s[i+1]&0xf0 == 0xa0 && s[i+3] == 0xed && s[i+4]&0xf0 == 0xb0 {
			r := rune(s[i+1]&0xf)<<16 | rune(s[i+2]&0x3f)<<10 | rune(s[i+4]&0xf)<<6 | rune(s[i+5]&0x3f)
			s = s[:i] + string(0x10000+r) + s[i+pairSize:]
		}
	}
	return s
}
