package table

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"
)

// Below checks that a relative path from a table's metadata stays below its folder, and returns it cleaned.
func Below(name string) (string, error) {
	const maxPath = 8000 // as in HDFS
	clean := path.Clean(name)
	if !fs.ValidPath(strings.ToValidUTF8(clean, "?")) || clean == "." || len(clean) > maxPath ||
		strings.ContainsRune(clean, 0) {
		return "", Outside(name)
	}
	return clean, nil
}

// Outside returns the error for a path that does not lead below the table's folder.
func Outside(name string) error {
	return fmt.Errorf("it names %.300q, which is outside its folder", name)
}

// Absolute returns the path of a URL, without its scheme and host. It reports false for a relative one.
func Absolute(location string) (string, bool) {
	if scheme, rest, ok := strings.Cut(location, ":/"); ok && !strings.ContainsAny(scheme, "/=") {
		if host, hasHost := strings.CutPrefix(rest, "/"); hasHost {
			_, rest, _ = strings.Cut(host, "/")
		}
		return "/" + rest, true
	}
	return location, strings.HasPrefix(location, "/")
}

// Unescape undoes a URL's %XX escapes. Text that is not well escaped stays as it is.
func Unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
