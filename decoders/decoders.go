// Package decoders lists the record formats and tells which one a file has.
//
// Each format is a folder that implements package format. Packages codec and render serve them all.
package decoders

import (
	"io"
	"path"
	"slices"
	"strings"

	"tuskfs/decoders/arrow"
	"tuskfs/decoders/avro"
	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/orc"
	"tuskfs/decoders/parquet"
	"tuskfs/decoders/sequencefile"
	"tuskfs/decoders/tfrecord"
	"tuskfs/decoders/unsupported"
	"tuskfs/decoders/yarnlog"
)

// formats is in the order of testing. TFRecord has no magic number, and can start with any other.
var formats = slices.Concat(
	[]*format.Format{&tfrecord.Format},
	unsupported.Formats(), // An old RCFile starts as a SequenceFile does.
	[]*format.Format{
		&sequencefile.Format,
		&parquet.Format,
		&avro.Format,
		&orc.Format,
		&arrow.Format,
		&yarnlog.Format,
	},
)

// A Kind is what a file holds.
type Kind struct {
	// Codec compresses the file as a whole.
	Codec codec.Codec
	// ScanMemory is about what decompressing it holds.
	ScanMemory int64
	// FormatName is empty for text and all else that has no records.
	FormatName string
	// Empty means that the file gives no bytes once decompressed, perhaps because it is damaged.
	Empty bool
}

// Format returns the kind's format, or nil.
func (k Kind) Format() *format.Format {
	return firstFormat(func(f *format.Format) bool { return f.Name == k.FormatName })
}

func firstFormat(match func(*format.Format) bool) *format.Format {
	if at := slices.IndexFunc(formats, match); at >= 0 {
		return formats[at]
	}
	return nil
}

// TellingName returns all of a path that Detect looks at: the file's name, and its folder's if that is a
// YARN application's. A file's kind is the same wherever it has the same telling name.
func TellingName(file string) string {
	if folder := path.Base(path.Dir(file)); strings.HasPrefix(folder, yarnlog.FolderPrefix) {
		return folder + "/" + path.Base(file)
	}
	return path.Base(file)
}

// Detect tells a file's kind from its first bytes. Only where they show nothing does its name decide,
// so that a damaged file still has views that report the damage.
// name is the file's path, or as much of its end as is known.
func Detect(name string, src format.Source) (Kind, error) {
	head, err := format.ReadUpTo(nil, src, 0, codec.HeadSize)
	if err != nil {
		return Kind{}, err
	}
	var kind Kind
	if byContent(head) == nil {
		kind.Codec, _ = codec.Detect(name, head)
		// Any bytes can start as zlib does by chance.
		if kind.Codec == codec.None || kind.Codec == codec.Zlib && codec.ByExtension(name) == codec.None {
			if found, err := byProbe(name, head, src); found != "" || err != nil {
				return Kind{FormatName: found}, err
			}
		}
	}
	if kind.Codec != codec.None {
		kind.ScanMemory = kind.Codec.ScanMemory(head)
		if head, err = kind.Codec.Head(io.NewSectionReader(src, 0, 1<<62), format.HeadSize); err != nil {
			return Kind{}, err
		}
		if codec.ByExtension(name) != codec.None {
			name = strings.TrimSuffix(name, path.Ext(name))
		}
	}
	kind.Empty = len(head) == 0
	found := byContent(head)
	if found == nil {
		extension := strings.ToLower(path.Ext(name))
		found = firstFormat(func(f *format.Format) bool { return slices.Contains(f.Extensions, extension) })
	}
	if found != nil {
		kind.FormatName = found.Name
	}
	return kind, nil
}

func byContent(head []byte) *format.Format {
	return firstFormat(func(f *format.Format) bool { return f.Match(head[:min(len(head), format.HeadSize)]) })
}

// byProbe returns the name of the format whose Probe claims the file, or "".
func byProbe(name string, head []byte, src format.Source) (string, error) {
	for _, f := range formats {
		if f.Probe == nil {
			continue
		}
		if claimed, err := f.Probe(name, head, src); claimed || err != nil {
			return f.Name, err
		}
	}
	return "", nil
}
