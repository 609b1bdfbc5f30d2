// Package hdfs implements store.Store on HDFS's native protocols.
package hdfs

import (
	"context"
	"errors"
	"path"
	"sync/atomic"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/hdfs/datanode"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/kms"
	"tuskfs/store/internal/ranges"
	"tuskfs/store/internal/rpc"
	"tuskfs/store/internal/wire"
	"tuskfs/store/webhdfs"
)

// Config describes a cluster and how to talk to it.
type Config struct {
	rpc.Config
	// ShortName is the user's name as the owner of a file.
	ShortName string
	// Root is the folder that the store calls "/".
	Root string
	// UseHostNames reaches DataNodes by name and not by IP address.
	UseHostNames bool
	// DataProtection is the least protection to accept from a DataNode, or 0 if DataNodes do not use SASL.
	DataProtection rpc.Protection
	// KeyProvider is the URI of the key server, for a NameNode that does not tell it.
	KeyProvider string
	KMS         *kms.Client
	// Web serves what the native client cannot. If it is nil, NoWeb says why.
	Web   *webhdfs.Store
	NoWeb error
	Write WriteConfig
}

// A Store is a folder of a cluster.
type Store struct {
	config    Config
	root      hadoop.Root
	namenode  *rpc.Client
	datanodes *datanode.Client
	transfers *ranges.Pool
	settings  atomic.Pointer[datanode.Settings] // nil until currentSettings has asked
	router    bool                              // the server is a Router
	walker    walker
	unsynced  unsyncedFiles
}

// New returns a store once a NameNode has answered. It fails promptly if none is there.
// It takes over the clients in config, and closes them on failure too.
func New(ctx context.Context, config Config) (*Store, error) {
	s := &Store{
		config:   config,
		root:     hadoop.Root(config.Root),
		namenode: rpc.New(config.Config),
		datanodes: datanode.New(datanode.Config{
			User: config.User, Policy: config.Policy, UseHostNames: config.UseHostNames, Protection: config.DataProtection,
		}),
		transfers: ranges.NewPool(config.Policy),
	}
	s.walker.store = s
	err := s.namenode.Probe(ctx, "getFileInfo", wire.GetFileInfoRequest{Src: "/"}, nil)
	if err == nil || errors.Is(err, syscall.ENOENT) { // A Router need not have a subcluster for "/".
		s.router, err = s.isRouter(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Identity implements store.Store.
func (s *Store) Identity() store.Identity {
	return hadoop.Identity(s.config.ShortName, s.config.NameNodes)
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (store.Info, error) {
	return hadoop.Lookup(s.root, "stat", name, func(full string) (store.Info, error) {
		return hadoop.Stat(ctx, full, func(ctx context.Context, full string) (store.Info, error) {
			status, err := s.status(ctx, full)
			if err != nil {
				return store.Info{}, err
			}
			return s.describe(full, status), nil
		})
	})
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, name string) ([]store.Info, error) {
	return hadoop.Lookup(s.root, "list", name, func(full string) (infos []store.Info, err error) {
		for after, more := "", true; more; {
			page, err := s.listPage(ctx, full, after, false)
			if err != nil {
				return nil, err
			}
			for i := range page.PartialListing {
				status := &page.PartialListing[i]
				if after = status.Path; after == "" {
					return nil, syscall.ENOTDIR // The listing of a file is the file itself, without a name.
				}
				if status.Symlink == nil {
					infos = append(infos, s.describe(path.Join(full, after), status))
				}
			}
			more = page.RemainingEntries > 0 && len(page.PartialListing) > 0
		}
		return hadoop.Sorted(infos), nil
	})
}

// Usage implements store.Store.
func (s *Store) Usage(ctx context.Context) (store.Usage, error) {
	var stats wire.GetFSStatsResponse
	err := s.namenode.Call(ctx, "getFsStats", nil, &stats)
	return store.Usage{Capacity: stats.Capacity, Used: stats.Used, Free: stats.Remaining}, err
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.walker.close()
	s.transfers.Close()
	s.datanodes.Close()
	s.namenode.Close()
	s.config.KMS.Close()
	if s.config.Web != nil {
		return s.config.Web.Close()
	}
	return nil
}
