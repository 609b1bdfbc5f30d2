// Package record is the data model between decoders and encoders: types, single values and column batches.
package record

// A Kind is a class of values that are encoded alike.
type Kind uint8

// The kinds of value.
const (
	Any Kind = iota // known only from the values themselves, as in a TFRecord
	Null
	Bool
	Int
	Uint
	Float32
	Float64
	Decimal
	String
	Bytes
	UUID
	Date
	Time
	Timestamp
	Number // a JSON number that is kept as it was written
	List
	Struct
	Map
	Union
)

// MaxDepth is the deepest nesting of lists, structs and maps that a record may have.
const MaxDepth = 10_000

// A Type describes values, any of which may be null. A recursive schema gives a cyclic Type.
type Type struct {
	Kind Kind
	// Fields holds a Struct's fields in schema order, or a Union's nameless branches.
	Fields []Field
	// Key is a Map's key. Elem is a Map's value or a List's element.
	Key, Elem *Type
	// Bits is the stored width of an Int or Uint.
	Bits int
	// Precision and Scale count a Decimal's digits: all of them, and those after the point.
	Precision, Scale int
	// PerSecond is how many units of a Time or Timestamp make a second.
	PerSecond int64
	// UTC marks a Timestamp that is an instant and not a wall-clock time.
	UTC bool
	// Features marks an Any that is a tf.train.Example or SequenceExample. Its fields have no order,
	// and a list that never holds more than one value stands for that value.
	Features bool
	// Nameless marks a record's Struct whose field names are made up, so that a table needs no header.
	Nameless bool
	// Untyped marks a String that is a cell of delimited text, which may spell a value of another type.
	Untyped bool
}

// A Field is one member of a Struct or Union.
type Field struct {
	Name *Name
	Type *Type
	// ID is the number by which a table format knows the field whatever its name, or 0.
	ID int32
}
