package adapt

import (
	"context"
	"encoding/binary"
	"io"
	"iter"
	"math"
	"math/big"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A Cell is one value of a row, or the row itself. Asked for another kind than it has, or if it is null, it gives
// the zero value. It is valid only during the call that it was given to.
type Cell struct {
	cells *cells
	entry int
}

// cells gives random access to a Vector.
type cells struct {
	*record.Vector
	indexes  []int32
	children []*cells
}

func newCells(v *record.Vector) *cells {
	c := &cells{Vector: v, indexes: v.ValueIndexes()}
	for _, child := range v.Children {
		c.children = append(c.children, newCells(child))
	}
	return c
}

// EachRow calls visit with each row of a stored file in turn, as File would give it.
func EachRow(
	ctx context.Context, stored format.File, src format.Source, schema *Column, values Constants, visit func(Cell) error,
) error {
	f, err := File(stored, schema, values, nil)
	if err != nil {
		return err
	}
	scanner, err := f.Scan(src, format.Request{}, nil)
	for err == nil {
		var split format.Split[record.Sink]
		if split, err = scanner.Next(); err == io.EOF { //nolint:errorlint // A wrapped EOF is not a clean end.
			return nil
		}
		if err == nil {
			err = split.Decode(visitor{record.Discard, visit})
		}
		if err == nil {
			err = ctx.Err()
		}
	}
	return err
}

type visitor struct {
	record.Sink
	visit func(Cell) error
}

func (v visitor) Batch(rows *record.Vector) error {
	all := newCells(rows)
	for entry := range rows.Len {
		if err := v.visit(Cell{all, entry}); err != nil {
			return err
		}
	}
	return nil
}

// Null tells whether the value is null.
func (c Cell) Null() bool {
	return c.cells == nil || c.cells.Type.Kind == record.Null || c.cells.indexes != nil && !c.cells.Present[c.entry]
}

// value returns the Vector that holds a value that is not null, and its index there.
func (c Cell) value() (*record.Vector, int) {
	i := c.entry
	if c.cells.indexes != nil {
		i = int(c.cells.indexes[i])
	}
	if len(c.cells.Codes) > 0 {
		return &c.cells.Dictionary.Values, int(c.cells.Codes[i])
	}
	return c.cells.Vector, i
}

// Int returns an integer.
func (c Cell) Int() int64 {
	if c.Null() {
		return 0
	}
	if v, i := c.value(); len(v.Ints) > 0 {
		return v.Ints[i]
	}
	return 0
}

// Bytes returns a string or a binary value, which the caller must not keep.
func (c Cell) Bytes() []byte {
	if c.Null() || len(c.cells.children) > 0 {
		return nil
	}
	if v, i := c.value(); len(v.Ends) > 0 {
		return v.BytesAt(i)
	}
	return nil
}

func (c Cell) String() string { return string(c.Bytes()) }

// Fields counts a struct's fields.
func (c Cell) Fields() int {
	if c.Null() || c.cells.Type.Kind != record.Struct {
		return 0
	}
	return len(c.cells.children)
}

// Field returns a struct's field by its position.
func (c Cell) Field(position int) Cell {
	if position >= c.Fields() {
		return Cell{}
	}
	_, i := c.value()
	return Cell{c.cells.children[position], i}
}

// Get returns a struct's field by its name.
func (c Cell) Get(name string) Cell {
	for position := range c.Fields() {
		if c.cells.Type.Fields[position].Name.String() == name {
			return c.Field(position)
		}
	}
	return Cell{}
}

// Entries gives a map's keys and values, or a list's elements as both.
func (c Cell) Entries() iter.Seq2[Cell, Cell] {
	return func(yield func(Cell, Cell) bool) {
		if c.Null() || c.cells.Type.Kind != record.List && c.cells.Type.Kind != record.Map {
			return
		}
		v, i := c.value()
		keys, values := c.cells.children[0], c.cells.children[len(v.Children)-1]
		for entry := int(v.Start(i)); entry < int(v.Ends[i]) && yield(Cell{keys, entry}, Cell{values, entry}); {
			entry++
		}
	}
}

// As returns the value as a column has it, or nil for null.
func (c Cell) As(column *Column) (*Constant, error) {
	if c.Null() {
		return nil, nil
	}
	p, err := Constants(nil).plan(column, c.cells.Type)
	if err != nil {
		return nil, err
	}
	// Without its nulls, so that the time does not grow with the batch.
	values, i := *c.cells.Vector, c.entry
	if values.Present = nil; c.cells.indexes != nil {
		i = int(c.cells.indexes[i])
	}
	value, err := p.apply(values.Take([]int32{int32(i)}))
	if err != nil {
		return nil, err
	}
	return NewConstant(value), nil
}

// AppendKey appends bytes that are equal just if the values are, for values of one type or of its widenings
// in Iceberg. Null equals null, and NaN equals NaN.
func (c Cell) AppendKey(dst []byte) []byte {
	if c.Null() {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch v, i := c.value(); c.cells.Type.Kind {
	case record.Struct:
		for position := range c.Fields() {
			dst = c.Field(position).AppendKey(dst)
		}
		return dst
	case record.List, record.Map:
		dst = binary.AppendUvarint(dst, uint64(v.Ends[i]-v.Start(i)))
		for key, value := range c.Entries() {
			if c.cells.Type.Kind == record.Map {
				dst = key.AppendKey(dst)
			}
			dst = value.AppendKey(dst)
		}
		return dst
	case record.Float32:
		return appendFloatKey(dst, float64(v.Float32s[i]))
	case record.Float64:
		return appendFloatKey(dst, v.Float64s[i])
	case record.Decimal:
		return append(unscaled(new(big.Int), v.LogicalAt(i)).Append(dst, 16), ';')
	case record.String, record.Bytes, record.UUID:
		return append(binary.AppendUvarint(dst, uint64(len(c.Bytes()))), c.Bytes()...)
	}
	return binary.AppendVarint(dst, c.Int())
}

func appendFloatKey(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}
