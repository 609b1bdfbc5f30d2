package connect

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrURL matches the error for text that is not a URL of a supported kind.
var ErrURL = errors.New("bad URL")

// schemePrefix matches the start of a URL. As in Hadoop, one slash is enough: "file:/tmp".
var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):/`)

// A location is a parsed URL.
type location struct {
	scheme, authority, path string
}

func (l location) root() string { return l.scheme + "://" + l.authority + "/" }

// Split cuts a URL or a bare local path into the URL of its file system's "/" and a store path.
// As in Hadoop, a URL's path is taken literally: "%2F", "?" and "#" are part of a name.
func Split(rawURL string) (root, path string, err error) {
	l, err := parse(rawURL)
	if err != nil {
		return "", "", err
	}
	return l.root(), l.path, nil
}

// IsURL tells a URL from a bare local path.
func IsURL(rawURL string) bool { return schemePrefix.MatchString(rawURL) }

func parse(rawURL string) (location, error) {
	if rawURL == "" {
		return location{}, fmt.Errorf("%w: it is empty; try hdfs://NAMENODE:8020/PATH", ErrURL)
	}
	match := schemePrefix.FindStringSubmatch(rawURL)
	if match == nil {
		abs, err := filepath.Abs(rawURL)
		return location{scheme: "file", path: abs}, err
	}
	l := location{scheme: strings.ToLower(match[1]), path: rawURL[len(match[1])+1:]}
	if rest, ok := strings.CutPrefix(l.path, "//"); ok {
		l.authority, l.path, _ = strings.Cut(rest, "/")
	}
	l.path = path.Clean("/" + l.path)
	if strings.Contains(l.authority, "@") {
		// The URL is left out, because it may hold a password.
		return location{}, fmt.Errorf("%w: it has a user name before the host; use --user instead", ErrURL)
	}
	if problem := l.problem(); problem != "" {
		return location{}, fmt.Errorf("%w %q: %s", ErrURL, rawURL, problem)
	}
	if l.scheme == "file" {
		l.authority = ""
	}
	return l, nil
}

// problem says what is wrong with l, or returns "".
func (l location) problem() string {
	switch {
	case l.scheme == "http" || l.scheme == "https":
		return "for WebHDFS write webhdfs://HOST:PORT/PATH, or swebhdfs:// with TLS"
	case !slices.Contains([]string{"hdfs", "viewfs", "webhdfs", "swebhdfs", "file"}, l.scheme):
		return "use hdfs://, viewfs://, webhdfs://, swebhdfs:// or file://"
	case l.scheme == "file" && l.authority != "" && l.authority != "localhost":
		return "a local URL has three slashes, as in file:///PATH"
	}
	u, err := url.Parse(l.root())
	if err != nil || u.Host != l.authority || (l.authority != "" && u.Hostname() == "") {
		return "write the cluster as HOST:PORT or as a name service"
	}
	if port, _ := strconv.Atoi(u.Port()); strings.HasSuffix(u.Host, ":") || u.Port() != "" && (port < 1 || port > 65535) {
		return "the port must be a number from 1 to 65535"
	}
	return ""
}
