package orc

import (
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

// A streamKind is a stream's number in a stripe's footer. Bloom filters have higher ones.
type streamKind int64

const (
	presentStream streamKind = iota
	dataStream
	lengthStream
	dictionaryStream
	_
	secondaryStream
	indexStream
	streamKinds
)

var streamNames = [streamKinds]string{
	"PRESENT", "DATA", "LENGTH", "DICTIONARY_DATA", "DICTIONARY_COUNT", "SECONDARY", "ROW_INDEX",
}

// The encodings of a column.
const (
	directV1 = iota
	dictionaryV1
	directV2
	dictionaryV2
)

// A layout is what a stripe's footer says.
type layout struct {
	columns []columnLayout
	zone    string
}

type columnLayout struct {
	encoding, dictionarySize int64
	// streams has an empty span for each stream that the writer left out.
	streams [streamKinds]columnar.Span
}

func (c *columnLayout) hasDictionary() bool {
	return c.encoding == dictionaryV1 || c.encoding == dictionaryV2
}

// parseLayout reads the footer of a stripe with the given number of columns.
func parseLayout(message []byte, info stripeInfo, columns int64) (layout, error) {
	l := layout{columns: make([]columnLayout, columns)}
	at, next, encodings := info.footer().Start, info.offset, int64(0)
	sound := parse(message, func(f field) bool {
		switch f.id {
		case 1:
			return l.addStream(f.bytes, &next) && next <= at
		case 2:
			if encodings++; encodings <= columns {
				c := &l.columns[encodings-1]
				return parseNumbers(f.bytes, &c.encoding, &c.dictionarySize)
			}
		case 3:
			l.zone = string(f.bytes)
		}
		return true
	})
	switch {
	case !sound:
		return l, malformed(at, "a stripe's footer does not parse or lists an impossible stream")
	case next != at:
		return l, malformed(at, "a stripe of %d bytes has streams of %d", at-info.offset, next-info.offset)
	case encodings != columns:
		return l, malformed(at, "a stripe has encodings for %d of %d columns", encodings, columns)
	}
	return l, nil
}

// addStream records a stream as starting at the offset in next, and moves that past it.
func (l *layout) addStream(message []byte, next *int64) bool {
	var kind, column, length int64
	if !parseNumbers(message, &kind, &column, &length) || column >= int64(len(l.columns)) {
		return false
	}
	where := columnar.Span{Start: *next, End: *next + length}
	*next = where.End
	if streamKind(kind) >= streamKinds || length == 0 {
		return true
	}
	slot := &l.columns[column].streams[kind]
	isFirst := slot.Size() == 0
	*slot = where
	return isFirst
}

// checkEncodings refuses an encoding that the column, or one under it, cannot have.
func (l *layout) checkEncodings(root *node, at int64) (err error) {
	root.walk(func(n *node) {
		switch c := &l.columns[n.id]; {
		case c.encoding > dictionaryV2:
			err = format.Errorf(format.ErrUnsupported, at, "%v has the unknown encoding %d", n, c.encoding)
		case c.hasDictionary() && n.kind != kindString && n.kind != kindVarchar && n.kind != kindChar:
			err = malformed(at, "%v is no string but has a dictionary", n)
		}
	})
	return err
}
