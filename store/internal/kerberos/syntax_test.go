package kerberos

import (
	"slices"
	"testing"
)

const oddConfig = `Text before the first section is a comment.
[libdefaults]
 default_realm = A
 default_realm = LATER
 forwardable = on
 permitted_enctypes = aes, -aes-sha2
 B = {
  ticket_lifetime = nonsense
 }
[realms]*
 A = {
  auth_to_local = RULE:[1:$1](^.{3}$)s/=//
  auth_to_local_names = {
   kdc = no-server
  }
  kdc = one
 }*
[appdefaults]
 pam = {
  default_realm = NO
 }
[realms]
 A =
 {
  kdc = "[::1]"
 }
[domain_realm]
 example.test = A
`

func summaryOf(text string) string {
	var all settings
	_ = all.parse(text, func(string) error { return nil }) // Only an include can fail.
	return all.summary()
}

func TestConfigAsMITReadsIt(t *testing.T) {
	c, err := parseConfig(summaryOf(oddConfig))
	if err != nil {
		t.Fatal(err)
	}
	if d := c.LibDefaults; d.DefaultRealm != "A" || !d.Forwardable || !d.DNSLookupKDC ||
		!slices.Equal(d.DefaultTGSEnctypeIDs, []int32{18, 17}) {
		t.Errorf("the defaults are %+v", d)
	}
	if len(c.Realms) != 1 || !slices.Equal(c.Realms[0].KDC, []string{"one:88", "[::1]:88"}) {
		t.Errorf("the realms are %+v", c.Realms)
	}
	if c.ResolveRealm("nn.example.test") != "A" {
		t.Errorf("the domains are %v", c.DomainRealm)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(oddConfig)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseConfig(summaryOf(text)); (c == nil) == (err == nil) {
			t.Errorf("got %v, %v", c, err)
		}
	})
}
