package record

// A BatchSink is a Sink that has a quicker way to take a whole Vector.
type BatchSink interface {
	Sink
	// Batch has the same effect as v.EmitValues.
	Batch(v *Vector) error
}

// Emit gives sink each entry of v as one record. The sink keeps nothing of v afterwards.
func (v *Vector) Emit(sink Sink) error {
	if batches, ok := sink.(BatchSink); ok && v.Len > 0 {
		return batches.Batch(v)
	}
	return v.EmitValues(sink)
}

// EmitValues is Emit, but goes value by value whatever the sink.
func (v *Vector) EmitValues(sink Sink) error {
	entries := NewReader(v)
	for range v.Len {
		entries.Next(sink)
		if err := sink.EndRecord(); err != nil {
			return err
		}
	}
	return nil
}

// A Reader walks a Vector's entries in order.
type Reader struct {
	vector       *Vector
	entry, value int
	children     []Reader
}

// NewReader returns a Reader at the first entry of v.
func NewReader(v *Vector) Reader { return Reader{vector: v} }

// Next gives sink the next entry as one value.
func (r *Reader) Next(sink Sink) {
	v := r.vector
	r.entry++
	if v.Type.Kind == Null || len(v.Present) > 0 && !v.Present[r.entry-1] {
		sink.Null()
		return
	}
	i := r.value
	r.value++
	switch v.Type.Kind {
	case Any:
		v.Next(sink)
	case List, Struct, Map, Union:
		r.nested(sink, i)
	default:
		if len(v.Codes) > 0 {
			r.scalar(sink, &v.Dictionary.Values, int(v.Codes[i]))
		} else {
			r.scalar(sink, v, i)
		}
	}
}

// scalar gives sink value i of values, which is the Reader's Vector or its dictionary.
func (r *Reader) scalar(sink Sink, values *Vector, i int) {
	switch t := r.vector.Type; t.Kind {
	case Bool:
		sink.Bool(values.Ints[i] != 0)
	case Int:
		sink.Int(values.Ints[i])
	case Uint:
		sink.Uint(uint64(values.Ints[i]))
	case Float32:
		sink.Float32(values.Float32s[i])
	case Float64:
		sink.Float64(values.Float64s[i])
	case String, Bytes:
		sink.Bytes(values.BytesAt(i))
	default:
		sink.Logical(t, values.LogicalAt(i))
	}
}

func (r *Reader) nested(sink Sink, i int) {
	v := r.vector
	if r.children == nil {
		r.children = make([]Reader, len(v.Children))
		for c, child := range v.Children {
			r.children[c].vector = child
		}
	}
	switch v.Type.Kind {
	case Struct:
		sink.BeginStruct()
		for c := range r.children {
			sink.Field(v.Type.Fields[c].Name)
			r.children[c].Next(sink)
		}
		sink.EndStruct()
	case List:
		r.children[0].list(sink, int(v.Ends[i]))
	case Map:
		sink.BeginMap()
		for keys, values := &r.children[0], &r.children[1]; keys.entry < int(v.Ends[i]); {
			sink.MapKey()
			keys.Next(sink)
			sink.MapValue()
			values.Next(sink)
		}
		sink.EndMap()
	default:
		if union, ok := sink.(UnionSink); ok {
			union.BeginBranch(int(v.Tags[i]))
			defer union.EndBranch()
		}
		r.children[v.Tags[i]].Next(sink)
	}
}

// list gives sink the entries before end as one list.
func (r *Reader) list(sink Sink, end int) {
	v := r.vector
	plain := len(v.Present) == 0 && len(v.Codes) == 0
	switch {
	case plain && v.Type.Kind == Int:
		sink.Ints(v.Ints[r.entry:end])
	case plain && v.Type.Kind == Float32:
		sink.Float32s(v.Float32s[r.entry:end])
	default:
		sink.BeginList(v.Type.Kind)
		for r.entry < end {
			r.Next(sink)
		}
		sink.EndList()
	}
	r.entry = end
}
