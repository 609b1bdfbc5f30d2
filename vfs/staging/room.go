package staging

import (
	"errors"
	"syscall"
)

// A roomMaker is Options.MakeRoom.
type roomMaker func() bool

// retry repeats a write to the local disk for as long as the disk is full and room can be made.
func (makeRoom roomMaker) retry(write func() error) error {
	err := write()
	for more := makeRoom != nil; more && isFull(err); err = write() {
		more = makeRoom() // Even if this finds nothing, another process may just have made room.
	}
	return err
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
