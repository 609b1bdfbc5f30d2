package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"syscall"
	"time"
)

// TempPrefix starts the name of a file that is on its way to another name. Hadoop's readers skip such names.
const TempPrefix = ".tuskfs-"

// MaxName is the most bytes in a file's name.
const MaxName = 255

// ErrCannotReplace means that two files may lie in different subclusters, so that one cannot be renamed over the other.
var ErrCannotReplace = fmt.Errorf("the file cannot be replaced in one step: %w", syscall.EXDEV)

// A Writable is a Store that can be changed.
//
// Its methods take content as an io.ReaderAt, so that they can send any part again after a fault.
// Offsets are those of the file. A read may wait for its bytes, and io.EOF ends the file. See also WantsSync.
type Writable interface {
	Store
	// Create makes an empty file at a free path.
	Create(ctx context.Context, path string, perm Perm) (Upload, error)
	// CreateLike is Create for a file with the mode, group, ACL, replication and block size of the one at model.
	// It has the model's owner too, if the user may give files away.
	CreateLike(ctx context.Context, path, model string) (Upload, error)
	// Append adds the content from a.Size on. It fails with ErrChanged unless the file has that ID and Size,
	// and with errors.ErrUnsupported if the file can only be replaced. After any other failure, call Revert.
	Append(ctx context.Context, path string, a Addition, content io.ReaderAt) error
	// Revert takes back an append that was begun and never finished. It leaves any other file alone, and also one that
	// another client has appended to since. That can go unnoticed if the append's content is lost, and nil.
	Revert(ctx context.Context, path string, a Addition, content io.ReaderAt) error
	// Sync forces to disk what this store has written to a file. It counts as an append of nothing, and fails in the
	// same ways: after errors.ErrUnsupported, only a new file whose content wants a sync can have the bytes on disk.
	Sync(ctx context.Context, path string, a Addition) error
	// CheckName fails if no file can have the path, whatever is in the store.
	CheckName(path string) error
	// CheckWrite fails unless the user may change a file's bytes or a folder's entries.
	CheckWrite(ctx context.Context, path string) error
	// Mkdir makes one folder. On HDFS it also succeeds if the folder is there.
	Mkdir(ctx context.Context, path string, perm Perm) error
	// Umask returns the bits that the store's configuration denies to users' new files. The caller adds it to a Perm.
	Umask() fs.FileMode
	// Rename moves a file or folder atomically. With replace, it may replace a file or an empty folder.
	// It fails with ErrCannotReplace, and changes nothing, if the file at the target has to be moved away first.
	Rename(ctx context.Context, from, to string, replace bool) error
	// Remove deletes a file or an empty folder for good.
	Remove(ctx context.Context, path string) error
	// Trash deletes a file as `hadoop fs -rm` does: into the trash, if the store keeps one.
	Trash(ctx context.Context, path string) error
	// Change sets attributes.
	Change(ctx context.Context, path string, c Change) error
}

// A Perm gives the permissions of a new file or folder.
// As in POSIX and in HDFS, the default ACL of its folder, if there is one, limits Mode instead of Umask.
type Perm struct{ Mode, Umask fs.FileMode }

// Masked returns the mode in a folder that has no default ACL.
func (p Perm) Masked() fs.FileMode { return p.Mode &^ p.Umask }

// WantsSync reports whether content is to be forced to disk before the call that writes it returns. Content says so
// by a method of the same name, whose answer may become true during the call. Sync covers what was written before.
func WantsSync(content io.ReaderAt) bool {
	c, ok := content.(interface{ WantsSync() bool })
	return ok && c.WantsSync()
}

// An Upload is a new file that has yet to get its bytes. It is not safe for concurrent use.
type Upload interface {
	// Info describes the file as it was created. Send may give it another ID.
	Info() Info
	// Send writes the whole content, once. The file may have been renamed, and is now at path.
	Send(ctx context.Context, path string, content io.ReaderAt) error
	// Close ends the upload, sent or not. It does not remove the file.
	Close()
}

// An Addition names one append, also to a later process.
type Addition struct {
	// ID and Size are the file's before the append.
	ID   uint64
	Size int64
	// Name is one that no other append has.
	Name string
}

// A Change sets the attributes that are not zero.
type Change struct {
	Mode                *fs.FileMode
	Owner, Group        string
	ModTime, AccessTime time.Time
}

// HasTimes tells whether c sets either time.
func (c Change) HasTimes() bool { return !c.ModTime.IsZero() || !c.AccessTime.IsZero() }

// Bits is the inverse of Mode.
func Bits(mode fs.FileMode) uint32 {
	if mode&fs.ModeSticky != 0 {
		return uint32(mode.Perm()) | syscall.S_ISVTX
	}
	return uint32(mode.Perm())
}

// Put makes or replaces a file, and nobody sees a part of it. It is its owner's alone until it has the attributes in c.
// Behind a Router, a failure can leave no file at all.
func Put(ctx context.Context, s Writable, name string, data []byte, c Change) error {
	temp := path.Join(path.Dir(name), TempPrefix+rand.Text())
	upload, err := s.Create(ctx, temp, Perm{Mode: 0o600})
	if err != nil {
		return err
	}
	defer upload.Close()
	if err = upload.Send(ctx, temp, bytes.NewReader(data)); err == nil {
		err = s.Change(ctx, temp, c)
	}
	if err == nil {
		err = s.Rename(ctx, temp, name, true)
	}
	if errors.Is(err, ErrCannotReplace) {
		if err = s.Remove(ctx, name); err == nil {
			err = s.Rename(ctx, temp, name, false)
		}
	}
	if err != nil && !errors.Is(err, ErrUnavailable) {
		_ = s.Remove(context.WithoutCancel(ctx), temp) // The first error is the one to tell.
	}
	return err
}
