package staging

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// copySize is how much is fetched or zeroed at a time.
const copySize = 1 << 20

// A spool is a local file that holds a draft's bytes at their own offsets.
type spool struct {
	file *os.File
	room roomMaker
	// key is set for a file of an encryption zone. It is never written down.
	key cipher.Block
}

// A spoolError is a failure of the local disk.
type spoolError struct{ error }

func (e spoolError) Error() string { return "the local spool failed: " + e.error.Error() }
func (e spoolError) Unwrap() error { return e.error }

func newSpool(dir string, room roomMaker, encrypted bool) (s *spool, err error) {
	s = &spool{room: room}
	if encrypted {
		secret := make([]byte, 32)
		_, _ = rand.Read(secret) // Never fails.
		if s.key, err = aes.NewCipher(secret); err != nil {
			return nil, err
		}
	}
	return s, room.retry(func() (err error) {
		s.file, err = os.CreateTemp(dir, spoolPattern)
		return err
	})
}

// crypt encrypts or decrypts the bytes that belong at off.
func (s *spool) crypt(dst, src []byte, off int64) {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(off/aes.BlockSize))
	ctr := cipher.NewCTR(s.key, counter[:])
	ctr.XORKeyStream(skipped[:], skipped[:off%aes.BlockSize])
	ctr.XORKeyStream(dst, src)
}

// ReadAt reads bytes that must be there. It never gives io.EOF, so a spool that was cut short cannot pass for whole.
func (s *spool) ReadAt(p []byte, off int64) (int, error) {
	_, err := s.file.ReadAt(p, off)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return 0, spoolError{err}
	}
	if s.key != nil {
		s.crypt(p, p, off)
	}
	return len(p), nil
}

// first returns a reader of the first size bytes.
func (s *spool) first(size int64) io.ReaderAt { return io.NewSectionReader(s, 0, size) }

func (s *spool) writeAt(p []byte, off int64) error {
	if s.key != nil {
		plain := p
		p = make([]byte, len(plain))
		s.crypt(p, plain, off)
	}
	if err := s.room.retry(func() error {
		_, err := s.file.WriteAt(p, off)
		return err
	}); err != nil {
		return spoolError{err}
	}
	return nil
}

// resize changes the length of the draft. What it adds reads as zeros.
func (s *spool) resize(from, to int64) error {
	if err := s.file.Truncate(to); err != nil {
		return spoolError{err}
	}
	if s.key == nil || to <= from {
		return nil
	}
	zeros := make([]byte, min(copySize, to-from))
	for off := from; off < to; off += copySize {
		if err := s.writeAt(zeros[:min(copySize, to-off)], off); err != nil {
			return err
		}
	}
	return nil
}

// keep moves the file to where nothing clears it, under a name that ends like base, and returns its path.
func (s *spool) keep(base string) (string, error) {
	const longestBase = 200
	dir := filepath.Join(filepath.Dir(filepath.Dir(s.file.Name())), keptFolder)
	if err := s.room.retry(func() error { return os.MkdirAll(dir, 0o700) }); err != nil {
		return "", err
	}
	kept := filepath.Join(dir, rand.Text()[:8]+"-"+base[max(len(base)-longestBase, 0):])
	return kept, os.Rename(s.file.Name(), kept)
}

// close deletes the file, unless it was kept. The next mount deletes one that this could not.
func (s *spool) close() {
	_ = os.Remove(s.file.Name())
	_ = s.file.Close()
}
