// Package store defines where bytes live. Its subpackages implement Store for HDFS, WebHDFS and local folders.
//
// Paths are absolute, slash-separated and clean, and "/" is the folder that the store was opened at.
// Every method is safe for concurrent use and returns promptly once its context ends.
package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"
)

// Errors wrap one of these, a syscall.Errno, or the context's error. Only a definite answer from the
// store matches fs.ErrNotExist or fs.ErrPermission: an outage never does.
var (
	// ErrChanged means that an open file was replaced, truncated or deleted.
	ErrChanged = errors.New("the file changed while it was open")
	// ErrUnavailable means that the store did not answer before the timeout.
	ErrUnavailable = errors.New("no answer")
)

// A Store is a tree of files.
type Store interface {
	// Identity names the cluster and the user. With an Info's Version it identifies a file's bytes.
	Identity() Identity
	// Stat describes a file or folder.
	Stat(ctx context.Context, path string) (Info, error)
	// List describes a folder's entries, sorted by name.
	List(ctx context.Context, path string) ([]Info, error)
	// Open opens the file that is at path now, and fails unless the user may read it.
	Open(ctx context.Context, path string) (File, error)
	// ACL tells who may use a file or folder. One without an ACL of its own has that of its mode.
	ACL(ctx context.Context, path string) (ACL, error)
	// Quotas reports a folder's quotas. For one that has none, HDFS may count all that is below it.
	Quotas(ctx context.Context, path string) (Quotas, error)
	// Usage reports the store's capacity.
	Usage(ctx context.Context) (Usage, error)
	Close() error
}

// A Checker is a Store that can tell what its user may do.
type Checker interface {
	// CheckAccess fails unless the user has some rights, which are the three bits of a mode, to a file or folder.
	CheckAccess(ctx context.Context, path string, rights uint8) error
}

// An Identity tells whose view of which files a store gives.
type Identity struct {
	// Cluster is the same for every user and root folder of one cluster.
	Cluster string
	// User is spelled as Info.Owner is: for a Kerberos principal, its short name.
	User string
}

// A File is one version of a file. It gives that version's bytes or an error, never another's.
type File interface {
	// Info describes the version. Its Size includes all that a writer has flushed, which Stat's may not.
	Info() Info
	// ReadAt follows io.ReaderAt, and returns io.EOF only at Info().Size.
	// A read that starts where another ended is cheap. The caller does any reading ahead.
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
	// ContinuedBy reports whether newer, which was opened later, is this version with more bytes appended.
	// It compares the bytes at this version's end, and reports false if it cannot read them.
	ContinuedBy(ctx context.Context, newer File) bool
	// Blocks tells where the bytes are kept, or fails with errors.ErrUnsupported.
	Blocks(ctx context.Context) ([]Block, error)
	// Close may overtake reads, which then give the version's bytes or fail.
	Close() error
}

// Info describes a file or folder.
type Info struct {
	Name string
	// ID is unique in the store, stays through renames and appends, and is below 1<<63.
	// A file in a snapshot has an ID of its own.
	// Behind a Router, a folder's changes with its path, and a file's is unique only together with its Scope.
	ID uint64
	// Scope is 0 except behind a Router, where it depends on the file's path.
	Scope        uint64
	Size         int64
	Mode         fs.FileMode // permission bits, ModeSticky and ModeDir
	Owner, Group string
	ModTime      time.Time
	AccessTime   time.Time
	// ChangeTime is set by a store in which bytes can change while ID, Size and ModTime stay, as after `cp -p`.
	ChangeTime  time.Time
	BlockSize   int64
	Replication int
	// HasACL means that Mode does not tell the whole of who may read.
	HasACL bool
	// ACLSource tells where to ask for that ACL. Only At sets it.
	ACLSource ACLSource
	// Encrypted marks an encryption zone, whose contents must not reach a local disk.
	Encrypted bool
	// Growing marks a file that a writer still has open. Only File.Info sets it.
	Growing bool
}

// An ACLSource is a file or folder that has an ACL.
type ACLSource struct {
	Path string
	ID   uint64
}

// At returns the Info with its ACLSource, given the path at which it was found.
func (i Info) At(path string) Info {
	if i.HasACL {
		i.ACLSource = ACLSource{path, i.ID}
	}
	return i
}

// Inode returns a number that no other file in the store has.
func (i Info) Inode() uint64 { return i.ID ^ i.Scope }

// A Version identifies a file's bytes within a store. A path cannot, because paths get reused.
type Version struct {
	ID      uint64
	Size    int64
	ModTime int64 // nanoseconds since 1970; the ChangeTime, if there is one
}

// Version returns the version that i describes.
func (i Info) Version() Version {
	return Version{ID: i.Inode(), Size: i.Size, ModTime: cmp.Or(i.ChangeTime, i.ModTime).UnixNano()}
}

// A Block is a range of a file and the hosts that keep it.
type Block struct {
	Offset int64    `json:"offset"`
	Length int64    `json:"length"`
	Hosts  []string `json:"hosts"`
}

// Usage is a store's capacity in bytes.
type Usage struct {
	Capacity, Used, Free uint64
}
