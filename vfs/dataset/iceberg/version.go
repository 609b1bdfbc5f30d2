package iceberg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tuskfs/vfs/dataset/table"
)

const hintFile = "version-hint.text"

// metadataName matches v3.metadata.json, which a rename commits, and 00003-UUID.metadata.json, which a catalog does.
var metadataName = regexp.MustCompile(`^(?:v(\d{1,18})|(\d{1,18})-.*?)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// versions holds the names of the metadata files by their numbers.
type versions map[int64][]string

// findMetadata returns the path and the number of a version's metadata file.
func findMetadata(ctx context.Context, folder *table.Folder, version string) (string, int64, error) {
	entries, err := folder.List(ctx, metadataFolder)
	if err != nil {
		return "", 0, err
	}
	all, hasHint, awaitsHint := versions{}, false, false
	for _, info := range entries {
		if number, ok := numberOf(info.Name); ok {
			all[number] = append(all[number], info.Name)
		}
		hasHint = hasHint || info.Name == hintFile
		// A commit deletes the old hint before it renames the new one.
		awaitsHint = awaitsHint || strings.HasSuffix(info.Name, "-version-hint.temp")
	}
	if len(all) == 0 {
		return "", 0, errors.New("it has no metadata file")
	}
	newest := slices.Max(slices.Collect(maps.Keys(all)))
	switch {
	case version == "" && hasHint:
		return all.followHint(ctx, folder)
	case version == table.Latest, version == "" && awaitsHint && all.isRenamed(newest):
		return all.only(newest)
	case version == "":
		return "", 0, fmt.Errorf("it has no %s, so only its catalog knows which version is committed; "+
			"@version=%d reads the newest that is there now, and @version=latest always does", hintFile, newest)
	}
	number, _ := strconv.ParseInt(version, 10, 64)
	if all[number] == nil {
		return "", 0, fmt.Errorf("it has no version %s; the newest is %d", version, newest)
	}
	return all.only(number)
}

func numberOf(name string) (int64, bool) {
	match := metadataName.FindStringSubmatch(name)
	if match == nil {
		return 0, false
	}
	number, err := strconv.ParseInt(match[1]+match[2], 10, 64)
	return number, err == nil
}

func (all versions) only(number int64) (string, int64, error) {
	names := all[number]
	if len(names) != 1 {
		return "", 0, fmt.Errorf("it has %d metadata files for version %d, and only its catalog knows which is "+
			"committed; put that one's name in %s", len(names), number, path.Join(metadataFolder, hintFile))
	}
	return path.Join(metadataFolder, names[0]), number, nil
}

func (all versions) isRenamed(number int64) bool {
	return len(all[number]) == 1 && all[number][0][0] == 'v'
}

// followHint returns the metadata file that the hint names by its number or its name.
func (all versions) followHint(ctx context.Context, folder *table.Folder) (string, int64, error) {
	var hint string
	err := folder.Parse(ctx, path.Join(metadataFolder, hintFile), func(data []byte) error {
		hint = strings.Trim(string(data), "\ufeff \t\r\n")
		return nil
	})
	if err != nil {
		return "", 0, err
	}
	for _, name := range []string{hint, hint + ".metadata.json"} {
		if number, ok := numberOf(name); ok && slices.Contains(all[number], name) {
			return path.Join(metadataFolder, name), number, nil
		}
	}
	number, err := strconv.ParseInt(hint, 10, 64)
	// The rename is the commit, and the hint follows it. So Iceberg's own readers look for later versions too.
	for err == nil && all.isRenamed(number+1) {
		number++
	}
	if err != nil || all[number] == nil {
		return "", 0, fmt.Errorf("%s says %.80q, which is none of its versions; @version=latest reads the newest",
			hintFile, hint)
	}
	return all.only(number)
}
