package selection

import (
	"iter"
	"math"

	"tuskfs/decoders/record"
	"tuskfs/selection/shape"
)

// A tape has three more kinds: bytes that are never text, and lists of numbers that are kept whole.
const (
	opaque = record.Union + 1 + iota
	wholeInts
	wholeFloats
)

// A value is one entry of a tape. What a list, struct or map holds follows it; a map's keys and values alternate.
type value struct {
	// bits holds a number, a position in tape.logicals, or where a container ends. For bytes and whole lists,
	// its two halves tell where they start and end.
	bits uint64
	// name is the position of the field's name in tape.names.
	name uint32
	kind record.Kind
	// elem is what BeginList was told of a list's elements.
	elem record.Kind
}

// Every tape starts with the same values.
const (
	absentValue = iota // a field that the record lacks
	nullValue
	zeroValue
	wrapperValue // a struct around the record, for one that is not a struct
	recordValue
)

// A tape holds one record, so that it can be passed on in another order and shape than it came in.
type tape struct {
	values   []value
	text     []byte
	ints     []int64
	floats   []float32
	names    []*record.Name
	logicals []logical
	// encoded is room for one value that is spelt or in base64.
	encoded []byte
	// wholeLists means that nothing looks into a list of several numbers.
	wholeLists bool
	// open holds the positions of the unfinished containers.
	open []int32
	// limit bounds the length of text, ints and floats, and the bytes of values.
	// Past it the tape is full and takes no more.
	limit int
	full  bool
}

func (t *tape) reset(bare *record.Name) {
	t.values = append(t.values[:0], value{kind: record.Null}, value{kind: record.Null},
		value{kind: record.Float64}, value{kind: record.Struct})
	t.text, t.ints, t.floats = t.text[:0], t.ints[:0], t.floats[:0]
	t.logicals = t.logicals[:0]
	t.names, t.open, t.full = append(t.names[:0], bare), t.open[:0], false
}

func (t *tape) add(kind record.Kind, bits uint64) {
	const valueSize = 16
	if len(t.values) >= t.limit/valueSize {
		t.full = true
		return
	}
	t.values = append(t.values, value{bits: bits, name: uint32(len(t.names) - 1), kind: kind})
}

// addSlice adds a value that holds a copy of items, kept in pool.
func addSlice[T any](t *tape, kind record.Kind, pool *[]T, items []T) {
	start := len(*pool)
	if t.full = t.full || start+len(items) > t.limit; !t.full {
		*pool = append(*pool, items...)
		t.add(kind, uint64(start)<<32|uint64(len(*pool)))
	}
}

func sliceOf[T any](pool []T, v value) []T { return pool[v.bits>>32 : uint32(v.bits)] }

func (t *tape) begin(kind record.Kind) {
	t.add(kind, 0)
	t.open = append(t.open, int32(len(t.values)-1))
}

func (t *tape) end() {
	t.values[t.open[len(t.open)-1]].bits = uint64(len(t.values))
	t.open = t.open[:len(t.open)-1]
}

// after returns the position that follows value i and all that it holds.
func (t *tape) after(i int32) int32 {
	if v := t.values[i]; shape.Containers.Has(v.kind) {
		return int32(v.bits)
	}
	return i + 1
}

// children yields the positions of what value i holds, which is nothing unless it is a container.
func (t *tape) children(i int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for child, end := i+1, t.after(i); child < end && yield(child); {
			child = t.after(child)
		}
	}
}

func (t *tape) Null() { t.add(record.Null, 0) }

func (t *tape) Field(name *record.Name) {
	if !t.full {
		t.names = append(t.names, name)
	}
}

func (t *tape) BeginList(elem record.Kind) {
	t.begin(record.List)
	t.values[len(t.values)-1].elem = elem
}

func (t *tape) Bool(v bool) {
	if v {
		t.add(record.Bool, 1)
	} else {
		t.add(record.Bool, 0)
	}
}

func (t *tape) Int(v int64)       { t.add(record.Int, uint64(v)) }
func (t *tape) Uint(v uint64)     { t.add(record.Uint, v) }
func (t *tape) Float32(v float32) { t.add(record.Float32, uint64(math.Float32bits(v))) }
func (t *tape) Float64(v float64) { t.add(record.Float64, math.Float64bits(v)) }
func (t *tape) Bytes(v []byte)    { addSlice(t, record.Bytes, &t.text, v) }
func (t *tape) Opaque(v []byte)   { addSlice(t, opaque, &t.text, v) }
func (t *tape) EndList()          { t.end() }
func (t *tape) BeginStruct()      { t.begin(record.Struct) }
func (t *tape) EndStruct()        { t.end() }
func (t *tape) BeginMap()         { t.begin(record.Map) }
func (t *tape) MapKey()           {}
func (t *tape) MapValue()         {}
func (t *tape) EndMap()           { t.end() }

func (t *tape) Ints(v []int64) {
	if t.wholeLists && len(v) > 1 {
		addSlice(t, wholeInts, &t.ints, v)
		return
	}
	t.begin(record.List)
	for _, n := range v {
		t.Int(n)
	}
	t.end()
}

func (t *tape) Float32s(v []float32) {
	if t.wholeLists && len(v) > 1 {
		addSlice(t, wholeFloats, &t.floats, v)
		return
	}
	t.begin(record.List)
	for _, f := range v {
		t.Float32(f)
	}
	t.end()
}

// A logical is a record.Logical and its type. data tells where its Data starts and ends, as a value's bits do.
type logical struct {
	typ   *record.Type
	n     int64
	nanos uint32
	data  uint64
}

func (t *tape) Logical(typ *record.Type, v record.Logical) {
	start := len(t.text)
	t.full = t.full || start+len(v.Data) > t.limit
	if t.add(typ.Kind, uint64(len(t.logicals))); !t.full {
		if len(v.Data) > 0 {
			t.text = append(t.text, v.Data...)
		}
		t.logicals = append(t.logicals, logical{typ, v.Int, v.Nanos, uint64(start)<<32 | uint64(len(t.text))})
	}
}

func (t *tape) logicalAt(v value) (*record.Type, record.Logical) {
	l := &t.logicals[v.bits]
	return l.typ, record.Logical{Int: l.n, Nanos: l.nanos, Data: sliceOf(t.text, value{bits: l.data})}
}
