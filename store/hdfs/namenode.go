package hdfs

// Calls to the NameNode that both reading and writing use.

import (
	"context"
	"io/fs"
	"math"
	"path"
	"syscall"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/wire"
)

// call makes a call whose response says nothing.
func (s *Store) call(ctx context.Context, method string, request any) error {
	return s.namenode.Call(ctx, method, request, nil)
}

// ask makes a call whose response says yes or no.
func (s *Store) ask(ctx context.Context, method string, request any) (bool, error) {
	var response wire.Result
	err := s.namenode.Call(ctx, method, request, &response)
	return response.Result, err
}

// found turns the empty response, by which the NameNode says that a path does not exist, into an error.
func found[T any](result *T, err error) (*T, error) {
	if err == nil && result == nil {
		return nil, syscall.ENOENT
	}
	return result, err
}

func (s *Store) status(ctx context.Context, full string) (*wire.HDFSFileStatus, error) {
	var response wire.GetFileInfoResponse
	err := s.namenode.Call(ctx, "getFileInfo", wire.GetFileInfoRequest{Src: full}, &response)
	return found(response.FS, err)
}

func (s *Store) listPage(ctx context.Context, full, after string, withBlocks bool) (*wire.DirectoryListing, error) {
	var response wire.GetListingResponse
	request := wire.GetListingRequest{Src: full, StartAfter: after, NeedLocation: withBlocks}
	err := s.namenode.Call(ctx, "getListing", request, &response)
	return found(response.DirList, err)
}

// wholeFile is the length to give blocks for all of them.
const wholeFile = math.MaxInt64

// blocks returns the blocks that hold a file's first bytes, and fails unless the user may read it.
func (s *Store) blocks(ctx context.Context, full string, length int64) (*wire.LocatedBlocks, error) {
	var response wire.GetBlockLocationsResponse
	err := s.namenode.Call(ctx, "getBlockLocations", wire.GetBlockLocationsRequest{Src: full, Length: length}, &response)
	return found(response.Locations, err)
}

// oldFlagsShift finds a status's flags under Hadoop 2, which keeps them in the permission's high bits.
const oldFlagsShift = 12

func (s *Store) describe(full string, status *wire.HDFSFileStatus) store.Info {
	flags := status.Flags | status.Permission.Perm>>oldFlagsShift
	info := store.Info{
		Name:        path.Base(full),
		ID:          hadoop.ID(full, status.FileID),
		Size:        status.Length,
		Mode:        store.Mode(status.Permission.Perm),
		Owner:       status.Owner,
		Group:       status.Group,
		ModTime:     time.UnixMilli(status.ModificationTime),
		AccessTime:  time.UnixMilli(status.AccessTime),
		BlockSize:   status.BlockSize,
		Replication: status.BlockReplication,
		HasACL:      flags&wire.FlagACL != 0,
		Encrypted:   flags&wire.FlagEncrypted != 0 || status.FileEncryptionInfo != nil,
	}
	if status.FileType == wire.TypeDir {
		info.Mode |= fs.ModeDir
	}
	switch {
	case !s.router || full == string(s.root):
	case info.Mode.IsDir():
		// A folder has an id in each of its subclusters, and a mount point has none in a listing.
		info.ID = hadoop.DeriveID(0, full)
	default:
		// Each subcluster numbers its own files, and a status does not tell which it is from.
		info.Scope = hadoop.DeriveID(0, full) >> 1
	}
	return info
}
