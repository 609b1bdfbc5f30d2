// Package envelope encrypts a shared index so that only someone who can read its source can open it.
//
// Permissions on an entry cannot follow a later chmod of the source. So the key is made from samples of the source's
// bytes, which the store gives only to those who may read it now.
package envelope

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"tuskfs/store"
	"tuskfs/vfs/inorder"
)

const (
	// samples are spread evenly from a source's first byte to its last.
	samples    = 5
	sampleSize = 4 << 10
	// padding rounds an entry's length up, since that can be seen without opening it.
	padding = 1 << 10
)

// A Secret is known to those who have read one version of a file.
type Secret [sha256.Size]byte

// SecretOf reads the samples of a file, or all of a small one.
func SecretOf(ctx context.Context, file store.File) (Secret, error) {
	size := file.Info().Size
	count, length := samples, int64(sampleSize)
	if size <= samples*sampleSize {
		count, length = 1, size
	}
	all, err := inorder.Collect(inorder.Files(ctx, count, func(ctx context.Context, i int) ([]byte, error) {
		sample := make([]byte, length)
		if n, err := file.ReadAt(ctx, sample, (size-length)*int64(i)/(samples-1)); n < len(sample) {
			return nil, err
		}
		return sample, nil
	}))
	return sha256.Sum256(slices.Concat(all...)), err
}

func (s Secret) derive(purpose string, from ...[]byte) []byte {
	mac := hmac.New(sha256.New, s[:])
	for _, part := range append([][]byte{[]byte(purpose)}, from...) {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// Name returns the file name of the entry with a key. It does not show which source or view that is.
func (s Secret) Name(key []byte) string { return hex.EncodeToString(s.derive("name", key)) }

func (s Secret) cipher(name string) cipher.AEAD {
	block, _ := aes.NewCipher(s.derive("cipher", []byte(name))) // fails only for a key of another length
	aead, _ := cipher.NewGCM(block)                             // fails only for another cipher
	return aead
}

// Seal returns the contents of the entry with a name. Equal values give equal entries.
func (s Secret) Seal(name string, value []byte) []byte {
	plain := append(binary.AppendUvarint(nil, uint64(len(value))), value...)
	plain = append(plain, make([]byte, padding-len(plain)%padding)...)
	aead := s.cipher(name)
	nonce := s.derive("nonce", []byte(name), plain)[:aead.NonceSize()]
	return aead.Seal(slices.Clone(nonce), nonce, plain, nil)
}

// Open returns the value that Seal was given, or nil if the entry is cut, changed, renamed or another source's.
func (s Secret) Open(name string, entry []byte) []byte {
	aead := s.cipher(name)
	if len(entry) < aead.NonceSize() {
		return nil
	}
	plain, err := aead.Open(nil, entry[:aead.NonceSize()], entry[aead.NonceSize():], nil)
	length, width := binary.Uvarint(plain)
	if err != nil || width <= 0 || length > uint64(len(plain)-width) {
		return nil
	}
	return plain[width:][:length]
}
