package dataset

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/dataset/table"
	"tuskfs/vfs/view/name"
)

const filesHint = " (@files joins the files as they are stored)"

// findTable returns the table that a folder of the walk holds or, for the first, lies in.
func (w *walk) findTable(ctx context.Context, folder table.Probe) (location, error) {
	if w.Options.Files {
		return location{}, nil
	}
	at, err := recognize(ctx, folder)
	if at.format != nil || err != nil || folder.Path != w.Path {
		return at, err
	}
	at, goesOn, err := tableAbove(ctx, filesAbove{w.files}, w.Path)
	if goesOn {
		err = w.Root.check(ctx)
	}
	return at, err
}

// addTable adds the selected live files that a table has under a folder of the walk.
func (w *walk) addTable(ctx context.Context, dir entry) error {
	err := w.readTable(ctx, dir)
	if _, misnamed := errors.AsType[*name.Error](err); err == nil || misnamed {
		return err
	}
	return fmt.Errorf("the %s table %s: %w%s", dir.table.format.Name, dir.table.root, err, filesHint)
}

func (w *walk) readTable(ctx context.Context, dir entry) error {
	at := dir.table
	if w.Options.Version != "" && dir.Path != w.Path {
		return name.Errorf("@version applies to one table; use it in %s", at.root)
	}
	folder := table.NewFolder(w.files, at.root)
	t, err := w.tables.Read(ctx, at.format, folder, table.Query{Version: w.Options.Version, Statistics: len(w.Options.Where) > 0})
	if err != nil {
		return err
	}
	files := t.Under(below(at.root, dir.Path))
	if _, _, isPartition := name.Partition(path.Base(dir.Path)); len(files) == 0 && dir.Path != at.root && !isPartition {
		return fmt.Errorf("none of its live files is in %s", dir.Path)
	}
	parts, err := t.Parts(ctx, folder, w.selectFiles(t, files, dir))
	if err != nil {
		return err
	}
	described := t.Describe(at.format, folder, dir.Path)
	for i := range parts {
		parts[i].Table, parts[i].Partitions = described, dir.partitionsOf(t, parts[i].Path)
	}
	if dir.Path == w.Path {
		w.found.Table = described
	}
	w.found.Parts, w.found.Uses = append(w.found.Parts, parts...), append(w.found.Uses, folder.Uses()...)
	return nil
}

// partitionsOf returns the partition folders on the way to a table's file. Those in a table with a schema of its
// own mean nothing.
func (dir *entry) partitionsOf(t *table.Table, file string) []snapshot.Partition {
	partitions := slices.Clip(dir.Partitions)
	if t.Schema == nil {
		for folder := range strings.SplitSeq(path.Dir(below(dir.Path, file)), "/") {
			if key, value, ok := name.Partition(folder); ok {
				partitions = append(partitions, snapshot.Partition{Key: key, Value: value})
			}
		}
	}
	return partitions
}

// selectFiles leaves out the files that @match or @where rule out.
func (w *walk) selectFiles(t *table.Table, files []table.File, dir entry) (selected []*table.File) {
	var tests []func(*table.File) bool
	for _, condition := range w.Options.Where {
		// The partitions above the table have been tested, and @names gives the columns other names.
		if _, isAbove := dir.Value(condition.Key); t.Schema != nil && !isAbove && w.Options.Text.Names == nil {
			tests = append(tests, t.Admits(condition))
		}
	}
	for i := range files {
		part := snapshot.Part{Path: path.Join(dir.table.root, files[i].Path)}
		part.Partitions = dir.partitionsOf(t, part.Path)
		w.keys = appendKeys(w.keys, part.Partitions)
		rulesOut := func(admits func(*table.File) bool) bool { return !admits(&files[i]) }
		if w.selects(&part) && !slices.ContainsFunc(tests, rulesOut) {
			selected = append(selected, &files[i])
		}
	}
	return selected
}
