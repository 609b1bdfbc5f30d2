package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/window"
	"tuskfs/decoders/record"
)

// maxWhole is the most bytes of a block that are decompressed at once, if its codec is incremental.
const maxWhole = 8 << 20

func codecNamed(name string) (codec.Codec, bool) {
	c, ok := map[string]codec.Codec{
		"null": codec.None, "deflate": codec.Deflate, "snappy": codec.Snappy,
		"bzip2": codec.Bzip2, "xz": codec.Xz, "zstandard": codec.Zstd,
		"lz4": codec.LZ4, // fastavro's own
	}[name]
	return c, ok
}

func (f *file) isIncremental() bool { return f.codec != codec.Snappy && f.codec != codec.LZ4 }

var scratches = sync.Pool{New: func() any { return new([]byte) }}

func (s *scanner) Decode(sink record.Sink, w *window.Window, frames []window.Frame) error {
	scratch, _ := scratches.Get().(*[]byte)
	defer func() {
		if cap(*scratch) <= 2*maxWhole {
			scratches.Put(scratch)
		}
	}()
	d := &decoder{sink: sink}
	for _, frame := range frames {
		b := input{buf: w.From(frame.Start)}
		b.long()
		var err error
		if d.input, err = s.plain(b.bytes(), scratch); err != nil {
			return codec.At(err, frame.Start)
		}
		if d.more == nil && s.frames.Request.Lacks(d.buf) {
			err = record.Nulls(int(frame.Rows)).Emit(sink)
		} else {
			err = d.rows(s.root, frame.Rows, frame.Start)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// plain returns an input on a block's records, which may live in scratch.
func (f *file) plain(stored []byte, scratch *[]byte) (input, error) {
	if f.codec == codec.None {
		return input{buf: stored}, nil
	}
	var err error
	if *scratch, err = f.expand((*scratch)[:0], stored); !errors.Is(err, format.ErrLimit) || !f.isIncremental() {
		return input{buf: *scratch}, err
	}
	more, err := f.expandingReader(io.NewSectionReader(bytes.NewReader(stored), 0, int64(len(stored))))
	return input{buf: (*scratch)[:0], more: more}, err
}

// expand appends the decompressed block to dst.
func (f *file) expand(dst, stored []byte) ([]byte, error) {
	const extra = 4 // Snappy ends with a CRC, and LZ4 starts with a size
	switch {
	case f.isIncremental():
		return f.codec.Decode(dst, stored, maxWhole)
	case len(stored) < extra:
		return dst, format.Errorf(format.ErrMalformed, 0, "a block is too short for its codec")
	case f.codec == codec.LZ4:
		return f.codec.Decode(dst, stored[extra:], format.MaxRecord)
	}
	compressed, crc := stored[:len(stored)-extra], stored[len(stored)-extra:]
	dst, err := f.codec.Decode(dst, compressed, format.MaxRecord)
	if err == nil && crc32.ChecksumIEEE(dst) != binary.BigEndian.Uint32(crc) {
		err = format.Errorf(format.ErrChecksum, 0, "a block does not match its CRC")
	}
	return dst, err
}

// expandingReader returns the decompressed block. Where the codec ends with a checksum it reads through to that first,
// so that no damaged record gets out.
func (f *file) expandingReader(stored *io.SectionReader) (io.Reader, error) {
	if f.codec == codec.None {
		return stored, nil
	}
	if f.codec != codec.Deflate {
		trial := f.codec.NewReader(io.NewSectionReader(stored.Outer()))
		defer trial.Close()
		if _, err := io.Copy(io.Discard, trial); err != nil {
			return nil, err
		}
	}
	return f.codec.NewReader(stored), nil
}
