package yarnlog

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"tuskfs/decoders/format"
)

var errShort = errors.New("it ends early")

// A blockReader cuts one block into batches. Where it cuts depends on the block alone.
type blockReader struct {
	expander
	framed bool
	value  value
	// name is that of the current log, of which logLeft bytes are unread.
	name    logName
	logLeft int64
	// ready holds the batches that have been cut and not yet taken. end follows them: io.EOF, or a failure.
	ready []*batch
	end   error
	// begun means that a batch has been taken.
	begun bool
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (f *file) newBlockReader(b *block, stored *io.SectionReader) *blockReader {
	r := &blockReader{expander: expander{block: b, stored: stored}, framed: f.framed, name: b.name}
	if r.value.block = &r.expander; !f.framed {
		r.value.left, r.logLeft = maxSize, maxSize
	}
	return r
}

// cutUntil cuts at least one batch, and more until the given position is passed.
func (r *blockReader) cutUntil(position int64) {
	r.takeBuffer()
	for first := true; r.end == nil && (first || r.position <= position); first = false {
		b := newBatch()
		b.cursor, b.hasCursor = r.cursor()
		r.end = r.explain(r.fill(b, format.SplitSize(r.block.before+r.position)))
		r.ready = append(r.ready, b)
	}
	if r.end != nil {
		buffers.Put(r.unread)
		r.unread = nil
	}
}

func (r *blockReader) takeBuffer() {
	if r.unread == nil {
		r.unread = buffers.Get().(*bytes.Buffer)
		r.unread.Reset()
	}
}

// explain turns a fault of the block's framing into damage.
func (r *blockReader) explain(err error) error {
	if errors.Is(err, errField) || errors.Is(err, errShort) {
		return malformed(r.block.Start, "a block of logs is corrupt: %v", err)
	}
	return err
}

// fill adds whole lines to b until it has goal bytes. It returns io.EOF at the end of the block.
func (r *blockReader) fill(b *batch, goal int) error {
	for b.size() < goal {
		if r.logLeft == 0 {
			if !r.framed {
				return io.EOF
			}
			if err := r.nextLog(); err != nil {
				return err
			}
		}
		start := len(b.text)
		err := r.copyLines(b, goal)
		if err != nil { // The last line may be incomplete.
			b.text = b.text[:start+bytes.LastIndexByte(b.text[start:], '\n')+1]
		}
		if b.endLog(r.name, start); err != nil {
			return err
		}
	}
	return nil
}

// copyLines copies the current log to its end, or to the end of the line that gives b goal bytes.
func (r *blockReader) copyLines(b *batch, goal int) error {
	for r.logLeft > 0 {
		data, err := r.value.peek()
		if errors.Is(err, errShort) && !r.framed {
			r.logLeft = 0 // YARN's stated size is wrong for a log that shrank while it was copied.
			return nil
		}
		if err != nil {
			return unexpected(err)
		}
		data = data[:min(int64(len(data)), r.logLeft)]
		free := min(max(goal-b.size()-1, 0), len(data))
		lineEnd := bytes.IndexByte(data[free:], '\n')
		if lineEnd >= 0 {
			data = data[:free+lineEnd+1]
		}
		if len(b.text)+len(data) > goal+format.MaxRecord {
			return format.Errorf(format.ErrLimit, r.block.Start, "a line of %q takes more than 1 GiB", r.name.log)
		}
		b.add(data)
		r.logLeft -= int64(len(data))
		if r.value.discard(len(data)); lineEnd >= 0 {
			break
		}
	}
	return nil
}

// cursor returns what resume needs to get here, which is nothing at the start of the block. Further in, there is
// one cursor for each of the codec's, since those of zlib take 32 KiB.
func (r *blockReader) cursor() (c format.Cursor, ok bool) {
	if r.position == 0 || !r.isNew {
		return nil, r.position == 0
	}
	r.isNew = false
	var more int64
	if r.value.more {
		more = 1
	}
	c = c.Append(r.checkpointAt, r.position, r.value.left, more, r.logLeft,
		int64(len(r.name.container)), int64(len(r.name.log)))
	return append(append(c, r.name.container+r.name.log...), r.checkpoint...), true
}

func (r *blockReader) resume(c format.Cursor) error {
	var target, more, container, log int64
	c, err := c.Take(&r.position, &target, &r.value.left, &more, &r.logLeft, &container, &log)
	if err != nil || target <= r.position || max(container, log) > maxName || container+log >= int64(len(c)) ||
		max(target, r.value.left, r.logLeft) > maxSize {
		return format.ErrCursor
	}
	r.value.more, r.name = more != 0, logName{string(c[:container]), string(c[container : container+log])}
	r.checkpoint = c[container+log:]
	r.takeBuffer()
	if _, err = io.CopyN(io.Discard, &r.expander, target-r.position); isEOF(err) {
		return format.ErrCursor
	}
	return err
}
