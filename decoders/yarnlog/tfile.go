package yarnlog

import (
	"io"
	"strconv"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

const (
	// tfileMagic starts and ends a TFile.
	tfileMagic = "\xd1\x11\xd3\x68\x91\xb5\xd7\xb6\x39\xdf\x41\x40\x92\xba\xe1\x50"
	// tfileTrailer counts the offset of the list of meta blocks, the version and the magic.
	tfileTrailer = 8 + 4 + int64(len(tfileMagic))
	// versionKey is the first key of every TFile that YARN writes.
	versionKey = "VERSION"
)

func openTFile(src format.Source, size int64) (*file, error) {
	index, err := findDataIndex(src, size)
	if err != nil {
		return nil, err
	}
	data, err := readIndex(src, index.Span)
	if err != nil {
		return nil, err
	}
	if data, err = index.codec.Decode(nil, data, maxIndex); err != nil {
		return nil, codec.At(err, index.Start)
	}
	in := fieldsOf(data)
	f := &file{framed: true, info: format.Info{Writer: "YARN TFile", Codec: in.text(in.vlong())}}
	c, err := codecNamed(f.info.Codec, index.Start)
	var blocks []block
	for count := in.vlong(); count > 0 && in.err == nil; count-- {
		blocks = append(blocks, readRegion(in, c))
	}
	switch {
	case in.err != nil:
		return nil, malformed(index.Start, "the index of blocks does not parse")
	case err != nil:
		return nil, err
	}
	return f, f.setBlocks(blocks, index.Start)
}

// findDataIndex returns the meta block that lists the data blocks.
func findDataIndex(src format.Source, size int64) (block, error) {
	end := max(size-tfileTrailer, 0)
	trailer, err := format.ReadUpTo(nil, src, end, int(tfileTrailer))
	if err != nil {
		return block{}, err
	}
	in := fieldsOf(trailer)
	start, major, _ := in.number(8), in.number(2), in.number(2)
	switch {
	case in.text(int64(len(tfileMagic))) != tfileMagic:
		return block{}, format.Errorf(format.ErrTruncated, size, "the file does not end with a TFile's index")
	case major != 1:
		return block{}, format.Errorf(format.ErrUnsupported, end, "the TFile has version %d", major)
	}
	list, err := readIndex(src, columnar.Span{Start: start, End: end})
	if err != nil {
		return block{}, err
	}
	in = fieldsOf(list)
	for count := in.vlong(); count > 0 && in.err == nil; count-- {
		name, codecName := in.text(in.vlong()), in.text(in.vlong())
		c, err := codecNamed(codecName, start)
		if b := readRegion(in, c); name == "data:BCFile.index" && in.err == nil && b.End <= start {
			return b, err
		}
	}
	return block{}, malformed(start, "the TFile has no index of blocks")
}

func readRegion(in *fields, c codec.Codec) block {
	start, stored, size := in.vlong(), in.vlong(), in.vlong()
	return block{Span: columnar.Span{Start: start, End: start + stored}, codec: c, size: size}
}

func readIndex(src format.Source, at columnar.Span) ([]byte, error) {
	switch {
	case at.Start < 0 || at.End < at.Start:
		return nil, malformed(max(at.End, 0), "an index lies outside the file")
	case at.Size() > maxIndex:
		return nil, format.Errorf(format.ErrLimit, at.Start, "an index takes more than 64 MiB")
	}
	return format.ReadDeclared(nil, src, at.Start, at.Size(), "an index")
}

// A value reads the value of a TFile's entry, which is stored in chunks. An IFile's block is one endless chunk.
type value struct {
	block *expander
	// left counts the unread bytes of the current chunk, and more tells whether another chunk follows it.
	left int64
	more bool
}

// peek returns some of the next bytes, or io.EOF at the end of the value.
func (v *value) peek() ([]byte, error) {
	for v.left == 0 {
		if !v.more {
			return nil, io.EOF
		}
		in := fields{from: v.block}
		length := in.vlong()
		if v.left, v.more = max(length, -length), length < 0; v.left < 0 || v.left > maxSize {
			in.fail(errField)
		}
		if in.err != nil {
			return nil, unexpected(in.err)
		}
	}
	data, err := v.block.peek()
	return data[:min(int64(len(data)), v.left)], unexpected(err)
}

func (v *value) discard(n int) {
	v.left -= int64(n)
	v.block.discard(n)
}

func (v *value) Read(p []byte) (int, error) {
	data, err := v.peek()
	n := copy(p, data)
	v.discard(n)
	return n, err
}

// nextLog moves to the next log in a TFile's block, or returns io.EOF. A container's value is its logs, each
// after its name and its length in decimal digits.
func (r *blockReader) nextLog() error {
	for {
		_, err := r.value.peek()
		if err == nil {
			break
		}
		if isEOF(err) {
			err = r.nextEntry()
		}
		if err != nil {
			return err
		}
	}
	in := fields{from: &r.value}
	r.name.log = in.utf()
	length, err := strconv.ParseUint(in.utf(), 10, 56)
	if r.logLeft = int64(length); err != nil || len(r.name.log) > maxName {
		in.fail(errField)
	}
	return unexpected(in.err)
}

// nextEntry reads a key, or returns io.EOF. It passes the value of a key that is no container.
func (r *blockReader) nextEntry() error {
	if _, err := r.peek(); err != nil {
		if isEOF(err) && r.position != r.block.size {
			return malformed(r.block.Start, "a block holds %d bytes, and the index says %d", r.position, r.block.size)
		}
		return err
	}
	isFirst := r.position == 0 && r.block.Start == int64(len(tfileMagic))
	in := fields{from: &r.expander}
	key := fieldsOf([]byte(in.text(in.vlong())))
	r.name.container, r.value.more = key.utf(), true
	switch {
	case in.err != nil:
		return unexpected(in.err)
	case isFirst && r.name.container != versionKey:
		return format.Errorf(format.ErrUnsupported, 0, "the file is a Hadoop TFile that does not hold YARN's logs")
	case key.err != nil || len(r.name.container) > maxName:
		return errField
	}
	switch r.name.container {
	case versionKey, "APPLICATION_ACL", "APPLICATION_OWNER":
		_, err := io.Copy(io.Discard, &r.value)
		return err
	}
	return nil
}
