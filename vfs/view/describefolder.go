package view

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"tuskfs/decoders/format"
	"tuskfs/encoders/schemajson"
	"tuskfs/selection/shape"
	"tuskfs/store"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// folderInfo is what D.info.json holds. all-parts.info.json adds the partsInfo.
type folderInfo struct {
	Path string `json:"path"`
	*partsInfo
	*attributes
}

type partsInfo struct {
	Parts int   `json:"parts"`
	Bytes int64 `json:"bytes"`
	// Formats counts the parts of each format.
	Formats       map[string]int `json:"formats"`
	PartitionKeys []string       `json:"partition_keys"`
	Table         *tableInfo     `json:"table,omitempty"`
	// Rows is nil unless every part states its own.
	Rows  *int64 `json:"rows,omitempty"`
	Error string `json:"error,omitempty"`
}

type tableInfo struct {
	Format  string `json:"format"`
	Version int64  `json:"version"`
}

// AboutFolder returns the info view of a folder itself, which lists nothing.
func (m *Maker) AboutFolder(ctx context.Context, path string, info store.Info, o name.Options) (*View, error) {
	if o.Any() {
		return nil, name.Errorf("options choose among a folder's parts; use them on %s%s", name.AllParts, InfoExt)
	}
	v, err := m.recipe(o).folderView(ctx, path, info, &snapshot.Snapshot{}, "itself")
	if err == nil {
		v.Uses, v.itself = []store.Info{info}, true
	}
	return v, err
}

// description returns the bytes of an output that tells about the folder. They are made once.
func (a *allParts) description(ctx context.Context, _ int) (lazy.Content, error) {
	text, known := a.parts.recall("description")
	if !known {
		var err error
		if text, err = a.output.describeFolder(a, ctx); err != nil {
			return nil, err
		}
		a.parts.keep("description", text)
	}
	return lazy.Bytes(text), nil
}

func (a *allParts) info(ctx context.Context) (_ []byte, err error) {
	info := folderInfo{Path: a.parts.dir, attributes: a.attributes}
	if !a.itself {
		if info.partsInfo, err = a.partsInfo(ctx); err != nil {
			return nil, err
		}
	}
	return indented(info)
}

func (a *allParts) partsInfo(ctx context.Context) (*partsInfo, error) {
	all := &partsInfo{Parts: len(a.parts.Parts), Formats: map[string]int{}, PartitionKeys: append([]string{}, a.parts.Keys...)}
	if err := a.checkPartitionKeys(ctx); err != nil {
		return nil, err
	}
	if t := a.parts.Table; t != nil {
		all.Table, all.PartitionKeys = &tableInfo{t.Format, t.Version}, append(all.PartitionKeys, t.PartitionKeys...)
	}
	// A footer does not tell how many rows meet a condition on their values.
	rows, stated := int64(0), len(a.columnConditions()) == 0
	for one, err := range inorder.Files(ctx, len(a.parts.Parts), a.partInfo) {
		if err != nil {
			return nil, err
		}
		all.Bytes, all.Error = all.Bytes+one.Size, cmp.Or(all.Error, one.Error)
		all.Formats[one.Format]++
		if stated = stated && one.Rows != nil; stated {
			rows += *one.Rows
		}
	}
	if stated {
		all.Rows = &rows
	}
	return all, ctx.Err()
}

// checkPartitionKeys refuses a @where that cannot choose parts. A table has statistics for any of its columns.
func (a *allParts) checkPartitionKeys(ctx context.Context) error {
	left := a.columnConditions()
	if t := a.parts.Table; len(left) == 0 || t != nil && t.Schema != nil {
		return a.checkKeys(ctx)
	}
	return optionError{fmt.Errorf("there is no partition %q for @where, and %s reads no records", left[0].Key, InfoExt)}
}

// partInfo reads the header or footer of part i. Damage goes into the Error.
func (a *allParts) partInfo(ctx context.Context, i int) (info fileInfo, err error) {
	s, err := a.parts.open(ctx, i)
	if err == nil {
		defer s.Close()
		p := &part{Source: s, recipe: a.recipe}
		info.Size, info.Format = p.Size, p.Kind.FormatName
		if err = p.explain(p.describeFormat(ctx, &info), false); p.Kind.Empty && err == nil {
			info.Format, info.Rows = "empty", new(int64)
		}
	}
	if format.IsDamage(err) {
		info.Format, info.Error, err = cmp.Or(info.Format, "unknown"), err.Error(), nil
	}
	return info, err
}

func (a *allParts) schema(ctx context.Context) ([]byte, error) {
	if err := a.checkKeys(ctx); err != nil {
		return nil, err
	}
	var parts schemajson.Parts
	union, err := a.compareSchemas(ctx, &parts)
	if err != nil {
		return nil, err
	}
	layout, err := a.newLayout(union, nil, a.parts.Keys)
	if err != nil {
		return nil, err
	}
	text, err := parts.Describe(layout.Layout, a.parts.Keys)
	return text, asDamage(err)
}

// compareSchemas shows each part's schema to parts, and returns their union.
func (a *allParts) compareSchemas(ctx context.Context, parts *schemajson.Parts) (*shape.Survey, error) {
	if t := a.parts.Table; t != nil && t.Schema != nil { // All parts have the table's.
		return a.survey(ctx)
	}
	ctx, endPass := a.maker.Scheduler.StartPass(ctx)
	defer endPass()
	union, i := &shape.Survey{}, 0
	for survey, err := range inorder.Files(ctx, len(a.parts.Parts), a.surveyPart) {
		if err = cmp.Or(err, union.Err()); err != nil {
			return nil, asDamage(err)
		}
		if survey != nil {
			union.Merge(survey)
			parts.Add(strings.TrimPrefix(strings.TrimPrefix(a.parts.Parts[i].Path, a.parts.dir), "/"), survey)
		}
		i++
	}
	return union, ctx.Err()
}
