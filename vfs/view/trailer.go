package view

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"sync"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/encoders"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/lazy"
)

// A body is all of a view that comes before its trailer: the header and the parts, in one layout.
type body struct {
	*typedView
	layout *layout

	mu sync.Mutex
	// chunks holds those of each part that has been sized.
	chunks map[int][]encoders.Chunk
}

// assemble sizes the view in a layout, and returns it. Damage leaves it without a trailer.
// ends, unless nil, is what keepEnds was given for that layout.
func (t *typedView) assemble(ctx context.Context, l *layout, ends []int64) (lazy.Content, error) {
	b := &body{typedView: t, layout: l, chunks: map[int][]encoders.Chunk{}}
	all := lazy.Parts{Count: len(t.parts.Parts) + 1, Open: b.open}
	known := len(ends) == all.Count+1
	if known {
		all.Ends = ends[:all.Count]
	}
	all.Sized = func(found []int64) { ends = found }
	content := lazy.Join(all)
	size, err := content.Size(ctx)
	if format.IsDamage(err) {
		return content, nil
	}
	var trailer lazy.Content
	if err == nil {
		trailer, err = b.trailer(ctx, size, known)
	}
	if err != nil {
		content.Close()
		return nil, err
	}
	whole := lazy.Concat(content, trailer)
	if size, err = whole.Size(ctx); err != nil && !format.IsDamage(err) {
		whole.Close()
		return nil, err
	}
	if err == nil && !known {
		t.keepEnds(append(slices.Clip(ends), size))
	}
	return whole, nil
}

// open returns the header for 0, and otherwise part i-1.
func (b *body) open(ctx context.Context, i int) (lazy.Content, error) {
	if i == 0 {
		return lazy.Bytes(b.layout.Header()), nil
	}
	p, closePart, err := b.selectPart(ctx, i-1)
	if errors.Is(err, io.EOF) {
		return b.noting(i-1, lazy.Bytes(nil), nil), nil
	}
	if err != nil {
		return nil, err
	}
	var content lazy.Content
	if p.showsRecords() {
		r, at := p.records(), b.placing(i-1)
		at.layout = b.layout
		content = r.encode(at)
		content = b.noting(i-1, content, r.encoded)
	} else { // It is empty, unless damage makes it look so.
		content = b.noting(i-1, p.text(), nil)
	}
	return lazy.WithClose(content, func() {
		content.Close()
		closePart()
	}), nil
}

// noting returns a part whose Size also notes the chunks that its pieces hold.
func (b *body) noting(i int, content lazy.Content, pieces *lazy.Pieces) lazy.Content {
	return afterSize{content, func() {
		var chunks []encoders.Chunk
		if pieces != nil {
			for size, note := range pieces.Notes {
				chunks = append(chunks, encoders.Chunk{Size: size, Note: note})
			}
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.chunks[i] = chunks
	}}
}

type afterSize struct {
	lazy.Content
	sized func()
}

func (c afterSize) Size(ctx context.Context) (int64, error) {
	size, err := c.Content.Size(ctx)
	if err == nil {
		c.sized()
	}
	return size, err
}

// trailer returns what follows a body of some size. known tells that the size was not found just now.
func (b *body) trailer(ctx context.Context, size int64, known bool) (lazy.Content, error) {
	var stored format.Cursor
	if known {
		stored, _ = b.parts.recall("chunks")
	}
	if stored == nil {
		for chunks, err := range inorder.Files(ctx, len(b.parts.Parts), b.chunksOf) {
			if err != nil {
				return nil, err
			}
			for _, chunk := range chunks {
				stored = append(stored.Append(chunk.Size, int64(len(chunk.Note))), chunk.Note...)
			}
		}
		b.parts.keep("chunks", stored)
	}
	chunks, ok := parseChunks(stored, size-int64(len(b.layout.Header())))
	if !ok {
		return nil, lazy.ErrIndex
	}
	entry := b.parts.fact("trailer")
	entry.Key = entry.Key.With(b.layout.Key(), cache.Key(sha256.Sum256(stored)))
	return b.maker.Scheduler.Open(entry, lazy.Records, func(context.Context, format.Cursor) (byteScanner, error) {
		return &oneSplit{func(w io.Writer) error { return b.layout.Trailer(w, chunks) }}, nil
	}), nil
}

// chunksOf takes a part's chunks from its index, unless they have been noted.
func (b *body) chunksOf(ctx context.Context, i int) ([]encoders.Chunk, error) {
	noted := func() ([]encoders.Chunk, bool) {
		b.mu.Lock()
		defer b.mu.Unlock()
		chunks, ok := b.chunks[i]
		return chunks, ok
	}
	if chunks, ok := noted(); ok {
		return chunks, nil
	}
	content, err := b.open(ctx, i+1)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	_, err = content.Size(ctx)
	chunks, _ := noted()
	return chunks, err
}

// parseChunks reads stored chunks, and tells whether their sizes add up to total.
func parseChunks(stored format.Cursor, total int64) (chunks []encoders.Chunk, ok bool) {
	for len(stored) > 0 {
		var size, length int64
		rest, err := stored.Take(&size, &length)
		if err != nil || length > int64(len(rest)) {
			return nil, false
		}
		chunks, stored, total = append(chunks, encoders.Chunk{Size: size, Note: rest[:length]}), rest[length:], total-size
	}
	return chunks, total == 0
}

// A oneSplit is a scan that has only one split.
type oneSplit struct{ decode func(io.Writer) error }

func (s *oneSplit) Next() (split format.Split[io.Writer], err error) {
	if split.Decode, s.decode = s.decode, nil; split.Decode == nil {
		err = io.EOF
	}
	return split, err
}
