package lazy

import (
	"context"
	"io"

	"tuskfs/cache"
)

// An EndFunc returns the lesser of upTo and where a section ends, looking no further than it must.
// It also returns the error that a reader meets there, which matters only if the end is below upTo.
type EndFunc func(ctx context.Context, upTo int64) (int64, error)

// Section returns c from start to where end says, or to its own end if that is nil. It closes c with itself.
func Section(c Content, start int64, end EndFunc) Content {
	if end == nil {
		end = EndAt(pastAnyEnd)
	}
	return &section{Content: c, start: start, end: end}
}

// EndAt ends a section cleanly at an offset.
func EndAt(end int64) EndFunc {
	return func(_ context.Context, upTo int64) (int64, error) { return min(end, upTo), io.EOF }
}

type section struct {
	Content
	start int64
	end   EndFunc
}

func (s *section) Slice(ctx context.Context, off int64) (cache.Value, error) {
	off += s.start
	if end, err := s.end(ctx, off+1); end <= off || !ended(err) {
		return cache.Value{}, err
	}
	data, err := s.Content.Slice(ctx, off)
	if err != nil {
		return cache.Value{}, err
	}
	end, err := s.end(ctx, off+int64(len(data.Bytes)))
	if end <= off || !ended(err) {
		return cache.Value{}, err
	}
	data.Bytes = data.Bytes[:end-off]
	return data, nil
}

func (s *section) Size(ctx context.Context) (int64, error) {
	end, err := s.end(ctx, pastAnyEnd)
	if end == pastAnyEnd && ended(err) {
		end, err = s.Content.Size(ctx)
	}
	return max(end-s.start, 0), exceptEOF(err)
}
