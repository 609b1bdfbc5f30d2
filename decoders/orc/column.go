package orc

import (
	"errors"
	"sync/atomic"

	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// entryCost is what a budget pays for any entry, null or not.
const entryCost = 8

var errOverBudget = errors.New("the rows are too large")

// A budget bounds the size of a batch, both as Vectors and as text: so names and dictionary entries count each time
// they occur. Columns pay before they allocate.
type budget struct {
	spent atomic.Int64
	limit int64
}

func (b *budget) pay(bytes int64) error {
	if b.spent.Add(bytes) > b.limit {
		return errOverBudget
	}
	return nil
}

// A values reads n values, none of them null, into an empty Vector.
type values func(v *record.Vector, n int, b *budget) error

// A column reads one column of a stripe, and the columns under it.
type column struct {
	// present is nil if the stripe has no nulls in this column.
	present *flags
	values  values
}

// read fills an empty Vector with the next n entries.
func (c *column) read(v *record.Vector, n int, b *budget) (err error) {
	if err = b.pay(int64(n) * entryCost); err != nil {
		return err
	}
	v.Len = n
	if c.present != nil {
		if v.Present, n, err = c.present.read(v.Present, n); err != nil {
			return err
		}
		if n == v.Len {
			v.Present = v.Present[:0]
		}
	}
	return c.values(v, n, b)
}

func newVector(n *node) *record.Vector {
	v := &record.Vector{Type: n.record, Children: make([]*record.Vector, len(n.children))}
	for i, child := range n.children {
		v.Children[i] = newVector(child)
	}
	return v
}

func (s *stripe) column(n *node) *column {
	c := &column{}
	if s.layout.columns[n.id].streams[presentStream].Size() > 0 {
		c.present = s.flags(n, presentStream)
	}
	children := make([]*column, len(n.children))
	for i, child := range n.children {
		exact := len(s.exact)
		children[i] = s.column(child)
		// pyarrow can leave surplus values under a nested struct, and the other readers accept its files.
		if s.file.writer == cppWriter && n.id > 0 && child.kind == kindStruct {
			s.exact = s.exact[:exact]
		}
	}
	c.values = s.values(n, children)
	return c
}

func (s *stripe) values(n *node, children []*column) values {
	switch n.kind {
	case kindBoolean:
		return booleanValues(s.flags(n, dataStream))
	case kindByte:
		return byteValues(s.bytes(n, dataStream))
	case kindShort, kindInt, kindLong:
		return integerValues(s.integers(n, dataStream, signed), kinds[n.kind].record.Bits)
	case kindFloat, kindDouble:
		return floatValues(s.raw(n, dataStream))
	case kindDecimal:
		return s.decimalValues(n)
	case kindDate:
		return s.dateValues(n)
	case kindTimestamp, kindInstant:
		return s.timestampValues(n)
	case kindList, kindMap:
		return listValues(s.integers(n, lengthStream, unsigned), children)
	case kindStruct:
		return structValues(n, children)
	case kindUnion:
		return unionValues(s.bytes(n, dataStream), children)
	default:
		return s.stringValues(n)
	}
}

func booleanValues(data *flags) values {
	return func(v *record.Vector, n int, _ *budget) error {
		// Present has spare capacity that is kept with the Vector.
		all, _, err := data.read(v.Present, n)
		booleans := all[len(v.Present):]
		v.Present = all[:len(v.Present)]
		columnar.Extend(&v.Ints, len(booleans))
		for i, isTrue := range booleans {
			var bit int64
			if isTrue {
				bit = 1
			}
			v.Ints[i] = bit
		}
		return err
	}
}

func byteValues(data *runs[byte]) values {
	var bytes []byte
	return func(v *record.Vector, n int, _ *budget) (err error) {
		bytes, err = data.read(bytes[:0], n)
		columnar.Extend(&v.Ints, len(bytes))
		for i, b := range bytes {
			v.Ints[i] = int64(int8(b))
		}
		return err
	}
}

func integerValues(data *runs[int64], bits int) values {
	return func(v *record.Vector, n int, _ *budget) (err error) {
		if v.Ints, err = data.read(v.Ints, n); err != nil || bits == 64 {
			return err
		}
		var all int64
		for _, value := range v.Ints {
			all |= value ^ value>>63
		}
		if all>>(bits-1) != 0 {
			return data.fail("has an integer of more than %d bits", bits)
		}
		return nil
	}
}

func floatValues(data *stream) values {
	const step = 512
	return func(v *record.Vector, n int, _ *budget) error {
		for ; n > 0 && data.err == nil; n -= step {
			if count := min(n, step); v.Type.Kind == record.Float32 {
				v.Float32s = columnar.AppendFloat32s(v.Float32s, data.take(4*count))
			} else {
				v.Float64s = columnar.AppendFloat64s(v.Float64s, data.take(8*count))
			}
		}
		return data.err
	}
}
