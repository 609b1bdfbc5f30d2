// Package connect turns a URL and Hadoop's configuration into a store.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/docker/go-units"

	"tuskfs/store"
	"tuskfs/store/hdfs"
	"tuskfs/store/internal/kms"
	"tuskfs/store/internal/link"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/rpc"
	"tuskfs/store/internal/web"
	"tuskfs/store/local"
	"tuskfs/store/viewfs"
	"tuskfs/store/webhdfs"
)

// Options say who connects and how. The zero value takes everything from the environment, as Hadoop does.
type Options struct {
	// User is the HDFS user on a cluster without Kerberos. The default is HADOOP_USER_NAME or the login name.
	User string
	// HadoopConf is the folder with core-site.xml. The default comes from HADOOP_CONF_DIR or HADOOP_HOME,
	// or is /etc/hadoop/conf.
	HadoopConf string
	// Keytab and Principal log in to Kerberos without a ticket cache.
	Keytab, Principal string
	// WebHDFS is the URL of the NameNode's web server, or several with commas between them.
	WebHDFS string
	// Timeout is how long an outage is retried. The default is a minute.
	Timeout time.Duration
	// Log receives retries and failovers. It may be nil.
	Log *slog.Logger
}

// Open returns the store whose "/" is the folder that rawURL names. It fails within seconds if no server is there.
// The context covers only this call.
func Open(ctx context.Context, rawURL string, o Options) (store.Store, error) {
	p, err := newPlan(rawURL, o)
	if err != nil {
		return nil, err
	}
	return p.openRoot(ctx)
}

func (p *plan) openRoot(ctx context.Context) (store.Store, error) {
	s, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.checkRoot(ctx, s); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (p *plan) open(ctx context.Context) (store.Store, error) {
	if p.scheme == "file" {
		return local.New(p.path)
	}
	if p.table != nil {
		name, err := p.userName()
		return viewfs.New(p.table, p.path, name, func(ctx context.Context, fileSystem string) (store.Store, error) {
			return Open(ctx, fileSystem, p.options)
		}), err
	}
	auth, err := p.login(ctx)
	if err != nil {
		return nil, err
	}
	s, err := p.connect(ctx, auth)
	if errors.Is(err, syscall.ENOKEY) && !p.kerberos && p.scheme != "hdfs" {
		p.kerberos = true // A web server needs no configuration to say so.
		return p.open(ctx)
	}
	return s, err
}

// connect takes over auth, and closes it on failure.
func (p *plan) connect(ctx context.Context, auth web.Auth) (store.Store, error) {
	auth.ShortName = p.shortName(auth)
	if auth.Login != nil {
		_, auth.Login.ServiceRealm, _ = strings.Cut(p.conf.Get("dfs.namenode.kerberos.principal"), "@")
	}
	client := web.New(auth, p.policy)
	var webStore *webhdfs.Store
	if p.webServers != nil {
		webStore = webhdfs.New(client, p.webServers, p.path)
	}
	if p.scheme == "hdfs" && auth.Token == nil {
		s, err := hdfs.New(ctx, p.hdfsConfig(client, webStore))
		if err != nil {
			return nil, p.advise(err, "RPC port (usually 8020)")
		}
		return s, nil
	}
	if webStore == nil {
		return nil, fmt.Errorf("a delegation token works only through WebHDFS: %w", p.noWeb)
	}
	if err := webStore.Probe(ctx); err != nil {
		return nil, errors.Join(p.advise(err, "web port (usually 9870, or 9871 with swebhdfs://)"), webStore.Close())
	}
	return webStore, nil
}

func (p *plan) hdfsConfig(client *web.Client, webStore *webhdfs.Store) hdfs.Config {
	provider := cmp.Or(p.conf.Get("hadoop.security.key.provider.path"), p.conf.Get("dfs.encryption.key.provider.uri"))
	config := hdfs.Config{
		Config: rpc.Config{
			NameNodes:        p.nameNodes,
			Policy:           p.policy,
			User:             client.User,
			Login:            client.Login,
			Proxy:            client.Proxy,
			Principal:        p.conf.Get("dfs.namenode.kerberos.principal"),
			PrincipalPattern: p.conf.Get("dfs.namenode.kerberos.principal.pattern"),
			Protection:       p.rpcProtection,
		},
		ShortName:    client.ShortName,
		Root:         p.path,
		UseHostNames: p.conf.Is("dfs.client.use.datanode.hostname", "true"),
		KeyProvider:  provider,
		KMS:          kms.New(client),
		Web:          webStore,
		NoWeb:        p.noWeb,
		Write:        p.writeConfig(),
	}
	if p.dataProtection != nil {
		config.DataProtection = p.dataProtection[0]
	}
	return config
}

// writeConfig reads what the configuration says about new and deleted files. What it lacks is the NameNode's to say.
func (p *plan) writeConfig() hdfs.WriteConfig {
	replication, _ := strconv.ParseUint(p.conf.Get("dfs.replication"), 10, 16)
	blockSize, _ := units.RAMInBytes(p.conf.Get("dfs.blocksize"))
	trashMinutes, _ := strconv.ParseFloat(p.conf.Get("fs.trash.interval"), 64)
	return hdfs.WriteConfig{
		Replication: replication, BlockSize: uint64(max(blockSize, 0)),
		Trash: trashMinutes > 0, Homes: p.conf.Get("dfs.user.home.dir.prefix"), Umask: p.umask,
	}
}

// advise adds what to try to the error of a first contact.
func (p *plan) advise(err error, port string) error {
	switch {
	case errors.Is(err, syscall.ENOKEY) && !p.kerberos:
		return fmt.Errorf("%s wants a Kerberos login (%w); set HADOOP_CONF_DIR or --hadoop-conf to the cluster's "+
			"configuration, and run kinit", p.root(), syscall.ENOKEY)
	case errors.Is(err, syscall.EPROTO):
		return fmt.Errorf("%s is a Hadoop server but no NameNode; use the NameNode's %s", p.root(), port)
	case !errors.Is(err, store.ErrUnavailable):
		return err
	case !strings.Contains(p.authority, ":") && len(p.nameNodes) == 1 && errors.Is(retry.LastFault(err), link.ErrLookup):
		return fmt.Errorf("%w; check the host name or, for a name service, set HADOOP_CONF_DIR or --hadoop-conf", err)
	}
	return fmt.Errorf("%w; check that the NameNode is running and that this is its %s", err, port)
}

func (p *plan) checkRoot(ctx context.Context, s store.Store) error {
	info, err := s.Stat(ctx, "/")
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	} else if err == nil && !info.Mode.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return &fs.PathError{Op: "open", Path: p.root() + p.path[1:], Err: err}
	}
	return nil
}
