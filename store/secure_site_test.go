package store_test

// What sites set up around Kerberos, beyond one realm with plain names.

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"path"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

const davesRule = "hadoop.security.auth_to_local=RULE:[1:$1@$0](dave@PARTNER.TEST)s/e@.*/id/ DEFAULT"

// testWalk reads small files in order. DataNodes want a block token for each, and a handshake for each connection.
func (c secureFixture) testWalk(t *testing.T) {
	const count, walked, size = 40, 24, 20_000
	dir, files := c.TempDir(t), fstest.MapFS{}
	for i := range count {
		files[fmt.Sprintf("%02d", i)] = &fstest.MapFile{Data: storetest.Data(byte(i), size)}
	}
	c.PutFS(t, dir, files)
	p := c.Proxy(t)
	seen := c.relayData(t, p)
	s := open(t, p.URL(dir), viaProxy(t, p, "hadoop.rpc.protection=authentication"))
	logged := len(c.Log(t, "dn1"))
	for i := range walked {
		storetest.Holds(t, s, fmt.Sprintf("/%02d", i), storetest.Data(byte(i), size))
		time.Sleep(30 * time.Millisecond) // for the store to take the listing in
	}
	eventually(t, "a file is fetched ahead", func() bool {
		return bytes.Contains(seen(), storetest.Data(walked+1, size)[1000:1016])
	})
	if log := c.Log(t, "dn1")[logged:]; strings.Contains(log, "oken") || strings.Contains(log, "SASL") {
		t.Errorf("the DataNode has logged:\n%s", log)
	}
	if n := bytes.Count(seen(), []byte("nonce=")); n == 0 || n >= walked {
		t.Errorf("%d handshakes for %d files", n, walked)
	}
}

// testOtherRealm has a user whose realm is the default, and whom HDFS knows by another name. There is no [domain_realm].
func (c secureFixture) testOtherRealm(t *testing.T) {
	conf := storetest.Folder(t.TempDir())
	conf.Put(t, "/krb5.conf", []byte("[libdefaults]\ndefault_realm = "+cluster.PartnerRealm+"\ninclude "+c.Krb5Config()))
	dir := c.TempDir(t)
	c.Mkdir(t, "/user/david")
	c.Chmod(t, "/user", 0o755)
	c.Chown(t, "/user/david", "david", "david")
	t.Setenv("KRB5_CONFIG", string(conf)+"/krb5.conf")
	o := connect.Options{Keytab: c.Keytab("dave"), Principal: "dave"}
	s, web := open(t, c.URL(dir), o).(store.Writable), open(t, c.WebURL(dir), o)
	owner := storetest.Write(t, s, "/f", []byte("his")).Owner
	if storetest.Holds(t, web, "/f", []byte("his")); owner != "david" || s.Identity().User != owner || web.Identity().User != owner {
		t.Errorf("%v and %v have made a file of %s", s.Identity(), web.Identity(), owner)
	}
	checkTrash(t, c.Cluster, s, dir, "/f", "/user/david/.Trash")
}

func checkTrash(t *testing.T, c *cluster.Cluster, s store.Writable, root, name, trash string) {
	t.Helper()
	want := c.Get(t, root+name)
	if err := s.Trash(t.Context(), name); err != nil {
		t.Fatal(err)
	}
	if got := c.Get(t, path.Join(trash, "Current", root, name)); !bytes.Equal(got, want) {
		t.Errorf("the trash has %q", got)
	}
}

// testKDCFromDNS leaves the KDC out of krb5.conf, and answers the queries of this process itself.
func (c secureFixture) testKDCFromDNS(t *testing.T) {
	conf := storetest.Folder(t.TempDir())
	conf.Put(t, "/krb5.conf", []byte("[realms]\n"+cluster.Realm+" = {\nauth_to_local_names = {\nbob = robert\n}\n}\n"))
	t.Setenv("KRB5_CONFIG", string(conf)+"/krb5.conf")
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go serveKDCRecords(server, netip.MustParseAddrPort(strings.Replace(c.Address("kdc", "rpc"), "localhost", "127.0.0.1", 1)).Port())
	usual := net.DefaultResolver
	defer func() { net.DefaultResolver = usual }()
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", server.LocalAddr().String())
	}}
	storetest.Holds(t, open(t, c.URL(secretDir), connect.Options{Keytab: c.Keytab("alice")}), "/f", c.data)
}

