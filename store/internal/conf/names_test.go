package conf

import (
	"strings"
	"testing"

	"tuskfs/store/storetest"
)

const someRules = `RULE:[2:$1@$0]([nd]n@.*\QA.COM\E$)s/.*/hdfs/
	RULE:[1:$1@$0](.*@AD)s/@.*///L RULE:[1:$1](bob)s/bob/robert/
	RULE:[2:$2-$1](admin-.*)s/(\w+)-(\w+)/$2_$1/ RULE:[1:$1%$0](.*%DOTS)s/[.%]/_/g RULE:[1:$1x](eve.*)
	DEFAULT
	RULE:[1:$1]s/^/guest-/`

func TestShortName(t *testing.T) {
	c := &Conf{values: map[string]string{nameRules: someRules}}
	for principal, want := range map[string]string{
		"nn/host@A.COM": "hdfs", "nn/host@AxCOM": "nn", "Carol@AD": "carol", "bob@A.COM": "robert", "bobby@A.COM": "bobby",
		"joe/admin@B": "joe_admin", "a.b@DOTS": "a_b_DOTS", "eve@A.COM": "evex", "dan@B": "guest-dan", "bob": "bob",
	} {
		if got, err := c.ShortName(principal, "A.COM"); got != want || err != nil {
			t.Errorf("%s is %q, %v; want %s", principal, got, err, want)
		}
	}
	for _, rules := range []string{"RULE:oops", "RULE:[1:$1]s/b(?=o)//"} {
		c.values[nameRules] = rules
		if got, err := c.ShortName("bob@B", "B"); got != "bob" || err == nil || !strings.Contains(err.Error(), nameRules) {
			t.Errorf("%s gives %q, %v", rules, got, err)
		}
	}
}

func FuzzShortName(f *testing.F) {
	f.Add(someRules, "joe/admin@B")
	f.Fuzz(func(t *testing.T, rules, principal string) {
		c := &Conf{values: map[string]string{nameRules: rules}}
		if name, _ := c.ShortName("u"+principal, "B"); name == "" {
			t.Error("there is no name")
		}
	})
}

func TestUsualFolder(t *testing.T) {
	usual, empty := storetest.Folder(t.TempDir()), t.TempDir()
	usual.Put(t, "/core-site.xml", []byte("<configuration/>"))
	for _, c := range []struct{ confDir, home, want string }{{"", "", string(usual)}, {"", empty, string(usual)}, {empty, "", ""}} {
		t.Setenv("HADOOP_CONF_DIR", c.confDir)
		t.Setenv("HADOOP_HOME", c.home)
		if got, err := load("", string(usual)); err != nil || got.Dir != c.want {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}
