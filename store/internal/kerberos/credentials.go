package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A keytabFile is read anew for each ticket, so that its keys can be rotated.
type keytabFile struct {
	path, principal string
	config          *config.Config
}

func (k keytabFile) advice() string { return "check it with `klist -k " + k.path + "`" }

func (k keytabFile) fetch() (*credentials.Credential, error) {
	data, err := os.ReadFile(k.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the keytab: %s", err.Error())
	}
	keys := keytab.New()
	// The library's error would quote the keys.
	if !parses(func() error { return keys.Unmarshal(data) }) || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("%s is not a keytab; %s", k.path, k.advice())
	}
	name, realm, _ := strings.Cut(cmp.Or(k.principal, keys.Entries[0].Principal.String()), "@")
	c := client.NewWithKeytab(name, realm, keys, k.config, client.DisablePAFXFAST(true))
	request, err := messages.NewASReqForTGT(realm, k.config, c.Credentials.CName())
	if err != nil {
		return nil, err
	}
	reply, err := c.ASExchange(realm, request, 0)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", kdcError("log in as "+name+"@"+realm+" with the keytab", err), k.advice())
	}
	return credential(reply.KDCRepFields)
}

// credential puts a KDC's reply into the form that a ticket cache holds.
func credential(reply messages.KDCRepFields) (*credentials.Credential, error) {
	ticket, err := reply.Ticket.Marshal()
	part := reply.DecryptedEncPart
	c := &credentials.Credential{
		Key: part.Key, Ticket: ticket,
		AuthTime: part.AuthTime, StartTime: part.StartTime, EndTime: part.EndTime, RenewTill: part.RenewTill,
	}
	if c.StartTime.IsZero() {
		c.StartTime = c.AuthTime
	}
	c.Client.PrincipalName, c.Client.Realm = reply.CName, reply.CRealm
	c.Server.PrincipalName, c.Server.Realm = reply.Ticket.SName, reply.Ticket.Realm
	return c, err
}

// A cacheFile is a ticket cache of kind FILE.
type cacheFile struct {
	path string
	read func(path string) ([]byte, error)
}

var defaultCacheSetting = regexp.MustCompile(`(?m)^\s*default_ccache_name\s*=\s*(\S+)`)

// findCache finds a user's ticket cache as kinit does, given the text of krb5.conf and the value of KRB5CCNAME.
func findCache(configText, name string, user int, read func(string) ([]byte, error)) (credentialFile, error) {
	uid := strconv.Itoa(user)
	usual := "/tmp/krb5cc_" + uid
	if setting := defaultCacheSetting.FindStringSubmatch(configText); name == "" && setting != nil {
		name = strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir()).
			Replace(setting[1])
	}
	kind, rest, hasKind := strings.Cut(cmp.Or(name, usual), ":")
	switch {
	case !hasKind || strings.HasPrefix(kind, "/"):
		return cacheFile{cmp.Or(name, usual), read}, nil
	case kind == "FILE":
		return cacheFile{rest, read}, nil
	case kind == "DIR" && strings.HasPrefix(rest, ":"):
		return cacheFile{rest[1:], read}, nil
	case kind == "DIR":
		primary, _ := read(filepath.Join(rest, "primary")) // Without it the default holds.
		return cacheFile{filepath.Join(rest, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), read}, nil
	}
	return nil, fmt.Errorf("cannot read a Kerberos ticket cache of kind %s; "+
		"run `export KRB5CCNAME=FILE:%s; kinit`, or pass --keytab", kind, usual)
}

func (f cacheFile) advice() string { return "run `kinit -c FILE:" + f.path + "`" }

func (f cacheFile) fetch() (*credentials.Credential, error) {
	data, err := f.read(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the cluster uses Kerberos and there is no ticket; %s, or pass --keytab", f.advice())
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the Kerberos ticket cache: %s; %s", err.Error(), f.advice())
	}
	var cache credentials.CCache
	if parses(func() error { return cache.Unmarshal(data) }) {
		granter := types.PrincipalName{NameString: []string{"krbtgt", cache.GetClientRealm()}}
		if ticket, ok := cache.GetEntry(granter); ok {
			return ticket, nil
		}
	}
	return nil, fmt.Errorf("%s holds no Kerberos ticket; %s", f.path, f.advice())
}

// parses reports whether one of the library's parsers succeeds. They panic on a file that is cut short,
// as a ticket cache is while kinit writes it.
func parses(parse func() error) (ok bool) {
	defer func() { _ = recover() }()
	return parse() == nil
}
