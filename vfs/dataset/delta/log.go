package delta

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"tuskfs/store"
	"tuskfs/vfs/dataset/table"
)

var (
	commitName = regexp.MustCompile(`^(\d{20})\.json$`)
	// checkpointName has the version, and for a checkpoint in several parts the part's number and their count.
	checkpointName = regexp.MustCompile(
		`^(\d{20})\.checkpoint(?:\.parquet|\.(\d{10})\.(\d{10})\.parquet|\.[^.]+\.(?:json|parquet))$`)
)

// A log is the commits and the complete checkpoints that a table has kept, as paths by version.
// Compacted commits are left aside: they only repeat commits that must be there too.
type log struct {
	commits     map[int64]string
	checkpoints map[int64][]string
}

// newLog takes the sorted entries of the log's folder.
func newLog(entries []store.Info) log {
	l := log{commits: map[int64]string{}, checkpoints: map[int64][]string{}}
	parts := map[[2]int64][]string{}
	for _, info := range entries {
		name := path.Join(logFolder, info.Name)
		if match := commitName.FindStringSubmatch(info.Name); match != nil {
			l.commits[number(match[1])] = name
		}
		match := checkpointName.FindStringSubmatch(info.Name)
		if match == nil || info.Size == 0 {
			continue
		}
		version, part, count := number(match[1]), number(match[2]), number(match[3])
		if match[2] == "" {
			l.checkpoints[version] = []string{name}
		} else if key := [2]int64{version, count}; part >= 1 && part <= count {
			if parts[key] = append(parts[key], name); int64(len(parts[key])) == count {
				l.checkpoints[version] = parts[key]
			}
		}
	}
	return l
}

// number reads digits. Too many give the greatest number.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// A segment is the files that add up to one version: a checkpoint's, if there is one, and the commits after it.
type segment struct {
	version             int64
	checkpoint, commits []string
}

func (l log) segment(version string) (segment, error) {
	versions := slices.AppendSeq(slices.Collect(maps.Keys(l.commits)), maps.Keys(l.checkpoints))
	if len(versions) == 0 {
		return segment{}, errors.New("its log has no commits")
	}
	s := segment{version: slices.Max(versions)}
	if version != "" && version != table.Latest {
		if number(version) > s.version {
			return s, fmt.Errorf("it has no version %s; the newest is %d", version, s.version)
		}
		s.version = number(version)
	}
	for at := s.version; at >= 0; at-- {
		if s.checkpoint = l.checkpoints[at]; s.checkpoint != nil {
			break
		}
		commit, ok := l.commits[at]
		if !ok {
			return s, fmt.Errorf("version %d needs commit %d, which its log does not have", s.version, at)
		}
		s.commits = append(s.commits, commit)
	}
	slices.Reverse(s.commits)
	return s, nil
}

// sidecarFiles returns the paths of the files that a checkpoint names. They all lie in one folder.
func sidecarFiles(urls []string) ([]string, error) {
	names := make([]string, len(urls))
	for i, url := range urls {
		name := path.Base(table.Unescape(url))
		if clean, err := table.Below(name); err != nil || clean != name {
			return nil, table.Outside(url)
		}
		names[i] = path.Join(logFolder, "_sidecars", name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
