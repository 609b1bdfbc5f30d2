package kerberos

import (
	"fmt"
	"os"
	"testing"

	"tuskfs/store/storetest"
)

// TestConfigAsDistributionsShipIt has includes, repeated sections and a setting that the library rejects.
func TestConfigAsDistributionsShipIt(t *testing.T) {
	dir := storetest.Folder(t.TempDir())
	dir.Put(t, "/krb5.conf", []byte("includedir "+dir+"/d/\r\n[libdefaults]\r\n"+
		" dns_canonicalize_hostname = fallback\r\n"+
		" default_realm = A\r\n default_ccache_name = FILE:/run/%{uid}\r\n[realms]\r\n A = {\r\n kdc = a\r\n }\r\n"))
	dir.Put(t, "/d/b.conf", []byte("[realms]\nB = {\nkdc = b\n}\n"))
	dir.Put(t, "/d/old.rpmsave", []byte("[libdefaults]\ndefault_realm = OLD\n"))
	dir.Put(t, "/caches/primary", []byte("tktB\n"))
	t.Setenv("KRB5_CONFIG", string(dir)+"/missing:"+string(dir)+"/krb5.conf")
	text, err := readConfig()
	if err != nil {
		t.Fatal(err)
	}
	if c, err := parseConfig(text); err != nil || c.LibDefaults.DefaultRealm != "A" || len(c.Realms) != 2 {
		t.Errorf("got %+v, %v", c, err)
	}
	for name, want := range map[string]string{
		"": fmt.Sprint("/run/", os.Getuid()), "/a:b": "/a:b", "DIR::/d/tkt1": "/d/tkt1",
		"DIR:" + string(dir) + "/caches": string(dir) + "/caches/tktB",
	} {
		if got, err := findCache(text, name, os.Getuid(), os.ReadFile); err != nil || got.(cacheFile).path != want {
			t.Errorf("KRB5CCNAME=%s leads to %v, %v", name, got, err)
		}
	}
}
