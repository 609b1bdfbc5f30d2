package record

import "math/big"

// A Sink receives records value by value. A record is one value followed by EndRecord.
// A Sink keeps no slice that it is given, and drops a record that never ends.
type Sink interface {
	Null()
	Bool(v bool)
	Int(v int64)
	Uint(v uint64)
	Float32(v float32)
	Float64(v float64)
	// Bytes takes a string or a binary value, which need not be valid UTF-8.
	Bytes(v []byte)
	// Opaque takes bytes that are never shown as text.
	Opaque(v []byte)
	// Logical takes a Decimal, UUID, Date, Time, Timestamp or Number. The Sink may keep t, which must never change.
	Logical(t *Type, v Logical)

	// BeginList starts a list. elem is the kind of its elements, which an empty list cannot show, or Any.
	BeginList(elem Kind)
	EndList()
	// Ints and Float32s each take one whole list.
	Ints(v []int64)
	Float32s(v []float32)

	// BeginStruct starts a struct, in which Field comes before each value.
	BeginStruct()
	Field(name *Name)
	EndStruct()

	// BeginMap starts a map, in which MapKey comes before each key and MapValue before each value.
	BeginMap()
	MapKey()
	MapValue()
	EndMap()

	// EndRecord ends a record. On an error the decoder stops and returns that error as it is.
	EndRecord() error
}

// A UnionSink is a Sink that is told which of a Union's branches each value belongs to.
type UnionSink interface {
	Sink
	// BeginBranch comes before a value of the branch at that position in Type.Fields, and EndBranch after it.
	BeginBranch(i int)
	EndBranch()
}

// A Logical is a number or bytes to which a Type gives a meaning.
type Logical struct {
	// Int is a Date in days since 1970, a Time or Timestamp in units of Type.PerSecond,
	// or an unscaled Decimal if Data is empty.
	Int int64
	// Nanos adds 0 to 999,999,999 nanoseconds to a Timestamp whose PerSecond is 1.
	Nanos uint32
	// Data is a UUID, the text of a Number, or an unscaled Decimal in big-endian two's complement.
	Data []byte
}

// Unscaled returns a Decimal's digits as a new integer.
func (v Logical) Unscaled() *big.Int {
	if len(v.Data) == 0 {
		return big.NewInt(v.Int)
	}
	n := new(big.Int).SetBytes(v.Data)
	if v.Data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v.Data))))
	}
	return n
}
