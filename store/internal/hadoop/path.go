package hadoop

import (
	"context"
	"fmt"
	"hash/fnv"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf8"

	"tuskfs/store"
)

const (
	snapshots = "/.snapshot"
	reserved  = "/.reserved"
)

// A Root is the folder of a cluster that a store calls "/".
type Root string

// Resolve returns the cluster's path for a store path, or reports that no file can have it.
// It hides /.reserved, which would hand out ciphertext and get round the permissions of folders.
func (r Root) Resolve(name string) (string, bool) {
	full := path.Join(string(r), path.Clean("/"+name))
	hidden := strings.HasPrefix(full+"/", reserved+"/")
	return full, !hidden && utf8.ValidString(full) && !strings.ContainsAny(full, ":\x00")
}

// Lookup calls do with the cluster's path for a store path that is to be read, and names op and path in its error.
func Lookup[T any](r Root, op, name string, do func(full string) (T, error)) (result T, err error) {
	err = syscall.ENOENT
	if full, ok := r.Resolve(name); ok {
		result, err = do(full)
	}
	if err != nil {
		var none T
		return none, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return result, nil
}

// InodePath returns the path that leads to a file wherever it moves, and to no other.
// Snapshots have no such path, and a router may lack it or lead to another cluster's file.
func InodePath(id uint64) string { return reserved + "/.inodes/" + strconv.FormatUint(id, 10) }

// RawPath returns the path that reads and writes an encrypted file's ciphertext.
func RawPath(full string) string { return reserved + "/raw" + full }

// Identity returns the identity of a user at a cluster's servers, in whatever order they come.
func Identity(user string, servers []string) store.Identity {
	return store.Identity{Cluster: strings.Join(slices.Sorted(slices.Values(servers)), ","), User: user}
}

// InSnapshot reports whether a path lies in a snapshot.
func InSnapshot(full string) bool { return strings.Contains(full, snapshots+"/") }

// ID returns the store's id for a file. HDFS gives a file the same id in every snapshot, so this mixes in
// the snapshot's name.
func ID(full string, fileID uint64) uint64 {
	if fileID == 0 { // a router's mount point
		return DeriveID(0, full)
	}
	_, rest, ok := strings.Cut(full+"/", snapshots+"/")
	if !ok {
		return fileID
	}
	snapshot, _, _ := strings.Cut(rest, "/")
	return DeriveID(fileID, snapshot)
}

// DeriveID returns an id that is particular to the pair, in a range that HDFS never reaches.
func DeriveID(id uint64, scope string) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintf(h, "%d/%s", id, scope)
	return h.Sum64()>>2 | 1<<62
}

// Sorted sorts a listing by Go's order of names. The NameNode's order compares signed bytes.
func Sorted(infos []store.Info) []store.Info {
	slices.SortFunc(infos, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) })
	return infos
}

// Stat calls stat, and fills in what HDFS leaves blank for a .snapshot folder from the folder that holds it.
func Stat(
	ctx context.Context, full string, stat func(context.Context, string) (store.Info, error),
) (store.Info, error) {
	info, err := stat(ctx, full)
	if err != nil || !strings.HasSuffix(full, snapshots) {
		return info, err
	}
	info, err = stat(ctx, path.Dir(full))
	info.Name, info.ID = path.Base(full), ID(full, info.ID)
	info.Mode &^= 0o222
	return info, err
}
