package vfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tuskfs/encoders/recordfiles"
	"tuskfs/store"
	"tuskfs/vfs/readahead"
	"tuskfs/vfs/view"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// recordFolderLife is how long a .records folder is kept open, unless the TTL is shorter. Without that, each step
// of a path into all-parts.records would go through all the parts.
const recordFolderLife = 5 * time.Second

// A recordsDir is a .records folder, or a folder inside one.
type recordsDir struct {
	// stored has the .records folder, under the name base.
	stored storedDir
	base   string
	// steps lead down from there: a record's number, and then the folders in that record.
	steps []string
}

// openRecords is a .records folder that has been found.
type openRecords struct {
	*view.RecordFolder
	top *Node
}

// A recordsKey tells an open .records folder from one that came before a change to its source.
type recordsKey struct {
	path   string
	source store.Version
}

func (d recordsDir) storedPath() string { return path.Join(d.stored.path, d.base) }

// writable lets a real file take the name of the .records folder itself.
func (d recordsDir) writable() bool { return len(d.steps) == 0 }

func (d recordsDir) enter(_ context.Context, base string) dir {
	d.steps = append(d.steps[:len(d.steps):len(d.steps)], base)
	return d
}

func (d recordsDir) fail(cause syscall.Errno) error {
	return &os.PathError{Op: "open", Path: path.Join(d.storedPath(), path.Join(d.steps...)), Err: cause}
}

// records returns the .records folder. With fresh it asks the store.
func (d recordsDir) records(ctx context.Context, fresh bool) (openRecords, error) {
	fs, key := d.stored.fs, recordsKey{d.storedPath(), d.sourceVersion(ctx)}
	if fresh {
		fs.recordFolders.Forget(key)
	}
	records, done, err := fs.recordFolders.Use(key, func() (openRecords, time.Time, error) {
		found, err := d.stored.findView(ctx, d.base, query{open: fresh})
		if err != nil {
			return openRecords{}, time.Time{}, err
		}
		defer found.close()
		expires := found.node().Expires
		if latest := time.Now().Add(recordFolderLife); expires.After(latest) {
			expires = latest
		}
		return openRecords{found.(viewItem).view.RecordFolder(expires), found.node()}, expires, nil
	})
	if err == nil {
		done() // There is nothing to close.
	}
	return records, err
}

// sourceVersion returns the version of the file or folder that the records come from, as the stat cache has it.
func (d recordsDir) sourceVersion(ctx context.Context) store.Version {
	statCache := d.stored.fs.sources.StatCache
	for reading := range view.Readings(d.base) {
		source := path.Join(d.stored.path, reading.Source)
		if !statCache.Lacks(ctx, source) {
			entry, _ := statCache.Cached(source)
			return entry.Version()
		}
	}
	entry, _ := statCache.Stat(ctx, d.stored.path)
	return entry.Version()
}

// reach returns the record that the steps lead into, and the file or folder in it. That is nil for view.NeedKey.
func (d recordsDir) reach(ctx context.Context, need view.Need) (*recordNodes, *recordfiles.Entry, error) {
	number, err := strconv.ParseInt(d.steps[0], 10, 64)
	if err != nil || number < 1 || strconv.FormatInt(number, 10) != d.steps[0] {
		return nil, nil, d.fail(syscall.ENOENT)
	}
	found, err := d.record(ctx, number-1, need, false)
	if errors.Is(err, store.ErrChanged) || errors.Is(err, io.EOF) { // A new record opens at once, as a new file does.
		found, err = d.record(ctx, number-1, need, true)
	}
	if errors.Is(err, io.EOF) {
		err = d.fail(syscall.ENOENT)
	}
	if err != nil {
		return nil, nil, err
	}
	entry := found.Files
	for _, step := range d.steps[1:] {
		if !entry.IsFolder() {
			return nil, nil, d.fail(syscall.ENOTDIR)
		}
		if entry = entry.Find(step); entry == nil {
			return nil, nil, d.fail(syscall.ENOENT)
		}
	}
	return found, entry, nil
}

func (d recordsDir) record(ctx context.Context, row int64, need view.Need, fresh bool) (*recordNodes, error) {
	records, err := d.records(ctx, fresh)
	if err != nil {
		return nil, err
	}
	record, err := records.Record(ctx, row, need)
	return &recordNodes{record, records.top}, err
}

func (d recordsDir) find(ctx context.Context, base string, q query) (item, error) {
	d, need := d.enter(ctx, base).(recordsDir), view.NeedFiles
	if q.open {
		need = view.NeedAccess
	} else if len(d.steps) == 1 {
		need = view.NeedKey
	}
	record, entry, err := d.reach(ctx, need)
	switch {
	case err != nil:
		return nil, err
	case entry != nil && !entry.IsFolder():
		return fieldItem{record.node(d.steps, entry), entry.Content}, nil
	case q.open:
		return nil, d.fail(syscall.EISDIR)
	}
	return fieldItem{found: record.node(d.steps, nil)}, nil
}

