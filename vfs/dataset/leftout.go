package dataset

import (
	"path"
	"slices"
	"strings"

	"tuskfs/store"
	"tuskfs/vfs/view/name"
)

// withoutExtras returns a folder's entries, which are sorted by name, less those that are no data.
func withoutExtras(infos []store.Info) []store.Info {
	has := func(file string) bool {
		_, found := slices.BinarySearchFunc(infos, file, func(i store.Info, n string) int { return strings.Compare(i.Name, n) })
		return found
	}
	hasTFRecords := slices.ContainsFunc(infos, func(i store.Info) bool { return strings.Contains(i.Name, ".tfrecord") })
	return slices.DeleteFunc(slices.Clone(infos), func(info store.Info) bool {
		switch file := info.Name; {
		case name.Hidden(file, info.Mode.IsDir()):
			return true
		case info.Mode.IsDir():
			return false
		case strings.HasSuffix(file, ".lzo.index"):
			return has(strings.TrimSuffix(file, ".index"))
		case file == "dataset_info.json", file == "features.json", strings.HasSuffix(file, ".labels.txt"):
			return hasTFRecords // TensorFlow Datasets describes them in these.
		default:
			return path.Ext(file) == "._COPYING_" // `hadoop fs -put` has not finished.
		}
	})
}
