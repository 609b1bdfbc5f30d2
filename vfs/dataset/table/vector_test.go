package table

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

func FuzzVector(f *testing.F) {
	positions := roaring64.BitmapOf(1, 5, 1<<16, 1<<33)
	positions.AddRange(1<<20, 1<<20+500)
	positions.RunOptimize()
	seed := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, portableMagic))
	if _, err := positions.WriteTo(seed); err != nil {
		f.Fatal(err)
	}
	if got, err := ParseVector(seed.Bytes(), 504); err != nil || !got.Equals(positions) {
		f.Fatal(got, err)
	}
	f.Add(seed.Bytes(), uint16(504))
	f.Add(append(binary.LittleEndian.AppendUint32(nil, nativeMagic), 0xff, 0xff, 0xff, 0xff), uint16(0))
	f.Fuzz(func(t *testing.T, data []byte, rows uint16) {
		positions, err := ParseVector(data, int64(rows))
		if err != nil {
			return
		}
		// Rows are counted by rank and left out by walking, so the two must agree.
		walked := positions.ToArray()
		for i, position := range walked {
			if rank := positions.Rank(position); rank != uint64(i+1) || len(walked) != int(rows) {
				t.Fatalf("position %d is number %d of %d, and has rank %d of %d", position, i+1, len(walked), rank, rows)
			}
		}
	})
}
