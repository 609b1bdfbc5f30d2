package yarnlog

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"path"
	"strings"
	"unicode/utf8"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

// An IFile starts with its id, the SHA-256 of the application's name. Each round of aggregation then appends logs,
// an index of all the logs so far, the index's length, and the id again.
const (
	idSize       = sha256.Size
	ifileTrailer = 4 + idSize
)

// FolderPrefix starts an application's name, which is also that of its folder.
const FolderPrefix = "application_"

// isIFile goes by the application's folder, which also finds a file that is being written, or else by the file's end.
func isIFile(name string, head []byte, src format.Source) (bool, error) {
	if len(head) < idSize {
		return false, nil
	}
	id := head[:idSize]
	if [idSize]byte(id) == sha256.Sum256([]byte(path.Base(path.Dir(name)))) {
		return true, nil
	}
	if !couldBeHash(id) {
		return false, nil
	}
	size, err := src.Size()
	if err != nil || size < idSize+ifileTrailer {
		return false, err
	}
	tail, err := format.ReadUpTo(nil, src, size-ifileTrailer, ifileTrailer)
	if err != nil || !bytes.HasSuffix(tail, id) {
		return false, err
	}
	start := size - ifileTrailer - int64(binary.BigEndian.Uint32(tail))
	magic, err := format.ReadUpTo(nil, src, max(start, 0), len(javaMagic))
	return string(magic) == javaMagic, err
}

// couldBeHash spares text and most images a second read. It is wrong for about one hash in a hundred million.
func couldBeHash(id []byte) bool {
	return bytes.Count(id, []byte{0}) < 7 && !utf8.Valid(id) && !utf8.Valid(id[:idSize-1]) && !utf8.Valid(id[:idSize-2])
}

// openIFile reads the last index. If that leaves out the first logs, as after a NodeManager has lost its state,
// it also reads the index before them.
func openIFile(src format.Source, id []byte, size int64) (*file, error) {
	f := &file{info: format.Info{Writer: "YARN IFile"}}
	end, err := lastTrailer(src, id, size)
	if err != nil {
		return nil, err
	}
	if end < size {
		f.damage = format.Errorf(format.ErrTruncated, end, "the logs after this point have no index yet")
	}
	var all []block
	for end > 0 {
		blocks, first, err := f.readIFileIndex(src, end)
		if err != nil {
			return nil, err
		}
		all = append(all, blocks...)
		if end, err = lastTrailer(src, id, first); err != nil {
			return nil, err
		}
	}
	return f, f.setBlocks(all, size)
}

// lastTrailer returns where the last trailer before end ends, or 0 if there is none.
func lastTrailer(src format.Source, id []byte, end int64) (int64, error) {
	const earliest = idSize + 4
	var data []byte
	for step := int64(4 << 10); end >= earliest+idSize; step = min(4*step, 4<<20) {
		start := max(end-step, earliest)
		var err error
		if data, err = format.ReadDeclared(data[:0], src, start, end-start, "the logs"); err != nil {
			return 0, err
		}
		if at := bytes.LastIndex(data, id); at >= 0 {
			return start + int64(at) + idSize, nil
		}
		end = start + idSize - 1
	}
	return 0, nil
}

// readIFileIndex reads the index whose trailer ends at end. first is the lowest offset of it and of its blocks.
func (f *file) readIFileIndex(src format.Source, end int64) (blocks []block, first int64, err error) {
	end -= ifileTrailer
	length, err := format.ReadDeclared(nil, src, end, 4, "an index")
	if err != nil {
		return nil, 0, err
	}
	start := end - int64(binary.BigEndian.Uint32(length))
	data, err := readIndex(src, columnar.Span{Start: start, End: end})
	if err != nil {
		return nil, 0, err
	}
	blocks, header, err := parseIFileIndex(data)
	if err != nil {
		return nil, 0, malformed(start, "the index of logs does not parse: %v", err)
	}
	c, err := codecNamed(header.text("compressName"), start)
	if f.info.Metadata == nil {
		f.info.Codec = header.text("compressName")
		f.info.Metadata = map[string][]byte{"user": []byte(header.text("user")), "node": []byte(header.text("nodeId"))}
	}
	first = start
	for i := range blocks {
		blocks[i].codec, first = c, min(first, blocks[i].Start)
	}
	return blocks, first, err
}

// parseIFileIndex returns the blocks, and the object that describes the whole file.
func parseIFileIndex(data []byte) (blocks []block, header javaObject, err error) {
	err = walkJava(data, func(class string, o javaObject) error {
		switch {
		case strings.HasSuffix(class, "$IndexedLogsMeta"):
			header = o
		case strings.HasSuffix(class, "$IndexedFileLogMeta") && o.number("fileCompressedSize") != 0:
			start, name := o.number("startIndex"), logName{o.text("containerId"), o.text("fileName")}
			if max(len(name.container), len(name.log)) > maxName {
				return errField
			}
			stored := columnar.Span{Start: start, End: start + o.number("fileCompressedSize")}
			blocks = append(blocks, block{Span: stored, size: o.number("fileSize"), name: name})
		}
		return nil
	})
	return blocks, header, err
}
