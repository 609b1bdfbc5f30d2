package arrow

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

// The types of a message's header.
const (
	schemaHeader = 1 + iota
	dictionaryHeader
	batchHeader
)

// The values of a MetadataVersion that are read. V4 is that of Arrow 0.8, and V5 that of 1.0.
const metadataV4, metadataV5 = 3, 4

// A message describes a batch of rows, or of a dictionary's entries.
type message struct {
	offset int64
	body   columnar.Span
	rows   int64
	// nodes, buffers and viewBuffers are listed field by field, depth first.
	nodes   []node
	buffers []columnar.Span
	// viewBuffers counts the buffers of bytes that each field of views has.
	viewBuffers []int64
	codec       codec.Codec
	// unionValidity means that a union has a validity buffer, as before Arrow 1.0.
	unionValidity bool

	isDictionary, isDelta bool
	dictionaryID          int64
}

// A node counts the entries of a field in a message.
type node struct{ length, nulls int64 }

// openStream reads the schema, which is a stream's first message.
func openStream(src format.Source) (*file, error) {
	header, body, err := readHeader(src, 0)
	if err == io.EOF || err == nil && header.int(1, 1, 0) != schemaHeader { //nolint:errorlint // It is never wrapped.
		return nil, malformed(0, "the file does not start with an Arrow schema")
	}
	if err != nil {
		return nil, err
	}
	f := &file{first: body.End, dictionaryCount: -1, message: readMessage}
	f.schema, err = parseSchema(header.table(2))
	return f, err
}

// openFile reads the footer, which has the schema and lists the messages.
func openFile(src format.Source) (*file, error) {
	const blockSize = 24
	footer, err := readFooter(src, fileMagic)
	if err != nil {
		return nil, err
	}
	var offsets []int64
	dictionaries := footer.vector(2, blockSize)
	for block := range slices.Chunk(slices.Concat(dictionaries, footer.vector(3, blockSize)), blockSize) {
		offsets = append(offsets, signed(block[:8]))
	}
	f := &file{dictionaryCount: int64(len(dictionaries) / blockSize)}
	f.message = func(src format.Source, position int64) (*message, int64, error) {
		if position >= int64(len(offsets)) {
			return nil, position, io.EOF
		}
		offset := offsets[position]
		if offset < 0 || offset >= footer.offset {
			return nil, position + 1, malformed(footer.offset, "the footer lists a batch outside the file")
		}
		m, _, err := readMessage(src, offset)
		if err == io.EOF || err == nil && m.isDictionary != (position < f.dictionaryCount) { //nolint:errorlint // As above.
			err = malformed(offset, "the footer lists a batch where there is none")
		}
		return m, position + 1, codec.At(err, offset)
	}
	f.schema, err = parseSchema(footer.table(1))
	return f, err
}

// readHeader returns the Message table at offset, and where its body lies. It returns io.EOF at a stream's end.
func readHeader(src format.Source, offset int64) (header table, body columnar.Span, err error) {
	prefix, err := format.ReadUpTo(nil, src, offset, 8)
	if err != nil {
		return header, body, err
	}
	if len(prefix) == 0 {
		return header, body, io.EOF
	}
	start := offset + 4
	if bytes.HasPrefix(prefix, []byte(continuation)) {
		prefix, start = prefix[4:], start+4
	}
	if len(prefix) < 4 {
		return header, body, format.Errorf(format.ErrTruncated, offset, "the file ends inside a message's header")
	}
	length := int64(binary.LittleEndian.Uint32(prefix))
	if length == 0 {
		return header, body, checkEnd(src, start)
	}
	if header, err = readFlatBuffer(src, start, length, "a message's header"); err != nil {
		return header, body, err
	}
	version, size := header.int(0, 2, 0), header.int(3, 8, 0)
	switch {
	case header.bad || !isCount(size):
		err = malformed(offset, "a message's header does not parse")
	case version < metadataV4 || version > metadataV5:
		err = format.Errorf(format.ErrUnsupported, offset, "a message has metadata version V%d", version+1)
	}
	return header, columnar.Span{Start: start + length, End: start + length + size}, err
}

// checkEnd returns io.EOF if the file ends at offset.
func checkEnd(src format.Source, offset int64) error {
	switch rest, err := format.ReadUpTo(nil, src, offset, 1); {
	case err != nil:
		return err
	case len(rest) > 0:
		return malformed(offset, "the file goes on after the end of its Arrow stream")
	}
	return io.EOF
}

// readMessage returns the batch or dictionary at offset, and the offset after it. With an error, that is offset.
func readMessage(src format.Source, offset int64) (*message, int64, error) {
	header, body, err := readHeader(src, offset)
	if err != nil {
		return nil, offset, err
	}
	m, batch := &message{offset: offset, body: body, unionValidity: header.int(0, 2, 0) < metadataV5}, header.table(2)
	switch header.int(1, 1, 0) {
	case batchHeader:
	case dictionaryHeader:
		m.isDictionary, m.dictionaryID, m.isDelta = true, batch.int(0, 8, 0), batch.int(2, 1, 0) != 0
		batch = batch.table(1)
	default:
		return nil, offset, malformed(offset, "a message is neither a batch nor a dictionary")
	}
	if m.codec, err = codecOf(header, batch); err != nil {
		return nil, offset, err
	}
	if !m.parseBatch(batch) || header.bad {
		return nil, offset, malformed(offset, "a batch has impossible counts or offsets")
	}
	return m, body.End, nil
}

func codecOf(header, batch table) (codec.Codec, error) {
	name := strings.ToLower(string(header.pairs(4)["ARROW:experimental_compression"])) // Arrow 0.17
	compression := batch.table(3)
	switch id := compression.int(0, 1, 0); {
	case compression.at == 0 && name == "":
		return codec.None, nil
	case name == "zstd" || id == 1:
		return codec.Zstd, nil
	case id == 0 && (name == "" || strings.HasPrefix(name, "lz4")):
		return codec.LZ4Frame, nil
	}
	return codec.None, format.Errorf(format.ErrUnsupported, header.offset, "a batch has an unknown codec")
}

// parseBatch reads a RecordBatch table, and tells whether its numbers are possible.
func (m *message) parseBatch(batch table) bool {
	m.rows = batch.int(0, 8, 0)
	sound := isCount(m.rows)
	for pair := range slices.Chunk(batch.vector(1, 16), 16) {
		n := node{length: signed(pair[:8]), nulls: signed(pair[8:])}
		m.nodes, sound = append(m.nodes, n), sound && isCount(n.length)
	}
	for pair := range slices.Chunk(batch.vector(2, 16), 16) {
		start, size := signed(pair[:8]), signed(pair[8:])
		sound = sound && isCount(start) && isCount(size) && start+size <= m.body.Size()
		m.buffers = append(m.buffers, columnar.Span{Start: m.body.Start + start, End: m.body.Start + start + size})
	}
	for count := range slices.Chunk(batch.vector(4, 8), 8) {
		m.viewBuffers, sound = append(m.viewBuffers, signed(count)), sound && isCount(signed(count))
	}
	return sound
}
