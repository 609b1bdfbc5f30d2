package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"tuskfs/decoders/codec"
	"tuskfs/vfs/dataset/table"
)

// metadata is what a reader needs of a metadata file.
type metadata struct {
	FormatVersion int               `json:"format-version"`
	Location      string            `json:"location"`
	Properties    map[string]string `json:"properties"`

	Schemas         []object `json:"schemas"`
	CurrentSchemaID int64    `json:"current-schema-id"`
	Specs           []spec   `json:"partition-specs"`
	// Version 1 may have only these.
	Schema object           `json:"schema"`
	Spec   []partitionField `json:"partition-spec"`

	Snapshots         []snapshot `json:"snapshots"`
	CurrentSnapshotID *int64     `json:"current-snapshot-id"`
}

// A spec is one way in which the table has been partitioned.
type spec struct {
	ID     int64            `json:"spec-id"`
	Fields []partitionField `json:"fields"`
}

type partitionField struct {
	SourceID  int32  `json:"source-id"`
	Transform string `json:"transform"`
}

type snapshot struct {
	ID           int64  `json:"snapshot-id"`
	ManifestList string `json:"manifest-list"`
	// Manifests stands in for the list in version 1.
	Manifests []string `json:"manifests"`
	KeyID     string   `json:"key-id"`
}

func parseMetadata(data []byte) (*metadata, error) {
	if c, ok := codec.Detect("", data[:min(len(data), codec.HeadSize)]); ok && c == codec.Gzip {
		var err error
		if data, err = c.Decode(nil, data, table.MaxBytes); err != nil {
			return nil, err
		}
	}
	m := &metadata{}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.UseNumber()
	err := decoder.Decode(m)
	switch {
	case m.FormatVersion > 3:
		return nil, table.Lacking("format version %d", m.FormatVersion)
	case err != nil:
		return nil, err
	case m.FormatVersion < 1 || m.Location == "":
		return nil, errors.New("it states no format version, or no location")
	}
	if m.Specs == nil {
		m.Specs = []spec{{Fields: m.Spec}}
	}
	return m, nil
}

// current returns the current snapshot, or nil if nothing was ever written.
func (m *metadata) current() (*snapshot, error) {
	if m.CurrentSnapshotID == nil || *m.CurrentSnapshotID == -1 {
		return nil, nil
	}
	for i := range m.Snapshots {
		if m.Snapshots[i].ID == *m.CurrentSnapshotID {
			return &m.Snapshots[i], nil
		}
	}
	return nil, fmt.Errorf("its current snapshot %d is not among its snapshots", *m.CurrentSnapshotID)
}

func (m *metadata) spec(id int64) (*spec, error) {
	for i := range m.Specs {
		if m.Specs[i].ID == id {
			return &m.Specs[i], nil
		}
	}
	return nil, fmt.Errorf("the table has no partition spec %d", id)
}

func (s *spec) isPartitioned() bool {
	for _, field := range s.Fields {
		if field.Transform != "void" {
			return true
		}
	}
	return false
}
