// Package delta reads the log of a Delta Lake table, as the Delta Transaction Log Protocol describes it.
package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tuskfs/vfs/dataset/table"
)

const logFolder = "_delta_log"

// Format is Delta Lake.
var Format = table.Format{
	Name:  "Delta Lake",
	Marks: func(ctx context.Context, folder table.Probe) (bool, error) { return folder.HasFolder(ctx, logFolder) },
	Read:  read,
}

func read(ctx context.Context, folder *table.Folder, query table.Query) (*table.Table, error) {
	entries, err := folder.List(ctx, logFolder)
	if err != nil {
		return nil, err
	}
	segment, err := newLog(entries).segment(query.Version)
	if err != nil {
		return nil, err
	}
	s := &state{live: map[fileKey]*addFile{}}
	if err := s.replay(ctx, folder, segment, query.Statistics); err != nil {
		return nil, err
	}
	if s.protocol == nil || s.metadata == nil {
		return nil, errors.New("its log states no protocol, or no schema")
	}
	if err := s.protocol.check(); err != nil {
		return nil, err
	}
	schema, err := newSchema(s.metadata, s.protocol)
	if err != nil {
		return nil, err
	}
	files, err := s.files(ctx, folder, schema)
	return &table.Table{Version: segment.version, Schema: schema.root, Files: files}, err
}

// check refuses a table whose readers must do something that this one does not.
func (p *protocol) check() error {
	if p.MinReaderVersion < 1 || p.MinReaderVersion > 3 {
		return table.Lacking("reader version %d of its protocol", p.MinReaderVersion)
	}
	known := []string{
		"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck",
		"typeWidening", "typeWidening-preview", "variantType", "variantType-preview",
		"variantShredding", "variantShredding-preview",
	}
	for _, feature := range p.ReaderFeatures {
		if !slices.Contains(known, feature) {
			return table.Lacking("its feature %.80q", feature)
		}
	}
	return nil
}

// state is what the log's actions add up to.
type state struct {
	protocol *protocol
	metadata *metadata
	live     map[fileKey]*addFile
}

func (s *state) replay(ctx context.Context, folder *table.Folder, segment segment, statistics bool) error {
	var sidecars []string
	readFile := func(ctx context.Context, name string) ([]action, error) {
		return readActions(ctx, folder, name, statistics)
	}
	// A checkpoint's removes are only notes for the vacuum, and its actions are in no order.
	restore := func(actions []action) error {
		for _, a := range actions {
			if a.Remove = nil; a.Sidecar != nil {
				sidecars = append(sidecars, a.Sidecar.Path)
			}
			s.apply(a)
		}
		return s.checkSize()
	}
	if err := table.ReadAll(ctx, segment.checkpoint, readFile, restore); err != nil {
		return err
	}
	names, err := sidecarFiles(sidecars)
	if err == nil {
		err = table.ReadAll(ctx, names, readFile, restore)
	}
	if err != nil {
		return err
	}
	return table.ReadAll(ctx, segment.commits, readFile, func(actions []action) error {
		for _, a := range actions {
			s.apply(a)
		}
		return s.checkSize()
	})
}

func (s *state) checkSize() error {
	if len(s.live) > table.MaxFiles {
		return table.ErrTooManyFiles
	}
	return nil
}

func (s *state) apply(a action) {
	switch {
	case a.Add != nil:
		s.live[a.Add.key()] = a.Add
	case a.Remove != nil:
		delete(s.live, a.Remove.key())
	case a.Protocol != nil:
		s.protocol = a.Protocol
	case a.Metadata != nil:
		s.metadata = a.Metadata
	}
}

func (s *state) files(ctx context.Context, folder *table.Folder, schema *schema) ([]table.File, error) {
	files, seen := make([]table.File, 0, len(s.live)), make(map[string]bool, len(s.live))
	for _, add := range s.live {
		name, err := locate(ctx, folder, add.Path, add.Size)
		if err != nil {
			return nil, err
		}
		if seen[name] {
			return nil, fmt.Errorf("its log has %s twice among the live files", name)
		}
		seen[name] = true
		file := table.File{Path: name, Size: add.Size, Bounds: schema.bounds(add.Statistics)}
		if file.Partition, err = schema.partition(add.PartitionValues); err == nil && add.Vector != nil {
			file.Deletes = make([]*table.Deletes, 1)
			file.Deletes[0], err = add.Vector.deletes(ctx, folder)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		files = append(files, file)
	}
	return files, nil
}
