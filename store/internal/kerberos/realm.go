package kerberos

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// serviceTicket asks the realm that [domain_realm] gives for the service's host. If there is none, it tries the
// cluster's realm, then the user's, which may refer to the right one, and then the default.
func (l *Login) serviceTicket(c *client.Client, service string) (t messages.Ticket, key types.EncryptionKey, err error) {
	_, host, _ := strings.Cut(service, "/")
	if _, _, cached := c.GetCachedTicket(service); cached || l.config.ResolveRealm(host) != "" {
		return c.GetServiceTicket(service)
	}
	var first error
	tried := []string{""}
	for _, realm := range []string{l.ServiceRealm, c.Credentials.Realm(), l.DefaultRealm()} {
		if slices.Contains(tried, realm) {
			continue
		}
		if t, key, err = ticketFrom(c, realm, service); err == nil {
			return t, key, nil
		}
		first, tried = cmp.Or(first, err), append(tried, realm)
	}
	return t, key, first
}

// ticketFrom asks one realm, which is the user's or trusts it.
func ticketFrom(c *client.Client, realm, service string) (messages.Ticket, types.EncryptionKey, error) {
	if realm == c.Credentials.Realm() {
		return c.GetServiceTicket(service)
	}
	granter, key, err := c.GetServiceTicket("krbtgt/" + realm)
	if err != nil {
		return granter, key, err
	}
	name := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, service)
	_, reply, err := c.TGSREQGenerateAndExchange(name, realm, granter, key, false)
	return reply.Ticket, reply.DecryptedEncPart.Key, err
}
