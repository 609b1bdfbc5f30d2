// Package inputsplit cuts files into the input splits of Hadoop's FileInputFormat.
package inputsplit

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path"
	"slices"
	"sort"
	"strings"

	"tuskfs/decoders/codec"
	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/source"
	"tuskfs/vfs/view"
	"tuskfs/vfs/view/name"
)

// splitSlop lets a file's last split be a little longer than the others, and not tiny.
const splitSlop = 1.1

// An Input is a data file, with all that decides its input splits.
type Input struct {
	Path            string
	Size, BlockSize int64
	Splittable      bool
	// Ext is that of the view that reads a split of the file.
	Ext    string
	Blocks []store.Block
	// View is set for a table's file, which is one split. It reads the rows that the table has there.
	View string
}

// A Split is one worker's share of an Input.
type Split struct {
	Path   string `json:"path"`
	Start  int64  `json:"start"`
	Length int64  `json:"length"`
	// Hosts keep most of the split's bytes.
	Hosts []string `json:"hosts"`
	// View is the name that reads the split's records.
	View string `json:"view"`
}

// Inputs describes the parts of a snapshot.
func Inputs(ctx context.Context, sources *source.Opener, parts []snapshot.Part) ([]Input, error) {
	return inorder.Collect(inorder.Files(ctx, len(parts), func(ctx context.Context, i int) (Input, error) {
		in, err := source.DespiteChanges(func() (Input, error) { return describe(ctx, sources, parts[i].Path) })
		if t := parts[i].Table; parts[i].Adapter != nil {
			file := strings.TrimPrefix(strings.TrimPrefix(in.Path, t.Dir), "/")
			in.Splittable, in.View = false, path.Join(t.Dir, name.OfTablePart(t.Version, file, in.Ext))
		}
		return in, err
	}))
}

func describe(ctx context.Context, sources *source.Opener, file string) (Input, error) {
	s, err := sources.Open(ctx, file)
	if err != nil {
		return Input{}, err
	}
	defer s.Close()
	if err := s.Detect(ctx); err != nil {
		return Input{}, err
	}
	// Hadoop goes by the name alone. The content has a say too, because the views go by that.
	byName := codec.ByExtension(path.Base(file))
	in := Input{Path: file, Size: s.Size, BlockSize: s.BlockSize, Ext: view.OutputFor(s.Kind).Ext}
	in.Splittable = s.Splittable() && (byName == codec.None || byName == codec.Bzip2)
	if in.Blocks, err = s.File().Blocks(ctx); errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return in, err
}

// Splits cuts inputs as Hadoop's FileInputFormat.getSplits does, into about count splits of at least minSize bytes.
func Splits(inputs []Input, count, minSize int64) iter.Seq[Split] {
	var total int64
	for _, in := range inputs {
		total += in.Size
	}
	goal := total / max(count, 1)
	return func(yield func(Split) bool) {
		for _, in := range inputs {
			size, start := max(minSize, 1, min(goal, in.BlockSize)), int64(0)
			for ; in.Splittable && float64(in.Size-start)/float64(size) > splitSlop; start += size {
				if !yield(in.split(start, size)) {
					return
				}
			}
			if !yield(in.split(start, in.Size-start)) {
				return
			}
		}
	}
}

func (in *Input) split(start, length int64) Split {
	return Split{
		Path: in.Path, Start: start, Length: length, Hosts: in.hosts(start, start+length),
		View: cmp.Or(in.View, name.WithSplit(in.Path, start, length, in.Ext)),
	}
}

// hosts returns those that keep the most bytes from start to end, as many as keep one block.
func (in *Input) hosts(start, end int64) []string {
	first := sort.Search(len(in.Blocks), func(i int) bool { return in.Blocks[i].Offset+in.Blocks[i].Length > start })
	hosts, kept, copies := []string{}, map[string]int64{}, 0
	for _, block := range in.Blocks[first:] {
		if block.Offset >= end {
			break
		}
		copies = max(copies, len(block.Hosts))
		for _, host := range block.Hosts {
			if kept[host] == 0 {
				hosts = append(hosts, host)
			}
			kept[host] += min(end, block.Offset+block.Length) - max(start, block.Offset)
		}
	}
	slices.SortStableFunc(hosts, func(a, b string) int { return cmp.Compare(kept[b], kept[a]) })
	return hosts[:min(copies, len(hosts))]
}
