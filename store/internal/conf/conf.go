// Package conf reads Hadoop's configuration.
package conf

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxDepth bounds nested includes and substitutions, as Hadoop bounds the latter.
const maxDepth = 20

// Conf holds the properties of core-site.xml and hdfs-site.xml.
type Conf struct {
	// Dir is the folder that they came from, or "" if there is none.
	Dir    string
	values map[string]string
	final  map[string]bool
}

// Load reads the configuration in dir or, if that is "", where the environment points, or else where vendors put it.
// There need not be one.
func Load(dir string) (*Conf, error) { return load(dir, "/etc/hadoop/conf") }

func load(dir, usual string) (*Conf, error) {
	c := &Conf{values: map[string]string{}, final: map[string]bool{}}
	candidates := []string{cmp.Or(dir, os.Getenv("HADOOP_CONF_DIR"))}
	if candidates[0] == "" {
		candidates = []string{usual}
		if home := os.Getenv("HADOOP_HOME"); home != "" {
			candidates = []string{filepath.Join(home, "etc", "hadoop"), filepath.Join(home, "conf"), usual}
		}
	}
	for _, candidate := range candidates {
		for _, name := range []string{"core-site.xml", "hdfs-site.xml"} {
			path := filepath.Join(candidate, name)
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			c.Dir = candidate
			if err := c.loadFile(path, 0); err != nil {
				return nil, fmt.Errorf("cannot read Hadoop's configuration: %s", err.Error())
			}
		}
		if c.Dir != "" {
			return c, nil
		}
	}
	if dir != "" {
		return nil, fmt.Errorf("%s holds no core-site.xml or hdfs-site.xml; check --hadoop-conf", dir)
	}
	return c, nil
}

// An element is any XML element. A property's parts may be attributes or children.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []element  `xml:",any"`
}

func (e *element) child(name string) *element {
	for i := range e.Children {
		if e.Children[i].XMLName.Local == name {
			return &e.Children[i]
		}
	}
	return nil
}

func (e *element) get(name string) string {
	if child := e.child(name); child != nil {
		return strings.TrimSpace(child.Text)
	}
	for _, attr := range e.Attrs {
		if attr.Name.Local == name {
			return strings.TrimSpace(attr.Value)
		}
	}
	return ""
}

func (c *Conf) loadFile(path string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%s includes itself", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	decoder := xml.NewDecoder(f)
	decoder.CharsetReader = charset.NewReaderLabel
	var root element
	if err := decoder.Decode(&root); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return c.apply(&root, filepath.Dir(path), depth)
}

func (c *Conf) apply(e *element, dir string, depth int) error {
	switch e.XMLName.Local {
	case "property":
		name := e.get("name")
		if value := e.get("value"); !c.final[name] && value != "" {
			c.values[name] = value
		}
		c.final[name] = c.final[name] || e.get("final") == "true"
		return nil
	case "include":
		path := strings.TrimPrefix(e.get("href"), "file:")
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if _, err := os.Stat(path); err == nil || e.child("fallback") == nil {
			return c.loadFile(path, depth+1)
		}
	}
	for i := range e.Children {
		if err := c.apply(&e.Children[i], dir, depth); err != nil {
			return err
		}
	}
	return nil
}

// Get returns a property with its variables expanded, or "".
func (c *Conf) Get(name string) string {
	value := c.values[name]
	for range maxDepth { // One at a time, so that a property that names itself twice cannot double each round.
		replaced := false
		value = variable.ReplaceAllStringFunc(value, func(reference string) string {
			if text, ok := c.variable(reference[2 : len(reference)-1]); ok && !replaced {
				replaced = true
				return text
			}
			return reference
		})
		if !replaced {
			break
		}
	}
	return value
}

var (
	variable    = regexp.MustCompile(`\$\{[^${} ]+\}`)
	envVariable = regexp.MustCompile(`^env\.(\w+)(?:(:?-)(.*))?$`)
)

// variable looks up env.NAME, env.NAME:-default, env.NAME-default, Java's properties for the user, or a property.
func (c *Conf) variable(name string) (string, bool) {
	if parts := envVariable.FindStringSubmatch(name); parts != nil {
		value, set := os.LookupEnv(parts[1])
		if parts[2] == ":-" && value == "" || parts[2] == "-" && !set {
			return parts[3], true
		}
		return value, set
	}
	if name == "user.name" || name == "user.home" {
		if u, err := user.Current(); err == nil {
			return map[string]string{"user.name": u.Username, "user.home": u.HomeDir}[name], true
		}
	}
	value, ok := c.values[name]
	return value, ok
}

// List returns the items of a property that has commas between them.
func (c *Conf) List(name string) (items []string) {
	for item := range strings.SplitSeq(c.Get(name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Is reports whether a property has a value, in any letter case.
func (c *Conf) Is(name, value string) bool { return strings.EqualFold(c.Get(name), value) }

// Under returns the properties whose names have a prefix, by the rest of their names.
func (c *Conf) Under(prefix string) map[string]string {
	found := map[string]string{}
	for name := range c.values {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			found[rest] = c.Get(name)
		}
	}
	return found
}
