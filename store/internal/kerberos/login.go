// Package kerberos keeps a Kerberos login alive, and proves it to servers.
package kerberos

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"tuskfs/store/internal/retry"
)

// A Login is one principal's ticket-granting ticket. Past half of its life the ticket is replaced from the keytab or
// the ticket cache, or else renewed. It is safe for concurrent use.
type Login struct {
	// ServiceRealm is the realm of the cluster's servers, if that is known. It is set before the login is used.
	ServiceRealm string

	principal string
	config    *config.Config
	file      credentialFile
	log       *slog.Logger
	stop      context.CancelFunc

	mu      sync.Mutex // held while the KDC is asked, so never by a caller that must return promptly
	ticket  *credentials.Credential
	client  *client.Client
	checked time.Time
}

// A credentialFile is a keytab or a ticket cache.
type credentialFile interface {
	// fetch returns a ticket-granting ticket.
	fetch() (*credentials.Credential, error)
	// advice says how to get a new ticket.
	advice() string
}

// New logs in from a keytab or, if that is "", from the ticket cache. The principal may be "".
func New(ctx context.Context, keytab, principal string, log *slog.Logger) (*Login, error) {
	l, text, err := newLogin(log)
	if err != nil {
		return nil, err
	}
	if principal != "" && !strings.Contains(principal, "@") {
		principal += "@" + l.config.LibDefaults.DefaultRealm
	}
	if keytab != "" {
		l.file = keytabFile{keytab, principal, l.config}
	} else if l.file, err = findCache(text, os.Getenv("KRB5CCNAME"), os.Getuid(), os.ReadFile); err != nil {
		return nil, err
	}
	l.principal = principal
	return l.start(ctx)
}

// newLogin reads krb5.conf, and also returns its text.
func newLogin(log *slog.Logger) (l *Login, text string, err error) {
	l = &Login{log: log}
	if text, err = readConfig(); err == nil {
		l.config, err = parseConfig(text)
	}
	return l, text, err
}

// start takes the first ticket.
func (l *Login) start(ctx context.Context) (*Login, error) {
	if _, err := await(ctx, l.current); err != nil {
		return nil, err
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go l.keepAlive(ctx)
	return l, nil
}

// Principal returns the user's principal, with its realm.
func (l *Login) Principal() string { return l.principal }

// DefaultRealm returns the one that krb5.conf names.
func (l *Login) DefaultRealm() string { return l.config.LibDefaults.DefaultRealm }

// Close stops the renewals.
func (l *Login) Close() { l.stop() }

// keepAlive renews the ticket of an idle store too, because an expired ticket cannot be renewed.
func (l *Login) keepAlive(ctx context.Context) {
	for {
		l.mu.Lock()
		wait := l.checkInterval()
		l.mu.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
			_, _ = l.current() // Whoever needs the ticket gets the error.
		}
	}
}

func (l *Login) checkInterval() time.Duration {
	return min(time.Minute, max(l.ticket.EndTime.Sub(l.ticket.StartTime)/8, 100*time.Millisecond))
}

