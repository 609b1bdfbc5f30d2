package dataset

import (
	"slices"

	"tuskfs/decoders/rename"
	"tuskfs/vfs/dataset/snapshot"
)

// unifyKeys gives partition keys that differ only in letter case their first spelling, as columns get it.
func unifyKeys(parts []snapshot.Part) {
	var spellings rename.Spellings
	for _, part := range parts {
		if len(part.Partitions) > 0 {
			spellings.Add(rename.Columns{Names: appendKeys(nil, part.Partitions)})
		}
	}
	for i := range parts {
		for k, partition := range parts[i].Partitions {
			if key := spellings.Spell(partition.Key); key != partition.Key {
				parts[i].Partitions = slices.Clone(parts[i].Partitions) // A folder's parts share them.
				parts[i].Partitions[k].Key = key
			}
		}
	}
}
