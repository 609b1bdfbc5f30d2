package lazy

import (
	"bytes"
	"context"
	"io"

	"tuskfs/decoders/format"
)

// longLine is how far before damage WholeLines looks for the end of a line.
const longLine = 32 << 10

// WholeLines returns c without the partial line that comes before its damage, if it has any.
// Bytes that are not text, with no line end near the damage, are all kept.
func WholeLines(c *Pieces) Content {
	goodEnd := Once(func(ctx context.Context) (int64, error) {
		size, damage := c.Size(ctx)
		if !format.IsDamage(damage) {
			return size, damage
		}
		tail := make([]byte, min(size, longLine))
		start := size - int64(len(tail))
		if _, err := ReadAt(ctx, c, tail, start); err != nil {
			return 0, err
		}
		if last := bytes.LastIndexByte(tail, '\n'); last >= 0 || start == 0 {
			return start + int64(last) + 1, damage
		}
		return size, damage
	})
	return Section(c, 0, func(ctx context.Context, upTo int64) (int64, error) {
		err := c.reach(ctx, upTo+longLine)
		if !format.IsDamage(err) {
			return upTo, orEOF(err)
		}
		end, err := goodEnd(ctx)
		return min(end, upTo), orEOF(err)
	})
}

func orEOF(err error) error {
	if err == nil {
		return io.EOF
	}
	return err
}

// A lineCounter finds line ends from the start of a Content on. Lines end in "\n", as for grep.
type lineCounter struct {
	mu      mutex
	text    Content
	off     int64 // how far it has looked
	ends    int64 // line ends before off
	partial bool  // whether a line has begun since the last
}

// count looks on until it has passed limit line ends or offset upTo. It fails with the text's end if that comes first.
func (l *lineCounter) count(ctx context.Context, limit, upTo int64) error {
	for l.ends < limit && l.off < upTo {
		slice, err := l.text.Slice(ctx, l.off)
		if err != nil {
			return err
		}
		data := slice.Bytes
		found := int64(bytes.Count(data, []byte{'\n'}))
		if l.ends+found >= limit {
			found = limit - l.ends
			rest := data
			for range found {
				rest = rest[bytes.IndexByte(rest, '\n')+1:]
			}
			data = data[:len(data)-len(rest)]
		}
		l.off, l.ends, l.partial = l.off+int64(len(data)), l.ends+found, data[len(data)-1] != '\n'
		slice.Release()
	}
	return nil
}

// CountLines returns the number of lines in c, or limit if it has more.
func CountLines(ctx context.Context, c Content, limit int64) (int64, error) {
	counter := lineCounter{text: c}
	err := counter.count(ctx, limit, pastAnyEnd)
	if counter.partial {
		counter.ends++
	}
	return counter.ends, exceptEOF(err)
}

// Lines returns the lines of c after the first skip, up to line number last. It closes c with itself.
func Lines(c Content, skip, last int64) Content {
	counter := &lineCounter{text: c}
	lines := Defer(func(ctx context.Context) (Content, error) {
		if err := counter.count(ctx, skip, pastAnyEnd); exceptEOF(err) != nil {
			return nil, err
		}
		return Section(c, counter.off, func(ctx context.Context, upTo int64) (int64, error) {
			if err := counter.mu.lock(ctx); err != nil {
				return 0, err
			}
			defer counter.mu.unlock()
			err := counter.count(ctx, last, upTo)
			return min(counter.off, upTo), orEOF(err)
		}), nil
	})
	return WithClose(lines, c.Close)
}

// HadoopLines returns the lines that Hadoop's LineRecordReader gives for a byte range of c: those that start
// after its first byte and no later than its end, and the first line for the range at 0. It closes c with itself.
func HadoopLines(c Content, start, length int64) Content {
	lines := Defer(func(ctx context.Context) (Content, error) {
		first := int64(0)
		end, err := nextLine(ctx, c, start+length)
		if err == nil && start > 0 {
			first, err = nextLine(ctx, c, start)
		}
		return Section(c, first, EndAt(end)), err
	})
	return WithClose(lines, c.Close)
}

// nextLine returns where the line after the one at off starts. As in Hadoop, lines end in LF, CRLF or CR.
func nextLine(ctx context.Context, c Content, off int64) (int64, error) {
	for afterCR := false; ; {
		slice, err := c.Slice(ctx, off)
		data := slice.Bytes
		if ended(err) {
			return c.Size(ctx)
		}
		switch at := bytes.IndexAny(data, "\r\n"); {
		case err != nil:
			return 0, err
		case afterCR && data[0] != '\n':
			return off, nil
		case at < 0:
			off += int64(len(data))
		case data[at] == '\n':
			return off + int64(at) + 1, nil
		default:
			off, afterCR = off+int64(at)+1, true
		}
	}
}
