package parquet

import (
	"slices"
	"sync"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// A batch holds the same rows of every column, and the vectors that they are assembled into.
type batch struct {
	root     *node
	segments []segment
	// vector mirrors root. Its leaves are those of segments.
	vector     *record.Vector
	rows, cost int
	// offset is where the row group starts.
	offset    int64
	assembled bool
}

// batches serves all scans, because a folder of small files gives each too few rows to reuse its own.
var batches = sync.Pool{New: func() any { return new(batch) }}

// newBatch returns a batch from the pool. Its segments still hold old values.
func newBatch(root *node) *batch {
	b := batches.Get().(*batch)
	if b.root != root {
		b.root, b.segments = root, slices.Grow(b.segments[:0], len(root.leaves))[:len(root.leaves)]
		b.vector = root.newVector(b.segments)
	}
	return b
}

// emit gives sink the rows, which have been assembled.
func (b *batch) emit(sink record.Sink) error {
	if !b.root.hasVariants() {
		return b.vector.Emit(sink)
	}
	return emitWithVariants(b, sink)
}

// release lets another batch have the memory, unless oversized rows have made that too much to keep.
func (b *batch) release() {
	const maxPooled = 32 << 20
	if b.memory() <= maxPooled {
		batches.Put(b)
	}
}

// memory returns about how many bytes b has room for.
func (b *batch) memory() int {
	held, all := nestingMemory(b.vector), b.segments[:cap(b.segments)]
	for i := range all {
		held += all[i].memory()
	}
	return held
}

// nestingMemory adds up the vectors of the lists, maps and structs under v. The leaves belong to segments.
func nestingMemory(v *record.Vector) (held int) {
	for _, child := range v.Children {
		if len(child.Children) > 0 {
			held += vectorMemory(child) + nestingMemory(child)
		}
	}
	return held
}

func (n *node) isLeaf() bool { return len(n.children) == 0 && len(n.leaves) > 0 }

func (n *node) newVector(segments []segment) *record.Vector {
	if n.isLeaf() {
		return &segments[0].vector
	}
	v := &record.Vector{Type: n.typ}
	for _, child := range n.children {
		v.Children, segments = append(v.Children, child.newVector(segments)), segments[len(child.leaves):]
	}
	return v
}

// assemble turns the levels into nulls and list ends, once.
func (b *batch) assemble() error {
	if b.assembled {
		return nil
	}
	b.vector.Len = b.rows
	if leaf := b.root.assembleChildren(b.vector, b.segments, b.rows); leaf != nil {
		return leaf.blame(format.Errorf(format.ErrMalformed, b.offset, "its levels contradict the rest of their row"))
	}
	b.assembled = true
	return nil
}

// assembleChildren fills the children of v, each with size entries. It returns a leaf that does not fit.
func (n *node) assembleChildren(v *record.Vector, segments []segment, size int) *leaf {
	for i, child := range n.children {
		if misfit := child.assemble(v.Children[i], segments, size); misfit != nil {
			return misfit
		}
		segments = segments[len(child.leaves):]
	}
	return nil
}

// assemble fills v. All leaves under n agree on its nulls and lengths, so the first one decides.
func (n *node) assemble(v *record.Vector, segments []segment, size int) *leaf {
	if len(n.leaves) == 0 {
		v.Len = size
		return n.assembleChildren(v, nil, size)
	}
	first, leaf := &segments[0], n.leaves[0]
	v.Type, v.Present = n.typ, v.Present[:0]
	inner, ok := n.findNulls(v, first, leaf), true
	if n.typ.Kind == record.List || n.typ.Kind == record.Map {
		inner, ok = n.findEnds(v, first, inner)
	}
	if !ok || v.Len != size {
		return leaf
	}
	return n.assembleChildren(v, segments, inner)
}

// findNulls sets the Len and Present of v, and counts the entries that are not null.
func (n *node) findNulls(v *record.Vector, seg *segment, l *leaf) (present int) {
	switch full := seg.values == seg.entries; {
	case full && n.rep == l.maxRep:
		v.Len = seg.entries
		return v.Len
	case n.rep == 0 && (full || n.def == 0):
		v.Len = seg.rows
		return v.Len
	case full:
		starts := 0
		for _, level := range seg.reps {
			starts += one(level <= n.rep)
		}
		v.Len = starts
		return starts
	}
	flags, defs, at := columnar.Extend(&v.Present, seg.entries+1), seg.defs, 0
	rep, slot, def := n.rep, n.slot, n.def
	if rep == l.maxRep {
		for _, d := range defs {
			flags[at] = d >= def
			at, present = at+one(d >= slot), present+one(d >= def)
		}
	} else {
		for i, level := range seg.reps[:len(defs)] {
			starts := one(level <= rep)
			flags[at] = defs[i] >= def
			at, present = at+starts&one(defs[i] >= slot), present+starts&one(defs[i] >= def)
		}
	}
	if v.Len, v.Present = at, flags[:at]; present == at {
		v.Present = flags[:0]
	}
	return present
}

// findEnds sets the Ends of that many lists, and counts their elements. It fails if one list has both
// elements and entries that say it has none. DuckDB gives a null array of fixed size several of the latter.
func (n *node) findEnds(v *record.Vector, seg *segment, lists int) (elements int, ok bool) {
	ends := slices.Grow(v.Ends[:0], lists+1)[:lists+1]
	rep, def, defs := n.rep, n.def, seg.defs
	list, wasFilled, faults := 0, 0, 0
	for i, level := range seg.reps[:len(defs)] {
		continues, filled := one(level > rep), one(defs[i] > def)
		faults |= continues & (wasFilled ^ filled)
		list += one(defs[i] >= def) &^ continues
		elements += filled & one(level <= rep+1)
		ends[list], wasFilled = uint32(elements), filled
	}
	v.Ends = ends[:copy(ends, ends[1:])]
	return elements, faults == 0
}
