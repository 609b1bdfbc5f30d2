package cache

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Values of minDirect bytes or more use O_DIRECT: copying them through the page cache would be slower, and would evict
// what users read. If the file system or the buffer's alignment rules that out, they use ordinary reads and writes.
const minDirect = 128 << 10

// direct reads or writes the whole blocks of a large buffer, and returns how many bytes that was.
func direct(file *os.File, transfer func([]byte) (int, error), buffer []byte) int {
	if len(buffer) < minDirect {
		return 0
	}
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_DIRECT); err != nil {
		return 0
	}
	n, _ := transfer(buffer[:len(buffer)-len(buffer)%diskBlock])
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, 0) // or else the next transfer fails
	return n
}

func writeValue(file *os.File, value []byte) error {
	_, err := file.Write(value[direct(file, file.Write, value):])
	return err
}

func readEntry(path string) (Value, error) {
	file, err := os.Open(path)
	if err != nil {
		return Value{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Value{}, err
	}
	stored := newValue(int(info.Size()))
	_, err = io.ReadFull(file, stored.Bytes[direct(file, file.Read, stored.Bytes):])
	return stored, err
}
