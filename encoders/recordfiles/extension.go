package recordfiles

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// A signature is how the files with an extension start. In head, "?" stands for any byte.
type signature struct{ ext, head string }

// signatures holds only what raw pixels and numbers do not match by chance: a loader must find the same name
// in every record. General sniffers go by as little as two bytes.
var signatures = []signature{
	{".jpg", "\xff\xd8\xff\xe0"},
	{".jpg", "\xff\xd8\xff\xe1"},
	{".png", "\x89PNG\r\n\x1a\n"},
	{".gif", "GIF87a"},
	{".gif", "GIF89a"},
	{".webp", "RIFF????WEBP"},
	{".tiff", "II*\x00"},
	{".tiff", "MM\x00*"},
	{".jp2", "\x00\x00\x00\x0cjP  \r\n\x87\n"},
	{".avif", "????ftypavi"},
	{".heic", "????ftyphei"},
	{".exr", "v/1\x01"},
	{".wav", "RIFF????WAVE"},
	{".flac", "fLaC"},
	{".ogg", "OggS\x00"},
	{".mp3", "ID3\x02\x00"},
	{".mp3", "ID3\x03\x00"},
	{".mp3", "ID3\x04\x00"},
	{".m4a", "????ftypM4A "},
	{".mov", "????ftypqt  "},
	{".mp4", "????ftyp"},
	{".avi", "RIFF????AVI "},
	{".mkv", "\x1a\x45\xdf\xa3"},
	{".npy", "\x93NUMPY"},
	{".h5", "\x89HDF\r\n\x1a\n"},
	{".pdf", "%PDF-"},
	{".zip", "PK\x03\x04"},
}

func (s signature) starts(content []byte) bool {
	for i := range len(s.head) {
		if i == len(content) || s.head[i] != '?' && s.head[i] != content[i] {
			return false
		}
	}
	return true
}

// extension tells what a field holds. Text is text whatever words it starts with.
func extension(content []byte) string {
	isUTF8 := utf8.Valid(content)
	if isUTF8 && !slices.Contains(content, 0) {
		return ".txt"
	}
	if at := slices.IndexFunc(signatures, func(s signature) bool { return s.starts(content) }); at >= 0 {
		return signatures[at].ext
	}
	switch {
	case isJPEG(content):
		return ".jpg"
	case isBMP(content):
		return ".bmp"
	case isUTF8:
		return ".txt"
	}
	return ".bin"
}

// isJPEG finds an image that starts with another segment than JFIF's or Exif's, by the marker that follows it.
func isJPEG(content []byte) bool {
	if len(content) < 6 || string(content[:3]) != "\xff\xd8\xff" || content[3] < 0xc0 || content[3] == 0xff {
		return false
	}
	next := 4 + int(binary.BigEndian.Uint16(content[4:]))
	return next < len(content) && content[next] == 0xff
}

// isBMP looks for two letters and the file's own size.
func isBMP(content []byte) bool {
	return len(content) > 6 && string(content[:2]) == "BM" && int(binary.LittleEndian.Uint32(content[2:])) == len(content)
}
