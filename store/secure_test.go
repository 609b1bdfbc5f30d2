package store_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

// secureFixture is a cluster under Kerberos with a file that only alice may read.
type secureFixture struct {
	*cluster.Cluster
	data []byte
}

const secretDir = "/confidential"

func startSecure(t *testing.T, properties ...string) secureFixture {
	c := secureFixture{cluster.Start(t, cluster.Secure, properties...), storetest.Data(1, 600_001)}
	c.Setenv(t)
	c.Put(t, secretDir+"/f", c.data, cluster.Mode(0o600), cluster.BlockSize(blockSize))
	c.Chown(t, secretDir+"/f", "alice", "alice")
	return c
}

func TestKerberos(t *testing.T) {
	c := startSecure(t, "hadoop.rpc.protection=authentication,integrity,privacy", davesRule,
		"dfs.namenode.snapshot.trashroot.enabled=true")
	t.Run("Logins", c.testLogins)
	t.Run("Refusals", c.testRefusals)
	t.Run("RPCProtection", c.testRPCProtection)
	t.Run("Tickets", c.testTickets)
	t.Run("DelegationToken", c.testDelegationToken)
	t.Run("DataInClear", func(t *testing.T) { c.checkDataOnWire(t, true) })
	t.Run("Writes", func(t *testing.T) { writeContract(t, c.Cluster) })
	t.Run("Syncs", func(t *testing.T) { checkSyncs(t, c.Cluster, c.TempDir(t), 1) })
	t.Run("Walk", c.testWalk)
	t.Run("OtherRealm", c.testOtherRealm)
	t.Run("KDCFromDNS", c.testKDCFromDNS)
	t.Run("PrincipalPattern", c.testPrincipalPattern)
	t.Run("OneWebToken", c.testOneWebToken)
	t.Run("SnapshotTrash", c.testSnapshotTrash)
	t.Run("ChecksumAfterAppends", c.testChecksumAfterAppends)
	t.Run("ExpiredBlockToken", c.testExpiredBlockToken)
	t.Run("Restart", c.testRestart)
}

func TestDataIntegrity(t *testing.T) {
	c := startSecure(t, "dfs.data.transfer.protection=integrity")
	c.checkDataOnWire(t, true)
	for property, phrase := range map[string]string{
		"hadoop.rpc.protection=privacy":        "offers only authentication",
		"dfs.data.transfer.protection=privacy": "data protection",
	} {
		_, err := findings(t, c.URL(secretDir), connect.Options{
			HadoopConf: overriding(t, c.ConfDir, property), Timeout: briefTimeout,
		})
		wantError(t, err, nil, phrase)
	}
}

func TestEncryptedTransfer(t *testing.T) {
	c := startSecure(t, "hadoop.rpc.protection=authentication,privacy", "dfs.encrypt.data.transfer=true",
		"dfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding")
	c.checkDataOnWire(t, false)
	writeContract(t, c.Cluster)
	checkSyncs(t, c.Cluster, c.TempDir(t), 1)
}

// TestFullPrivacy leaves no weaker level to fall back to, and has DataNodes encrypt with SASL's own cipher.
func TestFullPrivacy(t *testing.T) {
	c := startSecure(t, "hadoop.rpc.protection=privacy", "dfs.data.transfer.protection=privacy")
	s := open(t, c.URL(secretDir), connect.Options{})
	storetest.Holds(t, s, "/f", c.data)
	checkGrowing(t, c.Cluster, secretDir, s)
	writeContract(t, c.Cluster)
	checkForgottenLength(t, c.Cluster, secretDir, s)
}

func (c secureFixture) testLogins(t *testing.T) {
	ticket := filepath.Join(t.TempDir(), "ticket")
	c.Kinit(t, ticket, "alice", time.Hour)
	t.Setenv("KRB5CCNAME", ticket)
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		storetest.Holds(t, open(t, url(secretDir), connect.Options{}), "/f", c.data)
		storetest.Holds(t, open(t, url(secretDir), connect.Options{Keytab: c.Keytab("alice")}), "/f", c.data)
		bob := open(t, url(secretDir), connect.Options{Keytab: c.Keytab("bob"), Principal: "bob", User: "alice"})
		_, err := bob.Open(t.Context(), "/f")
		wantError(t, err, fs.ErrPermission, "user=bob")
	})
	if passed, err := findings(t, c.URL(secretDir), connect.Options{}); err != nil ||
		!strings.Contains(passed, "login: alice@"+cluster.Realm) || !strings.Contains(passed, "WebHDFS: https://") {
		t.Errorf("%s%v", passed, err)
	}
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	storetest.Holds(t, open(t, c.WebURL(secretDir), connect.Options{}), "/f", c.data)
}

