package view

import (
	"context"

	"tuskfs/decoders/format"
	"tuskfs/selection/grep"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// matchingLines returns the lines that @grep keeps of the source's text from an offset on.
func (p *part) matchingLines(start int64) lazy.Content {
	text := p.textOfRange()
	key := p.Key.With("grep", p.withRows(name.AllRows()).optionsKey(name.Filter), start)
	lines := p.pieces(key, lazy.Records, func(ctx context.Context, from format.Cursor) (byteScanner, error) {
		if from == nil {
			from = from.Append(start)
		}
		return grep.Scan(contentInput{ctx, text}, p.options.Grep, from)
	})
	return lazy.WithClose(p.explained(lines, p.options.Salvage), func() {
		lines.Close()
		text.Close()
	})
}
