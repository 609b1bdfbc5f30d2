// Package hdfs implements store.Store on HDFS's native protocols.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/kms"
	"tuskfs/store/internal/pool"
	"tuskfs/store/internal/ranges"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/rpc"
	"tuskfs/store/webhdfs"
)

// Config describes a cluster and how to talk to it.
type Config struct {
	rpc.Config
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
	config   Config
	root     hadoop.Root
	namenode *rpc.Client
	streams  *ranges.Pool
	idle     *pool.Pool[string, *datanodeConn]
	blamed   sync.Map // the DatanodeInfoProtos of those that failed a write, by address
	settings atomic.Pointer[settings]
	router   atomic.Pointer[bool] // nil until isRouter has asked
	walker   walker
	// failures are those of DataNodes, and ipcFailures those of the port that tells the length of a growing block.
	failures, ipcFailures retry.Failures
}

// New returns a store once a NameNode has answered. It fails promptly if none is there.
// It takes over the clients in config, and closes them on failure too.
func New(ctx context.Context, config Config) (*Store, error) {
	s := &Store{
		config:   config,
		root:     hadoop.Root(config.Root),
		namenode: rpc.New(config.Config),
		streams:  ranges.NewPool(config.Policy),
		idle:     pool.New[string, *datanodeConn](idleDataNodeConns, keepAlive),
	}
	s.walker.store = s
	if _, err := s.namenode.Probe(ctx, "getFileInfo", pathRequest("/")); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Identity implements store.Store.
func (s *Store) Identity() store.Identity {
	return hadoop.Identity(s.config.User, s.config.NameNodes)
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (store.Info, error) {
	return hadoop.Lookup(s.root, "stat", name, func(full string) (store.Info, error) {
		return hadoop.Stat(ctx, full, func(ctx context.Context, full string) (store.Info, error) {
			status, err := s.status(ctx, full)
			return describe(full, status), err
		})
	})
}

// Field numbers of GetListingRequestProto and DirectoryListingProto. In every request that this package makes
// the first field is the path, and in every reply the first field is the result.
const (
	requestPath, replyResult         = 1, 1
	listStartAfter, listNeedLocation = 2, 3
	listingEntries, listingRemaining = 1, 2
)

// List implements store.Store.
func (s *Store) List(ctx context.Context, name string) ([]store.Info, error) {
	return hadoop.Lookup(s.root, "list", name, func(full string) (infos []store.Info, err error) {
		for after, more := "", true; more; {
			page, err := s.listPage(ctx, full, after, false)
			if err != nil {
				return nil, err
			}
			for entry := range page.All(listingEntries) {
				status, err := parseStatus(entry)
				if err != nil {
					return nil, err
				}
				if after = string(status.GetPath()); after == "" {
					return nil, syscall.ENOTDIR // The listing of a file is the file itself, without a name.
				}
				if status.Symlink == nil {
					infos = append(infos, describe(full+"/"+after, status))
				}
			}
			more = page.Uint(listingRemaining) > 0 && page.Bytes(listingEntries) != nil
		}
		return hadoop.Sorted(infos), nil
	})
}

func (s *Store) listPage(ctx context.Context, full, after string, withBlocks bool) (rpc.Message, error) {
	request := pathRequest(full).WithString(listStartAfter, after).WithBool(listNeedLocation, withBlocks)
	return s.find(ctx, "getListing", request)
}

// Usage implements store.Store.
func (s *Store) Usage(ctx context.Context) (store.Usage, error) {
	const capacity, used, remaining = 1, 2, 3 // GetFsStatsResponseProto
	reply, err := s.namenode.Call(ctx, "getFsStats", nil)
	return store.Usage{Capacity: reply.Uint(capacity), Used: reply.Uint(used), Free: reply.Uint(remaining)}, err
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.walker.close()
	s.streams.Close()
	s.idle.Close()
	s.namenode.Close()
	s.config.KMS.Close()
	if s.config.Web != nil {
		return s.config.Web.Close()
	}
	return nil
}

func pathRequest(full string) rpc.Message { return rpc.Message(nil).WithString(requestPath, full) }

// find makes a call whose empty reply means that the path does not exist.
func (s *Store) find(ctx context.Context, method string, request rpc.Message) (rpc.Message, error) {
	reply, err := s.namenode.Call(ctx, method, request)
	switch result := reply.Bytes(replyResult); {
	case err != nil:
		return nil, err
	case len(reply) == 0:
		return nil, syscall.ENOENT
	case result == nil:
		return nil, fmt.Errorf("the NameNode's reply to %s is damaged", method)
	default:
		return result, nil
	}
}

func (s *Store) status(ctx context.Context, full string) (*gohdfs.FileStatus, error) {
	result, err := s.find(ctx, "getFileInfo", pathRequest(full))
	if err != nil {
		return nil, err
	}
	return parseStatus(result)
}

func parseStatus(m rpc.Message) (*gohdfs.FileStatus, error) {
	status := new(gohdfs.FileStatus)
	if err := proto.Unmarshal(m, status); err != nil {
		return nil, fmt.Errorf("the NameNode sent a damaged file status: %w", err)
	}
	return status, nil
}

// Values of HdfsFileStatusProto. Hadoop 2 has no flags, and keeps them in the permission's high bits.
const (
	typeDir, typeFile      = 1, 2
	flagACL, flagEncrypted = 1, 2
	oldFlagsShift          = 12
)

func describe(full string, status *gohdfs.FileStatus) store.Info {
	perm := status.GetPermission().GetPerm()
	flags := status.GetFlags() | perm>>oldFlagsShift
	info := store.Info{
		Name:        path.Base(full),
		ID:          hadoop.ID(full, status.GetFileId()),
		Size:        int64(status.GetLength()),
		Mode:        store.Mode(perm),
		Owner:       status.GetOwner(),
		Group:       status.GetGroup(),
		ModTime:     time.UnixMilli(int64(status.GetModificationTime())),
		AccessTime:  time.UnixMilli(int64(status.GetAccessTime())),
		BlockSize:   int64(status.GetBlocksize()),
		Replication: int(status.GetBlockReplication()),
		HasACL:      flags&flagACL != 0,
		Encrypted:   flags&flagEncrypted != 0 || status.GetFileEncryptionInfo() != nil,
	}
	if status.GetFileType() == typeDir {
		info.Mode |= fs.ModeDir
	}
	return info
}
