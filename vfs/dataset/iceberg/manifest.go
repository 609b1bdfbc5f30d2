package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"tuskfs/decoders/record"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/table"
)

// A manifest is a file that lists data files or delete files.
type manifest struct {
	path string
	// specID is unknownSpec if there is no manifest list.
	specID int64
	// sequence is that of the commit that added the manifest.
	sequence int64
}

const unknownSpec = -1

// What a file holds.
const (
	dataContent = iota
	positionContent
	equalityContent
)

// An entry is a live data file or delete file.
type entry struct {
	path     string
	size     int64
	content  int64
	sequence int64
	// scope is equal for the files of one partition of one spec, and empty for those of no partition.
	scope string
	// partition is set for a data file that has values for some columns.
	partition *table.Partition
	bounds    table.Bounds

	// target is the data file of position deletes that all have one.
	target string
	// vector is set for a deletion vector.
	vector *table.Deletes
	// compared holds the field ids of equality deletes.
	compared []int32
}

// field returns a column of Iceberg's own files. A nil list of children takes the value as it is stored.
func field(id int32, name string, children ...*adapt.Column) *adapt.Column {
	c := adapt.Leaf(record.Type{Kind: record.Any})
	if children != nil {
		c = adapt.Nested(record.Struct, children...)
	}
	c.ID = id
	return c.Named(name)
}

var errEncrypted = table.Lacking("its encrypted files")

func (r *reader) manifests(ctx context.Context) (list []manifest, err error) {
	current, err := r.metadata.current()
	if current == nil {
		return nil, err
	}
	seen := map[string]bool{}
	add := func(location string, specID, sequence int64) error {
		name, err := relative(r.metadata.Location, location)
		switch {
		case err != nil:
			return err
		case seen[name]:
			return fmt.Errorf("it names the manifest %s twice", name)
		case len(list) >= table.MaxFiles:
			return table.ErrTooManyFiles
		}
		seen[name], list = true, append(list, manifest{name, specID, sequence})
		return nil
	}
	switch {
	case current.KeyID != "":
		return nil, errEncrypted
	case current.ManifestList != "":
		err = r.readList(ctx, current.ManifestList, add)
	case current.Manifests == nil:
		err = errors.New("its current snapshot has no manifests")
	}
	for i := 0; i < len(current.Manifests) && err == nil && current.ManifestList == ""; i++ {
		err = add(current.Manifests[i], unknownSpec, 0)
	}
	return list, err
}

func (r *reader) readList(ctx context.Context, location string, add func(string, int64, int64) error) error {
	name, err := relative(r.metadata.Location, location)
	if err != nil {
		return err
	}
	schema := field(0, "", field(500, "manifest_path"), field(502, "partition_spec_id"),
		field(515, "sequence_number"), field(519, "key_metadata"))
	return r.folder.Decode(ctx, name, func(records table.Records) error {
		return records.Each(schema, func(row adapt.Cell) error {
			if len(row.Get("key_metadata").Bytes()) > 0 {
				return errEncrypted
			}
			return add(row.Get("manifest_path").String(), row.Get("partition_spec_id").Int(), row.Get("sequence_number").Int())
		})
	})
}

func entrySchema() *adapt.Column {
	return field(0, "", field(0, "status"), field(3, "sequence_number"), field(2, "data_file",
		field(134, "content"), field(100, "file_path"), field(101, "file_format"), field(102, "partition"),
		field(103, "record_count"), field(104, "file_size_in_bytes"),
		field(125, "lower_bounds"), field(128, "upper_bounds"), field(131, "key_metadata"),
		field(135, "equality_ids"), field(143, "referenced_data_file"), field(144, "content_offset"),
		field(145, "content_size_in_bytes")))
}

