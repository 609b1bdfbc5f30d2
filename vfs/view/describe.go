package view

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"tuskfs/cache"
	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/selection/shape"
	"tuskfs/store"
	"tuskfs/vfs/view/lazy"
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
	Metadata map[string]any `json:"metadata,omitempty"`
	*attributes
	Growing     bool          `json:"being_written,omitempty"`
	BlockSize   int64         `json:"block_size"`
	Replication int           `json:"replication"`
	Blocks      []store.Block `json:"blocks,omitempty"`
	BlocksError string        `json:"blocks_error,omitempty"`
	Error       string        `json:"error,omitempty"`
}

// infoVersion changes whenever what the info view reports may have.
func (p *part) infoVersion() string {
	return fmt.Sprintf("%q %q %v %d %d",
		p.Path, p.lastDamage(), *p.attributes, p.Replication, time.Now().Truncate(infoLifetime).Unix())
}

func (p *part) info(viewKey cache.Key) lazy.Content {
	return lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		text, err := p.maker.Cache.Load(ctx, viewKey, cache.Volatile, func() ([]byte, error) { return p.describe(ctx) })
		return lazy.Bytes(text), err
	})
}

func (p *part) describe(ctx context.Context) ([]byte, error) {
	info := fileInfo{
		Path: p.Path, Size: p.Size, Format: p.Kind.FormatName, Growing: p.Growing,
		BlockSize: p.BlockSize, Replication: p.Replication, Error: p.lastDamage(), attributes: p.attributes,
	}
	switch err := p.describeFormat(ctx, &info); {
	case err == nil || p.unfinished(err):
	case format.IsDamage(err):
		info.Error = err.Error()
	default:
		return nil, err
	}
	var err error
	if info.Blocks, err = p.File().Blocks(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		info.BlocksError = err.Error()
	}
	return indented(info)
}

func indented(info any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(info)
	return text.Bytes(), err
}

func (p *part) describeFormat(ctx context.Context, info *fileInfo) error {
	if p.Kind.Format() == nil {
		info.Format, info.Codec = "text", p.Kind.Codec.String()
		return p.checkEmpty(ctx)
	}
	if p.Kind.Codec != codec.None {
		info.FileCodec, info.Codec = p.Kind.Codec.String(), p.Kind.Codec.String()
	}
	if p.Kind.Empty {
		return p.checkEmpty(ctx)
	}
	r := p.records()
	defer r.close()
	f, err := r.open(ctx)
	if err != nil {
		return err
	}
	if info.Info = f.Info(); info.Codec == "" {
		info.Codec = p.Kind.Codec.String()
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

func (p *part) schema(cache.Key) lazy.Content {
	return p.explained(lazy.Defer(func(ctx context.Context) (lazy.Content, error) {
		survey, err := p.surveySchema(ctx)
		if err != nil && !p.unfinished(err) {
			return nil, err
		}
		layout, err := p.newLayout(survey, nil, nil)
		if err != nil {
			return nil, err
		}
		return lazy.Bytes(layout.Header()), nil
	}), false)
}

func (p *part) surveySchema(ctx context.Context) (*shape.Survey, error) {
	if p.Kind.Empty {
		return &shape.Survey{}, p.checkEmpty(ctx)
	}
	r := p.records()
	defer r.close()
	return r.survey(ctx, nil)
}

// checkEmpty returns the damage that makes a compressed source look empty, if that is why.
func (p *part) checkEmpty(ctx context.Context) error {
	if !p.Kind.Empty || p.Kind.Codec == codec.None {
		return nil
	}
	text := p.decompressed()
	defer text.Close()
	_, err := text.Size(ctx)
	return err
}
