package parquet

import (
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// A segment holds consecutive decoded entries of one column. The first of them starts a row.
type segment struct {
	extent
	// reps and defs hold each entry's levels. Each is empty if the column has no such level.
	reps, defs []uint32
	// vector holds the values, either all as codes or all as themselves.
	vector record.Vector
}

// An extent measures entries: the rows that start among them, those that are not null, and the size
// of their byte arrays.
type extent struct {
	rows, entries, values, bytes int
}

func (e extent) cost(l *leaf) int { return e.rows*l.rowCost + e.entries*l.entryCost + e.bytes }

func (seg *segment) reset() {
	seg.extent, seg.reps, seg.defs = extent{}, seg.reps[:0], seg.defs[:0]
	seg.vector.Reset()
}

// memory returns about how many bytes seg has room for.
func (seg *segment) memory() int {
	return 4*(cap(seg.reps)+cap(seg.defs)) + vectorMemory(&seg.vector)
}

// vectorMemory leaves out the children of v.
func vectorMemory(v *record.Vector) int {
	return cap(v.Present) + cap(v.Data) + 8*(cap(v.Ints)+cap(v.Float64s)) +
		4*(cap(v.Nanos)+cap(v.Codes)+cap(v.Ends)+cap(v.Float32s))
}

// head measures the first rows. It counts back from the end, so it is quick when few rows follow them.
func (seg *segment) head(l *leaf, rows int) extent {
	head := seg.extent
	if l.maxRep == 0 {
		head.rows, head.entries = rows, rows
	}
	for head.rows > rows {
		head.entries--
		head.rows -= one(seg.reps[head.entries] == 0)
	}
	if l.maxDef == 0 {
		head.values = head.entries
	} else {
		head.values -= count(seg.defs[head.entries:], l.maxDef)
	}
	head.bytes -= bytesFrom(&seg.vector, head.values)
	return head
}

// cut moves the head into dst, and keeps the rest in the memory that dst had.
func (seg *segment) cut(head extent, dst *segment) {
	*seg, *dst = *dst, *seg
	seg.reset()
	seg.extent = extent{
		rows: dst.rows - head.rows, entries: dst.entries - head.entries,
		values: dst.values - head.values, bytes: dst.bytes - head.bytes,
	}
	if dst.extent = head; seg.entries == 0 {
		return
	}
	moveTail(&seg.reps, &dst.reps, head.entries)
	moveTail(&seg.defs, &dst.defs, head.entries)
	to, from := &seg.vector, &dst.vector
	to.Dictionary = from.Dictionary
	moveTail(&to.Codes, &from.Codes, head.values)
	moveTail(&to.Ints, &from.Ints, head.values)
	moveTail(&to.Nanos, &from.Nanos, head.values)
	moveTail(&to.Float32s, &from.Float32s, head.values)
	moveTail(&to.Float64s, &from.Float64s, head.values)
	moveTail(&to.Data, &from.Data, head.bytes)
	moveTail(&to.Ends, &from.Ends, head.values)
	for i := range to.Ends {
		to.Ends[i] -= uint32(head.bytes)
	}
}

func moveTail[T any](to, from *[]T, keep int) {
	if keep < len(*from) {
		*to, *from = append(*to, (*from)[keep:]...), (*from)[:keep]
	}
}

// bytesFrom adds up the byte arrays of v from value i on.
func bytesFrom(v *record.Vector, i int) (size int) {
	switch {
	case len(v.Codes) > 0 && len(v.Dictionary.Values.Ends) > 0:
		ends := v.Dictionary.Values.Ends
		for _, code := range v.Codes[i:] {
			before := ends[max(code, 1)-1] * uint32(one(code > 0))
			size += int(ends[code] - before)
		}
		return size
	case len(v.Ends) > 0 && i > 0:
		return len(v.Data) - int(v.Ends[i-1])
	}
	return len(v.Data)
}

// resolveCodes replaces the codes of v by their values, which it appends.
func resolveCodes(v *record.Vector) {
	if len(v.Codes) == 0 {
		return
	}
	values := &v.Dictionary.Values
	gather(&v.Ints, values.Ints, v.Codes)
	gather(&v.Nanos, values.Nanos, v.Codes)
	gather(&v.Float32s, values.Float32s, v.Codes)
	gather(&v.Float64s, values.Float64s, v.Codes)
	if len(values.Ends) > 0 {
		for _, code := range v.Codes {
			appendBytes(v, values.BytesAt(int(code)))
		}
	}
	v.Codes = v.Codes[:0]
}

func gather[T any](dst *[]T, values []T, codes []uint32) {
	if len(values) == 0 {
		return
	}
	out := columnar.Extend(dst, len(codes))
	for i, code := range codes {
		out[i] = values[code]
	}
}
