package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/spnego"
)

// Realm is the Kerberos realm of a Secure cluster. Its users are hdfs, who is the superuser, alice and bob.
const Realm = "TUSKFS.TEST"

// PartnerRealm is one that Realm trusts. Its user is dave.
const PartnerRealm = "PARTNER.TEST"

// Krb5Config returns the file for KRB5_CONFIG.
func (e *Entrance) Krb5Config() string { return filepath.Join(e.dir, "conf", "krb5.conf") }

// Certificate returns the PEM file that the cluster's HTTPS servers present.
func (e *Entrance) Certificate() string { return filepath.Join(e.dir, "conf", "certificate.pem") }

// Keytab returns the file that holds a user's keys.
func (c *Cluster) Keytab(user string) string { return filepath.Join(c.dir, "keytabs", user+".keytab") }

// Kinit writes a new ticket for a user into the ticket cache file.
func (c *Cluster) Kinit(t testing.TB, file, user string, lifetime time.Duration) {
	t.Helper()
	seconds := fmt.Sprintf("%.0fs", lifetime.Seconds())
	cmd := exec.Command("kinit", "-k", "-t", c.Keytab(user), "-l", seconds, "-c", "FILE:"+file, user)
	cmd.Env = append(os.Environ(), c.Env()...)
	run(t, cmd)
}

// TokenFile fetches a user's delegation token with Hadoop's tool, and returns a file for HADOOP_TOKEN_FILE_LOCATION.
func (c *Cluster) TokenFile(t testing.TB, user string) string {
	t.Helper()
	dir := t.TempDir()
	ticket, token := filepath.Join(dir, "ticket"), filepath.Join(dir, "token")
	c.Kinit(t, ticket, user, time.Hour)
	cmd := c.Command("fetchdt", "--renewer", user, token)
	cmd.Env = append(cmd.Env, "KRB5CCNAME=FILE:"+ticket)
	run(t, cmd)
	return token
}

// logIn prepares the superuser's web client.
func (c *Cluster) logIn() error {
	transport := &http.Transport{MaxIdleConnsPerHost: parallelism}
	c.web = &http.Client{Transport: transport, Timeout: patience, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if next.Method != http.MethodGet {
			return http.ErrUseLastResponse // It lacks the data: see upload.
		}
		return nil
	}}
	if c.secure() {
		return c.logInWithKerberos(transport)
	}
	current, err := user.Current()
	if err != nil {
		return err
	}
	c.Superuser = current.Username
	c.authorize = func(request *http.Request) error {
		query := request.URL.Query()
		query.Set("user.name", c.Superuser)
		request.URL.RawQuery = query.Encode()
		return nil
	}
	return nil
}

func (c *Cluster) logInWithKerberos(transport *http.Transport) error {
	c.Superuser = "hdfs"
	certificate, err := os.ReadFile(c.Certificate())
	if err != nil {
		return err
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificate)

	keys, err := keytab.Load(c.Keytab(c.Superuser))
	if err != nil {
		return err
	}
	krb5, err := config.Load(c.Krb5Config())
	if err != nil {
		return err
	}
	c.authorize = func(request *http.Request) error {
		// A client renews its ticket in a goroutine, which a test for leaks would find.
		kerberos := client.NewWithKeytab(c.Superuser, Realm, keys, krb5, client.DisablePAFXFAST(true))
		defer kerberos.Destroy()
		return spnego.SetSPNEGOHeader(kerberos, request, "HTTP/localhost")
	}
	return nil
}
