package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/table"
)

// An action is a line of a commit or a row of a checkpoint. At most one field is set.
type action struct {
	Add      *addFile  `json:"add"`
	Remove   *fileRef  `json:"remove"`
	Protocol *protocol `json:"protocol"`
	Metadata *metadata `json:"metaData"`
	Sidecar  *fileRef  `json:"sidecar"`
}

type fileRef struct {
	// Path is a URL, most often a relative one.
	Path   string  `json:"path"`
	Vector *vector `json:"deletionVector"`
}

type addFile struct {
	fileRef
	Size int64 `json:"size"`
	// PartitionValues has the empty string for null.
	PartitionValues map[string]string `json:"partitionValues"`
	// Statistics is JSON.
	Statistics string `json:"stats"`
}

type protocol struct {
	MinReaderVersion int64    `json:"minReaderVersion"`
	ReaderFeatures   []string `json:"readerFeatures"`
}

type metadata struct {
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
}

// A fileKey tells which add a remove takes back.
type fileKey struct {
	path, vector string
}

func (f *fileRef) key() fileKey {
	key := fileKey{path: table.Unescape(f.Path)}
	// Spark has spelt one absolute path both with and without its file system.
	if absolute, ok := table.Absolute(f.Path); ok {
		key.path = table.Unescape(absolute)
	}
	if v := f.Vector; v != nil {
		key.vector = fmt.Sprint(v.Storage, v.PathOrBytes, "@", v.Offset)
	}
	return key
}

// locate returns the path below the table's folder for a URL in its log.
func locate(ctx context.Context, folder *table.Folder, url string, size int64) (string, error) {
	if absolute, ok := table.Absolute(url); ok {
		return folder.Locate(ctx, table.Unescape(absolute), size)
	}
	return table.Below(table.Unescape(url))
}

// readActions keeps the statistics of files only if it is asked to.
func readActions(ctx context.Context, folder *table.Folder, name string, statistics bool) (actions []action, err error) {
	if path.Ext(name) == ".json" {
		err = folder.Parse(ctx, name, func(data []byte) error {
			actions, err = parseActions(data, statistics)
			return err
		})
		return actions, err
	}
	err = folder.Decode(ctx, name, func(records table.Records) error {
		return records.Each(checkpointSchema(), func(row adapt.Cell) error {
			if a := actionOf(row, statistics); a != (action{}) {
				actions = append(actions, a)
			}
			if len(actions) > table.MaxFiles {
				return table.ErrTooManyFiles
			}
			return nil
		})
	})
	return actions, err
}

func parseActions(data []byte, statistics bool) (actions []action, err error) {
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var a action
		if err := json.Unmarshal(line, &a); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if a.Add != nil && !statistics {
			a.Add.Statistics = ""
		}
		if a != (action{}) {
			actions = append(actions, a)
		}
	}
	return actions, nil
}

// checkpointSchema has the columns that a reader needs, each as it is stored.
func checkpointSchema() *adapt.Column {
	var columns []*adapt.Column
	for name := range strings.FieldsSeq("add protocol metaData sidecar") {
		columns = append(columns, adapt.Leaf(record.Type{Kind: record.Any}).Named(name))
	}
	return adapt.Nested(record.Struct, columns...)
}

func actionOf(row adapt.Cell, statistics bool) (a action) {
	if add := row.Get("add"); !add.Null() {
		a.Add = &addFile{Size: add.Get("size").Int(), PartitionValues: stringMap(add.Get("partitionValues"))}
		if a.Add.Path = add.Get("path").String(); statistics {
			a.Add.Statistics = add.Get("stats").String()
		}
		if v := add.Get("deletionVector"); !v.Null() {
			a.Add.Vector = &vector{
				Storage: v.Get("storageType").String(), PathOrBytes: v.Get("pathOrInlineDv").String(),
				Offset: v.Get("offset").Int(), Size: v.Get("sizeInBytes").Int(), Rows: v.Get("cardinality").Int(),
			}
		}
	}
	if p := row.Get("protocol"); !p.Null() {
		a.Protocol = &protocol{p.Get("minReaderVersion").Int(), stringList(p.Get("readerFeatures"))}
	}
	if m := row.Get("metaData"); !m.Null() {
		a.Metadata = &metadata{
			Schema: m.Get("schemaString").String(), PartitionColumns: stringList(m.Get("partitionColumns")),
			Configuration: stringMap(m.Get("configuration")),
		}
		a.Metadata.Format.Provider = m.Get("format").Get("provider").String()
	}
	if sidecar := row.Get("sidecar"); !sidecar.Null() {
		a.Sidecar = &fileRef{Path: sidecar.Get("path").String()}
	}
	return a
}

func stringMap(c adapt.Cell) (m map[string]string) {
	for key, value := range c.Entries() {
		if m == nil {
			m = map[string]string{}
		}
		m[key.String()] = value.String()
	}
	return m
}

func stringList(c adapt.Cell) (list []string) {
	for element := range c.Entries() {
		list = append(list, element.String())
	}
	return list
}