func (d recordsDir) open(ctx context.Context) (Listing, error) {
	if len(d.steps) == 0 {
		records, err := d.records(ctx, false)
		if err != nil {
			return nil, err
		}
		return &recordListing{openRecords: records, dir: d}, nil
	}
	record, folder, err := d.reach(ctx, view.NeedFiles)
	if err != nil {
		return nil, err
	} else if !folder.IsFolder() {
		return nil, d.fail(syscall.ENOTDIR)
	}
	nodes := make(nodeList, len(folder.Entries))
	for i, entry := range folder.Entries {
		nodes[i] = record.node(append(d.steps[:len(d.steps):len(d.steps)], entry.Name), entry)
	}
	return nodes, nil
}

// countAll counts the records, which indexes them.
func (d recordsDir) countAll(ctx context.Context) error {
	records, err := d.records(ctx, true)
	if err == nil {
		_, err = records.Count(ctx, name.NoLimit)
	}
	return err
}

// recordNodes describes what a record holds.
type recordNodes struct {
	*view.Record
	top *Node
}

// node describes the entry that some steps lead to. nil stands for a folder.
func (r *recordNodes) node(steps []string, entry *recordfiles.Entry) *Node {
	n := &Node{IsView: true, RecordOf: r.Path, Uses: r.top.Uses, version: r.Key}
	n.Info, n.Expires = r.Info, r.top.Expires
	n.Name, n.ID = steps[len(steps)-1], derivedID(r.top.ID, strings.Join(steps, "/"))
	if entry == nil || entry.IsFolder() {
		n.Mode, n.Size = folderMode(n.Mode), 0
	} else {
		n.Mode, n.Size = n.Mode&0o666, int64(len(entry.Content))
	}
	return n
}

// folderMode lets those who may read a file enter a folder that shows it.
func folderMode(source fs.FileMode) fs.FileMode {
	if source.IsDir() {
		return source & (fs.ModeDir | fs.ModePerm)
	}
	return fs.ModeDir | source&0o666 | source&0o444>>2
}

// A recordListing lists the numbers of one version of the records. It counts them as it is read.
type recordListing struct {
	openRecords
	dir   recordsDir
	count int64
	// end is io.EOF or damage once that is known to follow count records.
	end error
}

func (*recordListing) Described() bool { return false }

// countPast counts well past a row, so that many entries cost one count.
func (l *recordListing) countPast(ctx context.Context, row int64) error {
	const least = 32
	limit := min(max(2*row, least), name.NoLimit)
	count, err := l.Count(ctx, limit)
	switch err = report(ctx, l.dir.stored.fs.sources.Statistics, l.dir.storedPath(), err); {
	case Damaged(err):
		// The damaged record is listed too, so that a program that ignores an error of readdir still meets one.
		l.count, l.end = count+1, err
	case err != nil:
		return err
	case count < limit:
		l.count, l.end = count, io.EOF
	default:
		l.count = count
	}
	return nil
}

func (l *recordListing) At(ctx context.Context, i int64) (*Node, error) {
	if i >= l.count && l.end == nil {
		if err := l.countPast(ctx, min(i, name.NoLimit)); err != nil {
			return nil, err
		}
	}
	if i >= l.count {
		return nil, cmp.Or(l.end, io.EOF)
	}
	n := &Node{}
	n.Name, n.Mode = strconv.FormatInt(i+1, 10), fs.ModeDir
	n.ID = derivedID(l.top.ID, n.Name)
	return n, nil
}

// A fieldItem is a file or folder of a record that has been found.
type fieldItem struct {
	found   *Node
	content lazy.Bytes
}

func (i fieldItem) node() *Node { return i.found }

func (fieldItem) close() {}

func (i fieldItem) file(string) File { return fieldFile{i} }

// A fieldFile is one field of a record, open. Its bytes are in memory.
type fieldFile struct{ fieldItem }

func (f fieldFile) Node() *Node { return f.found }

func (f fieldFile) KnownSize() int64 { return f.found.Size }

func (f fieldFile) Size(context.Context) (int64, error) { return f.found.Size, nil }

func (f fieldFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	return lazy.ReadAt(ctx, f.content, p, off)
}

func (f fieldFile) Lend(_ context.Context, p []byte, off int64) (*readahead.Loan, error) {
	rest := f.content[min(off, f.found.Size):]
	return &readahead.Loan{Slices: [][]byte{rest[:min(len(rest), len(p))]}}, nil
}

func (fieldFile) Follow(context.Context, string) {}

func (f fieldFile) Copy(ctx context.Context, w io.Writer) error { return lazy.Copy(ctx, w, f.content) }

func (fieldFile) Close() {}
