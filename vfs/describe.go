package vfs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"tuskfs/cache"
	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/selection/shape"
	"tuskfs/store"
	"tuskfs/vfs/lazy"
	"tuskfs/vfs/viewname"
)

// infoLifetime is how long an info view keeps its bytes: blocks move while a file stays the same.
const infoLifetime = 5 * time.Minute

// fileInfo is what F.info.json holds.
type fileInfo struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	Format string `json:"format"`
	// FileCodec is the compression of a record file as a whole.
	FileCodec string `json:"file_codec,omitempty"`
	format.Info
	Metadata    map[string]any `json:"metadata,omitempty"`
	Growing     bool           `json:"being_written,omitempty"`
	BlockSize   int64          `json:"block_size"`
	Replication int            `json:"replication"`
	Blocks      []store.Block  `json:"blocks,omitempty"`
	BlocksError string         `json:"blocks_error,omitempty"`
	Error       string         `json:"error,omitempty"`
}

// tieInfo makes an info view a new version whenever what it reports may have changed.
func (s *source) tieInfo(view *View) {
	view.key = view.key.With(s.path, s.lastDamage(), s.info.Replication, time.Now().Truncate(infoLifetime).Unix())
	view.class = cache.Volatile
}

func (s *source) infoView(key cache.Key) lazy.Content {
	return lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		text, err := s.fs.cache.Load(ctx, key, cache.Volatile, func() ([]byte, error) { return s.describe(ctx) })
		return lazy.Bytes(text), err
	})
}

func (s *source) describe(ctx context.Context) ([]byte, error) {
	info := fileInfo{
		Path: s.path, Size: s.info.Size, Format: s.kind.FormatName, Growing: s.info.Growing,
		BlockSize: s.info.BlockSize, Replication: s.info.Replication, Error: s.lastDamage(),
	}
	switch err := s.describeFormat(ctx, &info); {
	case err == nil || s.unfinished(err):
	case format.IsDamage(err):
		info.Error = err.Error()
	default:
		return nil, err
	}
	var err error
	if info.Blocks, err = s.file.Blocks(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		info.BlocksError = err.Error()
	}

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(info)
	return text.Bytes(), err
}

func (s *source) describeFormat(ctx context.Context, info *fileInfo) error {
	if s.kind.Format() == nil {
		info.Format, info.Codec = "text", s.kind.Codec.String()
		return s.checkEmpty(ctx)
	}
	if s.kind.Codec != codec.None {
		info.FileCodec, info.Codec = s.kind.Codec.String(), s.kind.Codec.String()
	}
	if s.kind.Empty {
		return s.checkEmpty(ctx)
	}
	r := s.records(viewname.Plain(viewname.Info))
	defer r.close()
	f, err := r.open(ctx)
	if err != nil {
		return err
	}
	if info.Info = f.Info(); info.Codec == "" {
		info.Codec = s.kind.Codec.String()
	}
	info.Metadata = map[string]any{}
	for key, value := range info.Info.Metadata {
		info.Metadata[key] = map[string][]byte{"b64": value}
		if utf8.Valid(value) {
			info.Metadata[key] = string(value)
		}
	}
	return nil
}

func (s *source) schemaView(o viewname.Options) lazy.Content {
	return s.ending(lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		survey, err := s.surveySchema(ctx, o)
		if err != nil && !s.unfinished(err) {
			return nil, err
		}
		layout, err := newLayout(o, survey, nil, nil)
		if err != nil {
			return nil, err
		}
		return lazy.Bytes(layout.Header()), nil
	}), false)
}

func (s *source) surveySchema(ctx context.Context, o viewname.Options) (*shape.Survey, error) {
	if s.kind.Empty {
		return &shape.Survey{}, s.checkEmpty(ctx)
	}
	r := s.records(o)
	defer r.close()
	return r.survey(ctx, nil)
}

// checkEmpty returns the damage that makes a compressed source look empty, if that is why.
func (s *source) checkEmpty(ctx context.Context) error {
	if !s.kind.Empty || s.kind.Codec == codec.None {
		return nil
	}
	text := s.decompressed()
	defer text.Close()
	_, err := text.Size(ctx)
	return err
}
