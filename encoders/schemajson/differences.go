package schemajson

import (
	"slices"

	"tuskfs/selection"
	"tuskfs/selection/shape"
)

// Parts learns where the schemas of a folder's parts differ. The zero Parts has none.
type Parts struct {
	paths []string
	root  variants
}

// variants tells which types one field has in the parts, and the fields inside it.
type variants struct {
	types []variant
	// parts counts those that have the field, and leading those of them that come before the first that lacks it.
	parts, leading int
	// latest is the number of the last of them, from 1.
	latest int
	inside map[step]*variants
}

// A step leads to a struct's field by its name, or else to a list's elements or a map's keys or values.
type step struct {
	name    string
	isField bool
}

// A variant is one type of a field, with how many parts give it that type and the first of them.
type variant struct {
	Type  string `json:"type"`
	Parts int    `json:"parts"`
	First string `json:"first"`
}

type difference struct {
	Field    string    `json:"field"`
	Variants []variant `json:"variants"`
}

// folderSchema is what only a folder's schema has.
type folderSchema struct {
	PartitionKeys []string     `json:"partition_keys,omitempty"`
	Differences   []difference `json:"differences,omitzero"`
}

// Add takes in the next part, unless it has neither a schema nor a record.
func (p *Parts) Add(path string, survey *shape.Survey) {
	if !survey.IsBlank() {
		survey, _ = survey.WithCellTypes(false)
		p.paths = append(p.paths, path)
		p.add(&p.root, survey.Root())
	}
}

func (p *Parts) add(v *variants, s *shape.Shape) {
	number := len(p.paths)
	if v.latest == number { // A struct may have several fields of one name.
		return
	}
	if v.parts, v.latest = v.parts+1, number; v.parts == number {
		v.leading = number
	}
	name := typeNames(s)
	if at := slices.IndexFunc(v.types, func(known variant) bool { return known.Type == name }); at >= 0 {
		v.types[at].Parts++
	} else {
		v.types = append(v.types, variant{name, 1, p.paths[number-1]})
	}
	eachInside(s, func(to step, inner *shape.Shape) {
		if v.inside == nil {
			v.inside = map[step]*variants{}
		}
		if v.inside[to] == nil {
			v.inside[to] = &variants{}
		}
		p.add(v.inside[to], inner)
	})
}

func eachInside(s *shape.Shape, visit func(step, *shape.Shape)) {
	for _, field := range s.Ordered() {
		visit(step{field.Name, true}, field)
	}
	for i, inner := range []*shape.Shape{s.Elem, s.Key, s.Value} {
		if inner != nil {
			visit(step{name: []string{"element", "key", "value"}[i]}, inner)
		}
	}
}

// Describe returns the schema of a folder, whose layout is that of all the parts together.
func (p *Parts) Describe(layout *selection.Layout, partitionKeys []string) ([]byte, error) {
	folder := folderSchema{PartitionKeys: partitionKeys, Differences: []difference{}}
	var walk func(path []byte, v *variants, s *shape.Shape, expected int)
	walk = func(path []byte, v *variants, s *shape.Shape, expected int) {
		if v == nil {
			return
		}
		all := v.types
		if v.parts < expected {
			all = append(slices.Clip(all), variant{"missing", len(p.paths) - v.parts, p.paths[v.leading]})
		}
		if len(all) > 1 {
			folder.Differences = append(folder.Differences, difference{string(path), all})
		}
		if len(path) > 0 {
			path = append(path, '.')
		}
		// What is missing only because this is, goes without saying.
		eachInside(s, func(to step, inner *shape.Shape) { walk(append(path, to.name...), v.inside[to], inner, v.parts) })
	}
	walk(nil, &p.root, layout.Shape(), 0)
	return describe(layout.Shape(), folder)
}
