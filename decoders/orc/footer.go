package orc

import (
	"bytes"
	"fmt"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

const (
	// maxMessage is the most bytes that a footer may take once it is decompressed.
	maxMessage    = 128 << 20
	maxStripeRows = 1 << 40
)

// The values of a footer's calendar.
const (
	unstatedCalendar = iota
	hybridCalendar
)

// The values of a footer's writer.
const (
	javaWriter = iota
	cppWriter
)

// A footer describes the file.
type footer struct {
	stripes          []stripeInfo
	rows             int64
	metadata         map[string][]byte
	writer, calendar int64
	software         string
	// groupRows is the size of the row groups that a stripe's indexes have, or 0 if there are none.
	groupRows int64
	// encrypted lists the columns that hold a mask in place of their values.
	encrypted []int64
}

// A stripeInfo locates a stripe, which holds its indexes, its data and its footer in that order.
type stripeInfo struct {
	offset, indexLength, dataLength, footerLength, rows int64
}

func (s stripeInfo) footer() columnar.Span {
	start := s.offset + s.indexLength + s.dataLength
	return columnar.Span{Start: start, End: start + s.footerLength}
}

// readMessage returns the decompressed bytes of a footer, of which fetched may hold some or all.
func (f *file) readMessage(
	src format.Source, fetched columnar.Fetched, where columnar.Span, what string,
) ([]byte, error) {
	s := stream{
		streamContext: &streamContext{src: src, compression: f.compression, maxFetch: maxFetch},
		Span:          where, next: where.Start, window: fetched, ahead: maxFetch, what: what,
	}
	var message []byte
	for s.err == nil && !s.drained() {
		s.load()
		if len(message)+len(s.chunk) > maxMessage {
			return nil, format.Errorf(format.ErrLimit, where.Start, "%s takes more than 128 MiB", what)
		}
		message = append(message, s.take(len(s.chunk))...)
	}
	return message, s.err
}

// parse reads the footer that starts at the given offset, and returns its list of types.
func (f *footer) parse(message []byte, at int64) (types [][]byte, err error) {
	sound := parse(message, func(entry field) bool {
		switch entry.id {
		case 3:
			err = f.addStripe(entry.bytes, at)
		case 4:
			if types = append(types, entry.bytes); len(types) > maxColumns {
				err = format.Errorf(format.ErrLimit, at, "the schema has more than %d columns", maxColumns)
			}
		case 5:
			return f.addMetadata(entry.bytes)
		case 6:
			f.rows = entry.number
		case 8:
			f.groupRows = entry.number
		case 9:
			f.writer = entry.number
		case 10:
			return f.addEncryption(entry.bytes)
		case 11:
			f.calendar = entry.number
		case 12:
			f.software = string(entry.bytes)
		}
		return err == nil
	})
	var rows int64
	for _, stripe := range f.stripes {
		rows = min(rows+stripe.rows, maxNumber+1)
	}
	switch {
	case err != nil:
	case !sound:
		err = malformed(at, "the footer does not parse")
	case f.rows == 0: // Not every writer states it.
		f.rows = rows
	case rows != f.rows:
		err = malformed(at, "the footer counts %d rows, and its stripes %d", f.rows, rows)
	}
	return types, err
}

func (f *footer) addStripe(message []byte, at int64) error {
	var s stripeInfo
	earliest := int64(len(magic))
	if n := len(f.stripes); n > 0 {
		earliest = f.stripes[n-1].footer().End
	}
	switch {
	case !parseNumbers(message, &s.offset, &s.indexLength, &s.dataLength, &s.footerLength, &s.rows):
		return malformed(at, "the footer does not parse")
	case s.offset < earliest || s.footerLength == 0 || s.footer().End > at:
		return malformed(at, "stripe %d has an impossible offset or length", len(f.stripes)+1)
	case s.rows > maxStripeRows:
		return format.Errorf(format.ErrLimit, at, "stripe %d has %d rows", len(f.stripes)+1, s.rows)
	}
	f.stripes = append(f.stripes, s)
	return nil
}

func (f *footer) addMetadata(message []byte) bool {
	var key, value []byte
	sound := parse(message, func(part field) bool {
		switch part.id {
		case 1:
			key = part.bytes
		case 2:
			value = part.bytes
		}
		return true
	})
	if f.metadata == nil {
		f.metadata = map[string][]byte{}
	}
	f.metadata[string(key)] = bytes.Clone(value)
	return sound
}

func (f *footer) addEncryption(message []byte) bool {
	const variants = 3
	return parse(message, func(part field) bool {
		if part.id != variants {
			return true
		}
		f.encrypted = append(f.encrypted, 0)
		return len(f.encrypted) <= maxColumns && parseNumbers(part.bytes, &f.encrypted[len(f.encrypted)-1])
	})
}

// isHybrid tells whether days before October 1582 are counted in the Julian calendar. Java counted so before
// footers named their calendar; the other writers never have.
func (f *footer) isHybrid() bool {
	return f.calendar == hybridCalendar || f.calendar == unstatedCalendar && f.writer == javaWriter
}

func (f *footer) writerName() string {
	name := fmt.Sprintf("writer %d", f.writer)
	names := [...]string{"ORC Java", "ORC C++", "Presto", "scritchley/orc", "Trino", "cuDF"}
	if f.writer < int64(len(names)) {
		name = names[f.writer]
	}
	return strings.TrimSpace(name + " " + f.software)
}
