package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	dataFolder, indexFolder = "data", "index"
	// layoutVersion names the subfolder of those that holds the entries. Raise it when all keys or layouts change.
	layoutVersion = "v2"
	diskBlock     = 4096
)

// A shelf is the folder that holds the entries of one Class, with its share of the budget.
type shelf struct {
	dir    string
	budget int64

	mu      sync.Mutex
	counted bool
	written int64 // by this process since the count
	used    int64 // as last counted, plus written
}

// openShelf deletes what other versions have left in a class's folder.
func openShelf(parent string, budget int64) *shelf {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.Name() != layoutVersion {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // The next process tries again.
		}
	}
	return &shelf{dir: filepath.Join(parent, layoutVersion), budget: budget}
}

func (s *shelf) path(key Key) string { return filepath.Join(s.dir, key.String()) }

func onDisk(size int64) int64 { return (size + diskBlock - 1) / diskBlock * diskBlock }

// limit returns how much a shelf may hold now. All shelves together take at most half of the room that the disk
// would have without them, whatever other programs and other users' caches take.
func (d *Disk) limit(s *shelf) int64 {
	var disk unix.Statfs_t
	used, budget := d.usage()
	if unix.Statfs(d.dir, &disk) != nil || disk.Blocks == 0 { // Some file systems have no size.
		return s.budget
	}
	half := (float64(disk.Bavail)*float64(disk.Bsize) + float64(used)) / 2
	if half >= float64(budget) {
		return s.budget
	}
	return int64(half * float64(s.budget) / float64(budget))
}

// usage returns how many bytes the shelf holds.
func (s *shelf) usage() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.counted {
		s.trim(s.budget)
	}
	return s.used
}

// admit makes room for size bytes. It counts the folder again now and then, to see what other processes wrote.
func (s *shelf) admit(size, limit int64) bool {
	if size > limit {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	slack := limit / 10
	if s.used+size > limit || s.written > slack {
		s.trim(limit - max(slack, size))
	}
	s.used += size
	s.written += size
	return true
}

// trim counts the folder and removes the least recently used files until target bytes are left.
func (s *shelf) trim(target int64) {
	files, used := listEntries(s.dir)
	s.counted, s.written = true, 0
	s.used = used - removeOldest(files, used-target)
}

// Yield frees disk space in a PrivateFolder, as for a spool. It deletes the older half of the data or,
// if there is none, of the indexes, whichever process wrote them. It reports false if it could delete nothing.
func Yield(private string) bool {
	for _, class := range []string{dataFolder, indexFolder} {
		if files, used := listEntries(filepath.Join(private, class)); removeOldest(files, (used+1)/2) > 0 {
			return true
		}
	}
	return false
}

type entryFile struct {
	path string
	fs.FileInfo
}

// listEntries returns the files under a folder, and the room that they take.
func listEntries(dir string) (files []entryFile, used int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				files, used = append(files, entryFile{path, info}), used+onDisk(info.Size())
			}
		}
		return nil // Other processes delete files meanwhile.
	})
	return files, used
}

// removeOldest deletes the least recently used files until it has freed wanted bytes, and returns how many it freed.
func removeOldest(files []entryFile, wanted int64) (freed int64) {
	slices.SortFunc(files, func(a, b entryFile) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		if freed >= wanted {
			break
		}
		if err := os.Remove(file.path); err == nil || os.IsNotExist(err) {
			freed += onDisk(file.Size())
		}
	}
	return freed
}
