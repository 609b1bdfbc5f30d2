package dataset

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/dataset/table"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/view/name"
)

// maxParts is the most files and folders that one snapshot may cover.
const maxParts = 1_000_000

// A walk lists a folder and those below it.
type walk struct {
	Request
	*Finder
	files *files

	found snapshot.Snapshot
	keys  []string // of all partition folders seen
}

// An entry is a data file, or a folder on the way to some.
type entry struct {
	snapshot.Part
	// above holds the folders on the way, which tell when a symbolic link leads back to one.
	above []store.Version
	// table is set for a folder whose data files a table names.
	table location
}

// listAll lists level by level, several folders at a time. Partitions that @where rules out are not listed.
func (w *walk) listAll(ctx context.Context) error {
	for next := []entry{{Part: snapshot.Part{Path: w.Path}}}; len(next) > 0; {
		level := next
		list := func(ctx context.Context, i int) ([]entry, error) { return w.list(ctx, level[i]) }
		next = nil
		for entries, err := range inorder.Files(ctx, len(level), list) {
			if err != nil {
				return err
			}
			if len(entries) == 1 && entries[0].table.format != nil {
				err = w.addTable(ctx, entries[0])
			} else {
				next = w.add(next, entries)
			}
			if err != nil {
				return err
			}
			if len(w.found.Parts)+len(w.found.Uses) > maxParts {
				return fmt.Errorf("%s holds over %d files; choose a folder below it, or use @where: %w",
					w.Path, maxParts, syscall.E2BIG)
			}
		}
	}
	return nil
}

// list returns a folder's entries, or only the folder itself if a table says which its data files are.
func (w *walk) list(ctx context.Context, folder entry) ([]entry, error) {
	if folder.Info.ID != 0 && slices.Contains(folder.above, folder.Info.Version()) {
		return nil, fmt.Errorf("%s leads back to a folder above it: %w", folder.Path, syscall.ELOOP)
	}
	above := append(slices.Clip(folder.above), folder.Info.Version())
	infos, err := w.files.List(ctx, folder.Path)
	if statcache.Absent(err) && folder.Path != w.Path {
		return nil, nil // deleted since its parent was listed
	}
	if err == nil {
		folder.table, err = w.findTable(ctx, table.Probe{Files: w.files, Path: folder.Path, Entries: infos})
	}
	if folder.table.format != nil || err != nil {
		return []entry{folder}, err
	}
	var entries []entry
	for _, info := range withoutExtras(infos) {
		part := snapshot.Part{Path: path.Join(folder.Path, info.Name), Info: info, Partitions: folder.Partitions}
		if key, value, ok := name.Partition(info.Name); ok && info.Mode.IsDir() {
			part.Partitions = append(slices.Clip(part.Partitions), snapshot.Partition{Key: key, Value: value})
		}
		entries = append(entries, entry{Part: part, above: above})
	}
	return entries, nil
}

// add keeps the selected files among entries, and appends the folders that may hold more to folders.
func (w *walk) add(folders, entries []entry) []entry {
	for _, e := range entries {
		w.keys = appendKeys(w.keys, e.Partitions)
		switch {
		case !w.selects(&e.Part):
		case e.Info.Mode.IsDir():
			folders, w.found.Uses = append(folders, e), append(w.found.Uses, e.Info)
		default:
			w.found.Parts = append(w.found.Parts, e.Part)
		}
	}
	return folders
}

func appendKeys(keys []string, partitions []snapshot.Partition) []string {
	for _, partition := range partitions {
		if !slices.Contains(keys, partition.Key) {
			keys = append(keys, partition.Key)
		}
	}
	return keys
}

func (w *walk) selects(part *snapshot.Part) bool {
	isDir := part.Info.Mode.IsDir()
	for _, condition := range w.Options.Where {
		// A key in another letter case rules out no folder: one below it may have the very key.
		isKey := func(p snapshot.Partition) bool { return p.Key == condition.Key }
		if value, has := part.Value(condition.Key); has && (!isDir || slices.ContainsFunc(part.Partitions, isKey)) &&
			!condition.Holds(value) {
			return false
		}
	}
	return isDir || w.Options.Match == nil || w.Options.Match.MatchString(below(w.Path, part.Path))
}

// settlePartitions applies each @where whose key some folder has to the parts that lack it, for which it is null.
// Any other key is left for the records.
func (w *walk) settlePartitions() {
	for _, condition := range w.Options.Where {
		if slices.ContainsFunc(w.keys, func(key string) bool { return strings.EqualFold(key, condition.Key) }) {
			w.found.Partitioned = append(w.found.Partitioned, condition.Key)
			w.found.Parts = slices.DeleteFunc(w.found.Parts, func(part snapshot.Part) bool {
				value, _ := part.Value(condition.Key)
				return !condition.Holds(value)
			})
		}
	}
}