func (r *reader) readManifest(ctx context.Context, m manifest) (entries []entry, err error) {
	err = r.folder.Decode(ctx, m.path, func(records table.Records) error {
		if m.specID == unknownSpec {
			m.specID, _ = strconv.ParseInt(records.Metadata("partition-spec-id"), 10, 64)
		}
		spec, err := r.metadata.spec(m.specID)
		if err != nil {
			return err
		}
		partitions := map[string]*table.Partition{}
		return records.Each(entrySchema(), func(row adapt.Cell) error {
			const deleted = 2
			if row.Get("status").Int() == deleted {
				return nil
			}
			e, err := r.entryOf(row.Get("data_file"), spec, partitions)
			if e.sequence = m.sequence; !row.Get("sequence_number").Null() {
				e.sequence = row.Get("sequence_number").Int()
			}
			if entries = append(entries, e); len(entries) > table.MaxFiles {
				return table.ErrTooManyFiles
			}
			return err
		})
	})
	return entries, err
}

func (r *reader) entryOf(file adapt.Cell, spec *spec, partitions map[string]*table.Partition) (e entry, err error) {
	if e.path, err = relative(r.metadata.Location, file.Get("file_path").String()); err != nil {
		return e, err
	}
	values := file.Get("partition")
	switch {
	case len(file.Get("key_metadata").Bytes()) > 0:
		return e, errEncrypted
	case values.Fields() != len(spec.Fields):
		return e, fmt.Errorf("%s has %d partition values, and its spec %d", e.path, values.Fields(), len(spec.Fields))
	case spec.isPartitioned():
		e.scope = string(values.AppendKey(binary.AppendVarint(nil, spec.ID)))
	}
	switch e.content = file.Get("content").Int(); e.content {
	case dataContent:
		var ok bool
		if e.size = file.Get("file_size_in_bytes").Int(); r.statistics {
			e.bounds = boundsOf(file)
		}
		if e.partition, ok = partitions[e.scope]; !ok {
			e.partition, err = r.identityValues(spec, values)
			partitions[e.scope] = e.partition
		}
	case positionContent:
		err = r.describePositions(&e, file)
	case equalityContent:
		for id := range file.Get("equality_ids").Entries() {
			e.compared = append(e.compared, int32(id.Int()))
		}
	default:
		err = table.Lacking("files of content type %d", e.content)
	}
	return e, err
}

// identityValues returns the partition values that are those of columns, or nil if none is.
func (r *reader) identityValues(spec *spec, values adapt.Cell) (p *table.Partition, err error) {
	for i, field := range spec.Fields {
		if c := r.schemas.fields[field.SourceID]; c != nil && field.Transform == "identity" {
			if p == nil {
				p = &table.Partition{Values: adapt.Constants{}}
			}
			if p.Values[c], err = values.Field(i).As(c); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// describePositions finds out whether position deletes are those of one data file, and whether they are a vector.
func (r *reader) describePositions(e *entry, file adapt.Cell) (err error) {
	target := file.Get("referenced_data_file").Bytes()
	if least := bound(file.Get("lower_bounds"), pathID); target == nil &&
		bytes.Equal(least, bound(file.Get("upper_bounds"), pathID)) {
		target = least
	}
	if len(target) > 0 {
		if e.target, err = relative(r.metadata.Location, string(target)); err != nil {
			return err
		}
	}
	if bytes.EqualFold(file.Get("file_format").Bytes(), []byte("puffin")) {
		if e.target == "" {
			return fmt.Errorf("a deletion vector in %s names no data file", e.path)
		}
		size := file.Get("content_size_in_bytes").Int() - table.VectorFraming
		e.vector = table.StoredVector(e.path, file.Get("content_offset").Int(), size, file.Get("record_count").Int())
	}
	return nil
}

// bound returns a field's value in the list of pairs that holds a file's least or greatest values, or nil.
func bound(pairs adapt.Cell, id int32) []byte {
	for pair := range pairs.Entries() {
		if pair.Field(0).Int() == int64(id) {
			return pair.Field(1).Bytes()
		}
	}
	return nil
}
