package jsonlines

import (
	"bytes"
	"math"
	"strconv"
	"sync"

	"tuskfs/decoders/record"
)

// A fault is why a line is not JSON.
type fault uint8

const (
	noFault fault = iota
	unexpected
	cutOff
	textAfterValue
	tooDeep
)

// A parser gives a Sink the value on a line.
type parser struct {
	sink record.Sink
	line []byte
	// at is the position in line, and after a fault that of the fault.
	at    int
	names names
	// unescaped holds the last string that had escapes.
	unescaped []byte
}

var numberType = &record.Type{Kind: record.Number}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser(sink record.Sink) *parser {
	p, _ := parsers.Get().(*parser)
	p.sink = sink
	return p
}

func (p *parser) release() {
	if p.sink, p.line = nil, nil; cap(p.unescaped) <= 1<<20 {
		parsers.Put(p)
	}
}

func (p *parser) parse(line []byte) fault {
	p.line, p.at = line, 0
	p.names.restart()
	if f := p.value(0); f != noFault {
		return f
	}
	if p.peek(); p.at < len(line) {
		return textAfterValue
	}
	return noFault
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.line); p.at++ {
		if c := p.line[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// fail returns the fault for a byte that does not belong at p.at.
func (p *parser) fail() fault {
	if len(bytes.TrimRight(p.line[p.at:], "\r\n")) == 0 {
		return cutOff
	}
	return unexpected
}

func (p *parser) value(depth int) fault {
	switch c := p.peek(); c {
	case '"':
		text, f := p.text()
		if f == noFault {
			p.sink.Bytes(text)
		}
		return f
	case '{', '[':
		if p.at++; depth >= record.MaxDepth {
			return tooDeep
		}
		if c == '[' {
			return p.list(depth + 1)
		}
		return p.object(depth + 1)
	case 'n', 't', 'f', 'N', 'I':
		return p.word()
	}
	return p.number()
}

func (p *parser) object(depth int) fault {
	p.sink.BeginStruct()
	for more := p.peek() != '}'; more; {
		name, f := p.name()
		if f != noFault {
			return f
		}
		p.sink.Field(name)
		if f = p.value(depth); f != noFault {
			return f
		}
		if more, f = p.comma('}'); f != noFault {
			return f
		}
	}
	p.at++
	p.sink.EndStruct()
	return noFault
}

// name reads a member's name and the colon after it.
func (p *parser) name() (*record.Name, fault) {
	if p.peek() != '"' {
		return nil, p.fail()
	}
	if name := p.names.expected(p.line[p.at:]); name != nil {
		p.at += len(name.spelling)
		return name.Name, noFault
	}
	start := p.at
	text, f := p.text()
	if f != noFault {
		return nil, f
	}
	if p.peek() != ':' {
		return nil, p.fail()
	}
	p.at++
	return p.names.find(text, p.line[start:p.at]), noFault
}

func (p *parser) list(depth int) fault {
	p.sink.BeginList(record.Any)
	for more := p.peek() != ']'; more; {
		f := p.value(depth)
		if f == noFault {
			more, f = p.comma(']')
		}
		if f != noFault {
			return f
		}
	}
	p.at++
	p.sink.EndList()
	return noFault
}

// comma moves past a comma and returns true, or else stays at the closing bracket.
func (p *parser) comma(closing byte) (bool, fault) {
	switch p.peek() {
	case ',':
		p.at++
		return true, noFault
	case closing:
		return false, noFault
	}
	return false, p.fail()
}

var words = [...]struct {
	text string
	emit func(record.Sink)
}{
	{"null", record.Sink.Null},
	{"true", func(s record.Sink) { s.Bool(true) }},
	{"false", func(s record.Sink) { s.Bool(false) }},
	{"NaN", func(s record.Sink) { s.Float64(math.NaN()) }},
	{"Infinity", func(s record.Sink) { s.Float64(math.Inf(1)) }},
	{"-Infinity", func(s record.Sink) { s.Float64(math.Inf(-1)) }},
}

func (p *parser) word() fault {
	rest := p.line[p.at:]
	for i := range words {
		w := &words[i]
		if n := min(len(rest), len(w.text)); string(rest[:n]) != w.text[:n] {
			continue
		} else if n < len(w.text) {
			return cutOff
		}
		p.at += len(w.text)
		w.emit(p.sink)
		return noFault
	}
	return unexpected
}

// number gives an integer that fits 64 bits as such, and any other number as it is spelt.
func (p *parser) number() fault {
	line, start := p.line, p.at
	at := start
	if at < len(line) && line[at] == '-' {
		if at++; at < len(line) && line[at] == 'I' {
			return p.word()
		}
	}
	first, magnitude := at, int64(0)
	for ; at < len(line) && line[at]-'0' <= 9; at++ {
		magnitude = magnitude*10 + int64(line[at]-'0')
	}
	if p.at = at; at == first {
		return p.fail()
	}
	if line[first] == '0' && at > first+1 {
		p.at = start
		return unexpected
	}
	switch {
	case !p.fractionAndExponent():
		return p.fail()
	case p.at > at || magnitude == 0 && first > start:
		p.sink.Logical(numberType, record.Logical{Data: line[start:p.at]})
	case at-first > 18:
		p.longInteger(line[start:at])
	case first > start:
		p.sink.Int(-magnitude)
	default:
		p.sink.Int(magnitude)
	}
	return noFault
}

// fractionAndExponent moves past those that a number has, and tells whether they are whole.
func (p *parser) fractionAndExponent() bool {
	if p.skip('.', '.') && !p.digits() {
		return false
	}
	if !p.skip('e', 'E') {
		return true
	}
	p.skip('+', '-')
	return p.digits()
}

// skip moves past the next byte if it is a or b.
func (p *parser) skip(a, b byte) bool {
	found := p.at < len(p.line) && (p.line[p.at] == a || p.line[p.at] == b)
	if found {
		p.at++
	}
	return found
}

func (p *parser) digits() bool {
	line, start := p.line, p.at
	at := start
	for at < len(line) && line[at]-'0' <= 9 {
		at++
	}
	p.at = at
	return at > start
}

func (p *parser) longInteger(digits []byte) {
	if n, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
		p.sink.Int(n)
	} else if n, err := strconv.ParseUint(string(digits), 10, 64); err == nil {
		p.sink.Uint(n)
	} else {
		p.sink.Logical(numberType, record.Logical{Data: digits})
	}
}
