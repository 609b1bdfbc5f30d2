// Package unread knows the table formats that tuskfs does not read, so that their files are not taken for their rows.
package unread

import (
	"context"
	"path"
	"regexp"
	"strings"

	"tuskfs/vfs/dataset/table"
)

// The formats. Reading any of them gives an error.
var (
	HiveACID = refused("Hive ACID", marksACID)
	Hudi     = refused("Hudi", marksHudi)
	Paimon   = refused("Paimon", marksPaimon)
)

func refused(name string, marks func(context.Context, table.Probe) (bool, error)) table.Format {
	read := func(context.Context, *table.Folder, table.Query) (*table.Table, error) {
		return nil, table.Lacking("this table format")
	}
	return table.Format{Name: name, Marks: marks, Read: read}
}

// acidFolder matches the folder of some transactions. Hive pads their numbers to seven digits.
var acidFolder = regexp.MustCompile(`^(?:base|(?:delete_)?delta_\d{7,})_(\d{7,})(?:_\d{4,})?(?:_v\d+)?$`)

// marksACID goes by the folders of transactions, because the table's own folder need have no other mark.
func marksACID(_ context.Context, folder table.Probe) (bool, error) {
	match := acidFolder.FindStringSubmatch(path.Base(folder.Path))
	if match == nil || len(match[1]) == 7 {
		return match != nil, nil
	}
	// A longer number may be a date, as in base_20240131.
	for _, info := range folder.Entries {
		if info.Name == "_orc_acid_version" || strings.HasPrefix(info.Name, "bucket_") {
			return true, nil
		}
	}
	return false, nil
}

func marksHudi(ctx context.Context, folder table.Probe) (bool, error) {
	// A partition has a mark of its own, which matters when the mount does not reach up to the table.
	for _, info := range folder.Entries {
		if strings.HasPrefix(info.Name, ".hoodie_partition_metadata") {
			return true, nil
		}
	}
	return folder.HasFolder(ctx, ".hoodie")
}

var (
	paimonSchema   = regexp.MustCompile(`^schema-\d+$`)
	paimonSnapshot = regexp.MustCompile(`^snapshot-\d+$`)
)

func marksPaimon(ctx context.Context, folder table.Probe) (bool, error) {
	if way := folder.Toward; way != "" && !strings.HasPrefix(way, "bucket-") && !strings.Contains(way, "=") {
		return false, nil
	}
	if has, err := folder.Holds(ctx, "snapshot", paimonSnapshot.MatchString); has || err != nil {
		return has, err
	}
	return folder.Holds(ctx, "schema", paimonSchema.MatchString)
}
