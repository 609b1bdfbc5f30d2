package text

import (
	"strconv"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// An op is what a column does for each entry.
type op uint8

const (
	opNothing op = iota // the column is only its prefix
	opNull
	opInt
	opFloat32
	opFloat64
	opBytes
	opText     // bytes that are all UTF-8
	opVerbatim // text that needs no escapes
	opRendered // a dictionary that was rendered ahead
	opWord     // short texts that were rendered ahead
	opScalar   // any other scalar
	opStruct
	opList
	opMap
	opUnion
	opCell // JSON in a cell
)

// A column writes a constant prefix and then the next entry of one Vector.
type column struct {
	// head holds the start of prefix, to be copied whole.
	head   [16]byte
	prefix string
	op     op
	style  spell.Style
	// null stands for an entry that is not present.
	null string
	// children write the Vector's own, and for a struct then what follows its last field.
	children []column

	// values is the vector, its dictionary, or what that was rendered to.
	vector, values *record.Vector
	present        []bool
	codes          []uint32
	entry, value   int
	words          *wordQueue
}

// appendColumns appends the next entry of each column. Lists and maps stop once dst is longer than limit.
func appendColumns(dst []byte, columns []column, limit int) []byte {
	for n := range columns {
		c := &columns[n]
		if end := len(dst); len(c.prefix) <= len(c.head) && cap(dst)-end >= len(c.head) {
			*(*[16]byte)(dst[end : end+16]) = c.head
			dst = dst[:end+len(c.prefix)]
		} else {
			dst = append(dst, c.prefix...)
		}
		entry := c.entry
		c.entry++
		if c.op == opWord {
			if entry%queuedWords == 0 {
				c.queueWords(entry)
			}
			dst = c.words.next[uint(entry)%queuedWords].appendTo(dst)
			continue
		}
		if entry < len(c.present) && !c.present[entry] {
			dst = append(dst, c.null...)
			continue
		}
		i := c.value
		c.value++
		if i < len(c.codes) {
			i = int(c.codes[i])
		}
		switch c.op {
		case opNothing:
		case opNull:
			dst = append(dst, c.null...)
		case opInt:
			dst = spell.AppendInt(dst, c.values.Ints[i])
		case opFloat32:
			dst = c.style.AppendFloat32(dst, c.values.Float32s[i])
		case opFloat64:
			dst = c.style.AppendFloat64(dst, c.values.Float64s[i])
		case opBytes:
			dst = c.style.AppendBytes(dst, c.values.BytesAt(i))
		case opText:
			dst = c.style.AppendText(dst, c.values.BytesAt(i))
		case opVerbatim:
			dst = c.appendVerbatim(dst, c.values.BytesAt(i))
		case opRendered:
			dst = appendShort(dst, c.values.BytesAt(i))
		case opScalar:
			dst = c.appendScalar(dst, i)
		case opStruct:
			dst = appendColumns(dst, c.children, limit)
		case opList:
			dst = appendList(dst, c.children, int(c.vector.Ends[i]), limit)
		case opMap:
			dst = appendMap(dst, c.children, int(c.vector.Ends[i]), limit)
		case opUnion:
			dst = appendColumns(dst, c.children[c.vector.Tags[i]:][:1], limit)
		case opCell:
			dst = c.style.Quote(appendColumns(dst, c.children, limit), len(dst))
		}
	}
	return dst
}

const shortText = 32

// appendShort is append, but copies a short text with a fixed length, which takes no branch on its own length.
func appendShort(dst, text []byte) []byte {
	end := len(dst)
	if len(text) > shortText || cap(text) < shortText || cap(dst)-end < shortText {
		return append(dst, text...)
	}
	to, from := dst[end:end+shortText], text[:shortText]
	*(*[16]byte)(to) = [16]byte(from)
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	return dst[:end+len(text)]
}

func (c *column) appendVerbatim(dst, text []byte) []byte {
	switch {
	case !c.style.IsCell():
		return append(appendShort(append(dst, '"'), text), '"')
	case len(text) == 0:
		return c.style.AppendText(dst, text)
	}
	return appendShort(dst, text)
}

func (c *column) appendScalar(dst []byte, i int) []byte {
	switch t := c.vector.Type; t.Kind {
	case record.Bool:
		return strconv.AppendBool(dst, c.values.Ints[i] != 0)
	case record.Uint:
		return spell.AppendUint(dst, uint64(c.values.Ints[i]))
	default:
		v := c.values.LogicalAt(i)
		return c.style.AppendLogical(dst, t, &v)
	}
}

// appendList appends the entries of one column that come before end.
func appendList(dst []byte, one []column, end, limit int) []byte {
	elem := &one[0]
	if start := elem.entry; len(elem.present) == 0 && len(elem.codes) == 0 {
		switch elem.op {
		case opInt:
			elem.entry = end
			return appendInts(dst, elem.values.Ints[start:end], limit)
		case opFloat32:
			elem.entry = end
			return appendFloat32s(dst, elem.style, elem.values.Float32s[start:end], limit)
		}
	}
	dst = append(dst, '[')
	for elem.entry < end && len(dst) <= limit {
		dst = append(appendColumns(dst, one, limit), ',')
	}
	return closeWith(dst, ']')
}

func appendMap(dst []byte, keysAndValues []column, end, limit int) []byte {
	dst = append(dst, '{')
	for keys, values := keysAndValues[:1], keysAndValues[1:]; keys[0].entry < end && len(dst) <= limit; {
		start := len(dst)
		if dst = appendColumns(dst, keys, limit); len(dst) <= limit {
			dst = append(appendColumns(endKey(dst, start), values, limit), ',')
		}
	}
	return closeWith(dst, '}')
}