func (c secureFixture) testRefusals(t *testing.T) {
	dir := storetest.Folder(t.TempDir())
	dir.Put(t, "/cut", []byte{5, 4, 0})
	for _, r := range []struct {
		variable, value string
		options         connect.Options
		web             bool
		phrase          string
	}{
		{variable: "HADOOP_CONF_DIR", value: string(dir), phrase: "wants a Kerberos login"},
		{variable: "KRB5CCNAME", value: "KEYRING:persistent:1", phrase: "export KRB5CCNAME=FILE:/tmp/krb5cc_"},
		{variable: "KRB5CCNAME", value: "KCM:", phrase: "kind KCM"},
		{variable: "KRB5CCNAME", value: string(dir) + "/none", phrase: "kinit -c FILE:" + string(dir) + "/none"},
		{variable: "KRB5CCNAME", value: "FILE:" + string(dir) + "/cut", phrase: "holds no Kerberos ticket"},
		{variable: "KRB5_CONFIG", value: string(dir) + "/none", phrase: "set KRB5_CONFIG"},
		{variable: "SSL_CERT_FILE", web: true, phrase: "set SSL_CERT_FILE"},
		{options: connect.Options{Keytab: string(dir) + "/cut"}, phrase: "is not a keytab"},
		{options: connect.Options{Keytab: c.Keytab("bob"), Principal: "alice"}, phrase: "klist -k"},
		{options: connect.Options{Principal: "alice"}, phrase: "is for hdfs@"},
		{
			options: connect.Options{HadoopConf: overriding(t, c.ConfDir, "dfs.namenode.kerberos.principal=nn/_HOST")},
			phrase:  `calls itself "hdfs/localhost"`,
		},
	} {
		t.Run(r.phrase, func(t *testing.T) {
			if r.variable != "" {
				t.Setenv(r.variable, r.value)
			}
			source := map[bool]string{false: c.URL("/"), true: c.WebURL("/")}[r.web]
			for range 20 { // A server that refuses may hang up before or after the request arrives.
				_, err := connect.Open(t.Context(), source, r.options)
				wantError(t, err, nil, r.phrase)
			}
		})
	}
}

// viaProxy returns options for a store that reaches the NameNode through p, by an address that has no principal.
func viaProxy(t *testing.T, p *cluster.Proxy, properties ...string) connect.Options {
	properties = append(properties, "dfs.namenode.kerberos.principal=hdfs/localhost@"+cluster.Realm)
	return connect.Options{HadoopConf: overriding(t, p.ConfDir, properties...)}
}

// testRPCProtection looks for a name on the wire, and changes it there in each direction.
func (c secureFixture) testRPCProtection(t *testing.T) {
	for level, want := range map[string]struct{ visible, forged bool }{
		"authentication": {true, true}, "integrity": {true, false}, "privacy": {false, false},
	} {
		for _, inRequest := range []bool{true, false} {
			p, visible := c.Proxy(t), false
			s := open(t, p.URL("/"), viaProxy(t, p, "hadoop.rpc.protection="+level))
			p.Tap(func(_ string, request bool, data []byte) {
				if i := bytes.Index(data, []byte(secretDir[1:])); i >= 0 && request == inRequest && !visible {
					data[i]++
					visible = true
				}
			})
			_, err := s.Stat(t.Context(), secretDir)
			forged := err != nil || storetest.List(t, s, "/")[0].Name != secretDir[1:]
			if p.Close(); visible != want.visible || forged != want.forged {
				t.Errorf("%s, in a request %v: visible %v, forged %v, %v", level, inRequest, visible, forged, err)
			}
		}
	}
}

// testTickets outlives three tickets: one from a keytab, one that is renewed and one that kinit replaces.
func (c secureFixture) testTickets(t *testing.T) {
	const life = 8 * time.Second
	dir, p := storetest.Folder(t.TempDir()), c.Proxy(t)
	fixed, renewable := string(dir)+"/fixed", string(dir)+"/renewable"
	o := viaProxy(t, p)
	dir.Put(t, "/krb5.conf", []byte("include "+c.Krb5Config()+"\n[libdefaults]\nticket_lifetime = 8s\n"))
	t.Setenv("KRB5_CONFIG", string(dir)+"/krb5.conf")
	fromKeytab := open(t, p.URL(secretDir), connect.Options{HadoopConf: o.HadoopConf, Keytab: c.Keytab("alice")})
	kinit := exec.Command("kinit", "-kt", c.Keytab("alice"), "-l", life.String(), "-r", "1h", "-c", renewable, "alice")
	if out, err := kinit.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("KRB5CCNAME", renewable)
	renewed := open(t, p.URL(secretDir), o)
	c.Kinit(t, fixed, "alice", life)
	t.Setenv("KRB5CCNAME", fixed)
	replaced := open(t, p.URL(secretDir), o)

	time.Sleep(life + time.Second)
	p.Drop("nn")
	storetest.Holds(t, fromKeytab, "/f", c.data)
	storetest.Holds(t, renewed, "/f", c.data)
	_, err := replaced.Stat(t.Context(), "/f")
	wantError(t, err, syscall.EKEYEXPIRED, "kinit -c FILE:"+fixed)
	c.Kinit(t, fixed, "hdfs", time.Hour)
	_, err = replaced.Stat(t.Context(), "/f")
	wantError(t, err, nil, "is for hdfs@")
	c.Kinit(t, fixed, "alice", time.Hour)
	storetest.Holds(t, replaced, "/f", c.data)
}

