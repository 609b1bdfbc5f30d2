package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"

	"tuskfs/store/internal/conf"
	"tuskfs/store/internal/kerberos"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/rpc"
	"tuskfs/store/internal/web"
	"tuskfs/store/viewfs"
	"tuskfs/store/webhdfs"
)

const defaultTimeout = time.Minute

// A plan is what a URL, the options and Hadoop's configuration say about where to connect, and how.
type plan struct {
	location
	options Options
	conf    *conf.Conf
	policy  retry.Policy

	table      viewfs.Table // only if the URL spans links of a mount table
	nameNodes  []string
	webServers []string
	// noWeb says why an hdfs URL has no webServers.
	noWeb error
	umask os.FileMode

	kerberos                      bool
	rpcProtection, dataProtection []rpc.Protection
}

// newPlan connects to nothing.
func newPlan(rawURL string, o Options) (p *plan, err error) {
	p = &plan{options: o, policy: retry.Policy{
		Timeout: cmp.Or(max(o.Timeout, 0), defaultTimeout),
		Log:     cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
	}}
	if p.location, err = parse(rawURL); err != nil || p.scheme == "file" {
		return p, err
	}
	if p.conf, err = conf.Load(o.HadoopConf); err != nil {
		return nil, err
	}
	if err := p.resolve(); err != nil || p.table != nil || p.scheme == "file" {
		return p, err
	}
	if err := p.readSecurity(); err != nil {
		return nil, err
	}
	if p.umask, err = p.conf.Umask(); err != nil {
		return nil, err
	}
	return p, p.findServers()
}

// resolve fills in the default cluster, and follows a mount table if the whole URL lies behind one link.
func (p *plan) resolve() (err error) {
	if p.authority == "" {
		def, err := parse(p.conf.DefaultFS())
		switch sameKind := (def.scheme == "viewfs") == (p.scheme == "viewfs"); {
		case err == nil && sameKind && def.authority != "":
			p.authority = def.authority
			if def.scheme == "hdfs" && p.scheme != "hdfs" {
				if p.authority, err = p.conf.WithoutServicePort(def.authority, false); err != nil {
					return err
				}
				p.webServers = p.conf.WebServersOf(p.authority)
			}
		case p.scheme != "viewfs":
			return fmt.Errorf("%w: %s names no cluster, and fs.defaultFS names none either; "+
				"write %s://HOST:PORT/PATH, or set HADOOP_CONF_DIR or --hadoop-conf", ErrURL, p.root(), p.scheme)
		}
	}
	if p.scheme != "viewfs" {
		p.authority, err = p.conf.WithoutServicePort(p.authority, p.scheme != "hdfs")
		return err
	}
	table, err := mountTable(p.conf, p.authority)
	if err != nil {
		return err
	}
	_, target, ok := table.Resolve(p.path)
	if !ok || len(table.Children(p.path)) > 0 {
		p.table = table
		return nil
	}
	if p.location, err = parse(target.FileSystem + target.Path[1:]); err != nil || p.scheme == "file" {
		return err
	}
	return p.resolve()
}

func mountTable(c *conf.Conf, name string) (viewfs.Table, error) {
	links, err := c.MountTable(name)
	table := viewfs.Table{}
	for link, target := range links {
		l, err := parse(target)
		switch {
		case l.scheme == "viewfs" || !schemePrefix.MatchString(target):
			return nil, fmt.Errorf("link %s of the mount table leads to %q; it needs the URL of a cluster", link, target)
		case err != nil: // The other links still work, and opening this one says why it does not.
			table[link] = viewfs.Target{FileSystem: target, Path: "/"}
			continue
		}
		table[link] = viewfs.Target{FileSystem: l.root(), Path: l.path}
	}
	return table, err
}

func (p *plan) readSecurity() (err error) {
	p.kerberos = p.conf.Is("hadoop.security.authentication", "kerberos") ||
		p.options.Keytab != "" || p.options.Principal != ""
	if !p.kerberos {
		return nil // Hadoop ignores the levels then.
	}
	if p.rpcProtection, err = p.levels("hadoop.rpc.protection"); err != nil {
		return err
	} else if p.rpcProtection == nil {
		p.rpcProtection = []rpc.Protection{rpc.Authentication}
	}
	p.dataProtection, err = p.levels("dfs.data.transfer.protection")
	return err
}

