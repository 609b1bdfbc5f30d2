package yarnlog

import (
	"bytes"
	"io"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
)

// An expander gives the decompressed bytes of one block, and remembers where its codec could start again.
type expander struct {
	block  *block
	stored *io.SectionReader
	splits format.Scanner[io.Writer]
	// unread is what is left of the codec's last split, and err what follows it.
	unread *bytes.Buffer
	err    error
	// position counts the bytes that have been consumed.
	position int64
	// checkpoint is the codec's latest cursor, which leads to the position checkpointAt.
	// isNew means that no batch has taken it yet.
	checkpoint   format.Cursor
	checkpointAt int64
	isNew        bool
}

// section makes a format.Source of a block's stored bytes.
type section struct{ *io.SectionReader }

func (s section) Size() (int64, error) { return s.SectionReader.Size(), nil }

// peek returns some of the next bytes, or io.EOF at the end of the block.
func (e *expander) peek() ([]byte, error) {
	if e.splits == nil && e.err == nil {
		e.splits, e.err = e.block.codec.Scan(section{e.stored}, e.checkpoint)
	}
	for e.unread.Len() == 0 {
		if e.err != nil {
			return nil, codec.At(e.err, e.block.Start)
		}
		var split format.Split[io.Writer]
		if split, e.err = e.splits.Next(); e.err == nil {
			if split.Cursor != nil {
				e.checkpoint, e.checkpointAt, e.isNew = split.Cursor, e.position, true
			}
			e.unread.Reset()
			e.err = split.Decode(e.unread)
		}
	}
	return e.unread.Bytes(), nil
}

// discard consumes bytes that peek has returned.
func (e *expander) discard(n int) {
	e.unread.Next(n)
	e.position += int64(n)
}

func (e *expander) Read(p []byte) (int, error) {
	data, err := e.peek()
	n := copy(p, data)
	e.discard(n)
	return n, err
}

func isEOF(err error) bool { return err == io.EOF } //nolint:errorlint // A failure that wraps io.EOF is not the end.

// unexpected turns io.EOF into a failure, where more bytes must follow.
func unexpected(err error) error {
	if isEOF(err) || err == io.ErrUnexpectedEOF { //nolint:errorlint // As in isEOF.
		return errShort
	}
	return err
}
