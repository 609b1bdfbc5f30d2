package variant

import (
	"math/big"
	"slices"
	"strings"

	spec "github.com/parquet-go/parquet-go/variant"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// The fields of the struct that stores a variant. A shredded field or element has the last two.
const (
	metadataField = "metadata"
	valueField    = "value"
	typedField    = "typed_value"
)

// IsLayout tells whether a struct has the fields that store a variant.
func IsLayout(stored *record.Type) bool {
	at := slices.IndexFunc(stored.Fields, func(f record.Field) bool { return f.Name.String() == metadataField })
	return at >= 0 && stored.Fields[at].Type.Kind == record.Bytes &&
		isShredding(slices.Delete(slices.Clone(stored.Fields), at, at+1))
}

func isShredding(fields []record.Field) bool {
	if len(fields) == 0 || len(fields) > 2 || len(fields) == 2 && fields[0].Name.String() == fields[1].Name.String() {
		return false
	}
	return !slices.ContainsFunc(fields, func(f record.Field) bool {
		name := f.Name.String()
		return (name != valueField || f.Type.Kind != record.Bytes) && (name != typedField || !isTyped(f.Type))
	})
}

func isTyped(t *record.Type) bool {
	switch t.Kind {
	case record.Struct:
		return !slices.ContainsFunc(t.Fields, func(f record.Field) bool { return !isShredding(f.Type.Fields) })
	case record.List:
		return isShredding(t.Elem.Fields)
	}
	return t.Kind != record.Map && t.Kind != record.Any
}

// A Reader walks the variants in a Vector.
type Reader struct {
	decoder
	metadata column
	root     shredded
}

// NewReader returns a Reader at the first variant that is not null. v's children are the fields of stored,
// which IsLayout has accepted.
func NewReader(v *record.Vector, stored *record.Type) *Reader {
	r := &Reader{decoder: decoder{names: map[string]*record.Name{}}}
	r.metadata, r.root = child(v, stored, metadataField), newShredded(v, stored)
	return r
}

// Next gives sink the next variant as one value, which is not to be kept if Err then reports damage.
func (r *Reader) Next(sink record.Sink) {
	r.sink = sink
	metadata, _ := r.metadata.nextBytes()
	r.useMetadata(metadata)
	r.root.advanceFields()
	r.emit(&r.root)
}

// Err returns the first damage that Next met, without an offset.
func (r *Reader) Err() *format.Error { return r.err }

// A column walks the entries of a Vector. Without a Vector, all entries are null.
type column struct {
	vector         *record.Vector
	entries, count int
}

func child(v *record.Vector, t *record.Type, name string) column {
	for i, field := range t.Fields {
		if field.Name.String() == name {
			return column{vector: v.Children[i]}
		}
	}
	return column{}
}

// next passes an entry and tells whether it has a value, which is then number count-1.
func (c *column) next() bool {
	v := c.vector
	if c.entries++; v == nil || v.Type.Kind == record.Null || len(v.Present) > 0 && !v.Present[c.entries-1] {
		return false
	}
	c.count++
	return true
}

func (c *column) nextBytes() (value []byte, present bool) {
	switch {
	case !c.next():
		return nil, false
	case len(c.vector.Codes) > 0:
		return c.vector.Dictionary.Values.BytesAt(int(c.vector.Codes[c.count-1])), true
	}
	return c.vector.BytesAt(c.count - 1), true
}

// A shredded walks a struct that holds each value in the binary encoding, or typed, or as an object partly both.
type shredded struct {
	name                 *record.Name
	group, binary, typed column
	// The current value.
	encoded              []byte
	hasEncoded, hasTyped bool

	// A typed value is read by one of these. fields is sorted by name, as an encoded object is.
	scalars record.Reader
	fields  []shredded
	element *shredded
}

func newShredded(v *record.Vector, t *record.Type) shredded {
	s := shredded{group: column{vector: v}, binary: child(v, t, valueField), typed: child(v, t, typedField)}
	switch typed := s.typed.vector; {
	case typed == nil:
	case typed.Type.Kind == record.Struct:
		for i, field := range typed.Type.Fields {
			s.fields = append(s.fields, newShredded(typed.Children[i], field.Type))
			s.fields[i].name = field.Name
		}
		slices.SortFunc(s.fields, func(a, b shredded) int { return a.compareName(b.name.String()) })
	case typed.Type.Kind == record.List:
		s.element = new(newShredded(typed.Children[0], typed.Type.Elem))
	default:
		values := *typed
		values.Present = nil // The Reader is asked only for entries that are present.
		s.scalars = record.NewReader(&values)
	}
	return s
}

func (s *shredded) compareName(name string) int { return strings.Compare(s.name.String(), name) }

// advance moves to the next value, and tells whether there is one. Only an object's field may be missing.
func (s *shredded) advance() bool {
	if s.hasEncoded, s.hasTyped = false, false; s.group.next() {
		s.advanceFields()
	}
	return s.hasEncoded || s.hasTyped
}

func (s *shredded) advanceFields() {
	s.encoded, s.hasEncoded = s.binary.nextBytes()
	s.hasTyped = s.typed.next()
}

// emit gives the sink the current value of s.
func (d *decoder) emit(s *shredded) {
	switch {
	case !s.hasTyped && !s.hasEncoded || d.err != nil:
		d.sink.Null()
	case !s.hasTyped:
		d.unread = len(s.encoded)
		d.value(s.encoded)
	case s.typed.vector.Type.Kind == record.Struct:
		d.mergeObject(s)
	case s.hasEncoded:
		d.fail(format.ErrMalformed, "has both a typed value and an encoded one")
		d.sink.Null()
	case s.element != nil:
		d.sink.BeginList(record.Any)
		for end := int(s.typed.vector.Ends[s.typed.count-1]); s.element.group.entries < end; {
			s.element.advance()
			d.emit(s.element)
		}
		d.sink.EndList()
	case s.typed.vector.Type.Kind == record.Decimal:
		s.scalars.Next(shortDecimals{d.sink})
	default:
		s.scalars.Next(d.sink)
	}
}

// mergeObject gives the sink an object's typed and encoded fields, by name. A typed field hides an encoded one.
func (d *decoder) mergeObject(s *shredded) {
	var object container
	if data := s.encoded; s.hasEncoded {
		d.unread = len(data)
		basic, header := d.header(&data)
		if basic != spec.BasicObject {
			d.fail(format.ErrMalformed, "has typed fields beside a value that is no object")
		}
		object = d.object(header, data)
	}
	d.sink.BeginStruct()
	done := 0
	for i := 0; i < object.count && d.err == nil; i++ {
		name := d.key(&object, i)
		before, hidden := slices.BinarySearchFunc(s.fields, name.String(), func(f shredded, name string) int {
			return f.compareName(name)
		})
		if before > done {
			d.typedFields(s.fields[done:before])
			done = before
		}
		if !hidden {
			d.sink.Field(name)
			d.value(object.value(i))
		}
	}
	d.typedFields(s.fields[done:])
	d.sink.EndStruct()
}

func (d *decoder) typedFields(fields []shredded) {
	unread := d.unread
	for i := range fields {
		if field := &fields[i]; field.advance() {
			d.sink.Field(field.name)
			d.emit(field)
		}
	}
	d.unread = unread
}

// shortDecimals drops a decimal's trailing zeros. Spark pads each value that it shreds to the scale of its column.
type shortDecimals struct{ record.Sink }

func (s shortDecimals) Logical(t *record.Type, v record.Logical) {
	scale := t.Scale
	if scale <= 0 || scale > maxScale {
		s.Sink.Logical(t, v)
		return
	}
	if len(v.Data) == 0 {
		for ; scale > 0 && v.Int%10 == 0; scale-- {
			v.Int /= 10
		}
	} else {
		n, ten := v.Unscaled(), big.NewInt(10)
		for ; scale > 0 && new(big.Int).Rem(n, ten).Sign() == 0; scale-- {
			n.Quo(n, ten)
		}
		if n.Sign() < 0 {
			n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v.Data))))
		}
		v.Data = n.FillBytes(make([]byte, len(v.Data)))
	}
	s.Sink.Logical(&decimals[scale], v)
}