func (c secureFixture) testDelegationToken(t *testing.T) {
	file := c.TokenFile(t, "alice")
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", file)
	t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		s := open(t, url(secretDir), connect.Options{})
		if storetest.Holds(t, s, "/f", c.data); s.Identity().User != "alice" {
			t.Errorf("the identity is %s", s.Identity())
		}
	})
	_, err := connect.Open(t.Context(), c.URL("/"), connect.Options{WebHDFS: "http://" + c.Address("nn1", "web")})
	wantError(t, err, nil, "WebHDFS has no TLS")

	// A wrong password is refused, and appears nowhere.
	token, err := gohdfs.LoadDelegationTokenFile(file)
	stored, readErr := os.ReadFile(file)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	stored[bytes.Index(stored, token.Password)]++
	storetest.Folder("").Put(t, file, stored)
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	_, err = connect.Open(t.Context(), c.WebURL("/"), connect.Options{Log: logger})
	t.Log(err)
	wantError(t, err, syscall.EKEYEXPIRED)
	start := base64.RawURLEncoding.EncodeToString(append([]byte{byte(len(token.Identifier))}, token.Identifier[:11]...))
	if strings.Contains(err.Error()+log.String(), start) {
		t.Errorf("the token shows in %v\n%s", err, &log)
	}
}

// relayData bends the NameNode's replies through p to point at a relay, and returns what gives all that has passed that.
func (c secureFixture) relayData(t *testing.T, p *cluster.Proxy) func() []byte {
	const host = "127.0.0.2"
	_, port, _ := net.SplitHostPort(c.Address("dn1", "data"))
	p.Tap(func(_ string, _ bool, data []byte) {
		copy(data, bytes.ReplaceAll(data, []byte("\x09127.0.0.1\x12"), []byte("\x09"+host+"\x12")))
	})
	return relay(t, net.JoinHostPort(host, port), c.Address("dn1", "data"))
}

func (c secureFixture) checkDataOnWire(t *testing.T, wantVisible bool) {
	p := c.Proxy(t)
	seen := c.relayData(t, p)
	storetest.Holds(t, open(t, p.URL(secretDir), viaProxy(t, p, "hadoop.rpc.protection=authentication")), "/f", c.data)
	if wire := seen(); len(wire) < len(c.data) || bytes.Contains(wire, c.data[1000:1016]) != wantVisible {
		t.Errorf("%d bytes passed; the data should be visible: %v", len(wire), wantVisible)
	}
}

// relay passes connections on, and returns a function that gives all that the server has sent.
func relay(t *testing.T, from, to string) func() []byte {
	listener, err := net.Listen("tcp", from)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var seen lockedBuffer
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", to)
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
			go func() { _, _ = io.Copy(io.MultiWriter(&seen, client), server); _ = client.Close() }()
		}
	}()
	return seen.bytes
}

type lockedBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *lockedBuffer) bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data
}

// testExpiredBlockToken spoils the tokens that Open receives, since a real one lasts at least a minute.
func (c secureFixture) testExpiredBlockToken(t *testing.T) {
	p, spoiled := c.Proxy(t), 0
	s := open(t, p.URL(secretDir), viaProxy(t, p, "hadoop.rpc.protection=authentication"))
	p.Tap(func(_ string, _ bool, data []byte) {
		if i := bytes.Index(data, []byte("\x1a\x10HDFS_BLOCK_TOKEN")); i > 0 {
			data[i-1]++ // the end of the password
			spoiled++
		}
	})
	f := storetest.Open(t, s, "/f")
	p.Tap(nil)
	if err := storetest.Compare(t.Context(), f, c.data, 100_000); err != nil || spoiled == 0 {
		t.Errorf("%v with %d tokens spoiled", err, spoiled)
	}
}

// testRestart takes the only NameNode through its start and safe mode.
func (c secureFixture) testRestart(t *testing.T) {
	native, web := open(t, c.URL(secretDir), connect.Options{}), open(t, c.WebURL(secretDir), connect.Options{})
	stores := make(chan store.Store, 2)
	stores <- native
	stores <- web
	during(t, 2, func() error {
		s := <-stores
		defer func() { stores <- s }()
		return verify(t.Context(), s, "/f", c.data)
	}, func() { c.Restart(t, "nn1") })
}
