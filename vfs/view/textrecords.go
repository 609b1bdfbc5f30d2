package view

import (
	"context"
	"errors"
	"fmt"
	"path"

	"tuskfs/decoders"
	"tuskfs/decoders/codec"
	"tuskfs/decoders/delimited"
	"tuskfs/decoders/format"
	"tuskfs/decoders/jsonlines"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// noRecords says why a file of no known format has no records as text either.
type noRecords struct{ error }

// showsTextRecords tells whether the view reads the source as JSON lines or delimited text.
func (p *part) showsTextRecords() bool { return p.Kind.Format() == nil && p.showsRecords() }

// unpackedText returns the text to decode, or nil if that is the stored bytes.
func (p *part) unpackedText() lazy.Content {
	switch within, _ := p.byteRange(); {
	case p.Kind.Codec != codec.None && within != nil:
		return p.bzip2Lines(*within)
	case p.Kind.Codec != codec.None:
		return p.decompressed()
	case p.Growing:
		return p.storedLines()
	}
	return nil
}

// readStart reads how the text begins. It returns nil for JSON lines.
func (p *part) readStart(ctx context.Context) (*delimited.Start, error) {
	whole := *p
	whole.options.Split = nil
	src, size := p.RereadInput(ctx), int(min(p.Size, delimited.HeadSize))
	if text := whole.unpackedText(); text != nil {
		defer text.Close()
		src, size = contentInput{ctx, text}, delimited.HeadSize
	}
	head, err := format.ReadUpTo(nil, src, 0, size)
	if err != nil && !format.IsDamage(err) {
		return nil, err
	}
	if cause := decoders.CheckText(head[:min(len(head), decoders.TextHeadSize)]); cause != nil {
		return nil, noRecords{cause}
	}
	base := path.Base(p.Path)
	if jsonlines.IsName(base) && !delimited.IsName(base) || p.options.Text.Separator == 0 && jsonlines.Format.Match(head) {
		return nil, nil
	}
	if err != nil {
		head = nil
	}
	start, err := delimited.ReadStart(base, src, head, p.options.Text)
	if p.unfinished(err) {
		return new(delimited.Start), nil
	}
	return start, err
}

// checkTextRecords returns a *name.Error if the view is of a lone file's records, and the file is text without any.
func (p *part) checkTextRecords(ctx context.Context) error {
	if !p.showsTextRecords() {
		return nil
	}
	entry := func() lazy.Entry {
		return p.entry(p.Key.With("no records", path.Base(p.Path), fmt.Sprintf("%#v", p.options.Text)))
	}
	cause, known := entry().Get()
	if !known {
		if err := p.EnsureOpen(ctx); err != nil || !p.showsTextRecords() {
			return err
		}
		start, err := p.readStart(ctx)
		if start != nil && !start.IsTable(p.options.Text) {
			err = noRecords{delimited.ErrNoTable}
		}
		if _, refused := errors.AsType[noRecords](err); refused {
			cause = []byte(err.Error())
		} else if err != nil && !format.IsDamage(err) { // The view reports damage.
			return err
		}
		entry().Put(cause)
	}
	switch {
	case len(cause) == 0:
		return nil
	case p.Kind.Codec != codec.None:
		return name.Errorf("%s; for its bytes, try %s%s", cause, path.Base(p.Path), textExt)
	}
	return name.Errorf("%s", cause)
}

// findText finds out how to decode the text, as one of a folder's parts or, for nil, alone.
func (p *part) findText(ctx context.Context, folder *allParts) error {
	start, err := p.readStart(ctx)
	if err != nil {
		return err
	}
	if start == nil {
		p.decoding.text = &jsonlines.Format
		return nil
	}
	table := delimited.NewTable(p.options.Text)
	// In these views a header and a first row of data look the same.
	asStored := p.output.Has(name.Table) && p.options.Within("sep", "quote", "blank", "match", "stream", "salvage")
	if folder == nil {
		table.Add(start)
	} else if table, err = folder.table(ctx); err != nil {
		return err
	}
	layout, err := table.Layout(start, asStored && (folder == nil || len(folder.parts.Keys) == 0))
	if errors.Is(err, delimited.ErrNoTable) || errors.Is(err, delimited.ErrNoHeader) {
		return noRecords{err}
	} else if err != nil {
		return err
	}
	if within, _ := p.byteRange(); within != nil && p.Kind.Codec != codec.None {
		layout = layout.OfLines(*within)
	}
	p.decoding = decoding{text: &delimited.Format, opened: layout, layout: layout.Key()}
	return nil
}

// sampleTable shows a Table as many of the first parts as it wants. A part that cannot be read is left for the
// reader to meet.
func (a *allParts) sampleTable(ctx context.Context) (*delimited.Table, error) {
	table := delimited.NewTable(a.options.Text)
	sample := func(ctx context.Context, i int) (add func() (enough bool), err error) {
		s, err := a.parts.open(ctx, i)
		if err != nil {
			return nil, err
		}
		defer s.Close()
		var start *delimited.Start
		if p := (&part{Source: s, recipe: a.recipe}); p.showsTextRecords() {
			start, err = p.readStart(ctx)
		}
		if _, refused := errors.AsType[noRecords](err); refused || format.IsDamage(err) || s.Kind.Empty {
			return func() bool { return false }, nil
		}
		return func() bool { return table.Add(start) }, err
	}
	for add, err := range inorder.Files(ctx, len(a.parts.Parts), sample) {
		if err != nil || add() {
			return table, err
		}
	}
	return table, nil
}