// current returns a client with a valid ticket.
func (l *Login) current() (*client.Client, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t := l.ticket; valid(t) && (!halfSpent(t) || time.Since(l.checked) < l.checkInterval()) {
		return l.client, nil
	}
	err := l.refresh()
	l.checked = time.Now()
	switch {
	case valid(l.ticket):
		if err != nil {
			l.log.Warn("cannot renew the Kerberos ticket", "error", err, "expires", l.ticket.EndTime)
		}
		return l.client, nil
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("the Kerberos ticket of %s: %w; %s", l.principal, syscall.EKEYEXPIRED, l.file.advice())
}

func valid(t *credentials.Credential) bool { return t != nil && time.Now().Before(t.EndTime) }

func halfSpent(t *credentials.Credential) bool {
	return time.Until(t.EndTime) < time.Since(t.StartTime)
}

// refresh takes the file's ticket if that lasts longer, and renews the ticket if that did not help.
func (l *Login) refresh() error {
	fetched, err := l.file.fetch()
	if err == nil {
		err = l.adopt(fetched)
	}
	if t := l.ticket; !valid(t) || !halfSpent(t) || !t.RenewTill.After(t.EndTime) {
		return err
	}
	var ticket messages.Ticket
	if err := ticket.Unmarshal(l.ticket.Ticket); err != nil {
		return err
	}
	_, reply, err := l.client.TGSREQGenerateAndExchange(ticket.SName, ticket.Realm, ticket, l.ticket.Key, true)
	if err != nil {
		return kdcError("renew the Kerberos ticket", err)
	}
	if fetched, err = credential(reply.KDCRepFields); err != nil {
		return err
	}
	return l.adopt(fetched)
}

func ownerOf(t *credentials.Credential) string {
	return t.Client.PrincipalName.PrincipalNameString() + "@" + t.Client.Realm
}

func (l *Login) adopt(t *credentials.Credential) error {
	owner := ownerOf(t)
	if l.principal == "" {
		l.principal = owner
	} else if owner != l.principal {
		return fmt.Errorf("the Kerberos ticket is for %s, not %s; %s", owner, l.principal, l.file.advice())
	}
	if l.ticket != nil && !t.EndTime.After(l.ticket.EndTime) {
		return nil
	}
	cache := &credentials.CCache{DefaultPrincipal: t.Client, Credentials: []*credentials.Credential{t}}
	c, err := client.NewFromCCache(cache, l.config, client.DisablePAFXFAST(true))
	if err == nil {
		l.ticket, l.client = t, c
	}
	return err
}

// A pass is a ticket for one service.
type pass struct {
	client *client.Client
	ticket messages.Ticket
	key    types.EncryptionKey
}

func (l *Login) pass(ctx context.Context, service string) (pass, error) {
	p, err := await(ctx, func() (p pass, err error) {
		if p.client, err = l.current(); err != nil {
			return p, err
		}
		if p.ticket, p.key, err = l.serviceTicket(p.client, service); err != nil {
			return p, kdcError("get a Kerberos ticket for "+service, err)
		}
		return p, nil
	})
	if err != nil && ctx.Err() != nil {
		// The server has asked for this ticket, so a probe that runs out of time here has found it.
		return p, retry.Transient(fmt.Errorf("waiting for the KDC: %w", retry.ErrBusy))
	}
	return p, err
}

// Negotiate returns the Authorization header for a web server (SPNEGO).
func (l *Login) Negotiate(ctx context.Context, host string) (string, error) {
	p, err := l.pass(ctx, "HTTP/"+strings.ToLower(host))
	if err != nil && retry.Cause(err) == nil {
		if canonical := CanonicalHost(ctx, host); canonical != host {
			p, err = l.pass(ctx, "HTTP/"+canonical)
		}
	}
	if err != nil {
		return "", err
	}
	token := spnego.SPNEGOToken{Init: true}
	if token.NegTokenInit, err = spnego.NewNegTokenInitKRB5(p.client, p.ticket, p.key); err != nil {
		return "", err
	}
	encoded, err := token.Marshal()
	return "Negotiate " + base64.StdEncoding.EncodeToString(encoded), err
}

// CanonicalHost returns the name that a host's address maps back to, which Hadoop puts in place of _HOST.
func CanonicalHost(ctx context.Context, host string) string {
	if addrs, err := net.DefaultResolver.LookupHost(ctx, host); err == nil {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, addrs[0]); len(names) > 0 {
			return strings.ToLower(strings.TrimSuffix(names[0], "."))
		}
	}
	return host
}

// kdcError marks a failure to reach the KDC for retry.
func kdcError(action string, err error) error {
	if e, ok := errors.AsType[krberror.Krberror](err); ok && e.RootCause == krberror.NetworkingError {
		return retry.Transient(fmt.Errorf("cannot %s, as no KDC answers; check krb5.conf: %w", action, err))
	}
	return fmt.Errorf("cannot %s: %w", action, err)
}

// await lets a caller leave a call of the Kerberos library, which takes no context but has timeouts of its own.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
