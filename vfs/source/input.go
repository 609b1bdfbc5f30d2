package source

import (
	"context"
	"io"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/vfs/readahead"
)

// blockSize is the unit in which a source's own bytes are cached. A file within it is fetched in one read.
const blockSize = 256 << 10

// Input gives a decoder the stored bytes, read under ctx. Only a small file's are cached.
func (s *Source) Input(ctx context.Context) format.Source { return input{ctx, s} }

type input struct {
	ctx    context.Context
	source *Source
}

func (in input) Size() (int64, error) { return in.source.Size, nil }

func (in input) ReadAt(p []byte, off int64) (int, error) {
	s := in.source
	if s.Size > blockSize {
		return s.ReadAt(in.ctx, p, off)
	}
	rest, err := s.Cached(in.ctx, s, off)
	if err == nil && len(rest) < len(p) {
		err = io.EOF
	}
	return copy(p, rest), err
}

// RereadInput is Input for a few records that are scanned twice. It caches each read, so that they are fetched once.
func (s *Source) RereadInput(ctx context.Context) format.Source { return rereadInput{input{ctx, s}} }

type rereadInput struct{ input }

func (in rereadInput) ReadAt(p []byte, off int64) (int, error) {
	s := in.source
	data, err := s.opener.Cache.Load(in.ctx, s.bytesKey().With(off, len(p)), cache.Volatile, func() ([]byte, error) {
		return format.ReadUpTo(nil, in.input, off, len(p))
	})
	if err == nil && len(data) < len(p) {
		err = io.EOF
	}
	return copy(p, data), err
}

// Cached returns some of the stored bytes from off on, out of the cache or else read through from.
func (s *Source) Cached(ctx context.Context, from readahead.File, off int64) ([]byte, error) {
	if off >= s.Size {
		return nil, io.EOF
	}
	start := off - off%blockSize
	block, err := s.opener.Cache.Load(ctx, s.bytesKey().With(start), cache.Volatile, func() ([]byte, error) {
		block := make([]byte, min(blockSize, s.Size-start))
		if n, err := from.ReadAt(ctx, block, start); n < len(block) {
			return nil, err
		}
		return block, nil
	})
	if err != nil {
		return nil, err
	}
	return block[off-start:], nil
}
