// Package unsupported recognises record formats that have no decoder, so that their views fail with the
// format's name and their bytes never pass for text.
package unsupported

import (
	"bytes"
	"slices"

	"tuskfs/decoders/format"
)

// Formats returns them all. Each fails in Open.
func Formats() []*format.Format {
	return []*format.Format{
		named("rcfile", "a Hive RCFile", isRCFile),
		named("hfile", "an HBase HFile", startsWith("DATABLK*", "DATABLKE")),
		named("hbase-wal", "an HBase write-ahead log", startsWith("PWAL")),
		named("hudi-log", "a Hudi log file", startsWith("#HUDI#")),
		named("trevni", "an Avro Trevni file", startsWith("Trv\x01", "Trv\x02")),
		named("vortex", "a Vortex file", startsWith("VTXF")),
		named("riegeli", "a Riegeli or ArrayRecord file", startsWith("\x83\xaf\x70\xd1\x0d\x88\x4a\x3f")),
		named("recordio", "an MXNet RecordIO file", startsWith("\x0a\x23\xd7\xce")),
		named("lzf", "compressed with LZF", startsWith("ZV\x00", "ZV\x01")),
		named("carbondata", "a CarbonData file", startsWith(), ".carbondata"),
		named("lance", "a Lance file", startsWith(), ".lance"),
	}
}

func named(name, description string, match func([]byte) bool, extensions ...string) *format.Format {
	open := func(format.Source) (format.File, error) {
		return nil, format.Errorf(format.ErrUnsupported, 0, "the file is %s, which tuskfs does not read", description)
	}
	return &format.Format{Name: name, Extensions: extensions, Match: match, Open: open}
}

// startsWith also asks for a control character, because text can start with some of the magic numbers.
func startsWith(magics ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }) &&
			slices.ContainsFunc(head, func(c byte) bool { return c < '\t' })
	}
}

// isRCFile also knows the header that older Hive writes, which is a SequenceFile's.
func isRCFile(head []byte) bool {
	return bytes.HasPrefix(head, []byte("RCF\x01")) ||
		bytes.HasPrefix(head, []byte("SEQ")) && bytes.Contains(head, []byte(".RCFile$KeyBuffer"))
}
