// Package web makes requests to Hadoop's web servers: it logs in, and turns replies into errors.
// No error holds a URL's query, where delegation tokens travel.
package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"syscall"

	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/kerberos"
	"tuskfs/store/internal/link"
	"tuskfs/store/internal/retry"
)

const (
	idleConnsPerHost = 8
	maxErrorBody     = 64 << 10
)

// Auth says how to log in: with Token if that is set, else with Login, else by claiming to be User.
type Auth struct {
	User  string
	Login *kerberos.Login
	// Proxy means that Login is a proxy user's, who acts for User.
	Proxy bool
	// Token returns a delegation token in its URL form.
	Token func() (string, error)
	// ShortName is the user's name as the owner of a file.
	ShortName string
}

// A Client is safe for concurrent use.
type Client struct {
	Auth
	Policy    retry.Policy
	transport *http.Transport
	cookies   http.CookieJar
}

// New returns a client. Like Hadoop's, it uses no proxy.
func New(auth Auth, policy retry.Policy) *Client {
	cookies, _ := cookiejar.New(nil) // Never fails.
	return &Client{Auth: auth, Policy: policy, cookies: cookies, transport: &http.Transport{
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
			return link.Dial(ctx, addr, policy.Patience())
		},
		TLSClientConfig:     &tls.Config{RootCAs: authorities()},
		MaxIdleConnsPerHost: idleConnsPerHost,
		DisableCompression:  true,
	}}
}

// authorities returns those in SSL_CERT_FILE, or nil for the system's. Go would read the file only once in a process.
func authorities() *x509.CertPool {
	pem, err := os.ReadFile(os.Getenv("SSL_CERT_FILE"))
	if roots := x509.NewCertPool(); err == nil && roots.AppendCertsFromPEM(pem) {
		return roots
	}
	return nil
}

// Close closes the idle connections and the Login.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	if c.Login != nil {
		c.Login.Close()
	}
}

// A Request goes to a server that wants a login.
type Request struct {
	Method string
	// URL has no query.
	URL   string
	Query url.Values
	// JSON is the body, if any.
	JSON string
	// Token, if set, is a delegation token that takes the place of the client's login.
	Token string
}

// Do makes one try and returns a success or a redirect, whose body the caller closes.
// It marks the errors that are worth another try.
func (c *Client) Do(ctx context.Context, r Request) (*http.Response, error) {
	req, err := c.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, cookie := range c.cookies.Cookies(req.URL) {
		req.AddCookie(cookie)
	}
	resp, err := c.Send(req)
	if errors.Is(err, syscall.ENOKEY) && c.Login != nil {
		if req, err = c.prepare(ctx, r); err != nil {
			return nil, err
		}
		var proof string
		if proof, err = c.Login.Negotiate(ctx, req.URL.Hostname()); err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", proof)
		resp, err = c.Send(req)
	}
	if err == nil && c.Login != nil {
		c.cookies.SetCookies(req.URL, resp.Cookies())
	}
	return resp, err
}

func (c *Client) prepare(ctx context.Context, r Request) (*http.Request, error) {
	query := url.Values{}
	maps.Copy(query, r.Query)
	switch {
	case r.Token != "":
		query.Set("delegation", r.Token)
	case c.Token != nil:
		token, err := c.Token()
		if err != nil {
			return nil, err
		}
		query.Set("delegation", token)
	case c.Login == nil:
		query.Set("user.name", c.User)
	case c.Proxy:
		query.Set("doas", c.User)
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, strings.NewReader(r.JSON))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = query.Encode()
	if r.JSON != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// Send is Do without a login, for the target of a redirect.
func (c *Client) Send(req *http.Request) (*http.Response, error) {
	resp, err := c.transport.RoundTrip(req)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, fmt.Errorf("cannot trust %s: %w; set SSL_CERT_FILE to the PEM certificate of its authority, "+
			"and use a host name that the server's certificate lists", req.URL.Host, untrusted.Err)
	} else if err != nil {
		if err = link.Plain(err); !errors.Is(err, link.ErrLookup) { // That one names only the host.
			err = errors.New(hideToken(err.Error(), req))
		}
		return nil, retry.Transient(err)
	}
	if resp.StatusCode < http.StatusBadRequest {
		return resp, nil
	}
	defer resp.Body.Close()
	return nil, failure(req, resp)
}

// Redirect returns the request that follows a redirect, and refuses to leave TLS.
func Redirect(ctx context.Context, from *http.Response, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, from.Request.Method, from.Header.Get("Location"), body)
	if err != nil || req.URL.Host == "" {
		return nil, fmt.Errorf("%s redirects to an invalid address", from.Request.URL.Host)
	}
	if from.Request.URL.Scheme == "https" && req.URL.Scheme != "https" {
		return nil, fmt.Errorf("%s redirects to %s without TLS; set dfs.http.policy alike on all nodes",
			from.Request.URL.Host, req.URL.Host)
	}
	return req, nil
}

// Decode makes one try, and decodes the JSON of its reply into result.
func (c *Client) Decode(ctx context.Context, r Request, result any) error {
	resp, err := c.Do(ctx, r)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !strings.Contains(resp.Header.Get("Content-Type"), "json") {
		return notHadoop(resp)
	}
	body, err := io.ReadAll(resp.Body)
	if err == nil {
		err = json.Unmarshal(body, result)
	}
	if _, wrongShape := errors.AsType[*json.UnmarshalTypeError](err); err == nil || wrongShape {
		return err
	}
	return retry.Transient(link.Plain(err))
}

// failure never takes a status alone for an answer about a file: a proxy or the wrong server can send any.
func failure(req *http.Request, resp *http.Response) error {
	var reply struct {
		RemoteException struct{ Exception, JavaClassName, Message string }
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	if err != nil {
		return retry.Transient(link.Plain(err))
	}
	err = json.Unmarshal(body, &reply)
	negotiate := strings.HasPrefix(resp.Header.Get("WWW-Authenticate"), "Negotiate")
	switch remote := reply.RemoteException; {
	case resp.StatusCode == http.StatusUnauthorized && negotiate:
		return fmt.Errorf("%s wants a Kerberos login: %w", req.URL.Host, syscall.ENOKEY)
	case err == nil && remote.JavaClassName != "":
		return hadoop.NewException(remote.JavaClassName, hideToken(remote.Message, req))
	case resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests:
		return retry.Transient(fmt.Errorf("HTTP status %d", resp.StatusCode))
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%s refuses the login with HTTP status %d: %w", req.URL.Host, resp.StatusCode,
			syscall.EKEYREJECTED)
	}
	return notHadoop(resp)
}

// notHadoop may pass, because a web server listens before it has all its pages.
func notHadoop(resp *http.Response) error {
	return retry.Transient(Status(resp.StatusCode))
}

// A Status is the error for a reply that says nothing else.
type Status int

func (s Status) Error() string { return fmt.Sprintf("HTTP status %d without Hadoop's JSON", int(s)) }

func hideToken(text string, req *http.Request) string {
	if token := req.URL.Query().Get("delegation"); token != "" {
		return strings.ReplaceAll(text, token, "(token)")
	}
	return text
}

// EscapePath escapes all but the slashes. Hadoop's servers give "+" and ";" meanings of their own.
func EscapePath(path string) string {
	return strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(path))
}
