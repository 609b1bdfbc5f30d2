// Package webhdfs implements store.Store on HDFS's REST interface.
package webhdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/ranges"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/web"
)

// ErrUnprotected refuses WebHDFS as a way round a protected transport.
var ErrUnprotected = errors.New("the cluster protects its traffic but WebHDFS has no TLS; " +
	"pass --webhdfs https://NAMENODE:9871")

// A Store is a folder of a cluster.
type Store struct {
	client    *web.Client
	root      hadoop.Root
	namenodes *retry.Group
	transfers *ranges.Pool
	failures  retry.Failures // of DataNodes, by the address of their web server
	token     sharedToken
}

// New returns the store whose "/" is the folder root. The servers are URLs such as "https://namenode:9871", of which
// one is active. It connects when it is first used.
func New(client *web.Client, servers []string, root string) *Store {
	s := &Store{
		client:    client,
		root:      hadoop.Root(root),
		namenodes: &retry.Group{Policy: client.Policy, Kind: "WebHDFS", Servers: servers},
		transfers: ranges.NewPool(client.Policy),
		token:     sharedToken{asking: make(chan struct{}, 1)},
	}
	s.namenodes.Vet = s.refuseObserver
	return s
}

// refuseObserver fails for a NameNode that says that it is not active. An observer would answer with old news.
func (s *Store) refuseObserver(ctx context.Context, server string) error {
	resp, err := s.client.Do(ctx, web.Request{Method: http.MethodGet, URL: server + "/isActive"})
	if err == nil {
		return resp.Body.Close()
	}
	status, answered := errors.AsType[web.Status](retry.Cause(err))
	switch {
	case status == http.StatusMethodNotAllowed:
		return retry.Transient(fmt.Errorf("%w: it is a standby or an observer", retry.ErrBusy))
	case !answered && retry.Cause(err) != nil:
		return err
	}
	return nil // Old NameNodes and gateways lack the page.
}

// Probe makes first contact. It fails promptly if no server is there.
func (s *Store) Probe(ctx context.Context) error {
	return s.namenodes.Probe(ctx, func(ctx context.Context, server string) error {
		return s.client.Decode(ctx, request(server, http.MethodGet, "GETFILESTATUS", "/", nil), new(struct{}))
	})
}

// UsesTLS reports whether every server is reached over TLS.
func (s *Store) UsesTLS() bool {
	return !slices.ContainsFunc(s.namenodes.Servers, func(u string) bool { return !strings.HasPrefix(u, "https:") })
}

// Identity implements store.Store.
func (s *Store) Identity() store.Identity {
	return hadoop.Identity(s.client.ShortName, s.namenodes.Servers)
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (store.Info, error) {
	return hadoop.Lookup(s.root, "stat", name, func(full string) (store.Info, error) {
		return hadoop.Stat(ctx, full, func(ctx context.Context, full string) (store.Info, error) {
			st, err := s.status(ctx, full)
			return st.describe(full), err
		})
	})
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, name string) ([]store.Info, error) {
	return hadoop.Lookup(s.root, "list", name, func(full string) (infos []store.Info, err error) {
		var reply struct {
			FileStatuses *struct{ FileStatus []status }
		}
		if err := s.get(ctx, "LISTSTATUS", full, &reply); err != nil {
			return nil, err
		} else if reply.FileStatuses == nil {
			return nil, errNoResult
		}
		for _, st := range reply.FileStatuses.FileStatus {
			if st.PathSuffix == "" {
				return nil, syscall.ENOTDIR // The listing of a file is the file itself, without a name.
			}
			if st.Type != "SYMLINK" {
				infos = append(infos, st.describe(full+"/"+st.PathSuffix))
			}
		}
		return hadoop.Sorted(infos), nil
	})
}

// Usage implements store.Store. It reports zeros before Hadoop 3.4, which does not tell.
func (s *Store) Usage(ctx context.Context) (store.Usage, error) {
	var reply struct {
		FsStatus struct{ Capacity, Used, Remaining uint64 }
	}
	err := s.get(ctx, "GETSTATUS", "/", &reply)
	if unknownOp(err) {
		err = nil
	}
	space := reply.FsStatus
	return store.Usage{Capacity: space.Capacity, Used: space.Used, Free: space.Remaining}, err
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.transfers.Close()
	s.cancelToken()
	s.client.Close()
	return nil
}

var errNoResult = errors.New("the reply from WebHDFS lacks its result")

func unknownOp(err error) bool {
	return errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}

func request(server, method, op, full string, params url.Values) web.Request {
	query := url.Values{"op": {op}}
	maps.Copy(query, params)
	return web.Request{Method: method, URL: server + "/webhdfs/v1" + web.EscapePath(full), Query: query}
}

// get runs an operation that the NameNode answers with JSON, and outlasts failovers and restarts.
func (s *Store) get(ctx context.Context, op, full string, result any) error {
	return s.namenodes.Do(ctx, func(ctx context.Context, server string) error {
		return s.client.Decode(ctx, request(server, http.MethodGet, op, full, nil), result)
	})
}

// A status is WebHDFS's FileStatus.
type status struct {
	PathSuffix, Type, Permission, Owner, Group      string
	FileID                                          int64
	Length, BlockSize, ModificationTime, AccessTime int64
	Replication                                     int
	ACLBit, EncBit                                  bool
}

func (s *Store) status(ctx context.Context, full string) (status, error) {
	var reply struct{ FileStatus status }
	if err := s.get(ctx, "GETFILESTATUS", full, &reply); err != nil {
		return status{}, err
	}
	if reply.FileStatus.Type == "" {
		return status{}, fmt.Errorf("%w: FileStatus", errNoResult)
	}
	return reply.FileStatus, nil
}

func (st status) describe(full string) store.Info {
	perm, _ := strconv.ParseUint(st.Permission, 8, 32) // Anything else grants nothing.
	info := store.Info{
		Name:        path.Base(full),
		ID:          hadoop.ID(full, uint64(st.FileID)),
		Size:        st.Length,
		Mode:        store.Mode(uint32(perm)),
		Owner:       st.Owner,
		Group:       st.Group,
		ModTime:     time.UnixMilli(st.ModificationTime),
		AccessTime:  time.UnixMilli(st.AccessTime),
		BlockSize:   st.BlockSize,
		Replication: st.Replication,
		HasACL:      st.ACLBit,
		Encrypted:   st.EncBit,
	}
	if st.Type == "DIRECTORY" {
		info.Mode |= fs.ModeDir
	}
	return info
}