// levels returns a property's levels of protection, weakest first.
func (p *plan) levels(property string) (levels []rpc.Protection, err error) {
	known := []rpc.Protection{rpc.Authentication, rpc.Integrity, rpc.Privacy}
	for _, name := range p.conf.List(property) {
		i := slices.IndexFunc(known, func(level rpc.Protection) bool { return strings.EqualFold(level.String(), name) })
		if i < 0 {
			return nil, fmt.Errorf("%s in %s is %q; use authentication, integrity or privacy", property, p.conf.Dir, name)
		}
		levels = append(levels, known[i])
	}
	slices.Sort(levels)
	return levels, nil
}

func (p *plan) findServers() (err error) {
	if p.scheme != "hdfs" {
		tls := p.scheme == "swebhdfs"
		if p.webServers == nil {
			p.webServers = p.conf.WebServers(p.authority, tls)
		}
		if tls && slices.ContainsFunc(p.webServers, lacksTLS) {
			return fmt.Errorf("dfs.http.policy in %s has no TLS; write swebhdfs://HOST:PORT/PATH", p.conf.Dir)
		}
		return nil
	}
	if p.nameNodes, err = p.conf.NameNodes(p.authority); err != nil {
		return err
	}
	if p.webServers = p.conf.WebServersOf(p.authority); p.options.WebHDFS != "" {
		if p.webServers, err = parseWebServers(p.options.WebHDFS); err != nil {
			return err
		}
	}
	protected := slices.ContainsFunc(slices.Concat(p.rpcProtection, p.dataProtection),
		func(level rpc.Protection) bool { return level > rpc.Authentication }) ||
		p.conf.Is("dfs.encrypt.data.transfer", "true")
	if p.webServers == nil {
		p.noWeb = errors.New("its address is not in Hadoop's configuration; pass --webhdfs http://NAMENODE:9870")
	} else if protected && slices.ContainsFunc(p.webServers, lacksTLS) {
		p.webServers, p.noWeb = nil, webhdfs.ErrUnprotected
	}
	return nil
}

func lacksTLS(server string) bool { return !strings.HasPrefix(server, "https:") }

func parseWebServers(list string) (servers []string, err error) {
	schemes := map[string]string{"http": "http", "https": "https", "webhdfs": "http", "swebhdfs": "https"}
	for item := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(strings.TrimSpace(item))
		if err != nil || schemes[u.Scheme] == "" || u.Host == "" || u.User != nil {
			return nil, fmt.Errorf("%w in --webhdfs; write http://HOST:PORT or https://HOST:PORT", ErrURL)
		}
		prefix := strings.TrimSuffix(strings.TrimSuffix(u.EscapedPath(), "/"), "/webhdfs/v1")
		servers = append(servers, schemes[u.Scheme]+"://"+u.Host+prefix)
	}
	return servers, nil
}

// login takes the first of these that applies: a keytab, a delegation token, the ticket cache, or just a name.
// The caller closes the Login, if there is one.
func (p *plan) login(ctx context.Context) (auth web.Auth, err error) {
	if os.Getenv(tokenFileVariable) != "" && p.options.Keytab == "" && (p.kerberos || p.scheme != "hdfs") {
		servers := p.nameNodes
		if servers == nil {
			for _, server := range p.webServers {
				if u, err := url.Parse(server); err == nil {
					servers = append(servers, u.Host, u.Hostname())
				}
			}
		}
		tokens := newTokenFinder(ctx, p.authority, servers)
		if token, err := tokens.find(); err != nil {
			return auth, err
		} else if token != nil {
			return web.Auth{User: tokenOwner(token), Token: tokens.encoded}, nil
		}
	}
	if !p.kerberos {
		auth.User, err = p.userName()
		return auth, err
	}
	if auth.Login, err = kerberos.New(ctx, p.options.Keytab, p.options.Principal, p.policy.Log); err != nil {
		return auth, err
	}
	auth.User = auth.Login.Principal()
	return auth, nil
}

// shortName returns the user's name as the owner of a file.
func (p *plan) shortName(auth web.Auth) string {
	_, realm, _ := strings.Cut(auth.User, "@") // A delegation token comes without krb5.conf.
	if auth.Login != nil {
		realm = auth.Login.DefaultRealm()
	}
	name, err := p.conf.ShortName(auth.User, realm)
	if err != nil {
		p.policy.Log.Warn("taking the principal's first component for the user's name", "error", err)
	}
	return name
}

func (p *plan) userName() (string, error) {
	if name := cmp.Or(p.options.User, os.Getenv("HADOOP_USER_NAME")); name != "" {
		return name, nil
	}
	u, err := user.Current()
	if err != nil {
		return "", errors.New("this account has no login name; pass --user or set HADOOP_USER_NAME")
	}
	return u.Username, nil
}
