package parquet

import (
	"hash/crc32"
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/internal/cores"
)

// The size that a page header states is allocated unchecked up to this size, or this ratio to the stored bytes.
const (
	trustedSize  = 4 << 20
	trustedRatio = 32
)

// An inflated page has been checked against its checksum and decompressed, or has failed that.
type inflated struct {
	ref  *pageRef
	body *buffer
	err  error
}

// inflate returns a page's body, with padding behind it. A large column would keep the scan to one core,
// so it decompresses some following pages at the same time, more as the scan goes on.
func (c *chunkReader) inflate(ref *pageRef) (*buffer, error) {
	if c.queued(ref.start) == nil {
		if err := c.inflateFrom(ref); err != nil {
			return nil, err
		}
	}
	next := c.queue[0]
	c.queue = slices.Delete(c.queue, 0, 1)
	c.served++
	return next.body, next.err
}

// queued returns the page at offset if it is waiting, and drops those before it.
func (c *chunkReader) queued(offset int64) *pageRef {
	for len(c.queue) > 0 && c.queue[0].ref.start < offset {
		c.queue = slices.Delete(c.queue, 0, 1)
	}
	if len(c.queue) == 0 || c.queue[0].ref.start > offset {
		return nil
	}
	return c.queue[0].ref
}

// inflateFrom replaces the queue by the given page and some after it.
func (c *chunkReader) inflateFrom(ref *pageRef) error {
	c.queue = c.queue[:0]
	var queue []inflated
	var stored [][]byte
	for room := c.queueRoom; ref != nil; {
		data, err := c.fetch.peek(ref.body, int(ref.CompressedSize))
		if err != nil {
			return err
		}
		queue, data = append(queue, inflated{ref: ref}), data[:ref.CompressedSize]
		if room -= int(ref.UncompressedSize); c.wantsMore(ref, len(queue), room) {
			kept := newBuffer(len(data))
			defer kept.release()
			data = append(kept.data, data...)
			ref, err = c.header(ref.end)
		} else {
			ref = nil
		}
		// A damaged header is reported when the scan reaches that page.
		if stored = append(stored, data); unlessDamage(err) != nil {
			return err
		}
	}
	expand := func(i int) { queue[i].body, queue[i].err = c.expand(queue[i].ref, stored[i]) }
	if err := columnar.Each(len(queue), true, expand); err != nil {
		return err
	}
	if c.queue = queue; queue[len(queue)-1].ref.end >= c.chunk.end() {
		c.fetch.release()
	}
	return nil
}

func (c *chunkReader) wantsMore(last *pageRef, count, room int) bool {
	return room > 0 && count < min(c.served, cores.Count()) && last.end < c.chunk.end() &&
		last.UncompressedSize >= parallelCost && c.chunk.Meta.Codec != spec.Uncompressed
}

func (c *chunkReader) expand(ref *pageRef, stored []byte) (*buffer, error) {
	if ref.CRC.Valid && crc32.ChecksumIEEE(stored) != uint32(ref.CRC.V) {
		return nil, c.damage(format.ErrChecksum, ref.start, "a page fails its CRC-32")
	}
	codec, levels, size := c.chunk.Meta.Codec, ref.storedLevels(), int(ref.UncompressedSize)
	// Before version 3, pyarrow marked its compressed pages as not compressed. Their sizes tell the truth.
	if flag := ref.V2.V.IsCompressed; flag.Valid && !flag.V && len(stored) == size || len(stored) == levels {
		codec = spec.Uncompressed
	}
	body := newBuffer(min(size, max(trustedSize, trustedRatio*len(stored))))
	data, err := decompress(codec, append(body.data, stored[:levels]...), stored[levels:], size-levels)
	if err != nil {
		return nil, c.badPage(ref, err)
	}
	body.data = slices.Grow(data, padding)
	return body, nil
}
