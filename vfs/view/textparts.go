package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// textHeader returns the header that every text part starts with, as the first has it, or nothing if they have none.
func (a *allParts) textHeader(ctx context.Context) ([]byte, error) {
	if header, ok := a.parts.recall("header"); ok {
		return header, nil
	}
	var first textStart
	var header []byte
	i := -1
	for t, err := range inorder.Files(ctx, len(a.parts.Parts), a.startOf) {
		if err != nil && !format.IsDamage(err) { // with damage, the view ends at that part
			return nil, err
		}
		if i++; len(t.line) == 0 || header != nil && bytes.Equal(t.line, first.line) {
			continue
		}
		if header != nil || !t.canBeHeader() {
			if header = nil; t.resembles(first) {
				a.logOtherHeader(a.parts.Parts[i].Path, t, first)
			}
			break
		}
		if first, header = t, slices.Concat(t.line, []byte(t.ending)); t.hasBOM && i == 0 {
			header = slices.Concat([]byte(bom), header)
		}
	}
	a.parts.keep("header", header)
	return header, nil
}

// logOtherHeader only warns: the two lines may as well be data, so the view must keep both.
func (a *allParts) logOtherHeader(path string, t, first textStart) {
	a.maker.Statistics.Notice(path, fmt.Errorf(
		"%s: it starts with %.200q and earlier parts with %.200q, so %s%s keeps every part's first line",
		path, t.line, first.line, name.AllParts, a.output.Ext))
}

func (a *allParts) startOf(ctx context.Context, i int) (textStart, error) {
	p, err := a.openPart(ctx, i, name.AllRows())
	if err != nil {
		return textStart{}, err
	}
	defer p.Close()
	text := p.withRows(name.AllRows()).text()
	defer text.Close()
	return p.readStart(ctx, text)
}

// readStart reads how a text part begins, and refuses one that cannot be part of the view.
func (p *part) readStart(ctx context.Context, text lazy.Content) (textStart, error) {
	for size := 4 << 10; ; size *= 4 {
		head := make([]byte, size)
		n, err := lazy.ReadAt(ctx, text, head, 0)
		if err != nil && !errors.Is(err, io.EOF) && (n == 0 || !format.IsDamage(err)) {
			return textStart{}, err
		}
		start := parseTextStart(head[:n], err == nil, p.output.Has(name.Table))
		if start.cut && size < maxFirstLine {
			continue
		}
		if cause := start.misfit(head[:n], p.output.Output); cause != "" {
			return textStart{}, p.misfit(cause)
		}
		return start, nil
	}
}

// textBody returns what text part i adds to the view: no header, no BOM unless it is the first, and a final line end.
func (a *allParts) textBody(p *part, i int) lazy.Content {
	text := p.withRows(name.AllRows()).text()
	body := lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		start, err := p.readStart(ctx, text)
		from := int64(0)
		switch {
		case err != nil:
			return nil, err
		case a.hasHeader:
			from = start.next
		case start.hasBOM && (i > 0 || start.next == int64(len(bom))):
			from = int64(len(bom))
		}
		body := lazy.Section(lazy.Borrow(text), from, nil)
		return lazy.Concat(body, lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
			return missingNewline(ctx, body)
		})), nil
	})
	return lazy.WithClose(body, func() {
		body.Close()
		text.Close()
	})
}

func missingNewline(ctx context.Context, text lazy.Content) (lazy.Content, error) {
	size, err := text.Size(ctx)
	last := []byte{'\n'}
	if err == nil && size > 0 {
		_, err = lazy.ReadAt(ctx, text, last, size-1)
	}
	if err != nil || last[0] == '\n' {
		return lazy.Bytes(nil), err
	}
	return lazy.Bytes("\n"), nil
}
