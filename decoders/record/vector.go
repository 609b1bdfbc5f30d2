package record

// A Vector holds consecutive entries of one column. Nulls take no room: every slice but Present, and every
// child, has entries only for the entries that are present.
type Vector struct {
	Type *Type
	// Len counts the entries, nulls included.
	Len int
	// Present tells which entries are not null. It is empty when none is null.
	Present []bool

	// Ints holds each Bool (0 or 1), Int, Uint (its bits), Date (days since 1970), Time or Timestamp
	// (in units of Type.PerSecond), and each unscaled Decimal if Ends is empty.
	Ints []int64
	// Nanos, unless empty, adds 0 to 999,999,999 nanoseconds to each Timestamp, whose PerSecond is then 1.
	Nanos    []uint32
	Float32s []float32
	Float64s []float64

	// Data holds each String, Bytes, UUID, Number or big-endian two's complement Decimal, back to back.
	Data []byte
	// Ends tells where each value ends: in Data, or among the entries of a List's or Map's children.
	Ends []uint32

	// Codes, unless empty, stands in for the values: each is a valid index into Dictionary.
	Codes      []uint32
	Dictionary *Dictionary

	// Tags tells which child holds each value of a Union.
	Tags []uint8
	// Children holds a Struct's fields, a Union's branches, a List's elements, or a Map's keys and values.
	Children []*Vector

	// Next gives sink the next value of an Any. A Vector that holds one is read once, and never by a BatchSink.
	Next func(sink Sink)
}

// Nulls returns a Vector of n nulls.
func Nulls(n int) *Vector { return &Vector{Type: &Type{Kind: Null}, Len: n} }

// Reset empties v and its children. They keep their types and their capacity.
func (v *Vector) Reset() {
	*v = Vector{
		Type: v.Type, Present: v.Present[:0], Ints: v.Ints[:0], Nanos: v.Nanos[:0],
		Float32s: v.Float32s[:0], Float64s: v.Float64s[:0], Data: v.Data[:0], Ends: v.Ends[:0],
		Codes: v.Codes[:0], Tags: v.Tags[:0], Children: v.Children,
	}
	for _, child := range v.Children {
		child.Reset()
	}
}

// BytesAt returns value i of Data.
func (v *Vector) BytesAt(i int) []byte {
	if i == 0 {
		return v.Data[:v.Ends[0]]
	}
	return v.Data[v.Ends[i-1]:v.Ends[i]]
}

// LogicalAt returns value i, which is a Decimal, UUID, Date, Time, Timestamp or Number.
func (v *Vector) LogicalAt(i int) (value Logical) {
	if len(v.Ends) > 0 {
		value.Data = v.BytesAt(i)
	} else if value.Int = v.Ints[i]; len(v.Nanos) > 0 {
		value.Nanos = v.Nanos[i]
	}
	return value
}

// Count returns how many entries are not null.
func (v *Vector) Count() int {
	if v.Type.Kind == Null {
		return 0
	}
	n := v.Len
	for _, present := range v.Present {
		if !present {
			n--
		}
	}
	return n
}
