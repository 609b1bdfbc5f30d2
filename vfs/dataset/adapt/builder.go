package adapt

import (
	"encoding/binary"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// maxFields bounds a builder's vectors. A recursive schema would need endlessly many.
const maxFields = 100_000

// A builder is a Sink that collects records of one type into a Vector, for decoders that give no batches.
type builder struct {
	typ  *record.Type
	root *record.Vector
	// open holds the structs, lists and maps that have begun, outermost first.
	open []container
	// rows counts the records that have ended, and size roughly the bytes of their values.
	rows, size int
	// misfit is set once a value does not have its type. All later values are dropped.
	misfit bool
	// variants holds the values that vectors of the kind Any refer to.
	variants []recording
}

type container struct {
	vector *record.Vector
	// child is the one that takes the next value.
	child int
}

// makeRoot waits for the first value, because most decoders give batches.
func (b *builder) makeRoot() {
	left := maxFields
	var newVector func(t *record.Type) *record.Vector
	newVector = func(t *record.Type) *record.Vector {
		v := &record.Vector{Type: t}
		for _, child := range childTypes(t) {
			if left--; left >= 0 {
				v.Children = append(v.Children, newVector(child))
			}
		}
		return v
	}
	b.root = newVector(b.typ)
	b.misfit = left < 0
}

// whole returns the records that have ended. The Vector is valid until the next reset.
func (b *builder) whole() *record.Vector {
	if len(b.open) == 0 && b.root.Len == b.rows {
		dropFullPresent(b.root)
		return b.root
	}
	entries := make([]int32, b.rows)
	for i := range entries {
		entries[i] = int32(i)
	}
	return b.root.Take(entries)
}

func dropFullPresent(v *record.Vector) {
	full := true
	for _, present := range v.Present {
		full = full && present
	}
	if full {
		v.Present = v.Present[:0]
	}
	for _, child := range v.Children {
		dropFullPresent(child)
	}
}

func (b *builder) reset() {
	b.root.Reset()
	b.open, b.rows, b.size = b.open[:0], 0, 0
	b.variants = nil
}

// next returns the vector that takes the next value, or nil after a misfit.
func (b *builder) next() *record.Vector {
	if b.root == nil {
		b.makeRoot()
	}
	v := b.root
	if len(b.open) > 0 && !b.misfit {
		parent := b.open[len(b.open)-1]
		if b.misfit = uint(parent.child) >= uint(len(parent.vector.Children)); !b.misfit {
			v = parent.vector.Children[parent.child]
		}
	}
	if b.misfit {
		return nil
	}
	return v
}

// entry adds an entry to the next vector, and returns that.
func (b *builder) entry(present bool) *record.Vector {
	v := b.next()
	if v != nil {
		v.Len, v.Present, b.size = v.Len+1, append(v.Present, present), b.size+8
	}
	return v
}

// value is entry for a value of one of two kinds. After a misfit it returns a vector that nobody reads.
func (b *builder) value(kind, orKind record.Kind) *record.Vector {
	if v := b.entry(true); v != nil && (v.Type.Kind == kind || v.Type.Kind == orKind) {
		return v
	}
	b.misfit = true
	return new(record.Vector)
}

func (b *builder) addInt(kind record.Kind, n int64) *record.Vector {
	v := b.value(kind, kind)
	v.Ints = append(v.Ints, n)
	return v
}

func (b *builder) addBytes(v *record.Vector, data []byte) {
	v.Data, b.size = append(v.Data, data...), b.size+len(data)
	v.Ends = append(v.Ends, uint32(len(v.Data)))
}

func (b *builder) Null()              { b.entry(false) }
func (b *builder) Bool(is bool)       { b.addInt(record.Bool, one(is)) }
func (b *builder) Int(n int64)        { b.addInt(record.Int, n) }
func (b *builder) Uint(n uint64)      { b.addInt(record.Uint, int64(n)) }
func (b *builder) Bytes(data []byte)  { b.addBytes(b.value(record.String, record.Bytes), data) }
func (b *builder) Opaque(data []byte) { b.Bytes(data) }

func (b *builder) Float32(f float32) {
	v := b.value(record.Float32, record.Float32)
	v.Float32s = append(v.Float32s, f)
}

func (b *builder) Float64(f float64) {
	v := b.value(record.Float64, record.Float64)
	v.Float64s = append(v.Float64s, f)
}

func (b *builder) Logical(t *record.Type, value record.Logical) {
	switch {
	case t.Kind == record.Decimal && len(value.Data) == 0:
		b.addBytes(b.value(t.Kind, t.Kind), binary.BigEndian.AppendUint64(nil, uint64(value.Int)))
	case t.Kind == record.Decimal || t.Kind == record.UUID:
		b.addBytes(b.value(t.Kind, t.Kind), value.Data)
	case t.Kind == record.Timestamp && t.PerSecond == 1:
		v := b.addInt(t.Kind, value.Int)
		v.Nanos = append(v.Nanos, value.Nanos)
	default:
		b.addInt(t.Kind, value.Int)
	}
}

func (b *builder) Ints(list []int64)       { addList(b, list, b.Int) }
func (b *builder) Float32s(list []float32) { addList(b, list, b.Float32) }

func addList[T any](b *builder, list []T, add func(T)) {
	b.begin(record.List)
	for _, element := range list {
		add(element)
	}
	b.end()
}

func (b *builder) begin(kind record.Kind) {
	opened := container{vector: b.value(kind, kind)}
	if kind == record.Struct {
		opened.child = -1
	}
	b.open = append(b.open, opened)
}

func (b *builder) end() {
	closed := b.open[len(b.open)-1]
	b.open = b.open[:len(b.open)-1]
	switch v := closed.vector; {
	case b.misfit:
	case v.Type.Kind == record.Struct:
		b.misfit = closed.child != len(v.Children)-1
	default:
		v.Ends = append(v.Ends, uint32(v.Children[0].Len))
	}
}

func (b *builder) BeginList(record.Kind) { b.begin(record.List) }
func (b *builder) BeginStruct()          { b.begin(record.Struct) }
func (b *builder) BeginMap()             { b.begin(record.Map) }
func (b *builder) EndList()              { b.end() }
func (b *builder) EndStruct()            { b.end() }
func (b *builder) EndMap()               { b.end() }
func (b *builder) Field(*record.Name)    { b.open[len(b.open)-1].child++ }
func (b *builder) MapKey()               { b.open[len(b.open)-1].child = 0 }
func (b *builder) MapValue()             { b.open[len(b.open)-1].child = 1 }

func (b *builder) EndRecord() error {
	if b.misfit {
		return format.Errorf(format.ErrUnsupported, format.NoOffset, "a value has a type that no table has")
	}
	b.rows++
	return nil
}
