package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/table"
)

// The field ids of a position delete file.
const (
	pathID     = 2147483546
	positionID = 2147483545
)

// maxKeys is the most different rows that the equality deletes of one partition may name. They are held in memory.
const maxKeys = 20_000_000

// A group is the delete files that are read together, because they apply to the same data files.
type group struct {
	entries []entry
	// newest is the greatest of their sequence numbers.
	newest  int64
	deletes *table.Deletes
}

// A groupKey names a data file or a partition, and for equality deletes the fields that they compare.
type groupKey struct {
	target, scope, compared string
}

// deleteIndex finds the deletes that apply to a data file.
type deleteIndex struct {
	vectors map[string]entry
	groups  map[groupKey]*group
	// equalities has the groups of equality deletes by scope.
	equalities map[string][]*group
}

func (r *reader) dataFiles(entries []entry) ([]table.File, error) {
	index := deleteIndex{map[string]entry{}, map[groupKey]*group{}, map[string][]*group{}}
	for _, e := range entries {
		if e.content != dataContent {
			if err := r.addDeletes(&index, e); err != nil {
				return nil, fmt.Errorf("%s: %w", e.path, err)
			}
		}
	}
	var files []table.File
	for _, e := range entries {
		if e.content == dataContent {
			files = append(files, table.File{
				Path: e.path, Size: e.size, Partition: e.partition, Sequence: e.sequence, Deletes: index.of(e), Bounds: e.bounds,
			})
		}
	}
	return files, nil
}

func (r *reader) addDeletes(index *deleteIndex, e entry) error {
	key := groupKey{scope: e.scope}
	switch _, hasVector := index.vectors[e.target]; {
	case e.vector != nil && hasVector:
		return fmt.Errorf("%s has a second deletion vector here", e.target)
	case e.vector != nil:
		index.vectors[e.target] = e
		return nil
	case e.target != "":
		key = groupKey{target: e.target}
	case e.content == equalityContent && len(e.compared) == 0:
		return errors.New("it names no fields to compare")
	case e.content == equalityContent:
		slices.Sort(e.compared)
		e.compared = slices.Compact(e.compared)
		key.compared = fmt.Sprint(e.compared)
	}
	g := index.groups[key]
	if g == nil {
		g = &group{deletes: &table.Deletes{}}
		if g.deletes.Load = g.positionLoader(r.metadata.Location); e.content == equalityContent {
			schema, err := r.schemas.keyed(e.compared)
			if err != nil {
				return err
			}
			g.deletes.Load = g.equalityLoader(schema)
			index.equalities[e.scope] = append(index.equalities[e.scope], g)
		}
		index.groups[key] = g
	}
	g.entries, g.deletes.Paths, g.newest = append(g.entries, e), append(g.deletes.Paths, e.path), max(g.newest, e.sequence)
	return nil
}

// of follows the specification's rules for scan planning.
func (index *deleteIndex) of(data entry) (deletes []*table.Deletes) {
	add := func(g *group, oldest int64) {
		if g != nil && g.newest >= oldest {
			deletes = append(deletes, g.deletes)
		}
	}
	// A vector holds all the earlier position deletes of its file.
	if v, ok := index.vectors[data.path]; ok && v.sequence >= data.sequence {
		deletes = append(deletes, v.vector)
	} else {
		add(index.groups[groupKey{target: data.path}], data.sequence)
		add(index.groups[groupKey{scope: data.scope}], data.sequence)
	}
	// Equality deletes spare the rows of their own commit. Those of no partition apply to all.
	for _, scope := range slices.Compact([]string{"", data.scope}) {
		for _, g := range index.equalities[scope] {
			add(g, data.sequence+1)
		}
	}
	return deletes
}

type loader = func(context.Context, *table.Folder) (table.Marker, error)

// positions is what one delete file says about one data file.
type positions struct {
	sequence int64
	rows     *roaring64.Bitmap
}

func (g *group) positionLoader(root string) loader {
	return func(ctx context.Context, folder *table.Folder) (table.Marker, error) {
		read := func(ctx context.Context, e entry) (map[string]positions, error) { return readPositions(ctx, folder, e) }
		all := map[string][]positions{}
		err := table.ReadAll(ctx, g.entries, read, func(more map[string]positions) error {
			for location, p := range more {
				// A live data file is always below the table's location.
				if name, err := relative(root, location); err == nil {
					all[name] = append(all[name], p)
				}
			}
			return nil
		})
		return func(file *table.File, _ table.EachRow, deleted *roaring64.Bitmap) error {
			for _, p := range all[file.Path] {
				if p.sequence >= file.Sequence {
					deleted.Or(p.rows)
				}
			}
			return nil
		}, err
	}
}

func readPositions(ctx context.Context, folder *table.Folder, e entry) (map[string]positions, error) {
	schema, all := field(0, "", field(pathID, "file_path"), field(positionID, "pos")), map[string]positions{}
	return all, folder.Decode(ctx, e.path, func(records table.Records) error {
		return records.Each(schema, func(row adapt.Cell) error {
			location, position := row.Field(0).Bytes(), row.Field(1)
			if len(location) == 0 || position.Null() || position.Int() < 0 {
				return errors.New("a row names no data file, or no position")
			}
			p, ok := all[string(location)]
			if !ok {
				if len(all) >= table.MaxFiles {
					return table.ErrTooManyFiles
				}
				p = positions{e.sequence, roaring64.New()}
				all[string(location)] = p
			}
			p.rows.Add(uint64(position.Int()))
			return nil
		})
	})
}

var errTooManyKeys = fmt.Errorf("its equality deletes name over %d rows; compact the table: %w", maxKeys, syscall.E2BIG)

func (g *group) equalityLoader(schema *adapt.Column) loader {
	return func(ctx context.Context, folder *table.Folder) (table.Marker, error) {
		read := func(ctx context.Context, e entry) (keys, error) { return readKeys(ctx, folder, e, schema) }
		all := keys{}
		err := table.ReadAll(ctx, g.entries, read, func(more keys) error {
			for key, sequence := range more {
				all[key] = max(all[key], sequence)
			}
			if len(all) > maxKeys {
				return errTooManyKeys
			}
			return nil
		})
		return func(file *table.File, eachRow table.EachRow, deleted *roaring64.Bitmap) error {
			var key []byte
			position := uint64(0)
			return eachRow(schema, func(row adapt.Cell) error {
				if key = appendKey(key[:0], row); all[string(key)] > file.Sequence {
					deleted.Add(position)
				}
				position++
				return nil
			})
		}, err
	}
}

// keys holds, for the compared values of each deleted row, the sequence number of the last delete.
type keys map[string]int64

func readKeys(ctx context.Context, folder *table.Folder, e entry, schema *adapt.Column) (keys, error) {
	var key []byte
	all := keys{}
	return all, folder.Decode(ctx, e.path, func(records table.Records) error {
		for _, c := range schema.Children {
			if !records.Has(c.ID) {
				return fmt.Errorf("it lacks column %q, which it is said to compare", c.Name)
			}
		}
		return records.Each(schema, func(row adapt.Cell) error {
			key = appendKey(key[:0], row)
			if all[string(key)] = e.sequence; len(all) > maxKeys {
				return errTooManyKeys
			}
			return nil
		})
	})
}

// appendKey takes a row of a schema from keyed. A field of a null struct counts as null.
func appendKey(dst []byte, row adapt.Cell) []byte {
	for i := range row.Fields() {
		value := row.Field(i)
		for value.Fields() == 1 {
			value = value.Field(0)
		}
		dst = value.AppendKey(dst)
	}
	return dst
}
