package record

// Take returns a Vector with the given entries of v, which may repeat. It shares only v's types and dictionaries.
func (v *Vector) Take(entries []int32) *Vector {
	out := &Vector{Type: v.Type, Len: len(entries)}
	if v.Type.Kind == Null {
		return out
	}
	values := entries
	if len(v.Present) > 0 {
		out.Present, values = pick(v.Present, entries), make([]int32, 0, len(entries))
		all := v.ValueIndexes()
		for _, entry := range entries {
			if v.Present[entry] {
				values = append(values, all[entry])
			}
		}
		if len(values) == len(entries) {
			out.Present = nil
		}
	}
	switch v.Type.Kind {
	case Struct:
		out.takeChildren(v, values)
	case List, Map:
		out.takeElements(v, values)
	case Union:
		out.takeBranches(v, values)
	default:
		out.takeScalars(v, values)
	}
	return out
}

// ValueIndexes returns, for each entry, how many before it are not null. It is nil if none is null.
func (v *Vector) ValueIndexes() []int32 {
	if len(v.Present) == 0 {
		return nil
	}
	indexes, next := make([]int32, len(v.Present)), int32(0)
	for i, present := range v.Present {
		if indexes[i] = next; present {
			next++
		}
	}
	return indexes
}

// Start returns where value i begins, as Ends tells where it ends.
func (v *Vector) Start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return v.Ends[i-1]
}

func pick[T any](from []T, indexes []int32) []T {
	if len(from) == 0 {
		return nil
	}
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = from[index]
	}
	return picked
}

func (v *Vector) takeScalars(from *Vector, values []int32) {
	if len(from.Codes) > 0 {
		v.Codes, v.Dictionary = pick(from.Codes, values), from.Dictionary
		return
	}
	v.Ints, v.Nanos = pick(from.Ints, values), pick(from.Nanos, values)
	v.Float32s, v.Float64s = pick(from.Float32s, values), pick(from.Float64s, values)
	if len(from.Ends) == 0 {
		return
	}
	v.Ends, v.Data = make([]uint32, len(values)), make([]byte, 0, len(from.Data)*len(values)/len(from.Ends))
	for i, value := range values {
		v.Data = append(v.Data, from.BytesAt(int(value))...)
		v.Ends[i] = uint32(len(v.Data))
	}
}

func (v *Vector) takeChildren(from *Vector, entries []int32) {
	v.Children = make([]*Vector, len(from.Children))
	for i, child := range from.Children {
		v.Children[i] = child.Take(entries)
	}
}

func (v *Vector) takeElements(from *Vector, values []int32) {
	var elements []int32
	v.Ends = make([]uint32, len(values))
	for i, value := range values {
		for element := from.Start(int(value)); element < from.Ends[value]; element++ {
			elements = append(elements, int32(element))
		}
		v.Ends[i] = uint32(len(elements))
	}
	v.takeChildren(from, elements)
}

func (v *Vector) takeBranches(from *Vector, values []int32) {
	counts, inBranch := make([]int32, len(from.Children)), make([]int32, len(from.Tags))
	for i, tag := range from.Tags {
		inBranch[i] = counts[tag]
		counts[tag]++
	}
	v.Tags = pick(from.Tags, values)
	entries := make([][]int32, len(from.Children))
	for i, tag := range v.Tags {
		entries[tag] = append(entries[tag], inBranch[values[i]])
	}
	for tag, child := range from.Children {
		v.Children = append(v.Children, child.Take(entries[tag]))
	}
}
