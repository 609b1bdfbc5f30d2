package kerberos

// The library's reader of krb5.conf skips includes, panics on nested groups, and differs from MIT Kerberos in its
// defaults and in which of two values counts. So the files are read here, and it gets a plain summary of them.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

const maxIncludeDepth = 8

// A setting is a value, and the names that lead to it: its section, any groups, and its own.
type setting struct {
	path  []string
	value string
}

// settings are in the order of the files. Where only one value counts, it is the first.
type settings []setting

// readConfig returns what krb5.conf and all that it includes say, as a text for parseConfig.
func readConfig() (string, error) {
	var all settings
	paths := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	for _, path := range filepath.SplitList(paths) {
		if err := all.read(path, 0); err != nil {
			return "", fmt.Errorf("cannot read the Kerberos configuration: %s", err.Error())
		}
	}
	if len(all) == 0 {
		return "", fmt.Errorf("the cluster uses Kerberos and %s is missing or empty; "+
			"copy krb5.conf from the cluster and set KRB5_CONFIG", paths)
	}
	return all.summary(), nil
}

var (
	includeLine = regexp.MustCompile(`^(include|includedir)[ \t]+([^=\s].*)$`)
	// includedName matches the files of a folder that MIT Kerberos includes.
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
)

func (s *settings) read(file string, depth int) error {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", file)
	}
	return s.parse(string(text), func(path string) error { return s.read(path, depth+1) })
}

func (s *settings) parse(text string, include func(path string) error) error {
	var path []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		name, value = strings.Trim(name, " \t*\""), strings.TrimSpace(value)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case includeLine.MatchString(line):
			for _, file := range includedFiles(includeLine.FindStringSubmatch(line)) {
				if err := include(file); err != nil {
					return err
				}
			}
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			path = []string{section}
		case line[0] == '}' && len(path) > 1:
			path = path[:len(path)-1]
		case path == nil || !isSetting: // Text before the first section, or a "{" on a line of its own.
		case value == "" || value[0] == '{':
			path = append(path, name)
		default:
			*s = append(*s, setting{slices.Concat(path, []string{name}), strings.Trim(value, `"`)})
		}
	}
	return nil
}

func includedFiles(line []string) []string {
	if line[1] == "include" {
		return line[2:]
	}
	files, _ := filepath.Glob(filepath.Join(line[2], "*"))
	return slices.DeleteFunc(files, func(file string) bool { return !includedName.MatchString(filepath.Base(file)) })
}

// libDefault returns a value from [libdefaults], or "".
func (s settings) libDefault(name string) string {
	for _, one := range s {
		if slices.Equal(one.path, []string{"libdefaults", name}) {
			return one.value
		}
	}
	return ""
}

// summary has only the settings that the library acts on, each once and in the spelling that it knows.
func (s settings) summary() string {
	var text strings.Builder
	text.WriteString("[libdefaults]\n")
	put := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%s = %s\n", name, value)
		}
	}
	for _, name := range []string{
		"default_realm", "default_ccache_name", "clockskew", "ticket_lifetime", "renew_lifetime", "udp_preference_limit",
	} {
		put(name, s.libDefault(name))
	}
	for _, name := range []string{"canonicalize", "forwardable", "proxiable", "noaddresses"} {
		put(name, boolean(s.libDefault(name)))
	}
	put("dns_lookup_kdc", boolean(cmp.Or(s.libDefault("dns_lookup_kdc"), s.libDefault("dns_fallback"), "true")))
	for _, name := range []string{"default_tkt_enctypes", "default_tgs_enctypes"} {
		put(name, keyTypes(cmp.Or(s.libDefault(name), s.libDefault("permitted_enctypes"))))
	}

	kdcs, domains := map[string]string{}, map[string]string{}
	for _, one := range s {
		switch p := one.path; {
		case len(p) == 3 && p[0] == "realms" && p[2] == "kdc":
			kdcs[p[1]] += "kdc = " + kdcAddress(one.value) + "\n"
		case len(p) == 2 && p[0] == "domain_realm":
			domains[p[1]] = cmp.Or(domains[p[1]], one.value)
		}
	}
	text.WriteString("[realms]\n")
	for realm, lines := range kdcs {
		put(realm, "{\n"+lines+"}")
	}
	text.WriteString("[domain_realm]\n")
	for domain, realm := range domains {
		if put(domain, realm); domains["."+domain] == "" { // A host's name stands for its domain too.
			put("."+domain, realm)
		}
	}
	return text.String()
}

// boolean returns "true", "false", or "" for a value that is neither.
func boolean(value string) string {
	word, _, _ := strings.Cut(strings.ToLower(value), " ")
	switch word {
	case "y", "yes", "true", "t", "1", "on":
		return "true"
	case "n", "no", "false", "nil", "0", "off":
		return "false"
	}
	return ""
}

// keyTypes spells out the families in a list of key types, and takes out those that have a minus.
func keyTypes(list string) string {
	sha1 := []string{"aes256-cts-hmac-sha1-96", "aes128-cts-hmac-sha1-96"}
	sha2 := []string{"aes256-cts-hmac-sha384-192", "aes128-cts-hmac-sha256-128"}
	families := map[string][]string{
		"aes-sha1": sha1, "aes-sha2": sha2, "aes": slices.Concat(sha1, sha2), "rc4": {"arcfour-hmac-md5"},
		"default": slices.Concat(sha1, sha2, []string{"arcfour-hmac-md5"}),
	}
	var types []string
	for _, word := range strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		name := strings.TrimLeft(word, "+-")
		named := families[name]
		if named == nil {
			named = []string{name}
		}
		if word[0] == '-' {
			types = slices.DeleteFunc(types, func(t string) bool { return slices.Contains(named, t) })
		} else {
			types = append(types, named...)
		}
	}
	return strings.Join(types, " ")
}

// kdcAddress adds the port, which the library omits to do for an IPv6 address.
func kdcAddress(kdc string) string {
	if strings.HasSuffix(kdc, "]") {
		return net.JoinHostPort(strings.Trim(kdc, "[]"), "88")
	}
	return kdc
}

func parseConfig(text string) (c *config.Config, err error) {
	if !parses(func() error { c, err = config.NewFromString(text); return err }) {
		return nil, fmt.Errorf("cannot read the Kerberos configuration: %w", cmp.Or(err, errors.New("a stray brace")))
	}
	return c, nil
}
