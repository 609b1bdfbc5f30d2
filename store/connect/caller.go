package connect

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"os/user"
	"strconv"
	"strings"

	"tuskfs/store"
	"tuskfs/store/internal/kerberos"
	"tuskfs/store/internal/web"
)

// A Caller is a local user on whose behalf a shared daemon connects.
type Caller struct {
	UID uint32
	// TicketCache is the caller's KRB5CCNAME, or "" for the default.
	TicketCache string
}

// A Proof is what tells a cluster who a Caller is.
type Proof string

// The proofs.
const (
	ByName   Proof = "their login name"
	ByTicket Proof = "their own Kerberos ticket"
	ByProxy  Proof = "their login name, with the keytab's principal as a proxy user"
)

// ProofFor tells how OpenAs would log in, or why it cannot. It connects to nothing.
func ProofFor(rawURL string, o Options) (Proof, error) {
	p, err := newPlan(rawURL, o)
	if err != nil {
		return "", err
	}
	return p.proof()
}

func (p *plan) proof() (Proof, error) {
	switch {
	case p.scheme != "hdfs" || p.table != nil:
		return "", errors.New("it takes an hdfs:// URL, or a viewfs:// URL that lies behind one link")
	case p.options.User != "":
		return "", errors.New("each caller is their own user; leave out --user")
	case p.options.Keytab != "":
		return ByProxy, nil
	case p.options.Principal != "":
		return "", errors.New("--principal needs --keytab, since each caller's ticket names its own")
	case p.kerberos:
		return ByTicket, nil
	}
	return ByName, nil
}

// OpenAs is Open for another local user. No identity comes from this process's environment.
// stillValid fails once the caller's ticket has expired, or has been destroyed or replaced by another principal's.
func OpenAs(
	ctx context.Context, rawURL string, o Options, caller Caller,
) (s store.Store, stillValid func() error, err error) {
	p, err := newPlan(rawURL, o)
	if err != nil {
		return nil, nil, err
	}
	auth, stillValid, err := p.loginAs(ctx, caller)
	if err != nil {
		return nil, nil, err
	}
	if s, err = p.connect(ctx, auth); err != nil {
		return nil, nil, err
	}
	if err := p.checkRoot(ctx, s); err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	return s, stillValid, nil
}

func (p *plan) loginAs(ctx context.Context, caller Caller) (auth web.Auth, stillValid func() error, err error) {
	proof, err := p.proof()
	if err != nil {
		return auth, nil, err
	}
	if proof == ByTicket {
		if auth.Login, err = kerberos.NewOf(ctx, caller.UID, caller.TicketCache, p.policy.Log); err != nil {
			return auth, nil, err
		}
		auth.User = auth.Login.Principal()
		return auth, auth.Login.StillHeld, nil
	}
	if auth.User, err = LoginName(ctx, caller.UID); err == nil && proof == ByProxy {
		auth.Proxy = true
		auth.Login, err = kerberos.New(ctx, p.options.Keytab, p.options.Principal, p.policy.Log)
	}
	return auth, func() error { return nil }, err
}

// LoginName returns the name of a local account. A static binary reads only /etc/passwd, so id(1) is asked about
// the accounts of LDAP and the like.
func LoginName(ctx context.Context, uid uint32) (string, error) {
	number := strconv.FormatUint(uint64(uid), 10)
	if account, err := user.LookupId(number); err == nil && account.Username != "" {
		return account.Username, nil
	}
	out, err := exec.CommandContext(ctx, "/usr/bin/id", "-nu", number).Output()
	if name := strings.TrimSpace(string(out)); err == nil && name != "" {
		return name, nil
	}
	return "", errors.Join(fmt.Errorf("uid %s has no login name where tuskfs runs", number), ctx.Err())
}
