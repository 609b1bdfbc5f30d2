package cache

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/time/rate"
)

// An entry's file holds its value and then a trailer: this version, and a CRC-32 of the key and the value.
const (
	entryVersion = "tuskfs1\n"
	trailerSize  = len(entryVersion) + crc32.Size

	// maxSpillTime is the longest burst of waiting for the disk that spill allows.
	maxSpillTime = 4 * time.Second
)

// A Disk keeps values in a private folder, one file each. Several processes may share it. Nothing
// that goes wrong there is an error: a bad entry is a miss, and a failed write is left out.
type Disk struct {
	dir     string
	shelves map[Class]*shelf
	// onlyIndexes keeps new Data off the disk.
	onlyIndexes bool
	// spillTime has one token for each microsecond that readers may still spend in spill.
	spillTime *rate.Limiter
}

// OpenDisk opens or makes the calling user's own folder under dir, to hold about budget bytes.
// It holds less on a disk that is short of room, and deletes the entries of other versions.
func OpenDisk(dir string, budget int64) (*Disk, error) {
	dir, err := PrivateFolder(dir)
	if err != nil {
		return nil, err
	}
	spillTime := rate.NewLimiter(rate.Every(2*time.Microsecond), int(maxSpillTime.Microseconds()))
	return &Disk{dir: dir, spillTime: spillTime, shelves: map[Class]*shelf{
		Index: openShelf(filepath.Join(dir, indexFolder), budget/8),
		Data:  openShelf(filepath.Join(dir, dataFolder), budget-budget/8),
	}}, nil
}

// PrivateFolder makes and returns the calling user's own folder under dir. A Disk trims only its own subfolders.
func PrivateFolder(dir string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(dir, fmt.Sprintf("user-%d", os.Geteuid())))
	if err != nil {
		return "", err
	}
	return dir, makePrivate(dir)
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder of your own", dir)
	}
	if info.Mode().Perm() != 0o700 {
		return os.Chmod(dir, 0o700)
	}
	return nil
}

// KeepOnlyIndexes keeps Data off the disk, for a process that only builds indexes. Call it before any other use.
func (d *Disk) KeepOnlyIndexes() { d.onlyIndexes = true }

// takes tells whether values of a class are written to d, which may be nil.
func (d *Disk) takes(class Class) bool {
	return d != nil && (class == Index || class == Data && !d.onlyIndexes)
}

func (d *Disk) shelf(class Class) *shelf {
	if d == nil {
		return nil
	}
	return d.shelves[class]
}

func trailer(key Key, value []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, value)
	return binary.LittleEndian.AppendUint32([]byte(entryVersion), sum)
}

func (d *Disk) read(key Key, class Class) (Value, bool) {
	s := d.shelf(class)
	if s == nil {
		return Value{}, false
	}
	path := s.path(key)
	value, err := readEntry(path)
	stored := value.Bytes
	size := len(stored) - trailerSize
	if err != nil || size < 0 || !slices.Equal(stored[size:], trailer(key, stored[:size])) {
		return Value{}, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // the oldest files are trimmed first
	value.Bytes = stored[:size]
	return value, true
}

// write reports whether the value is on disk now.
func (d *Disk) write(key Key, class Class, value []byte) bool {
	s := d.shelf(class)
	if !s.admit(onDisk(int64(len(value)+trailerSize)), d.limit(s)) {
		return false
	}
	file, err := os.CreateTemp(s.dir, "new-")
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(s.dir, 0o700) == nil {
		file, err = os.CreateTemp(s.dir, "new-")
	}
	if err != nil {
		return false
	}
	valueErr := writeValue(file, value)
	_, trailerErr := file.Write(trailer(key, value))
	if errors.Join(valueErr, trailerErr, file.Close()) != nil || os.Rename(file.Name(), s.path(key)) != nil {
		_ = os.Remove(file.Name())
		return false
	}
	return true
}

// spill writes Data that memory has no room for, while a reader waits. It leaves the value out
// rather than let a slow disk take more than half of the time.
func (d *Disk) spill(key Key, value []byte) {
	started := time.Now()
	if d.spillTime.TokensAt(started) > 0 {
		d.write(key, Data, value)
		d.spillTime.ReserveN(time.Now(), int(min(time.Since(started), maxSpillTime).Microseconds()))
	}
}

func (d *Disk) remove(key Key, class Class) {
	if s := d.shelf(class); s != nil {
		_ = os.Remove(s.path(key))
	}
}

func (d *Disk) usage() (used, budget int64) {
	if d == nil {
		return 0, 0
	}
	for _, s := range d.shelves {
		used, budget = used+s.usage(), budget+s.budget
	}
	return used, budget
}
