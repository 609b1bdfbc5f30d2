package conf_test

import (
	"io/fs"
	"strings"
	"testing"
)

// The values are those of FsPermission.getUMask in Hadoop 3.4.
func TestUmask(t *testing.T) {
	const bad = fs.ModeIrregular
	for text, want := range map[string]fs.FileMode{
		"": 0, "077": 0o077, "0027": 0o027, " 002 ": 0o002, "000": 0,
		"u=rwx,g=rx,o=": 0o027, "u=rwx, go=": 0o077, "a+rx": 0o222, "=rw": 0o111, "u=rwx": 0o077,
		"a=rwx,o-w": 0o007, "u=rwx,u+r": 0o377,
		"22": bad, "1022": bad, "088": bad, "u=rwxt": bad, "private": bad,
	} {
		c, err := load(t, map[string]string{"core-site.xml": "<configuration><property>" +
			"<name>fs.permissions.umask-mode</name><value>" + text + "</value></property></configuration>"})
		if err != nil {
			t.Fatal(err)
		}
		got, err := c.Umask()
		if err != nil && strings.Contains(err.Error(), "fs.permissions.umask-mode") {
			got = bad
		}
		if got != want {
			t.Errorf("%q: got %o (%v), want %o", text, got, err, want)
		}
	}
}
