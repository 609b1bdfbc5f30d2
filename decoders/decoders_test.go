package decoders

import (
	"errors"
	"strings"
	"testing"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

func TestDetectByContent(t *testing.T) {
	for path, want := range map[string]Kind{
		"yarnlog/testdata/tfile-gz":         {FormatName: "yarn-log"},
		"yarnlog/testdata/ifile-none":       {FormatName: "yarn-log"},
		"yarnlog/testdata/ifile-gz-rolling": {FormatName: "yarn-log"},
		"unsupported/testdata/hive.rcfile":  {FormatName: "rcfile"},
		"codec/testdata/java.lz4":           {Codec: codec.LZ4Java},
		"codec/testdata/java.snappy":        {Codec: codec.SnappyJava},
	} {
		if got, err := Detect("file", formattest.Source(formattest.ReadFile(t, path))); got != want || err != nil {
			t.Errorf("%s is %+v, %v", path, got, err)
		}
	}
}

func TestTextIsNoFormat(t *testing.T) {
	for _, start := range []string{"RCF", "PWAL", "#HUDI#", "DATABLK*", "VTXF", "LZ4Block", "ARROW1", "FEA1", "日本語"} {
		text := strings.Repeat(start+" and more\n", 1000)
		if got, err := Detect("file", formattest.Source([]byte(text))); got != (Kind{}) || err != nil {
			t.Errorf("%q is %+v, %v", start, got, err)
		}
	}
}

func TestUnsupportedFormatsAreNamed(t *testing.T) {
	for head, name := range map[string]string{
		"RCF\x01\x00": "RCFile", "SEQ\x06\x2dorg.apache.hadoop.hive.ql.io.RCFile$KeyBuffer": "RCFile",
		"DATABLK*\x00": "HFile", "#HUDI#\x00": "Hudi", "ZV\x01\x00": "LZF",
	} {
		src := formattest.Source([]byte(head))
		_, err := formattest.Must(Detect("file", src)).Format().Open(src)
		if !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("%q gives %v", head, err)
		}
	}
}
