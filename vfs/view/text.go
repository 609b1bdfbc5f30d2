package view

import (
	"bytes"
	"context"
	"errors"
	"io"

	"tuskfs/decoders"
	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// text returns the source's bytes, decompressed, or the lines of them that the options select.
func (p *part) text() lazy.Content {
	if len(p.options.Grep) > 0 {
		return someLines(p.matchingLines(0), p.options.Rows)
	}
	return someLines(p.explained(p.textOfRange(), p.options.Salvage), p.options.Rows)
}

func (p *part) textOfRange() lazy.Content {
	within, some := p.byteRange()
	switch {
	case !some:
		return lazy.Bytes(nil)
	case p.Kind.Codec == codec.None && within == nil:
		return p.storedLines()
	case p.Kind.Codec == codec.None:
		return lazy.HadoopLines(p.storedLines(), within.Start, within.Length)
	case within == nil:
		return lazy.WholeLines(p.decompressed())
	}
	return lazy.WholeLines(p.bzip2Lines(*within))
}

func (p *part) bzip2Lines(within format.Range) *lazy.Pieces {
	scan := func(ctx context.Context, from format.Cursor) (byteScanner, error) {
		return codec.ScanBzip2Lines(p.Input(ctx), within, from)
	}
	return p.pieces(p.Key.With("lines", within.Start, within.Length), lazy.Decompression, scan)
}

// storedLines returns an uncompressed source's bytes, without the line that a writer is in the middle of.
func (p *part) storedLines() lazy.Content {
	text := p.stored()
	if !p.Growing {
		return text
	}
	lines := lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		end, err := lastLineEnd(ctx, text, p.Size)
		return lazy.Section(lazy.Borrow(text), 0, lazy.EndAt(end)), err
	})
	return lazy.WithClose(lines, text.Close)
}

// lastLineEnd returns the offset after the last "\n" before end, or 0.
func lastLineEnd(ctx context.Context, text lazy.Content, end int64) (int64, error) {
	for buffer := make([]byte, 32<<10); end > 0; {
		tail := buffer[:min(end, int64(len(buffer)))]
		end -= int64(len(tail))
		if _, err := lazy.ReadAt(ctx, text, tail, end); err != nil {
			return 0, err
		}
		if at := bytes.LastIndexByte(tail, '\n'); at >= 0 {
			return end + int64(at) + 1, nil
		}
	}
	return 0, nil
}

const bom = "\xef\xbb\xbf"

// joinableText returns what a part adds to a folder's text: no BOM unless it is the first, and a final line end.
func (p *part) joinableText(isFirst bool) lazy.Content {
	text := p.explained(p.textOfRange(), p.options.Salvage)
	body := lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		head := make([]byte, decoders.TextHeadSize)
		n, err := lazy.ReadAt(ctx, text, head, 0)
		if err != nil && !errors.Is(err, io.EOF) && (n == 0 || !format.IsDamage(err)) {
			return nil, err
		}
		if cause := decoders.CheckText(head[:n]); cause != nil {
			return nil, p.misfit(cause.Error())
		}
		from := int64(0)
		if bytes.HasPrefix(head, []byte(bom)) && (!isFirst || n == len(bom)) {
			from = int64(len(bom))
		}
		body := lazy.Section(lazy.Borrow(text), from, nil)
		if len(p.options.Grep) > 0 {
			body = p.matchingLines(from)
		}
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

func someLines(text lazy.Content, rows name.Rows) lazy.Content {
	if rows == name.AllRows() {
		return text
	}
	return lazy.Lines(text, rows.Skip, rows.Last)
}