func serveKDCRecords(server net.PacketConn, port uint16) {
	for buffer := make([]byte, 1500); ; {
		n, from, err := server.ReadFrom(buffer)
		var m dnsmessage.Message
		if err != nil || m.Unpack(buffer[:n]) != nil {
			return
		}
		m.Response, m.Authoritative, m.Additionals = true, true, nil
		answer := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: m.Questions[0].Name, Class: dnsmessage.ClassINET}}
		if name := answer.Header.Name.String(); strings.HasPrefix(name, "_kerberos.") && strings.HasSuffix(name, cluster.Realm+".") {
			answer.Body = &dnsmessage.SRVResource{Port: port, Target: dnsmessage.MustNewName("kdc.test.")}
		} else if m.Questions[0].Type == dnsmessage.TypeA {
			answer.Body = &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}
		}
		if answer.Body != nil {
			m.Answers = []dnsmessage.Resource{answer}
		}
		reply, _ := m.Pack() // The client fails without it.
		_, _ = server.WriteTo(reply, from)
	}
}

func (c secureFixture) testPrincipalPattern(t *testing.T) {
	const property = "dfs.namenode.kerberos.principal"
	for pattern, passes := range map[string]bool{
		"": false, "*": true, "*@TUSKFS.TEST": true, "{nn,hdfs}/*": true, "hdfs/loc?lhost@*": true, "nn/*": false, "hdfs": false,
	} {
		conf := overriding(t, c.ConfDir, property+"=nn/_HOST@"+cluster.Realm, property+".pattern="+pattern)
		if _, err := findings(t, c.URL(secretDir), connect.Options{HadoopConf: conf}); !passes {
			wantError(t, err, nil, property+".pattern")
		} else if err != nil {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func (c secureFixture) testOneWebToken(t *testing.T) {
	before := c.Tokens(t)
	t.Run("open", func(t *testing.T) {
		s := open(t, c.WebURL(secretDir), connect.Options{})
		during(t, 4, func() error { return verify(t.Context(), s, "/f", c.data) }, func() {
			storetest.Holds(t, s, "/f", c.data)
		})
		if made := c.Tokens(t) - before; made != 1 {
			t.Errorf("the reads have made %d tokens", made)
		}
	})
	if left := c.Tokens(t) - before; left != 0 {
		t.Errorf("%d tokens are left", left)
	}
}

func TestExpiredWebToken(t *testing.T) {
	const life = 10 * time.Second
	c := cluster.StartExtra(t, cluster.Secure, fmt.Sprint("dfs.namenode.delegation.token.renew-interval=", life.Milliseconds()))
	c.Setenv(t)
	native := open(t, c.URL("/tmp"), connect.Options{}).(store.Writable)
	storetest.Write(t, native, "/f", []byte("data"))
	s := open(t, c.WebURL("/tmp"), connect.Options{})
	storetest.Holds(t, s, "/f", []byte("data"))
	time.Sleep(life + time.Second)
	storetest.Holds(t, s, "/f", []byte("data"))
}

func (c secureFixture) testSnapshotTrash(t *testing.T) {
	dir := c.TempDir(t)
	c.Chown(t, dir, "alice", "alice")
	c.WebHDFS(t, "PUT", dir, "ALLOWSNAPSHOT")
	as := func(user string) store.Writable {
		s := open(t, c.URL(dir), connect.Options{Keytab: c.Keytab(user)}).(store.Writable)
		if err := s.Mkdir(t.Context(), "/"+user, store.Perm{Mode: 0o755}); err != nil {
			t.Fatal(err)
		}
		storetest.Write(t, s, "/"+user+"/f", []byte(user))
		return s
	}
	checkTrash(t, c.Cluster, as("alice"), dir, "/alice/f", dir+"/.Trash/alice")
	editor{c.Cluster, dir}.Chmod(t, "/.Trash", 0o777) // as dfsadmin -allowSnapshot would have made it
	checkTrash(t, c.Cluster, as("bob"), dir, "/bob/f", dir+"/.Trash/bob")
}

// testChecksumAfterAppends compares a file of short blocks with a copy, by the checksum that ignores blocks.
func (c secureFixture) testChecksumAfterAppends(t *testing.T) {
	dir, data := c.TempDir(t), storetest.Data(2, 3000)
	s := open(t, c.URL(dir), connect.Options{}).(store.Writable)
	first := storetest.Write(t, s, "/appended", data[:700])
	err := s.Append(t.Context(), "/appended", store.Addition{ID: first.ID, Size: first.Size, Name: dir}, bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	c.Put(t, dir+"/copy", data)
	out := c.Run(t, "fs", "-D", "dfs.checksum.combine.mode=COMPOSITE_CRC", "-checksum", dir+"/appended", dir+"/copy")
	if fields := strings.Fields(out); len(fields) != 6 || fields[1] != "COMPOSITE-CRC32C" || fields[2] != fields[5] {
		t.Errorf("the checksums are:\n%s", out)
	}
}
