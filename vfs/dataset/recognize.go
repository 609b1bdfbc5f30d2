package dataset

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"tuskfs/vfs/dataset/delta"
	"tuskfs/vfs/dataset/iceberg"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/dataset/sparksink"
	"tuskfs/vfs/dataset/table"
	"tuskfs/vfs/dataset/unread"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/name"
)

// formats is in the order of testing. A table can keep another format's metadata beside its own, for other readers,
// and that may be out of date. So the formats that others are derived from come first.
var formats = []*table.Format{
	&unread.Hudi, &unread.Paimon, &delta.Format, &iceberg.Format, &sparksink.Format, &unread.HiveACID,
}

// A location is where a table is kept, and in which format. The zero location stands for no table.
type location struct {
	format *table.Format
	root   string
}

// recognize returns the table that a folder holds.
func recognize(ctx context.Context, folder table.Probe) (location, error) {
	for _, format := range formats {
		marks, err := format.Marks(ctx, folder)
		// A folder beside the way, such as somebody's private "metadata", is no reason to refuse a reader.
		if errors.Is(err, fs.ErrPermission) && folder.Toward != "" && folder.Toward != "data" {
			continue
		}
		if marks || err != nil {
			return location{format, folder.Path}, err
		}
	}
	return location{}, nil
}

// tableAbove returns the nearest table that has a folder among its data folders. If there is none, it tells whether
// one above "/" could.
func tableAbove(ctx context.Context, files snapshot.Files, dir string) (at location, goesOn bool, err error) {
	var above []table.Probe
	// What is hidden, such as a table's log, is no part of the dataset around it.
	for ; dir != "/" && !name.Hidden(path.Base(dir), true); dir = path.Dir(dir) {
		above = append(above, table.Probe{Files: files, Path: path.Dir(dir), Toward: path.Base(dir)})
	}
	probe := func(ctx context.Context, i int) (location, error) { return recognize(ctx, above[i]) }
	i := 0
	for at, err := range inorder.Files(ctx, len(above), probe) {
		switch {
		case err != nil || at.format != nil && at.format.Metadata == above[i].Toward:
			return location{}, false, err
		case at.format != nil:
			return at, false, nil
		}
		i++
	}
	return location{}, dir == "/", nil
}

// below returns a path relative to a folder above it.
func below(dir, file string) string { return strings.TrimPrefix(strings.TrimPrefix(file, dir), "/") }
