package arrow

import (
	"bytes"
	"math"
	"slices"
	"sort"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

const (
	// maxElements is the most elements of lists and maps in one record. Lists may share them, and nulls take no bytes.
	maxElements = format.MaxRecord / 8
	msPerDay    = 86_400_000
)

// A decoder gives a sink rows of one batch. After an error it reads nothing, and gives zeros.
type decoder struct {
	sink     record.Sink
	offset   int64
	elements int64
	depth    int
	err      error
	// scratch holds a decimal, or zeros.
	scratch [32]byte
	// dictionaries holds a reader for each part of a dictionary that has been used.
	dictionaries map[*array]*reader
}

// A reader is one decoder's access to an array.
type reader struct {
	*array
	validity window
	buffers  []window
	children []reader
}

// A window holds the part of a buffer that was used last.
type window struct {
	*buffer
	columnar.Fetched
}

func newReader(a *array) reader {
	r := reader{array: a, validity: window{buffer: a.validity}}
	for _, b := range a.buffers {
		r.buffers = append(r.buffers, window{buffer: b})
	}
	for _, child := range a.children {
		r.children = append(r.children, newReader(child))
	}
	return r
}

// emit gives sink the rows of a batch from start up to end, and counts those that it gave.
func emit(sink record.Sink, b *batch, start, end int64) (int64, error) {
	d, root := decoder{sink: sink, offset: b.offset, dictionaries: map[*array]*reader{}}, newReader(b.root)
	for row := start; row < end; row++ {
		d.elements = 0
		if d.value(&root, row); d.err != nil {
			return row - start, d.err
		}
		if err := sink.EndRecord(); err != nil {
			return row - start, err
		}
	}
	return end - start, nil
}

func (d *decoder) fail(kind error, r *reader, cause string) {
	if d.err == nil {
		d.err = format.Errorf(kind, d.offset, "field %.100q %s", r.name, cause)
	}
}

// bytes returns n bytes of one of r's buffers. After an error they are zeros, and fewer if n is large.
func (d *decoder) bytes(r *reader, w *window, at, n int64) []byte {
	if i := at - w.Offset; i >= 0 && uint64(n) <= uint64(len(w.Data)) && i <= int64(len(w.Data))-n {
		return w.Data[i : i+n]
	}
	if d.err == nil && isCount(at) && isCount(n) {
		w.Fetched, d.err = w.around(at, n)
		if i := at - w.Offset; d.err == nil && i >= 0 && i+n <= int64(len(w.Data)) {
			return w.Data[i : i+n]
		}
	}
	d.fail(format.ErrMalformed, r, "has a value outside its buffer")
	clear(d.scratch[:])
	return d.scratch[:min(max(n, 0), int64(len(d.scratch)))]
}

// number returns entry i of r's buffer, which holds signed numbers of the given width.
func (d *decoder) number(r *reader, buffer int, i, width int64) int64 {
	return signed(d.bytes(r, &r.buffers[buffer], i*width, width))
}

func (d *decoder) bit(r *reader, w *window, i int64) bool {
	return d.bytes(r, w, i>>3, 1)[0]>>(i&7)&1 != 0
}

// extent returns offsets i and i+1 of r.
func (d *decoder) extent(r *reader, i int64) (start, length int64) {
	both := d.bytes(r, &r.buffers[0], i*r.width, 2*r.width)
	start = signed(both[:r.width])
	return start, signed(both[r.width:]) - start
}

// value gives the sink entry i of r.
func (d *decoder) value(r *reader, i int64) {
	if uint64(i) >= uint64(r.length) {
		d.fail(format.ErrMalformed, r, "has fewer entries than are referred to")
	}
	if d.err != nil || r.layout == layoutNull || r.validity.buffer != nil && !d.bit(r, &r.validity, i) {
		d.sink.Null()
		return
	}
	switch r.layout {
	case layoutBits:
		d.sink.Bool(d.bit(r, &r.buffers[0], i))
	case layoutFixed:
		d.fixed(r.typ, d.bytes(r, &r.buffers[0], product(i, r.width), r.width))
	case layoutBinary:
		start, length := d.extent(r, i)
		d.sink.Bytes(d.bytes(r, &r.buffers[1], start, length))
	case layoutView:
		d.sink.Bytes(d.view(r, i))
	default:
		d.nested(r, i)
	}
}

// product returns the position of entry i of a fixed size, or -1 if no buffer is that long.
func product(i, size int64) int64 {
	if size >= 1<<15 && i > maxCount/size {
		return -1
	}
	return i * size
}

func (d *decoder) fixed(t *record.Type, stored []byte) {
	switch t.Kind {
	case record.Int:
		d.sink.Int(signed(stored))
	case record.Uint:
		d.sink.Uint(unsigned(signed(stored), len(stored)))
	case record.Bool:
		d.sink.Bool(stored[0] != 0)
	case record.Float64:
		d.sink.Float64(math.Float64frombits(uint64(signed(stored))))
	case record.Float32:
		if bits := signed(stored); len(stored) == 2 {
			d.sink.Float32(columnar.Float16(uint16(bits)))
		} else {
			d.sink.Float32(math.Float32frombits(uint32(bits)))
		}
	case record.Bytes:
		d.sink.Bytes(stored)
	case record.Struct:
		d.interval(t, stored)
	default:
		d.sink.Logical(t, d.logical(t, stored))
	}
}

// unsigned undoes the sign extension of a number of that many bytes.
func unsigned(n int64, width int) uint64 { return uint64(n) & (math.MaxUint64 >> (64 - 8*width)) }

func (d *decoder) logical(t *record.Type, stored []byte) record.Logical {
	switch {
	case t.Kind == record.UUID:
		return record.Logical{Data: stored}
	case len(stored) > 8:
		bigEndian := append(d.scratch[:0], stored...)
		slices.Reverse(bigEndian)
		return record.Logical{Data: bigEndian}
	case t.Kind == record.Date && len(stored) == 8:
		ms := signed(stored)
		return record.Logical{Int: ms/msPerDay + ms%msPerDay>>63}
	}
	return record.Logical{Int: signed(stored)}
}

func (d *decoder) interval(t *record.Type, stored []byte) {
	d.sink.BeginStruct()
	for _, part := range t.Fields {
		d.sink.Field(part.Name)
		d.sink.Int(signed(stored[:part.Type.Bits/8]))
		stored = stored[part.Type.Bits/8:]
	}
	d.sink.EndStruct()
}

// view returns a value that is stored as its length, and then as itself or as a prefix, a buffer and an offset.
func (d *decoder) view(r *reader, i int64) []byte {
	const size, maxInline = 16, 12
	view := d.bytes(r, &r.buffers[0], i*size, size)
	length, buffer := signed(view[:4]), signed(view[8:12])
	switch {
	case length >= 0 && length <= maxInline:
		return view[4 : 4+length]
	case buffer < 0 || buffer+1 >= int64(len(r.buffers)):
		d.fail(format.ErrMalformed, r, "refers to a buffer that it lacks")
		return nil
	}
	return d.bytes(r, &r.buffers[buffer+1], signed(view[12:]), length)
}

// nested gives the sink an entry that other arrays hold.
func (d *decoder) nested(r *reader, i int64) {
	if d.depth++; d.depth > record.MaxDepth {
		d.fail(format.ErrLimit, r, "nests too deep")
	}
	switch r.layout {
	case layoutStruct:
		d.sink.BeginStruct()
		for c := range r.children {
			d.sink.Field(r.typ.Fields[c].Name)
			d.value(&r.children[c], i)
		}
		d.sink.EndStruct()
	case layoutList:
		start, length := d.extent(r, i)
		d.list(r, start, length)
	case layoutListView:
		d.list(r, d.number(r, 0, i, r.width), d.number(r, 1, i, r.width))
	case layoutFixedList:
		d.list(r, product(i, r.width), r.width)
	case layoutRunEnds:
		ends := &r.children[0]
		run := sort.Search(int(ends.length), func(run int) bool { return d.number(ends, 0, int64(run), ends.width) > i })
		d.value(&r.children[1], int64(run))
	case layoutDictionary:
		d.lookUp(r, d.number(r, 0, i, r.width))
	default:
		d.union(r, i)
	}
	d.depth--
}

func (d *decoder) list(r *reader, start, length int64) {
	elements := &r.children[0]
	if length < 0 || length > 0 && (start < 0 || start > elements.length-length) {
		d.fail(format.ErrMalformed, r, "has a list outside its elements")
	} else if d.elements += length; d.elements > maxElements {
		d.fail(format.ErrLimit, r, "makes a record take more than 1 GiB")
	}
	if r.typ.Kind == record.List {
		d.sink.BeginList(elements.typ.Kind)
		for i := start; i < start+length && d.err == nil; i++ {
			d.value(elements, i)
		}
		d.sink.EndList()
		return
	}
	d.sink.BeginMap()
	for i := start; i < start+length && d.err == nil; i++ {
		d.sink.MapKey()
		d.value(&elements.children[0], i)
		d.sink.MapValue()
		d.value(&elements.children[1], i)
	}
	d.sink.EndMap()
}

func (d *decoder) union(r *reader, i int64) {
	branch := bytes.IndexByte(r.typeIDs, byte(d.number(r, 0, i, 1)))
	if branch < 0 {
		d.fail(format.ErrMalformed, r, "has a value of a type that its union lacks")
		d.sink.Null()
		return
	}
	if r.layout == layoutDenseUnion {
		i = d.number(r, 1, i, 4)
	}
	d.value(&r.children[branch], i)
}

// lookUp gives the sink an entry of r's dictionary.
func (d *decoder) lookUp(r *reader, index int64) {
	if r.unsigned {
		index = int64(unsigned(index, int(r.width)))
	}
	at := sort.Search(len(r.dictionary), func(i int) bool { return r.dictionary[i].end > index })
	if at == len(r.dictionary) {
		d.fail(format.ErrMalformed, r, "refers to an entry that its dictionary lacks")
		d.sink.Null()
		return
	}
	part := r.dictionary[at]
	entries := d.dictionaries[part.array]
	if entries == nil {
		entries = new(newReader(part.array))
		d.dictionaries[part.array] = entries
	}
	d.value(entries, index-(part.end-part.length))
}
