package orc

import (
	"bytes"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

const (
	// tailSize is how much of a file's end is fetched in the hope that it holds the footer.
	tailSize = 64 << 10
	// maxChunk is the most that a chunk header can declare, and so the largest chunk size that a writer can use.
	maxChunk     = 1 << 23
	defaultChunk = 256 << 10
)

// A postscript ends the file and tells how to read the footer before it.
type postscript struct {
	compression  compression
	footerLength int64
	version      []int64
	// statisticsLength is that of the stripes' statistics, which come before the footer.
	statisticsLength, writerVersion int64
	// hasMagic is false in the files of Hive 0.11.
	hasMagic bool
}

func open(src format.Source) (format.File, error) {
	size, err := src.Size()
	if err != nil {
		return nil, err
	}
	tail := columnar.Fetched{Offset: max(size-tailSize, 0)}
	if tail.Data, err = format.ReadDeclared(nil, src, tail.Offset, size-tail.Offset, "the footer"); err != nil {
		return nil, err
	}
	f := &file{}
	if tail.Offset == 0 {
		f.whole = tail.Data
	}
	if err = f.readTail(src, tail); format.IsDamage(err) && !f.hasMagic {
		return nil, noPostscript(src, size)
	} else if err != nil {
		return nil, err
	}
	return f, nil
}

func noPostscript(src format.Source, size int64) error {
	head, err := format.ReadUpTo(nil, src, 0, len(magic))
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix([]byte(magic), head):
		return format.Errorf(format.ErrTruncated, size, "the file does not end with an ORC postscript")
	}
	return malformed(0, "the file neither starts nor ends like an ORC file")
}

func (f *file) readTail(src format.Source, tail columnar.Fetched) error {
	last := len(tail.Data) - 1
	if last < 0 || int(tail.Data[last]) > last {
		return malformed(0, "the postscript is longer than the file")
	}
	start := last - int(tail.Data[last])
	end := tail.Offset + int64(start)
	if err := f.postscript.parse(tail.Data[start:last], end); err != nil {
		return err
	}
	at := end - f.footerLength
	if at < int64(len(magic)) {
		return malformed(end, "the footer is longer than the file")
	}
	message, err := f.readMessage(src, tail, columnar.Span{Start: at, End: end}, "the footer")
	if err != nil {
		return err
	}
	types, err := f.footer.parse(message, at)
	if err != nil {
		return err
	}
	slices.Sort(f.encrypted)
	f.stripeStatistics = columnar.Span{Start: max(at-f.statisticsLength, 0), End: at}
	f.columns = int64(len(types))
	f.root, err = buildSchema(types, at)
	return err
}

func (p *postscript) parse(message []byte, at int64) (err error) {
	var codec, chunkSize int64
	sound := parse(message, func(f field) bool {
		switch f.id {
		case 1:
			p.footerLength = f.number
		case 2:
			codec = f.number
		case 3:
			chunkSize = f.number
		case 4:
			return f.appendTo(&p.version)
		case 5:
			p.statisticsLength = f.number
		case 6:
			p.writerVersion = f.number
		case 8000:
			p.hasMagic = string(f.bytes) == magic
		}
		return true
	})
	switch {
	case !sound:
		return malformed(at, "the postscript does not parse")
	case len(p.version) > 0 && p.version[0] > 0 && !p.isPreview():
		return format.Errorf(format.ErrUnsupported, at, "ORC file version %v", p.version)
	case chunkSize == 0:
		chunkSize = defaultChunk
	}
	p.compression, err = newCompression(codec, int(min(chunkSize, maxChunk)), at)
	return err
}

// isPreview tells whether the file has the version that ORC Java calls UNSTABLE-PRE-2.0.
func (p *postscript) isPreview() bool { return slices.Equal(p.version, []int64{1, 9999}) }
