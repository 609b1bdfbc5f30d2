package conf

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
)

const umaskProperty = "fs.permissions.umask-mode"

var (
	octalUmask  = regexp.MustCompile(`^0?([0-7]{3})$`)
	umaskClause = regexp.MustCompile(`^([ugoa]*)[+=-]*([+=-])([rwx]*)$`)
)

// Umask returns the permission bits that new files must not have, or none if the configuration does not say.
// An octal value names those bits, and a symbolic one such as u=rwx,g=rx,o= names the others.
func (c *Conf) Umask() (fs.FileMode, error) {
	text := strings.TrimSpace(cmp.Or(c.Get(umaskProperty), c.Get("dfs.umaskmode")))
	if text == "" {
		return 0, nil
	}
	if octal := octalUmask.FindStringSubmatch(text); octal != nil {
		bits, err := strconv.ParseUint(octal[1], 8, 32)
		return fs.FileMode(bits), err
	}
	var allowed fs.FileMode
	for clause := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		parts := umaskClause.FindStringSubmatch(strings.TrimSpace(clause))
		if parts == nil {
			return 0, fmt.Errorf("%s is %q; it must be like 027 or like u=rwx,g=rx,o=", umaskProperty, text)
		}
		// As in Hadoop, a class starts with no rights and only the last clause about it counts.
		classes := letterBits(cmp.Or(parts[1], "a"))
		if allowed &^= classes; parts[2] != "-" {
			allowed |= classes & letterBits(parts[3])
		}
	}
	return fs.ModePerm &^ allowed, nil
}

// letterBits returns the permission bits that some of chmod's letters stand for.
func letterBits(letters string) (bits fs.FileMode) {
	table := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	for _, letter := range letters {
		bits |= table[letter]
	}
	return bits
}
