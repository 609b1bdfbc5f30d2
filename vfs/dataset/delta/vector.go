package delta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/google/uuid"

	"tuskfs/vfs/dataset/table"
)

// A vector says where a deletion vector is.
type vector struct {
	// Storage tells what PathOrBytes holds: a folder and a UUID (u), a URL (p), or the vector itself (i).
	Storage     string `json:"storageType"`
	PathOrBytes string `json:"pathOrInlineDv"`
	Offset      int64  `json:"offset"`
	Size        int64  `json:"sizeInBytes"`
	Rows        int64  `json:"cardinality"`
}

func (v *vector) deletes(ctx context.Context, folder *table.Folder) (*table.Deletes, error) {
	var name string
	var err error
	switch v.Storage {
	case "i":
		return &table.Deletes{Load: v.loadInline}, nil
	case "u":
		name, err = vectorFile(v.PathOrBytes)
	case "p":
		name, err = locate(ctx, folder, v.PathOrBytes, table.AnySize)
	default:
		err = table.Lacking("a deletion vector of storage type %.10q", v.Storage)
	}
	return table.StoredVector(name, v.Offset, v.Size, v.Rows), err
}

func (v *vector) loadInline(context.Context, *table.Folder) (table.Marker, error) {
	data, err := decodeZ85(v.PathOrBytes)
	if err != nil || v.Size < 0 || v.Size > int64(len(data)) {
		return nil, errors.New("its deletion vector in the log is damaged")
	}
	positions, err := table.ParseVector(data[:v.Size], v.Rows)
	return table.MarkAll(positions), err
}

func vectorFile(folderAndID string) (string, error) {
	const idLength = 20
	cut := max(len(folderAndID)-idLength, 0)
	id, err := decodeZ85(folderAndID[cut:])
	if err != nil || len(id) != len(uuid.UUID{}) {
		return "", fmt.Errorf("%.80q does not name a deletion vector", folderAndID)
	}
	return table.Below(path.Join(folderAndID[:cut], "deletion_vector_"+uuid.UUID(id).String()+".bin"))
}

// decodeZ85 reads ZeroMQ's base 85, whose digits differ from those of package ascii85.
func decodeZ85(text string) ([]byte, error) {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	malformed := errors.New("not Z85")
	var data []byte
	for ; len(text) >= 5; text = text[5:] {
		word := 0
		for _, c := range []byte(text[:5]) {
			digit := strings.IndexByte(digits, c)
			if word = word*len(digits) + digit; digit < 0 || word > math.MaxUint32 {
				return nil, malformed
			}
		}
		data = binary.BigEndian.AppendUint32(data, uint32(word))
	}
	if text != "" {
		return nil, malformed
	}
	return data, nil
}
