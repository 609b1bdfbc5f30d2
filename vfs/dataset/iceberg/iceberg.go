// Package iceberg reads the metadata of an Apache Iceberg table, in versions 1 to 3 of the table specification.
package iceberg

import (
	"context"
	"fmt"
	"strings"

	"tuskfs/vfs/dataset/table"
)

const metadataFolder = "metadata"

// Format is Apache Iceberg.
var Format = table.Format{Name: "Iceberg", Marks: marks, Read: read, Metadata: metadataFolder}

func marks(ctx context.Context, folder table.Probe) (bool, error) {
	return folder.Holds(ctx, metadataFolder, func(name string) bool {
		return name == hintFile || metadataName.MatchString(name)
	})
}

func read(ctx context.Context, folder *table.Folder, query table.Query) (*table.Table, error) {
	name, number, err := findMetadata(ctx, folder, query.Version)
	if err != nil {
		return nil, err
	}
	r := &reader{folder: folder, statistics: query.Statistics}
	err = folder.Parse(ctx, name, func(data []byte) (err error) {
		if r.metadata, err = parseMetadata(data); err == nil {
			r.schemas, err = newSchemas(r.metadata)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	manifests, err := r.manifests(ctx)
	if err != nil {
		return nil, err
	}
	var entries []entry
	err = table.ReadAll(ctx, manifests, r.readManifest, func(more []entry) error {
		if entries = append(entries, more...); len(entries) > table.MaxFiles {
			return table.ErrTooManyFiles
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	files, err := r.dataFiles(entries)
	return &table.Table{Version: number, Schema: r.schemas.current, Files: files}, err
}

// A reader reads the snapshot that one metadata file calls current.
type reader struct {
	folder     *table.Folder
	metadata   *metadata
	schemas    *schemas
	statistics bool
}

// relative returns the path below the table's folder of a file that lay below its stated location.
// The scheme and the host do not count, since a cluster has several names. Iceberg escapes nothing in a path.
func relative(stated, location string) (string, error) {
	name, _ := table.Absolute(location)
	root, _ := table.Absolute(stated)
	rest, ok := strings.CutPrefix(name, strings.TrimRight(root, "/")+"/")
	if !ok {
		return "", fmt.Errorf("it names %.300q, which is outside its location %.300q", location, stated)
	}
	return table.Below(strings.TrimLeft(rest, "/"))
}
