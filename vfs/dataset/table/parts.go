package table

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tuskfs/decoders/format"
	"tuskfs/store"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/snapshot"
)

// Describe returns what a snapshot says about t, of which it has the files under dir. folder is what t was read from.
func (t *Table) Describe(f *Format, folder *Folder, dir string) *snapshot.Table {
	described := &snapshot.Table{Format: f.Name, Version: t.Version, Dir: dir}
	described.Key = fmt.Sprintf("%d %x", t.Version, digest(folder.Uses()))
	if t.Schema != nil {
		described.Schema = t.Schema.Type
	}
	for i := range t.Files {
		for column := range t.Files[i].Partition.values() {
			if !slices.Contains(described.PartitionKeys, column.Name) {
				described.PartitionKeys = append(described.PartitionKeys, column.Name)
			}
		}
	}
	slices.Sort(described.PartitionKeys)
	return described
}

// Parts finds some of t's files in the folder that it was read from. It lists no folder that they do not need.
func (t *Table) Parts(ctx context.Context, folder *Folder, files []*File) ([]snapshot.Part, error) {
	var needed []string
	seen := map[*Deletes]bool{}
	for _, file := range files {
		for _, deletes := range file.Deletes {
			if !seen[deletes] {
				seen[deletes], needed = true, append(needed, deletes.Paths...)
			}
		}
	}
	shared := &adapters{schema: t.Schema, folder: folder, metadata: digest(folder.Uses())}
	if err := folder.listParents(ctx, files, needed); err != nil {
		return nil, err
	}
	for _, name := range needed {
		if _, err := folder.find(ctx, name); err != nil {
			return nil, err
		}
	}
	parts := make([]snapshot.Part, len(files))
	for i, file := range files {
		info, err := folder.file(ctx, file.Path)
		if err != nil {
			return nil, err
		}
		if info.Size == 0 && t.Schema != nil {
			return nil, fmt.Errorf("its data file %s is empty", file.Path)
		}
		// An Avro or text file that has lost its end can look whole.
		if info.Size < file.Size {
			return nil, fmt.Errorf("its data file %s has %d bytes, and should have %d", file.Path, info.Size, file.Size)
		}
		parts[i] = snapshot.Part{Path: path.Join(folder.root, file.Path), Info: info, Adapter: shared.of(file)}
	}
	return parts, nil
}

// listParents lists the folders of the files and paths, several at a time.
func (f *Folder) listParents(ctx context.Context, files []*File, paths []string) error {
	parents := make([]string, 0, len(files)+len(paths))
	for _, file := range files {
		parents = append(parents, path.Dir(file.Path))
	}
	for _, name := range paths {
		parents = append(parents, path.Dir(name))
	}
	slices.Sort(parents)
	return ReadAll(ctx, slices.Compact(parents), f.List, func([]store.Info) error { return nil })
}

// digest stands for the files among infos, and for who may read them.
func digest(infos []store.Info) [sha256.Size]byte {
	sum := sha256.New()
	var line []byte
	for _, info := range infos {
		if !info.Mode.IsDir() {
			line = fmt.Appendf(line[:0], "%q %d %o %q %q\n", info.Name, info.Version(), info.Mode, info.Owner, info.Group)
			sum.Write(line)
		}
	}
	return [sha256.Size]byte(sum.Sum(nil))
}

// adapters holds what the parts of one snapshot share.
type adapters struct {
	schema *adapt.Column
	folder *Folder
	// metadata stands for the files that the table was read from.
	metadata [sha256.Size]byte
	markers  lazyMap[*Deletes, Marker]

	// Only of uses these.
	partitionKeys map[*Partition]string
	deleteKeys    map[*Deletes][sha256.Size]byte
	schemaKey     [sha256.Size]byte
}

// of returns a file's adapter. Without deletes its key stays the same from one version of the table to the next.
func (a *adapters) of(file *File) snapshot.Adapter {
	if a.schema == nil {
		return nil
	}
	if a.partitionKeys == nil {
		a.partitionKeys, a.deleteKeys = map[*Partition]string{}, map[*Deletes][sha256.Size]byte{}
		a.schemaKey = sha256.Sum256(a.schema.AppendKey(nil))
	}
	key, ok := a.partitionKeys[file.Partition]
	if !ok {
		key = fmt.Sprintf("%x", sha256.Sum256(file.Partition.appendKey(a.schemaKey[:], a.schema)))
		a.partitionKeys[file.Partition] = key
	}
	if len(file.Deletes) > 0 {
		text := fmt.Appendf(nil, "%s %x %d %q", key, a.metadata, file.Sequence, file.Path)
		for _, deletes := range file.Deletes {
			text = fmt.Appendf(text, " %x", a.deleteKey(deletes))
		}
		key = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	return &adapter{shared: a, file: file, key: key}
}

func (a *adapters) deleteKey(deletes *Deletes) [sha256.Size]byte {
	key, ok := a.deleteKeys[deletes]
	if !ok {
		infos := make([]store.Info, len(deletes.Paths))
		for i, name := range deletes.Paths {
			infos[i] = a.folder.used[name]
		}
		key = digest(infos)
		a.deleteKeys[deletes] = key
	}
	return key
}

func (p *Partition) values() adapt.Constants {
	if p == nil {
		return nil
	}
	return p.Values
}

// appendKey appends the values that p gives to c and the columns in it.
func (p *Partition) appendKey(dst []byte, c *adapt.Column) []byte {
	if value, ok := p.values()[c]; ok {
		return value.AppendKey(append(dst, '='))
	}
	dst = append(dst, '-')
	for _, child := range c.Children {
		dst = p.appendKey(dst, child)
	}
	return dst
}

type adapter struct {
	shared *adapters
	file   *File
	key    string
}

func (a *adapter) Key() string { return a.key }

func (*adapter) Takes(f *format.Format) bool { return isTableFormat(f) }

func (a *adapter) Adapt(ctx context.Context, stored format.File, src format.Source) (format.File, error) {
	values, deleted := a.file.Partition.values(), roaring64.New()
	eachRow := func(schema *adapt.Column, visit func(adapt.Cell) error) error {
		return adapt.EachRow(ctx, stored, src, schema, values, visit)
	}
	for _, deletes := range a.file.Deletes {
		load := func() (Marker, error) { return deletes.Load(ctx, a.shared.folder) }
		mark, err := a.shared.markers.get(ctx, deletes, load)
		if err == nil {
			err = mark(a.file, eachRow, deleted)
		}
		if err != nil {
			return nil, err
		}
	}
	return adapt.File(stored, a.shared.schema, values, deleted)
}
