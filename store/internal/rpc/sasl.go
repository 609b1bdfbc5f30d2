package rpc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"tuskfs/store/internal/kerberos"
	"tuskfs/store/internal/wire"
)

// A Protection is a level of hadoop.rpc.protection. Its value is its bit in RFC 4752.
type Protection byte

// The levels, from the weakest.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
)

func (p Protection) String() string {
	return map[Protection]string{Authentication: "authentication", Integrity: "integrity", Privacy: "privacy"}[p]
}

// authenticate runs SASL's GSSAPI mechanism (RFC 4752).
func (c *conn) authenticate(ctx context.Context, addr string, config *Config) error {
	if _, err := c.Write([]byte(wire.Preamble + wire.AuthSASL)); err != nil {
		return err
	}
	offer, err := c.saslStep(wire.RPCSASL{State: wire.SASLNegotiate})
	if err != nil {
		return err
	}
	auth, err := chooseKerberos(ctx, offer.Auths, addr, config)
	if err != nil {
		return refusal{err, true}
	}
	session, token, err := config.Login.Start(ctx, auth.Protocol+"/"+auth.ServerID)
	if err != nil {
		return refusal{err, true}
	}
	challenge, err := c.saslStep(wire.RPCSASL{State: wire.SASLInitiate, Token: token, Auths: []wire.SASLAuth{*auth}})
	if err != nil {
		return err
	}
	level, token, err := chooseProtection(session, challenge.Token, config.Protection)
	if err != nil {
		return refusal{err, true}
	}
	outcome, err := c.saslStep(wire.RPCSASL{State: wire.SASLResponse, Token: token})
	if err != nil {
		return err
	}
	if outcome.State != wire.SASLSuccess {
		return errNotRPC
	}
	if level != Authentication {
		session.Seal, c.wrapper = level == Privacy, session
	}
	return nil
}

// chooseKerberos finds Kerberos among the ways to log in that a NameNode offers, and checks its principal.
func chooseKerberos(ctx context.Context, offer []wire.SASLAuth, addr string, config *Config) (*wire.SASLAuth, error) {
	for _, auth := range offer {
		if auth.Method != "KERBEROS" {
			continue
		}
		if !config.expects(ctx, addr, auth.Protocol, auth.ServerID) {
			return nil, fmt.Errorf("NameNode %s calls itself %q, which does not fit its address and "+
				"dfs.namenode.kerberos.principal; use the host name and the hdfs-site.xml of the cluster, "+
				"or let the name pass with dfs.namenode.kerberos.principal.pattern",
				addr, auth.Protocol+"/"+auth.ServerID)
		}
		return &auth, nil
	}
	return nil, fmt.Errorf("NameNode %s does not use Kerberos; "+
		"leave out --keytab and use a configuration without hadoop.security.authentication=kerberos", addr)
}

// expects reports whether the server at addr may have the principal service/host.
// Without this check, any holder of a keytab could pose as the NameNode.
func (config *Config) expects(ctx context.Context, addr, service, host string) bool {
	want, realm, _ := strings.Cut(config.Principal, "@")
	if matchesGlob(config.PrincipalPattern, service+"/"+host+"@"+cmp.Or(realm, config.Login.DefaultRealm())) {
		return true
	}
	wantService, wantHost, _ := strings.Cut(want, "/")
	if want != "" && (wantService != service || wantHost != "_HOST") {
		return wantService == service && wantHost == host
	}
	dialed, _, _ := net.SplitHostPort(addr)
	return strings.EqualFold(host, dialed) || strings.EqualFold(host, kerberos.CanonicalHost(ctx, dialed))
}

// matchesGlob follows Hadoop's GlobPattern, in which "*" takes slashes too and braces hold alternatives.
func matchesGlob(glob, name string) bool {
	pattern := strings.NewReplacer(
		"*", ".*", "?", ".", "{", "(", ",", "|", "}", ")", "[!", "[^",
		".", `\.`, "$", `\$`, "(", `\(`, ")", `\)`, "|", `\|`, "+", `\+`,
	).Replace(glob)
	ok, _ := regexp.MatchString("^("+pattern+")$", name) // A bad pattern lets nothing pass.
	return ok
}

// chooseProtection answers the server's signed list of levels with the strongest that both sides accept.
func chooseProtection(session *kerberos.Session, token []byte, accepted []Protection) (Protection, []byte, error) {
	offer, err := session.Unwrap(token)
	if err != nil || len(offer) != 4 {
		return 0, nil, errors.Join(errors.New("the NameNode did not prove who it is"), err)
	}
	var offered []string
	for _, level := range []Protection{Privacy, Integrity, Authentication} {
		if Protection(offer[0])&level == 0 {
			continue
		}
		if slices.Contains(accepted, level) {
			token, err := session.Wrap(append([]byte{byte(level)}, offer[1:]...))
			return level, token, err
		}
		offered = append(offered, level.String())
	}
	return 0, nil, fmt.Errorf("the NameNode offers only %s, but hadoop.rpc.protection asks for %v; "+
		"use the core-site.xml of the cluster", strings.Join(offered, " or "), slices.Min(accepted))
}

func (c *conn) saslFrame(m wire.RPCSASL) []byte {
	return wire.Frame(header(c.clientID, saslCallID, -1), m)
}

// saslStep sends one message of the login, and returns the server's next.
func (c *conn) saslStep(m wire.RPCSASL) (next wire.RPCSASL, err error) {
	body, err := c.roundTrip(c.saslFrame(m), saslCallID)
	if err == nil {
		err = wire.Decode(body, &next)
	}
	return next, err
}

// wrap puts a frame, signed or sealed, inside another.
func (c *conn) wrap(p []byte) ([]byte, error) {
	token, err := c.wrapper.Wrap(p)
	return c.saslFrame(wire.RPCSASL{State: wire.SASLWrap, Token: token}), err
}

func (c *conn) readWrapped(number int32) ([]byte, error) {
	body, err := readReply(c.in, saslCallID)
	if refused, ok := errors.AsType[refusal](err); ok {
		// Anyone could have sent an exception that is not signed, so it is not believed.
		return nil, errors.New(refused.Error())
	} else if err != nil {
		return nil, err
	}
	var outer wire.RPCSASL
	if err := wire.Decode(body, &outer); err != nil {
		return nil, err
	}
	inner, err := c.wrapper.Unwrap(outer.Token)
	if err != nil {
		return nil, err
	}
	return readReply(bytes.NewReader(inner), number)
}
