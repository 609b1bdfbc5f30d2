package avro

import (
	"errors"
	"math"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// maxEmpty is the most values that take no bytes in one record, and the most such records in one block.
const maxEmpty = 1 << 24

// A decoder follows a plan from its input to a sink.
type decoder struct {
	input
	sink    record.Sink
	depth   int
	empties int64 // in this record
	// scaled is the type of the last big-decimal, and id holds the last UUID that was stored as text.
	scaled *record.Type
	id     [uuidSize]byte
}

// row gives the sink one record, but not its end, and reports whether the record is whole.
func (d *decoder) row(root *node) bool {
	d.empties, d.limit = 0, d.offset()+format.MaxRecord
	d.value(root)
	return d.err == nil
}

// rows decodes the records that make up the rest of the input, which comes from the block at off.
func (d *decoder) rows(root *node, count, off int64) error {
	for ; count > 0 && d.row(root); count-- {
		if err := d.sink.EndRecord(); err != nil {
			return err
		}
	}
	return d.finish(off)
}

// finish checks that the input is used up, and returns what went wrong in the block at off.
func (d *decoder) finish(off int64) error {
	if d.limit = math.MaxInt64; !d.ended() {
		d.fail(format.ErrMalformed, "a block has bytes after its last record")
	}
	switch {
	case errors.Is(d.err, errShort):
		return format.Errorf(format.ErrMalformed, off, "a block ends inside a record")
	case errors.Is(d.err, errLong):
		return format.Errorf(format.ErrLimit, off, "a record takes more than 1 GiB")
	}
	return codec.At(d.err, off)
}

func (d *decoder) value(n *node) {
	if n.op == opUnion {
		branch := d.long()
		if uint64(branch) >= uint64(len(n.branches)) {
			d.noSuch("a union's branch", branch, len(n.branches))
			return
		}
		if n.typ.Kind == record.Union && d.tellBranch(n, int(branch)) {
			return
		}
		n = n.branches[branch]
	}
	switch n.op {
	case opNull:
		d.sink.Null()
	case opBool:
		d.sink.Bool(d.bool())
	case opInt:
		d.sink.Int(d.int())
	case opLong:
		d.sink.Int(d.long())
	case opFloat:
		d.sink.Float32(math.Float32frombits(d.uint32()))
	case opDouble:
		d.sink.Float64(math.Float64frombits(d.uint64()))
	case opBytes:
		d.sink.Bytes(d.bytes())
	case opFixed:
		d.sink.Bytes(d.take(n.size))
	case opEnum:
		d.symbol(n)
	case opRecord:
		d.record(n)
	case opArray:
		d.array(n.elem)
	case opMap:
		d.entries(n.elem)
	default:
		d.logical(n)
	}
}

// tellBranch decodes a union's value if the sink wants to know its branch, among those that are not null.
func (d *decoder) tellBranch(n *node, branch int) bool {
	union, ok := d.sink.(record.UnionSink)
	if !ok || n.branches[branch].op == opNull {
		return false
	}
	position := 0
	for _, earlier := range n.branches[:branch] {
		if earlier.op != opNull {
			position++
		}
	}
	union.BeginBranch(position)
	d.value(n.branches[branch])
	union.EndBranch()
	return true
}

func (d *decoder) noSuch(what string, index int64, count int) {
	d.fail(format.ErrMalformed, "%s has index %d, and there are %d", what, index, count)
	d.sink.Null()
}

func (d *decoder) symbol(n *node) {
	if index := d.long(); uint64(index) < uint64(len(n.symbols)) {
		d.sink.Bytes(n.symbols[index])
	} else {
		d.noSuch("an enum's symbol", index, len(n.symbols))
	}
}

// enter goes one level deeper, and the caller comes back up.
func (d *decoder) enter() {
	if d.depth++; d.depth > record.MaxDepth {
		d.tooDeep()
	}
}

func (d *decoder) tooDeep() {
	d.fail(format.ErrLimit, "a record nests deeper than %d levels", record.MaxDepth)
}

func (d *decoder) countEmpty(count int64) {
	if d.empties += min(count, maxEmpty+1); d.empties > maxEmpty {
		d.fail(format.ErrLimit, "a record has more than %d values that take no bytes", maxEmpty)
	}
}

func (d *decoder) record(n *node) {
	if d.enter(); n.empty {
		d.countEmpty(int64(len(n.fields)))
	}
	d.sink.BeginStruct()
	for _, f := range n.fields {
		if d.err != nil {
			break
		}
		d.sink.Field(f.name)
		d.value(f.node)
	}
	d.sink.EndStruct()
	d.depth--
}

func (d *decoder) array(elem *node) {
	d.enter()
	d.sink.BeginList(elem.typ.Kind)
	for count := d.count(); count > 0; count = d.count() {
		if elem.empty {
			d.countEmpty(count)
		} else {
			d.expect(count)
		}
		for ; count > 0 && d.err == nil; count-- {
			d.value(elem)
		}
	}
	d.sink.EndList()
	d.depth--
}

func (d *decoder) entries(elem *node) {
	d.enter()
	d.sink.BeginMap()
	for count := d.count(); count > 0; count = d.count() {
		for d.expect(count); count > 0 && d.err == nil; count-- {
			d.sink.MapKey()
			d.sink.Bytes(d.bytes())
			d.sink.MapValue()
			d.value(elem)
		}
	}
	d.sink.EndMap()
	d.depth--
}
