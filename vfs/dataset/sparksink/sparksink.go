// Package sparksink reads the log in which Spark's streaming file sink names the files of its committed batches.
package sparksink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"tuskfs/store"
	"tuskfs/vfs/dataset/table"
)

const logFolder = "_spark_metadata"

// Format is the output of Spark's streaming file sink.
var Format = table.Format{
	Name:  "Spark streaming",
	Marks: func(ctx context.Context, folder table.Probe) (bool, error) { return folder.HasFolder(ctx, logFolder) },
	Read:  read,
}

// An entry is a line of the log.
type entry struct {
	URL    string `json:"path"`
	Size   int64  `json:"size"`
	Action string `json:"action"`
}

func read(ctx context.Context, folder *table.Folder, query table.Query) (*table.Table, error) {
	if query.Version != "" && query.Version != table.Latest {
		return nil, errors.New("it keeps no versions for @version to choose from")
	}
	listing, err := folder.List(ctx, logFolder)
	if err != nil {
		return nil, err
	}
	names, last, err := batchFiles(listing)
	if err != nil {
		return nil, err
	}
	sizes, err := replay(ctx, folder, names)
	if err != nil {
		return nil, err
	}
	t := &table.Table{Version: last}
	for url, size := range sizes {
		absolute, _ := table.Absolute(url)
		name, err := folder.Locate(ctx, table.Unescape(absolute), size)
		if err != nil {
			return nil, err
		}
		t.Files = append(t.Files, table.File{Path: name, Size: size})
	}
	return t, nil
}

// batchFiles returns the last batch's number, and the files that add up to it. A compact file has all batches
// up to its own.
func batchFiles(listing []store.Info) (names []string, last int64, err error) {
	const compact = ".compact"
	batches := map[int64]string{}
	last = -1
	for _, info := range listing {
		if batch, err := strconv.ParseUint(strings.TrimSuffix(info.Name, compact), 10, 63); err == nil {
			batches[int64(batch)], last = info.Name, max(last, int64(batch))
		}
	}
	for batch := last; batch >= 0; batch-- {
		name, ok := batches[batch]
		if !ok {
			return nil, 0, fmt.Errorf("%s has no file for batch %d", logFolder, batch)
		}
		if names = append(names, path.Join(logFolder, name)); strings.HasSuffix(name, compact) {
			break
		}
	}
	slices.Reverse(names)
	return names, last, nil
}

// replay returns the size of each live file, by its URL.
func replay(ctx context.Context, folder *table.Folder, names []string) (map[string]int64, error) {
	readFile := func(ctx context.Context, name string) (entries []entry, err error) {
		err = folder.Parse(ctx, name, func(data []byte) error {
			entries, err = parse(data)
			return err
		})
		return entries, err
	}
	sizes := map[string]int64{}
	return sizes, table.ReadAll(ctx, names, readFile, func(entries []entry) error {
		for _, e := range entries {
			if sizes[e.URL] = e.Size; e.Action == "delete" {
				delete(sizes, e.URL)
			}
		}
		if len(sizes) > table.MaxFiles {
			return table.ErrTooManyFiles
		}
		return nil
	})
}

func parse(data []byte) (entries []entry, err error) {
	version, lines, _ := bytes.Cut(data, []byte("\n"))
	if version = bytes.TrimSpace(version); string(version) != "v1" {
		return nil, table.Lacking("version %.20q of the log", version)
	}
	for line := range bytes.Lines(bytes.TrimSpace(lines)) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, err
		}
		if e.Action != "add" && e.Action != "delete" {
			return nil, table.Lacking("the action %.20q", e.Action)
		}
		entries = append(entries, e)
	}
	return entries, nil
}
