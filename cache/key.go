package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A Key is a digest of everything that a value depends on: the source's identity, the view and the
// encoder's version. So a key cannot go stale, and a changed source is simply another key.
type Key [sha256.Size]byte

// With derives a key from k and more parts, which are strings, numbers, keys or structs of them.
func (k Key) With(parts ...any) Key {
	text := k[:]
	for _, part := range parts {
		if key, ok := part.(Key); ok {
			text = append(text, key[:]...)
		} else {
			text = fmt.Appendf(text, "%#v,", part)
		}
	}
	return sha256.Sum256(text)
}

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// A Class tells where a value may be kept.
type Class uint8

const (
	// Volatile values never reach the disk.
	Volatile Class = iota
	// Data is decoded bytes.
	Data
	// Index values are small and slow to rebuild. They have their own share of the disk, so Data cannot push them out.
	Index
)
