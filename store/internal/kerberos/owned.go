package kerberos

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxCache bounds what is read of another user's ticket cache.
const maxCache = 16 << 20

// NewOf logs in from another local user's ticket cache. name is that user's KRB5CCNAME, or "" for the default.
func NewOf(ctx context.Context, uid uint32, name string, log *slog.Logger) (*Login, error) {
	l, configText, err := newLogin(log)
	if err != nil {
		return nil, err
	}
	read := func(path string) ([]byte, error) { return readOwned(path, uid) }
	if l.file, err = findCache(configText, name, int(uid), read); err != nil {
		return nil, err
	}
	return l.start(ctx)
}

// readOwned reads an ordinary file that belongs to a user. The user has chosen the path, so nothing else is opened,
// and the error does not tell what is there.
func readOwned(path string, uid uint32) ([]byte, error) {
	refusal := fmt.Errorf("there is no readable file %s that belongs to uid %d", path, uid)
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, refusal
	}
	defer unix.Close(fd) //nolint:errcheck // nothing was written
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Uid != uid || stat.Size == 0 {
		return nil, refusal
	}
	file, err := os.Open("/proc/self/fd/" + strconv.Itoa(fd))
	if err != nil {
		return nil, refusal
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxCache))
}

// StillHeld fails unless the ticket cache has a valid ticket for the Login's principal at this moment.
func (l *Login) StillHeld() error {
	t, err := l.file.fetch()
	switch {
	case err != nil:
		return err
	case ownerOf(t) != l.principal:
		return fmt.Errorf("the Kerberos ticket is no longer for %s", l.principal)
	case !valid(t):
		return syscall.EKEYEXPIRED
	}
	return nil
}
